// wmma.load and wmma.store.
//
// Lane i accesses line i of the matrix in memory: a row for .row, a column for .col. The lines are
// staged without the gaps between them, and the elements move between there and the registers.

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "sim/core/base/simd.h"
#include "sim/core/machine/access_memory.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/matrix/modifiers.h"
#include "sim/isa/ptx/instructions/matrix/rows.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kMaxRegisters = 8;

using Staged = std::array<std::byte, kMaxRegisters * sizeof(Row)>;
using Rows = std::array<Row, kMaxRegisters>;

/// fragment_element() as offsets into the staged matrix, in bytes. It is a sum of these parts.
struct Placement {
  std::array<std::uint16_t, kMaxRegisters> registers{};
  std::uint16_t next_line = 0;
  std::uint16_t next_quarter = 0;
  std::uint8_t next_element = 0;   ///< Within a register.
  std::uint8_t element_bytes = 0;  ///< Neighbours in both register and memory count as one.
};

struct MatrixAccess {
  AddressOperand address;
  Placement placement;
  Registers registers;
  std::uint8_t distinct_rows = 0;  ///< Those after them repeat these.
  std::uint8_t stride = 0;         ///< Its index in Op::slots.
  std::uint8_t bits = 0;
  std::uint8_t lines = 0;
  std::uint8_t line_bytes = 0;
  std::uint8_t alignment = 0;
};

/// Calls `move(in_rows, in_staged, bytes)` for each element, or each word of a wider one.
template <unsigned kBytes, class Move>
void for_each_part(const MatrixAccess& form, Rows& rows, Staged& staged, Move move) {
  const Placement placement = form.placement;  // A copy, which the moves cannot alias.
  const unsigned rows_each = form.registers.rows_each;
  for (unsigned row = 0; row < form.distinct_rows; ++row) {
    auto* in_rows = reinterpret_cast<std::byte*>(rows[row].data());
    std::byte* const tile = &staged[placement.registers[row / rows_each] + row % rows_each * 4];
    for (unsigned line = 0; line < kTileLines; ++line) {
      for (unsigned quarter = 0; quarter < kLanesPerTileLine; ++quarter) {
        std::byte* const first =
            tile + line * placement.next_line + quarter * placement.next_quarter;
        for (unsigned i = 0; i < 4 / kBytes; ++i, in_rows += kBytes) {
          move(in_rows, first + i * placement.next_element, kBytes);
        }
      }
    }
  }
}

template <class Move>
void for_each_element(const MatrixAccess& form, Rows& rows, Staged& staged, Move move) {
  if (form.placement.element_bytes == 1) return for_each_part<1>(form, rows, staged, move);
  if (form.placement.element_bytes == 2) return for_each_part<2>(form, rows, staged, move);
  for_each_part<4>(form, rows, staged, move);
}

/// Calls `move(in_memory, in_staged, bytes)` for each line.
template <class Move>
void for_each_line(Warp& warp, const Op& op, AccessKind kind, Staged& staged, Move move) {
  const auto& form = op.detail<MatrixAccess>();
  const LaneAddresses start = form.address.of(warp, op);
  Row low, high;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const std::uint64_t stride = operand<std::uint32_t>(warp, op, form.stride, lane);
    const std::uint64_t address = start[lane] + lane * (stride * form.bits / 8);
    low[lane] = static_cast<std::uint32_t>(address);
    high[lane] = static_cast<std::uint32_t>(address >> 32);
  }
  const Request request{form.address.space, kind, {}, form.line_bytes, form.alignment};
  access_memory(warp, op, {low.data(), high.data()}, first_lanes(form.lines), request,
                [&](const Access& access) {
                  if (access.space == Space::kLocal) {
                    warp.fault(FindingKind::kOutOfBounds, op, access.lanes,
                               "the address of a matrix must point into global or shared memory");
                  }
                  for (const unsigned lane : EachLane(access.lanes)) {
                    move(access.host(lane), &staged[lane * form.line_bytes], form.line_bytes);
                  }
                });
}

constexpr auto kStage = [](const std::byte* from, std::byte* staged, std::size_t bytes) {
  std::memcpy(staged, from, bytes);
};
constexpr auto kUnstage = [](std::byte* to, const std::byte* staged, std::size_t bytes) {
  std::memcpy(to, staged, bytes);
};

void wmma_load(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<MatrixAccess>();
  Staged staged;
  Rows rows;
  for_each_line(warp, op, AccessKind::kRead, staged, kStage);
  for_each_element(form, rows, staged, kUnstage);
  for (unsigned row = form.distinct_rows; row < form.registers.count; ++row) {
    rows[row] = rows[row - form.distinct_rows];
  }
  form.registers.write(warp, op, rows.data());
}

void wmma_store(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<MatrixAccess>();
  Staged staged;
  Rows rows;
  form.registers.read(warp, op, rows.data());
  for_each_element(form, rows, staged, kStage);
  for_each_line(warp, op, AccessKind::kWrite, staged, kUnstage);
}

Routes matrix_routes(const Op& op) {
  const auto& form = op.detail<MatrixAccess>();
  const unsigned rows_each = form.registers.rows_each;
  Staged staged;
  Rows rows;
  Routes routes;
  for_each_element(
      form, rows, staged, [&](std::byte* in_rows, std::byte* in_staged, unsigned bytes) {
        const std::size_t from = in_staged - staged.data();
        const std::size_t to = in_rows - reinterpret_cast<std::byte*>(rows.data());
        for (unsigned row = to / sizeof(Row); row < form.registers.count * rows_each;
             row += form.distinct_rows) {
          add_routes(
              routes,
              {.lane = static_cast<std::uint8_t>(from / form.line_bytes),
               .memory_bit = static_cast<std::uint16_t>(from % form.line_bytes * 8),
               .use = static_cast<std::uint16_t>(form.registers.first + row / rows_each),
               .word = static_cast<std::uint16_t>(row % rows_each * kWarpSize + to / 4 % kWarpSize),
               .shift = static_cast<std::uint8_t>(to % 4 * 8)},
              bytes, 1);
        }
      });
  return routes;
}

MmaOperand operand_of(const Decoder& in) {
  return in.choose<MmaOperand>({{"a", MmaOperand::kA}, {"b", MmaOperand::kB}},
                               MmaOperand::kAccumulator);
}

/// With the line of memory as the row.
MatrixIndex as_stored(const Decoder& in, MatrixIndex index) {
  return in.has("row") ? index : index.transposed();
}

Placement placement_of(const Decoder& in, const Fragment& fragment, unsigned line_length) {
  const unsigned bits = bit_width(in.type());
  const auto offset = [&](unsigned lane, unsigned index) {
    const MatrixIndex at =
        as_stored(in, fragment_element(shape_of(in), operand_of(in), bits, lane, index));
    return (at.row * line_length + at.column) * bits / 8;
  };
  Placement placement;
  for (unsigned i = 0; i < fragment.distinct_registers; ++i) {
    placement.registers[i] = offset(0, i * bit_width(fragment.register_type) / bits);
  }
  placement.next_element = offset(0, 1);
  placement.next_quarter = offset(1, 0);
  placement.next_line = offset(kLanesPerTileLine, 0);
  placement.element_bytes =
      bits < 8 || placement.next_element * 8 == bits ? std::max(bits / 8, 4U) : bits / 8;
  return placement;
}

/// That of the accesses which Hopper makes. The manual asks for more, but padded tiles ignore it.
unsigned alignment_of(const Decoder& in, const Placement& placement) {
  const unsigned bits = bit_width(in.type());
  // 16-bit elements are moved in pairs either way, and then transposed.
  if (bits >= 8 && bits != 16 && placement.next_element * 8 != bits) return bits / 8;
  const MmaOperand operand = operand_of(in);
  if (in.space() == Space::kShared && operand != MmaOperand::kAccumulator && bits <= 16) {
    return kTileLineBytes;  // It becomes an ldmatrix.
  }
  return tile_detail::elements_per_lane(operand, bits) * bits / 8;
}

MatrixAccess decode_access(Decoder& in, bool load) {
  const MatrixIndex extent = as_stored(in, matrix_extent(shape_of(in), operand_of(in)));
  const Fragment fragment = wmma_fragment_of(shape_of(in), operand_of(in), in.type());
  const unsigned first = load ? in.write_vector(0, fragment.registers, fragment.register_type)
                              : in.read_vector(1, fragment.registers, fragment.register_type);
  MatrixAccess form;
  form.registers = {first, fragment.registers, bit_width(fragment.register_type)};
  form.distinct_rows = fragment.distinct_registers * form.registers.rows_each;
  form.address = in.address(load ? 1 : 0, in.space());
  form.stride =
      in.operand_count() > 2 ? in.read(2, Type::kU32) : in.read_constant(extent.column, Type::kU32);
  form.placement = placement_of(in, fragment, extent.column);
  form.bits = bit_width(in.type());
  form.lines = extent.row;
  form.line_bytes = extent.column * form.bits / 8;
  form.alignment = alignment_of(in, form.placement);
  return form;
}

void decode_load(Decoder& in) { in.emit(widest<wmma_load>(), decode_access(in, true)); }
void decode_store(Decoder& in) { in.emit(widest<wmma_store>(), decode_access(in, false)); }

std::string pattern(const std::string& start, const std::string& middle, const std::string& types) {
  return start + " sync aligned " + middle + " {global|shared|shared::cta} " + types;
}

}  // namespace

Forms wmma_memory_forms() {
  constexpr Traits kLoads{.effect = Effect::kLoads, .collective = true, .routes = matrix_routes};
  constexpr Traits kStores{.effect = Effect::kStores, .collective = true, .routes = matrix_routes};
  const std::string depth_16 = "row|col m16n16k16|m8n32k16|m32n8k16";
  Forms forms{
      {pattern("wmma.load a|b", depth_16, "f16|bf16@80|s8|u8"), kSm75, decode_load, kLoads},
      {pattern("wmma.load a|b", "row|col m16n16k8", "tf32"), kSm80, decode_load, kLoads},
      {pattern("wmma.load a|b", "row|col m8n8k4", "f64"), kSm80, decode_load, kLoads},
      {pattern("wmma.load a", "row m8n8k32", "s4|u4"), kSm75, decode_load, kLoads},
      {pattern("wmma.load b", "col m8n8k32", "s4|u4"), kSm75, decode_load, kLoads},
      {pattern("wmma.load a", "row m8n8k128", "b1"), kSm75, decode_load, kLoads},
      {pattern("wmma.load b", "col m8n8k128", "b1"), kSm75, decode_load, kLoads},
  };
  for (const auto& [start, decode, traits] : {std::tuple{"wmma.load c", &decode_load, kLoads},
                                              std::tuple{"wmma.store d", &decode_store, kStores}}) {
    forms.push_back({pattern(start, depth_16, "f16|f32|s32"), kSm75, decode, traits});
    forms.push_back({pattern(start, "row|col m16n16k8", "f32"), kSm80, decode, traits});
    forms.push_back({pattern(start, "row|col m8n8k4", "f64"), kSm80, decode, traits});
    forms.push_back({pattern(start, "row|col m8n8k32|m8n8k128", "s32"), kSm75, decode, traits});
  }
  return forms;
}

}  // namespace gpusim::ptx
