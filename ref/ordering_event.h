// An execution of a kernel, as a list of what each thread did.
#pragma once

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
  kCopyRead,  ///< A copy is two events, one for each of its ends.
  kCopyWrite,
  kCommit,
  kWaitGroup,
  kArriveAfterCopies,  ///< cp.async.mbarrier.arrive
  kExit,
};

enum class Sem { kWeak, kRelaxed, kAcquire, kRelease, kAcqRel };
enum class Scope { kCta, kCluster, kGpu, kSys };

struct Thread {
  int cluster = 0;
  int block = 0;  ///< In the grid.
  int index = 0;  ///< In the block.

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
  bool bulk = false;        ///< Of copies and their groups. Bulk copies use the async proxy.
  int pending = 0;          ///< How many groups a wait leaves out.
  bool reads_only = false;  ///< wait_group.read
  bool fences_shared = false;
  bool fences_global = false;

  Thread thread;
  int line = 0;
  int time = 0;  ///< When an access met memory. It says which write a read saw, and nothing else.

  bool is_copy() const { return action == Action::kCopyRead || action == Action::kCopyWrite; }
  bool updates() const { return action == Action::kAtomic || action == Action::kReduction; }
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

/// Each thread's events are in its program order. How threads interleave here means nothing.
using Execution = std::vector<Event>;

}  // namespace gpusim::ref::ordering
