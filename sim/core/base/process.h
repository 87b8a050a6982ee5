// Running other programs. No shell is involved.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim {

struct ProcessResult {
  int status = 0;  ///< 128 plus the signal, if one ended the process.
  std::string out;
  std::string err;
  double seconds = 0;
  std::uint64_t peak_bytes = 0;
};

/// The path of a program on PATH, or `name` if that is the path of one. Empty if there is none.
std::string find_program(const std::string& name);

/// Runs a program, given by its path, to its end. `input` is its standard input, as a seekable
/// file. Throws InputError if it cannot be started.
ProcessResult run_process(std::vector<std::string> command, std::string_view input = {});

}  // namespace gpusim
