// How each kind of memory instruction comes by its lanes' addresses.
#pragma once

#include <array>
#include <cstdint>

#include "sim/core/machine/access_memory.h"
#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/ordering.h"

namespace gpusim::amd {

enum class Segment : std::uint8_t { kLds, kGlobal, kFlat, kScratch, kBuffer };

/// By the instruction's prefix.
Segment segment_of(const Decoder& in);
WaitQueues wait_queues_of(const Decoder& in, bool returns);

struct AddressOperands {
  Segment segment = Segment::kGlobal;
  Slot low = 0;     ///< Rows, which hold zeros where the instruction names no register.
  Slot high = 0;    ///< For a buffer, of the index.
  Slot scalar = 0;  ///< A base of two words, or a buffer's offset.
  Slot descriptor = 0;
  std::int32_t offset = 0;
  std::uint8_t scale = 1;  ///< Of `low`.
  bool has_base = false;   ///< Then `low` alone is an offset from it.
  bool has_index = false;
  bool is_gfx9 = true;
  bool by_lane = false;  ///< Four times the lane's number is the offset from `scalar`.
};

/// The vector operand is at `vector`, and the scalar ones, if any, are from `scalars` on.
AddressOperands decode_address(Decoder& in, unsigned vector, unsigned scalars, unsigned bytes);

/// Of the addtid forms.
AddressOperands decode_lane_address(Decoder& in);

struct BufferExtent {
  std::uint64_t base;
  std::uint64_t records;
  std::uint32_t stride;
};

/// Of the descriptor that starts at a scalar register.
BufferExtent extent_of(const Warp& warp, Slot descriptor);

class Addresses {
 public:
  /// Of accesses of `bytes`, `extra` bytes past the operands' address.
  Addresses(Warp& warp, const Op& op, const AddressOperands& operands, LaneMask active,
            unsigned bytes, std::int32_t extra = 0);
  Addresses(const Addresses&) = delete;
  Addresses& operator=(const Addresses&) = delete;

  LaneAddresses lanes;
  Space space;
  /// A buffer's range check passes all of the access of these lanes, and some of those lanes'.
  LaneMask whole;
  LaneMask partial = 0;

  /// How many bytes from the lane's address on pass the check. It goes dword by dword.
  unsigned valid_bytes(unsigned lane) const {
    return has_lane(whole, lane) ? bytes_ : has_lane(partial, lane) ? valid_[lane] : 0;
  }

 private:
  void set(unsigned lane, std::uint64_t address) {
    low_[lane] = address;
    high_[lane] = address >> 32;
  }
  void from_base(Warp& warp, const AddressOperands& operands);
  void from_lane_numbers(Warp& warp, const AddressOperands& operands);
  void from_flat_scratch(Warp& warp);
  bool from_raw_buffer(const Warp& warp, std::uint64_t base, std::uint64_t uniform,
                       std::uint32_t records);
  void from_buffer(Warp& warp, const Op& op, const AddressOperands& operands);

  unsigned bytes_;
  alignas(64) std::array<std::uint32_t, kMaxLanes> low_;
  alignas(64) std::array<std::uint32_t, kMaxLanes> high_;
  std::array<std::uint8_t, kMaxLanes> valid_;
};

/// What gfx1250's LDS makes of a misaligned address depends on a mode whose default is unknown.
void warn_of_misaligned_lds(const Warp& warp, const Op& op, const Access& access, unsigned bytes);

/// access_memory(), for `lanes` that may be none, with the fences that a strong access implies.
template <class Body>
void perform(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
             const Request& request, Body&& body) {
  if (lanes == 0) return;
  const bool is_strong = request.ordering.semantics != Semantics::kWeak;
  if (is_strong) before_strong_access(warp, op, request);
  access_memory(warp, op, addresses, lanes, request, body);
  if (is_strong) after_strong_access(warp, op, request);
}

}  // namespace gpusim::amd
