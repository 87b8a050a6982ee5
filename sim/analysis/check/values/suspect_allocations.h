// The suspect bytes of global memory, which outlast a launch, and what the host makes of them.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/analysis/check/values/sources.h"
#include "sim/analysis/check/values/suspect_bytes.h"

namespace gpusim::check {

class SuspectAllocations {
 public:
  SuspectBytes& of(const Allocation& allocation);
  Sources& sources() { return sources_; }
  void forget(std::uint64_t address) { allocations_.erase(address); }

  /// From now on any allocation may be written where no check sees it.
  void expect_unseen_writes(const GlobalMemory& memory);

  // The host's accesses.

  void write(const Allocation& allocation, std::uint64_t address, std::uint64_t size);
  /// Call it before the bytes move. The ranges may overlap.
  std::vector<SuspectBytes::Stretch> read(const Allocation& allocation, std::uint64_t address,
                                          std::uint64_t size);

  enum class Exposure : std::uint8_t {
    kCopied,     ///< To the host.
    kVisible,    ///< The host may read what kernels have stored there.
    kUnchecked,  ///< A launch without checks may read it.
  };

  /// Adds the findings for bytes that are leaving the checks' sight. A value that was computed
  /// from unwritten ones is then taken to be used.
  void expose(const Allocation& allocation, std::uint64_t address, std::uint64_t size,
              Exposure exposure, std::vector<Finding>& findings);

 private:
  void report(const Allocation& allocation, const SuspectBytes::Stretch& stretch, bool is_error,
              std::vector<Finding>& findings);

  std::unordered_map<std::uint64_t, SuspectBytes> allocations_;
  Sources sources_;
  bool all_written_unseen_ = false;
};

}  // namespace gpusim::check
