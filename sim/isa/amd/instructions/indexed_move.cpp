#include "sim/isa/amd/instructions/indexed_move.h"

#include <algorithm>

#include "sim/core/machine/observer.h"
#include "sim/isa/amd/form.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

using Kind = Operand::Kind;
using Use = Decoder::Use;

constexpr std::size_t kLongestIndexedRun = 64;

enum Indexed : unsigned { kSource = 1, kDestination = 2 };

struct IndexedMove {
  Slot to;
  Slot from;
  Slot end;  ///< Of the registers that the index may reach.
  unsigned indexed;
  unsigned index_mask;
  unsigned words;  ///< Of a scalar move.
  bool reads_row;
};

/// An index beyond the registers has no defined result.
Slot indexed_slot(const Warp& warp, const Op& op, Indexed which, unsigned stride) {
  const auto& move = op.detail<IndexedMove>();
  const Slot first = which == kSource ? move.from : move.to;
  if ((move.indexed & which) == 0) return first;
  const std::uint64_t slot = first + std::uint64_t{scalar(warp, kM0) & move.index_mask} * stride;
  if (slot + move.words > move.end) warp.unsupported(op, "an index beyond the kernel's registers");
  return slot;
}

void move_rows(Warp& warp, const Op& op, LaneMask lanes) {
  const bool reads_row = op.detail<IndexedMove>().reads_row;
  const Slot from = indexed_slot(warp, op, kSource, warp.width());
  const Slot to = indexed_slot(warp, op, kDestination, warp.width());
  const auto value_at = [&](Slot slot) {
    return Handover::Value{false, kFirstVgprNumber + (slot - kFirstRow) / warp.width(), 4};
  };
  const std::array values{value_at(from), value_at(to)};
  const Handover move{.from = {values.data(), reads_row ? 1U : 0U}, .to = {&values[1], 1}};
  for (const unsigned lane : EachLane(lanes)) {
    warp.row(to)[lane] = warp.row(from)[reads_row ? lane : 0];
    for (Observer* observer : warp.observers()) observer->handed_over(warp, op, lane, move);
  }
}

void move_scalars(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const unsigned words = op.detail<IndexedMove>().words;
  write_scalar(warp, indexed_slot(warp, op, kDestination, 1), words,
               read_scalar(warp, indexed_slot(warp, op, kSource, 1), words));
}

void decode_vector(Decoder& in, unsigned indexed) {
  const bool reads_row = (indexed & kSource) != 0 || in.operand(1).kind == Kind::kVector;
  in.bind_scalar(kM0, 1, Use::kAddress);
  in.traits().effect = Effect::kPasses;
  in.emit_masked(move_rows,
                 IndexedMove{in.write_vector(0), reads_row ? in.read_vector(1) : in.read_scalar(1),
                             kFirstRow + in.program().vgprs * in.width(), indexed,
                             in.is_gfx9() ? 255U : ~0U, 1, reads_row});
}

auto vector_move(unsigned indexed) {
  return [=](Decoder& in) { decode_vector(in, indexed); };
}

auto scalar_move(unsigned indexed) {
  return [=](Decoder& in) {
    const unsigned words = in.name().ends_with("64") ? 2 : 1;
    in.bind_scalar(kM0, 1, Use::kRead);
    in.traits().effect = Effect::kActs;
    in.emit(move_scalars, IndexedMove{in.write_scalar(0, words), in.read_scalar(1, words), kVcc,
                                      indexed, ~0U, words});
  };
}

/// Whether it may stand where gfx9's indexing is on. Compilers put nothing else there.
bool suits_indexing(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  if (name.starts_with("v_")) return plain_name(name) == "v_mov_b32";
  return name.starts_with("s_") && name.find("branch") == std::string_view::npos &&
         name.find("pc_") == std::string_view::npos && !name.starts_with("s_set_gpr_idx");
}

/// 0 for a mode that gpusim does not model.
unsigned indexed_by(const Instruction& switch_on) {
  const std::string_view mode = switch_on.operands.size() == 2 ? switch_on.operands[1] : "";
  return mode == "gpr_idx(SRC0)" ? kSource : mode == "gpr_idx(DST)" ? kDestination : 0U;
}

void set_index(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& [from, mode_bits] = op.detail<std::array<Slot, 2>>();
  scalar(warp, kM0) = (scalar(warp, kM0) & ~0xF0FFU) | (scalar(warp, from) & 255) | mode_bits;
}

void decode_switch_on(Decoder& in) {
  const std::vector<Instruction>& all = in.program().image.assembly().instructions;
  const auto last = all.begin() + std::min(all.size(), in.index() + kLongestIndexedRun);
  const auto end = std::find_if_not(all.begin() + in.index() + 1, last, suits_indexing);
  const unsigned indexed = indexed_by(in.instruction());
  if (indexed == 0)
    Decoder::unsupported("s_set_gpr_idx_on with " + std::string(in.operand_text(1)));
  if (end == last || !end->mnemonic.starts_with("s_set_gpr_idx_o"))
    Decoder::unsupported("register indexing of anything but a run of v_mov_b32");
  in.operand_text(1);
  in.traits().effect = Effect::kActs;
  in.emit(set_index,
          std::array<Slot, 2>{in.read_scalar(0), indexed == kSource ? 0x1000U : 0x8000U});
}

}  // namespace

bool decode_indexed_move(Decoder& in) {
  if (!in.is_gfx9() || in.name() != "v_mov_b32") return false;
  const std::vector<Instruction>& all = in.program().image.assembly().instructions;
  std::size_t at = in.index();
  while (at > 0 && in.index() - at < kLongestIndexedRun && suits_indexing(all[at])) --at;
  if (all[at].mnemonic != "s_set_gpr_idx_on") return false;
  decode_vector(in, indexed_by(all[at]));
  return true;
}

Forms indexed_move_forms() {
  return {{"v_movrels_b32", kGfx1250, vector_move(kSource)},
          {"v_movreld_b32", kGfx1250, vector_move(kDestination)},
          {"v_movrelsd_b32", kGfx1250, vector_move(kSource | kDestination)},
          {"s_movrels_b32|s_movrels_b64", kAll, scalar_move(kSource)},
          {"s_movreld_b32|s_movreld_b64", kAll, scalar_move(kDestination)},
          {"s_set_gpr_idx_on", kGfx9, decode_switch_on},
          {"s_set_gpr_idx_off", kGfx9, [](Decoder& in) { in.emit_no_effect(); }}};
}

}  // namespace gpusim::amd
