#include "sim/analysis/check/program/spans.h"

#include <algorithm>

#include "sim/core/base/splitmix.h"

namespace gpusim::check {
namespace {

constexpr std::uint64_t kNoWord = ~std::uint64_t{0};

// Within one launch, another warp's access may be published where this one is not.
bool makes_redundant(const Touch& later, const Touch& earlier) {
  const bool is_other_warp =
      later.task == earlier.task && earlier.is_exact &&
      (later.record.cluster != earlier.record.cluster || later.record.warp != earlier.record.warp);
  return later.manner.stands_for(earlier.manner) &&
         (!is_other_warp || later.manner.kind == Manner::Kind::kWrite);
}

}  // namespace

std::span<const Spans::Part> Spans::parts_of(List list) const {
  if (list == 0) return {};
  return std::span(parts_)
      .first(list_ends_[list - 1])
      .subspan(list == 1 ? 0 : list_ends_[list - 2]);
}

// A list that has dropped out of recent_lists_ gets a second number, which does no harm.
Spans::List Spans::list_of(const Parts& parts) {
  if (parts.empty()) return 0;
  std::uint64_t hash = 0;
  for (const Part& part : parts)
    hash = 33 * hash + reinterpret_cast<std::uintptr_t>(part.touch.get()) + part.bytes;
  List& recent = recent_lists_[splitmix64(hash, 0) % recent_lists_.size()];
  if (std::ranges::equal(parts_of(recent), parts)) return recent;
  for (const Part& part : parts) {
    parts_.push_back(part);
    has_writes_ |= part.touch->manner.writes();
  }
  list_ends_.push_back(parts_.size());
  return recent = list_ends_.size();
}

void Spans::append(std::uint64_t first, std::uint64_t end, List list) {
  if (list == 0) return;
  if (!pieces_.empty() && pieces_.back().end == first && pieces_.back().list == list) {
    pieces_.back().end = end;
  } else {
    pieces_.push_back({first, end, list});
  }
}

std::span<Spans::List> Spans::append_cells(std::uint64_t first, std::uint64_t end) {
  if (!pieces_.empty() && pieces_.back().end == first && pieces_.back().first_cell != kNoCells) {
    pieces_.back().end = end;
  } else {
    pieces_.push_back({first, end, 0, cells_.size()});
  }
  cells_.resize(cells_.size() + (end - first));
  return std::span(cells_).last(end - first);
}

void Spans::append_bytes(std::uint64_t address, std::uint64_t size, const TouchPtr& touch) {
  for (const std::uint64_t end = address + size; address < end;) {
    const std::uint64_t word = address / kWordBytes;
    const std::uint64_t lead = address % kWordBytes;
    const std::uint64_t in_word = std::min(kWordBytes - lead, end - address);
    const std::uint64_t words = in_word == kWordBytes ? (end - address) / kWordBytes : 1;
    auto bytes = static_cast<ByteMask>(((1U << in_word) - 1) << lead);
    // Two rows of a copy may share a word.
    if (!pieces_.empty() && pieces_.back().end > word) {
      bytes |= parts_of(pieces_.back().list)[0].bytes;
      if (--pieces_.back().end == pieces_.back().first) pieces_.pop_back();
    }
    append(word, word + words, list_of({{bytes, touch}}));
    address += in_word * words;
  }
}

// Rows that lie close together, as in every second column, would cost a piece each.
void Spans::append_rows(std::uint64_t address, std::uint64_t size, std::uint64_t count,
                        std::uint64_t pitch, const TouchPtr& touch) {
  constexpr std::uint64_t kLongestPeriod = 8;
  const std::uint64_t lead = address % kWordBytes;
  const std::uint64_t period = pitch / kWordBytes;
  if (count < 3 || pitch % kWordBytes != 0 || period > kLongestPeriod || lead + size > pitch ||
      size == pitch) {
    for (std::uint64_t row = 0; row < count; ++row)
      append_bytes(address + row * pitch, size, touch);
    return;
  }
  std::array<List, kLongestPeriod> lists{};
  const std::uint64_t row_bytes = ((std::uint64_t{1} << size) - 1) << lead;
  for (std::uint64_t word = 0; word < period; ++word) {
    const auto bytes = static_cast<ByteMask>(row_bytes >> word * kWordBytes & kWholeWord);
    if (bytes != 0) lists[word] = list_of({{bytes, touch}});
  }
  // The first row and the last may share a word with other rows.
  append_bytes(address, size, touch);
  const std::uint64_t first = address / kWordBytes + period;
  const std::span<List> cells = append_cells(first, first + (count - 2) * period);
  for (std::size_t at = 0; at < cells.size(); at += period)
    std::copy_n(lists.begin(), period, &cells[at]);
  append_bytes(address + (count - 1) * pitch, size, touch);
}

class Spans::Merger {
 public:
  Merger(const Spans& earlier, const Spans& later)
      : olds_{earlier, earlier.pieces_}, news_{later, later.pieces_} {
    both_.cells_.reserve(std::max(earlier.cells_.size(), later.cells_.size()));
  }

  Spans run() && {
    for (std::uint64_t word = 0, end = 0;; word = end) {
      word = std::max(word, std::min(olds_.skip_to(word), news_.skip_to(word)));
      if (word == kNoWord) return std::move(both_);
      end = std::min(olds_.next_change(word), news_.next_change(word));
      const Lists olds = olds_.at(word);
      const Lists news = news_.at(word);
      if (olds.step == 0 && news.step == 0) {
        both_.append(word, end, merged(olds[0], news[0]));
        continue;
      }
      for (std::size_t index = 0; List & cell : both_.append_cells(word, end)) {
        cell = merged(olds[index], news[index]);
        ++index;
      }
    }
  }

 private:
  /// The lists of the words from some word on.
  struct Lists {
    const List* first;
    std::size_t step;
    List operator[](std::size_t index) const { return first[index * step]; }
  };

  struct Cursor {
    const Spans& spans;
    std::span<const Piece> rest;

    /// Returns where the next piece starts.
    std::uint64_t skip_to(std::uint64_t word) {
      while (!rest.empty() && rest[0].end <= word) rest = rest.subspan(1);
      return rest.empty() ? kNoWord : rest[0].first;
    }
    std::uint64_t next_change(std::uint64_t word) const {
      if (rest.empty()) return kNoWord;
      return rest[0].first > word ? rest[0].first : rest[0].end;
    }
    Lists at(std::uint64_t word) const {
      static constexpr List kEmpty = 0;
      if (rest.empty() || rest[0].first > word) return {&kEmpty, 0};
      if (rest[0].first_cell == kNoCells) return {&rest[0].list, 0};
      return {&spans.cells_[rest[0].first_cell + (word - rest[0].first)], 1};
    }
  };

  struct Merge {
    List older = 0;
    List newer = 0;
    List result = 0;
  };

  List merged(List older, List newer) {
    Merge& recent = recent_[(older * 9 + newer) % recent_.size()];
    if (recent.older != older || recent.newer != newer)
      recent = {older, newer,
                merge_parts(olds_.spans.parts_of(older), news_.spans.parts_of(newer))};
    return recent.result;
  }

  List merge_parts(std::span<const Part> older, std::span<const Part> newer) {
    Parts parts(newer.begin(), newer.end());
    for (const Part& part : older) {
      ByteMask left = part.bytes;
      for (const Part& other : newer) {
        if (left == 0) break;
        if (makes_redundant(*other.touch, *part.touch)) left &= ~other.bytes;
      }
      if (left != 0) parts.push_back({left, part.touch});
    }
    return both_.list_of(parts);
  }

  Cursor olds_;
  Cursor news_;
  Spans both_;
  std::array<Merge, 64> recent_{};
};

Spans Spans::merged(const Spans& earlier, const Spans& later) {
  return Merger(earlier, later).run();
}

Spans::Iterator::Iterator(const Spans& spans, std::uint64_t first, std::uint64_t end)
    : spans_(&spans),
      pieces_(std::partition_point(spans.pieces_.begin(), spans.pieces_.end(),
                                   [&](const Piece& piece) { return piece.end <= first; }),
              spans.pieces_.end()),
      next_(first),
      end_(end) {
  find_parts();
}

Spans::Iterator& Spans::Iterator::operator++() {
  parts_ = parts_.subspan(1);
  find_parts();
  return *this;
}

void Spans::Iterator::find_parts() {
  while (parts_.empty() && !pieces_.empty() && std::max(next_, pieces_[0].first) < end_) {
    const Piece& piece = pieces_[0];
    List list = piece.list;
    if (piece.first_cell == kNoCells) {
      first_ = piece.first;
      next_ = piece.end;
    } else {
      const auto cell = [&](std::uint64_t word) {
        return spans_->cells_[piece.first_cell + (word - piece.first)];
      };
      first_ = next_ = std::max(next_, piece.first);
      list = cell(first_);
      while (next_ < std::min(piece.end, end_) && cell(next_) == list) ++next_;
    }
    if (next_ == piece.end) pieces_ = pieces_.subspan(1);
    parts_ = spans_->parts_of(list);
  }
}

}  // namespace gpusim::check
