// Links files of PTX that were compiled separately. The result is one ordinary module, so it can be
// loaded, captured and assembled like any other.
#pragma once

#include <span>
#include <string>

namespace gpusim::ptx {

struct LinkInput {
  std::string text;
  std::string name;            ///< For errors.
  bool is_in_archive = false;  ///< What it defines then gives way to the other files.
};

/// A single file stays as it is. What no file defines stays `.extern`. Throws InputError if a file
/// is malformed, or if two define the same name.
std::string link_files(std::span<const LinkInput> inputs);

}  // namespace gpusim::ptx
