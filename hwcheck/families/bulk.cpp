// Bulk copies and reductions, and their commit groups.
#include "hwcheck/families/copies.h"
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/fuzz/edges.h"
#include "ref/async_copy.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;

constexpr unsigned kChunk = 16;

/// What a copy moves, from the array "source" to the array "target".
class Stretch {
 public:
  Stretch(Dice& dice, const Mnemonic& op) : is_masked_(op.has("cp_mask")) {
    if (const std::optional<ref::Op> operation = operation_of(op)) {
      reduction_ = ref::Reduction{*operation, type_of(op)};
    }
    draws_edges_ = reduction_ && !dice.one_in(4);
    room_ = draws_edges_ ? 128 : dice.pick({256U, 2048U});
  }

  Array source() const {
    return {"source", DType::kU32, room_ / 4, draws_edges_ ? kDrawn : kNoise};
  }
  Array target() const {
    return {"target", DType::kU32, room_ / 4, draws_edges_ ? kDrawn : kNoise, kExact};
  }

  /// Sets "from", "to" and "size", and returns the last.
  unsigned draw_extent(Dice& dice, Case& drawn) const {
    const std::int64_t chunks = dice.between(1, room_ / kChunk);
    drawn.set("size", {kChunk * chunks});
    drawn.set("from", {kChunk * dice.between(0, room_ / kChunk - chunks)});
    drawn.set("to", {kChunk * dice.between(0, room_ / kChunk - chunks)});
    return kChunk * chunks;
  }

  void draw_contents(Dice& dice, Case& drawn, const Delivery::Route& route) const {
    const auto operand = [&](const char* name) -> unsigned {
      return drawn.of(name, 0).get(ref::kU32);
    };
    const unsigned from = operand("from");
    const unsigned to = operand("to");
    const unsigned size = operand("size");
    if (reduction_ && draws_edges_) {
      fill_with_edges(dice, reduction_->type, drawn.of("source", route.from) + from, size);
      fill_with_edges(dice, reduction_->type, drawn.of("target", route.to[0]) + to, size);
    }
    if (is_masked_) {
      const std::int64_t mask = dice.between(0, 0xFFFF);
      drawn.set("bytes", {mask});
      drawn.model = [=](State& state) {
        ref::masked_bulk_copy(state.of("target", 0) + to, state.of("source", 0) + from, size, mask);
      };
      return;
    }
    drawn.model = [=, reduction = reduction_](State& state) {
      for (const unsigned block : route.to) {
        ref::bulk_copy(state.of("target", block) + to, state.of("source", route.from) + from, size,
                       reduction);
      }
    };
  }

 private:
  std::optional<ref::Reduction> reduction_;
  bool is_masked_;
  bool draws_edges_;
  unsigned room_;
};

/// Declares the array, and returns a register with its address plus the drawn `offset`.
std::string declare_end(Probe& probe, const Array& array, bool is_global,
                        const std::string& offset) {
  const std::string start = is_global ? probe.global(array) : probe.shared(array);
  std::string drawn = probe.per_case({offset})[0];
  if (is_global) probe.emit("mad.wide.u32 {0}, {1}, 1, {0};", start, drawn);
  if (!is_global) probe.emit("add.u32 {0}, {0}, {1};", drawn, start);
  return is_global ? start : drawn;
}

Probe into_shared(Dice& dice, const Mnemonic& op) {
  const Stretch stretch(dice, op);
  const bool from_global = op.has("global");
  Probe probe(ref::kWarpSize, Delivery::blocks_for(dice, op));
  const std::string from = declare_end(probe, stretch.source(), from_global, "from");
  const std::string size = probe.per_case({"size"})[0];
  const Delivery delivery(probe, op, declare_end(probe, stretch.target(), false, "to"));
  probe.emit("@{} {} [{}], [{}], {}, [{}]{}{};", delivery.issuer, op.text(), delivery.destination,
             from, size, delivery.mbarrier, delivery.mask, cache_policy(probe, op));
  Inbox::receive(probe);
  probe.capacity /= probe.blocks();
  probe.draw = [=](Dice& dice, Case& drawn) {
    Delivery::Route route = delivery.draw(dice, drawn, stretch.draw_extent(dice, drawn));
    if (from_global) route.from = 0;
    stretch.draw_contents(dice, drawn, route);
  };
  return probe;
}

/// `ending` is the instruction that waits for the copy.
Probe into_global(Dice& dice, const Mnemonic& op, const Mnemonic& ending) {
  const Stretch stretch(dice, op);
  Probe probe;
  const std::string from = declare_end(probe, stretch.source(), false, "from");
  const std::string to = declare_end(probe, stretch.target(), true, "to");
  const std::string size = probe.per_case({"size"})[0];
  const std::string issuer = probe.predicate("issuer");
  const std::string mask =
      op.has("cp_mask") ? ", " + probe.per_case({"bytes", DType::kU16})[0] : "";
  probe.emit("@{} {} [{}], [{}], {}{}{};", issuer, op.text(), to, from, size,
             cache_policy(probe, op), mask);
  const unsigned empty_groups = dice.below(3);
  for (unsigned i = 0; i <= empty_groups; ++i)
    probe.emit("@{} cp.async.bulk.commit_group;", issuer);
  probe.emit("@{} {} {};", issuer, ending.text(), dice.between(0, empty_groups));
  // Had the copy not read its source by now, it would show.
  probe.emit("@{} st.shared.v4.b32 [{}], {{0, 0, 0, 0}};", issuer, from);
  probe.draw = [=](Dice& dice, Case& drawn) {
    drawn["issuer"][dice.below(ref::kWarpSize)] = 1;
    stretch.draw_extent(dice, drawn);
    stretch.draw_contents(dice, drawn, {0, {0}});
  };
  return probe;
}

Probe group(Dice& dice, const Mnemonic& op) {
  const Mnemonic store = spell(dice, {{"cp.async.bulk"}, nullptr, {"bulk_group"}});
  return into_global(dice, store, op.has("wait_group") ? op : Mnemonic("cp.async.bulk.wait_group"));
}

bool stays_in_block(const Mnemonic& op) { return !op.has("shared::cluster"); }

}  // namespace

Probe bulk_copy_probe(Dice& dice, const Mnemonic& op) {
  if (!op.has("bulk_group")) return into_shared(dice, op);
  return into_global(dice, op, spell(dice, {{"cp.async.bulk.wait_group"}}));
}

Family bulk_family() {
  return {"bulk",
          {{{{"cp.async.bulk", "cp.reduce.async.bulk"}, stays_in_block}, bulk_copy_probe},
           {{{"cp.async.bulk.commit_group", "cp.async.bulk.wait_group"}}, group}}};
}

}  // namespace gpusim::hwcheck
