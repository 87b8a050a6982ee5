// The order that CUDA promises between a program's calls, as sets of operations.
#pragma once

#include <map>
#include <set>
#include <vector>

namespace gpusim::ref::streams {

enum class Memory { kDevice, kManaged, kPinned, kPageable };

struct Range {
  Memory memory = Memory::kDevice;  ///< There is one buffer of each kind.
  int offset = 0;
  int bytes = 0;
};

enum class Action {
  kLaunch,  ///< A kernel that reads `from` and writes `to`.
  kCopy,
  kCopyAsync,
  kFill,
  kFillAsync,
  kRecord,
  kWaitForEvent,
  kSynchronizeEvent,
  kSynchronizeStream,
  kSynchronizeDevice,
  kHostAccess,
  kGraph,
};

/// Streams by number. Those from kFirstNonBlocking on do not wait for the legacy one.
inline constexpr int kLegacy = 0;
inline constexpr int kPerThread = 1;
inline constexpr int kFirstNonBlocking = 4;
inline constexpr int kStreams = 6;

struct Call {
  Action action = Action::kLaunch;
  int stream = kLegacy;
  int event = 0;
  Range from;
  Range to;
  std::vector<Call> nodes;  ///< Of a graph.
  std::vector<int> after;   ///< For a node, those that it depends on.
};

class Model {
 public:
  /// True if the call touches bytes that an earlier one has, with no order between them.
  bool races(const Call& call);

 private:
  using Operations = std::set<int>;

  Operations before(int stream) const;
  /// Adds an operation to `known`, which holds those before it.
  void perform(const Call& call, Operations& known);
  void enqueue(const Call& call);

  std::vector<Call> operations_;
  std::map<int, Operations> streams_;
  std::map<int, Operations> events_;
  Operations host_;
  bool has_raced_ = false;
};

}  // namespace gpusim::ref::streams
