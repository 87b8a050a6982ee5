// The vector ALU's moves between lanes, and between a lane and a scalar register.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

using Use = Decoder::Use;
using Row = std::array<std::uint32_t, kMaxLanes>;

constexpr unsigned kRowLanes = 16;

void declare_move(Decoder& in) {
  in.traits().effect = Effect::kMovesBits;
  in.traits().crosses_lanes = true;
}

struct LaneMove {
  Slot to;
  Slot from;
  Slot selector = kSink;
};

void read_first_lane(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& move = op.detail<LaneMove>();
  scalar(warp, move.to) = warp.row(move.from)[lowest_lane(exec(warp)) % warp.width()];
}

void read_lane(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& move = op.detail<LaneMove>();
  scalar(warp, move.to) = warp.row(move.from)[scalar(warp, move.selector) % warp.width()];
}

void write_lane(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& move = op.detail<LaneMove>();
  warp.row(move.to)[scalar(warp, move.selector) % warp.width()] = scalar(warp, move.from);
}

/// Lanes of the first register with the bit `distance` trade with the second's lanes without it.
struct Swap {
  Slot first;
  Slot second;
  unsigned distance;
};

void swap_lanes(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [first, second, distance] = op.detail<Swap>();
  if (distance != 0 && lanes != first_lanes(warp.width()))
    warp.unsupported(op, "a swap between lanes while some are inactive");
  for (const unsigned lane : EachLane(lanes)) {
    if ((lane & distance) == distance)
      std::swap(warp.row(first)[lane], warp.row(second)[lane - distance]);
  }
}

auto swap(unsigned distance) {
  return [=](Decoder& in) {
    // These two say what an inactive lane gives.
    if (distance != 0) in.number("fi"), in.number("bound_ctrl");
    declare_move(in);
    in.emit_masked(swap_lanes,
                   Swap{in.vector(0, 1, Use::kUpdate), in.vector(1, 1, Use::kUpdate), distance});
  };
}

struct RowPermutation {
  Slot to;
  Slot from;
  std::array<Slot, 2> selectors;  ///< Four bits for each lane of a row, or else a row of them.
  bool selects_by_lane;
  unsigned other_row;  ///< 16 to read the other row, else 0.
  bool reads_inactive;
  bool zero_fills;
};

void permute_rows(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& permutation = op.detail<RowPermutation>();
  Row from;
  std::copy_n(warp.row(permutation.from), warp.width(), from.begin());
  for (const unsigned lane : EachLane(lanes)) {
    const unsigned selector =
        permutation.selects_by_lane
            ? warp.row(permutation.selectors[0])[lane]
            : scalar(warp, permutation.selectors[lane / 8 % 2]) >> lane % 8 * 4;
    const unsigned source = ((lane & kRowLanes) ^ permutation.other_row) + selector % kRowLanes;
    const bool is_readable = permutation.reads_inactive || has_lane(lanes, source);
    if (is_readable || permutation.zero_fills)
      warp.row(permutation.to)[lane] = is_readable ? from[source] : 0;
  }
}

auto permute(unsigned other_row, bool by_lane) {
  return [=](Decoder& in) {
    const unsigned op_sel = in.bit_list("op_sel");
    const Slot to = in.vector(0, 1, Use::kUpdate);
    const Slot from = in.read_vector(1);
    const std::array selectors = by_lane ? std::array{in.read_vector(2), kSink}
                                         : std::array{in.read_scalar(2), in.read_scalar(3)};
    declare_move(in);
    in.emit_masked(permute_rows, RowPermutation{to, from, selectors, by_lane, other_row,
                                                has_lane(op_sel, 0), has_lane(op_sel, 1)});
  };
}

/// A move within groups of lanes. It reads inactive lanes too.
struct GroupMove {
  /// The lane that `lane` reads, given its place in its group.
  using Source = unsigned (*)(unsigned lane, unsigned place, std::uint32_t operand, unsigned group);

  Source source;
  LaneMove move;
  Slot group;
};

void move_in_groups(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [source, move, group_slot] = op.detail<GroupMove>();
  const std::uint32_t group = scalar(warp, group_slot);
  if (!std::has_single_bit(group) || group > warp.width())
    warp.unsupported(op, "groups of " + std::to_string(group) + " lanes");
  Row from;
  std::copy_n(warp.row(move.from), warp.width(), from.begin());
  for (const unsigned lane : EachLane(lanes))
    warp.row(move.to)[lane] = from[source(lane, lane % group, scalar(warp, move.selector), group)];
}

Form group_move(const std::string& name, GroupMove::Source source) {
  return {"v_permlane_" + name + "_b32", kGfx1250, [=](Decoder& in) {
            declare_move(in);
            in.emit_masked(move_in_groups,
                           GroupMove{source,
                                     {in.write_vector(0), in.read_vector(1), in.read_scalar(2)},
                                     in.read_scalar(3)});
          }};
}

unsigned broadcast_source(unsigned lane, unsigned place, std::uint32_t chosen, unsigned group) {
  return lane - place + chosen % group;
}
unsigned up_source(unsigned lane, unsigned place, std::uint32_t distance, unsigned /*group*/) {
  return distance <= place ? lane - distance : lane;
}
unsigned down_source(unsigned lane, unsigned place, std::uint32_t distance, unsigned group) {
  return distance < group - place ? lane + distance : lane;
}
/// It may reach an earlier group, but not a later one.
unsigned xor_source(unsigned lane, unsigned place, std::uint32_t mask, unsigned group) {
  return (lane ^ mask) < lane - place + group ? lane ^ mask : lane;
}

void emit_move(Decoder& in, Handler handler, const LaneMove& move) {
  declare_move(in);
  if (handler != read_first_lane) in.ignore_exec();
  if (handler == write_lane) in.uses().front().writes_partly = true;
  in.emit(handler, move);
}

}  // namespace

Forms cross_lane_forms() {
  return {{"v_readfirstlane_b32", kAll,
           [](Decoder& in) {
             emit_move(in, read_first_lane, {in.write_scalar(0), in.read_vector(1)});
           }},
          {"v_readlane_b32", kAll,
           [](Decoder& in) {
             emit_move(in, read_lane, {in.write_scalar(0), in.read_vector(1), in.read_scalar(2)});
           }},
          {"v_writelane_b32", kAll,
           [](Decoder& in) {
             emit_move(in, write_lane, {in.write_vector(0), in.read_scalar(1), in.read_scalar(2)});
           }},
          group_move("bcast", broadcast_source),
          group_move("up", up_source),
          group_move("down", down_source),
          group_move("xor", xor_source),
          {"v_swap_b32", kAll, swap(0)},
          {"v_permlane16_swap_b32", kGfx950 | kGfx1250, swap(16)},
          {"v_permlane32_swap_b32", kGfx950, swap(32)},
          {"v_permlane16_b32", kGfx1250, permute(0, false)},
          {"v_permlanex16_b32", kGfx1250, permute(kRowLanes, false)},
          {"v_permlane16_var_b32", kGfx1250, permute(0, true)},
          {"v_permlanex16_var_b32", kGfx1250, permute(kRowLanes, true)}};
}

}  // namespace gpusim::amd
