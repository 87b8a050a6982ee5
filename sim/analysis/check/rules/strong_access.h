// The signs that tell a strong access of data from that of a flag, a lock or a counter.
//
// The memory model does not tell them apart. Each record notes its own signs when it is made, and
// shadow/pairing.h weighs those of a pair.
#pragma once

#include "sim/analysis/check/shadow/shadow.h"

namespace gpusim::check {

/// Whether a store has left all of its bytes as they were.
bool changes_nothing(const Overwritten& old, const Request& request, const Access& access);
/// Whether lanes `one` and `other` store the same data.
bool store_alike(const Warp& warp, const Op& op, unsigned one, unsigned other);

/// What other launches need to know of a strong access to global memory that has just been made.
Record summary_of(const Warp& warp, const Op& op, const Request& request, const Access& access);

/// Whether an atomic may only fetch a result, which needs an order if it follows a flag.
bool may_collect(const Warp& warp, const Op& op, LaneMask lanes);

struct StrongAccess {
  const Warp& warp;
  const Request& request;
  const Access& access;
  const Overwritten& overwritten;
  const Histories& histories;
  History history;  ///< Of its first word.

  /// Fills in `record`, and notes in `cluster` which flag the access has read.
  void describe(Record& record, ClusterOrder& cluster) const;

 private:
  void describe_load(Record& record, const ClusterOrder& cluster) const;
  void describe_store(Record& record) const;
  void describe_atomic(Record& record, const ClusterOrder& cluster) const;
  void note_flag(const Record& record, ClusterOrder& cluster) const;
  bool follows_flag(const Record& record, const ClusterOrder& cluster) const;
  bool in_shared() const { return access.space == Space::kShared; }
};

}  // namespace gpusim::check
