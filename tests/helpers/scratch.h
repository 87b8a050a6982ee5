#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpusim::test {

/// A temporary folder, which goes with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return folder_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view contents) const;
  /// `text` with this folder left out of the paths in it.
  std::string relative(std::string text) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace gpusim::test
