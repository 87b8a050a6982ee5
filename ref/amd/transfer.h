// Loads, stores, transposing loads, copies between memory and LDS, and exchanges between lanes.
#pragma once

#include <vector>

#include "ref/amd/address.h"

namespace gpusim::ref::amd {

/// What one lane moves at one address.
struct Payload {
  enum Part { kWhole, kLowHalf, kHighHalf };

  unsigned bytes = 4;
  bool is_signed = false;
  Part part = kWhole;  ///< Of the register: the `d16` forms have one half.

  unsigned registers() const { return (bytes + 3) / 4; }
};

/// Bytes that are out of range read as zero. A `d16` form keeps the register's other half, which a
/// GPU with ECC may clear instead.
void load(Payload payload, Memory& memory, const Reaches& reaches, Memory& registers);
void store(Payload payload, Memory& memory, const Reaches& reaches, Memory& registers);

/// Every lane must be on.
void load_transposed(Chip chip, unsigned element_bits, Memory& memory, const Reaches& reaches,
                     Memory& registers);

/// gfx9's direct-to-LDS loads. `start` is at M0 plus the immediate.
void load_to_lds(Payload payload, Memory& memory, const Reaches& reaches, Place start);

/// gfx1250's asynchronous copies, in either direction.
void copy(Place from, const Reaches& sources, Place to, const Reaches& destinations);

/// Each of these takes and returns a dword for each lane. A lane that is off keeps its `old` one.
using Dwords = std::vector<std::uint32_t>;
struct Exchange {
  Exec exec = 0;
  Dwords data;
  Dwords old;
  unsigned immediate = 0;
};

/// `ds_permute_b32`. Of several lanes that write to one, the highest wins.
Dwords permute(const Exchange& exchange, const Dwords& addresses);
/// `ds_bpermute_b32`, or if `reads_all_lanes`, `ds_bpermute_fi_b32`.
Dwords permute_backwards(const Exchange& exchange, const Dwords& addresses, bool reads_all_lanes);
Dwords swizzle(const Exchange& exchange);

}  // namespace gpusim::ref::amd
