// Waits, and the cache instructions that make a release or an acquire of an access beside them.
#include "sim/isa/amd/instructions/wait.h"

#include <array>

#include "sim/core/machine/cluster.h"
#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/ordering.h"

namespace gpusim::amd {
namespace {

/// The commit-group queue behind a wait queue that counts copies. Each operation is one group.
std::optional<GroupQueue> queue_of(const Warp& warp, unsigned wait_queue) {
  const bool is_gfx9 = warp.width() == wave_size(kGfx942);
  if (wait_queue == (is_gfx9 ? kVectorMemory : kAsyncLoads)) return GroupQueue::kCopy;
  if (is_gfx9 || (wait_queue != kAsyncStores && wait_queue != kTensorCopies)) return std::nullopt;
  return wait_queue == kAsyncStores ? GroupQueue::kBulk : GroupQueue::kTensor;
}

void land(Warp& warp, WaitQueues wait_queues, std::uint32_t allowed_pending) {
  TransferEngine& transfers = warp.cluster().transfers();
  for (const unsigned index : EachLane(transfers.size() != 0 ? wait_queues : 0)) {
    if (const auto queue = queue_of(warp, 1U << index))
      transfers.wait(warp, warp.live(), *queue, allowed_pending);
  }
}

struct Wait {
  WaitQueues wait_queues = 0;
  std::uint8_t allowed_pending = 0;
};
using Waits = std::array<Wait, 2>;

void wait(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  for (const auto& [wait_queues, allowed_pending] : op.detail<Waits>()) {
    if (wait_queues != 0) wait_for(warp, op, wait_queues, allowed_pending);
  }
}

/// The largest count that a field holds is no wait at all.
Wait wait_on(WaitQueues wait_queues, std::int64_t count, std::int64_t largest) {
  return count >= largest ? Wait{} : Wait{wait_queues, static_cast<std::uint8_t>(count)};
}

/// Counters by name, as in "vmcnt(1) lgkmcnt(0)", or all of them packed into a number.
void decode_waitcnt(Decoder& in) {
  constexpr std::int64_t kMostVm = 63;
  constexpr std::int64_t kMostLgkm = 15;
  std::int64_t vm = kMostVm;
  std::int64_t lgkm = kMostLgkm;
  std::string_view rest = in.instruction().arguments;
  if (rest.find("cnt(") == std::string_view::npos) {
    const std::int64_t packed = in.evaluate(rest);
    vm = (packed & 15) | (packed >> 14 & 3) << 4;
    lgkm = packed >> 8 & 15;
    rest = "";
  }
  while (!rest.empty()) {
    const std::size_t open = rest.find('(');
    const std::size_t close = rest.find(')');
    const std::string_view name = trim(rest.substr(0, open));
    if (close == std::string_view::npos ||
        (name != "vmcnt" && name != "lgkmcnt" && name != "expcnt")) {
      in.reject("expected vmcnt(N), lgkmcnt(N) or expcnt(N), found '" + std::string(rest) + "'");
    }
    const std::int64_t count = in.evaluate(rest.substr(open + 1, close - open - 1));
    if (count < 0 || count > (name == "vmcnt" ? kMostVm : kMostLgkm))
      in.reject(std::string(name) + " cannot count that far");
    if (name != "expcnt") (name == "vmcnt" ? vm : lgkm) = count;
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t,&", close + 1), rest.size()));
  }
  in.ignore_arguments();
  in.emit(wait, Waits{wait_on(kVectorMemory | kFlatInVmcnt, vm, kMostVm),
                      wait_on(kLds | kScalarMemory | kFlatInLgkmcnt, lgkm, kMostLgkm)});
}

constexpr std::int64_t kMost = 63;

auto single_wait(WaitQueues wait_queues) {
  return [=](Decoder& in) {
    in.emit(wait, Waits{wait_on(wait_queues, in.immediate(0) & kMost, kMost)});
  };
}

auto wait_with_dscnt(WaitQueues wait_queues) {
  return [=](Decoder& in) {
    const std::int64_t packed = in.immediate(0);
    in.emit(wait, Waits{wait_on(wait_queues, packed >> 8 & kMost, kMost),
                        wait_on(kLds, packed & kMost, kMost)});
  };
}

void maintain_cache(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  count_among_copies(warp, op);
  announce_fence(warp, op, op.detail<Ordering>());
}

auto cache_fence(Semantics semantics) {
  return [=](Decoder& in) {
    in.traits().wait_queues = in.is_gfx9() || in.name() == "global_inv" ? kVectorMemory : kStores;
    in.traits().effect = Effect::kActs;
    in.emit(maintain_cache, Ordering{semantics, decode_scope(in).value_or(Scope::kBlock)});
  };
}

}  // namespace

void wait_for(Warp& warp, const Op& op, WaitQueues wait_queues, std::uint32_t allowed_pending) {
  land(warp, wait_queues, allowed_pending);
  for (Observer* observer : warp.observers())
    observer->counted_down(warp, op, wait_queues, allowed_pending);
}

void issue_counted(Warp& warp, const Op& op, Transfer transfer) {
  const GroupQueue queue =
      queue_of(warp, warp.kernel().traits_of(op).wait_queues).value_or(GroupQueue::kCopy);
  transfer.proxy = Proxy::kGeneric;
  transfer.queue = queue;
  if (!transfer.pieces.empty()) issue(warp, op, warp.live(), std::move(transfer));
  warp.cluster().transfers().commit(warp, warp.live(), queue);
}

void count_among_copies(Warp& warp, const Op& op) {
  TransferEngine& transfers = warp.cluster().transfers();
  if (transfers.size() == 0) return;
  if (const auto queue = queue_of(warp, warp.kernel().traits_of(op).wait_queues))
    transfers.commit(warp, warp.live(), *queue);
}

void land_early(Warp& warp, WaitQueues wait_queues) { land(warp, wait_queues, 0); }

Forms wait_forms() {
  return {
      {"s_waitcnt", kGfx9, decode_waitcnt},
      {"s_wait_loadcnt", kGfx1250, single_wait(kVectorMemory)},
      {"s_wait_storecnt", kGfx1250, single_wait(kStores)},
      {"s_wait_dscnt", kGfx1250, single_wait(kLds)},
      {"s_wait_kmcnt", kGfx1250, single_wait(kScalarMemory)},
      {"s_wait_asynccnt", kGfx1250, single_wait(kAsyncLoads | kAsyncStores)},
      {"s_wait_tensorcnt", kGfx1250, single_wait(kTensorCopies)},
      {"s_wait_loadcnt_dscnt", kGfx1250, wait_with_dscnt(kVectorMemory)},
      {"s_wait_storecnt_dscnt", kGfx1250, wait_with_dscnt(kStores)},
      {"s_wait_idle", kGfx1250,
       [](Decoder& in) { in.emit(wait, Waits{Wait{2 * kTensorCopies - 1}}); }},
      // These guard against the replay of a page fault, and the ALU's own latencies.
      {"s_wait_xcnt|s_wait_alu", kGfx1250, [](Decoder& in) { in.emit_no_effect(); }},
      {"buffer_wbl2", kGfx9, cache_fence(Semantics::kRelease)},
      {"buffer_inv", kGfx9, cache_fence(Semantics::kAcquire)},
      {"global_wb", kGfx1250, cache_fence(Semantics::kRelease)},
      {"global_inv", kGfx1250, cache_fence(Semantics::kAcquire)},
      {"global_wbinv", kGfx1250, cache_fence(Semantics::kAcquireRelease)},
  };
}

}  // namespace gpusim::amd
