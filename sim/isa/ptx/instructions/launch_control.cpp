// clusterlaunchcontrol.try_cancel and query_cancel.
#include "sim/core/machine/launch_control.h"

#include <fmt/format.h>

#include <bit>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/instructions/bulk_copy.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

struct TryCancel {
  AddressOperand answer;
  AddressOperand barrier;
  bool multicast = false;
};

void object_to_request(const Warp& warp, const Op& op, LaneMask lanes, const Op& query) {
  const Origin& origin = warp.kernel().origin_of(query);
  caution(
      warp, op, lanes,
      {"request-after-failure", FindingKind::kAsyncHazard,
       fmt::format("a block asks to cancel a cluster after it has seen a request fail, at line {}",
                   origin.source_line != 0 ? origin.source_line : origin.line),
       "leave the loop at the first answer for which is_canceled is false, in every block of "
       "the cluster",
       Severity::kError});
}

void try_cancel(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& form = op.detail<TryCancel>();
  Cluster& cluster = warp.cluster();
  if (const Op* query = cluster.launch_control().seen_failure(warp.block().rank()))
    object_to_request(warp, op, lanes, *query);
  for (const unsigned lane : EachLane(lanes)) {
    const Place to =
        locate_shared(warp, op, lane, form.answer.of(warp, op)[lane],
                      {form.answer.space, AccessKind::kWrite, {}, sizeof(Answer), sizeof(Answer)});
    const std::uint64_t barrier = form.barrier.of(warp, op)[lane];
    for (const std::uint64_t address :
         {to.address, locate_mbarrier(warp, op, lane, barrier, form.barrier.space)}) {
      if (shared_rank(address) == warp.block().rank()) continue;
      warp.fault(FindingKind::kOutOfBounds, op, lane_bit(lane),
                 fmt::format("a request's answer and mbarrier must be in its own block, but one is "
                             "in block {} of the cluster",
                             shared_rank(address)));
    }
    Delivery delivery{barrier, form.barrier.space};
    if (form.multicast) delivery.multicast_mask = first_lanes(cluster.size());
    issue_to_shared(
        warp, op, lane,
        {.pieces = {{{}, to, sizeof(Answer), lane}},
         .literal = std::bit_cast<ValueBytes>(cluster.launch_control().request(cluster))},
        delivery);
  }
}

void decode_try_cancel(Decoder& in) {
  const TryCancel form{in.address(0, in.space()), in.address(1, in.space()),
                       in.has("multicast::cluster::all")};
  in.emit(try_cancel, form);
}

/// The answer is bound first, as Op::slots[0].
Answer answer_in(Warp& warp, const Op& op, unsigned lane) {
  ValueBytes bytes;
  Elements{.bytes = sizeof(Answer)}.read(warp, op, lane, bytes.data());
  return std::bit_cast<Answer>(bytes);
}

void is_canceled(Warp& warp, const Op& op, LaneMask lanes) {
  LaneMask successes = 0;
  for (const unsigned lane : EachLane(lanes)) {
    if ((answer_in(warp, op, lane).is_cancelled & 1) != 0) successes |= lane_bit(lane);
  }
  warp.set_predicate(op.slots[1], successes, lanes);
  if (successes != lanes)
    warp.cluster().launch_control().note_query_of_failure(warp.block().rank(), op);
}

void decode_is_canceled(Decoder& in) {
  in.read(1, Type::kB128);
  in.write(0, Type::kPred);
  in.emit(is_canceled);
}

struct Axes {
  std::uint8_t first = 0;
  std::uint8_t count = 1;
};

void get_first_ctaid(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& axes = op.detail<Axes>();
  for (const unsigned lane : EachLane(lanes)) {
    const Answer answer = answer_in(warp, op, lane);
    const std::array<std::uint32_t, 4> position{answer.x, answer.y, answer.z, 0};
    for (unsigned i = 0; i < axes.count; ++i)
      warp.row(op.slots[1 + i])[lane] = position[axes.first + i];
  }
}

void decode_get_first_ctaid(Decoder& in) {
  const auto axes = in.choose<Axes>({{"get_first_ctaid::x", {0}},
                                     {"get_first_ctaid::y", {1}},
                                     {"get_first_ctaid::z", {2}},
                                     {"get_first_ctaid", {0, 4}}});
  in.read(1, Type::kB128);
  in.write_vector(0, axes.count, Type::kB32);
  in.emit(get_first_ctaid, axes);
}

}  // namespace

Forms launch_control_forms() {
  const std::string query = "clusterlaunchcontrol.query_cancel ";
  return {
      {"clusterlaunchcontrol.try_cancel async {shared::cta} mbarrier::complete_tx::bytes "
       "{multicast::cluster::all@blackwell} b128",
       kSm100,
       decode_try_cancel,
       {.effect = Effect::kActs, .uses_async_proxy = true, .requests_cluster = true}},
      {query + "is_canceled pred b128", kSm100, decode_is_canceled, kMovesBits},
      {query + "get_first_ctaid v4 b32 b128", kSm100, decode_get_first_ctaid, kMovesBits},
      {query + "get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z b32 b128", kSm100,
       decode_get_first_ctaid, kMovesBits},
  };
}

}  // namespace gpusim::ptx
