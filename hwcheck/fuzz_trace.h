// `gpusim-hwcheck fuzz TRACE`: one trace, again and again on fresh inputs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>

#include "hwcheck/fuzz/campaign.h"

namespace gpusim::hwcheck {

/// Gives the `random` buffers new seeds. A trace that has none gets random values in place of its
/// other inputs, integers within the range that they had. Throws InputError if it has no input.
Trace with_fresh_inputs(Trace trace, std::uint64_t seed);

/// A round is one run. It stops at the first mismatch, and saves that trace. False then, or if no
/// input was compared.
bool fuzz_trace(const std::filesystem::path& file, const CampaignOptions& options, Gpu& gpu,
                std::ostream& out);

}  // namespace gpusim::hwcheck
