// What an instruction of the program that has hit a guarded page is doing there.
#pragma once

namespace gpusim {

struct HostInstruction {
  unsigned bytes = 1;  ///< At least so many in a row are accessed.
  bool is_atomic = false;
};

/// Knows the moves and the plain arithmetic of x86-64. `code` may be null.
HostInstruction inspect_instruction(const void* code);

bool is_in_c_library(const void* code);
/// Whether the code may load more than it was asked to, as strlen() and memcmp() do.
bool reads_ahead(const void* code);

}  // namespace gpusim
