#include "sim/analysis/check/quick/claims.h"

#include <cstring>
#include <thread>

#include "sim/analysis/check/shadow/shadow.h"
#include "sim/core/base/cores.h"
#include "sim/core/base/pages.h"

namespace gpusim::check {
namespace {

// Four notes are worked on at once, in the fields of one number. The atomics here are the
// compiler's own, since std::atomic_ref cannot alias notes.
constexpr std::uint32_t kGroupBytes = 4 * kWordBytes;
constexpr std::uint64_t kEachNote = 0x0001'0001'0001'0001;
constexpr std::uint64_t kNumbers = kEachNote * kAccessNumber;
constexpr std::uint64_t kFlags = kEachNote * kNoteFlag;
constexpr std::uint64_t kBytes = ~(kNumbers | kFlags);

/// By count, that many of a group's first bytes.
constexpr auto kFirstBytes = [] {
  std::array<std::uint64_t, kGroupBytes + 1> table{};
  for (unsigned byte = 0; byte < kGroupBytes; ++byte)
    table[byte + 1] = table[byte] | std::uint64_t{1} << (byte / 4 * 16 + 12 + byte % 4);
  return table;
}();

/// The flags of the notes that have any of `bytes`.
constexpr std::uint64_t flags_of(std::uint64_t bytes) {
  return ((bytes >> 12) + 15 * kEachNote) << 7 & kFlags;
}

constexpr std::uint64_t notes_for(std::uint64_t bytes, Note access) {
  return bytes | (flags_of(bytes) >> 11) * access;
}

/// The flags of the notes in which `old` has a lower number than `more`.
constexpr std::uint64_t lower_numbers(std::uint64_t old, std::uint64_t more) {
  return ~((old | kFlags) - (more & kNumbers)) & kFlags;
}

/// Not 0 if `more` adds anything.
constexpr std::uint64_t news_in(std::uint64_t old, std::uint64_t more) {
  return lower_numbers(old, more) | (more & ~kNumbers & ~old);
}

constexpr std::uint64_t merged_notes(std::uint64_t old, std::uint64_t more) {
  const std::uint64_t replaced = (lower_numbers(old, more) >> 11) * kAccessNumber;
  return (old & ~replaced) | (more & (replaced | ~kNumbers));
}

/// Calls `visit(group, its bytes)` for the bytes of a page from `first` up to `end`.
template <class Visit>
[[gnu::always_inline]] inline void each_group(std::uint32_t first, std::uint32_t end, Visit visit) {
  std::size_t group = first / kGroupBytes;
  const std::size_t last = (end - 1) / kGroupBytes;
  const std::uint64_t head = ~kFirstBytes[first % kGroupBytes] & kBytes;
  const std::uint64_t tail = kFirstBytes[(end - 1) % kGroupBytes + 1];
  if (group == last) return visit(group, head & tail);
  visit(group, head);
  while (++group != last) visit(group, kBytes);
  visit(last, tail);
}

/// Calls `visit(page, first, end)` for each page of a range.
template <class Visit>
[[gnu::always_inline]] inline void each_page_of(std::uint64_t offset, std::uint64_t bytes,
                                                Visit visit) {
  constexpr std::uint64_t kPageBytes = AllocationClaims::kPageBytes;
  for (std::uint64_t page = offset / kPageBytes, first = offset % kPageBytes; bytes != 0;
       ++page, first = 0) {
    const std::uint64_t taken = std::min(bytes, kPageBytes - first);
    visit(page, first, first + taken);
    bytes -= taken;
  }
}

}  // namespace

class AllocationClaims::Lock {
 public:
  Lock(Page& page, bool has_threads) : page_(page) {
    while (has_threads && __atomic_exchange_n(&page.is_locked, true, __ATOMIC_ACQUIRE))
      std::this_thread::yield();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { __atomic_store_n(&page_.is_locked, false, __ATOMIC_RELEASE); }

 private:
  Page& page_;
};

AllocationClaims::AllocationClaims(const Allocation& allocation, const SuspectBytes* suspects,
                                   Slabs& slabs, bool has_threads)
    : allocation_(allocation),
      suspects_(suspects),
      slabs_(slabs),
      has_threads_(has_threads),
      origin_(allocation.address - allocation.address % kWordBytes),
      page_count_((allocation.end() - origin_) / kPageBytes + 1),
      storage_(zeroed_table(page_count_ * (sizeof *pages_ + sizeof *touched_), true)),
      pages_(static_cast<Page*>(storage_.get())),
      touched_(reinterpret_cast<std::uint64_t*>(pages_ + page_count_)) {}

bool AllocationClaims::settle_role(Role role) {
  Role earlier = Role::kOpen;
  return role_.compare_exchange_strong(earlier, role) || earlier == role;
}

void AllocationClaims::refuse() const {
  throw Setback{
      has_guesses_ ? Setback::Remedy::kStampAllocation : Setback::Remedy::kAllocationHistories,
      allocation_.address};
}

std::uint64_t AllocationClaims::words_in(std::uint64_t page) const {
  const std::uint64_t bytes = std::min(kPageBytes, allocation_.end() - origin_ - page * kPageBytes);
  return (bytes + kWordBytes - 1) / kWordBytes;
}

AllocationClaims::Group* AllocationClaims::new_notes(std::uint64_t page) {
  if (pages_[page].reads == nullptr && pages_[page].writes == nullptr)
    touched_[touched_count_++] = page;
  const std::size_t size = (words_in(page) + 3) / 4 * sizeof(Group);
  return static_cast<Group*>(std::memset(slabs_.take(size), 0, size));
}

// Most outputs start as filler or zeros, which need no copy.
void AllocationClaims::save(std::uint64_t page) {
  constexpr std::size_t kPeriod = sizeof Allocation::filler;
  const std::uint64_t start = origin_ + page * kPageBytes;
  const std::size_t skipped = std::max(start, allocation_.address) - start;
  const std::size_t size = std::min(kPageBytes, allocation_.end() - start) - skipped;
  const std::byte* bytes = &allocation_.bytes[start + skipped - allocation_.address];
  if (!allocation_.initialized && allocation_.bytes.size() > kLargestEagerFill)
    expect_write({bytes, size});
  const bool repeats =
      size == kPageBytes && std::memcmp(bytes, bytes + kPeriod, size - kPeriod) == 0;
  const std::size_t kept = repeats ? kPeriod : size;
  std::byte* copy = slabs_.take(skipped + kept);
  std::memcpy(copy + skipped, bytes, kept);
  pages_[page].before = copy;
  pages_[page].period = repeats ? kPeriod : kPageBytes;
}

const std::vector<PageNotes>& AllocationClaims::pages(bool of_writes, unsigned threads) {
  constexpr std::size_t kPagesWorthAThread = 256;
  std::optional<std::vector<PageNotes>>& surveyed = surveyed_[of_writes ? 1 : 0];
  if (surveyed) return *surveyed;
  std::vector<PageNotes>& found = surveyed.emplace();
  const std::span touched(touched_, touched_count_);
  std::ranges::sort(touched);
  for (const std::uint64_t number : touched) {
    if (const Group* notes = of_writes ? pages_[number].writes : pages_[number].reads)
      found.push_back({origin_ + number * kPageBytes,
                       {reinterpret_cast<const Note*>(notes), words_in(number)}});
  }
  in_parallel((found.size() + kPagesWorthAThread - 1) / kPagesWorthAThread, threads,
              [&](std::size_t part) {
                const std::span rest = std::span(found).subspan(part * kPagesWorthAThread);
                for (PageNotes& page : rest.first(std::min(rest.size(), kPagesWorthAThread))) {
                  for (std::size_t end = 0;
                       end != page.notes.size() && page.ends.size() != page.ends.capacity();)
                    page.ends.push_back(end += stretch(&page.notes[end], page.notes.size() - end));
                }
              });
  return found;
}

bool AllocationClaims::may_hide_host_writes() {
  return suspects_ != nullptr && suspects_->expects_unseen_writes() &&
         (sorts_ & kPartOfWordSort) != 0 && role_ == Role::kWritten && !pages(false).empty();
}

void AllocationClaims::undo() {
  for (const auto& [start, notes, ends] : pages(true)) {
    const Page& page = pages_[(start - origin_) / kPageBytes];
    for (std::size_t word = 0; word < notes.size(); ++word) {
      for (const unsigned byte : EachLane(bytes_of(notes[word]))) {
        const std::size_t at = word * kWordBytes + byte;
        allocation_.bytes[start + at - allocation_.address] = page.before[at & (page.period - 1U)];
      }
    }
  }
}

// What the launch has written is sound, since the store of a suspect value is a setback too.
void AllocationClaims::check_written(std::uint64_t page, std::uint32_t first,
                                     std::uint32_t end) const {
  const std::uint64_t start = origin_ + page * kPageBytes;
  if (suspects_ == nullptr || !suspects_->any(start + first, end - first)) return;
  const Group* writes = pages_[page].writes;
  each_group(first, end, [&](std::size_t group, std::uint64_t wanted) {
    std::uint64_t written = writes != nullptr ? writes[group] : 0;
    for (std::uint64_t word = start + group * kGroupBytes; (wanted & ~written) != 0;
         word += kWordBytes, wanted >>= 16, written >>= 16) {
      const ByteMask old = bytes_of(~written);
      if (suspects_->may_be_suspect(word, bytes_of(wanted) & old, old)) throw Setback{};
    }
  });
}

[[gnu::always_inline]] inline bool AllocationClaims::are_noted(const Group* notes,
                                                               std::uint32_t first,
                                                               std::uint32_t end, Note access) {
  if (notes == nullptr) return false;
  std::uint64_t news = 0;
  each_group(first, end, [&](std::size_t group, std::uint64_t bytes) {
    news |= news_in(__atomic_load_n(&notes[group], __ATOMIC_RELAXED), notes_for(bytes, access));
  });
  return news == 0;
}

void AllocationClaims::add_read(std::uint64_t number, std::uint32_t first, std::uint32_t end,
                                Note access, Own own) {
  Page& page = pages_[number];
  const Lock lock(page, has_threads_);
  check_written(number, first, end);
  if (page.reads == nullptr) __atomic_store_n(&page.reads, new_notes(number), __ATOMIC_RELEASE);
  Group* const reads = page.reads;
  const Group* const writes = own != Own::kUnchecked ? page.writes : nullptr;
  if (own == Own::kUnknown) access |= kNoteFlag;
  const std::uint64_t others = own == Own::kNothing ? kBytes : 0;
  std::uint64_t conflicts = 0;
  each_group(first, end, [&](std::size_t group, std::uint64_t bytes) {
    const std::uint64_t old = reads[group];
    std::uint64_t notes = merged_notes(old, notes_for(bytes, access));
    if (others != 0) notes |= flags_of(old & bytes);
    if (writes != nullptr)
      conflicts |= (writes[group] & bytes) | (flags_of(writes[group] & notes & kBytes) & notes);
    // A refused claim must not look like one that was made.
    if (conflicts == 0) __atomic_store_n(&reads[group], notes, __ATOMIC_RELAXED);
  });
  if (conflicts != 0) refuse();
}

void AllocationClaims::note_input(std::uint64_t offset, std::uint64_t elements,
                                  std::uint32_t element_bytes, Note access) {
  Page& page = pages_[offset / kPageBytes];
  const Lock lock(page, has_threads_);
  if (page.reads == nullptr)
    __atomic_store_n(&page.reads, new_notes(offset / kPageBytes), __ATOMIC_RELEASE);
  Group* const reads = page.reads;
  for (std::uint64_t rest = elements; rest != 0; rest &= rest + (rest & -rest)) {
    const unsigned lowest = std::countr_zero(rest);
    const std::uint32_t first = offset % kPageBytes + lowest * element_bytes;
    const std::uint32_t end = first + std::countr_one(rest >> lowest) * element_bytes;
    each_group(first, end, [&](std::size_t group, std::uint64_t bytes) {
      const std::uint64_t notes = merged_notes(reads[group], notes_for(bytes, access | kNoteFlag));
      __atomic_store_n(&reads[group], notes, __ATOMIC_RELAXED);
    });
  }
}

void AllocationClaims::add_write(std::uint64_t number, std::uint32_t first, std::uint32_t end,
                                 Note access, Own own) {
  Page& page = pages_[number];
  const Lock lock(page, has_threads_);
  const bool is_atomic = (access & kNoteFlag) != 0;
  if (is_atomic) check_written(number, first, end);
  if (page.writes == nullptr) {
    if (!settle_role(Role::kWritten))
      throw Setback{Setback::Remedy::kClaimReads, allocation_.address};
    save(number);
    __atomic_store_n(&page.writes, new_notes(number), __ATOMIC_RELEASE);
  }
  Group* const writes = page.writes;
  const Group* const reads = page.reads;
  const bool is_checked = own != Own::kUnchecked && own != Own::kWritten;
  std::uint64_t conflicts = 0;
  each_group(first, end, [&](std::size_t group, std::uint64_t bytes) {
    const std::uint64_t old = writes[group];
    std::uint64_t notes = notes_for(bytes, access);
    if (old != 0 && is_checked) {
      conflicts |= flags_of(old & kBytes) & flags_of(bytes) & (old ^ notes);
      conflicts |= is_atomic ? 0 : old & bytes;
    }
    if (old != 0) notes = merged_notes(old, notes);
    if (reads != nullptr && is_checked) {
      const std::uint64_t read = flags_of(reads[group] & bytes);
      conflicts |= own == Own::kRead ? read & reads[group] : read;
    }
    if (conflicts == 0) __atomic_store_n(&writes[group], notes, __ATOMIC_RELAXED);
  });
  if (conflicts != 0) refuse();
}

void AllocationClaims::read(std::uint64_t offset, std::uint64_t bytes, Note access, Own own) {
  if (own == Own::kWritten) return;
  const Note made = own == Own::kRead || own == Own::kUnchecked ? access : access | kNoteFlag;
  each_page_of(offset, bytes, [&](std::uint64_t page, std::uint32_t first, std::uint32_t end) {
    if (!are_noted(__atomic_load_n(&pages_[page].reads, __ATOMIC_ACQUIRE), first, end, made))
      add_read(page, first, end, access, own);
  });
}

void AllocationClaims::read_lanes(const Access& lanes, std::uint32_t bytes, Note access) {
  const std::uint64_t base = lanes.base.address - origin_;
  // Without a branch, the lanes' cache misses overlap.
  static constexpr Group kNone = 0;
  LaneMask new_lanes = 0;
  for (const unsigned lane : EachLane(lanes.lanes)) {
    const std::uint64_t offset = base + lanes.offsets[lane];
    const Group* notes = __atomic_load_n(&pages_[offset / kPageBytes].reads, __ATOMIC_ACQUIRE);
    const std::uint32_t first = offset % kGroupBytes;
    const Group* group = notes != nullptr && first + bytes <= kGroupBytes
                             ? &notes[offset % kPageBytes / kGroupBytes]
                             : &kNone;
    const std::uint64_t wanted =
        kFirstBytes[std::min(first + bytes, kGroupBytes)] & ~kFirstBytes[first];
    const std::uint64_t news =
        news_in(__atomic_load_n(group, __ATOMIC_RELAXED), notes_for(wanted, access | kNoteFlag));
    new_lanes |= static_cast<LaneMask>(news != 0) << lane;
  }
  for (const unsigned lane : EachLane(new_lanes))
    read(base + lanes.offsets[lane], bytes, access, Own::kUnknown);
}

void AllocationClaims::write(std::uint64_t offset, std::uint64_t bytes, Note access, Own own) {
  const bool may_be_noted = (access & kNoteFlag) != 0 || own >= Own::kWritten;
  each_page_of(offset, bytes, [&](std::uint64_t page, std::uint32_t first, std::uint32_t end) {
    if (!may_be_noted ||
        !are_noted(__atomic_load_n(&pages_[page].writes, __ATOMIC_ACQUIRE), first, end, access))
      add_write(page, first, end, access, own);
  });
}

AllocationClaims& Claims::of(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  if (const auto known = allocations_.find(allocation.address); known != allocations_.end())
    return known->second;
  SuspectBytes& suspects = suspects_.of(allocation);
  const bool has_any = suspects.any_at_all(allocation.address, allocation.bytes.size());
  return allocations_
      .try_emplace(allocation.address, allocation, has_any ? &suspects : nullptr, slabs_,
                   threads_ > 1)
      .first->second;
}

void Claims::clear_suspects() {
  for (auto& entry : allocations_) {
    const Allocation& allocation = entry.second.allocation();
    SuspectBytes& suspects = suspects_.of(allocation);
    if (!suspects.any_at_all(allocation.address, allocation.bytes.size())) continue;
    const auto clear = [&](std::uint64_t address, std::uint32_t words, Note note) {
      const Run run{0, words, bytes_of(note)};
      if (run.bytes != 0) suspects.clear(address, {&run, 1});
    };
    for (const PageNotes& page : entry.second.pages(true, threads_)) {
      for (std::size_t word = page.each_stretch(clear); word < page.notes.size(); ++word)
        clear(page.address + word * kWordBytes, 1, page.notes[word]);
    }
  }
}

}  // namespace gpusim::check
