// What the lanes of a member mask do together: shuffles, votes, matches and reductions.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "sim/core/base/permute.h"
#include "sim/core/machine/meeting.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

// Every collective binds its operands in this order, with sinks and constants for those it lacks.
enum Slots : unsigned { kMembers, kResult, kFlag, kSource };

// The operands of lanes that may have come by different instructions.
class Group {
 public:
  Group(Warp& warp, const Meeting& meeting) : warp_(warp), meeting_(meeting) {
    for (Observer* observer : warp.observers()) observer->exchanging(warp, meeting);
  }

  LaneMask lanes() const { return meeting_.lanes; }

  Row read(unsigned index, unsigned row = 0) const {
    Row values;
    if (meeting_.parties[0].lanes != kFullWarp) values.fill(0);
    for (const Party& party : meeting_.parties) {
      copy_row(values.data(), warp_.row(party.op->slots[index]) + row * kWarpSize, party.lanes);
    }
    return values;
  }

  LaneMask read_votes() const {
    LaneMask votes = 0;
    for (const Party& party : meeting_.parties) {
      votes |=
          (warp_.predicate(party.op->slots[kSource]) ^ party.op->detail<LaneMask>()) & party.lanes;
    }
    return votes;
  }

  void write(const Row& values) const {
    for (const Party& party : meeting_.parties) {
      copy_row(warp_.row(party.op->slots[kResult]), values.data(), party.lanes);
    }
  }

  void write_all(std::uint32_t value) const {
    Row values;
    values.fill(value);
    write(values);
  }

  void write_flags(LaneMask flags) const {
    for (const Party& party : meeting_.parties) {
      warp_.set_predicate(party.op->slots[kFlag], flags, party.lanes);
    }
  }

  void announce_absent_sources(LaneMask readers) const {
    for (Observer* observer : warp_.observers()) {
      for (const Party& party : meeting_.parties) {
        if ((party.lanes & readers) != 0)
          observer->read_absent_lanes(warp_, *party.op, party.lanes & readers);
      }
    }
  }
  void announce_barrier() const {
    for (Observer* observer : warp_.observers()) {
      observer->lanes_synchronized(warp_, *meeting_.parties[0].op, lanes());
    }
  }

 private:
  Warp& warp_;
  const Meeting& meeting_;
};

// The lanes whose member mask at `op` is `members`, exited lanes aside.
LaneMask lanes_naming(const Warp& warp, const Op& op, LaneMask members) {
  const std::uint32_t* masks = warp.row(op.slots[kMembers]);
  const auto named = static_cast<std::uint32_t>(members);
  const auto live = static_cast<std::uint32_t>(warp.live());
  return members &
         lanes_where([&](std::size_t lane) { return ((masks[lane] ^ named) & live) == 0; });
}

using GroupEffect = void (*)(const Group&);

// Runs `effect` once for each member mask among `lanes`, as soon as all its members are there.
[[gnu::noinline]] void meet_and_run(Warp& warp, const Op& op, LaneMask lanes, GroupEffect effect) {
  const std::uint32_t* masks = warp.row(op.slots[kMembers]);
  for (LaneMask group = 0, rest = lanes; rest != 0; rest &= ~group) {
    group = lanes_like_first(masks, rest);
    const LaneMask members = masks[lowest_lane(group)];
    if ((group & ~members) != 0) {
      warp.fault(FindingKind::kDivergence, op, group & ~members,
                 fmt::format("the member mask {:#010x} leaves out {}, executing this instruction",
                             members, describe_lanes(group & ~members)));
    }
    const auto agreeing = [&](const Op& other) { return lanes_naming(warp, other, members); };
    Meeting meeting;
    if (!meet(warp, op, group, members, agreeing, meeting)) continue;
    effect(Group(warp, meeting));
    if (meeting.waiting() != 0) warp.resume(meeting.waiting());
  }
}

// Whether `lanes` are whole groups: the live lanes that any of them names are here, name the same
// lanes, and include it.
inline bool are_whole_groups(const std::uint32_t* masks, LaneMask lanes, LaneMask live) {
  std::uint32_t strays = 0;
  Row differences{};
  for (auto rest = static_cast<std::uint32_t>(lanes); rest != 0;) {
    const std::uint32_t members = masks[lowest_lane(rest)];
    const auto group = static_cast<std::uint32_t>(members & live);
    if ((group & ~rest) != 0 || !has_lane(group, lowest_lane(rest))) return false;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      differences[lane] |= numeric::blend((group & kLaneBits[lane]) == 0, 0, masks[lane] ^ members);
    rest &= ~group;
  }
  for (const std::uint32_t difference : differences) strays |= difference;
  return strays == 0;
}

// Teams of a few lanes mostly meet again and again, and are slow to verify.
inline bool are_known_groups(const std::uint32_t* masks, LaneMask lanes, LaneMask live) {
  thread_local struct {
    Row masks;
    LaneMask lanes;
    LaneMask live;
  } latest{};
  auto& known = latest;
  std::uint32_t differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) differences |= masks[lane] ^ known.masks[lane];
  if (differences == 0 && lanes == known.lanes && live == known.live) return true;
  if (!are_whole_groups(masks, lanes, live)) return false;
  copy_row(known.masks.data(), masks, kFullWarp);
  known.lanes = lanes;
  known.live = live;
  return true;
}

inline Meeting meeting_of(const Op& op, LaneMask lanes) {
  Meeting meeting;
  meeting.lanes = lanes;
  meeting.parties.push_back({&op, lanes});
  return meeting;
}

inline bool is_whole_warp(const std::uint32_t* masks, LaneMask lanes) {
  std::uint32_t named_by_all = lanes;
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) named_by_all &= masks[lane];
  return named_by_all == kFullWarp;
}

void warp_barrier(const Group& group) { group.announce_barrier(); }

// Mostly no lane has to wait.
template <GroupEffect kEffect>
inline void collective(Warp& warp, const Op& op, LaneMask lanes) {
  const std::uint32_t* masks = warp.row(op.slots[kMembers]);
  if (is_whole_warp(masks, lanes)) return kEffect(Group(warp, meeting_of(op, kFullWarp)));
  if (!are_known_groups(masks, lanes, warp.live())) return meet_and_run(warp, op, lanes, kEffect);
  if (kEffect == warp_barrier && warp.observers().empty()) return;
  for (LaneMask group = 0, rest = lanes; rest != 0; rest &= ~group) {
    group = masks[lowest_lane(rest)] & rest;
    kEffect(Group(warp, meeting_of(op, group)));
  }
}

enum class Shuffle { kUp, kDown, kButterfly, kIndex };

// Gives each lane the one that it reads. Returns the lanes whose source is in range.
template <Shuffle kMode>
inline LaneMask find_sources(const std::uint32_t* offsets, const std::uint32_t* limits,
                             Row& sources) {
  std::uint32_t in_range = 0;
  for (int lane = 0; lane < int{kWarpSize}; ++lane) {
    const int offset = static_cast<int>(offsets[lane] & 31);
    const int segment = static_cast<int>(limits[lane] >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(limits[lane] & 31) & ~segment);
    const int source = kMode == Shuffle::kUp          ? lane - offset
                       : kMode == Shuffle::kDown      ? lane + offset
                       : kMode == Shuffle::kButterfly ? lane ^ offset
                                                      : (lane & segment) | (offset & ~segment);
    const bool valid = kMode == Shuffle::kUp ? source >= bound : source <= bound;
    sources[lane] = numeric::blend(valid, source, lane);
    in_range |= numeric::blend(valid, kLaneBits[lane], 0);
  }
  return in_range;
}

template <Shuffle kMode>
[[gnu::noinline]] void shuffle(const Group& group) {
  Row sources;
  const LaneMask in_range =
      find_sources<kMode>(group.read(kSource + 1).data(), group.read(kSource + 2).data(), sources);
  Row result = group.read(kSource);
  kPermuteWords(result.data(), sources.data(), result.data());
  const auto absent = static_cast<std::uint32_t>(~group.lanes());
  group.write(result);
  group.write_flags(in_range);
  if (absent == 0) return;
  group.announce_absent_sources(
      in_range & lanes_where([&](std::size_t lane) { return (absent >> sources[lane] & 1) != 0; }));
}

// Lanes that shuffle at once can read each other whatever their masks; absent lanes read as 0.
template <Shuffle kMode>
inline void shuffle_together(Warp& warp, const Op& op, LaneMask lanes) {
  const std::uint32_t* masks = warp.row(op.slots[kMembers]);
  if (is_whole_warp(masks, lanes)) {
    for (Observer* observer : warp.observers()) observer->exchanging(warp, meeting_of(op, lanes));
    Row sources;
    const LaneMask in_range = find_sources<kMode>(warp.row(op.slots[kSource + 1]),
                                                  warp.row(op.slots[kSource + 2]), sources);
    warp.set_predicate(op.slots[kFlag], in_range, lanes);
    return kPermuteWords(warp.row(op.slots[kSource]), sources.data(), warp.row(op.slots[kResult]));
  }
  std::uint32_t members = 0;
  std::uint32_t in_own_mask = 0;
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    const std::uint32_t own = kLaneBits[lane] & static_cast<std::uint32_t>(lanes);
    members |= masks[lane] & (own != 0 ? ~0U : 0);
    in_own_mask |= masks[lane] & own;
  }
  if ((members & warp.live()) != lanes || in_own_mask != lanes) {
    return meet_and_run(warp, op, lanes, shuffle<kMode>);
  }
  shuffle<kMode>(Group(warp, meeting_of(op, lanes)));
}

void vote_all(const Group& group) {
  group.write_flags(group.read_votes() == group.lanes() ? kFullWarp : 0);
}
void vote_any(const Group& group) { group.write_flags(group.read_votes() != 0 ? kFullWarp : 0); }
void vote_uniform(const Group& group) {
  const LaneMask votes = group.read_votes();
  group.write_flags(votes == 0 || votes == group.lanes() ? kFullWarp : 0);
}
void ballot(const Group& group) { group.write_all(group.read_votes()); }

// For each lane, the lanes that hold the same value.
template <unsigned kRows>
Row peers_of(const Group& group) {
  const Row low = group.read(kSource);
  const Row high = group.read(kSource, kRows - 1);
  Row peers{};
  for (LaneMask same = 0, rest = group.lanes(); rest != 0; rest &= ~same) {
    same = lanes_like_first(high.data(), lanes_like_first(low.data(), rest));
    for (const unsigned lane : EachLane(same)) peers[lane] = same;
  }
  return peers;
}

template <unsigned kRows>
void match_any(const Group& group) {
  group.write(peers_of<kRows>(group));
}

template <unsigned kRows>
void match_all(const Group& group) {
  const bool all = peers_of<kRows>(group)[lowest_lane(group.lanes())] == group.lanes();
  group.write_all(all ? group.lanes() : 0);
  group.write_flags(all ? kFullWarp : 0);
}

template <class T, class Operation>
void redux(const Group& group) {
  const Row values = group.read(kSource);
  auto total = static_cast<T>(values[lowest_lane(group.lanes())]);
  for (const unsigned lane : EachLane(group.lanes() & (group.lanes() - 1))) {
    total = Operation{}(total, static_cast<T>(values[lane]));
  }
  group.write_all(total);
}

// Integers that order floats, with -0 below +0. Applied to one of them, it gives the float back.
constexpr std::int32_t float_rank(std::int32_t bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); }

template <bool kMaximum, bool kAbsolute, bool kKeepsNan>
void redux_floats(const Group& group) {
  // Both ends of the ranks are NaNs. One loses to every number, and the other beats it.
  constexpr std::uint32_t kLoser = kMaximum ? 0x80000000 : 0x7FFFFFFF;
  constexpr std::uint32_t kOfNan = kKeepsNan ? ~kLoser : kLoser;
  const auto is_nan = [](std::uint32_t bits) { return (bits & 0x7FFFFFFF) > 0x7F800000; };
  const Row values = group.read(kSource);
  const auto members = static_cast<std::uint32_t>(group.lanes());
  auto best = static_cast<std::int32_t>(kLoser);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const std::uint32_t bits = values[lane] & (kAbsolute ? 0x7FFFFFFF : ~0U);
    const auto rank = static_cast<std::int32_t>(
        numeric::blend((members & kLaneBits[lane]) == 0, kLoser,
                       numeric::blend(is_nan(bits), kOfNan, float_rank(bits))));
    best = (kMaximum ? rank > best : rank < best) ? rank : best;
  }
  group.write_all(is_nan(float_rank(best)) ? 0x7FFFFFFF : float_rank(best));
}

using Minimum = decltype([](auto a, auto b) { return std::min(a, b); });
using Maximum = decltype([](auto a, auto b) { return std::max(a, b); });

void elect(const Group& group) {
  group.write_all(lowest_lane(group.lanes()));
  group.write_flags(lane_bit(lowest_lane(group.lanes())));
}

// The member mask, then d or d|p, then `sources` operands.
void bind_collective(Decoder& in, unsigned sources, Type type = Type::kB32) {
  in.read(sources + 1, Type::kB32);
  in.mark_as_address();
  in.write(0, Type::kB32);
  in.write_paired_predicate(0);
  for (unsigned position = 1; position <= sources; ++position) in.read(position, type);
}

template <Shuffle kMode>
void decode_shuffle(Decoder& in) {
  bind_collective(in, 3);
  in.emit(chained<shuffle_together<kMode>>());
}

template <GroupEffect kVote>
void decode_vote(Decoder& in) {
  in.read(2, Type::kB32);
  in.mark_as_address();
  in.write(0, in.type());  // Either kResult or kFlag, so it is bound as both.
  in.write(0, in.type());
  in.emit(chained<collective<kVote>>(), in.read_negatable(1));
}

template <GroupEffect kEffect>
void decode_unary(Decoder& in) {
  bind_collective(in, 1, in.type());
  in.emit(chained<collective<kEffect>>());
}

template <bool kMaximum, bool kAbsolute>
void decode_redux_floats(Decoder& in) {
  return in.has("NaN") ? decode_unary<redux_floats<kMaximum, kAbsolute, true>>(in)
                       : decode_unary<redux_floats<kMaximum, kAbsolute, false>>(in);
}

void decode_elect(Decoder& in) {
  bind_collective(in, 0);
  in.emit(chained<collective<elect>>());
}

void decode_warp_barrier(Decoder& in) {
  in.read(0, Type::kB32);
  in.emit(chained<collective<warp_barrier>>());
}

void decode_activemask(Decoder& in) {
  in.write(0, Type::kB32);
  in.emit([](Warp& warp, const Op& op, LaneMask lanes) {
    for (const unsigned lane : EachLane(lanes)) warp.row(op.slots[0])[lane] = lanes;
  });
}

}  // namespace

Forms collective_forms() {
  using U32 = std::uint32_t;
  using S32 = std::int32_t;
  constexpr Traits kExchanges{.effect = Effect::kMovesBits, .crosses_lanes = true, .meets = true};
  constexpr Traits kMatches{.effect = Effect::kCompares, .crosses_lanes = true, .meets = true};
  constexpr Target kSm100f{100, 'f'};
  constexpr Traits kReduces{.crosses_lanes = true, .meets = true};
  return {
      {"shfl sync up b32", kSm75, decode_shuffle<Shuffle::kUp>, kExchanges},
      {"shfl sync down b32", kSm75, decode_shuffle<Shuffle::kDown>, kExchanges},
      {"shfl sync bfly b32", kSm75, decode_shuffle<Shuffle::kButterfly>, kExchanges},
      {"shfl sync idx b32", kSm75, decode_shuffle<Shuffle::kIndex>, kExchanges},
      {"vote sync all pred", kSm75, decode_vote<vote_all>, kExchanges},
      {"vote sync any pred", kSm75, decode_vote<vote_any>, kExchanges},
      {"vote sync uni pred", kSm75, decode_vote<vote_uniform>, kExchanges},
      {"vote sync ballot b32", kSm75, decode_vote<ballot>, kExchanges},
      {"match any sync b32", kSm75, decode_unary<match_any<1>>, kMatches},
      {"match any sync b64", kSm75, decode_unary<match_any<2>>, kMatches},
      {"match all sync b32", kSm75, decode_unary<match_all<1>>, kMatches},
      {"match all sync b64", kSm75, decode_unary<match_all<2>>, kMatches},
      {"redux sync add u32|s32", kSm80, decode_unary<redux<U32, std::plus<>>>, kReduces},
      {"redux sync min u32", kSm80, decode_unary<redux<U32, Minimum>>, kReduces},
      {"redux sync min s32", kSm80, decode_unary<redux<S32, Minimum>>, kReduces},
      {"redux sync max u32", kSm80, decode_unary<redux<U32, Maximum>>, kReduces},
      {"redux sync max s32", kSm80, decode_unary<redux<S32, Maximum>>, kReduces},
      {"redux sync and b32", kSm80, decode_unary<redux<U32, std::bit_and<>>>, kReduces},
      {"redux sync or b32", kSm80, decode_unary<redux<U32, std::bit_or<>>>, kReduces},
      {"redux sync xor b32", kSm80, decode_unary<redux<U32, std::bit_xor<>>>, kReduces},
      {"redux sync min {NaN} f32", kSm100f, decode_redux_floats<false, false>, kReduces},
      {"redux sync min abs {NaN} f32", kSm100f, decode_redux_floats<false, true>, kReduces},
      {"redux sync max {NaN} f32", kSm100f, decode_redux_floats<true, false>, kReduces},
      {"redux sync max abs {NaN} f32", kSm100f, decode_redux_floats<true, true>, kReduces},
      {"elect sync", kSm90, decode_elect, kReduces},
      {"bar.warp sync", kSm75, decode_warp_barrier, kActs},
      {"activemask b32", kSm75, decode_activemask},
  };
}

}  // namespace gpusim::ptx
