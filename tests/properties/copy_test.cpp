#include <gtest/gtest.h>

#include "ref/async_copy.h"
#include "tests/properties/cases/bulk_copy.h"
#include "tests/properties/cases/cp_async.h"
#include "tests/properties/cases/tensor_copy.h"
#include "tests/properties/property.h"

namespace gpusim::test {
namespace {

using namespace cases;
using namespace ref;

TEST(Properties, CpAsyncIsThereAfterTheWaitThatCoversIt) {
  for_all(200, [](Dice& dice) {
    const CpAsync sequence = random_cp_async(dice);
    State expected = sequence.initial;
    for (unsigned index = 0; index < sequence.steps.size(); ++index) {
      const CpAsyncStep& step = sequence.steps[index];
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        if (step.kind != CpAsyncStep::kCopy || step.active[lane] == 0) continue;
        const Place to{expected.shared[0], step.to[lane]};
        cp_async(to, {expected.global, step.from[lane]}, step.size, step.source_sizes[lane]);
        load(kB32, step.size / 4, to, kB32,
             {expected.registers[lane], index * CpAsync::kReadBytes});
      }
    }
    require_equal(simulate(dice, sequence.initial, to_trace(sequence)), expected);
  });
}

TEST(Properties, BulkCopiesAndReductions) {
  for_all(400, [](Dice& dice) {
    const BulkCopy copy = random_bulk_copy(dice);
    State expected = copy.initial;
    const bool from_global = copy.direction == BulkCopy::kGlobalToShared;
    const Place from{from_global ? expected.global : expected.shared[copy.delivery.issuer],
                     copy.from};
    if (copy.direction == BulkCopy::kSharedToGlobal)
      bulk_copy({expected.global, copy.to}, from, copy.size, copy.reduction);
    for (const unsigned block : copy.delivery.receivers)
      bulk_copy({expected.shared[block], copy.to}, from, copy.size, copy.reduction);
    require_equal(simulate(dice, copy.initial, to_trace(copy)), expected);
  });
}

TEST(Properties, StAsyncAndRedAsync) {
  for_all(200, [](Dice& dice) {
    const RemoteStore store = random_remote_store(dice);
    State expected = store.initial;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (store.active[lane] == 0) continue;
      bulk_copy({expected.shared[1], store.offsets[lane]}, {expected.registers[lane]},
                store.count * store.type.bytes(), store.reduction);
    }
    require_equal(simulate(dice, store.initial, to_trace(store)), expected);
  });
}

void tensor_transfers_match(MapKind kind, bool is_store) {
  for_all(250, [&](Dice& dice) {
    const TensorTransfer transfer = random_tensor_transfer(dice, kind, is_store);
    const TensorCopy copy = transfer.after_edits();
    State expected = transfer.initial;
    if (is_store) tensor_store(copy, expected.global, expected.shared[0], transfer.op);
    for (const unsigned block : transfer.delivery.receivers)
      tensor_load(copy, expected.global, expected.shared[block]);
    require_equal(simulate(dice, transfer.initial, to_trace(transfer)), expected);
  });
}

TEST(Properties, TiledLoads) { tensor_transfers_match(MapKind::kTiled, false); }
TEST(Properties, TiledStoresAndReductions) { tensor_transfers_match(MapKind::kTiled, true); }
TEST(Properties, Im2colLoads) { tensor_transfers_match(MapKind::kIm2col, false); }
TEST(Properties, Im2colStoresAndReductions) { tensor_transfers_match(MapKind::kIm2col, true); }
TEST(Properties, LoadsThroughEditedMaps) { tensor_transfers_match(MapKind::kEdited, false); }
TEST(Properties, StoresThroughEditedMaps) { tensor_transfers_match(MapKind::kEdited, true); }

}  // namespace
}  // namespace gpusim::test
