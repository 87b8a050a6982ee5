// ldmatrix, stmatrix and movmatrix. A register holds a tile's lines one after the other.

#include <array>
#include <cstring>

#include "gpusim/layout/ldmatrix.h"
#include "sim/core/base/simd.h"
#include "sim/core/machine/access_memory.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/matrix/rows.h"

namespace gpusim::ptx {
namespace {

using Tiles = std::array<Row, kWarpSize / kTileLines>;

/// Whether whole rows, laid one after the other and perhaps transposed, are what the rule says.
constexpr bool whole_rows_follow(MatrixMove move) {
  using Elements = std::array<std::uint16_t, 2 * kWarpSize>;
  for (unsigned reg = 0; reg < Tiles{}.size(); ++reg) {
    Elements numbers{};
    for (unsigned i = 0; i < numbers.size(); ++i) numbers[i] = reg * numbers.size() + i;
    Row tile = std::bit_cast<Row>(numbers);
    if (move == MatrixMove::kM8N8Trans) transpose(tile);
    numbers = std::bit_cast<Elements>(tile);
    for (unsigned i = 0; i < numbers.size(); ++i) {
      const LaneSource source = matrix_move_source(move, i / 2, 2 * reg + i % 2);
      if (numbers[i] != source.from_lane * kTileLines + source.offset) return false;
    }
  }
  return true;
}
static_assert(whole_rows_follow(MatrixMove::kM8N8) && whole_rows_follow(MatrixMove::kM8N8Trans));

struct TileAccess {
  AddressOperand address;
  Registers registers;
  bool trans = false;
};

template <class Body>
void access_lines(Warp& warp, const Op& op, AccessKind kind, Body body) {
  const auto& form = op.detail<TileAccess>();
  const Request request{form.address.space, kind, {}, kTileLineBytes, kTileLineBytes};
  const LaneMask lanes = first_lanes(form.registers.count * kTileLines);
  access_memory(warp, op, form.address.of(warp, op), lanes, request, [&](const Access& access) {
    if (access.space != Space::kShared) {
      warp.fault(FindingKind::kOutOfBounds, op, access.lanes,
                 "the generic address of a matrix row must point into shared memory");
    }
    body(access);
  });
}

void transpose_if_asked(const TileAccess& form, Tiles& tiles) {
  if (!form.trans) return;
  for (unsigned i = 0; i < form.registers.count; ++i) transpose(tiles[i]);
}

void ldmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TileAccess>();
  Tiles tiles;
  access_lines(warp, op, AccessKind::kRead,
               [&](const Access& access) { read_tile_lines(access, tiles.data()); });
  transpose_if_asked(form, tiles);
  form.registers.write(warp, op, tiles.data());
}

void stmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TileAccess>();
  Tiles tiles;
  form.registers.read(warp, op, tiles.data());
  transpose_if_asked(form, tiles);
  access_lines(warp, op, AccessKind::kWrite, [&](const Access& access) {
    for (const unsigned lane : EachLane(access.lanes)) {
      std::memcpy(access.host(lane), tile_line(tiles.data(), lane), kTileLineBytes);
    }
  });
}

void movmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  Row tile;
  Registers(1, 1).read(warp, op, &tile);
  transpose(tile);
  Registers(0, 1).write(warp, op, &tile);
}

Routes tile_routes(const Op& op) {
  const auto& form = op.detail<TileAccess>();
  const MatrixMove move = form.trans ? MatrixMove::kM8N8Trans : MatrixMove::kM8N8;
  Routes routes;
  for (std::uint16_t lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned element = 0; element < 2U * form.registers.count; ++element) {
      const LaneSource source = matrix_move_source(move, lane, element);
      add_routes(routes,
                 {.lane = static_cast<std::uint8_t>(source.from_lane),
                  .memory_bit = static_cast<std::uint16_t>(16 * source.offset),
                  .use = static_cast<std::uint16_t>(form.registers.first + element / 2),
                  .word = lane,
                  .shift = static_cast<std::uint8_t>(element % 2 * 16)},
                 2, 1);
    }
  }
  return routes;
}

unsigned matrix_count(const Decoder& in) { return in.choose<unsigned>({{"x2", 2}, {"x4", 4}}, 1); }

void decode_ldmatrix(Decoder& in) {
  const unsigned count = matrix_count(in);
  const Registers registers(in.write_vector(0, count, Type::kB32), count);
  in.emit(widest<ldmatrix>(), TileAccess{in.address(1, in.space()), registers, in.has("trans")});
}

void decode_stmatrix(Decoder& in) {
  const unsigned count = matrix_count(in);
  const Registers registers(in.read_vector(1, count, Type::kB32), count);
  in.emit(widest<stmatrix>(), TileAccess{in.address(0, in.space()), registers, in.has("trans")});
}

void decode_movmatrix(Decoder& in) {
  in.write(0, Type::kB32);
  in.read(1, Type::kB32);
  in.emit(movmatrix);
}

}  // namespace

Forms ldmatrix_forms() {
  return {
      {"ldmatrix sync aligned m8n8 x1|x2|x4 {trans} {shared|shared::cta} b16",
       kSm75,
       decode_ldmatrix,
       {.effect = Effect::kLoads, .collective = true, .routes = tile_routes}},
      {"stmatrix sync aligned m8n8 x1|x2|x4 {trans} {shared|shared::cta} b16",
       kSm90,
       decode_stmatrix,
       {.effect = Effect::kStores, .collective = true, .routes = tile_routes}},
      {"movmatrix sync aligned m8n8 trans b16",
       kSm75,
       decode_movmatrix,
       {.effect = Effect::kMovesBits, .crosses_lanes = true}},
  };
}

}  // namespace gpusim::ptx
