#include "sim/analysis/check/values/suspect_bytes.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "sim/core/base/bytes.h"

namespace gpusim::check {
namespace {

constexpr std::uint32_t kByteBits = 0xFF;
constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
constexpr std::uint64_t kSpareWords = 5;  // See each_lane().
constexpr std::uint64_t kGroup = sizeof Allocation::filler;

constexpr ByteMask byte_at(std::uint64_t address) { return 1 << address % kWordBytes; }

constexpr std::uint32_t bits_of(ByteMask bytes) {
  return ((bytes * 0x0020'4081U) & 0x0101'0101U) * kByteBits;
}

// Calls `visit(address, words, bytes)` for the ragged start, the whole words and the ragged end.
template <class Visit>
void for_each_part(std::uint64_t address, std::uint64_t bytes, Visit visit) {
  const std::uint64_t lead = std::min(bytes, -address % kWordBytes);
  if (lead != 0) visit(address, 1, ((1U << lead) - 1) << address % kWordBytes);
  const std::uint64_t words = (bytes - lead) / kWordBytes;
  if (words != 0) visit(address + lead, words, kWholeWord);
  const std::uint64_t rest = (bytes - lead) % kWordBytes;
  if (rest != 0) visit(address + bytes - rest, 1, (1U << rest) - 1);
}

bool suits_each_lane(const Request& request, const Access& access) {
  return access.is_scattered() && request.bytes == request.alignment &&
         request.bytes <= 4 * kWordBytes;
}

/// Calls `visit(flips, mask)` with the place of four words' flips, and the lane's bytes in them.
template <class Flips, class Visit>
void each_lane(Flips* flips, std::uint64_t start, const Request& request, const Access& access,
               Visit visit) {
  const std::uint32_t mask = request.bytes >= kWordBytes ? 0x0F0F'0F0FU >> (32 - 2 * request.bytes)
                                                         : (1U << request.bytes) - 1;
  const std::uint64_t base = access.base.address - start;
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::uint64_t offset = base + access.offsets[lane];
    visit(flips + offset / kWordBytes, mask << offset % kWordBytes);
  }
}

}  // namespace

template <class T>
void SuspectBytes::regrow(Zeroed<T>& array, std::uint64_t old_count, std::uint64_t count) {
  Zeroed<T> grown(static_cast<T*>(std::calloc(count, sizeof(T))));
  if (!grown) throw std::bad_alloc();
  if (array) std::copy_n(array.get(), old_count, grown.get());
  array = std::move(grown);
}

// Lent memory may start and end anywhere in a word.
SuspectBytes::SuspectBytes(std::uint64_t address, std::uint64_t size, bool unwritten)
    : address_(address - address % kWordBytes),
      words_(size / kWordBytes + kSpareWords),
      at_first_(unwritten ? kWholeWord : 0) {
  if (unwritten) regrow(flips_, 0, words_);
}

void SuspectBytes::grow_to(std::uint64_t size) {
  const std::uint64_t words = size / kWordBytes + kSpareWords;
  if (words <= words_) return;
  if (flips_) regrow(flips_, words_, words);
  if (marks_) regrow(marks_, words_, words);
  words_ = words;
}

ByteMask SuspectBytes::merged(std::uint64_t index, std::uint64_t count) const {
  std::uint64_t eight = 0;
  for (; count >= sizeof eight; count -= sizeof eight, index += sizeof eight) {
    eight |= load_as<std::uint64_t>(reinterpret_cast<const std::byte*>(&flips_[index])) ^
             at_first_ * kEachByte;
  }
  for (; count != 0; --count) eight |= suspect(index++);
  for (const unsigned shift : {32, 16, 8}) eight |= eight >> shift;
  return eight;
}

bool SuspectBytes::any_of_range(std::uint64_t address, std::uint64_t bytes) const {
  if ((address | bytes) % kWordBytes == 0)
    return merged(index_of(address), bytes / kWordBytes) != 0;
  ByteMask found = 0;
  for_each_part(address, bytes, [&](std::uint64_t at, std::uint64_t words, ByteMask part) {
    found |= merged(index_of(at), words) & part;
  });
  return found != 0;
}

bool SuspectBytes::any_in_lanes(const Request& request, const Access& access) const {
  constexpr std::uint32_t kShortHull = 256;
  if (access.pattern != 0 && access.extent < kShortHull &&
      !any_of_range(access.base.address, access.extent + request.bytes))
    return false;
  std::uint32_t found = 0;
  if (suits_each_lane(request, access)) {
    const auto at_first = static_cast<std::uint32_t>(at_first_ * kEachByte);
    each_lane(reinterpret_cast<const std::byte*>(flips_.get()), address_, request, access,
              [&](const std::byte* flips, std::uint32_t mask) {
                found |= (load_as<std::uint32_t>(flips) ^ at_first) & mask;
              });
  } else {
    access.each_run([&](LaneRun run) {
      found |= any(access.address(run.first), run.bytes(request.bytes)) ? 1 : 0;
    });
  }
  return found != 0;
}

void SuspectBytes::clear_lanes(const Request& request, const Access& access) {
  access.each_run([&](LaneRun run) { clear(access.address(run.first), run.bytes(request.bytes)); });
}

bool SuspectBytes::any_at_all(std::uint64_t address, std::uint64_t size) {
  constexpr std::uint64_t kStep = 256;
  if (!flips_) return false;
  for (; clean_bytes_ < size; clean_bytes_ += kStep) {
    if (any_of_range(address + clean_bytes_, std::min(kStep, size - clean_bytes_))) return true;
  }
  flips_ = nullptr;
  marks_ = nullptr;
  at_first_ = clean_bytes_ = 0;
  return false;
}

bool SuspectBytes::may_be_suspect(std::uint64_t address, ByteMask bytes, ByteMask untouched) const {
  if (bytes == 0 || !flips_ || (suspect(index_of(address)) & bytes) == 0) return false;
  if (written_unseen_ == nullptr || marks_ || written_unseen_->address % kWordBytes != 0)
    return true;
  const Allocation& allocation = *written_unseen_;
  for (const unsigned byte : EachLane(suspect(index_of(address)) & untouched)) {
    const std::uint64_t offset = address + byte - allocation.address;
    if (offset < allocation.bytes.size() &&
        allocation.bytes[offset] !=
            static_cast<std::byte>(allocation.filler >> offset % kGroup * 8))
      return false;
  }
  return true;
}

Mark SuspectBytes::at(std::uint64_t address) const {
  const std::uint64_t index = index_of(address);
  if (!flips_ || (suspect(index) & byte_at(address)) == 0) return {};
  const std::uint32_t bits =
      marks_ ? marks_[index].bits >> address % kWordBytes * 8 & kByteBits : 0;
  return bits != 0 ? Mark{bits, marks_[index].causes} : Mark{kByteBits};
}

Facts SuspectBytes::facts_at(std::uint64_t address, CauseSets& sets) {
  const std::uint64_t index = index_of(address);
  const std::uint32_t bits = marks_ ? marks_[index].bits & bits_of(suspect(index)) : 0;
  if (bits == 0) {
    if (seed_ == 0) seed_ = sets.new_term();
    return {static_cast<std::uint32_t>(splitmix64(seed_, index << kWordBytes | suspect(index)))};
  }
  Mark& word = marks_[index];
  // Some of its bytes may have been overwritten since.
  if (word.bits != bits || word.facts.term == 0) word = {bits, word.causes, {sets.new_term()}};
  return word.facts;
}

std::vector<SuspectBytes::Stretch> SuspectBytes::stretches(std::uint64_t address,
                                                           std::uint64_t bytes) const {
  constexpr std::uint64_t kStride = 64;
  std::vector<Stretch> found;
  const std::uint64_t end = flips_ ? address + bytes : address;
  for (std::uint64_t step = 0; address < end; address += step) {
    step = std::min(kStride - address % kStride, end - address);
    if (!any(address, step)) continue;
    const std::uint64_t index = index_of(address);
    const bool whole_word = address % kWordBytes == 0 && step >= kWordBytes &&
                            suspect(index) == kWholeWord &&
                            (!marks_ || marks_[index].bits == 0 || marks_[index].bits == ~0U);
    step = whole_word ? kWordBytes : 1;
    const Mark mark = at(address);
    if (mark.bits == 0) continue;
    Stretch* last = found.empty() ? nullptr : &found.back();
    if (last != nullptr && last->address + last->bytes == address && last->mark.bits == mark.bits &&
        last->mark.causes == mark.causes) {
      last->bytes += step;
    } else {
      found.push_back({address, step, mark});
    }
  }
  return found;
}

void SuspectBytes::clear_words(std::uint64_t index, std::uint64_t count, ByteMask bytes) {
  if (bytes == kWholeWord) return void(std::fill_n(&flips_[index], count, at_first_));
  std::for_each_n(&flips_[index], count, [bytes, clean = at_first_ & bytes](ByteMask& word) {
    word = (word & ~bytes) | clean;
  });
}

void SuspectBytes::clear(std::uint64_t base, std::span<const Run> runs) {
  if (!flips_) return;
  for (const Run& run : runs) clear_words(index_of(base) + run.word, run.count, run.bytes);
}

void SuspectBytes::clear_range(std::uint64_t address, std::uint64_t bytes) {
  if ((address | bytes) % kWordBytes == 0)
    return clear_words(index_of(address), bytes / kWordBytes, kWholeWord);
  for_each_part(address, bytes, [&](std::uint64_t at, std::uint64_t words, ByteMask part) {
    clear_words(index_of(at), words, part);
  });
}

void SuspectBytes::set(const Stretch& stretch, CauseSets& sets) {
  if (stretch.mark.bits == 0) return clear(stretch.address, stretch.bytes);
  const Causes causes = stretch.mark.causes;
  clean_bytes_ = 0;
  if (!flips_) regrow(flips_, 0, words_);
  if (!marks_ && causes != kNoCauses) regrow(marks_, 0, words_);
  const std::uint32_t bits = causes == kNoCauses ? 0 : stretch.mark.bits * 0x0101'0101U;
  for_each_part(stretch.address, stretch.bytes,
                [&](std::uint64_t at, std::uint64_t words, ByteMask part) {
                  for (std::uint64_t index = index_of(at); words-- != 0; ++index) {
                    if (marks_) {
                      Mark& word = marks_[index];
                      const std::uint32_t kept = word.bits & bits_of(suspect(index) & ~part);
                      word = {kept | (bits & bits_of(part)),
                              sets.join(kept != 0 ? word.causes : kNoCauses, causes)};
                    }
                    flips_[index] = (suspect(index) | part) ^ at_first_;
                  }
                });
}

void SuspectBytes::add(std::uint64_t address, Mark mark, CauseSets& sets) {
  const Mark old = at(address);
  set({address, 1, {old.bits | mark.bits, sets.join(old.causes, mark.causes)}}, sets);
}

void SuspectBytes::expect_unseen_writes(const Allocation& allocation) {
  marks_ = nullptr;
  written_unseen_ = &allocation;
}

// Whether the word at `offset` holds filler, as does its neighbour in the next group of eight bytes
// if it has one.
bool SuspectBytes::borders_on_filler(std::uint64_t offset) const {
  const Allocation& allocation = *written_unseen_;
  const auto is_inside = [&](std::uint64_t at) {
    return at < allocation.bytes.size() && allocation.bytes.size() - at >= kWordBytes;
  };
  const auto holds_filler = [&](std::uint64_t at) {
    return load_as<std::uint32_t>(&allocation.bytes[at]) ==
           static_cast<std::uint32_t>(allocation.filler >> at % kGroup * 8);
  };
  const std::uint64_t neighbour = offset % kGroup == 0 ? offset - kWordBytes : offset + kWordBytes;
  return is_inside(offset) && holds_filler(offset) &&
         (!is_inside(neighbour) || holds_filler(neighbour));
}

// Eight bytes at a time, because written data may well equal fewer bytes of filler. Mapped memory's
// is rarer, so there a word at the edge of what was written may pair up with its other neighbour.
void SuspectBytes::catch_up(std::uint64_t address, std::uint64_t bytes) {
  if (written_unseen_ == nullptr) return;
  const Allocation& allocation = *written_unseen_;
  const std::uint64_t end = address + bytes - allocation.address;
  for (std::uint64_t offset = (address - allocation.address) / kGroup * kGroup; offset < end;
       offset += kGroup) {
    const std::uint64_t first = allocation.address + offset;
    const std::uint64_t count = std::min(kGroup, allocation.bytes.size() - offset);
    if (!any(first, count)) continue;
    std::uint64_t changed = allocation.filler;
    std::memcpy(&changed, &allocation.bytes[offset], count);
    changed ^= allocation.filler;
    const auto is_unwritten = [&](unsigned byte) {
      const Mark mark = at(first + byte);
      return mark.bits != 0 && mark.causes == kNoCauses;
    };
    bool was_written = false;
    for (unsigned byte = 0; byte < count && !was_written; ++byte)
      was_written = (changed >> 8 * byte & kByteBits) != 0 && is_unwritten(byte);
    for (unsigned word = 0; was_written && word < count; word += kWordBytes) {
      if (allocation.is_mapped() && borders_on_filler(offset + word)) continue;
      const std::uint64_t size = std::min<std::uint64_t>(kWordBytes, count - word);
      if (!marks_) clear(first + word, size);
      for (unsigned byte = word; marks_ && byte < word + size; ++byte) {
        if (is_unwritten(byte)) clear(first + byte, 1);
      }
    }
  }
}

}  // namespace gpusim::check
