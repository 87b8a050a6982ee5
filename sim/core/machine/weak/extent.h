// The host bytes that one access by a warp covers, and copies of them.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/access.h"

namespace gpusim::weak {

class Extent {
 public:
  using Contents = std::vector<std::byte>;

  Extent(const Access& access, std::uint32_t bytes);

  bool overlaps(std::span<const std::byte> range) const;
  bool overlaps(const Extent& other) const;
  friend bool operator==(const Extent&, const Extent&) = default;

  Contents read() const;
  void write(const Contents& contents) const;
  /// `value` is a copy of the bytes at `place`. Where it holds `after`, this puts `before`.
  void undo(const Contents& before, const Contents& after, const std::byte* place,
            std::span<std::byte> value) const;

 private:
  /// The index of the first piece that ends after `place`.
  std::size_t first_beyond(const std::byte* place) const;

  boost::container::small_vector<std::byte*, 4> starts_;  // Ascending, each once.
  std::uint32_t bytes_;                                   // Of each piece.
};

}  // namespace gpusim::weak
