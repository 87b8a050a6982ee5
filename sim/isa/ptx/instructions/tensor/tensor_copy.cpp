#include "sim/isa/ptx/instructions/tensor/tensor_copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/page_table.h"
#include "sim/isa/tensor_map/element.h"
#include "sim/isa/tensor_map/geometry.h"

namespace gpusim::ptx {
namespace {

using tensor_map::Run;

tensor_map::Map read_map(Warp& warp, const Op& op, unsigned lane, std::uint64_t address) {
  if (in_window(address, kSharedWindow) || in_window(address, kLocalWindow)) {
    warp.fault(FindingKind::kTensorMap, op, lane_bit(lane),
               fmt::format("the tensor map is in {} memory, but must be in global or constant "
                           "memory, or be a __grid_constant__ parameter",
                           in_window(address, kSharedWindow) ? "shared" : "local"));
  }
  const Request request{.space = Space::kGlobal,
                        .bytes = tensor_map::kMapBytes,
                        .alignment = tensor_map::kMapAlignment};
  return tensor_map::decode(locate(warp, op, lane, address, request).host);
}

tensor_map::Copy read_copy(const Warp& warp, const Op& op, unsigned lane,
                           const TensorOperand& tensor) {
  tensor_map::Copy copy{tensor.form};
  for (unsigned dim = 0; dim < copy.coordinate_count(); ++dim) {
    copy.coordinates[dim] = operand<std::int32_t>(warp, op, tensor.coordinates + dim, lane);
  }
  for (unsigned i = 0; i < copy.offset_count(); ++i) {
    copy.offsets[i] = operand<std::uint16_t>(warp, op, tensor.offsets + i, lane);
  }
  return copy;
}

/// Locates runs in global memory. Those that follow one in the same allocation cost a comparison.
class RunLocator {
 public:
  RunLocator(Warp& warp, const Op& op, unsigned lane, AccessKind kind)
      : warp_(warp), op_(op), lane_(lane), kind_(kind) {}

  Place operator()(const Run& run) {
    const std::uint64_t offset = run.global - start_.address;
    return offset < size_ && run.bytes <= size_ - offset ? start_ + offset : enter_allocation(run);
  }

 private:
  Place enter_allocation(const Run& run) {
    const Place place = locate(warp_, op_, lane_, run.global,
                               {.space = Space::kGlobal, .kind = kind_, .bytes = run.bytes});
    if (is_virtual(run.global)) return place;
    const Allocation& allocation = *warp_.cluster().launch().memory.find(run.global);
    start_ = {allocation.bytes.data(), allocation.address};
    size_ = allocation.bytes.size();
    return place;
  }

  Warp& warp_;
  const Op& op_;
  unsigned lane_;
  AccessKind kind_;
  Place start_;
  std::uint64_t size_ = 0;
};

/// A run that crosses from one mapping into another goes chunk by chunk.
void split_at_mappings(const GlobalMemory& memory, std::vector<Run>& runs) {
  for (const Run& run : std::exchange(runs, {})) {
    if (run.fill || translate(memory, run.global, run.bytes).bytes == run.bytes) {
      runs.push_back(run);
      continue;
    }
    for (std::uint32_t done = 0; done < run.bytes; done += tensor_map::kChunkBytes) {
      runs.push_back({run.global + done, run.offset + (done ^ run.twist),
                      std::min<std::uint32_t>(tensor_map::kChunkBytes, run.bytes - done)});
    }
  }
}

/// How much of the tile the runs reach. A store that is clipped to nothing still needs a tile.
std::uint32_t reach(const std::vector<Run>& runs, std::uint32_t surplus) {
  std::uint32_t end = tensor_map::kChunkBytes;
  for (const Run& run : runs) end = std::max(end, run.offset + run.bytes + surplus);
  return end;
}

}  // namespace

TensorCopy::TensorCopy(Warp& warp, const Op& op, unsigned lane, const TensorOperand& tensor)
    : warp_(warp),
      op_(op),
      lane_(lane),
      map_address_(tensor.map.of(warp, op)[lane]),
      map_(read_map(warp, op, lane, map_address_)),
      copy_(read_copy(warp, op, lane, tensor)) {
  if (auto refusal = tensor_map::check_copy(map_, copy_)) {
    warp.fault(refusal->kind, op, lane_bit(lane), std::move(refusal->message));
  }
}

void TensorCopy::point_out_guesses() const {
  const auto guess = [&](const char* what) {
    caution(
        warp_, op_, lane_bit(lane_),
        {"unverified-rule", FindingKind::kUnverified,
         fmt::format("{} follows the text of the PTX manual, and no GPU has confirmed it", what),
         "compare the result with a GPU before relying on it"});
  };
  if (copy_.is_wide()) guess("the order of an im2col::w copy's pixels and halos");
  if (map_.swizzle == Swizzle::k128BAtom32BFlip8B) guess("that this swizzle flips the odd lines");
}

void TensorCopy::point_out_traps(std::uint64_t tile, bool moves_anything) const {
  point_out_guesses();
  // Four rows are mostly a part of a larger tile.
  if (const std::uint32_t period = swizzle_period(map_.swizzle);
      map_.swizzle != Swizzle::kNone && tile % period != 0 &&
      copy_.mode != tensor_map::Mode::kFourRows) {
    caution(warp_, op_, lane_bit(lane_),
            {"swizzle-off-period", FindingKind::kMisaligned,
             fmt::format("a swizzled tile starts {} bytes into its pattern, which repeats every {}",
                         tile % period, period),
             fmt::format("the swizzle follows the shared address, not the offset in the tile: "
                         "align the tile to {} "
                         "bytes, or compute the swizzle from the address",
                         period)});
  }
  const std::uint64_t row_bytes = tensor_map::element_of(dtype()).global_bytes(map_.dims[0]);
  const std::uint64_t excess = round_up(row_bytes, tensor_map::kChunkBytes) - row_bytes;
  if (copy_.stores && moves_anything && map_.interleave == Interleave::kNone && excess != 0 &&
      std::int64_t{copy_.coordinates[0]} + map_.box[0] > map_.dims[0]) {
    caution(warp_, op_, lane_bit(lane_),
            {"ragged-store", FindingKind::kOutOfBounds,
             fmt::format("a tensor store writes {} bytes past the end of each row of {} bytes",
                         excess, row_bytes),
             "stores are clipped in chunks of 16 bytes: keep nothing in the rest of a row's last "
             "chunk"});
  }
}

void TensorCopy::caution_repeated_rows() const {
  if (copy_.mode != tensor_map::Mode::kFourRows) return;
  const auto rows = std::span(copy_.coordinates).subspan(1);
  const auto row = std::ranges::find_if(rows, [&](std::int32_t one) {
    return one < map_.dims[1] && std::ranges::count(rows, one) > 1;
  });
  if (row == rows.end()) return;
  caution(
      warp_, op_, lane_bit(lane_),
      {"unverified-rule", FindingKind::kUnverified,
       fmt::format("scatter4 names row {} twice, and which of its values stays is unknown", *row),
       "give each row once; one past the end of the tensor is dropped"});
}

Transfer TensorCopy::transfer(const AddressOperand& tile) const {
  if (const std::uint64_t bytes = tensor_map::tile_bytes(map_, copy_);
      bytes > tensor_map::kMaxBoxBytes) {
    warp_.fault(
        FindingKind::kOutOfBounds, op_, lane_bit(lane_),
        fmt::format("the tensor map's box takes {} bytes, more than all of shared memory", bytes));
  }
  const std::uint64_t tile_address = tile.of(warp_, op_)[lane_];
  thread_local std::vector<Run> runs;
  runs.clear();
  tensor_map::plan_copy(map_, copy_, shared_offset(tile_address), runs);
  const GlobalMemory& memory = warp_.cluster().launch().memory;
  if (is_virtual(map_.address)) split_at_mappings(memory, runs);

  const bool stores = copy_.stores;
  Transfer transfer;
  if (stores && dtype() == TensorType::kB6x16P32) {
    transfer.combine = tensor_map::pack_six_bits;
    transfer.surplus = tensor_map::kChunkBytes -
                       tensor_map::element_of(dtype()).global_bytes(tensor_map::kChunkBytes);
  }
  const Place tile_start = locate(warp_, op_, lane_, tile_address,
                                  {.space = tile.space,
                                   .kind = stores ? AccessKind::kRead : AccessKind::kWrite,
                                   .bytes = reach(runs, transfer.surplus),
                                   .alignment = tensor_map::kTileAlignment});
  RunLocator locate_run(warp_, op_, lane_, stores ? AccessKind::kWrite : AccessKind::kRead);

  if (!warp_.observers().empty()) point_out_traps(tile_start.address, !runs.empty());

  transfer.descriptor = translate(memory, map_address_).address;
  transfer.literal = tensor_map::fill_pattern(map_.fill);
  transfer.pieces.reserve(runs.size());
  for (const Run& run : runs) {
    const Place global = run.fill ? Place{} : locate_run(run);
    const Place shared = tile_start + run.offset;
    transfer.pieces.push_back(
        {stores ? shared : global, stores ? global : shared, run.bytes, lane_, run.twist});
  }
  return transfer;
}

}  // namespace gpusim::ptx
