#include "hwcheck/families/sync.h"

#include "ref/tensor_copy.h"

namespace gpusim::hwcheck {

std::string_view barrier_code(unsigned blocks) {
  return blocks == 1 ? "bar.sync 0;" : "barrier.cluster.arrive; barrier.cluster.wait;";
}

void synchronize(Probe& probe) { probe.emit("{}", barrier_code(probe.blocks())); }

std::string wait_code(std::string_view mbarrier, unsigned parity) {
  constexpr unsigned kPolls = 1 << 18;
  return fmt::format(
      "{{ mov.u32 %polls, {};\n"
      "POLL: mbarrier.test_wait.parity.acquire.cluster.shared.b64 %done, [{}], {};\n"
      "sub.u32 %polls, %polls, 1; setp.ne.and.u32 %again, %polls, 0, !%done; @%again bra POLL;\n"
      "@!%done mov.u32 %late, 1; }}",
      kPolls, mbarrier, parity);
}

void watch_for_timeouts(Probe& probe) {
  probe.per_thread({.name = "late", .input = Input::kZeros, .output = Output::kExact});
}

Inbox::Inbox(Probe& probe) : block_threads_(probe.block_threads()) {
  watch_for_timeouts(probe);
  probe.shared({own(), DType::kU64, 1, Input::kZeros});
  probe.emit("@$(tid == 0) mbarrier.init.shared.b64 [inbox], {};", block_threads_);
  probe.emit("fence.proxy.async;");
  synchronize(probe);
}

std::string Inbox::of_peer(Probe& probe, const std::string& rank) {
  probe.emit("mov.u32 %peer_inbox, inbox; mapa.shared::cluster.u32 %peer_inbox, %peer_inbox, {};",
             rank);
  return "%peer_inbox";
}

void Inbox::receive(Probe& probe) {
  const std::string bytes = probe.per_thread({"expects"})[0];
  probe.emit("mbarrier.arrive.expect_tx.shared.b64 _, [inbox], {};", bytes);
  probe.emit("{}", wait_code(own(), 0));
  synchronize(probe);
}

void Inbox::expect(Case& drawn, unsigned block, unsigned bytes) const {
  const ref::Place share = drawn.of("expects", block * block_threads_);
  share.set(ref::kU32, 0, share.get(ref::kU32) + bytes);
}

unsigned Delivery::blocks_for(Dice& dice, const Mnemonic& op) {
  if (op.has("cta_group::2")) return dice.pick({2U, 4U, 8U});
  if (!op.has("shared::cluster")) return 1;
  const bool needs_peer = op.has_any({"multicast::cluster", "shared::cta"});
  return dice.pick({needs_peer ? 2U : 1U, 2U, 3U, 4U, 8U});
}

Delivery::Delivery(Probe& probe, const Mnemonic& op, const std::string& own_destination)
    : issuer(probe.predicate("issuer")),
      destination(own_destination),
      mbarrier(Inbox::own()),
      inbox_(probe),
      blocks_(probe.blocks()),
      block_threads_(probe.block_threads()),
      may_stay_(!op.has("shared::cta")),
      must_stay_(!op.has("shared::cluster")),
      in_pairs_(op.has("cta_group::2")) {
  if (op.has("multicast::cluster")) {
    mask = ", " + probe.per_case({"receivers", DType::kU16})[0];
  } else if (blocks_ > 1 && !must_stay_) {
    const std::string receiver = probe.per_case({"receiver"})[0];
    probe.emit("mapa.shared::cluster.u32 {0}, {0}, {1};", destination, receiver);
    if (!in_pairs_) mbarrier = Inbox::of_peer(probe, receiver);
  }
  if (in_pairs_) mbarrier = Inbox::of_peer(probe, probe.per_case({"named"})[0]);
}

Delivery::Route Delivery::draw(Dice& dice, Case& drawn, unsigned bytes) const {
  const unsigned thread = dice.below(blocks_ * block_threads_);
  drawn["issuer"][thread] = 1;
  Route route{thread / block_threads_};
  if (!mask.empty()) {
    const std::int64_t receivers = dice.between(1, (1 << blocks_) - 1);
    drawn.set("receivers", {receivers});
    for (unsigned block = 0; block < blocks_; ++block) {
      if ((receivers >> block & 1) != 0) route.to.push_back(block);
    }
  } else if (blocks_ > 1 && !must_stay_) {
    route.to.push_back((route.from + dice.between(may_stay_ ? 0 : 1, blocks_ - 1)) % blocks_);
    drawn.set("receiver", route.to);
  } else {
    route.to.push_back(route.from);
  }
  const unsigned named = !in_pairs_ ? 0 : (mask.empty() ? route.to[0] : route.from) ^ dice.below(2);
  if (in_pairs_) drawn.set("named", {named});
  for (const unsigned block : route.to)
    inbox_.expect(drawn, ref::signalled_block(in_pairs_ ? 2 : 1, block, named), bytes);
  return route;
}

void await_bulk_stores(Probe& probe, const std::string& issuer) {
  probe.emit("@{0} cp.async.bulk.commit_group; @{0} cp.async.bulk.wait_group 0;", issuer);
}

}  // namespace gpusim::hwcheck
