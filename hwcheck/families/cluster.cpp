// What reaches from one block of a cluster into another: multicast, remote copies and stores, and
// the addresses and barriers that they need.
#include "hwcheck/families/copies.h"
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/families/window.h"
#include "hwcheck/fuzz/edges.h"
#include "ref/async_copy.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::kWarpSize;
using ref::Space;

bool is_remote_store(const Mnemonic& op) {
  if (op.has_any({"shared", "shared::cta", "release"})) return false;
  return !find_type(op) || op.has("mbarrier::complete_tx::bytes");
}

/// st.async and red.async.
Probe remote_store(Dice& dice, const Mnemonic& op) {
  const ref::Type type = type_of(op);
  const unsigned size = op.digit("v#") * type.bytes();
  std::optional<ref::Reduction> reduction;
  if (const std::optional<ref::Op> operation = operation_of(op)) reduction = {*operation, type};
  const Input input = reduction ? kDrawn : kNoise;
  Probe probe(kWarpSize, 2);
  const Inbox inbox(probe);
  const Window window(probe, dice, Space::kCluster,
                      {.count = probe.threads() * size, .input = input, .output = kExact});
  const Vector values(probe, {.name = "v", .input = input}, type.bits, op.digit("v#"));
  const std::string active = probe.predicate("active");
  const std::string address = space_of(op) ? "%at" : window.generic_address(probe);
  probe.emit("cvt.u64.u32 %signal, {};", Inbox::of_peer(probe, "%peer"));
  if (!space_of(op)) probe.emit("cvta.shared::cluster.u64 %signal, %signal;");
  probe.emit("@{} {} [{}], {}, [%signal];", active, op.text(), address, values.operand());
  Inbox::receive(probe);

  probe.capacity = 1024;
  probe.draw = [=, threads = probe.threads()](Dice& dice, Case& drawn) {
    const bool may_share = reduction && commutes(reduction->op, type);
    window.aim(
        dice, drawn,
        slot_offsets(dice, threads, threads, size, may_share ? dice.pick({1U, 2U, threads}) : 1));
    drawn.set("active", thread_mask(dice, threads));
    for (unsigned thread = 0; thread < threads; ++thread) {
      if (drawn["active"][thread] == 0) continue;
      inbox.expect(drawn, drawn.of("peer", thread).get(ref::kU32), size);
      if (!reduction) continue;
      fill_with_edges(dice, type, drawn.of("v", thread), size);
      fill_with_edges(dice, type, window.place(drawn, thread), size);
    }
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < threads; ++thread) {
        if (state["active"][thread] == 0) continue;
        ref::bulk_copy(window.place(state, thread), state.of("v", thread), size, reduction);
      }
    };
  };
  return probe;
}

/// A generic address has 64 bits.
bool is_mapping(const Mnemonic& op) { return !op.has("u32") || op.has("shared::cluster"); }

/// mapa and getctarank, on an address that already points into some block.
Probe mapping(Dice& dice, const Mnemonic& op) {
  constexpr unsigned kBytes = 256;
  Probe probe(kWarpSize, dice.pick({2U, 3U, 4U, 8U}));
  const Window window(probe, dice, Space::kCluster, {.count = kBytes, .input = kNoise});
  const std::string result = probe.per_thread({"d", DType::kU32, 1, kZeros, kExact})[0];
  std::string address = space_of(op) ? "%at" : window.generic_address(probe);
  if (op.has("u32")) probe.emit("cvt.u32.u64 {}, %at;", address = "%narrow");
  if (op.has("mapa")) {
    probe.emit("{0} {1}, {1}, {2};", op.text(), address, probe.per_case({"rank"})[0]);
    probe.emit("ld{}.b32 {}, [{}];", space_of(op) ? ".shared::cluster" : "", result, address);
  } else {
    probe.emit("{} {}, {};", op.text(), result, address);
  }
  window.close(probe);

  probe.capacity /= probe.blocks();
  probe.draw = [=, blocks = probe.blocks(), maps = op.has("mapa")](Dice& dice, Case& drawn) {
    window.aim(dice, drawn, slot_offsets(dice, blocks * kWarpSize, kBytes / 4, 4));
    const unsigned rank = dice.below(blocks);
    if (maps) drawn.set("rank", {rank});
    drawn.model = [=](State& state) {
      if (maps) state.set("peer", std::vector<unsigned>(blocks * kWarpSize, rank));
      for (unsigned thread = 0; thread < blocks * kWarpSize; ++thread) {
        ref::load(ref::kB32, 1, maps ? window.place(state, thread) : state.of("peer", thread),
                  ref::kB32, state.of("d", thread));
      }
    };
  };
  return probe;
}

/// Each thread stores into some block, and after the barrier reads a word of its own block.
Probe exchange(Dice& dice, const Mnemonic& op) {
  Probe probe(dice.pick({32U, 64U}), dice.pick({2U, 3U, 4U, 8U}));
  const Window window(probe, dice, Space::kCluster,
                      {.count = 4 * probe.threads(), .input = kNoise});
  const std::string value = probe.per_thread({"v", DType::kU32, 1, kNoise, kExact})[0];
  probe.emit("st.shared::cluster.b32 [%at], {};", value);
  const Mnemonic arrive = op.has("arrive") ? op : spell(dice, {{"barrier.cluster.arrive"}});
  if (arrive.has("relaxed")) probe.emit("fence.acq_rel.cluster;");
  probe.emit("{};", arrive.text());
  probe.emit("{};", op.has("wait") ? op.text() : spell(dice, {{"barrier.cluster.wait"}}).text());
  probe.emit("ld.shared.b32 {}, [memory + $(tid * 4)];", value);

  probe.capacity /= probe.blocks();
  probe.draw = [=, threads = probe.threads(), block = probe.block_threads()](Dice& dice,
                                                                             Case& drawn) {
    window.aim(dice, drawn, slot_offsets(dice, threads, threads, 4));
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < threads; ++thread) {
        ref::store(ref::kB32, 1, window.place(state, thread), ref::kB32, state.of("v", thread));
      }
      for (unsigned thread = 0; thread < threads; ++thread) {
        ref::load(ref::kB32, 1, state.of("memory", thread / block) + 4 * (thread % block),
                  ref::kB32, state.of("v", thread));
      }
    };
  };
  return probe;
}

}  // namespace

Family cluster_family() {
  return {
      "cluster",
      {{{{"cp.async.bulk", "cp.reduce.async.bulk"}, nullptr, {"shared::cluster"}}, bulk_copy_probe},
       {{{"cp.async.bulk.tensor"}, is_tensor_copy, {"multicast::cluster"}}, tensor_copy_probe},
       {{{"st.async", "red.async"}, is_remote_store}, remote_store},
       {{{"mapa", "getctarank"}, is_mapping}, mapping},
       {{{"barrier.cluster.arrive", "barrier.cluster.wait"}}, exchange}}};
}

}  // namespace gpusim::hwcheck
