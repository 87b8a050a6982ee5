// How a stand-in for one of NVIDIA's libraries has the host do the work of that library's kernels.
//
//   gpusim_submit_library_call(stream, "cublasScopy", [=](OperandMemory& memory) {
//     memory.write({"y", y, bytes}, memory.read({"x", x, bytes}));
//   });
//
// The work is one task of the stream, or one node of the graph that the stream is capturing. The
// checks see exactly the bytes that it reads and writes.
#pragma once

#include <functional>
#include <vector>

#include "sim/runtime/cuda/abi.h"

namespace gpusim::cuda {

/// Evenly spaced runs of bytes, such as the columns of a matrix. They do not overlap.
struct Operand {
  const char* name = nullptr;  ///< As the library's manual has it.
  Address address = 0;
  std::uint64_t run_bytes = 0;
  std::uint64_t runs = 1;
  std::uint64_t pitch = 0;
  std::uint64_t alignment = 1;
  bool may_be_overwritten = false;  ///< An input that the same call may update in place.
};

/// An operand's runs, with nothing between them.
struct OperandBytes {
  std::vector<std::byte> values;
  /// The bits of `values` that come from unwritten memory. Empty if none do.
  std::vector<std::byte> suspect;
};

/// An operand that a kernel could not reach is reported, and an exception ends the work.
class OperandMemory {
 public:
  virtual ~OperandMemory() = default;
  /// The other two call it. Asking first spares computing a result that has no place.
  virtual void check_reach(const Operand& operand, bool writes) const = 0;
  virtual OperandBytes read(const Operand& operand) = 0;
  virtual void write(const Operand& operand, const OperandBytes& bytes) = 0;
};

using LibraryWork = std::function<void(OperandMemory&)>;

extern "C" {
/// `function` must outlive the program's graphs.
Result gpusim_submit_library_call(Handle stream, const char* function, const LibraryWork& work);
/// Tells the user, on standard error and in the report.
void gpusim_remark(const char* text);
}

}  // namespace gpusim::cuda
