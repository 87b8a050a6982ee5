// What skipped blocks mean for the rest of a sampled run.
//
// A *gap* is memory that holds no real data, since a skipped block might have written it. Say that
// 64 of 10,000 blocks fill an array of indices. All of it is then a gap, but for what those 64
// stored. A later launch that gathers by these indices reads made-up ones, so its output is a gap
// too, and a finding at its gather is withheld. A finding at its store, whose address comes from
// the thread's index alone, stands.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/core/machine/observer.h"
#include "sim/runtime/device/byte_set.h"
#include "sim/runtime/device/steered_code.h"

namespace gpusim {

class Device;

/// Listens to one launch.
class GapWatch final : public Observer {
 public:
  GapWatch(Device& device, const Kernel& kernel);

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override;
  void issued(const InFlight& flight) override;

  // Once the launch has ended.

  /// Whether what it read from gaps may have led to this finding.
  bool may_explain(const Finding& finding);
  bool has_explained_any() const { return has_explained_any_; }
  /// Brings the device's gaps up to date.
  void settle(std::span<const std::byte> parameters, bool skipped_blocks);

 private:
  void note(const Op& op, const Allocation* allocation, AccessKind kind, std::uint64_t address,
            std::uint64_t bytes);
  std::vector<const Allocation*> possible_outputs(std::span<const std::byte> parameters) const;

  Device& device_;
  const Kernel& kernel_;
  std::vector<OpRole> roles_;
  std::vector<bool> steered_;              // Found on first use.
  std::map<std::uint64_t, bool> touched_;  // By the allocation's address: whether it was written.
  ByteSet stored_;
  bool has_read_gaps_ = false;
  bool has_explained_any_ = false;
  bool has_atomics_ = false;
};

}  // namespace gpusim
