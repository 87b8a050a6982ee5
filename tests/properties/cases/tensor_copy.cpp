#include "tests/properties/cases/tensor_copy.h"

#include <array>
#include <limits>

#include "tests/properties/cases/reductions.h"
#include "tests/properties/cases/tensor_map.h"

namespace gpusim::cases {
namespace {

using namespace ref;

/// Mostly such that the box meets the tensor, often across one of its faces.
Coordinates random_start(Dice& dice, const ref::TensorMap& map, bool is_store) {
  using Limits = std::numeric_limits<std::int32_t>;
  Coordinates start{};
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    const int step = dim == 0 && map.interleave == 0 ? 16 / map.type().bytes() : 1;
    const int last = (map.dims[dim] - 1) / step;
    start[dim] =
        step * (dice.one_in(8) ? dice.pick({last + 1, is_store ? 0 : -1, is_store ? 0 : -2})
                               : dice.between(0, last));
    if (dice.one_in(60))
      start[dim] = is_store || dice.one_in(2) ? Limits::max() / step * step : Limits::min();
  }
  if (!map.im2col) return start;
  for (unsigned spatial = 0; spatial < map.rank - 2; ++spatial) {
    const unsigned dim = map.first_spatial() + spatial;
    start[dim] =
        dice.between(map.im2col->lower[spatial], map.dims[dim] + map.im2col->upper[spatial] - 1);
  }
  return start;
}

std::optional<Op> random_op(Dice& dice, Type type) {
  using enum Op;
  if (dice.below(2) == 0 || type == kU8 || type == kU16) return std::nullopt;
  if (type == kU32) return dice.pick({kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor});
  if (type == kS32 || type == kU64) return dice.pick({kAdd, kMin, kMax, kAnd, kOr, kXor});
  if (type == kS64) return dice.pick({kMin, kMax});
  return type.bits == 16 ? dice.pick({kAdd, kMin, kMax}) : kAdd;
}

/// Swaps the transfer's map for another, and the edits that lead back.
void hide_behind_edits(Dice& dice, TensorTransfer& transfer) {
  const ref::TensorMap wanted = transfer.copy.map;
  ref::TensorMap encoded = random_tensor_map(dice, false, false);
  // After tf32, only the 32-bit float types are legal.
  if (encoded.type() == kTf32 && !(wanted.type() == kTf32 || wanted.type() == kF32))
    encoded = wanted;
  transfer.edits = edits_between(dice, encoded, wanted);
  transfer.edits_in_shared = dice.one_in(2);
  transfer.copy.map = encoded;
}

void emit_replacements(Kernel& kernel, const std::vector<MapEdit>& edits, const std::string& issuer,
                       std::string_view space, std::string_view map) {
  constexpr std::array kNames{"global_address", "rank",           "box_dim",  "global_dim",
                              "global_stride",  "element_stride", "elemtype", "interleave_layout",
                              "swizzle_mode",   "fill_mode"};
  for (const auto& [field, value, ordinal] : edits) {
    const bool is_wide = field == MapField::kGlobalAddress || field == MapField::kGlobalStride;
    const bool has_ordinal = field >= MapField::kBoxDim && field <= MapField::kElementStride;
    std::string operand = std::to_string(value);
    if (field < MapField::kElemtype) {
      operand = kernel.declare(is_wide ? "b64" : "b32");
      kernel.emit("add.u{} {}, {}, {};", is_wide ? 64 : 32, operand,
                  field == MapField::kGlobalAddress ? "%global" : "0", value);
    }
    kernel.emit("@{} tensormap.replace.tile.{}.{}.b1024.b{} [{}], {}{};", issuer,
                kNames.at(static_cast<std::size_t>(field)), space, is_wide ? 64 : 32, map,
                has_ordinal ? fmt::format("{}, ", ordinal) : "", operand);
  }
}

void emit_edits(Kernel& kernel, const TensorTransfer& transfer, const std::string& issuer) {
  if (transfer.edits_in_shared) {
    const std::string warp = kernel.in_block(transfer.delivery.issuer, false);
    kernel.emit(".shared .align 128 .b8 draft[128];");
    kernel.emit("mov.u32 %r0, draft; mad.lo.u32 %r0, %thread, 4, %r0;");
    kernel.emit("mad.wide.u32 %rd0, %thread, 4, %map;");
    kernel.emit("@{0} ld.global.b32 %r1, [%rd0]; @{0} st.shared.b32 [%r0], %r1; bar.sync 0;", warp);
    emit_replacements(kernel, transfer.edits, issuer, "shared::cta", "draft");
    kernel.emit(
        "bar.sync 0; @{} tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
        ".release.gpu.sync.aligned [%map], [draft], 128; bar.sync 0;",
        warp);
  } else {
    emit_replacements(kernel, transfer.edits, issuer, "global", "%map");
    kernel.emit("@{} fence.proxy.tensormap::generic.release.gpu;", issuer);
  }
  kernel.emit("@{} fence.proxy.tensormap::generic.acquire.gpu [%map], 128;", issuer);
}

std::string vector_of(Kernel& kernel, Type type, const Coordinates& values, unsigned count) {
  Registers registers;
  for (unsigned i = 0; i < count; ++i) {
    registers.names.push_back(kernel.declare(type.name));
    kernel.emit("mov.{} {}, {};", type.name, registers.names[i], values[i]);
  }
  return registers.braced();
}

std::string describe(const ref::TensorMap& map) {
  std::string text = fmt::format("{} at {}, interleave {}, swizzle {}", map.type().name,
                                 map.address, map.interleave, map.swizzle);
  const Im2col im2col = map.im2col.value_or(Im2col{});
  if (map.im2col) text += fmt::format(", {} channels, {} pixels", im2col.channels, im2col.pixels);
  for (unsigned i = 0; i < map.rank; ++i) {
    text += fmt::format("\n[{}]: dim {}, stride {}, box {}, element stride {}, corners {} and {}",
                        i, map.dims[i], map.strides[i], map.box[i], map.element_strides[i],
                        im2col.lower[i], im2col.upper[i]);
  }
  return text;
}

}  // namespace

TensorCopy TensorTransfer::after_edits() const {
  TensorCopy edited = copy;
  for (const MapEdit& edit : edits) replace(edited.map, edit);
  return edited;
}

TensorTransfer random_tensor_transfer(Dice& dice, MapKind kind, bool is_store) {
  TensorTransfer transfer{.is_store = is_store};
  TensorCopy& copy = transfer.copy;
  copy.map = random_tensor_map(dice, kind == MapKind::kIm2col, is_store);
  copy.start = random_start(dice, copy.map, is_store);
  copy.tile = 128 * dice.below(8);
  for (unsigned spatial = 0; copy.map.im2col && !is_store && spatial < copy.map.rank - 2;
       ++spatial) {
    copy.offsets[spatial] =
        dice.one_in(8) ? dice.pick({32, 33, 256, 257, 65535}) : dice.pick({0, 0, 1, 2});
  }
  if (is_store) {
    transfer.op = random_op(dice, copy.map.type());
  } else {
    transfer.delivery = random_delivery(dice);
  }
  // A swizzle moves bytes within a line of 128.
  transfer.initial = random_state(dice, {transfer.delivery.blocks, kWarpSize,
                                         extent_bytes(copy.map), (tile_end(copy) / 128 + 1) * 128});
  if (transfer.op || copy.map.type() == kTf32)
    fill_with_edges(dice, copy.map.type(), transfer.initial);
  if (kind == MapKind::kEdited) hide_behind_edits(dice, transfer);
  return transfer;
}

Trace to_trace(const TensorTransfer& transfer) {
  const TensorCopy copy = transfer.after_edits();
  const ref::TensorMap& map = copy.map;
  const Delivery& delivery = transfer.delivery;
  Kernel kernel(transfer.initial);
  kernel.add_tensor_map({"map", "global", to_spec(transfer.copy.map)});
  const std::string issuer = kernel.in_block(delivery.issuer, true);
  if (!transfer.edits.empty()) emit_edits(kernel, transfer, issuer);
  const std::string start = vector_of(kernel, kS32, copy.start, map.rank);
  if (transfer.is_store) {
    kernel.emit(
        "@{} cp{}.async.bulk.tensor.{}d.global.shared::cta{}.{}.bulk_group [%map, {}], "
        "[%shared+{}];",
        issuer, transfer.op ? ".reduce" : "", map.rank,
        transfer.op ? fmt::format(".{}", op_name(*transfer.op)) : "",
        map.im2col ? "im2col_no_offs" : "tile", start, copy.tile);
    emit_bulk_wait(kernel, issuer);
  } else {
    const auto [window, mbar] = delivery.destination(kernel);
    const std::string offsets =
        map.im2col ? ", " + vector_of(kernel, kU16, copy.offsets, map.rank - 2) : "";
    kernel.emit(
        "@{} cp.async.bulk.tensor.{}d.{}.global.{}.mbarrier::complete_tx::bytes{} [{}+{}], [%map, "
        "{}], [{}]{}{};",
        issuer, map.rank, delivery.space(), map.im2col ? "im2col" : "tile",
        delivery.multicast_qualifier(), window, copy.tile, start, mbar, offsets,
        delivery.mask_operand());
    kernel.receive(delivery.bytes_per_block(transaction_bytes(copy)));
  }
  Trace trace = kernel.finish();
  trace.about = describe(map);
  return trace;
}

}  // namespace gpusim::cases
