#include "ref/amd/address.h"

#include <algorithm>
#include <array>

namespace gpusim::ref::amd {
namespace {

struct BufferAccess {
  std::uint64_t index = 0;
  std::uint64_t stride = 0;
  std::uint64_t offset = 0;  ///< The scalar, the vector and the immediate one together.
};

/// Whether the access's bytes up to `end` are in range.
bool passes_range_check(const Addressing& how, Place resource, const BufferAccess& access,
                        unsigned end) {
  const Resource fields = resource_of(how.chip);
  const std::uint64_t records = fields.records.get(resource);
  if (how.chip == Chip::kGfx1250) {
    const bool leaves_record = access.offset + end > access.stride;
    if (leaves_record && fields.checks_stride.get(resource) != 0) return false;
    return access.index * access.stride + access.offset + end <= records;
  }
  if (how.has_index) return access.index < records;
  return fields.adds_lane.get(resource) != 0 || access.offset + end <= records;
}

Reach reach_buffer(const Addressing& how, Place scalars, Place vector, unsigned lane) {
  constexpr std::array<unsigned, 4> kStrideScales{1, 4, 8, 32};
  const Resource fields = resource_of(how.chip);
  BufferAccess access;
  access.index = (how.has_index ? vector.get(kU32) : 0) + fields.adds_lane.get(scalars) * lane;
  access.stride = fields.stride.get(scalars) * kStrideScales.at(fields.stride_scale.get(scalars));
  access.offset = how.immediate;
  if (how.has_vector_offset) access.offset += vector.get(kU32, how.has_index ? 1 : 0);
  if (how.chip != Chip::kGfx1250) access.offset &= kU32.all_ones();
  access.offset += kScalarOffset.get(scalars);

  Reach reach{fields.base.get(scalars) + access.index * access.stride + access.offset};
  const unsigned step = how.is_atomic ? how.bytes : std::min(how.bytes, 4U);
  while (reach.bytes < how.bytes && passes_range_check(how, scalars, access, reach.bytes + step)) {
    reach.bytes += step;
  }
  return reach;
}

std::uint64_t address_of(const Addressing& how, Place scalars, Place vector, unsigned lane,
                         std::int64_t immediate) {
  const unsigned scale = how.scales_offset ? how.bytes : 1;
  const Type offset_type = how.chip == Chip::kGfx1250 ? kS32 : kU32;
  const std::uint64_t offset = extend(offset_type, vector.get(kU32)) * scale;
  switch (how.mode) {
    case Mode::kLdsPair:
      return static_cast<std::uint32_t>(offset + immediate * how.bytes);
    case Mode::kLdsPair64:
      return static_cast<std::uint32_t>(offset + immediate * how.bytes * 64);
    case Mode::kLdsByLane:
      return kScalarOffset.get(scalars) + immediate + std::uint64_t{4} * lane;
    case Mode::kScalarByLane:
      return kScalarAddress.get(scalars) + immediate + std::uint64_t{4} * lane;
    case Mode::kVector:
      return vector.get(kU64) + immediate;
    case Mode::kScalarAndVector:
      return kScalarAddress.get(scalars) + offset + immediate;
    case Mode::kScratch:
      return kScalarOffset.get(scalars) + (how.has_vector_offset ? offset : 0) + immediate;
    case Mode::kScalar:
      return kScalarAddress.get(scalars) + kScalarOffset.get(scalars) * scale + immediate;
    default:
      return static_cast<std::uint32_t>(offset + immediate);
  }
}

}  // namespace

Resource resource_of(Chip chip) {
  if (chip != Chip::kGfx1250) {
    return {.base = {0, 48}, .stride = {48, 14}, .records = {64, 32}, .adds_lane = {119, 1}};
  }
  return {.base = {0, 57},
          .stride = {108, 14},
          .stride_scale = {122, 2},
          .records = {57, 45},
          .checks_stride = {125, 1}};
}

Reaches reach(const Addressing& addressing, Exec exec, Memory& scalars, Memory& vectors) {
  std::vector<std::int64_t> immediates{addressing.immediate};
  if (addressing.mode == Mode::kLdsPair || addressing.mode == Mode::kLdsPair64) {
    immediates.push_back(addressing.second_immediate);
  }
  Reaches reaches;
  for (unsigned lane = 0; lane < lanes_of(addressing.chip); ++lane) {
    const Place vector{vectors, std::size_t{8} * lane};
    for (const std::int64_t immediate : immediates) {
      std::optional<Reach>& reach = reaches.emplace_back();
      if (!is_on(exec, lane)) continue;
      reach =
          addressing.mode == Mode::kBuffer
              ? reach_buffer(addressing, {scalars}, vector, lane)
              : Reach{address_of(addressing, {scalars}, vector, lane, immediate), addressing.bytes};
      reach->offset += std::size_t{lane} * addressing.private_bytes - addressing.origin;
    }
  }
  return reaches;
}

}  // namespace gpusim::ref::amd
