#include <gtest/gtest.h>

#include "tests/properties/cases/matrix.h"
#include "tests/properties/property.h"

namespace gpusim::test {
namespace {

using namespace cases;
using namespace ref;

TEST(Properties, MatrixMoves) {
  for_all(150, [](Dice& dice) {
    const MatrixMove move = random_matrix_move(dice);
    State expected = move.initial;
    if (move.kind == MatrixMove::kMove) {
      movmatrix(expected.registers);
    } else {
      const auto operation = move.kind == MatrixMove::kLoad ? ldmatrix : stmatrix;
      operation(move.matrices, move.transpose, expected.shared[0], move.row_offsets,
                expected.registers);
    }
    require_equal(simulate(dice, move.initial, to_trace(move)), expected);
  });
}

TEST(Properties, WmmaLoadsAndStores) {
  for_all(200, [](Dice& dice) {
    const Wmma product = random_wmma(dice);
    State expected = product.initial;
    const auto& [a, b, c, d] = product.tiles;
    wmma(expected.origin(product.addressing.space, 0, 0).memory, a, b, c, d);
    require_equal(simulate(dice, product.initial, to_trace(product)), expected);
  });
}

}  // namespace
}  // namespace gpusim::test
