// What to tell the author of two conflicting accesses to do, from the synchronisation around them.
#pragma once

#include <string>
#include <string_view>

#include "sim/analysis/check/explain/conflict.h"

namespace gpusim::check {

class Repairs {
 public:
  Repairs(const Probe& probe, const Conflict& conflict)
      : probe_(probe), conflict_(conflict), earlier_(conflict.earlier), later_(probe.record) {}

  /// Whether the thread that issued the earlier, asynchronous access has waited for it.
  bool issuer_has_waited() const;

  /// Whether the earlier access is a counted store that its warp has not waited for, although it
  /// has synchronised with this one since.
  bool lacks_only_a_wait() const;

  /// Empty if no flag or barrier passed between the two threads.
  std::string stronger_flag() const;
  std::string wider_scope() const;
  std::string wait() const;
  std::string proxy_fence() const;
  /// The wait that the issuer has executed, as a noun.
  std::string issuers_wait() const;

 private:
  Scope distance() const { return earlier_.home().distance_to(later_.home()); }
  std::string line_of(const Op* op) const { return describe_line(probe_.warp.kernel(), *op); }
  const Counters* counters() const;
  const GroupProgress* progress() const;
  GroupProgress::Status status() const;

  const Probe& probe_;
  const Conflict& conflict_;
  const Record& earlier_;
  const Record& later_;
};

/// The means of ordering threads that are this far apart.
std::string_view barrier_for(Reach reach, const Hardware& hardware);

}  // namespace gpusim::check
