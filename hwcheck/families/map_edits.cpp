#include "hwcheck/families/map_edits.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gpusim::hwcheck {
namespace {

using ref::MapEdit;
using ref::MapField;

bool takes_immediate(MapField field) { return field >= MapField::kElemtype; }

/// The edits that set every field of `map`.
std::vector<MapEdit> fields_of(const ref::TensorMap& map, const TensorUse& use) {
  std::vector<MapEdit> edits{{MapField::kGlobalAddress, map.address},
                             {MapField::kRank, map.rank - 1},
                             {MapField::kElemtype, map.element},
                             {MapField::kInterleaveLayout, map.interleave / 16},
                             {MapField::kSwizzleMode, std::bit_width(map.swizzle / 32)},
                             {MapField::kFillMode, map.nan_fill}};
  if (use.on_blackwell) edits.push_back({MapField::kSwizzleAtomicity, atomicity_of(map)});
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    const auto add = [&](MapField field, const ref::Coordinates& values) {
      edits.push_back({field, static_cast<std::uint64_t>(values[dim]), dim});
    };
    add(MapField::kGlobalDim, map.dims);
    add(MapField::kBoxDim, map.box);
    add(MapField::kElementStride, map.element_strides);
    if (dim + 1 < map.rank) add(MapField::kGlobalStride, map.strides);
  }
  return edits;
}

std::uint64_t dropped_bits(MapField field) {
  if (field == MapField::kRank || field == MapField::kElementStride) return 8;
  if (field == MapField::kBoxDim) return 256;
  return field == MapField::kGlobalStride ? 0x100'0000'000F : 0;
}

void emit_edit(Probe& probe, const MapEdit& edit, const std::string& drawn, std::string_view space,
               std::string_view map) {
  constexpr std::array kNames{
      "global_address", "rank",           "box_dim",          "global_dim",
      "global_stride",  "element_stride", "elemtype",         "interleave_layout",
      "swizzle_mode",   "fill_mode",      "swizzle_atomicity"};
  const auto& [field, value, ordinal] = edit;
  const bool is_wide = field == MapField::kGlobalAddress || field == MapField::kGlobalStride;
  const bool has_ordinal = field >= MapField::kBoxDim && field <= MapField::kElementStride;
  std::string operand = takes_immediate(field) ? std::to_string(value) : drawn;
  if (field == MapField::kGlobalAddress) probe.emit("add.u64 {0}, {0}, %tensor;", drawn);
  if (!takes_immediate(field) && !is_wide)
    probe.emit("cvt.u32.u64 {}, {};", operand = "%field", drawn);
  probe.emit("@%editor tensormap.replace.tile{}.b1024.{}.b{} [{}], {}{};", space,
             kNames.at(static_cast<std::size_t>(field)), is_wide ? 64 : 32, map,
             has_ordinal ? fmt::format("{}, ", ordinal) : "", operand);
}

}  // namespace

MapEdits::MapEdits(Probe& probe, Dice& dice, const Mnemonic& op, const TensorUse& use)
    : use_(use), fixed_(random_copy(dice, use).map) {
  const std::vector<MapEdit> edits = fields_of(fixed_, use);
  const bool in_shared = op.has("shared::cta");
  const std::string_view space = in_shared ? ".shared::cta" : op.has("global") ? ".global" : "";
  const Registers values = probe.per_case({"value", DType::kU64, edits.size()});
  probe.emit("setp.eq.u32 %editor, $(tid), 0;");
  if (in_shared) {
    probe.shared({"draft", DType::kU32, ref::kWarpSize, Input::kZeros});
    probe.emit(
        "ld.global.b32 %field, [%map + $(lane * 4)]; st.shared.b32 [draft + $(lane * 4)], %field;");
    probe.emit("bar.sync 0;");
  }
  const std::size_t first = dice.below(edits.size());
  for (std::size_t step = 0; step < edits.size(); ++step) {
    const std::size_t i = (first + step) % edits.size();
    emit_edit(probe, edits[i], values[i], space, in_shared ? "draft" : "%map");
  }
  if (in_shared) {
    probe.emit("bar.sync 0; {} [%map], [draft], 128;",
               op.text_if("cp_fenceproxy",
                          "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
                          ".release.gpu.sync.aligned"));
  } else {
    probe.emit("{};", op.text_if("release", "fence.proxy.tensormap::generic.release.gpu"));
  }
  probe.emit("bar.sync 0; {} [%map], 128;",
             op.text_if("acquire", "fence.proxy.tensormap::generic.acquire.gpu"));
  if (op.has("prefetch")) probe.emit("{} [%map];", op.text());
}

ref::TensorCopy MapEdits::draw_copy(Dice& dice) const {
  TensorUse use = use_;
  use.like = &fixed_;
  return random_copy(dice, use);
}

ref::TensorMap MapEdits::draw_edits(Dice& dice, Case& drawn, const ref::TensorMap& wanted) const {
  ref::TensorMap map =
      random_map(dice, {.rank = static_cast<unsigned>(dice.between(1, 5)), .room = use_.room});
  // No edit undoes the rounding of tf32.
  if (map.type() == ref::kTf32) map = wanted;
  drawn.map = to_spec(map);
  const std::vector<MapEdit> edits = fields_of(wanted, use_);
  for (std::size_t i = 0; i < edits.size(); ++i) {
    MapEdit edit = edits[i];
    if (dice.one_in(4)) edit.value += dropped_bits(edit.field);
    drawn.of("value", 0).set(ref::kU64, i, edit.value);
    replace(map, edit);
  }
  return map;
}

}  // namespace gpusim::hwcheck
