#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace gpusim::exec {

/// The variables to set, on top of this process's own, for a program and all that it starts to get
/// gpusim's CUDA libraries, and for whatever they compile to be fit for gpusim. `libraries` is the
/// folder lib/gpusim. Throws InputError if the dynamic linker cannot take its path.
std::map<std::string, std::string> program_environment(const std::filesystem::path& libraries);

}  // namespace gpusim::exec
