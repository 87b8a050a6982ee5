#include "sim/analysis/check/quick/stamps.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "sim/core/base/simd.h"
#include "sim/core/machine/block.h"

namespace gpusim::check {
namespace {

constexpr std::size_t kCellsInVectors = 8;

}  // namespace

void Cells::split_for(const Request& request, const Access& access) {
  std::uint64_t bits = request.bytes | 1U << shift_;
  access.each_run([&](LaneRun run) { bits |= access.address(run.first); });
  const unsigned shift = std::countr_zero(bits);
  const unsigned more = shift_ - shift;
  if (more == 0) return;
  cells_.resize(cells_.size() << more);
  for (std::size_t cell = cells_.size(); cell-- != 0;) cells_[cell] = cells_[cell >> more];
  shift_ = shift;
}

void Cells::age() {
  for (Cell& cell : cells_)
    cell = {cell.exclusive % BlockTime::kTick, cell.common % BlockTime::kTick};
}

void BlockTime::set_all(Stamp now) {
  for (WarpTime& warp : warps_) {
    if (now < met_) warp.groups = {};
    warp.now = now;
    warp.met = 0;
    warp.has_stamped = false;
  }
  met_ = now;
}

void BlockTime::block_started(const Block& block) {
  warps_.resize(block.warps().size());
  for (const Warp& warp : block.warps()) of(warp).lanes = warp.live();
  block_met();
}

void BlockTime::block_met() {
  Stamp latest = met_;
  for (const WarpTime& warp : warps_) latest = std::max(latest, warp.now);
  set_all(latest + kTick);
}

// Once time has run out, it stands still, and meetings order less than they might.
void BlockTime::lanes_met(const Warp& warp, LaneMask lanes) {
  WarpTime& time = of(warp);
  if (std::exchange(time.has_stamped, false) && time.now < ~Stamp{0} - 4 * kTick) time.now += kTick;
  if (lanes == time.lanes) return void(time.met = time.now);
  const unsigned thread = warp.index() * warp.width();
  while (lanes != 0) {
    const unsigned first = lowest_lane(lanes);
    const unsigned count = std::countr_one(lanes >> first);
    std::fill_n(&time.groups[first], count,
                Group{time.now, static_cast<std::uint16_t>(2 * (thread + first)),
                      static_cast<std::uint16_t>(2 * (thread + first + count))});
    lanes &= ~first_lanes(first + count);
  }
}

Stamper::Stamper(BlockTime& time, const Warp& warp, Mode mode, bool is_collective)
    : warp_(time.of(warp)),
      block_met_(time.met()),
      first_node_(2 * warp.index() * warp.width()),
      width_(warp.width()),
      mode_(mode),
      is_collective_(is_collective) {
  if (warp.kernel().hardware.lockstep) time.lanes_met(warp, warp_.lanes);
  time.of(warp).has_stamped = true;
  now_ = warp_.now;
}

// What touch() does to cells that have only old stamps and their own threads', in vectors. If any
// has another, it does nothing.
inline bool Stamper::touch_own(Cell* __restrict cells, std::size_t count, const Stamper& stamper,
                               Stamp first, unsigned skipped, unsigned lane_shift) {
  // A cell's two stamps are taken as neighbours in one array, and eight cells at a time.
  constexpr std::size_t kStep = 2 * kCellsInVectors;
  auto* const stamps = reinterpret_cast<Stamp*>(cells);
  const Stamp met = stamper.block_met_;
  const auto node_at = [&](Stamp at) { return first + 2 * ((skipped + at / 2) >> lane_shift); };
  std::array<Stamp, kStep> others{};
  for (std::size_t start = 0; start < 2 * count; start += kStep) {
    for (std::size_t i = 0; i < kStep; ++i) {
      const Stamp stamp = stamps[start + i];
      const Stamp is_recent = 0U - static_cast<Stamp>(stamp >= met);
      others[i] |= (is_recent & ((stamp & (kNode | kMode)) ^
                                 node_at(static_cast<Stamp>(start) + static_cast<Stamp>(i)))) |
                   (stamp & kNoncoherent);
    }
  }
  if (std::accumulate(others.begin(), others.end(), Stamp{0}, std::bit_or()) != 0) return false;
  const Stamp now = stamper.now_;
  const Stamp writes = stamper.mode_ == Mode::kWrite ? ~Stamp{0} : 0;
  for (std::size_t start = 0; start < 2 * count; start += kStep) {
    for (std::size_t i = 0; i < kStep; ++i) {
      const Stamp is_common = 0U - static_cast<Stamp>(i & 1);
      const Stamp stamp = now | node_at(static_cast<Stamp>(start) + static_cast<Stamp>(i));
      stamps[start + i] =
          (stamps[start + i] & ~is_common & ~writes) | (stamp & (is_common ^ writes));
    }
  }
  return true;
}

// `stamper` is a copy, so that the compiler knows that no store to a cell changes it.
template <Mode kAccessMode>
bool Stamper::touch_lanes(Stamper stamper, Cell* cells, std::size_t base, unsigned shift,
                          unsigned cells_per_lane, const Access& access) {
  stamper.mode_ = kAccessMode;
  for (const unsigned lane : EachLane(access.lanes)) {
    Cell* cell = cells + ((base + access.offsets[lane]) >> shift);
    const Cell* const end = cell + cells_per_lane;
    do {
      if (!stamper.touch(*cell, stamper.node_of(lane), lane)) return false;
    } while (++cell != end);
  }
  return true;
}

bool Stamper::touch(Cells& cells, std::size_t base, std::uint32_t bytes,
                    const Access& access) const {
  const unsigned cells_per_lane = bytes >> cells.shift();
  if (access.is_scattered() && !is_collective_ && mode_ != Mode::kNoncoherent) {
    return (mode_ == Mode::kRead    ? touch_lanes<Mode::kRead>
            : mode_ == Mode::kWrite ? touch_lanes<Mode::kWrite>
                                    : touch_lanes<Mode::kUpdate>)(*this, cells.of(0, 0).data(),
                                                                  base, cells.shift(),
                                                                  cells_per_lane, access);
  }
  bool is_ordered = true;
  access.each_run([&](LaneRun run) {
    is_ordered &=
        touch(cells.of(base + access.offsets[run.first], run.bytes(bytes)), run, cells_per_lane);
  });
  return is_ordered;
}

bool Stamper::touch(std::span<Cell> cells, LaneRun run, unsigned cells_per_lane,
                    unsigned skipped) const {
  static const auto touch_in_vectors = widest<touch_own>();
  if (is_collective_ || run.is_broadcast) {
    if (run.is_broadcast && mode_ == Mode::kWrite) return false;
    const Stamp node = is_collective_
                           ? first_node_ + width_
                           : hull(node_of(run.first), node_of(run.first + run.count - 1));
    return std::ranges::all_of(cells, [&](Cell& cell) { return touch(cell, node, run.first); });
  }
  if (cells.size() % kCellsInVectors == 0 && (mode_ == Mode::kRead || mode_ == Mode::kWrite) &&
      std::has_single_bit(cells_per_lane) &&
      touch_in_vectors(cells.data(), cells.size(), *this, node_of(run.first), skipped,
                       std::countr_zero(cells_per_lane))) {
    return true;
  }
  unsigned lane = run.first + (skipped != 0 ? skipped / cells_per_lane : 0);
  unsigned in_lane = skipped - (lane - run.first) * cells_per_lane;
  for (Cell& cell : cells) {
    if (!touch(cell, node_of(lane), lane)) return false;
    if (++in_lane != cells_per_lane) continue;
    in_lane = 0;
    ++lane;
  }
  return true;
}

}  // namespace gpusim::check
