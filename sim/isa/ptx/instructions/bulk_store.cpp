// st.bulk: each lane zeroes a range of its block's shared memory, as one plain store.
#include <fmt/format.h>

#include <cstring>
#include <optional>
#include <string>

#include "sim/core/machine/access_memory.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint32_t kZeroedUnit = 8;
constexpr std::uint32_t kMostZeroed = 1 << 24;

struct BulkStore {
  AddressOperand address;
  AddressOperand size;  // Only the value of an operand of either width.
};

std::optional<std::string> problem_with_size(std::uint64_t bytes) {
  if (bytes % kZeroedUnit == 0 && bytes <= kMostZeroed) return std::nullopt;
  return fmt::format("st.bulk of {} bytes: the size must be a multiple of {}, and at most {}",
                     bytes, kZeroedUnit, kMostZeroed);
}

void bulk_store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& store = op.detail<BulkStore>();
  const LaneAddresses sizes = store.size.of(warp, op);
  for (LaneMask alike = 0; lanes != 0; lanes &= ~alike) {
    const std::uint64_t bytes = sizes[lowest_lane(lanes)];
    alike = lanes & lanes_where([&](unsigned lane) { return sizes[lane] == bytes; });
    if (const auto problem = problem_with_size(bytes)) {
      warp.fault(bytes > kMostZeroed ? FindingKind::kOutOfBounds : FindingKind::kMisaligned, op,
                 alike, *problem);
    }
    if (bytes == 0) continue;
    const Request request{store.address.space,
                          AccessKind::kWrite,
                          {},
                          static_cast<std::uint32_t>(bytes),
                          kZeroedUnit};
    const LaneAddresses addresses = store.address.of(warp, op);
    for (const unsigned lane : EachLane(alike))
      locate_shared(warp, op, lane, addresses[lane], request);
    access_memory(warp, op, addresses, alike, request, [&](const Access& access) {
      for (const unsigned lane : EachLane(access.lanes)) std::memset(access.host(lane), 0, bytes);
    });
  }
}

// [a], size, 0
void decode_bulk_store(Decoder& in) {
  BulkStore store{in.address(0, in.space())};
  store.size.wide = in.register_bits(1) != 32;
  store.size.index = in.read(1, store.size.wide ? Type::kU64 : Type::kU32);
  in.mark_as_address();
  if (in.is_immediate(1)) {
    if (const auto problem = problem_with_size(in.immediate(1))) in.reject(*problem);
  }
  if (in.immediate(2) != 0) in.reject("st.bulk can only store 0");
  in.traits().space = store.address.space;
  in.emit(bulk_store, store);
}

}  // namespace

Forms bulk_store_forms() {
  return {{"st.bulk {weak} {shared::cta}", kSm100, decode_bulk_store, {.effect = Effect::kStores}}};
}

}  // namespace gpusim::ptx
