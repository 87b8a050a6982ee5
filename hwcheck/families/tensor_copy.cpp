// Tensor loads, stores, reductions and prefetches, each case through a map of its own.
#include <algorithm>

#include "hwcheck/families/copies.h"
#include "hwcheck/families/families.h"
#include "hwcheck/families/map_edits.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;

/// Tiles start a multiple of the widest swizzle's period apart.
constexpr std::size_t kSmallRoom = 1024;
constexpr std::size_t kLargeRoom = 8 * kSmallRoom;
constexpr std::size_t kRoomFor128Pixels = 24 * kSmallRoom;

unsigned coordinate_count(const TensorUse& use) { return use.four_rows ? 5 : use.rank; }

unsigned offset_count(const TensorUse& use) {
  return !use.im2col || use.stores ? 0 : use.wide != ref::Wide::kNo ? 2 : use.rank - 2;
}

TensorUse use_of(const Mnemonic& op, ptx::Target target, bool draws_edges) {
  TensorUse use{op.digit("#d"), op.has_prefix("im2col"), op.has("bulk_group"), operation_of(op),
                draws_edges ? kSmallRoom : kLargeRoom};
  use.on_blackwell = target.sm >= 100 && (target.sm < 120 || !op.has("shared::cluster"));
  use.four_rows = op.has_any({"tile::gather4", "tile::scatter4"});
  if (op.has("im2col::w")) use.wide = ref::Wide::kW;
  if (op.has("im2col::w::128")) {
    use.wide = ref::Wide::kW128;
    use.room = kRoomFor128Pixels;
  }
  return use;
}

/// Edge values where the copy reads or updates them, so that a recording stores no more.
void fill_touched(Dice& dice, const ref::TensorCopy& copy, Case& drawn, bool stores) {
  const ref::Type type = copy.map.type();
  fill_with_edges(dice, type, {drawn["tensor"]}, extent_bytes(copy.map));
  if (stores) fill_with_edges(dice, type, {drawn["tile"], copy.tile}, tile_end(copy) - copy.tile);
}

void apply(const TensorUse& use, ref::TensorCopy copy, const std::vector<unsigned>& receivers,
           State& state) {
  if (use.stores) ref::tensor_store(copy, state["tensor"], state["tile"], use.reduction);
  const std::size_t tile = copy.tile;
  for (const unsigned block : receivers) {
    copy.tile = block * use.room + tile;
    ref::tensor_load(copy, state["tensor"], state["tile"]);
  }
}

/// Emits the instruction and its wait. Only a load has a delivery.
std::optional<Delivery> emit_copy(Probe& probe, const Mnemonic& op, const TensorUse& use) {
  const std::string start = probe.per_case({"c", DType::kI32, coordinate_count(use)}).braced();
  const std::string offsets =
      offset_count(use) != 0
          ? ", " + probe.per_case({"offset", DType::kU16, offset_count(use)}).braced()
          : "";
  const std::string tile = probe.per_case({"at"})[0];
  const std::string policy = cache_policy(probe, op);
  probe.emit("add.u32 {0}, {0}, tile;", tile);
  if (op.has("prefetch")) {
    probe.emit("@$(tid == 0) {} [%map, {}]{}{};", op.text(), start, offsets, policy);
    return std::nullopt;
  }
  if (use.stores) {
    probe.emit("@$(tid == 0) {} [%map, {}], [{}]{};", op.text(), start, tile, policy);
    await_bulk_stores(probe, "$(tid == 0)");
    return std::nullopt;
  }
  Delivery delivery(probe, op, tile);
  probe.emit("@{} {} [{}], [%map, {}], [{}]{}{}{};", delivery.issuer, op.text(),
             delivery.destination, start, delivery.mbarrier, offsets, delivery.mask, policy);
  Inbox::receive(probe);
  return delivery;
}

Probe write_probe(Dice& dice, const Mnemonic& op, const Mnemonic* edit) {
  const bool draws_edges = dice.one_in(op.has("reduce") ? 2 : 8);
  const TensorUse use = use_of(op, dice.target(), draws_edges);
  const bool loads = !use.stores && !op.has("prefetch");
  Probe probe(ref::kWarpSize, Delivery::blocks_for(dice, op));
  probe.global({"tensor", DType::kU32, use.room / 4, draws_edges ? kDrawn : kNoise,
                loads ? kIgnored : kExact});
  probe.shared({"tile", DType::kU32, use.room / 4, draws_edges && use.stores ? kDrawn : kNoise,
                loads ? kExact : kIgnored});
  probe.tensor_map("tensor");
  std::optional<MapEdits> edits;
  if (edit != nullptr) edits.emplace(probe, dice, *edit, use);
  const std::optional<Delivery> delivery = emit_copy(probe, op, use);

  probe.capacity = (use.room > kLargeRoom ? 256 : 1024) / probe.blocks();
  probe.draw = [=](Dice& dice, Case& drawn) {
    ref::TensorCopy copy = edits ? edits->draw_copy(dice) : random_copy(dice, use);
    drawn.map = to_spec(copy.map);
    if (edits) copy.map = edits->draw_edits(dice, drawn, copy.map);
    ref::Coordinates start = copy.start;
    std::ranges::copy(copy.rows, start.begin() + 1);
    drawn.set("c", std::vector<unsigned>(start.begin(), start.begin() + coordinate_count(use)));
    if (offset_count(use) != 0) {
      drawn.set("offset", std::vector<unsigned>(copy.offsets.begin(),
                                                copy.offsets.begin() + offset_count(use)));
    }
    drawn.of("at", 0).set(ref::kU32, 0, copy.tile);
    std::vector<unsigned> receivers;
    if (delivery) receivers = delivery->draw(dice, drawn, transaction_bytes(copy)).to;
    if (draws_edges) fill_touched(dice, copy, drawn, use.stores);
    drawn.model = [=](State& state) { apply(use, copy, receivers, state); };
  };
  return probe;
}

bool is_unicast(const Mnemonic& op) { return is_tensor_copy(op) && !op.has("multicast::cluster"); }
bool is_tiled(const Mnemonic& op) { return is_unicast(op) && !op.has_prefix("im2col"); }
bool is_tiled_in_block(const Mnemonic& op) {
  return is_tiled(op) && !op.has_any({"shared::cluster", "cta_group::2"});
}

std::vector<std::string> opcodes() {
  return {"cp.async.bulk.tensor", "cp.reduce.async.bulk.tensor", "cp.async.bulk.prefetch.tensor"};
}

}  // namespace

bool is_tensor_copy(const Mnemonic& op) {
  if (op.has("tile::gather4")) return op.has("2d");
  return !op.has_prefix("im2col") || op.digit("#d") >= 3;
}

Probe tensor_copy_probe(Dice& dice, const Mnemonic& op) { return write_probe(dice, op, nullptr); }

Probe edited_map_probe(Dice& dice, const Mnemonic& op) {
  const Mnemonic copy = dice.until(
      [&] {
        return spell(dice, {{"cp.async.bulk.tensor"}, is_tiled_in_block});
      },
      [&](const Mnemonic& any) { return any.digit("#d") > 1 || !op.has("global_stride"); });
  return write_probe(dice, copy, &op);
}

Family tma_tiled_family() {
  return {"tma-tiled", {{{opcodes(), is_tiled}, tensor_copy_probe}}, 64};
}

Family tma_im2col_family() {
  return {"tma-im2col",
          {{{opcodes(), is_unicast, {"im2col", "im2col_no_offs", "im2col::w", "im2col::w::128"}},
            tensor_copy_probe}},
          64};
}

}  // namespace gpusim::hwcheck
