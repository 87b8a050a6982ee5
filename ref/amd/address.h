// From an instruction's operands to the bytes that each lane reaches.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ref/amd/wave.h"

namespace gpusim::ref::amd {

enum class Mode {
  kLds,              ///< A 32-bit vector address.
  kLdsPair,          ///< The same, with two immediates that count elements,
  kLdsPair64,        ///< or runs of 64 elements.
  kLdsByLane,        ///< `addtid`: M0 as the scalar offset, and a dword for each lane.
  kScalarByLane,     ///< The same from a 64-bit scalar address.
  kVector,           ///< Global and flat: a 64-bit vector address.
  kScalarAndVector,  ///< Global and flat: a 64-bit scalar address and a 32-bit vector offset.
  kScratch,          ///< Two 32-bit offsets, which may each be missing.
  kBuffer,           ///< A resource, a scalar offset, and perhaps a vector index and offset.
  kScalar,           ///< `s_load`: a 64-bit address, and perhaps an offset.
};

/// What the instruction itself says.
struct Addressing {
  Chip chip = Chip::kGfx942;
  Mode mode = Mode::kLds;
  unsigned bytes = 4;  ///< Of one access.
  std::int64_t immediate = 0;
  std::int64_t second_immediate = 0;
  bool has_vector_offset = true;  ///< Of kScratch, and kBuffer's `offen`.
  bool has_index = false;         ///< `idxen`
  bool scales_offset = false;     ///< `scale_offset`
  bool is_atomic = false;
  std::uint64_t origin = 0;    ///< The address of the memory's first byte.
  unsigned private_bytes = 0;  ///< In scratch, each lane has that many of the memory to itself.
};

/// The scalar operands: an address or a resource from bit 0 on, and then an offset, which is zero
/// if the instruction has none.
inline constexpr Field kScalarAddress{0, 64}, kScalarOffset{128, 32};

/// The fields of a buffer's resource. One that a GPU lacks has no bits.
struct Resource {
  Field base, stride, stride_scale, records, adds_lane, checks_stride;
};
Resource resource_of(Chip chip);

struct Reach {
  std::size_t offset = 0;  ///< In the memory.
  unsigned bytes = 0;      ///< The first so many pass the range check.
};

/// One for each lane, or two side by side for a pair. Those of a lane that is off are empty.
using Reaches = std::vector<std::optional<Reach>>;

/// Each lane has two dwords of `vectors`: an address, or an offset, or an index and then an offset.
Reaches reach(const Addressing& addressing, Exec exec, Memory& scalars, Memory& vectors);

}  // namespace gpusim::ref::amd
