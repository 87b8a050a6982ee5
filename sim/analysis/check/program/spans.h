// The touches that some tasks have left on the words of one allocation.
//
// Few lists of touches occur, so words hold the number of theirs. A long stretch with one list is
// one piece. Where lists alternate, as in an array of structures, a piece has a cell for each word.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <iterator>
#include <span>
#include <vector>

#include "sim/analysis/check/program/touch.h"

namespace gpusim::check {

/// The same bytes of the words from `first` up to `end`. Words count from address 0.
struct Span {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  ByteMask bytes = 0;
  const Touch* touch = nullptr;

  std::uint64_t address_in(std::uint64_t word, ByteMask among) const {
    return std::max(first, word) * kWordBytes + std::countr_zero<ByteMask>(bytes & among);
  }
};

class Spans {
 public:
  struct Part {
    ByteMask bytes;
    TouchPtr touch;
    friend bool operator==(const Part&, const Part&) = default;
  };
  using Parts = boost::container::small_vector<Part, 8>;
  using List = std::uint32_t;  ///< 0 is the empty one.
  class Iterator;

  List list_of(const Parts& parts);
  // The words must lie after all that it has.
  void append(std::uint64_t first, std::uint64_t end, List list);
  /// The caller fills in the cells before the next change.
  std::span<List> append_cells(std::uint64_t first, std::uint64_t end);
  /// Only for spans of one touch. The first word may be the last that it has.
  void append_bytes(std::uint64_t address, std::uint64_t size, const TouchPtr& touch);
  /// The same for `count` rows of that size.
  void append_rows(std::uint64_t address, std::uint64_t size, std::uint64_t count,
                   std::uint64_t pitch, const TouchPtr& touch);

  /// Both, without what the later accesses of one chain stand for.
  static Spans merged(const Spans& earlier, const Spans& later);

  /// In ascending order. The first and the last may stick out.
  Iterator overlapping(std::uint64_t first, std::uint64_t end) const;
  Iterator all() const;
  bool has_writes() const { return has_writes_; }
  /// A measure of the memory that it takes, and of the work of merging it.
  std::size_t weight() const { return 4 * pieces_.size() + cells_.size(); }

 private:
  static constexpr std::size_t kNoCells = ~std::size_t{0};

  struct Piece {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    List list = 0;
    std::size_t first_cell = kNoCells;
  };
  class Merger;

  std::span<const Part> parts_of(List list) const;

  std::vector<Piece> pieces_;
  std::vector<List> cells_;
  std::vector<Part> parts_;               // List after list.
  std::vector<std::uint32_t> list_ends_;  // Of list 1 and up, in parts_.
  std::array<List, 32> recent_lists_{};   // By hash.
  bool has_writes_ = false;
};

/// It is also the range of the spans that it has yet to visit.
class Spans::Iterator {
 public:
  using value_type = Span;
  using difference_type = std::ptrdiff_t;

  Iterator(const Spans& spans, std::uint64_t first, std::uint64_t end);

  Iterator begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return parts_.empty(); }

  Span operator*() const { return {first_, next_, parts_[0].bytes, parts_[0].touch.get()}; }
  Iterator& operator++();
  void operator++(int) { ++*this; }

 private:
  void find_parts();

  const Spans* spans_;
  std::span<const Piece> pieces_;
  std::span<const Part> parts_;  // Those left for the words from first_ up to next_.
  std::uint64_t first_ = 0;
  std::uint64_t next_;
  std::uint64_t end_;
};

inline Spans::Iterator Spans::overlapping(std::uint64_t first, std::uint64_t end) const {
  return {*this, first, end};
}
inline Spans::Iterator Spans::all() const { return overlapping(0, ~std::uint64_t{0}); }

}  // namespace gpusim::check
