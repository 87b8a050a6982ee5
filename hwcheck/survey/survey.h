// `gpusim-hwcheck survey`: all that we want to know of a GPU, in one folder to send back.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "hwcheck/fuzz/campaign.h"

namespace gpusim::hwcheck {

/// Runs the probes of the GPU's target and then its fuzz families, as `options` say, and leaves a
/// new folder in `parent`. True if the GPU and the simulator agreed throughout.
bool survey(const std::filesystem::path& parent, const CampaignOptions& options,
            const OpenGpu& open_gpu, std::ostream& out);

}  // namespace gpusim::hwcheck
