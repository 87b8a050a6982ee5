#include "sim/analysis/check/values/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "sim/analysis/check/values/suspect_registers.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

// A predicate counts as 0 or 1.
std::int64_t as_signed(std::uint64_t bits, const RegisterUse& use) {
  const unsigned spare = 64 - use.bits;
  return use.bits == 1 ? bits & 1 : static_cast<std::int64_t>(bits << spare) >> spare;
}

std::uint64_t bits_in_lane(const Words& words, const RegisterUse& use, unsigned lane,
                           unsigned width) {
  if (words.empty()) return 0;
  if (use.is_scalar) return words[0];
  return words[lane] | (use.bits > 32 ? std::uint64_t{words[width + lane]} << 32 : 0);
}

bool is_number(const RegisterUse& use) {
  return use.bits != 0 && use.bits <= 64 && use.first_bit == 0;
}

// Whether a difference is no more than carries, or a few ones, add up to.
bool is_slight(std::uint32_t difference) {
  constexpr std::uint32_t kMost = 4;
  return difference + kMost <= 2 * kMost;
}

// Where operations have their extremes: the ends of the range, the integers and floating-point
// numbers that clamps let through, and masks.
constexpr unsigned kSamples = 64;
std::int64_t sample_of(const Range& range, unsigned index) {
  constexpr std::array<std::int32_t, 6> kOdd{-0x0404'0405, 0x7B7B'7B7B, -1,
                                             -0x4080'0000, 0x3F80'0000, 0x7F80'0000};
  constexpr unsigned kEnds = 26;
  const auto within = [&](std::int64_t value) { return std::clamp(value, range.low, range.high); };
  if (index < 2) return index == 0 ? range.low : range.high;
  if (index < 2 + kOdd.size()) return within(kOdd[index - 2]);
  if (index >= kEnds + kOdd.size()) return within((std::int64_t{1} << (kSamples - 1 - index)) - 1);
  const std::uint64_t step = std::min<std::uint64_t>(
      (index - kOdd.size()) / 2, static_cast<std::uint64_t>(range.high) - range.low);
  return static_cast<std::int64_t>(index % 2 == 0 ? range.low + step : range.high - step);
}

}  // namespace

Range range_of(const RegisterUse& use, const Rehearsal::Operand& operand, unsigned lane,
               unsigned width) {
  const std::uint64_t value = bits_in_lane(operand.values, use, lane, width);
  const std::uint64_t suspect = bits_in_lane(operand.suspect, use, lane, width);
  const std::uint64_t sign = use.bits == 1 ? 0 : suspect & std::uint64_t{1} << (use.bits - 1);
  Range range{as_signed(value, use), as_signed((value & ~suspect) | sign, use),
              as_signed((value | suspect) & ~sign, use)};
  const Facts facts = suspect != 0 ? operand.facts[use.is_scalar ? 0 : lane] : Facts{};
  if (facts.count == 0) return range;
  const std::uint64_t low = static_cast<std::uint64_t>(range.value) - facts.below;
  range.low = std::clamp(static_cast<std::int64_t>(low), range.low, range.value);
  range.high =
      std::clamp(static_cast<std::int64_t>(low + facts.count - 1), range.value, range.high);
  return range;
}

/// Runs of one operation with other numbers for its inputs.
class Numbers::Experiment {
 public:
  Experiment(Rehearsal& rehearsal, const Warp& warp, const Op& op, LaneMask handler_lanes,
             LaneMask lanes, std::span<Rehearsal::Operand> operands)
      : rehearsal_(rehearsal),
        warp_(warp),
        op_(op),
        uses_(warp.kernel().uses_of(op)),
        width_(warp.width()),
        handler_lanes_(handler_lanes),
        lanes_(lanes),
        operands_(operands),
        trial_(operands.size()) {}

  /// A result is a sum if a step in the suspect inputs changes it equally wherever they start, and
  /// a step of 1 changes it only slightly. That must hold whatever the other inputs are.
  std::uint32_t find_sums() {
    std::uint32_t sums = 0;
    std::uint32_t moving = 0;
    for (unsigned i = 0; i < uses_.size(); ++i)
      sums |= uses_[i].writes && uses_[i].bits >= 32 ? 1U << i : 0;
    const unsigned trials = 2 + kMaxLanes / std::popcount(lanes_);
    for (unsigned trial = 0; trial < trials && sums != 0; ++trial) {
      const auto results_for = [&](unsigned start, std::uint32_t steps, std::uint32_t ones) {
        return results([&](unsigned i, unsigned word, std::uint32_t value) -> std::uint32_t {
          const auto random = [&](unsigned series) {
            return splitmix64((trial << 2 | series) << 8 | word, uses_[i].number);
          };
          if (is_suspect(i)) return random(start) + steps * random(2) + ones;
          return trial % 2 == 0 || uses_[i].is_address ? value : random(3);
        });
      };
      const std::array runs{results_for(0, 0, 0), results_for(0, 1, 0), results_for(1, 0, 0),
                            results_for(1, 1, 0), results_for(0, 0, 1)};
      if (std::ranges::any_of(runs, &Results::empty)) return 0;
      for (const unsigned i : EachLane(sums)) {
        for (unsigned word = 0; word < runs[0][i].size(); ++word) {
          if (!is_active(i, word)) continue;
          const std::uint32_t step = runs[1][i][word] - runs[0][i][word];
          const std::uint32_t error = runs[3][i][word] - runs[2][i][word] - step;
          const bool is_even = word >= width_ ? is_slight(error) : error == 0;
          if (!is_even || !is_slight(runs[4][i][word] - runs[0][i][word])) sums &= ~(1U << i);
          if (!is_slight(step)) moving |= 1U << i;
        }
      }
    }
    return sums & moving;
  }

  void find_terms(std::uint32_t sums) {
    const Results real = results([](unsigned, unsigned, std::uint32_t value) { return value; });
    const Results imagined = results([&](unsigned i, unsigned word, std::uint32_t value) {
      return value + difference_in(i, word);
    });
    if (real.empty() || imagined.empty()) return;
    for (const unsigned i : EachLane(sums)) {
      Rehearsal::Operand& result = operands_[i];
      result.found.resize(result.changed.size());
      LaneMask sound = uses_[i].is_scalar ? lanes_with_terms() != 0 : lanes_with_terms();
      for (unsigned word = 0; word < result.changed.size(); ++word) {
        const std::uint32_t difference = imagined[i][word] - real[i][word];
        result.found[word].term = difference + Facts::kBias;
        if (difference != 0 && result.changed[word] != 0) sound &= ~lane_bit(word % width_);
      }
      if (warp_.kernel().traits_of(op_).effect != Effect::kComputes) continue;
      for (unsigned word = 0; word < result.changed.size(); ++word) {
        if (has_lane(sound, word % width_)) result.changed[word] = 0;
      }
    }
  }

  void find_range(unsigned result) {
    const RegisterUse& use = uses_[result];
    Rehearsal::Operand& operand = operands_[result];
    open_ = 0;
    for (unsigned word = 0; word < operand.changed.size(); ++word) {
      if (operand.changed[word] != 0 && is_active(result, word))
        open_ |= use.is_scalar ? lane_bit(0) : lane_bit(word % width_);
    }
    inputs_.resize(uses_.size());
    for (unsigned i = 0; i < uses_.size(); ++i) {
      for (const unsigned lane : EachLane(is_input(uses_[i]) ? open_ : 0))
        inputs_[i][lane] = range_of(uses_[i], operands_[i], lane, width_);
    }
    if (!sample(result, true, [&](unsigned i, unsigned lane) { return inputs_[i][lane].value; }))
      return;
    // The last samples are one less than another input, where a remainder is greatest.
    for (unsigned index = 0; index < kSamples + uses_.size() && open_ != 0; ++index) {
      for (unsigned varied = 0; varied < uses_.size(); ++varied) {
        if (is_suspect(varied) && !sample_at(result, varied, index)) return;
      }
    }
    operand.found.resize(operand.changed.size());
    for (const unsigned lane : EachLane(open_)) {
      const Range& range = seen_[lane];
      operand.found[lane].below = range.value - range.low;
      operand.found[lane].count = range.high - range.low + 1;
    }
  }

 private:
  using Results = std::vector<Words>;  // By operand. Empty if the operation faults.

  bool is_suspect(unsigned i) const { return !operands_[i].suspect.empty(); }
  bool is_active(unsigned i, unsigned word) const {
    return uses_[i].is_scalar || has_lane(lanes_, word % width_);
  }

  std::uint32_t difference_in(unsigned i, unsigned word) const {
    const Rehearsal::Operand& input = operands_[i];
    return is_suspect(i) && input.suspect[word] != 0 ? input.facts[word].term - Facts::kBias : 0;
  }

  // A slight difference may be a carry or a sign, which two words can share by chance.
  LaneMask lanes_with_terms() const {
    LaneMask lanes = 0;
    for (unsigned i = 0; i < uses_.size(); ++i) {
      for (unsigned word = 0; word < operands_[i].suspect.size(); ++word) {
        if (!is_slight(difference_in(i, word)))
          lanes |= uses_[i].is_scalar ? lanes_ : lane_bit(word % width_);
      }
    }
    return lanes;
  }

  bool run() { return rehearsal_.evaluate(warp_, op_, handler_lanes_, trial_); }

  // `pick(operand, word, value)` gives each word of the inputs.
  template <class Pick>
  Results results(Pick pick) {
    for (unsigned i = 0; i < uses_.size(); ++i) {
      Words& words = trial_[i].values = operands_[i].values;
      for (unsigned word = 0; is_input(uses_[i]) && word < words.size(); ++word)
        words[word] = pick(i, word, words[word]);
    }
    Results found(run() ? uses_.size() : 0);
    for (unsigned i = 0; i < found.size(); ++i) {
      if (uses_[i].writes) found[i] = trial_[i].values;
    }
    return found;
  }

  // Any other suspect inputs are at either end of their ranges.
  bool sample_at(unsigned result, unsigned varied, unsigned index) {
    const bool is_alone = std::ranges::count_if(operands_, [](const Rehearsal::Operand& one) {
                            return !one.suspect.empty();
                          }) == 1;
    const auto with_others_at = [&](std::int64_t Range::*end) {
      return sample(result, false, [&](unsigned i, unsigned lane) {
        const Range& range = inputs_[i][lane];
        if (i != varied) return range.*end;
        if (index < kSamples) return sample_of(range, index);
        const std::int64_t other = inputs_[index - kSamples][lane].value;
        return std::clamp(other > 0 ? other - 1 : other, range.low, range.high);
      });
    };
    return with_others_at(&Range::low) && (is_alone || with_others_at(&Range::high));
  }

  // Widens `seen_` by the results for the suspect inputs that `pick(operand, lane)` gives. Lanes
  // whose result is no use as an index leave `open_`.
  template <class Pick>
  bool sample(unsigned result, bool is_real, Pick pick) {
    for (unsigned i = 0; i < uses_.size(); ++i) {
      Words& words = trial_[i].values = operands_[i].values;
      for (const unsigned lane : EachLane(is_suspect(i) ? open_ : 0)) {
        const std::uint64_t value = pick(i, lane);
        words[uses_[i].is_scalar ? 0 : lane] = value;
        if (words.size() > width_) words[width_ + lane] = value >> 32;
      }
    }
    if (!run()) return false;
    constexpr std::int64_t kFar = 1 << 28;
    const RegisterUse& use = uses_[result];
    for (const unsigned lane : EachLane(open_)) {
      const std::int64_t value =
          as_signed(bits_in_lane(trial_[result].values, use, lane, width_), use);
      Range& range = seen_[lane];
      if (is_real) range = {value, value, value};
      range = {range.value, std::min(range.low, value), std::max(range.high, value)};
      const std::uint64_t span = static_cast<std::uint64_t>(range.high) - range.low;
      if (span >= std::numeric_limits<std::uint32_t>::max() ||
          (range.low < -kFar && range.high > kFar)) {
        open_ &= ~lane_bit(lane);
      }
    }
    return true;
  }

  Rehearsal& rehearsal_;
  const Warp& warp_;
  const Op& op_;
  std::span<const RegisterUse> uses_;
  unsigned width_;
  LaneMask handler_lanes_;
  LaneMask lanes_;
  std::span<Rehearsal::Operand> operands_;
  std::vector<Rehearsal::Operand> trial_;
  // For find_range(), by lane.
  std::vector<std::array<Range, kMaxLanes>> inputs_;
  std::array<Range, kMaxLanes> seen_;
  LaneMask open_ = 0;
};

// Functions get their arguments and return their results in local memory.
bool Numbers::may_lead_to_lookup(RegisterNumber number) {
  if (!leads_to_lookup_.empty()) return leads_to_lookup_[number];
  leads_to_lookup_.resize(kernel_.registers);
  std::vector<RegisterNumber> pending;
  const auto add_inputs = [&](Pc pc, bool addresses) {
    for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
      if (!use.reads || use.is_address != addresses || leads_to_lookup_[use.number]) continue;
      leads_to_lookup_[use.number] = true;
      pending.push_back(use.number);
    }
  };
  std::vector<Pc> local_stores;
  for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) {
    const Traits& traits = kernel_.traits[pc];
    const bool is_local = traits.space == Space::kLocal;
    const bool stores = traits.effect == Effect::kStores;
    if (stores ? traits.array != Traits::kNoVariable : traits.effect == Effect::kLoads && !is_local)
      add_inputs(pc, true);
    if (stores && is_local) local_stores.push_back(pc);
  }
  while (!pending.empty()) {
    const std::span<const Pc> writers = CodeGraph::of(kernel_).values().writers(pending.back());
    pending.pop_back();
    for (const Pc pc : writers) {
      const Traits& traits = kernel_.traits[pc];
      if (traits.is_pure()) add_inputs(pc, false);
      if (traits.effect != Effect::kLoads || traits.space != Space::kLocal) continue;
      for (const Pc store : std::exchange(local_stores, {})) add_inputs(store, false);
    }
  }
  return leads_to_lookup_[number];
}

void Numbers::derive(const Warp& warp, const Op& op, LaneMask handler_lanes, LaneMask lanes,
                     std::span<Rehearsal::Operand> operands) {
  constexpr unsigned kMostOperands = 32;
  const std::span<const RegisterUse> uses = kernel_.uses_of(op);
  if (lanes == 0 || uses.size() > kMostOperands || !std::ranges::all_of(uses, is_number)) return;
  std::uint32_t suspects = 0;
  bool are_words = true;
  for (unsigned i = 0; i < uses.size(); ++i) {
    if (operands[i].suspect.empty()) continue;
    suspects |= 1U << i;
    are_words &= uses[i].bits >= 32;
  }
  const auto experiment = [&] {
    return Experiment(rehearsal_, warp, op, handler_lanes, lanes, operands);
  };
  if (are_words) {
    const auto [sums, is_new] = sums_.try_emplace({&op, suspects});
    if (is_new) sums->second = experiment().find_sums();
    if (sums->second != 0) experiment().find_terms(sums->second);
  }
  for (unsigned i = 0; i < uses.size() && !kernel_.traits_of(op).crosses_lanes; ++i) {
    if (uses[i].writes && uses[i].bits != 1 && may_lead_to_lookup(uses[i].number))
      experiment().find_range(i);
  }
}

}  // namespace gpusim::check
