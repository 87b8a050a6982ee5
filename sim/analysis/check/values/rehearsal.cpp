#include "sim/analysis/check/values/rehearsal.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "gpusim/error.h"
#include "sim/analysis/check/values/suspect_registers.h"
#include "sim/core/base/splitmix.h"
#include "sim/core/machine/fault.h"

namespace gpusim::check {
namespace {

// In every floating-point format, the first of these bytes makes a modest number and the second
// a NaN, which no zero can cancel.
constexpr std::uint8_t kModestByte = 0x3F;
constexpr std::uint8_t kNanByte = 0xFF;

// The extremes of integers and floating-point numbers of any width, and small values of both.
constexpr std::array<std::uint32_t, 7> kExtremes{0x7B7B'7B7B, 0x8000'8000, 0x3F3F'3F3F, 0xFBFB'FBFB,
                                                 0x7FFF'FFFF, 0x0000'0001, 0x8000'0000};
constexpr unsigned kRandomTrials = 3;

std::uint32_t whole_bytes(std::uint32_t bits) {
  for (const unsigned shift : {4, 2, 1}) bits |= bits >> shift & 0x0101'0101U * (0xFFU >> shift);
  return (bits & 0x0101'0101U) * 0xFF;
}

void write_words(Warp& warp, Slot slot, const RegisterUse& use, const Words& words) {
  if (use.bits != 1) return void(std::copy(words.begin(), words.end(), warp.row(slot)));
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < words.size(); ++lane) mask |= LaneMask{words[lane] & 1} << lane;
  warp.set_predicate(slot, mask, ~LaneMask{0});
}

}  // namespace

Words read_words(const Warp& warp, Slot slot, const RegisterUse& use) {
  if (use.bits != 1) return {warp.row(slot), warp.row(slot) + word_count(use, warp.width())};
  Words words(warp.width());
  for (unsigned lane = 0; lane < words.size(); ++lane)
    words[lane] = warp.predicate(slot) >> lane & 1;
  return words;
}

/// The runs of one operation, each with other values in the suspect bits.
class Rehearsal::Trial {
 public:
  Trial(const Warp& real, Warp& spare, const Op& op, LaneMask lanes, std::span<Operand> operands)
      : real_(real),
        spare_(spare),
        op_(op),
        traits_(real.kernel().traits_of(op)),
        uses_(real.kernel().uses_of(op)),
        lanes_(lanes),
        operands_(operands) {}

  /// `pick(operand, word, value)` gives the word that the suspect bits are taken from.
  template <class Pick>
  bool run(Pick pick) {
    spare_.pose(lanes_);
    std::copy_n(real_.row(0), real_.kernel().implicit_words, spare_.row(0));
    // Inputs go last, because a result may share their slot.
    for (const bool inputs : {false, true}) {
      for (unsigned i = 0; i < uses_.size(); ++i) {
        if (is_input(uses_[i]) != inputs) continue;
        const Operand& operand = operands_[i];
        varied_ = operand.values;
        for (unsigned word = 0; word < operand.suspect.size(); ++word)
          varied_[word] ^= (varied_[word] ^ pick(i, word, varied_[word])) & operand.suspect[word];
        write_words(spare_, op_.slots[i], uses_[i], varied_);
      }
    }
    try {
      op_.execute(spare_, op_, lanes_);
    } catch (const Fault&) {
      return false;
    } catch (const UnsupportedError&) {
      return false;
    }
    return true;
  }

  Words result(unsigned i) const { return read_words(spare_, op_.slots[i], uses_[i]); }

  /// The first call sets the results that later ones are compared with.
  template <class Pick>
  void compare(std::uint32_t blame, Pick pick) {
    const bool ran = run(pick);
    const bool is_first = first_.empty();
    first_.resize(uses_.size());
    for (unsigned i = 0; i < uses_.size(); ++i) {
      if (!uses_[i].writes) continue;
      const Words now = result(i);
      Operand& operand = operands_[i];
      if (is_first) {
        first_[i] = now;
        operand.changed.assign(now.size(), 0);
        operand.blame.assign(now.size(), 0);
      }
      // A few trials cannot show every bit that arithmetic may change, so its bytes count whole.
      // The bits of a scalar may stand for lanes.
      const bool widens = traits_.effect != Effect::kMovesBits && !uses_[i].is_scalar;
      for (unsigned word = 0; word < now.size(); ++word) {
        std::uint32_t bits = ran ? now[word] ^ first_[i][word] : ~0U;
        bits = (widens ? whole_bytes(bits) : bits) & bits_of(uses_[i]);
        const std::uint32_t news = blame == kAll ? bits & ~operand.changed[word] : bits;
        if (news != 0) operand.blame[word] |= blame;
        operand.changed[word] |= bits;
      }
    }
  }

  void vary_product(const Tiles& tiles) {
    std::byte* const shared = spare_.block().shared().data();
    for (const Piece& piece : tiles.pieces)
      std::memcpy(shared + shared_offset(piece.from.address), piece.from.host, piece.bytes);
    for (const std::uint8_t byte : {kModestByte, kNanByte}) {
      for (const SuspectBytes::Stretch& stretch : tiles.suspect)
        std::memset(shared + shared_offset(stretch.address), byte, stretch.bytes);
      compare(kAll, [&](unsigned, unsigned, std::uint32_t) { return byte * 0x0101'0101U; });
    }
  }

  void vary_lanewise() {
    compare(0, [](unsigned, unsigned, std::uint32_t value) { return value; });
    const auto flipped = [](unsigned, unsigned, std::uint32_t value) { return ~value; };
    // The lanes that left a mask and those that are still in it are suspect only together.
    if (traits_.rejoins) return compare(kAll, flipped);
    unsigned suspects = 0;
    for (unsigned i = 0; i < uses_.size(); ++i) {
      if (operands_[i].suspect.empty()) continue;
      ++suspects;
      for (const std::uint32_t bits : {0U, ~0U}) {
        compare(1U << i % 32, [&](unsigned other, unsigned, std::uint32_t value) {
          return uses_[other].number == uses_[i].number ? bits : value;
        });
      }
    }
    if (suspects > 1 || traits_.crosses_lanes) compare(kAll, flipped);
    if (traits_.effect == Effect::kMovesBits) return;
    for (unsigned trial = 0; trial < kExtremes.size() + kRandomTrials && !is_saturated(); ++trial) {
      compare(kAll, [&](unsigned i, unsigned word, std::uint32_t) -> std::uint32_t {
        const RegisterNumber number = uses_[i].number;
        return trial < kExtremes.size() ? kExtremes[(trial + number) % kExtremes.size()]
                                        : splitmix64(trial << 8 | word, number);
      });
    }
  }

 private:
  static constexpr std::uint32_t kAll = ~0U;

  // Whether more trials can find nothing: each lane with a suspect input has wholly suspect
  // results.
  bool is_saturated() const {
    const unsigned last_lane = real_.width() - 1;
    LaneMask reached = traits_.crosses_lanes ? lanes_ : 0;
    LaneMask open = 0;
    for (unsigned i = 0; i < uses_.size(); ++i) {
      const Operand& operand = operands_[i];
      const auto lanes_of = [&](unsigned word) {
        return uses_[i].is_scalar ? lanes_ : lane_bit(word & last_lane);
      };
      for (unsigned word = 0; word < operand.suspect.size(); ++word)
        reached |= operand.suspect[word] != 0 ? lanes_of(word) : 0;
      for (unsigned word = 0; uses_[i].writes && word < operand.changed.size(); ++word)
        open |= operand.changed[word] != bits_of(uses_[i]) ? lanes_of(word) : 0;
    }
    return (reached & open & lanes_) == 0;
  }

  const Warp& real_;
  Warp& spare_;
  const Op& op_;
  const Traits& traits_;
  std::span<const RegisterUse> uses_;
  LaneMask lanes_;
  std::span<Operand> operands_;
  boost::container::small_vector<Words, 4> first_;
  Words varied_;
};

Rehearsal::Rehearsal(const LaunchContext& launch)
    : launch_{launch.memory,  launch.kernel,           launch.config,         options_,
              launch.cluster, launch.explicit_cluster, launch.parameter_base, launch.shared_end},
      cluster_(launch_, turns_) {
  cluster_.launch_control().add(0);
  cluster_.start(0, /*interleaves=*/false);
}

Warp& Rehearsal::stand_in_for(const Warp& warp) {
  return cluster_.block(warp.block().rank()).warps()[warp.index()];
}

bool Rehearsal::evaluate(const Warp& warp, const Op& op, LaneMask lanes,
                         std::span<Operand> operands) {
  Trial trial(warp, stand_in_for(warp), op, lanes, operands);
  if (!trial.run([](unsigned, unsigned, std::uint32_t value) { return value; })) return false;
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  for (unsigned i = 0; i < uses.size(); ++i) {
    if (uses[i].writes) operands[i].values = trial.result(i);
  }
  return true;
}

void Rehearsal::StoreLog::before_access(const Warp& /*warp*/, const Op& /*op*/,
                                        const Request& request, const Access& access) {
  for (const unsigned lane : EachLane(access.lanes))
    targets.push_back({lane, access.address(lane), request.bytes});
}

bool Rehearsal::find_targets(const Warp& warp, const Op& op, LaneMask lanes,
                             std::span<Operand> operands, std::vector<Target>& targets) {
  stores_.targets.clear();
  if (!evaluate(warp, op, lanes, operands)) return false;
  targets.insert(targets.end(), stores_.targets.begin(), stores_.targets.end());
  return true;
}

void Rehearsal::vary(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands,
                     const Tiles& tiles) {
  Trial trial(warp, stand_in_for(warp), op, lanes, operands);
  if (warp.kernel().traits_of(op).effect == Effect::kMultiplies) return trial.vary_product(tiles);
  trial.vary_lanewise();
}

}  // namespace gpusim::check
