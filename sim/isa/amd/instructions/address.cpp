#include "sim/isa/amd/instructions/address.h"

#include <algorithm>
#include <bit>

#include "sim/core/machine/block.h"

namespace gpusim::amd {
namespace {

using Kind = Operand::Kind;
using Use = Decoder::Use;

bool is_absent(Decoder& in, unsigned index) {
  return index >= in.operand_count() || in.operand(index).kind == Kind::kOff ||
         in.operand(index).kind == Kind::kNull;
}

void decode_buffer(Decoder& in, unsigned vector, unsigned scalars, AddressOperands& operands) {
  operands.has_index = in.has("idxen");
  const bool has_offset = in.has("offen");
  if (operands.has_index || has_offset) {
    const Slot first = in.vector(vector, operands.has_index && has_offset ? 2 : 1, Use::kAddress);
    if (operands.has_index) operands.high = first;
    if (has_offset) operands.low = first + (operands.has_index ? in.width() : 0);
  } else if (in.operand(vector).kind != Kind::kOff) {
    in.reject("an address register needs offen or idxen");
  }
  operands.descriptor = in.read_scalar(scalars, 4);
  operands.scalar = in.read_scalar(scalars + 1);
}

constexpr std::uint64_t kMostRecords = (std::uint64_t{1} << 45) - 1;  ///< On gfx1250.

struct Buffer {
  std::uint64_t base;
  std::uint64_t records;
  std::uint32_t stride;
  bool is_swizzled;
  bool adds_lane = false;
  bool checks_stride = false;
};

Buffer read_buffer(const Warp& warp, const AddressOperands& operands) {
  const std::uint64_t low = scalar64(warp, operands.descriptor);
  const std::uint64_t high = scalar64(warp, operands.descriptor + 2);
  const auto bits = [](std::uint64_t word, unsigned first, unsigned count) {
    return word >> first & first_lanes(count);
  };
  if (operands.is_gfx9) {
    return {bits(low, 0, 48), bits(high, 0, 32), static_cast<std::uint32_t>(bits(low, 48, 14)),
            bits(low, 63, 1) != 0, bits(high, 55, 1) != 0};
  }
  constexpr std::array<std::uint32_t, 4> kStrideScales{1, 4, 8, 32};
  return {
      .base = bits(low, 0, 57),
      .records = bits(low, 57, 7) | bits(high, 0, 38) << 7,
      .stride = static_cast<std::uint32_t>(bits(high, 44, 14)) * kStrideScales[bits(high, 58, 2)],
      .is_swizzled = bits(high, 60, 1) != 0,
      .checks_stride = bits(high, 61, 1) != 0};
}

/// The whole dwords of an access at `offset` that end by `limit`.
unsigned passing_bytes(std::uint64_t offset, unsigned bytes, std::uint64_t limit) {
  if (offset + bytes <= limit) return bytes;
  return offset >= limit ? 0 : (limit - offset) / 4 * 4;
}

}  // namespace

Segment segment_of(const Decoder& in) {
  const std::string& name = in.name();
  if (name.starts_with("ds_")) return Segment::kLds;
  if (name.starts_with("flat_")) return Segment::kFlat;
  if (name.starts_with("scratch_")) return Segment::kScratch;
  return name.starts_with("buffer_") ? Segment::kBuffer : Segment::kGlobal;
}

WaitQueues wait_queues_of(const Decoder& in, bool returns) {
  const Segment segment = segment_of(in);
  if (segment == Segment::kLds) return kLds;
  if (in.is_gfx9()) return segment == Segment::kFlat ? kFlat : kVectorMemory;
  return (returns ? kVectorMemory : kStores) | (segment == Segment::kFlat ? kLds : 0);
}

namespace {

/// Marks all that is bound while it lives as part of an address, scalar bases and descriptors too.
class AddressScope {
 public:
  explicit AddressScope(Decoder& in) : in_(in), first_(in.uses().size()) {}
  AddressScope(const AddressScope&) = delete;
  AddressScope& operator=(const AddressScope&) = delete;
  ~AddressScope() {
    for (RegisterUse& use : in_.uses().subspan(first_)) use.is_address = true;
  }

 private:
  Decoder& in_;
  std::size_t first_;
};

}  // namespace

AddressOperands decode_address(Decoder& in, unsigned vector, unsigned scalars, unsigned bytes) {
  const AddressScope scope(in);
  const Slot zeros = in.row_constant(0);
  AddressOperands operands{.segment = segment_of(in),
                           .low = zeros,
                           .high = zeros,
                           .scalar = in.scalar_constant(0),
                           .offset = static_cast<std::int32_t>(in.number("offset")),
                           .is_gfx9 = in.is_gfx9()};
  if (operands.segment == Segment::kBuffer) {
    decode_buffer(in, vector, scalars, operands);
  } else if (operands.segment == Segment::kLds) {
    operands.low = in.vector(vector, 1, Use::kAddress);
  } else {
    const bool is_scratch = operands.segment == Segment::kScratch;
    if (!in.is_gfx9() && in.has("scale_offset")) operands.scale = bytes;
    operands.has_base = is_scratch || !is_absent(in, scalars);
    if (!is_absent(in, scalars)) operands.scalar = in.read_scalar(scalars, is_scratch ? 1 : 2);
    if (is_scratch && is_absent(in, vector)) return operands;
    operands.low = in.vector(vector, operands.has_base ? 1 : 2, Use::kAddress);
    if (!operands.has_base) operands.high = operands.low + in.width();
  }
  return operands;
}

AddressOperands decode_lane_address(Decoder& in) {
  const AddressScope scope(in);
  const Segment segment = segment_of(in);
  return {.segment = segment,
          .scalar = segment == Segment::kLds ? in.bind_scalar(kM0, 1, Use::kAddress)
                                             : in.read_scalar(1, 2),
          .offset = static_cast<std::int32_t>(in.number("offset")),
          .is_gfx9 = in.is_gfx9(),
          .by_lane = true};
}

BufferExtent extent_of(const Warp& warp, Slot descriptor) {
  const Buffer buffer =
      read_buffer(warp, {.descriptor = descriptor, .is_gfx9 = warp.width() == wave_size(kGfx942)});
  return {buffer.base, buffer.records, buffer.stride};
}

Addresses::Addresses(Warp& warp, const Op& op, const AddressOperands& operands, LaneMask active,
                     unsigned bytes, std::int32_t extra)
    : lanes{warp.row(operands.low), warp.row(operands.high), std::int64_t{operands.offset} + extra},
      whole(active),
      bytes_(bytes) {
  constexpr std::array kSpaces{Space::kShared, Space::kGlobal, Space::kGeneric, Space::kLocal,
                               Space::kGlobal};
  space = kSpaces[static_cast<int>(operands.segment)];
  if (operands.segment == Segment::kBuffer) from_buffer(warp, op, operands);
  if (operands.has_base) from_base(warp, operands);
  if (operands.by_lane) from_lane_numbers(warp, operands);
  if (operands.segment == Segment::kFlat && !operands.is_gfx9) from_flat_scratch(warp);
  if (space == Space::kShared || space == Space::kLocal) lanes.high = nullptr;
  // The machine keeps a block's rank in the address.
  if (space == Space::kShared) lanes.offset += shared_address(warp.block().rank(), 0);
}

void Addresses::from_base(Warp& warp, const AddressOperands& operands) {
  const std::uint64_t base = scalar64(warp, operands.scalar);
  const std::uint32_t* offsets = lanes.low;
  // gfx1250's offsets have a sign.
  const std::uint64_t extension = operands.is_gfx9 ? 0xFFFFFFFF : ~std::uint64_t{0};
  for (unsigned lane = 0, width = warp.width(); lane < width; ++lane) {
    set(lane, base + (std::int64_t{static_cast<std::int32_t>(offsets[lane])} & extension) *
                         operands.scale);
  }
  lanes = {low_.data(), high_.data(), lanes.offset};
}

void Addresses::from_lane_numbers(Warp& warp, const AddressOperands& operands) {
  const unsigned bits = space != Space::kShared ? 64 : operands.is_gfx9 ? 16 : 20;
  const std::uint64_t base = scalar64(warp, operands.scalar) & first_lanes(bits);
  for (unsigned lane = 0; lane < warp.width(); ++lane) set(lane, base + 4 * lane);
  lanes = {low_.data(), high_.data(), lanes.offset};
}

/// A flat address of scratch has its lane in it. One of another lane's is left as it is, and wild.
void Addresses::from_flat_scratch(Warp& warp) {
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    const std::uint64_t address = lanes[lane];
    const std::uint64_t own = kFlatScratchBase + (std::uint64_t{lane} << 52);
    const bool is_lds = in_window(address, kSharedWindow);
    set(lane, in_window(address, own)
                  ? address - own + kLocalWindow
                  : address + (is_lds ? shared_address(warp.block().rank(), 0) : 0));
  }
  lanes = {low_.data(), high_.data()};
}

/// The usual case of from_buffer(), in loops that vectorise: each access lies wholly within the
/// range, or starts beyond it whether or not `uniform` counts. Returns false if one does not.
bool Addresses::from_raw_buffer(const Warp& warp, std::uint64_t base, std::uint64_t uniform,
                                std::uint32_t records) {
  if (uniform + bytes_ > records) return false;
  const auto last = static_cast<std::uint32_t>(records - uniform - bytes_);
  const auto offset = static_cast<std::uint32_t>(lanes.offset);
  const std::uint64_t start = base + uniform;
  LaneMask inside = 0;
  LaneMask beyond = 0;
  for (std::size_t first = 0; first < warp.width(); first += kLaneBits.size()) {
    const std::uint32_t* own = lanes.low + first;
    inside |= lanes_where([&](std::size_t i) { return own[i] + offset <= last; }) << first;
    beyond |= lanes_where([&](std::size_t i) { return own[i] + offset >= records; }) << first;
  }
  if ((whole & ~inside & ~beyond) != 0) return false;
  whole &= inside;
  for (unsigned lane = 0, width = warp.width(); lane < width; ++lane) {
    const std::uint32_t own = lanes.low[lane] + offset;
    low_[lane] = static_cast<std::uint32_t>(start) + own;
    high_[lane] = static_cast<std::uint32_t>(start >> 32) + (low_[lane] < own ? 1 : 0);
  }
  lanes = {low_.data(), high_.data()};
  return true;
}

void Addresses::from_buffer(Warp& warp, const Op& op, const AddressOperands& operands) {
  const Buffer buffer = read_buffer(warp, operands);
  if (buffer.is_swizzled) warp.unsupported(op, "swizzled buffers");
  const std::uint64_t uniform = scalar(warp, operands.scalar);
  const bool is_raw = operands.is_gfx9 && !operands.has_index && !buffer.adds_lane;
  if (is_raw && from_raw_buffer(warp, buffer.base, uniform, buffer.records)) return;
  const LaneMask active = std::exchange(whole, 0);
  LaneMask disputed = 0;
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    const std::uint64_t index = std::uint64_t{lanes.high[lane]} + (buffer.adds_lane ? lane : 0);
    const std::uint64_t own = lanes.low[lane] + lanes.offset;
    const std::uint64_t offset =
        (operands.is_gfx9 ? static_cast<std::uint32_t>(own) : own) + uniform;
    set(lane, buffer.base + index * buffer.stride + offset);
    unsigned valid = passing_bytes(offset + index * buffer.stride, bytes_, buffer.records);
    if (!operands.is_gfx9) {
      if (buffer.checks_stride)
        valid = std::min(valid, passing_bytes(offset, bytes_, buffer.stride));
      const bool ends_there =
          valid != 0 && offset + index * buffer.stride + valid == buffer.records;
      if (ends_there || (valid != bytes_ && buffer.records == kMostRecords))
        disputed |= lane_bit(lane);
    } else if (operands.has_index ? buffer.stride != 0 : buffer.adds_lane) {
      valid = !operands.has_index || index < buffer.records ? bytes_ : 0;
    } else if (valid != bytes_ && offset - uniform + valid < buffer.records &&
               (uniform != 0 || bytes_ >= 4)) {
      disputed |= lane_bit(lane);
    }
    (valid == bytes_ ? whole : partial) |= valid != 0 ? lane_bit(lane) & active : 0;
    valid_[lane] = valid;
  }
  lanes = {low_.data(), high_.data()};
  if ((disputed & active) == 0) return;
  warn_unverified(
      warp, op, disputed & active,
      operands.is_gfx9
          ? "a buffer's range check counts soffset and the end of each dword, as "
            "measured on gfx950; AMD's manuals count neither"
          : "an access may end exactly at a buffer's num_records, and all ones there is a "
            "bound like any other, as AMD's manual has it but not its transpiler");
}

void warn_of_misaligned_lds(const Warp& warp, const Op& op, const Access& access, unsigned bytes) {
  if (access.space != Space::kShared || warp.width() != wave_size(kGfx1250)) return;
  const unsigned low_bits = std::bit_ceil(bytes) - 1;
  LaneMask misaligned = 0;
  for (const unsigned lane : EachLane(warp.observers().empty() ? 0 : access.lanes))
    misaligned |= (access.address(lane) & low_bits) != 0 ? lane_bit(lane) : 0;
  if (misaligned == 0) return;
  warn_unverified(warp, op, misaligned,
                  "LDS takes a misaligned address as it is; in other modes it clears the low bits");
}

}  // namespace gpusim::amd
