#include "tests/properties/cases/bulk_copy.h"

#include <algorithm>

#include "tests/properties/cases/reductions.h"

namespace gpusim::cases {
namespace {

using namespace ref;

constexpr unsigned kMemoryBytes = 1024;
constexpr std::string_view kCompleteTx = ".mbarrier::complete_tx::bytes";

Delivery to_another_block(Dice& dice) {
  Delivery delivery{.kind = Delivery::kOneBlock, .blocks = dice.pick({2U, 4U})};
  delivery.issuer = dice.below(delivery.blocks);
  delivery.receivers = {(delivery.issuer + dice.between(1, delivery.blocks - 1)) % delivery.blocks};
  return delivery;
}

}  // namespace

std::string Delivery::mask_operand() const {
  unsigned mask = 0;
  for (const unsigned block : receivers) mask |= 1U << block;
  return kind == kMulticast ? fmt::format(", {}", mask) : "";
}

std::pair<std::string, std::string> Delivery::destination(Kernel& kernel) const {
  if (kind != kOneBlock) return {"%shared", "%mbar"};
  return {kernel.address({Space::kCluster, Addressing::kDirect, receivers[0]}),
          kernel.peer_mbar(receivers[0])};
}

std::vector<unsigned> Delivery::bytes_per_block(unsigned bytes) const {
  std::vector<unsigned> per_block(blocks);
  for (const unsigned block : receivers) per_block[block] = bytes;
  return per_block;
}

Delivery random_delivery(Dice& dice) {
  const auto kind = dice.pick(
      {Delivery::kOwnBlock, Delivery::kOwnBlock, Delivery::kOneBlock, Delivery::kMulticast});
  if (kind == Delivery::kOwnBlock) return {.receivers = {0}};
  Delivery delivery = to_another_block(dice);
  if (kind == Delivery::kOneBlock) return delivery;
  delivery.kind = kind;
  delivery.receivers.clear();
  const unsigned mask = dice.between(1, (1 << delivery.blocks) - 1);
  for (unsigned block = 0; block < delivery.blocks; ++block) {
    if ((mask >> block & 1) != 0) delivery.receivers.push_back(block);
  }
  return delivery;
}

void emit_bulk_wait(Kernel& kernel, const std::string& issuer) {
  kernel.emit("@{0} cp.async.bulk.commit_group; @{0} cp.async.bulk.wait_group 0;", issuer);
}

BulkCopy random_bulk_copy(Dice& dice) {
  BulkCopy copy{.direction = dice.pick({BulkCopy::kGlobalToShared, BulkCopy::kSharedToShared,
                                        BulkCopy::kSharedToGlobal, BulkCopy::kSharedToGlobal})};
  if (copy.direction == BulkCopy::kGlobalToShared) copy.delivery = random_delivery(dice);
  if (copy.direction == BulkCopy::kSharedToShared) copy.delivery = to_another_block(dice);
  copy.size = 16 * dice.between(1, kMemoryBytes / 16);
  copy.from = 16 * dice.between(0, (kMemoryBytes - copy.size) / 16);
  copy.to = 16 * dice.between(0, (kMemoryBytes - copy.size) / 16);
  copy.initial = random_state(dice, {copy.delivery.blocks, kWarpSize, kMemoryBytes, kMemoryBytes});
  if (copy.direction != BulkCopy::kGlobalToShared && dice.below(4) != 0) {
    copy.reduction =
        random_reduction(dice, copy.direction == BulkCopy::kSharedToGlobal ? Repertoire::kBulk
                                                                           : Repertoire::kRemote);
    fill_with_edges(dice, copy.reduction->type, copy.initial);
  }
  return copy;
}

Trace to_trace(const BulkCopy& copy) {
  Kernel kernel(copy.initial);
  const Delivery& delivery = copy.delivery;
  const std::string issuer = kernel.in_block(delivery.issuer, true);
  const std::string_view name = copy.reduction ? "cp.reduce.async.bulk" : "cp.async.bulk";
  const std::string operation = copy.reduction ? qualifiers(*copy.reduction) : "";
  if (copy.direction == BulkCopy::kSharedToGlobal) {
    kernel.emit("@{} {}.global.shared::cta.bulk_group{} [%global+{}], [%shared+{}], {};", issuer,
                name, operation, copy.to, copy.from, copy.size);
    emit_bulk_wait(kernel, issuer);
    return kernel.finish();
  }
  const bool from_global = copy.direction == BulkCopy::kGlobalToShared;
  const auto [window, mbar] = delivery.destination(kernel);
  kernel.emit("@{} {}.{}.{}{}{}{} [{}+{}], [{}+{}], {}, [{}]{};", issuer, name, delivery.space(),
              from_global ? "global" : "shared::cta", kCompleteTx, delivery.multicast_qualifier(),
              operation, window, copy.to, from_global ? "%global" : "%shared", copy.from, copy.size,
              mbar, delivery.mask_operand());
  kernel.receive(delivery.bytes_per_block(copy.size));
  return kernel.finish();
}

RemoteStore random_remote_store(Dice& dice) {
  RemoteStore store{.initial = random_state(dice, {.blocks = 2, .shared_bytes = kMemoryBytes})};
  unsigned sharers = 1;
  if (dice.one_in(2)) {
    const Reduction reduction = random_reduction(dice, Repertoire::kRemote);
    store.reduction = reduction;
    store.type = reduction.type;
    if (commutes(reduction.op, reduction.type)) sharers = dice.pick({1U, 2U, kWarpSize});
  } else {
    store.type = dice.pick({kB32, kU32, kS32, kF32, kB64, kU64, kS64, kF64});
    store.count = std::min(dice.pick({1U, 2U, 4U}), 128 / store.type.bits);
  }
  fill_with_edges(dice, store.type, store.initial);
  const unsigned size = store.count * store.type.bytes();
  store.offsets = slot_offsets(dice, kWarpSize, kMemoryBytes / size, size, sharers);
  store.active = thread_mask(dice, kWarpSize);
  // Block 1 only receives.
  store.offsets.resize(2 * kWarpSize);
  store.active.resize(2 * kWarpSize);
  return store;
}

Trace to_trace(const RemoteStore& store) {
  Kernel kernel(store.initial);
  const Registers values = kernel.load(register_type(store.type.bits), store.count);
  const std::string address =
      kernel.address({Space::kCluster, Addressing::kDirect, 1}, store.offsets);
  const std::string mbar = kernel.peer_mbar(1);
  const std::string form =
      store.reduction ? qualifiers(*store.reduction)
                      : fmt::format("{}.{}", vector_qualifier(store.count), store.type.name);
  kernel.emit("@{} {}.shared::cluster{}{} [{}], {}, [{}];", kernel.predicate(store.active),
              store.reduction ? "red.async.relaxed.cluster" : "st.async", kCompleteTx, form,
              address, values.operand(), mbar);
  const unsigned senders = std::count(store.active.begin(), store.active.end(), 1U);
  kernel.receive({0, senders * store.count * store.type.bytes()});
  return kernel.finish();
}

}  // namespace gpusim::cases
