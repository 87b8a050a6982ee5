#include "sim/core/machine/tensor_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/access_memory.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/occupancy.h"

namespace gpusim {
namespace {

void require_column_count(const Warp& warp, const Op& op, std::uint32_t columns) {
  if (std::has_single_bit(columns) && columns >= TensorMemory::kUnitColumns &&
      columns <= kTensorColumns)
    return;
  warp.fault(FindingKind::kTensorMemory, op, warp.live(),
             fmt::format("{} columns of tensor memory: the count must be 32, 64, 128, 256 or 512",
                         columns));
}

// Whether an earlier block may still hold the first columns of the cluster's multiprocessors.
bool has_neighbour(const Cluster& cluster) {
  const LaunchContext& launch = cluster.launch();
  const std::uint64_t blocks_before =
      index_of(cluster.position(), launch.clusters()) * cluster.size();
  return blocks_before / launch.kernel.hardware.multiprocessors % 2 != 0 &&
         blocks_per_multiprocessor(
             launch.kernel, {volume(launch.config.block), launch.config.dynamic_shared_bytes}) > 1;
}

// The instruction converges its warp around one lane's store, so all lanes may read the slot.
void store_address(Warp& warp, const Op& op, std::uint32_t slot, std::uint32_t address) {
  const auto converge = [&] {
    for (Observer* observer : warp.observers()) observer->lanes_synchronized(warp, op, warp.live());
  };
  alignas(64) std::array<std::uint32_t, kMaxLanes> slots{slot};
  const Request request{Space::kShared, AccessKind::kWrite, {}, sizeof address, sizeof address};
  Access access;
  locate(warp, op, {slots.data()}, lane_bit(0), request, access);
  note_access(warp, request, access);
  converge();
  store_as(announce_before(warp, op, request, access).host(0), address);
  announce_after(warp, op, request, access);
  converge();
}

}  // namespace

Block& running_peer(const Warp& warp, const Op& op, LaneMask lanes) {
  Cluster& cluster = warp.cluster();
  if (cluster.size() % 2 != 0) {
    warp.fault(
        FindingKind::kTensorMemory, op, lanes,
        fmt::format("cta_group::2 needs pairs of blocks, but the cluster has {}", cluster.size()));
  }
  Block& peer = cluster.block(warp.block().rank() ^ 1);
  if (peer.live_warps() != 0) return peer;
  throw Fault{
      {.kind = FindingKind::kTensorMemory,
       .message = fmt::format("block {} of the pair has exited, but cta_group::2 needs both",
                              gpusim::describe(peer.position())),
       .kernel = warp.kernel().name,
       .sites = {warp.site(op, lanes)},
       .help = "keep both blocks alive until they have freed their tensor memory together, "
               "even one that has no rows to compute"}};
}

void TensorMemory::reset() {
  units_ = {};
  requests_.clear();
  last_allocation_ = {};
  relinquished_at_ = nullptr;
}

TensorMemory* TensorMemory::peer() const {
  Cluster& cluster = block_->cluster();
  return cluster.launch().kernel.tensor_blocks == 2
             ? &cluster.block(block_->rank() ^ 1).tensor_memory()
             : nullptr;
}

void TensorMemory::require(const Warp& warp, const Op& op, LaneMask lanes, std::string_view what,
                           unsigned first_column, unsigned columns) const {
  const unsigned last = first_column + columns - 1;
  unsigned unit = first_column / kUnitColumns;
  while (unit <= last / kUnitColumns && unit < units_.size() && units_[unit].is_allocated) ++unit;
  if (unit > last / kUnitColumns) return;

  const Request* freed =
      unit < units_.size() && units_[unit].latest.frees ? &units_[unit].latest : nullptr;
  const std::string whose = block_ == &warp.block()
                                ? ""
                                : fmt::format(" of block {}", gpusim::describe(block_->position()));
  Finding finding{
      .kind = FindingKind::kTensorMemory,
      .message = fmt::format(
          "{} takes {} of tensor memory{}, but column {} {}", what,
          columns == 1 ? "one column" : fmt::format("columns {} to {}", first_column, last), whose,
          std::max(first_column, unit * kUnitColumns),
          unit >= units_.size() ? "does not exist"
          : freed != nullptr    ? "has been freed"
                                : "is not allocated"),
      .kernel = warp.kernel().name,
      .sites = {warp.site(op, lanes)},
      .help =
          freed != nullptr
              ? "free the columns once, after a barrier that follows every use of them"
              : "allocate enough columns, and count from the address that tcgen05.alloc stores, "
                "which is not always 0; read that after a barrier with its warp"};
  if (const Request* other = freed != nullptr ? freed : &last_allocation_; other->op != nullptr) {
    finding.sites.push_back(
        other->warp->site(*other->op, first_lanes(warp.width()),
                          other->frees ? "it was freed here"
                                       : fmt::format("this allocated {} columns", other->columns)));
  }
  throw Fault{std::move(finding)};
}

void TensorMemory::add_spans(std::vector<TensorSpan>& spans, unsigned quarter, std::uint32_t lanes,
                             unsigned first_column, unsigned columns) {
  const unsigned first_lane = quarter * kQuarterLanes;
  if (lanes == first_lanes(kQuarterLanes))
    return spans.push_back({place({first_lane, first_column}), columns * kQuarterColumnBytes});
  for (unsigned column = first_column; column < first_column + columns; ++column) {
    for (LaneMask rest = lanes; rest != 0;) {
      const unsigned first = lowest_lane(rest);
      const unsigned count = std::countr_one(rest >> first);
      spans.push_back({place({first_lane + first, column}), count * kCellBytes});
      rest &= ~first_lanes(first + count);
    }
  }
}

void TensorMemory::check_order(const Warp& warp, const Op& op, std::uint32_t columns) const {
  const auto complain = [&](std::string message, std::string help) {
    caution(warp, op, warp.live(),
            {"late-allocation", FindingKind::kTensorMemory, std::move(message), std::move(help),
             Severity::kError});
  };
  if (relinquished_at_ != nullptr) {
    complain(fmt::format("the block allocates tensor memory, but gave up the right to at {}",
                         describe_line(warp.kernel(), *relinquished_at_)),
             "execute tcgen05.relinquish_alloc_permit after the block's last allocation");
  } else if (last_allocation_.op != nullptr && columns > last_allocation_.columns) {
    complain(
        fmt::format("an allocation of {} columns follows one of {} at {}", columns,
                    last_allocation_.columns, describe_line(warp.kernel(), *last_allocation_.op)),
        "a block's allocations must not grow: make the largest first, or only one for all");
  }
}

void TensorMemory::allocate(Warp& warp, const Op& op, std::uint32_t columns, std::uint32_t slot) {
  require_column_count(warp, op, columns);
  check_order(warp, op, columns);
  submit({&warp, &op, false, columns, slot});
}

void TensorMemory::free(Warp& warp, const Op& op, std::uint32_t address, std::uint32_t columns) {
  require_column_count(warp, op, columns);
  if (address % kUnitColumns != 0 || decode_tensor_address(address).lane != 0) {
    warp.fault(FindingKind::kTensorMemory, op, warp.live(),
               fmt::format("{:#x} is no address that tcgen05.alloc gives", address));
  }
  require(warp, op, warp.live(), "tcgen05.dealloc", address, columns);
  submit({&warp, &op, true, columns, address});
}

void TensorMemory::relinquish(const Warp& warp, const Op& op) {
  relinquished_at_ = &op;
  announce(warp, op, {.action = TensorAction::kRelinquish, .lanes = warp.live()});
}

void TensorMemory::submit(const Request& request) {
  Warp& warp = *request.warp;
  if (warp.kernel().tensor_blocks == 2) running_peer(warp, *request.op, warp.live());
  warp.cluster().note_activity();
  warp.suspend(*request.op, warp.live(), PathState::kBlocked);
  requests_.push_back(request);
  while (serve_one()) {
  }
}

std::optional<unsigned> TensorMemory::find_room(std::uint32_t columns) const {
  const unsigned start =
      columns < kTensorColumns && has_neighbour(block_->cluster()) ? kTensorColumns / 2 : 0;
  for (unsigned step = 0; step < kTensorColumns; step += columns) {
    const unsigned first = (start + step) % kTensorColumns;
    if (std::ranges::none_of(
            std::span(units_).subspan(first / kUnitColumns, columns / kUnitColumns),
            &Unit::is_allocated))
      return first;
  }
  return std::nullopt;
}

// The blocks of a pair always have the same columns.
bool TensorMemory::serve_one() {
  TensorMemory* const other = peer();
  for (const Request own : requests_) {
    const auto is_alike = [&](const Request& one) {
      return one.frees == own.frees && one.columns == own.columns &&
             (!own.frees || one.operand == own.operand);
    };
    const std::optional<unsigned> first = own.frees ? own.operand : find_room(own.columns);
    if (!first || (other != nullptr && std::ranges::none_of(other->requests_, is_alike))) continue;

    TensorOperation operation{.action = own.frees ? TensorAction::kFree : TensorAction::kAllocate,
                              .lanes = own.warp->live(),
                              .columns = own.columns};
    perform(own, *first, operation.writes);
    if (other != nullptr) {
      const Request partner = *std::ranges::find_if(other->requests_, is_alike);
      other->perform(partner, *first, operation.writes);
      operation.partner = partner.warp;
      operation.partner_op = partner.op;
    }
    announce(*own.warp, *own.op, std::move(operation));
    return true;
  }
  return false;
}

void TensorMemory::perform(const Request& request, unsigned first, std::vector<TensorSpan>& spans) {
  std::erase_if(requests_, [&](const Request& one) { return one.warp == request.warp; });
  cells_.resize(kTensorMemoryBytes);
  start_ = tensor_memory_of(block_->rank());
  std::fill_n(units_.begin() + first / kUnitColumns, request.columns / kUnitColumns,
              Unit{!request.frees, request});
  for (unsigned quarter = 0; quarter < kTensorQuarters; ++quarter) {
    add_spans(spans, quarter, first_lanes(kQuarterLanes), first, request.columns);
    if (!request.frees)
      std::fill_n(spans.back().start.host, spans.back().bytes, std::byte{kUninitializedByte});
  }
  if (!request.frees) {
    last_allocation_ = request;
    store_address(*request.warp, *request.op, request.operand, first);
  }
  request.warp->resume(request.warp->live());
}

void TensorMemory::block_exited() const {
  const auto* unit = std::ranges::find_if(units_, &Unit::is_allocated);
  if (unit == units_.end()) return;
  const Warp& warp = *unit->latest.warp;
  caution(warp, *unit->latest.op, first_lanes(warp.width()),
          {"unfreed-columns", FindingKind::kTensorMemory,
           fmt::format("block {} exits with {} columns of tensor memory still allocated",
                       gpusim::describe(block_->position()),
                       std::ranges::count_if(units_, &Unit::is_allocated) * kUnitColumns),
           "on every path to the exit, let one warp execute tcgen05.dealloc for what this "
           "tcgen05.alloc has allocated",
           Severity::kError});
}

bool TensorMemory::is_slot(std::uint64_t address) const {
  return in_window(address, kSharedWindow) && std::ranges::any_of(units_, [&](const Unit& unit) {
           return unit.is_allocated && unit.latest.operand == static_cast<std::uint32_t>(address);
         });
}

bool TensorMemory::holds(const Warp& warp) const {
  return std::ranges::find(requests_, &warp, &Request::warp) != requests_.end();
}

std::string TensorMemory::describe(const Warp& warp) const {
  const Request& request = *std::ranges::find(requests_, &warp, &Request::warp);
  if (!request.frees && !find_room(request.columns)) {
    return fmt::format("waits for {} columns of tensor memory, while its block holds {} of the {}",
                       request.columns,
                       std::ranges::count_if(units_, &Unit::is_allocated) * kUnitColumns,
                       kTensorColumns);
  }
  return fmt::format("waits for a warp of the pair's other block{} to {} {} columns too",
                     peer()->block_->live_warps() == 0 ? ", which has exited," : "",
                     request.frees ? "free these" : "allocate", request.columns);
}

}  // namespace gpusim
