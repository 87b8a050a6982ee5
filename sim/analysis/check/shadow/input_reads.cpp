#include "sim/analysis/check/shadow/input_reads.h"

#include <algorithm>

#include "sim/core/base/pages.h"
#include "sim/core/base/simd.h"

namespace gpusim::check {
namespace {

using Note = InputReads::Note;

constexpr std::size_t kMostOps = 1024;
constexpr std::size_t kLanes = 32;

struct NotedWords {
  Note* notes;
  std::uint8_t* pages;
  Note op;

  /// The bytes are whole words, or lie within one.
  void note(std::uint64_t offset, std::uint64_t bytes) const {
    const std::uint64_t word = offset / kWordBytes;
    pages[word / InputReads::kPageWords] = 1;
    if (bytes < kWordBytes) {
      notes[word] =
          op | InputReads::bytes_of(notes[word]) | ((1U << bytes) - 1) << offset % kWordBytes;
      return;
    }
    pages[(offset + bytes - 1) / kWordBytes / InputReads::kPageWords] = 1;
    std::fill_n(notes + word, bytes / kWordBytes, op | kWholeWord);
  }
};

inline void note_lanes(NotedWords words, std::uint64_t base, const std::uint32_t* offsets,
                       std::uint32_t lanes, std::uint32_t bytes) {
  std::uint32_t gaps = ~lanes;
  std::uint32_t differences = 0;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    gaps |= offsets[lane] - offsets[0] - lane * bytes;
    differences |= offsets[lane] - offsets[0];
  }
  if (gaps == 0 && (base + offsets[0]) % kWordBytes == 0)
    return words.note(base + offsets[0], kLanes * bytes);
  if (differences == 0) return words.note(base + offsets[0], bytes);
  for (const unsigned lane : EachLane(lanes)) {
    // Spelling out the commonest size spares each lane a loop.
    bytes == kWordBytes ? words.note(base + offsets[lane], kWordBytes)
                        : words.note(base + offsets[lane], bytes);
  }
}

const auto kNoteLanes = widest<note_lanes>();

}  // namespace

InputReads::InputReads(const Allocation& allocation, bool is_sparse)
    : origin_(allocation.address - allocation.address % kWordBytes),
      storage_(zeroed_table((allocation.bytes.size() / kWordBytes + 2) * sizeof(Note), is_sparse)),
      notes_(static_cast<Note*>(storage_.get())),
      pages_(allocation.bytes.size() / kWordBytes / kPageWords + 2) {}

bool InputReads::add(const Op& op, const Access& access, std::uint32_t bytes, unsigned width) {
  // Operations mostly come in the same order again.
  if (++latest_ >= ops_.size() || ops_[latest_] != &op) {
    latest_ = std::ranges::find(ops_, &op) - ops_.begin();
    if (latest_ == kMostOps) return false;
    if (latest_ == ops_.size()) ops_.push_back(&op);
  }
  const NotedWords words{notes_, pages_.data(), static_cast<Note>(latest_ << kWordBytes)};
  for (unsigned first = 0; first < width; first += kLanes) {
    if (const auto lanes = static_cast<std::uint32_t>(access.lanes >> first))
      kNoteLanes(words, access.base.address - origin_, &access.offsets[first], lanes, bytes);
  }
  return true;
}

}  // namespace gpusim::check
