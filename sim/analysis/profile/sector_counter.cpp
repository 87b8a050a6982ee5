#include "sim/analysis/profile/sector_counter.h"

#include <algorithm>

namespace gpusim {
namespace {

constexpr std::uint64_t kSectorBytes = 32;

constexpr std::uint64_t sectors_for(std::uint64_t bytes) {
  return (bytes + kSectorBytes - 1) / kSectorBytes;
}

/// The size of a union of ranges, which come in the order of their beginnings.
class Coverage {
 public:
  void add(std::uint64_t begin, std::uint64_t end) {
    if (end <= reached_) return;
    size_ += end - std::max(begin, reached_);
    reached_ = end;
  }
  std::uint64_t size() const { return size_; }

 private:
  std::uint64_t reached_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace

void SectorCounter::count(const Warp& warp, const Op& op, const Request& request,
                          const Access& access) {
  // The machine keeps these in global memory, but the GPU reads them through its constant cache.
  if (request.space == Space::kConstant || request.space == Space::kParameter) return;
  access.each_run([&](LaneRun run) {
    const std::uint64_t begin = access.address(run.first);
    ranges_.push_back({begin, begin + run.bytes(request.bytes)});
  });
  count_ranges(warp, op);
}

void SectorCounter::count(const InFlight& flight) {
  // Only cp.async has an address in each lane, and so a pattern that can be good or bad.
  if (flight.transfer.queue != GroupQueue::kCopy) return;
  for (const Piece& piece : flight.transfer.pieces) {
    if (piece.from.host == nullptr) continue;
    ranges_.push_back({piece.from.address, piece.from.address + piece.bytes});
  }
  if (!ranges_.empty()) count_ranges(*flight.warp, *flight.op);
}

void SectorCounter::count_ranges(const Warp& warp, const Op& op) {
  const auto by_beginning = [](Range left, Range right) { return left.begin < right.begin; };
  if (!std::is_sorted(ranges_.begin(), ranges_.end(), by_beginning)) {
    std::sort(ranges_.begin(), ranges_.end(), by_beginning);
  }
  Coverage bytes;
  Coverage sectors;
  for (const Range& range : ranges_) {
    bytes.add(range.begin, range.end);
    sectors.add(range.begin / kSectorBytes, sectors_for(range.end));
  }
  ranges_.clear();
  Tally& tally = tallies_.at(warp.kernel(), op);
  tally.touched += sectors.size();
  tally.needed += sectors_for(bytes.size());
}

void SectorCounter::add(const SectorCounter& other) {
  tallies_.add(other.tallies_, [](Tally& mine, const Tally& theirs) {
    mine.touched += theirs.touched;
    mine.needed += theirs.needed;
  });
}

void SectorCounter::add_to(LineTotals& lines) const {
  tallies_.for_each([&](const Kernel& kernel, Pc pc, const Tally& tally) {
    LineProfile& line = lines.line_of(kernel, pc);
    line.sectors += tally.touched;
    line.needed_sectors += tally.needed;
  });
}

}  // namespace gpusim
