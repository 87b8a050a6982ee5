// Turns a table with a number for each word of memory into spans.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "sim/analysis/check/program/spans.h"
#include "sim/analysis/check/shadow/shadow.h"

namespace gpusim::check {

/// `make_list(spans, number)` is asked about any number but 0.
template <class Word, class MakeList>
class SpanBuilder {
 public:
  explicit SpanBuilder(MakeList make_list) : make_list_(make_list) {}

  /// `words` are a page of those from word `first` on. Pages must ascend.
  void add(std::uint64_t first, std::span<const Word> words) {
    const auto list = [this](Word word) { return list_for(word); };
    for (std::uint64_t at = 0, count = 0, pieces = 0; at < words.size(); at += count) {
      if (pieces > kFewPieces && pieces * kCellsPerPiece > at) {
        std::transform(words.begin() + at, words.end(),
                       spans_.append_cells(first + at, first + words.size()).begin(), list);
        return;
      }
      count = stretch(&words[at], words.size() - at);
      pieces += words[at] != 0;
      add_stretch(first + at, count, words[at]);
    }
  }

  void add_stretch(std::uint64_t first, std::uint64_t count, Word word) {
    spans_.append(first, first + count, list_for(word));
  }

  Spans spans() && { return std::move(spans_); }

 private:
  // Once a page's pieces take more room than cells would, the rest of it gets cells.
  static constexpr std::uint64_t kFewPieces = 16;
  static constexpr std::uint64_t kCellsPerPiece = 8;

  Spans::List list_for(Word word) {
    auto& [known, list] = recent_[word % recent_.size()];
    if (known != word) list = word == 0 ? 0 : make_list_(spans_, word);
    known = word;
    return list;
  }

  MakeList make_list_;
  Spans spans_;
  std::array<std::pair<Word, Spans::List>, 61> recent_{};
};

}  // namespace gpusim::check
