// The choices that generators make. What they generate for a target depends on nothing else, so a
// case is its tape of choices, and shrinks as that does. Lower choices must make simpler cases.
#pragma once

#include <rapidcheck/Random.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "sim/isa/ptx/target.h"

namespace gpusim::hwcheck {

using Tape = std::vector<std::uint64_t>;

/// Thrown by a generator that cannot make anything legal of its choices.
struct Discard {};

class Dice {
 public:
  explicit Dice(const rc::Random& random, ptx::Target target = ptx::kSm90a)
      : target_(target), random_(random) {}
  /// Repeats the choices on `tape`, and then chooses zeros.
  explicit Dice(Tape tape, ptx::Target target = ptx::kSm90a)
      : target_(target), script_(std::move(tape)) {}

  /// What PTX is generated for. Only forms and modifiers that it has are drawn.
  ptx::Target target() const { return target_; }
  /// The choices so far.
  const Tape& tape() const { return tape_; }

  std::uint64_t below(std::uint64_t bound);
  std::uint64_t bits() { return below(~std::uint64_t{0}); }
  bool one_in(unsigned odds) { return below(odds) == odds - 1; }
  /// Both ends are included, and favoured.
  std::int64_t between(std::int64_t low, std::int64_t high);

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class Options>
  auto pick_from(const Options& options) {
    return options[below(options.size())];
  }

  /// The first value of `make()` that `suits`. Throws Discard if many do not.
  template <class Make, class Suits>
  auto until(Make make, Suits suits) {
    constexpr int kTries = 500;
    for (int i = 0; i < kTries; ++i) {
      if (auto value = make(); suits(value)) return value;
    }
    throw Discard{};
  }

 private:
  ptx::Target target_;
  std::optional<rc::Random> random_;
  Tape script_;
  Tape tape_;
};

}  // namespace gpusim::hwcheck
