#pragma once

#include <regex.h>

#include <string>

namespace gpusim::exec {

/// A POSIX extended regular expression, which is looked for in a name both mangled and not.
class KernelPattern {
 public:
  /// Throws InputError if it is malformed.
  explicit KernelPattern(const std::string& pattern);
  KernelPattern(const KernelPattern&) = delete;
  KernelPattern& operator=(const KernelPattern&) = delete;
  ~KernelPattern() { regfree(&compiled_); }

  bool matches(const std::string& symbol) const;

 private:
  regex_t compiled_{};
};

}  // namespace gpusim::exec
