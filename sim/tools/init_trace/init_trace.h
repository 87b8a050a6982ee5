// A first trace for a module: what `gpusim init` writes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpusim {

struct Starter {
  std::string toml;
  std::vector<std::string> warnings;  ///< One for each kernel whose first guesses gave an error.
};

/// Launches `kernel`, or every kernel if that is empty. The text is for a file in `folder`.
/// Throws InputError or UnsupportedError.
Starter starter_trace(const std::filesystem::path& module, const std::string& kernel,
                      const std::filesystem::path& folder);

}  // namespace gpusim
