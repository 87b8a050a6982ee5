// A kernel's def-use graph: which operations write and read each register. Every static analysis
// of values works on it.
//
// The graph ignores the order of execution, so a register stands for all the values that it ever
// holds. That loses little on PTX, where compilers give nearly each value a register of its own.
#pragma once

#include <boost/container/small_vector.hpp>
#include <functional>
#include <span>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

class DefUse {
 public:
  using Registers = boost::container::small_vector<RegisterNumber, 4>;

  explicit DefUse(const Kernel& kernel);

  /// The registers that an operation reads as data: neither addresses nor predicates.
  Registers inputs(Pc pc) const;
  Registers results(Pc pc) const;
  /// The operations that a register guards are among its readers.
  std::span<const Pc> readers(RegisterNumber number) const {
    return {readers_[number].data(), readers_[number].size()};
  }
  std::span<const Pc> writers(RegisterNumber number) const {
    return {writers_[number].data(), writers_[number].size()};
  }

  /// Whether the result of `pc` is an offset from input number `input`, if that is an address.
  bool offsets(Pc pc, unsigned input) const;

  /// Finds a fixed point. Calls `step` for every operation, and then again for those that use a
  /// register which `step` has passed to changed().
  void settle(const std::function<void(Pc)>& step);
  void changed(RegisterNumber number) { changed_.push_back(number); }

 private:
  using Operations = boost::container::small_vector<Pc, 2>;

  const Kernel& kernel_;
  std::vector<Operations> readers_;  // By register, as are the writers.
  std::vector<Operations> writers_;
  std::vector<RegisterNumber> changed_;
};

}  // namespace gpusim
