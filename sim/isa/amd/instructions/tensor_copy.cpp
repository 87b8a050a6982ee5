// gfx1250's tensor_load_to_lds and tensor_store_from_lds. A wave issues one whatever EXEC says.
#include <algorithm>

#include "sim/core/machine/cluster.h"
#include "sim/isa/amd/descriptor/fields.h"
#include "sim/isa/amd/descriptor/walk.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lds_barrier.h"
#include "sim/isa/amd/instructions/ordering.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

using field::kGroupStarts;

/// More than LDS has bytes. Only repeats that overlap, or a store's clipped rows, come this far.
constexpr std::size_t kMostRows = 1 << 20;

struct TensorCopy {
  std::array<Slot, 4> groups{};
  unsigned group_count = 0;
  bool stores = false;
};

[[noreturn]] void refuse(const Warp& warp, const Op& op, const std::string& problem) {
  warp.fault(FindingKind::kTensorMap, op, warp.live(), "invalid tensor descriptor: " + problem);
}

/// In a cluster each workgroup that wants a multicast asks for it, so it is an ordinary load to
/// each.
void check_multicast(const Warp& warp, const Op& op, std::uint64_t mask) {
  if (mask == 0) return;
  const unsigned size = warp.cluster().size();
  if (size == 1) refuse(warp, op, "workgroup_mask: must be zero outside a cluster");
  if (!has_lane(mask, warp.block().rank()) || mask >> size != 0) {
    warn_unverified(warp, op, warp.live(),
                    "a multicast reaches the workgroup that asks for it, even if its mask leaves "
                    "that one out or names one that the cluster lacks");
  }
}

TensorDescriptor read_descriptor(const Warp& warp, const Op& op, const TensorCopy& copy) {
  DescriptorDwords dwords{};
  for (unsigned group = 0; group < copy.group_count; ++group) {
    std::copy_n(warp.row(copy.groups[group]), kGroupStarts[group + 1] - kGroupStarts[group],
                &dwords[kGroupStarts[group]]);
  }
  // Padding and multicast are for loads only.
  for (const field::Field ignored : {field::kPads, field::kWorkgroupMask}) {
    if (copy.stores) dwords[ignored.dword()] &= ~(ignored.largest() << ignored.first);
  }
  for (const DescriptorProblem& problem : problems_of(dwords)) {
    if (problem.severity == Severity::kError)
      refuse(warp, op, problem.field + ": " + problem.message);
    warn_unverified(warp, op, warp.live(), problem.message);
  }
  return decode(dwords);
}

class Planner {
 public:
  Planner(Warp& warp, const Op& op, const TensorDescriptor& descriptor, bool stores)
      : warp_(warp),
        op_(op),
        descriptor_(descriptor),
        padding_(padding_of(descriptor)),
        stores_(stores) {}

  void add_row(TileRow row) {
    if (++rows > kMostRows) warp_.unsupported(op_, "a tensor copy of more than 2^20 rows");
    const std::uint64_t unit = descriptor_.element_bytes;
    if (row.inside != 0) {
      add_run(
          row.packed * unit, row.inside * unit,
          find(Space::kGlobal, descriptor_.global_address + row.global * unit, row.inside * unit));
    }
    if (!stores_)
      add_run((row.packed + row.inside) * unit,
              (descriptor_.shared_size.back() - row.inside) * unit, {});
  }

  Transfer transfer;
  std::size_t rows = 0;

 private:
  Place find(Space space, std::uint64_t address, std::uint32_t bytes) const {
    const bool writes = stores_ == (space == Space::kGlobal);
    return locate(warp_, op_, 0, address,
                  {space, writes ? AccessKind::kWrite : AccessKind::kRead, {}, bytes});
  }

  /// Splits it where padding comes between. With no `memory` it is filled with zeros.
  void add_run(std::uint64_t packed, std::uint32_t bytes, Place memory) {
    while (bytes != 0) {
      const std::uint32_t part =
          padding_.interval == 0
              ? bytes
              : std::min<std::uint32_t>(bytes, padding_.interval - packed % padding_.interval);
      // A wild offset must not turn into another workgroup's rank.
      const std::uint32_t offset = std::min<std::uint64_t>(
          descriptor_.lds_address + padded_offset(padding_, packed), kSharedOffsetMask);
      const Place lds = find(Space::kShared, shared_address(warp_.block().rank(), offset), part);
      transfer.pieces.push_back(stores_ ? Piece{lds, memory, part} : Piece{memory, lds, part});
      if (memory.host != nullptr) memory = memory + part;
      packed += part;
      bytes -= part;
    }
  }

  Warp& warp_;
  const Op& op_;
  const TensorDescriptor& descriptor_;
  Padding padding_;
  bool stores_;
};

void copy_tensor(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& copy = op.detail<TensorCopy>();
  const TensorDescriptor descriptor = read_descriptor(warp, op, copy);
  if (!descriptor.active) return issue_counted(warp, op, {});
  check_multicast(warp, op, descriptor.workgroup_mask);
  Planner planner(warp, op, descriptor, copy.stores);
  walk_rows(descriptor, [&](TileRow row) {
    planner.add_row(row);
    return true;
  });
  issue_counted(warp, op, std::move(planner.transfer));
  if (!descriptor.atomic_barrier) return;
  if (planner.rows == 0)
    warn_unverified(warp, op, warp.live(), "a tensor copy of an empty tile arrives at its barrier");
  arrive_behind(warp, op, *descriptor.atomic_barrier, kTensorCopies);
}

void decode_copy(Decoder& in) {
  TensorCopy copy{.group_count = in.operand_count(),
                  .stores = in.name() == "tensor_store_from_lds"};
  if (copy.group_count != 2 && copy.group_count != 4)
    in.reject("it needs 2 or 4 groups of scalar registers");
  for (unsigned group = 0; group < copy.group_count; ++group)
    copy.groups[group] = in.read_scalar(group, kGroupStarts[group + 1] - kGroupStarts[group]);
  decode_scope(in);
  in.traits().effect = Effect::kActs;
  in.traits().wait_queues = kTensorCopies;
  in.emit(copy_tensor, copy);
}

}  // namespace

Forms tensor_copy_forms() {
  return {{"tensor_load_to_lds|tensor_store_from_lds", kGfx1250, decode_copy}};
}

}  // namespace gpusim::amd
