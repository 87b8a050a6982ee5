// cp.async.bulk.tensor, cp.reduce.async.bulk.tensor and cp.async.bulk.prefetch.tensor.
#include <optional>
#include <string>
#include <utility>

#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/bulk_copy.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tensor/tensor_copy.h"
#include "sim/isa/ptx/instructions/tensor/tensor_reduction.h"
#include "sim/isa/tensor_map/element.h"

namespace gpusim::ptx {
namespace {

struct Load {
  TensorOperand tensor;
  AddressOperand tile;
  AddressOperand barrier;
  std::optional<std::uint8_t> multicast_mask;  ///< Its place in Op::slots.
  std::uint8_t group_blocks = 0;               ///< See Delivery.
};

struct Store {
  TensorOperand tensor;
  AddressOperand tile;
  std::optional<ReduceOp> reduce;
};

void load(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& form = op.detail<Load>();
  for (const unsigned lane : EachLane(lanes)) {
    const TensorCopy copy(warp, op, lane, form.tensor);
    Transfer transfer = copy.transfer(form.tile);
    if (tensor_map::is_tf32(copy.dtype())) transfer.combine = tensor_map::round_to_tf32;
    std::optional<std::uint32_t> mask;
    if (form.multicast_mask) mask = operand<std::uint16_t>(warp, op, *form.multicast_mask, lane);
    issue_to_shared(warp, op, lane, std::move(transfer),
                    {form.barrier.of(warp, op)[lane], form.barrier.space, mask, form.group_blocks});
  }
}

void store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& form = op.detail<Store>();
  while (lanes != 0) {
    const unsigned lane = lowest_lane(lanes);
    const TensorCopy copy(warp, op, lane, form.tensor);
    Transfer transfer = copy.transfer(form.tile);
    transfer.reduces = form.reduce.has_value();
    if (form.reduce) {
      transfer.combine = tensor_reduction(warp, op, lane, *form.reduce, copy.dtype());
    } else {
      copy.caution_repeated_rows();
    }
    lanes &= ~issue_to_global(warp, op, lane, lanes, std::move(transfer));
  }
}

/// Moves nothing that a kernel can see, but faults on the same maps and coordinates as a load.
void prefetch(Warp& warp, const Op& op, LaneMask lanes) {
  for (const unsigned lane : EachLane(lanes)) {
    const TensorCopy checked(warp, op, lane, op.detail<TensorOperand>());
  }
}

TensorOperand bind_tensor(Decoder& in, unsigned position) {
  using tensor_map::Mode;
  TensorOperand tensor;
  tensor_map::CopyForm& form = tensor.form;
  form.sm = in.target().sm;
  form.to_cluster = in.has("shared::cluster");
  form.rank = in.choose<std::uint8_t>({{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}});
  form.mode = in.choose<Mode>({{"tile::gather4", Mode::kFourRows},
                               {"tile::scatter4", Mode::kFourRows},
                               {"im2col", Mode::kIm2col},
                               {"im2col_no_offs", Mode::kIm2col},
                               {"im2col::w", Mode::kIm2colW},
                               {"im2col::w::128", Mode::kIm2colW128}});
  if (form.mode == Mode::kFourRows && form.rank != 2) in.reject("gather4 and scatter4 need .2d");
  if (form.is_im2col() && form.rank < tensor_map::kMinImageRank) {
    in.reject("im2col mode needs .3d, .4d or .5d");
  }
  tensor.map = in.address(position, Space::kGeneric);
  tensor.coordinates = in.read_coordinates(position, form.coordinate_count());
  return tensor;
}

/// Returns the position of the next operand.
unsigned bind_offsets(Decoder& in, unsigned position, TensorOperand& tensor) {
  if (!tensor.form.is_im2col()) return position;
  tensor.offsets = in.read_vector(position, tensor.form.offset_count(), Type::kU16);
  return position + 1;
}

void decode_load(Decoder& in) {
  Load form;
  form.tile = in.address(0, in.space());
  form.tensor = bind_tensor(in, 1);
  const bool in_pairs = in.has("cta_group::2");
  form.group_blocks = in_pairs ? 2 : kWithTensorMemory.has(in.target()) ? 1 : 0;
  form.barrier = in.address(2, in_pairs ? Space::kClusterShared : in.space());
  const unsigned next = bind_offsets(in, 3, form.tensor);
  if (in.has("multicast::cluster")) form.multicast_mask = in.read(next, Type::kU16);
  in.skip_cache_policy();
  in.emit(load, form);
}

Store bind_store(Decoder& in) {
  Store form;
  form.tensor = bind_tensor(in, 0);
  form.tensor.form.stores = true;
  form.tile = in.address(1, Space::kShared);
  in.skip_cache_policy();
  return form;
}

void decode_store(Decoder& in) { in.emit(store, bind_store(in)); }

void decode_reduce(Decoder& in) {
  Store form = bind_store(in);
  form.reduce = reduce_op_of(in);
  in.emit(store, form);
}

void decode_prefetch(Decoder& in) {
  TensorOperand tensor = bind_tensor(in, 0);
  bind_offsets(in, 1, tensor);
  in.skip_cache_policy();
  in.emit(prefetch, tensor);
}

}  // namespace

Forms tensor_forms() {
  const std::string common = " 1d|2d|3d|4d|5d {L2::cache_hint} ";
  const std::string loads = " global {tile|im2col} mbarrier::complete_tx::bytes";
  const std::string stores = "global shared::cta {tile|im2col_no_offs} bulk_group";
  const std::string groups = " cta_group::1|cta_group::2";
  const std::string new_modes = "tile::gather4|im2col::w|im2col::w::128@tmem";
  const std::string new_loads = " global " + new_modes + " mbarrier::complete_tx::bytes";
  const std::string scatters = " 2d {L2::cache_hint} global shared::cta tile::scatter4 bulk_group";
  const std::string reductions = " add|min|max|inc|dec|and|or|xor";
  return {
      {"cp.async.bulk.tensor" + common + "shared::cta" + loads, kSm90, decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + common + "shared::cluster" + loads + " {multicast::cluster}", kSm90,
       decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + common + "shared::cta" + loads + groups, kWithTensorMemory,
       decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + common + "shared::cluster" + loads + " {multicast::cluster}" +
           groups,
       kWithTensorMemory, decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + common + stores, kSm90, decode_store, kBulkCopy},
      {"cp.reduce.async.bulk.tensor" + common + stores + reductions, kSm90, decode_reduce,
       kBulkCopy},
      {"cp.async.bulk.prefetch.tensor" + common + "L2 global {tile|im2col}", kSm90, decode_prefetch,
       kHints},
      {"cp.async.bulk.tensor" + common + "shared::cta" + new_loads +
           " {cta_group::1@tmem|cta_group::2@tmem}",
       kSm100, decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + common + "shared::cluster" + new_loads +
           " {multicast::cluster} {cta_group::1|cta_group::2}",
       kWithTensorMemory, decode_load, kBulkCopy},
      {"cp.async.bulk.tensor" + scatters, kWithTensorMemory, decode_store, kBulkCopy},
      {"cp.reduce.async.bulk.tensor" + scatters + reductions, kWithTensorMemory, decode_reduce,
       kBulkCopy},
      {"cp.async.bulk.prefetch.tensor" + common + "L2 global " + new_modes, kWithTensorMemory,
       decode_prefetch, kHints},
  };
}

}  // namespace gpusim::ptx
