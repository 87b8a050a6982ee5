#include "sim/analysis/check/quick/input_reads.h"

#include <bit>

#include "sim/core/base/pages.h"

namespace gpusim::check {
namespace {

// These bound its memory.
constexpr std::size_t kMostInputOperations = 128;
constexpr std::size_t kMostInputChunks = 4096;

}  // namespace

[[gnu::noinline]] InputReads::Chunk& InputReads::Bits::add_chunk(std::uint64_t number) {
  return *(chunks[number] = used.emplace_back(number, std::make_unique<Chunk>()).second.get());
}

[[gnu::noinline]] bool InputReads::start(const Request& request, Note note) {
  if (note >= by_note_.size()) by_note_.resize(note + 1);
  Bits& bits = by_note_[note];
  if (bits.chunks != nullptr || operations_ == kMostInputOperations ||
      claims_.origin() % request.bytes != 0)
    return false;
  ++operations_;
  const std::uint64_t elements = (claims_.allocation().end() - claims_.origin()) / request.bytes;
  bits.element_bytes = request.bytes;
  bits.storage = zeroed_table(((elements >> kChunkShift) + 1) * sizeof(Chunk*), true);
  bits.chunks = static_cast<Chunk**>(bits.storage.get());
  return true;
}

bool InputReads::add(const Request& request, const Access& access, Note note) {
  if (request.bytes != request.alignment || 64 * request.bytes > AllocationClaims::kPageBytes)
    return false;
  if ((note >= by_note_.size() || by_note_[note].element_bytes != request.bytes) &&
      !start(request, note))
    return false;
  Bits& bits = by_note_[note];
  const std::size_t chunks_before = bits.used.size();
  const unsigned shift = std::countr_zero(request.bytes);
  const std::uint64_t base = access.base.address - claims_.origin();
  access.each_run([&](LaneRun run) {
    const std::uint64_t first = (base + access.offsets[run.first]) >> shift;
    const std::uint64_t ones = run.is_broadcast ? 1 : ~std::uint64_t{0} >> (64 - run.count);
    bits.word_of(first) |= ones << first % 64;
    if (const std::uint64_t rest = ones >> 1 >> (63 - first % 64); rest != 0)
      bits.word_of(first + 64) |= rest;
  });
  chunks_ += bits.used.size() - chunks_before;
  if (chunks_ > kMostInputChunks) hand_in();
  return true;
}

void InputReads::hand_in(std::uint64_t number, const Chunk& chunk, std::uint32_t element_bytes,
                         Note note) {
  for (std::size_t word = 0; word < chunk.size(); ++word) {
    if (chunk[word] != 0)
      claims_.note_input(((number << kChunkShift) + 64 * word) * element_bytes, chunk[word],
                         element_bytes, note);
  }
}

// A note keeps only the highest number, so the others' bits are left out where it has one.
[[gnu::noinline]] void InputReads::hand_in() {
  Bits* highest = nullptr;
  for (std::size_t note = by_note_.size(); note-- != 0;) {
    Bits& bits = by_note_[note];
    const bool is_below = highest != nullptr && highest->element_bytes == bits.element_bytes;
    for (const auto& [number, chunk] : bits.used) {
      Chunk* const seen = is_below ? &highest->chunk(number) : nullptr;
      for (std::size_t word = 0; is_below && word < chunk->size(); ++word) {
        (*chunk)[word] &= ~(*seen)[word];
        (*seen)[word] |= (*chunk)[word];
      }
      hand_in(number, *chunk, bits.element_bytes, note);
    }
    if (highest == nullptr && !bits.used.empty()) highest = &bits;
  }
  for (Bits& bits : by_note_) {
    for (const auto& entry : bits.used) bits.chunks[entry.first] = nullptr;
    bits.used.clear();
  }
  chunks_ = 0;
}

}  // namespace gpusim::check
