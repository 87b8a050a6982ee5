#pragma once

#include <string>

namespace gpusim::test {

inline std::string repeated(const std::string& text, unsigned times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace gpusim::test
