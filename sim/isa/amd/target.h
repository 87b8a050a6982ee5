// AMD targets, and what differs between them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sim/core/machine/kernel.h"

namespace gpusim::amd {

/// Each is one bit, so that a form can name several.
enum Target : std::uint8_t { kGfx942 = 1, kGfx950 = 2, kGfx1250 = 4 };
using Targets = std::uint8_t;
inline constexpr Targets kGfx9 = kGfx942 | kGfx950;
inline constexpr Targets kAll = kGfx9 | kGfx1250;

std::optional<Target> parse_target(std::string_view name);
std::string_view to_string(Target target);

/// "gfx942", from a name such as "amdgcn-amd-amdhsa--gfx942:xnack-". Empty if it names none.
std::string_view processor_in(std::string_view target_id);
bool runs_code_for(Target target, std::string_view target_id);

constexpr unsigned wave_size(Target target) { return target == kGfx1250 ? 32 : 64; }
Hardware hardware_of(Target target);

/// What the counters count. On gfx9, stores are in kVectorMemory too, and only kFlat is in two.
enum WaitQueueBit : WaitQueues {
  kVectorMemory = 1 << 0,
  kLds = 1 << 1,
  kScalarMemory = 1 << 2,
  // gfx9
  kFlatInVmcnt = 1 << 3,
  kFlatInLgkmcnt = 1 << 4,
  kFlat = kFlatInVmcnt | kFlatInLgkmcnt,
  // gfx1250
  kStores = 1 << 3,
  kAsyncLoads = 1 << 4,
  kAsyncStores = 1 << 5,
  kTensorCopies = 1 << 6,
};

std::span<const WaitQueue> wait_queues_of(Target target);

}  // namespace gpusim::amd
