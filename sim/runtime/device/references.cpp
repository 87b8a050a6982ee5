#include "sim/runtime/device/references.h"

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/page_table.h"
#include "sim/isa/tensor_map/descriptor.h"
#include "sim/isa/tensor_map/encode.h"

namespace gpusim {
namespace {

using tensor_map::kMapBytes;

/// Kernels are handed pointers to the end of an array, and to before its start. Next to the host's
/// memory lies more of it, so there is no such margin there.
const Allocation* pointee(const GlobalMemory& memory, std::uint64_t address) {
  constexpr std::uint64_t kMargin = 1 << 18;
  const Allocation* allocation = memory.nearest(address);
  if (allocation == nullptr || allocation->bytes.empty() || allocation->reachable_from == 0)
    return nullptr;
  const std::uint64_t margin = allocation->is_mapped() ? 0 : kMargin;
  const bool close =
      address + margin >= allocation->address && address <= allocation->end() + margin;
  return close ? allocation : nullptr;
}

/// The driver's arguments from which it makes exactly these bytes.
std::optional<TensorMapSpec> spec_behind(std::span<const std::byte> bytes) {
  if (bytes.size() < kMapBytes) return std::nullopt;
  const tensor_map::Map map = tensor_map::decode(bytes.data());
  if (!map.dtype || map.rank > tensor_map::kMaxRank ||
      (map.im2col && map.rank < tensor_map::kMinImageRank) || map.interleave > Interleave::k32B) {
    return std::nullopt;
  }
  TensorMapSpec spec{.dtype = *map.dtype,
                     .address = map.address,
                     .dims = {map.dims.begin(), map.dims.begin() + map.rank},
                     .strides = {map.strides.begin(), map.strides.begin() + map.rank - 1},
                     .interleave = map.interleave,
                     .swizzle = map.swizzle,
                     .oob_fill = map.fill};
  spec.element_strides.assign(map.element_strides.begin(), map.element_strides.begin() + map.rank);
  if (map.im2col) {
    const unsigned corners = tensor_map::corner_count(map.rank, map.wide);
    spec.im2col = {{map.lower.begin(), map.lower.begin() + corners},
                   {map.upper.begin(), map.upper.begin() + corners},
                   map.box[0],
                   map.pixels,
                   map.wide};
  } else {
    spec.box.assign(map.box.begin(), map.box.begin() + map.rank);
  }
  if (validate_tensor_map(spec, tensor_map::kMostLenientArch)) return std::nullopt;
  const tensor_map::MapBytes again = tensor_map::encode(spec);
  return std::equal(again.begin(), again.end(), bytes.begin()) ? std::optional(spec) : std::nullopt;
}

}  // namespace

std::uint64_t Reference::bytes() const { return map ? kMapBytes : sizeof address; }

std::vector<Reference> find_references(const GlobalMemory& memory,
                                       std::span<const std::byte> bytes) {
  std::vector<Reference> found;
  for (std::uint64_t at = 0; at + sizeof(std::uint64_t) <= bytes.size();) {
    Reference reference{at, translate(memory, load_as<std::uint64_t>(&bytes[at])).address};
    reference.target = pointee(memory, reference.address);
    if (reference.target != nullptr) {
      if (reference.address >= reference.target->address) {
        reference.map = spec_behind(bytes.subspan(at));
      }
      found.push_back(reference);
    }
    at += reference.bytes();
  }
  return found;
}

}  // namespace gpusim
