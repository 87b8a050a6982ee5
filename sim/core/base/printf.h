// A kernel's printf, whichever way its arguments travel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gpusim {

/// Each call takes the next argument.
class PrintfArguments {
 public:
  virtual ~PrintfArguments() = default;
  /// The bits of a number of 4 or 8 bytes.
  virtual std::uint64_t number(unsigned bytes) = 0;
  virtual std::string string(std::size_t longest) = 0;
};

std::string expand_printf(std::string format, PrintfArguments& arguments);

}  // namespace gpusim
