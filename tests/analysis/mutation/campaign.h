// Runs every mutant of some traces, and counts what becomes of them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "gpusim/trace.h"

namespace gpusim::test {

struct Campaign {
  /// Does nothing if `trace` expects an error. `name` is the one in model_labelled_reasons.txt.
  void add(const std::string& name, Trace trace);
  void add_folder(const std::filesystem::path& folder);

  /// The tables of docs/mutation.md.
  std::string summary() const;

  struct Counts {
    int mutants = 0;
    int caught = 0;
    int warned = 0;
  };

  int traces = 0;
  std::map<std::string, Counts> mutations;
  std::map<std::string, int> warnings;  ///< By code.
  std::map<std::string, int> reasons;   ///< For the mutants that pass silently.
  std::vector<std::string> missed;      ///< They pass, although their output changes.
  std::vector<std::string> unexplained;
  std::vector<std::string> skipped;  ///< Traces, and why.
};

}  // namespace gpusim::test
