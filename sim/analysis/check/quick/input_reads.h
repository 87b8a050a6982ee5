// One host thread's loads from an allocation that is claimed as an input.
//
// Nothing in the launch can conflict with them, but the ledger must know which operation has read
// which bytes. So each operation sets one bit for each element, with no lock, and the bits become
// notes once many have been set.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/analysis/check/quick/claims.h"

namespace gpusim::check {

class InputReads {
 public:
  explicit InputReads(AllocationClaims& claims) : claims_(claims) {}

  /// False if the access needs a claim of its own.
  bool add(const Request& request, const Access& access, Note note);
  /// Turns all bits into notes.
  void hand_in();

 private:
  static constexpr unsigned kChunkShift = 12;
  using Chunk = std::array<std::uint64_t, (1 << kChunkShift) / 64>;

  /// One operation's.
  struct Bits {
    std::uint32_t element_bytes = 0;
    std::shared_ptr<void> storage;
    Chunk** chunks = nullptr;
    std::vector<std::pair<std::uint64_t, std::unique_ptr<Chunk>>> used;  // With their numbers.

    Chunk& chunk(std::uint64_t number) {
      return chunks[number] != nullptr ? *chunks[number] : add_chunk(number);
    }
    Chunk& add_chunk(std::uint64_t number);
    std::uint64_t& word_of(std::uint64_t element) {
      return chunk(element >> kChunkShift)[element / 64 % std::tuple_size_v<Chunk>];
    }
  };

  bool start(const Request& request, Note note);
  void hand_in(std::uint64_t number, const Chunk& chunk, std::uint32_t element_bytes, Note note);

  AllocationClaims& claims_;
  std::vector<Bits> by_note_;
  std::size_t operations_ = 0;
  std::size_t chunks_ = 0;
};

}  // namespace gpusim::check
