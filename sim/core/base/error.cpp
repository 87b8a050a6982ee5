#include "gpusim/error.h"

#include <utility>

namespace gpusim {
namespace {

std::string located(const std::string& file, int line, const std::string& cause) {
  if (file.empty()) return line > 0 ? "line " + std::to_string(line) + ": " + cause : cause;
  return file + (line > 0 ? ":" + std::to_string(line) : "") + ": " + cause;
}

/// what() would end at a NUL in the user's text.
std::string without_nuls(const std::string& text) {
  std::string whole;
  for (const char letter : text) whole += letter == '\0' ? "\\x00" : std::string(1, letter);
  return whole;
}

}  // namespace

Error::Error(std::string file, int line, std::string cause)
    : std::runtime_error(without_nuls(located(file, line, cause))),
      file_(std::move(file)),
      line_(line),
      cause_(std::move(cause)) {}

}  // namespace gpusim
