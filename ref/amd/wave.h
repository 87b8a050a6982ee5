// What the models of AMD's instructions have in common.
//
// Registers are a Memory too: a lane's registers lie side by side, and lane follows lane.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ref/memory.h"

namespace gpusim::ref::amd {

enum class Chip { kGfx942, kGfx950, kGfx1250 };

constexpr unsigned lanes_of(Chip chip) { return chip == Chip::kGfx1250 ? 32 : 64; }

/// A bit for each lane.
using Exec = std::uint64_t;

constexpr bool is_on(Exec exec, std::size_t lane) { return (exec >> lane & 1) != 0; }

/// Up to 64 bits of a descriptor, or an element that need not be whole bytes.
struct Field {
  std::size_t first = 0;
  unsigned bits = 0;

  std::uint64_t get(Place start) const;
  void set(Place start, std::uint64_t value) const;
};

}  // namespace gpusim::ref::amd
