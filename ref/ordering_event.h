// An execution of a kernel, as a list of what each thread did.
#pragma once

#include <algorithm>
#include <vector>

namespace gpusim::ref::ordering {

enum class Action {
  kLoad,
  kStore,
  kAtomic,
  kReduction,
  kFence,
  kProxyFence,
  kArrive,  ///< At a barrier of any kind. `bar.sync` is an arrival and then a wait.
  kWait,
  kCopyRead,  ///< A copy reads and then writes. `wgmma` only reads, and `st.async` only writes.
  kCopyWrite,
  kCommit,
  kWaitGroup,
  kArriveAfterCopies,  ///< cp.async.mbarrier.arrive
  kMeet,               ///< A vote or a shuffle. The lanes of a warp that have it on one line meet.
  kExit,
};

enum class Sem { kWeak, kRelaxed, kAcquire, kRelease, kAcqRel };
enum class Scope { kCta, kCluster, kGpu, kSys };

/// What carries out an asynchronous operation. Each has its own groups.
enum class Engine { kCpAsync, kBulk, kMatrix, kAsyncStore };

/// What becomes of the value that a load or an atomic returns.
enum class Use {
  kDropped,
  kData,    ///< It ends up in a result.
  kTested,  ///< A test of it for equality selects a result.
  kSteers,  ///< Its comparison with another value decides whether a result is stored.
  kPolled,  ///< It ends the loop that repeats it.
  kKept,    ///< It ends up in a result, but is first used when its thread is about to exit.
};

struct Thread {
  int cluster = 0;
  int block = 0;  ///< In the grid.
  int index = 0;  ///< In the block.

  bool same_warp(const Thread& other) const {
    return block == other.block && index / 32 == other.index / 32;
  }
  bool operator==(const Thread&) const = default;
};

struct Place {
  static constexpr int kGlobal = -1;
  static constexpr int kHardware =
      -2;  ///< Of barriers outside memory. Each use has its own offset.

  int memory = kGlobal;  ///< Or the block whose shared memory it is.
  int offset = 0;
  int bytes = 0;

  bool shared() const { return memory >= 0; }
  bool holds(int in_memory, int byte) const {
    return memory == in_memory && offset <= byte && byte < offset + bytes;
  }
  bool overlaps(const Place& other) const {
    return holds(other.memory, other.offset) || other.holds(memory, offset);
  }
  bool operator==(const Place&) const = default;
};

struct Event {
  Action action = Action::kExit;
  Place place;  ///< The bytes, or the barrier.
  Sem sem = Sem::kWeak;
  Scope scope = Scope::kSys;

  int phase = 0;  ///< That an arrival or a copy counts towards. A wait names only its parity.
  Place signal;   ///< The mbarrier of a copy. With no bytes, the copy belongs to a group instead.
  Engine engine = Engine::kCpAsync;  ///< Of copies and their groups.
  int pending = 0;                   ///< How many groups a wait leaves out.
  bool reads_only = false;           ///< wait_group.read
  bool fences_shared = false;
  bool fences_global = false;
  bool is_volatile = false;
  bool overwrites = false;  ///< An atomic that is an exchange.
  bool stores_zero = false;
  bool lanes_differ = false;  ///< The lanes of this store give one word different values.
  Use use = Use::kDropped;
  int computed_from = 0;  ///< For a store, the line of a load that its value depends on.

  Thread thread;
  int line = 0;
  int time = 0;  ///< When an access met memory. It says which write a read saw, and nothing else.

  bool is_copy() const { return action == Action::kCopyRead || action == Action::kCopyWrite; }
  bool async_proxy() const { return engine == Engine::kBulk || engine == Engine::kMatrix; }
  bool is_plain_store() const { return action == Action::kStore && !strong(); }
  bool updates() const { return action == Action::kAtomic || action == Action::kReduction; }
  bool sums() const { return updates() && !overwrites && use == Use::kDropped; }
  bool reads() const { return action == Action::kLoad || action == Action::kCopyRead || updates(); }
  bool writes() const {
    return action == Action::kStore || action == Action::kCopyWrite || updates();
  }
  bool strong() const { return sem != Sem::kWeak; }
  bool releases() const { return sem == Sem::kRelease || sem == Sem::kAcqRel; }
  bool acquires() const { return sem == Sem::kAcquire || sem == Sem::kAcqRel; }

  bool scope_holds(const Thread& other) const {
    if (scope == Scope::kCta) return thread.block == other.block;
    return scope != Scope::kCluster || thread.cluster == other.cluster;
  }
};

inline bool morally_strong(const Event& a, const Event& b) {
  return a.strong() && b.strong() && a.scope_holds(b.thread) && b.scope_holds(a.thread);
}

/// Each thread's events are in its program order. How threads interleave here means nothing. The
/// kernel has no jump but for its polls, and its clusters start from a barrier.
using Execution = std::vector<Event>;

inline bool executes(const Execution& events, const Thread& thread, int line) {
  return std::any_of(events.begin(), events.end(), [&](const Event& event) {
    return event.line == line && event.thread == thread;
  });
}

}  // namespace gpusim::ref::ordering
