#pragma once

#include <cstdint>
#include <string>

namespace gpusim::banks {

/// The arguments of `gpusim banks`, as docs/banks.md has them. Those not given are empty.
struct Question {
  std::string instruction;
  std::string arch;
  std::string address;
  std::string active;
  std::string tile;
  std::string dtype;
  std::uint32_t pad = 0;
  std::string swizzle;
  std::string layout;
  std::string walk;
};

/// What the command prints. Throws InputError or UnsupportedError.
std::string answer(const Question& question, bool json);

}  // namespace gpusim::banks
