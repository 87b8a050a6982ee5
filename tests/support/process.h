#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpusim::test {

struct ProcessResult {
  int status = 0;  ///< 128 plus the signal, if one ended the process.
  std::string out;
  std::string err;
  double seconds = 0;
  std::uint64_t peak_bytes = 0;
};

/// The path of a program in the build folder.
inline std::string built_program(const std::string& name) { return GPUSIM_BINARY_DIR "/" + name; }

/// The path of a program on PATH. Empty if there is none.
std::string find_program(const std::string& name);

/// Runs a program, given by its path, to its end. No shell is involved.
ProcessResult run_process(std::vector<std::string> command);

}  // namespace gpusim::test
