// `gpusim-hwcheck fuzz`: batches of generated cases, on several threads, until the time is up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "hwcheck/fuzz/family.h"
#include "hwcheck/gpu.h"
#include "sim/core/base/shard.h"

namespace gpusim::hwcheck {

struct CampaignOptions {
  std::string arch = "sm_90a";        ///< That of the families.
  std::vector<std::string> families;  ///< All if there are none.
  double seconds = 60;
  std::uint64_t rounds = 0;  ///< Unless it is 0, the campaign ends after that many.
  std::uint64_t seed = 0;
  Shard shard;
  std::size_t most_cases = SIZE_MAX;  ///< In one launch.
  unsigned threads = 1;
  std::filesystem::path recordings;  ///< Empty for none.
  std::filesystem::path mismatches = "mismatches";
};

/// Each thread opens a GPU of its own. Null compares only the reference model and the simulator.
using OpenGpu = std::function<std::unique_ptr<Gpu>()>;

/// The line for a mismatch whose trace could not be written.
std::string describe_unsaved(const InputError& error);

/// Writes mismatches and the closing tables to `out`. True if it compared cases, and all agreed.
/// Whatever it throws, the batches that agreed until then are recorded.
bool run_campaign(const std::vector<Family>& known, const CampaignOptions& options,
                  const OpenGpu& open_gpu, std::ostream& out);

}  // namespace gpusim::hwcheck
