// Virtual addresses, which a program reserves and maps to memory itself.
//
//   mapping                                  a load from kFirstVirtual + 8 reads
//   {kFirstVirtual, 2 MiB, target = a}       address a + 8, which lies in an ordinary allocation
//
// Observers see only the target, so two mappings of one allocation race as one would. A multicast
// address has one mapping for each GPU of its team. The table lies in device memory, as a GPU's
// does, so that a copy of that memory has it too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/global_memory.h"

namespace gpusim {

inline constexpr std::uint64_t kFirstVirtual = std::uint64_t{0x1400} << 32;
inline constexpr std::uint64_t kEndVirtual = std::uint64_t{0x1800} << 32;

constexpr bool is_virtual(std::uint64_t address) {
  return address - kFirstVirtual < kEndVirtual - kFirstVirtual;
}

struct Mapping {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t target = 0;         ///< 0 for a member of a team that has bound no memory here.
  std::uint32_t readable_from = 0;  ///< A bit for each GPU.
  std::uint32_t writable_from = 0;
  unsigned device = 0;  ///< The target's.
  bool is_multicast = false;

  std::uint64_t room_at(std::uint64_t at) const { return address + size - at; }
  std::uint64_t target_of(std::uint64_t at) const { return target + (at - address); }
};

/// The mappings must ascend. Any two cover either the same addresses, or none in common.
void set_page_table(GlobalMemory& memory, std::vector<Mapping> mappings);

/// Those that hold `address`. They are good until the table is next set.
std::span<const Mapping> mappings_at(const GlobalMemory& memory, std::uint64_t address);

/// The start of a range, as far as it lies in one allocation.
struct Translation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};
/// A range that does not start in an ordinary mapping stays as it is.
Translation translate(const GlobalMemory& memory, std::uint64_t address, std::uint64_t bytes = 1);

/// Calls `visit(piece, bytes before it)` for each such piece of a range.
template <class Visit>
void each_piece(const GlobalMemory& memory, std::uint64_t address, std::uint64_t bytes,
                Visit visit) {
  for (std::uint64_t done = 0; done < bytes;) {
    const Translation piece = translate(memory, address + done, bytes - done);
    visit(piece, done);
    done += piece.bytes;
  }
}

}  // namespace gpusim
