// A copy of memory that stays small where that is untouched, or repeats as repeat_lazily() leaves
// it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace gpusim {

class Snapshot {
 public:
  explicit Snapshot(std::span<std::byte> bytes);

  /// Writes only the pages that have changed.
  void restore() const;

 private:
  std::span<std::byte> bytes_;
  std::vector<std::shared_ptr<const std::vector<std::byte>>> pages_;
};

}  // namespace gpusim
