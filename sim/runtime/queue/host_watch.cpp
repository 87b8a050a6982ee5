#include "sim/runtime/queue/host_watch.h"

#include <atomic>

#include "sim/analysis/check/program/task_conflict.h"
#include "sim/core/base/bytes.h"
#include "sim/runtime/queue/host_call.h"
#include "sim/runtime/queue/host_instruction.h"
#include "sim/runtime/queue/page_guard.h"
#include "sim/runtime/queue/system_calls.h"

namespace gpusim {
namespace {

std::atomic<HostWatch*> the_watch = nullptr;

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

void HostWatch::prepare() {
  listen_to_system_calls([](std::uint64_t address, std::uint64_t bytes, bool writes) {
    if (HostWatch* watch = the_watch) watch->system_call(address, bytes, writes);
  });
}

// A launch that polls a word goes on right after the host's store to it, and not at some later
// moment. So what the host does next is judged against all that the launch did.
page_guard::Ruling HostWatch::judge(const page_guard::Hit& hit) {
  using enum page_guard::Ruling;
  const std::uint64_t page_bytes = page_guard::page_bytes();
  const std::uint64_t page = hit.address - hit.address % page_bytes;
  const Allocation* allocation = device_.memory().find(hit.address);
  if (allocation == nullptr) allocation = device_.memory().find(page);
  if (allocation == nullptr) return kRelease;
  check::Ledger& ledger = device_.ledger();

  // A hit at the start of a page may be the tail of an access that starts before it.
  const HostInstruction instruction = inspect_instruction(hit.instruction);
  const bool may_be_tail = hit.address == page && page > allocation->address;
  ledger.host_looks_at(hit.address, instruction.bytes);
  std::uint64_t bytes = may_be_tail ? 1 : instruction.bytes;
  if (!hit.writes && ledger.host_rival(*allocation, hit.address, bytes, false) &&
      reads_ahead(hit.instruction)) {
    bytes = 1;
  }
  if (check(hit.address, bytes, hit.writes, hit.instruction)) {
    ledger.host_looks_at(page, page_bytes);
    return kRelease;
  }
  // The C library's locks go on to the kernel by a way that has no detour.
  if (instruction.is_atomic && is_in_c_library(hit.instruction)) {
    lose_sight("a lock lies in a page of " + allocation->name + " that a task was using");
    return kExempt;
  }
  if (queue_.is_idle() && !ledger.host_rival(*allocation, page, page_bytes, true) &&
      !ledger.has_unseen_flags(page, page_bytes)) {
    return kRelease;
  }
  if (page_guard::is_out_of_steps())
    lose_sight("it made very many to a page of " + allocation->name + " that a task was using");
  const bool wakes = !queue_.is_idle() && hit.writes && ledger.is_polled(*allocation, hit.address);
  return wakes ? kFollow : kKeep;
}

void HostWatch::lose_sight(const std::string& reason) {
  if (!std::exchange(has_lost_sight_, true))
    owner_.remark("not all of the host's accesses were checked: " + reason);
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
  // Another thread may read a flag unseen, whenever the simulator has its page open.
  constexpr std::uint64_t kAllBytes = ~std::uint64_t{0};
  if (ledger.has_unseen_flags(0, kAllBytes) && (has_lost_sight_ || !queue_.is_only_thread()))
    ledger.host_looks_at(0, kAllBytes);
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
      if (first != busy.address || end != busy.address + busy.bytes)
        ledger.host_looks_at(busy.address, busy.bytes);
    }
    if (first < end) page_guard::guard(first, end - first, busy.is_written);
    has_guarded_ = true;
  }
  if (!news.empty()) {
    page_guard::allow_more_steps();
    prepare();
  }
  page_guard::close();
}

void HostWatch::forget(std::uint64_t address, std::uint64_t bytes) {
  page_guard::forget(address, bytes);
}

void HostWatch::system_call(std::uint64_t address, std::uint64_t bytes, bool writes) {
  if (page_guard::is_inside || !page_guard::guards_any(address, bytes)) return;
  owner_.in_background([&] {
    device_.ledger().host_looks_at(address, bytes);
    check(address, bytes, writes, nullptr);
  });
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
