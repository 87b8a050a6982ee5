// ldmatrix, stmatrix and movmatrix. A register holds a tile's lines one after the other.

#include <algorithm>
#include <array>
#include <cstring>

#include "gpusim/layout/ldmatrix.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/simd.h"
#include "sim/core/machine/access_memory.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/matrix/rows.h"

namespace gpusim::ptx {
namespace {

using Tiles = std::array<Row, kWarpSize / kTileLines>;

/// Turns the lines of `count` tiles into registers, or for stmatrix the other way.
constexpr void rearrange(MatrixMove move, Tiles& tiles, unsigned count) {
  using Bytes = std::array<std::uint8_t, sizeof(Row)>;
  using TwoTiles = std::array<Row, 2>;
  for (unsigned i = 0; move == MatrixMove::kM8N8Trans && i < count; ++i) transpose(tiles[i]);
  for (unsigned i = 0; move == MatrixMove::kM16N16Trans && i < count; i += 2) {
    const auto bytes =
        std::bit_cast<std::array<std::uint8_t, sizeof(TwoTiles)>>(TwoTiles{tiles[i], tiles[i + 1]});
    const auto both = std::bit_cast<TwoTiles>(shuffled(shuffled(shuffled(shuffled(bytes)))));
    tiles[i] = both[0];
    tiles[i + 1] = both[1];
  }
  for (unsigned i = 0; move == MatrixMove::kM16N8Trans && i < count; ++i) {
    for (std::uint32_t& word : tiles[i])
      word = (word & 0xFF0000FF) | (word >> 8 & 0xFF00) | (word & 0xFF00) << 8;
    tiles[i] = std::bit_cast<Row>(shuffled(shuffled(shuffled(std::bit_cast<Bytes>(tiles[i])))));
  }
}

/// Whether rearrange() does what the rule says, for two registers.
constexpr bool follows_rule(MatrixMove move) {
  std::array<std::uint8_t, sizeof(Tiles)> numbers{};
  for (unsigned i = 0; i < numbers.size(); ++i) numbers[i] = i;
  auto tiles = std::bit_cast<Tiles>(numbers);
  rearrange(move, tiles, 2);
  numbers = std::bit_cast<decltype(numbers)>(tiles);
  const unsigned size = register_element_bits(move) / 8;
  for (unsigned in_registers = 0; in_registers < 2 * sizeof(Row); ++in_registers) {
    const unsigned in_lane = in_registers / sizeof(Row) * 4 + in_registers % 4;
    const LaneSource source =
        matrix_move_source(move, in_registers / 4 % kWarpSize, in_lane / size);
    const unsigned in_lines =
        source.from_lane * kTileLineBytes + source.offset * size + in_lane % size;
    if (move == MatrixMove::kM16N8Trans ? numbers[in_lines] != in_registers
                                        : numbers[in_registers] != in_lines)
      return false;
  }
  return true;
}
static_assert(follows_rule(MatrixMove::kM8N8) && follows_rule(MatrixMove::kM8N8Trans) &&
              follows_rule(MatrixMove::kM8N16) && follows_rule(MatrixMove::kM16N16Trans) &&
              follows_rule(MatrixMove::kM16N8Trans));

/// Gives each of a line's sixteen packed elements a byte, in whose low bits it lies.
template <unsigned kBits>
void unpack_lines(Tiles& tiles, unsigned count) {
  constexpr std::uint32_t kPair = (1U << 2 * kBits) - 1;
  constexpr std::uint32_t kSingles = ((1U << kBits) - 1) * 0x1'0001;
  for (unsigned i = 0; i < count; ++i) {
    Row fours;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      fours[lane] = load_as<std::uint32_t>(tile_line(&tiles[i], lane / 4) + lane % 4 * kBits / 2);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::uint32_t pairs = (fours[lane] & kPair) | (fours[lane] >> 2 * kBits & kPair) << 16;
      tiles[i][lane] = (pairs & kSingles) | (pairs >> kBits & kSingles) << 8;
    }
  }
}

struct TileAccess {
  AddressOperand address;
  Registers registers;
  MatrixMove move = MatrixMove::kM8N8;
  std::uint8_t element_bits = 16;  ///< In memory.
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

void ldmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TileAccess>();
  Tiles tiles;
  access_lines(warp, op, AccessKind::kRead,
               [&](const Access& access) { read_tile_lines(access, tiles.data()); });
  if (form.element_bits == 4) unpack_lines<4>(tiles, form.registers.count);
  if (form.element_bits == 6) unpack_lines<6>(tiles, form.registers.count);
  rearrange(form.move, tiles, form.registers.count);
  form.registers.write(warp, op, tiles.data());
}

void stmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TileAccess>();
  Tiles tiles;
  form.registers.read(warp, op, tiles.data());
  rearrange(form.move, tiles, form.registers.count);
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
  const unsigned held_bits = register_element_bits(form.move);
  Routes routes;
  for (std::uint16_t lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned held = 0; held < 32U * form.registers.count; held += held_bits) {
      const LaneSource source = matrix_move_source(form.move, lane, held / held_bits);
      // A route stays within a byte of memory.
      for (unsigned done = 0, bits = 0; done < form.element_bits; done += bits) {
        const unsigned memory_bit = source.offset * form.element_bits + done;
        bits = std::min(form.element_bits - done, 8 - memory_bit % 8);
        routes.push_back({.lane = static_cast<std::uint8_t>(source.from_lane),
                          .memory_bit = static_cast<std::uint16_t>(memory_bit),
                          .use = static_cast<std::uint16_t>(form.registers.first + held / 32),
                          .word = lane,
                          .shift = static_cast<std::uint8_t>(held % 32 + done),
                          .bits = static_cast<std::uint8_t>(bits)});
      }
    }
  }
  return routes;
}

unsigned register_count(const Decoder& in) {
  return in.choose<unsigned>({{"x2", 2}, {"x4", 4}}, 1) * (in.has("m16n16") ? 2 : 1);
}

TileAccess tile_access(Decoder& in, unsigned address_position, unsigned first_register) {
  return {in.address(address_position, in.space()),
          {first_register, register_count(in)},
          in.choose<MatrixMove>({{"m8n16", MatrixMove::kM8N16},
                                 {"m16n16", MatrixMove::kM16N16Trans},
                                 {"m16n8", MatrixMove::kM16N8Trans},
                                 {"trans", MatrixMove::kM8N8Trans}},
                                MatrixMove::kM8N8),
          in.choose<std::uint8_t>({{"b4x16_p64", 4}, {"b6x16_p32", 6}, {"b8", 8}}, 16)};
}

void decode_ldmatrix(Decoder& in) {
  const unsigned first = in.write_vector(0, register_count(in), Type::kB32);
  in.emit(widest<ldmatrix>(), tile_access(in, 1, first));
}

void decode_stmatrix(Decoder& in) {
  const unsigned first = in.read_vector(1, register_count(in), Type::kB32);
  in.emit(widest<stmatrix>(), tile_access(in, 0, first));
}

void decode_movmatrix(Decoder& in) {
  in.write(0, Type::kB32);
  in.read(1, Type::kB32);
  in.emit(movmatrix);
}

}  // namespace

Forms ldmatrix_forms() {
  constexpr Traits kLoads{.effect = Effect::kLoads, .collective = true, .routes = tile_routes};
  constexpr Traits kStores{.effect = Effect::kStores, .collective = true, .routes = tile_routes};
  const std::string shared = " {shared|shared::cta}";
  const std::string packed = shared + " b8x16 b6x16_p32|b4x16_p64";
  return {
      {"ldmatrix sync aligned m8n8 x1|x2|x4 {trans}" + shared + " b16", kSm75, decode_ldmatrix,
       kLoads},
      {"ldmatrix sync aligned m16n16 x1|x2 trans" + shared + " b8", kBlackwell, decode_ldmatrix,
       kLoads},
      {"ldmatrix sync aligned m16n16 x1|x2 trans" + packed, kBlackwell, decode_ldmatrix, kLoads},
      {"ldmatrix sync aligned m8n16 x1|x2|x4" + packed, kBlackwell, decode_ldmatrix, kLoads},
      {"stmatrix sync aligned m8n8 x1|x2|x4 {trans}" + shared + " b16", kSm90, decode_stmatrix,
       kStores},
      {"stmatrix sync aligned m16n8 x1|x2|x4 trans" + shared + " b8", kBlackwell, decode_stmatrix,
       kStores},
      {"movmatrix sync aligned m8n8 trans b16",
       kSm75,
       decode_movmatrix,
       {.effect = Effect::kMovesBits, .crosses_lanes = true}},
  };
}

}  // namespace gpusim::ptx
