// Which bytes of one allocation, one block's shared memory or one thread's local memory are
// suspect.
//
// Every access asks that, so a word has just one bit for each of its bytes. Marks are kept only
// once a suspect value has been stored; a suspect byte without one has never been written.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/values/causes.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

class SuspectBytes {
 public:
  /// Consecutive bytes that have the same mark, of 8 bits.
  struct Stretch {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    Mark mark;
  };

  SuspectBytes() = default;
  SuspectBytes(std::uint64_t address, std::uint64_t size, bool unwritten);

  /// A quick test, which may say false of bytes that are all sound.
  bool is_sound() const { return !flips_; }
  bool any(std::uint64_t address, std::uint64_t bytes) const {
    if (!flips_) return false;
    return is_one_word(address, bytes) ? suspect(index_of(address)) != 0
                                       : any_of_range(address, bytes);
  }
  /// For global or shared memory, as is clear() with the same parameters.
  bool any(const Request& request, const Access& access) const {
    return flips_ && any_in_lanes(request, access);
  }
  /// Whether any of its first `size` bytes are. Asking again is quick while nothing changes.
  bool any_at_all(std::uint64_t address, std::uint64_t size);
  /// Whether any of `bytes` in the word at `address` may be, even after catch_up(). Only the word's
  /// `untouched` bytes are looked at.
  bool may_be_suspect(std::uint64_t address, ByteMask bytes, ByteMask untouched) const;
  bool has_marks() const { return marks_ != nullptr; }
  Mark at(std::uint64_t address) const;
  std::vector<Stretch> stretches(std::uint64_t address, std::uint64_t bytes) const;

  /// Of the suspect word at `address`. They have a term, which stays until the word changes.
  Facts facts_at(std::uint64_t address, CauseSets& sets);
  /// Call it once the word's bytes have their marks.
  void set_facts(std::uint64_t address, const Facts& facts) {
    if (marks_) marks_[index_of(address)].facts = facts;
  }

  void clear(std::uint64_t base, std::span<const Run> runs);
  void clear(std::uint64_t address, std::uint64_t bytes) {
    if (!flips_) return;
    if (!is_one_word(address, bytes)) return clear_range(address, bytes);
    flips_[index_of(address)] = at_first_;
  }
  void clear(const Request& request, const Access& access) {
    if (flips_) clear_lanes(request, access);
  }
  void set(const Stretch& stretch, CauseSets& sets);
  /// Adds to what is suspect in one byte.
  void add(std::uint64_t address, Mark mark, CauseSets& sets);
  /// The bytes that come new are as all were at first.
  void grow_to(std::uint64_t size);

  /// From now on, `allocation` may also be written where no check sees it. Drops the marks.
  void expect_unseen_writes(const Allocation& allocation);
  bool expects_unseen_writes() const { return written_unseen_ != nullptr; }
  /// After that, call this before reading: bytes that no longer hold filler have been written.
  void catch_up(std::uint64_t address, std::uint64_t bytes);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  /// Zeros that cost nothing until they are touched.
  template <class T>
  using Zeroed = std::unique_ptr<T[], Free>;  // NOLINT(modernize-avoid-c-arrays)
  template <class T>
  static void regrow(Zeroed<T>& array, std::uint64_t old_count, std::uint64_t count);

  static bool is_one_word(std::uint64_t address, std::uint64_t bytes) {
    return bytes == kWordBytes && address % kWordBytes == 0;
  }
  bool any_in_lanes(const Request& request, const Access& access) const;
  void clear_lanes(const Request& request, const Access& access);
  bool any_of_range(std::uint64_t address, std::uint64_t bytes) const;
  void clear_range(std::uint64_t address, std::uint64_t bytes);
  std::uint64_t index_of(std::uint64_t address) const { return (address - address_) / kWordBytes; }
  ByteMask suspect(std::uint64_t index) const { return flips_[index] ^ at_first_; }
  ByteMask merged(std::uint64_t index, std::uint64_t count) const;
  void clear_words(std::uint64_t index, std::uint64_t count, ByteMask bytes);

  bool borders_on_filler(std::uint64_t offset) const;

  std::uint64_t address_ = 0;
  std::uint64_t words_ = 0;
  ByteMask at_first_ = 0;   // The bytes of each word that were suspect at first.
  Zeroed<ByteMask> flips_;  // How each word differs from that. Null while nothing is suspect.
  Zeroed<Mark> marks_;      // Only the bits of suspect bytes mean anything.
  std::uint64_t clean_bytes_ = 0;  // So many at the start were clean when any_at_all() last looked.
  std::uint32_t seed_ = 0;         // Of the terms of unwritten words.
  const Allocation* written_unseen_ = nullptr;
};

}  // namespace gpusim::check
