// A probe in AMDGCN. Each case is one wave, or one in each workgroup of a cluster.
//
//   Wave wave(chip);
//   const Range data = wave.registers({.name = "data", .input = kNoise, .output = kExact});
//   wave.issue(fmt::format("v_not_b32 {0}, {0}", data.name()));
//   return wave.finish([=](Dice& dice, Case& drawn) { draw_exec(dice, chip, drawn); });
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "hwcheck/fuzz/case.h"
#include "ref/amd/wave.h"
#include "sim/formats/snippet/amd/source.h"

namespace gpusim::hwcheck::amdgcn {

namespace model = ref::amd;
using model::Chip;
using Range = snippet::RegisterRange;
using enum Input;
using enum Output;

/// Drawn addresses take a case's memory to start here, and the kernel moves them to where it does.
inline constexpr std::uint64_t kOrigin = std::uint64_t{1} << 32;

std::string_view arch_of(Chip chip);

class Wave {
 public:
  explicit Wave(Chip chip, unsigned blocks = 1);

  Chip chip() const { return chip_; }
  bool is_gfx9() const { return chip_ != Chip::kGfx1250; }
  unsigned lanes() const { return lanes_of(chip_); }
  std::string_view spell(std::string_view gfx9, std::string_view gfx1250) const {
    return is_gfx9() ? gfx9 : gfx1250;
  }

  /// Registers that no array fills.
  Range take(char file, unsigned count);
  /// Each thread has its own, which may be outputs. Scalar ones must start as zeros.
  Range registers(Array array, char file = 'v');
  /// Drawn operands, which are the same in each workgroup of a cluster.
  Range vector_operand(const std::string& name, unsigned count);
  Range scalar_operand(const std::string& name, unsigned count);
  /// Returns a scalar pair with the array's address less kOrigin.
  Range global(Array array);
  /// A probe has at most one such array, which is at address 0.
  void lds(Array array);

  template <class... Args>
  void emit(fmt::format_string<Args...> line, Args&&... args) {
    probe_.emit(line, std::forward<Args>(args)...);
  }
  /// Adds a scalar pair to the first two registers of `address`.
  void relocate(Range address, Range by);
  void set_exec(model::Exec lanes);
  /// For all but asynchronous and tensor copies.
  void wait();
  /// The instruction under test, under the drawn EXEC.
  void issue(const std::string& instruction);
  /// In a cluster, only the workgroups that have their bit in the register `mask` go on.
  void leave_unless_in(Range mask);

  Probe finish(std::function<void(Dice&, Case&)> draw);

 private:
  void load(Range into, const std::string& array, const std::string& index);

  Chip chip_;
  Probe probe_;
  std::map<char, unsigned> taken_;
  Range exec_;
};

/// Mostly every lane, sometimes a part of them, and rarely none.
void draw_exec(Dice& dice, Chip chip, Case& drawn);
void set_exec(Case& drawn, model::Exec exec);
model::Exec exec_of(State& state);
model::Exec all_lanes(Chip chip);

/// `count` registers from the `first` of `range` on.
inline Range slice(Range range, unsigned first, unsigned count) {
  return {range.file, range.first + first, count};
}

}  // namespace gpusim::hwcheck::amdgcn
