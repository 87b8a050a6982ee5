#include "sim/core/machine/weak/late_load.h"

#include <algorithm>

namespace gpusim::weak {
namespace {

constexpr Pc kFurthestUse = 256;

// Registers whose lives do not meet share rows, so this goes by rows as well as by numbers.
bool touches_results(const Kernel& kernel, const Op& op, const Op& load) {
  const auto end_of = [&](Slot slot, const RegisterUse& use) {
    return slot + (use.first_bit + use.bits + 31) / 32 * kernel.hardware.warp_size;
  };
  const std::span<const RegisterUse> results = kernel.uses_of(load);
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  for (std::size_t r = 0; r < results.size(); ++r) {
    for (std::size_t u = 0; results[r].writes && u < uses.size(); ++u) {
      const bool shares_a_row = op.slots[u] < end_of(load.slots[r], results[r]) &&
                                load.slots[r] < end_of(op.slots[u], uses[u]);
      if (shares_a_row || uses[u].number == results[r].number) return true;
    }
  }
  return false;
}

// Such a load fills its registers with its bytes and nothing else, so its routes say all of it.
bool is_plain_copy(const Kernel& kernel, const Op& load, std::uint32_t bytes) {
  const Traits& traits = kernel.traits_of(load);
  unsigned bits = 0;
  for (const RegisterUse& use : kernel.uses_of(load)) {
    if (use.writes && use.bits < 32) return false;
    if (use.writes) bits += use.bits;
  }
  return traits.effect == Effect::kLoads && traits.routes != nullptr && !traits.collective &&
         !traits.is_noncoherent && bits == 8 * bytes &&
         std::ranges::all_of(traits.routes(load), [](const Route& one) { return one.part == 0; });
}

}  // namespace

void LateLoad::repeat() const {
  for (const Route& route : warp->kernel().traits_of(*op).routes(*op)) {
    if (!has_lane(access.lanes, route.lane)) continue;
    const auto byte = static_cast<std::uint32_t>(access.host(route.lane)[route.memory_bit / 8]);
    std::uint32_t& word = warp->row(op->slots[route.use])[route.word];
    word = (word & ~(0xFFU << route.shift)) | byte << route.shift;
  }
}

std::optional<Pc> distant_use(const Kernel& kernel, const Op& load, std::uint32_t bytes) {
  if (!is_plain_copy(kernel, load, bytes)) return std::nullopt;
  const Pc first = kernel.pc_of(load) + 1;
  bool is_noticed = false;
  for (Pc pc = first; pc < std::min<std::size_t>(first + kFurthestUse, kernel.ops.size()); ++pc) {
    const Effect effect = kernel.traits[pc].effect;
    if (touches_results(kernel, kernel.ops[pc], load) || effect == Effect::kSteers ||
        effect == Effect::kPasses) {
      return is_noticed ? std::optional(pc) : std::nullopt;
    }
    is_noticed |=
        effect == Effect::kStores || effect == Effect::kUpdates || effect == Effect::kActs;
  }
  return std::nullopt;
}

}  // namespace gpusim::weak
