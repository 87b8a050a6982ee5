// Kernels from Triton's compiler, in which the user wrote only some of the memory operations.
#pragma once

#include <string_view>

#include "sim/core/machine/kernel.h"

namespace gpusim {

enum class TileLanguage : std::uint8_t {
  kNone,
  kTriton,  ///< The user asks only for loads, stores and atomics in global memory.
  kGluon,   ///< The user also asks for shared memory, copies, waits and fences.
};

/// From a comment "gpusim: Triton" or "gpusim: Gluon", or else from how Triton's PTX declares its
/// shared memory. Nothing else in a module tells the two languages apart.
TileLanguage tile_language_of(std::string_view module_text);

/// Sets Kernel::is_tile_program, and gives the compiler the operations that the user did not ask
/// for. `names_shared` says whether a mnemonic is that of an access to shared memory.
void credit_compiler(Kernel& kernel, TileLanguage language, bool (*names_shared)(std::string_view));

}  // namespace gpusim
