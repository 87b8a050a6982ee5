// The .npy files that a trace reads, for those who write files and must spare them.
#pragma once

#include <filesystem>
#include <set>

#include "gpusim/trace.h"

namespace gpusim {

/// One path for all the ways to name a file.
std::filesystem::path resolved(const std::filesystem::path& path);

/// Each one resolved, and as often as it is named.
std::multiset<std::filesystem::path> array_files(const Trace& trace);

}  // namespace gpusim
