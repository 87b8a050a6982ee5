// nvcc and clang pack all of a function's local arrays into one variable, its depot. They form the
// address of each array with `add.u64 r, %SP, offset`, or from %SPL, and use other instructions for
// every offset within an array. So those offsets show where one array ends and the next begins.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {

class LocalDepot {
 public:
  struct Array {
    std::uint32_t offset = 0;  ///< Within the depot.
    std::uint32_t size = 0;    ///< With any padding after it.
  };

  explicit LocalDepot(const Function& function);

  /// Null if the function has no depot.
  const Variable* variable() const { return variable_; }
  /// The array whose address `instruction` forms, if it does.
  std::optional<Array> array_of(const Instruction& instruction) const;

 private:
  std::optional<std::uint32_t> start_of(const Instruction& instruction) const;

  const Variable* variable_ = nullptr;
  std::set<std::uint32_t> bounds_;
};

}  // namespace gpusim::ptx
