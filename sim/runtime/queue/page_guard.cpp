#include "sim/runtime/queue/page_guard.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace gpusim::page_guard {
namespace {

constexpr std::uint64_t kChunkPages = 64;
// A harmless access to a guarded page costs two signals, or some microseconds. Past this allowance,
// which each task tops up, the page stays open until the program's next call.
constexpr unsigned kMostSteps = 1 << 18;
constexpr unsigned kStepsPerTask = 1024;
constexpr unsigned kMostLoans = 256;

/// A bit for each page of a chunk.
struct Rights {
  std::uint64_t no_writes = 0;
  std::uint64_t no_reads = 0;

  Rights without(std::uint64_t pages) const { return {no_writes & ~pages, no_reads & ~pages}; }
};

struct Chunk {
  Rights wanted;
  Rights actual;
  std::uint64_t exempt = 0;
};

thread_local bool holds_mutex = false;

struct Mutex {
  std::mutex plain;

  void lock() {
    holds_mutex = true;
    plain.lock();
  }
  void unlock() {
    plain.unlock();
    holds_mutex = false;
  }
};

/// The system calls that are under way. They take no lock, since a signal's handler may make one.
struct Loans {
  struct Slot {
    std::atomic<bool> is_taken;
    std::atomic<std::uint64_t> address;
    std::atomic<std::uint64_t> bytes;
  };
  std::array<Slot, kMostLoans> slots;
  std::atomic<unsigned> count;
} loans;

struct Guard {
  Mutex mutex;
  std::map<std::uint64_t, Chunk> chunks;
  std::set<std::uint64_t> unsettled;
  std::function<Ruling(const Hit&)> judge;
  std::function<void()> follow;
  struct sigaction old_fault {};
  struct sigaction old_trap {};
  std::atomic<unsigned> steps_left = kMostSteps;
  bool has_signals = false;
};

Guard& state() {
  static auto* const only = new Guard;
  return *only;
}

std::atomic<bool> is_in_use = false;
std::atomic<bool> is_open = false;
thread_local bool is_stepping = false;
thread_local bool is_followed = false;
thread_local std::uint64_t unexplained_address = 0;
thread_local std::uint64_t stepped_address = 0;
thread_local sigset_t mask_before_step;

void change_rights(std::uint64_t first_page, std::uint64_t pages, int rights) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  mprotect(reinterpret_cast<void*>(first_page * page_bytes()), pages * page_bytes(), rights);
}

void enforce(std::uint64_t number, Chunk& chunk, Rights rights) {
  const std::uint64_t changed =
      (chunk.actual.no_writes ^ rights.no_writes) | (chunk.actual.no_reads ^ rights.no_reads);
  for (auto [pages, allowed] : {std::pair(changed & ~rights.no_writes, PROT_READ | PROT_WRITE),
                                std::pair(changed & rights.no_writes & ~rights.no_reads, PROT_READ),
                                std::pair(changed & rights.no_reads, PROT_NONE)}) {
    while (pages != 0) {
      const unsigned first = std::countr_zero(pages);
      const unsigned count = std::countr_one(pages >> first);
      change_rights(number * kChunkPages + first, count, allowed);
      pages &= pages + (std::uint64_t{1} << first);
    }
  }
  chunk.actual = rights;
}

/// The pages of chunk `number` that hold any of these bytes.
std::uint64_t pages_in(std::uint64_t number, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t start = number * kChunkPages;
  const std::uint64_t first = std::max(address / page_bytes(), start) - start;
  const std::uint64_t last =
      std::min((address + bytes - 1) / page_bytes() - start, kChunkPages - 1);
  return ~std::uint64_t{0} << first & ~std::uint64_t{0} >> (kChunkPages - 1 - last);
}

std::uint64_t chunk_of(std::uint64_t address) { return address / page_bytes() / kChunkPages; }

std::uint64_t lent_pages(std::uint64_t number) {
  std::uint64_t pages = 0;
  for (unsigned slot = 0; slot < kMostLoans && loans.count != 0; ++slot) {
    const std::uint64_t address = loans.slots[slot].address;
    const std::uint64_t bytes = loans.slots[slot].bytes;
    if (bytes != 0 && chunk_of(address) <= number && number <= chunk_of(address + bytes - 1))
      pages |= pages_in(number, address, bytes);
  }
  return pages;
}

void settle(Guard& guard) {
  for (const std::uint64_t number : std::exchange(guard.unsettled, {})) {
    Chunk& chunk = guard.chunks[number];
    const std::uint64_t lent = lent_pages(number);
    chunk.wanted = chunk.wanted.without(chunk.exempt);
    enforce(number, chunk, chunk.wanted.without(lent));
    if (lent != 0) guard.unsettled.insert(number);
    if (chunk.wanted.no_writes == 0 && chunk.exempt == 0) guard.chunks.erase(number);
  }
}

void settle_unless_open() {
  const std::lock_guard lock(state().mutex);
  if (!is_open) settle(state());
}

template <class Visit>
void each_chunk(std::uint64_t address, std::uint64_t bytes, Visit visit) {
  if (!is_in_use || bytes == 0 || holds_mutex) return;
  Guard& guard = state();
  const std::lock_guard lock(guard.mutex);
  for (auto entry = guard.chunks.lower_bound(chunk_of(address));
       entry != guard.chunks.end() && entry->first <= chunk_of(address + bytes - 1); ++entry) {
    visit(entry->first, entry->second, pages_in(entry->first, address, bytes));
  }
}

void release(std::uint64_t address, std::uint64_t bytes, bool exempts) {
  each_chunk(address, bytes, [&](std::uint64_t number, Chunk& chunk, std::uint64_t pages) {
    chunk.wanted = chunk.wanted.without(pages);
    chunk.exempt = exempts ? chunk.exempt | pages : chunk.exempt & ~pages;
    enforce(number, chunk, chunk.actual.without(pages));
    state().unsettled.insert(number);
  });
}

sigset_t all_blockable() {
  sigset_t all;
  sigfillset(&all);
  return *blockable(&all, all);
}

void pass_on(struct sigaction& programs, int signal, siginfo_t* info, void* context) {
  const struct sigaction old = programs;
  if ((old.sa_flags & SA_RESETHAND) != 0) programs = {};
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  if ((old.sa_flags & SA_SIGINFO) != 0) return old.sa_sigaction(signal, info, context);
  if (old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN) return old.sa_handler(signal);
  sigaction(signal, &old, nullptr);
  raise(signal);
}

#ifdef __x86_64__
constexpr greg_t kTrapFlag = 0x100;

Hit hit_at(std::uint64_t address, const ucontext_t& context, bool /*was_readable*/) {
  constexpr greg_t kWriteFault = 2;
  const greg_t* registers = context.uc_mcontext.gregs;
  return {address, (registers[REG_ERR] & kWriteFault) != 0,
          reinterpret_cast<const void*>(registers[REG_RIP])};  // NOLINT(performance-no-int-to-ptr)
}

// No other handler may run within a step. The kernel's frame has only the first word of a mask.
void set_stepping(ucontext_t& context, bool steps) {
  constexpr std::size_t kMaskBytes = 8;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = steps ? flags | kTrapFlag : flags & ~kTrapFlag;
  if (steps && !is_stepping) std::memcpy(&mask_before_step, &context.uc_sigmask, kMaskBytes);
  const sigset_t mask = steps ? all_blockable() : mask_before_step;
  std::memcpy(&context.uc_sigmask, &mask, kMaskBytes);
  is_stepping = steps;
}
#else
Hit hit_at(std::uint64_t address, const ucontext_t& /*context*/, bool was_readable) {
  return {address, was_readable};
}

void set_stepping(ucontext_t& /*context*/, bool /*steps*/) {}
#endif

void on_fault(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<std::uint64_t>(info->si_addr);
  Guard& guard = state();
  if (holds_mutex && info->si_code == SEGV_ACCERR)
    return change_rights(address / page_bytes(), 1, PROT_READ | PROT_WRITE);
  Rights found;
  each_chunk(address, info->si_code == SEGV_ACCERR ? 1 : 0,
             [&](std::uint64_t, const Chunk& chunk, std::uint64_t page) {
               found = chunk.actual.without(~page);
             });
  if (found.no_writes == 0) {
    // Another thread may have opened the page since, so only a second fault is the program's own.
    if (info->si_code != SEGV_ACCERR || std::exchange(unexplained_address, address) == address)
      pass_on(guard.old_fault, signal, info, context);
    return;
  }
  unexplained_address = 0;
  const int saved_errno = errno;
  auto& registers = *static_cast<ucontext_t*>(context);
  const bool is_simulator = is_open || is_inside;
  const Ruling ruling =
      is_simulator ? Ruling::kKeep : guard.judge(hit_at(address, registers, found.no_reads == 0));
  if (ruling == Ruling::kRelease || ruling == Ruling::kExempt) {
    release(address, 1, ruling == Ruling::kExempt);
  } else {
    each_chunk(address, 1, [&](std::uint64_t number, Chunk& chunk, std::uint64_t page) {
      enforce(number, chunk, is_simulator ? Rights{} : chunk.actual.without(page));
      guard.unsettled.insert(number);
      if (is_simulator || guard.steps_left == 0) return;
      // A thread that spins on one word has nothing better to do.
      if (std::exchange(stepped_address, address) != address) --guard.steps_left;
      set_stepping(registers, true);
      is_followed |= ruling == Ruling::kFollow;
    });
  }
  errno = saved_errno;
}

void on_trap(int signal, siginfo_t* info, void* context) {
  Guard& guard = state();
  if (!is_stepping) return pass_on(guard.old_trap, signal, info, context);
  set_stepping(*static_cast<ucontext_t*>(context), false);
  const int saved_errno = errno;
  if (std::exchange(is_followed, false)) guard.follow();
  settle_unless_open();
  errno = saved_errno;
}

// The program may have put in a handler by a way that change_action() does not see.
void take_signal(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& old) {
  struct sigaction mine {};
  struct sigaction found {};
  mine.sa_sigaction = handler;
  mine.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  mine.sa_mask = all_blockable();
  sigaction(signal, &mine, &found);
  if (found.sa_sigaction != handler) old = found;
}

}  // namespace

void set_judge(std::function<Ruling(const Hit&)> judge, std::function<void()> follow) {
  state().judge = std::move(judge);
  state().follow = std::move(follow);
}

std::uint64_t page_bytes() {
  static const std::uint64_t bytes = getpagesize();
  return bytes;
}

void guard(std::uint64_t address, std::uint64_t bytes, bool against_reads) {
  if (bytes == 0) return;
  Guard& guard = state();
  const std::lock_guard lock(guard.mutex);
  is_in_use = true;
  for (std::uint64_t number = chunk_of(address); number <= chunk_of(address + bytes - 1);
       ++number) {
    Rights& wanted = guard.chunks[number].wanted;
    const std::uint64_t pages = pages_in(number, address, bytes);
    wanted = {wanted.no_writes | pages, wanted.no_reads | (against_reads ? pages : 0)};
    guard.unsettled.insert(number);
  }
}

void forget(std::uint64_t address, std::uint64_t bytes) { release(address, bytes, false); }

void start_over() {
  each_chunk(0, ~std::uint64_t{0}, [](std::uint64_t number, Chunk& chunk, std::uint64_t) {
    chunk.wanted = {};
    state().unsettled.insert(number);
  });
}

bool guards_any(std::uint64_t address, std::uint64_t bytes) {
  bool any = false;
  each_chunk(address, bytes, [&](std::uint64_t, const Chunk& chunk, std::uint64_t pages) {
    any |= ((chunk.wanted.no_writes | chunk.actual.no_writes) & pages) != 0;
  });
  return any;
}

void open() { is_open = true; }

void close() {
  if (!is_in_use) return void(is_open = false);
  Guard& guard = state();
  const std::lock_guard lock(guard.mutex);
  is_open = false;
  if (guard.unsettled.empty()) return;
  take_signal(SIGSEGV, on_fault, guard.old_fault);
  take_signal(SIGTRAP, on_trap, guard.old_trap);
  guard.has_signals = true;
  settle(guard);
}

Loan::Loan(std::uint64_t address, std::uint64_t bytes) {
  ++loans.count;
  while (slot_ < kMostLoans && loans.slots[slot_].is_taken.exchange(true)) ++slot_;
  if (slot_ < kMostLoans) {
    loans.slots[slot_].address = address;
    loans.slots[slot_].bytes = bytes;
  }
  each_chunk(address, bytes, [](std::uint64_t number, Chunk& chunk, std::uint64_t pages) {
    enforce(number, chunk, chunk.actual.without(pages));
    state().unsettled.insert(number);
  });
}

Loan::~Loan() {
  if (slot_ < kMostLoans) {
    loans.slots[slot_].bytes = 0;
    loans.slots[slot_].is_taken = false;
  }
  --loans.count;
  if (!is_in_use || holds_mutex) return;
  const int saved_errno = errno;
  settle_unless_open();
  errno = saved_errno;
}

void allow_more_steps() {
  state().steps_left = std::min(state().steps_left + kStepsPerTask, kMostSteps);
}

bool is_out_of_steps() { return state().steps_left == 0; }

int change_action(int signal, const struct sigaction* action, struct sigaction* old) {
  struct sigaction wanted {};
  if (action != nullptr) wanted = *action;
  blockable(&wanted.sa_mask, wanted.sa_mask);
  if (signal != SIGSEGV && signal != SIGTRAP)
    return sigaction(signal, action != nullptr ? &wanted : nullptr, old);
  Guard& guard = state();
  const std::lock_guard lock(guard.mutex);
  if (!guard.has_signals) return sigaction(signal, action, old);
  struct sigaction& programs = signal == SIGSEGV ? guard.old_fault : guard.old_trap;
  if (old != nullptr) *old = programs;
  if (action != nullptr) programs = wanted;
  return 0;
}

const sigset_t* blockable(const sigset_t* signals, sigset_t& storage) {
  if (signals == nullptr) return nullptr;
  storage = *signals;
  sigdelset(&storage, SIGSEGV);
  sigdelset(&storage, SIGTRAP);
  return &storage;
}

void before_fork() { state().mutex.lock(); }

void after_fork(bool in_child) {
  Guard& guard = state();
  if (in_child) {
    for (auto& [number, chunk] : guard.chunks) enforce(number, chunk, {});
    guard.chunks.clear();
  }
  guard.mutex.unlock();
}

}  // namespace gpusim::page_guard
