// Chooses the types of registers from what their uses allow.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/type.h"

namespace gpusim::snippet {

/// A set of widths. Each is a power of two, and so its own bit; 1 is a predicate.
using Widths = unsigned;

/// The type that nvcc gives a register of such a name, such as f32 for %f12.
std::optional<ptx::Type> conventional_type(std::string_view name);

class WidthSolver {
 public:
  using Id = std::size_t;

  /// `file` is for errors.
  explicit WidthSolver(const std::string& file) : file_(file) {}

  Id add(std::string name);
  /// Throws InputError if an earlier use allows none of `allowed`.
  void require(Id id, Widths allowed, int line);
  /// For the elements of one vector.
  void require_equal(Id one, Id other, int line);
  /// Says how an instruction reads the bits.
  void suggest(Id id, ptx::Type type);

  /// The conventional width if that is allowed, else the narrowest that is.
  ptx::Type type_of(Id id);

 private:
  struct Unknown {
    std::string name;
    Id leader = 0;  // Of those that must be equal. It holds what is known of their width.
    Widths allowed = kAnyWidth;
    int line = 0;  // That last narrowed `allowed`.
    std::vector<unsigned> preferred;
    std::vector<ptx::Type> suggested;
  };
  static constexpr Widths kAnyWidth = 1 | 8 | 16 | 32 | 64 | 128;

  Unknown& leader_of(Id id);

  const std::string& file_;
  std::vector<Unknown> unknowns_;
};

}  // namespace gpusim::snippet
