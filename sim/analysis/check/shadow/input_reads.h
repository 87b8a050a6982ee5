// A short cut for allocations that a launch only reads.
//
// Once a cluster has read an allocation and finished, and nothing has written it, it counts as an
// *input*. Further loads get no record and no history, but only leave a note of their operation in
// each word. Should a write meet such a note after all, the launch is replayed to find the loads.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/analysis/check/access/footprint.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

class InputReads {
 public:
  /// The bytes that were read, and above them the number of the latest operation that read any.
  using Note = std::uint16_t;
  static constexpr std::uint64_t kPageWords = 1024;

  InputReads(const Allocation& allocation, bool is_sparse);

  /// False if it has no room for another operation.
  bool add(const Op& op, const Access& access, std::uint32_t bytes, unsigned width);

  /// By word of the allocation.
  const Note* notes() const { return notes_; }
  static ByteMask bytes_of(Note note) { return note & kWholeWord; }
  const Op& op_of(Note note) const { return *ops_[note >> kWordBytes]; }
  /// For each page, whether it has notes.
  std::span<const std::uint8_t> pages() const { return pages_; }

 private:
  std::uint64_t origin_;  // The address of the first word.
  std::shared_ptr<void> storage_;
  Note* notes_;
  std::vector<std::uint8_t> pages_;
  std::vector<const Op*> ops_;
  std::size_t latest_ = 0;  // In ops_.
};

}  // namespace gpusim::check
