// Which bytes of global memory a launch has read and written, for all its host threads together.
//
// A block *claims* bytes before it touches them. Any number may read the same ones, or update them
// by atomics, but what a block writes is its own. A claim that breaks this rule throws a Setback,
// whichever of the two comes first, so the outcome does not depend on the threads' timing, and no
// thread ever sees a racing value.
#pragma once

#include <algorithm>
#include <atomic>
#include <boost/container/static_vector.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sim/analysis/check/quick/plan.h"
#include "sim/analysis/check/quick/slabs.h"
#include "sim/analysis/check/values/suspect_allocations.h"

namespace gpusim::check {

/// A word has one note for its reads, and one for its writes. From the top: the bytes, a flag, and
/// the highest CodeGraph::access_number() of those that have touched it.
using Note = std::uint16_t;
inline constexpr Note kAccessNumber = (1 << 11) - 1;
/// Of reads, that they may have come from several blocks. Of writes, that they are atomic.
inline constexpr Note kNoteFlag = 1 << 11;
constexpr ByteMask bytes_of(Note note) { return note >> 12; }

/// Bits for the sorts of access that an allocation has had.
enum Sort : std::uint8_t { kPlainSort = 1, kStrongSort = 2, kPartOfWordSort = 4 };

/// What the claiming block knows itself to have done to the bytes.
enum class Own : std::uint8_t {
  kUnknown,
  kNothing,
  kRead,
  kWritten,
  kUnchecked,  ///< Histories judge the access, and the claim only notes it.
};

struct PageNotes {
  std::uint64_t address = 0;
  std::span<const Note> notes;
  /// Where the first few stretches of equal notes end.
  boost::container::static_vector<std::uint16_t, 12> ends;

  /// Calls `visit(address, words, note)` for those. Returns the words that they hold.
  template <class Visit>
  std::size_t each_stretch(Visit visit) const {
    std::size_t first = 0;
    for (const std::size_t end : ends) {
      visit(address + first * kWordBytes, end - first, notes[first]);
      first = end;
    }
    return first;
  }
};

class AllocationClaims {
 public:
  static constexpr std::uint64_t kPageBytes = 4096;

  /// `suspects` is null if no byte is. They must not change while claims are made.
  AllocationClaims(const Allocation& allocation, const SuspectBytes* suspects, Slabs& slabs,
                   bool has_threads);

  const Allocation& allocation() const { return allocation_; }
  /// Offsets count from here: the start of the allocation's first word.
  std::uint64_t origin() const { return origin_; }

  // `access` is a note without bytes. These two also refuse to read what may be unwritten.
  void read(std::uint64_t offset, std::uint64_t bytes, Note access, Own own);
  void write(std::uint64_t offset, std::uint64_t bytes, Note access, Own own);
  /// The same as read() with Own::kUnknown, for each of the lanes.
  void read_lanes(const Access& lanes, std::uint32_t bytes, Note access);

  /// Claims all of it for reading, unless some may be unwritten or has been claimed for writing.
  /// Reads then need notes only for the ledger's sake, and can get them later.
  bool claim_as_input() { return suspects_ == nullptr && settle_role(Role::kInput); }
  /// Notes reads of an input: `elements` has a bit for each of 64, from `offset` on, in one page.
  void note_input(std::uint64_t offset, std::uint64_t elements, std::uint32_t element_bytes,
                  Note access);

  /// Comes before a block leaves out stamps. A conflict may then be with its own accesses.
  void note_guess() { has_guesses_ = true; }
  [[noreturn]] void refuse() const;
  void add_sorts(unsigned sorts) { sorts_ |= sorts; }

  // For when no thread makes claims any more.
  /// Whether a note may stand for a plain and a strong access to different bytes of its word.
  bool may_mix_in_words() const { return sorts_ == (kPlainSort | kStrongSort | kPartOfWordSort); }
  /// Whether it may have overwritten the only bytes which showed that the host wrote their word.
  /// The full pass notes that at the load; see SuspectBytes::catch_up().
  bool may_hide_host_writes();
  /// The pages that have notes, in ascending order. Finds their stretches on up to `threads`.
  const std::vector<PageNotes>& pages(bool of_writes, unsigned threads = 1);
  /// Puts back the bytes that were written, and no others: the host may be using those.
  void undo();

 private:
  using Group [[gnu::may_alias]] = std::uint64_t;  // The notes of four words.

  // Notes change only under the lock. They only grow, so a look without it can show a claim to be
  // made already.
  struct Page {
    Group* reads;
    Group* writes;
    const std::byte* before;  // What it held at its first write.
    std::uint16_t period;     // After so many bytes `before` repeats.
    bool is_locked;
  };

  class Lock;
  enum class Role : std::uint8_t { kOpen, kInput, kWritten };

  bool settle_role(Role role);

  static bool are_noted(const Group* notes, std::uint32_t first, std::uint32_t end, Note access);
  std::uint64_t words_in(std::uint64_t page) const;
  Group* new_notes(std::uint64_t page);
  void save(std::uint64_t page);
  void add_read(std::uint64_t number, std::uint32_t first, std::uint32_t end, Note access, Own own);
  void add_write(std::uint64_t number, std::uint32_t first, std::uint32_t end, Note access,
                 Own own);
  void check_written(std::uint64_t page, std::uint32_t first, std::uint32_t end) const;

  const Allocation& allocation_;
  const SuspectBytes* suspects_;
  Slabs& slabs_;
  bool has_threads_;
  std::uint64_t origin_;
  std::uint64_t page_count_;
  std::shared_ptr<void> storage_;
  Page* pages_;
  std::atomic<Role> role_ = Role::kOpen;
  std::atomic<bool> has_guesses_ = false;
  std::atomic<unsigned> sorts_ = 0;
  std::uint64_t* touched_;  // The pages with notes.
  std::atomic<std::size_t> touched_count_ = 0;
  std::array<std::optional<std::vector<PageNotes>>, 2> surveyed_;  // Of reads, and of writes.
};

class Claims {
 public:
  Claims(SuspectAllocations& suspects, Slabs& slabs, unsigned threads)
      : suspects_(suspects), slabs_(slabs), threads_(threads) {}
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() { slabs_.free_all(); }

  unsigned threads() const { return threads_; }
  /// For any thread.
  AllocationClaims& of(const Allocation& allocation);

  // For when no thread makes claims any more.
  std::map<std::uint64_t, AllocationClaims>& all() { return allocations_; }
  /// What was written is no longer suspect.
  void clear_suspects();

 private:
  SuspectAllocations& suspects_;
  Slabs& slabs_;
  unsigned threads_;
  std::mutex mutex_;
  std::map<std::uint64_t, AllocationClaims> allocations_;  // By address.
};

}  // namespace gpusim::check
