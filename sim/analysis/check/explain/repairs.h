// Works out the advice for two conflicting accesses, from the synchronisation around them.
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

  /// Whether the earlier access is a store in a wait queue, and its warp has synchronised with the
  /// later access's warp without first waiting for it.
  bool lacks_only_a_wait() const;

  /// Advice on strengthening the flag or barrier between the two threads. Empty if there was none.
  std::string stronger_flag() const;
  /// Advice for a strong read of data that may be stale.
  std::string fresh_read() const;
  std::string wider_scope() const;
  std::string wait() const;
  std::string proxy_fence() const;
  /// Names the issuer's wait: "the wait at kernel.cu:28".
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
