// The two ways in which gpusim declines to give a verdict. A fault of the simulated kernel is
// neither: it is a Finding.
#pragma once

#include <stdexcept>
#include <string>

namespace gpusim {

/// what() reads "FILE:LINE: CAUSE", without the parts that are unknown.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : Error("", 0, cause) {}
  Error(std::string file, int line, std::string cause);

  const std::string& file() const { return file_; }  ///< Empty if unknown.
  int line() const { return line_; }                 ///< From 1; 0 if unknown.
  const std::string& cause() const { return cause_; }

 private:
  std::string file_;
  int line_;
  std::string cause_;
};

/// A malformed trace, module or array, or an impossible launch. Exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Code that may well be valid, but that gpusim does not model. Exit status 3.
class UnsupportedError : public Error {
 public:
  using Error::Error;
};

}  // namespace gpusim
