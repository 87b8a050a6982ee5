#include "sim/core/machine/patterns.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "sim/core/base/splitmix.h"

namespace gpusim {

// A paused launch may go on in another host thread, so the compiler must not keep the address.
[[gnu::noinline]] Patterns& Patterns::of_this_thread() {
  static std::atomic<std::uint64_t> threads = 0;
  thread_local std::unique_ptr<Patterns> own;
  if (!own) {
    own = std::make_unique<Patterns>();
    own->next_number_ = ++threads << 36;
  }
  return *own;
}

const Access& Patterns::study(Warp& warp, const Op& op, const LaneAddresses& addresses,
                              LaneMask lanes, const Request& request) {
  // A gather's lanes never lie the same way twice.
  constexpr unsigned kMissesPerLesson = 64;
  locate(warp, op, addresses, lanes, request, latest_);
  Hint& hint = hint_for(op);
  if (hint.misses++ % kMissesPerLesson < 2 && latest_.lanes == lanes &&
      latest_.space != Space::kLocal)
    learn(hint, request, warp.width());
  return latest_;
}

void Patterns::learn(Hint& hint, const Request& request, unsigned width) {
  const std::span<const std::uint32_t> offsets(latest_.offsets.data(), width);
  const std::uint32_t least = std::ranges::min(offsets);
  std::uint32_t extent = 0;
  std::uint32_t hash = request.bytes;
  for (unsigned lane = 0; lane < width; ++lane) {
    extent = std::max(extent, offsets[lane] - least);
    hash += (offsets[lane] - least) * (2 * lane * lane + 1);
  }
  hint.known = splitmix64(latest_.lanes, hash) % known_.size();
  Known& known = known_[hint.known];
  known.access = latest_;
  known.access.pattern = next_number_++;
  known.access.extent = extent;
  known.bytes = request.bytes;
  known.alignment = request.alignment;
  for (unsigned lane = 0; lane < width; ++lane) {
    const bool is_in = has_lane(latest_.lanes, lane);
    known.masks[lane] = is_in ? ~0U : 0;
    if ((known.access.offsets[lane] -= least) == 0 && is_in) known.least_lane = lane;
  }
}

}  // namespace gpusim
