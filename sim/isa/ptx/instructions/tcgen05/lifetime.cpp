// tcgen05.alloc, dealloc and relinquish_alloc_permit.
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tcgen05/operands.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kColumnCount = 1;  // In Op::slots.

void allocate(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& slot = op.detail<AddressOperand>();
  const Place place = locate_shared(warp, op, 0, slot.of(warp, op)[0],
                                    {slot.space, AccessKind::kWrite, {}, kCellBytes, kCellBytes});
  warp.block().tensor_memory().allocate(
      warp, op, uniform_operand(warp, op, kColumnCount, "number of columns"),
      static_cast<std::uint32_t>(place.address));
}

void deallocate(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  warp.block().tensor_memory().free(warp, op, uniform_operand(warp, op, 0, "address"),
                                    uniform_operand(warp, op, kColumnCount, "number of columns"));
}

void relinquish(Warp& warp, const Op& op, LaneMask lanes) {
  if (warp.converge(op, lanes)) warp.block().tensor_memory().relinquish(warp, op);
}

void decode_allocate(Decoder& in) {
  decode_cta_group(in);
  const AddressOperand slot = in.address(0, in.space());
  in.read(1, Type::kB32);
  in.emit(allocate, slot);
}

void decode_deallocate(Decoder& in) {
  decode_cta_group(in);
  in.read(0, Type::kB32);
  in.read(1, Type::kB32);
  in.emit(deallocate);
}

void decode_relinquish(Decoder& in) {
  decode_cta_group(in);
  in.emit(relinquish);
}

}  // namespace

Forms tcgen05_lifetime_forms() {
  const std::string warp_wide = kCtaGroup + " sync aligned";
  return {
      {"tcgen05.alloc" + warp_wide + " {shared::cta} b32",
       kWithTensorMemory,
       decode_allocate,
       {.effect = Effect::kActs, .uses_async_proxy = true, .tensor = TensorAction::kAllocate}},
      {"tcgen05.dealloc" + warp_wide + " b32",
       kWithTensorMemory,
       decode_deallocate,
       {.effect = Effect::kActs, .tensor = TensorAction::kFree}},
      {"tcgen05.relinquish_alloc_permit" + warp_wide, kWithTensorMemory, decode_relinquish, kActs},
  };
}

}  // namespace gpusim::ptx
