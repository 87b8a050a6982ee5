#include "sim/runtime/queue/host_watch.h"

#include "sim/analysis/check/program/task_conflict.h"
#include "sim/core/base/bytes.h"
#include "sim/runtime/queue/host_call.h"
#include "sim/runtime/queue/page_guard.h"
#include "sim/runtime/queue/system_calls.h"

namespace gpusim {
namespace {

HostWatch* the_watch = nullptr;

/// Whether the allocation's first and last page hold nothing else. Registered memory shares them
/// with the heap or a stack, unless it starts a block that malloc has mapped by itself.
[[gnu::no_sanitize_address]] bool has_pages_to_itself(const Allocation& allocation) {
  constexpr std::uint64_t kMallocHeader = 16;
  constexpr std::uint64_t kMappedBlock = 2;
  const std::uint64_t page = page_guard::page_bytes();
  if (allocation.storage) return true;
  if (allocation.address % page != kMallocHeader) return false;
  const auto* header =
      reinterpret_cast<const std::uint64_t*>(allocation.bytes.data() - kMallocHeader);
  return header[0] == 0 && header[1] % page == kMappedBlock && header[1] > allocation.bytes.size();
}

}  // namespace

HostWatch::HostWatch(Device& device, Queue& queue, Queue::Owner owner)
    : device_(device), queue_(queue), owner_(std::move(owner)) {
  the_watch = this;
  page_guard::set_judge(
      [this](const page_guard::Hit& hit) {
        page_guard::Ruling ruling{};
        owner_.in_background([&] { ruling = judge(hit); });
        return ruling;
      },
      [this] { owner_.in_background([this] { queue_.tick(); }); });
}

// A launch that polls a word goes on right after the host's store to it, and not at some later
// moment. So what the host does next is judged against all that the launch did.
page_guard::Ruling HostWatch::judge(const page_guard::Hit& hit) {
  using enum page_guard::Ruling;
  if (check(hit.address, 1, hit.writes, hit.instruction)) return kRelease;
  const std::uint64_t page = hit.address - hit.address % page_guard::page_bytes();
  const Allocation* allocation = device_.memory().find(hit.address);
  if (allocation == nullptr) allocation = device_.memory().find(page);
  if (allocation == nullptr) return kRelease;
  const check::Ledger& ledger = device_.ledger();
  if (!queue_.is_idle())
    return hit.writes && ledger.is_polled(*allocation, hit.address) ? kFollow : kKeep;
  return ledger.host_rival(*allocation, page, page_guard::page_bytes(), true) ? kKeep : kRelease;
}

void HostWatch::simulator_starts() { page_guard::open(); }

void HostWatch::simulator_stops() {
  check::Ledger& ledger = device_.ledger();
  if (std::exchange(seen_lessons_, queue_.host_lessons()) != queue_.host_lessons() &&
      has_guarded_) {
    page_guard::start_over();
    ledger.repeat_news();
    has_guarded_ = false;
  }
  const std::vector<check::Ledger::Busy> news = ledger.take_news();
  for (const check::Ledger::Busy& busy : news) {
    const Allocation* allocation = device_.memory().find(busy.address);
    if (allocation == nullptr || allocation->read_only) continue;
    std::uint64_t first = busy.address;
    std::uint64_t end = busy.address + busy.bytes;
    if (!has_pages_to_itself(*allocation)) {
      const std::uint64_t page = page_guard::page_bytes();
      first = std::max(first, round_up(allocation->address, page));
      end = std::min(end, allocation->end() / page * page);
    }
    if (first < end) page_guard::guard(first, end - first, busy.is_written);
    has_guarded_ = true;
  }
  if (!news.empty()) {
    page_guard::allow_more_steps();
    listen_to_system_calls([](std::uint64_t address, std::uint64_t bytes, bool writes) {
      the_watch->system_call(address, bytes, writes);
    });
  }
  page_guard::close();
}

void HostWatch::forget(std::uint64_t address, std::uint64_t bytes) {
  page_guard::release(address, bytes);
}

void HostWatch::system_call(std::uint64_t address, std::uint64_t bytes, bool writes) {
  if (!page_guard::guards_any(address, bytes)) return;
  owner_.in_background([&] { check(address, bytes, writes, nullptr); });
  page_guard::release(address, bytes);
}

bool HostWatch::check(std::uint64_t address, std::uint64_t bytes, bool writes,
                      const void* instruction) {
  const Allocation* allocation = device_.memory().find(address);
  if (allocation == nullptr) return false;
  const auto rival = device_.ledger().host_rival(*allocation, address, bytes, writes);
  if (!rival) return false;
  check::Touch access;
  access.task = std::make_shared<check::Task>(check::Task{
      .about = {.kind = TaskKind::kHostAccess, .call = host_call_here({}, instruction)}});
  access.manner.kind = writes ? check::Manner::Kind::kWrite : check::Manner::Kind::kRead;
  owner_.report(check::describe_conflict(access, *rival->first, *allocation, rival->second));
  return true;
}

}  // namespace gpusim
