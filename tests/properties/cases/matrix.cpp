#include "tests/properties/cases/matrix.h"

namespace gpusim::cases {
namespace {

using namespace ref;

constexpr unsigned kTileRoom = 4096;

struct WmmaForm {
  Type operand;
  Type accumulator;
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

WmmaForm random_form(Dice& dice) {
  const unsigned m = dice.pick({16U, 8U, 32U});
  const unsigned n = 256 / m;
  return dice.pick<WmmaForm>({{kF16, kF32, m, n, 16},
                              {kF16, kF16, m, n, 16},
                              {kBf16, kF32, m, n, 16},
                              {kS8, kS32, m, n, 16},
                              {kU8, kS32, m, n, 16},
                              {kTf32, kF32, 16, 16, 8},
                              {kF64, kF64, 8, 8, 4},
                              {kS4, kS32, 8, 8, 32},
                              {kU4, kS32, 8, 8, 32},
                              {kB1, kS32, 8, 8, 128}});
}

/// Nothing rounds or overflows with these, and no sum is zero, whose sign could be either.
void fill_with_small_numbers(Dice& dice, Type type, Place tile) {
  for (unsigned i = 0; i < kTileRoom / type.bytes(); ++i) {
    tile.set(type, i, from_number(type, static_cast<double>(1 + dice.below(10))));
  }
}

std::string_view layout(const Tile& tile) { return tile.row_major ? "row" : "col"; }

std::string declare_fragment(Kernel& kernel, const Tile& tile, bool is_operand) {
  const Type held_as = tile.type == kF64 ? kF64 : kB32;
  const unsigned filled = tile.rows * tile.columns * tile.type.bits / kWarpSize / held_as.bits;
  return kernel.load(held_as, is_operand && tile.type == kF16 ? 8 : filled).braced();
}

}  // namespace

MatrixMove random_matrix_move(Dice& dice) {
  constexpr unsigned kRows = 128;
  MatrixMove move{.initial = random_state(dice, {.shared_bytes = kRows * 16})};
  move.kind = dice.pick({MatrixMove::kLoad, MatrixMove::kStore, MatrixMove::kMove});
  move.matrices = move.kind == MatrixMove::kMove ? 1 : dice.pick({1U, 2U, 4U});
  move.transpose = dice.one_in(2);
  move.addressing = random_addressing(dice, Space::kShared, 1);
  const unsigned sharers = move.kind == MatrixMove::kLoad ? dice.pick({1U, 1U, 3U}) : 1;
  move.row_offsets = slot_offsets(dice, kWarpSize, kRows, 16, sharers);
  // The addresses of the other lanes are ignored.
  for (unsigned lane = 8 * move.matrices; lane < kWarpSize; ++lane) move.row_offsets[lane] = 0xFFF1;
  return move;
}

Trace to_trace(const MatrixMove& move) {
  Kernel kernel(move.initial);
  const Registers fragment = kernel.load(kB32, move.matrices);
  const std::string address = kernel.address(move.addressing, move.row_offsets);
  const std::string form = fmt::format("sync.aligned.m8n8.x{}{}{}.b16", move.matrices,
                                       move.transpose ? ".trans" : "", move.addressing.qualifier());
  if (move.kind == MatrixMove::kLoad) {
    kernel.emit("ldmatrix.{} {}, [{}];", form, fragment.braced(), address);
  } else if (move.kind == MatrixMove::kStore) {
    kernel.emit("stmatrix.{} [{}], {};", form, address, fragment.braced());
  } else {
    kernel.emit("movmatrix.sync.aligned.m8n8.trans.b16 {0}, {0};", fragment.operand());
  }
  kernel.save(fragment);
  return kernel.finish();
}

Wmma random_wmma(Dice& dice) {
  const auto [operand, accumulator, m, n, k] = random_form(dice);
  Wmma wmma{
      .initial = random_state(dice, {.global_bytes = 4 * kTileRoom, .shared_bytes = 4 * kTileRoom}),
      .addressing = random_addressing(dice, dice.pick({Space::kGlobal, Space::kShared}), 1),
      .tiles = {{{operand, m, k}, {operand, k, n}, {accumulator, m, n}, {accumulator, m, n}}},
      .omits_strides = dice.one_in(4)};
  Dice data = dice.fork();
  for (unsigned i = 0; i < wmma.tiles.size(); ++i) {
    Tile& tile = wmma.tiles[i];
    // Types narrower than a byte come only with A in rows and B in columns.
    tile.row_major = tile.type.bits < 8 ? i == 0 : dice.one_in(2);
    tile.offset = i * kTileRoom + 32 * dice.below(4);
    tile.stride = tile.row_major ? tile.columns : tile.rows;
    if (!wmma.omits_strides) {
      const unsigned alignment = 8 * 32 / tile.type.bits;
      tile.stride = ((tile.stride + alignment - 1) / alignment + dice.below(3)) * alignment;
    }
    if (tile.type.bits <= 8) continue;
    fill_with_small_numbers(data, tile.type,
                            wmma.initial.origin(wmma.addressing.space, 0, 0) + i * kTileRoom);
  }
  return wmma;
}

Trace to_trace(const Wmma& wmma) {
  const auto& [a, b, c, d] = wmma.tiles;
  Kernel kernel(wmma.initial);
  const std::string base = kernel.address(wmma.addressing);
  const std::string shape = fmt::format("m{}n{}k{}", a.rows, b.columns, a.columns);
  const auto form = [&](const Tile& tile) {
    return fmt::format("sync.aligned.{}.{}{}.{}", layout(tile), shape, wmma.addressing.qualifier(),
                       tile.type.name);
  };
  const auto stride = [&](const Tile& tile) {
    return wmma.omits_strides ? "" : fmt::format(", {}", tile.stride);
  };

  std::array<std::string, 3> fragments;
  for (unsigned i = 0; i < fragments.size(); ++i) {
    const Tile& tile = wmma.tiles[i];
    fragments[i] = declare_fragment(kernel, tile, i < 2);
    kernel.emit("wmma.load.{}.{} {}, [{}+{}]{};", "abc"[i], form(tile), fragments[i], base,
                tile.offset, stride(tile));
  }
  const std::string operand_types = a.type == kF16 ? "" : fmt::format(".{0}.{0}", a.type.name);
  kernel.emit("wmma.mma{0}.sync.aligned.{1}.{2}.{3}.{4}{5}.{4} {8}, {6}, {7}, {8};",
              a.type == kB1 ? ".and.popc" : "", layout(a), layout(b), shape, c.type.name,
              operand_types, fragments[0], fragments[1], fragments[2]);
  kernel.emit("wmma.store.d.{} [{}+{}], {}{};", form(d), base, d.offset, fragments[2], stride(d));
  return kernel.finish();
}

}  // namespace gpusim::cases
