// What a task did to some bytes of global memory, and whether two such accesses need an order.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/program/task.h"

namespace gpusim::check {

struct Manner {
  enum class Kind : std::uint8_t {
    kRead,
    kPeek,      ///< A copy of a few bytes, which may be the host's way to poll.
    kDataRead,  ///< A strong load whose value is data.
    kPoll,      ///< Any other strong load.
    kWrite,
    kTransfer,  ///< A copy's or a memset's write, which may set a flag.
    kStrongWrite,
    kPollingAtomic,
    kReset,  ///< See Record::resets.
    kSum,    ///< See Record::accumulates.
  };

  Kind kind = Kind::kRead;
  bool is_system = false;  ///< It is strong, and its scope holds the host and other devices.

  bool writes() const { return kind >= Kind::kWrite; }
  bool writes_strongly() const { return kind >= Kind::kStrongWrite; }
  /// Whether it conflicts with all that `other` does.
  bool stands_for(Manner other) const {
    return *this == other || kind == Kind::kWrite || (kind == Kind::kRead && !other.writes());
  }
  friend bool operator==(const Manner&, const Manner&) = default;
};

Manner manner_of(const Kernel& kernel, const Record& record);

/// Whether two tasks may make these accesses to the same bytes with no order between them.
bool are_compatible(Manner one, Manner other, bool on_one_device);

struct Touch : boost::intrusive_ref_counter<Touch, boost::thread_unsafe_counter> {
  std::shared_ptr<const Task> task;
  Manner manner;
  Milestone over;
  /// A launch's access. Unless `is_exact`, it stands for all that its instruction made.
  Record record;
  bool is_exact = false;
  /// It may stand for strong accesses of any manner, flags among them, so `manner` is the plain
  /// one. The quick pass leaves such touches only while a program has no other stream.
  bool is_rough = false;
  bool is_used_before_flags = false;  ///< See CodeGraph.
  bool is_inherited = false;          ///< It was made to another allocation; see block_cache.h.
  mutable bool is_reported = false;
  Dim3 block;
  unsigned warp = 0;  ///< Within `block`.
};
using TouchPtr = boost::intrusive_ptr<const Touch>;

/// Whether a thread with these clocks is ordered after what `touch` did to `bytes` of `word`.
bool is_over(const Touch& touch, std::uint64_t word, ByteMask bytes, const Past& past);

}  // namespace gpusim::check
