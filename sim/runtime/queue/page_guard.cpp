#include "sim/runtime/queue/page_guard.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace gpusim::page_guard {
namespace {

constexpr std::uint64_t kChunkPages = 64;
// A harmless access to a guarded page costs two signals. Past this allowance, which each task
// tops up, the page stays open until the program's next call.
constexpr unsigned kMostSteps = 4096;
constexpr unsigned kStepsPerTask = 16;

/// A bit for each page of a chunk.
struct Rights {
  std::uint64_t no_writes = 0;
  std::uint64_t no_reads = 0;

  Rights without(std::uint64_t pages) const { return {no_writes & ~pages, no_reads & ~pages}; }
};

struct Chunk {
  Rights wanted;
  Rights actual;
};

struct Guard {
  std::mutex mutex;
  std::map<std::uint64_t, Chunk> chunks;
  std::set<std::uint64_t> unsettled;
  std::function<Ruling(const Hit&)> judge;
  std::function<void()> follow;
  struct sigaction old_fault {};
  struct sigaction old_trap {};
  unsigned steps_left = kMostSteps;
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

void settle(Guard& guard) {
  for (const std::uint64_t number : std::exchange(guard.unsettled, {})) {
    Chunk& chunk = guard.chunks[number];
    enforce(number, chunk, chunk.wanted);
    if (chunk.wanted.no_writes == 0) guard.chunks.erase(number);
  }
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

template <class Visit>
void each_chunk(std::uint64_t address, std::uint64_t bytes, Visit visit) {
  if (!is_in_use || bytes == 0) return;
  Guard& guard = state();
  const std::lock_guard lock(guard.mutex);
  for (auto entry = guard.chunks.lower_bound(chunk_of(address));
       entry != guard.chunks.end() && entry->first <= chunk_of(address + bytes - 1); ++entry) {
    visit(entry->first, entry->second, pages_in(entry->first, address, bytes));
  }
}

void pass_on(const struct sigaction& old, int signal, siginfo_t* info, void* context) {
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

void set_stepping(ucontext_t& context, bool steps) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = steps ? flags | kTrapFlag : flags & ~kTrapFlag;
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
  const bool is_simulator = is_open;
  const Ruling ruling =
      is_simulator ? Ruling::kKeep : guard.judge(hit_at(address, registers, found.no_reads == 0));
  if (ruling == Ruling::kRelease) {
    release(address, 1);
  } else {
    each_chunk(address, 1, [&](std::uint64_t number, Chunk& chunk, std::uint64_t page) {
      enforce(number, chunk, is_simulator ? Rights{} : chunk.actual.without(page));
      guard.unsettled.insert(number);
      if (is_simulator || guard.steps_left == 0) return;
      --guard.steps_left;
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
  const std::lock_guard lock(guard.mutex);
  if (!is_open) settle(guard);
  errno = saved_errno;
}

// The program may put in a handler of its own at any time.
void take_signal(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& old) {
  struct sigaction mine {};
  struct sigaction found {};
  mine.sa_sigaction = handler;
  mine.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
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

void release(std::uint64_t address, std::uint64_t bytes) {
  each_chunk(address, bytes, [](std::uint64_t number, Chunk& chunk, std::uint64_t pages) {
    chunk.wanted = chunk.wanted.without(pages);
    enforce(number, chunk, chunk.actual.without(pages));
    state().unsettled.insert(number);
  });
}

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
  settle(guard);
}

void allow_more_steps() {
  if (!is_in_use) return;
  const std::lock_guard lock(state().mutex);
  state().steps_left = std::min(state().steps_left + kStepsPerTask, kMostSteps);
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
