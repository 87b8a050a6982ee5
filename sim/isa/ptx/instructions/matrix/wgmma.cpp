// wgmma. Each warp of the warpgroup computes its own 16 rows when it issues the instruction.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "sim/core/base/simd.h"
#include "sim/core/machine/block.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/transfer.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/matrix/modifiers.h"
#include "sim/isa/ptx/instructions/matrix/rows.h"

namespace gpusim::ptx {
namespace {

using tensor_core::kMaxColumnTiles;

constexpr unsigned kRowTiles = 2;  // Of one warp.
constexpr unsigned kDepth = 2;     // In tiles, for every type.

struct Wgmma {
  tensor_core::Multiply multiply = nullptr;
  tensor_core::Arithmetic arithmetic;
  Registers d;
  std::uint8_t column_tiles = 0;
  bool a_in_registers = false;
  Contiguity a_contiguity = Contiguity::kKContig;
  Contiguity b_contiguity = Contiguity::kKContig;
  bool negated_scale_d = false;

  // Indices into Op::slots.
  unsigned a() const { return d.count; }
  unsigned b() const { return a() + (a_in_registers ? kRowTiles * kDepth : 1); }
  unsigned scale_d() const { return b() + 1; }
};

/// Reads the tiles that descriptors point to, and keeps their addresses if anybody listens.
class TileReader {
 public:
  TileReader(Warp& warp, const Op& op) : warp_(warp), op_(op) {}

  /// Reads the tiles at both steps along k of `count` positions along m or n, starting at `first`.
  void read(unsigned descriptor, Contiguity contiguity, unsigned first, unsigned count,
            Row* tiles) {
    const MatrixDescriptor matrix =
        decode_matrix_descriptor(operand<std::uint64_t>(warp_, op_, descriptor, 0));
    // As many lines at a time as ldmatrix.x4 reads.
    for (unsigned done = 0; done < count; done += 2) {
      Row addresses;
      for (unsigned tile = 0; tile < 2 * kDepth; ++tile) {
        for (unsigned line = 0; line < kTileLines; ++line) {
          addresses[tile * kTileLines + line] = tile_line_address(
              matrix, contiguity, first + done + tile / kDepth, tile % kDepth, line);
        }
      }
      read_lines(addresses, std::min(count - done, 2U) * kDepth * kTileLines,
                 tiles + done * kDepth);
    }
    merge_lines();
    if (contiguity == Contiguity::kMnContig)
      std::for_each(tiles, tiles + count * kDepth, transpose);
  }

  /// Tells the observers that these bytes are in use until the operation's group is waited for.
  void announce() {
    if (pieces_.empty()) return;
    issue(warp_, op_, kFullWarp, {.pieces = std::move(pieces_), .queue = GroupQueue::kMatrix});
  }

 private:
  /// Turns the lines that one descriptor has led to into pieces.
  void merge_lines() {
    std::sort(lines_.begin(), lines_.end(),
              [](const Place& x, const Place& y) { return x.address < y.address; });
    const std::size_t first = pieces_.size();
    for (const Place& line : lines_) {
      if (pieces_.size() == first ||
          pieces_.back().from.address + pieces_.back().bytes < line.address) {
        pieces_.push_back({.from = line, .operand = first == 0 ? 0U : 1U});
      }
      pieces_.back().bytes = line.address + kTileLineBytes - pieces_.back().from.address;
    }
    lines_.clear();
  }

  void read_lines(const Row& addresses, unsigned count, Row* tiles) {
    const LaneAddresses in_block{addresses.data(), nullptr,
                                 shared_address(warp_.block().rank(), 0)};
    const Request request{Space::kShared, AccessKind::kRead, {}, kTileLineBytes, kTileLineBytes};
    Access access;
    for (LaneMask lanes = first_lanes(count); lanes != 0; lanes &= ~access.lanes) {
      locate(warp_, op_, in_block, lanes, request, access);
      read_tile_lines(access, tiles);
      if (warp_.observers().empty()) continue;
      for (const unsigned lane : EachLane(access.lanes)) lines_.push_back(access.place(lane));
    }
  }

  Warp& warp_;
  const Op& op_;
  std::vector<Place> lines_;
  std::vector<Piece> pieces_;
};

void require_whole_warpgroup(const Warp& warp, const Op& op) {
  const std::size_t warps = warp.block().warps().size();
  if (warp.index() < warps / kWarpsPerGroup * kWarpsPerGroup) return;
  warp.fault(FindingKind::kDivergence, op, kFullWarp,
             fmt::format("wgmma needs a warpgroup of {} warps, but the block leaves this one {}",
                         kWarpsPerGroup, warps % kWarpsPerGroup));
}

void mma_async(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  require_whole_warpgroup(warp, op);
  const auto& form = op.detail<Wgmma>();
  const TileGrid grid{kRowTiles, form.column_tiles, kDepth};
  TileReader reader(warp, op);

  std::array<Row, kRowTiles * kDepth> a;
  if (form.a_in_registers) {
    Registers(form.a(), a.size()).read(warp, op, a.data());
  } else {
    reader.read(form.a(), form.a_contiguity, warp.index() % kWarpsPerGroup * kRowTiles, kRowTiles,
                a.data());
    std::swap(a[grid.a_tile(0, 1)], a[grid.a_tile(1, 0)]);  // They came in the order of B's.
  }
  std::array<Row, kMaxColumnTiles * kDepth> b;
  reader.read(form.b(), form.b_contiguity, 0, grid.columns, b.data());

  std::array<Row, 2 * kRowTiles * kMaxColumnTiles> d;
  if (has_lane(warp.predicate(op.slots[form.scale_d()]), 0) != form.negated_scale_d) {
    form.d.read(warp, op, d.data());
  } else {
    std::fill_n(d.begin(), form.d.count, Row{});
  }
  form.multiply(form.arithmetic, {grid, a.data(), b.data(), d.data()});
  form.d.write(warp, op, d.data());
  reader.announce();
}

/// It orders only register accesses, and those are never late here.
void fence(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  for (Observer* observer : warp.observers()) observer->fenced_registers(warp);
}

/// Kernels free a tile once any one warp has waited, so by then all four must have read it.
void commit(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  require_whole_warpgroup(warp, op);
  commit_group(warp, op, lanes, GroupQueue::kMatrix);
  const unsigned barrier = Block::kBarriers + warp.index() / kWarpsPerGroup;
  warp.suspend(op, lanes, PathState::kBlocked);
  warp.block().barrier(barrier).arrive(
      warp, op, {.barrier = barrier, .warps = kWarpsPerGroup, .releases = false});
}

void wait(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  wait_groups(warp, op, lanes, GroupQueue::kMatrix, op.detail<std::uint32_t>(),
              Completion::kDestinationWritten);
}

/// Whether an immediate that must be `no` or `yes` is the latter.
bool flag_at(Decoder& in, unsigned position, std::string_view name, int no, int yes) {
  const std::int64_t value = in.immediate(position);
  if (value != no && value != yes) {
    in.reject(fmt::format("{} must be {} or {}, not {}", name, no, yes, value));
  }
  return value == yes;
}

Contiguity contiguity_at(Decoder& in, unsigned position, std::string_view name) {
  return flag_at(in, position, name, 0, 1) ? Contiguity::kMnContig : Contiguity::kKContig;
}

void decode_float_options(Decoder& in, Wgmma& form) {
  form.arithmetic.negate =
      flag_at(in, 4, "imm-scale-a", 1, -1) != flag_at(in, 5, "imm-scale-b", 1, -1);
  if (form.arithmetic.a.bits != 16) return;
  unsigned position = 6;
  if (!form.a_in_registers) form.a_contiguity = contiguity_at(in, position++, "imm-trans-a");
  form.b_contiguity = contiguity_at(in, position, "imm-trans-b");
}

void decode_mma_async(Decoder& in) {
  const MmaShape shape{kRowTiles * kTileLines, shape_of(in).n, shape_of(in).k};
  const Fragment d = fragment_of(shape, MmaOperand::kAccumulator, in.type(0));
  Wgmma form;
  form.multiply = multiply_for(in.type(1));
  form.arithmetic = arithmetic_of(in, in.type(1), in.type(2), in.type(0));
  form.column_tiles = shape.n / kTileLines;
  form.d = {in.update_vector(0, d.registers, d.register_type), d.registers};
  form.a_in_registers = in.is_vector(1);
  if (form.a_in_registers) {
    in.read_vector(1, kRowTiles * kDepth, Type::kB32);
  } else {
    in.read(1, Type::kB64);
    in.mark_as_address();
  }
  in.read(2, Type::kB64);
  in.mark_as_address();
  if (in.is_immediate(3)) {
    in.read_constant(flag_at(in, 3, "scale-d", 0, 1) ? 1 : 0, Type::kPred);
  } else {
    form.negated_scale_d = in.read_negatable(3) != 0;
  }
  in.mark_as_address();  // It says whether the accumulators are read.
  if (is_float(in.type(1))) decode_float_options(in, form);
  in.emit(widest<mma_async>(), form);
}

void decode_wait(Decoder& in) {
  const std::int64_t pending = in.immediate(0);
  if (pending < 0) in.reject("the number of groups that may be pending cannot be negative");
  in.emit(wait, static_cast<std::uint32_t>(std::min<std::int64_t>(pending, UINT32_MAX)));
}

/// Above 32, n goes up in steps of `wide_step`.
Form product_form(unsigned k, unsigned wide_step, std::string_view types) {
  std::string shapes;
  for (unsigned n = 8; n <= kMaxColumnTiles * kTileLines; n += n < 32 ? 8 : wide_step) {
    shapes += fmt::format("{}m64n{}k{}", shapes.empty() ? "" : "|", n, k);
  }
  return {fmt::format("wgmma.mma_async sync aligned {} {}", shapes, types),
          kSm90a,
          decode_mma_async,
          {.effect = Effect::kMultiplies, .collective = true, .crosses_lanes = true}};
}

}  // namespace

Forms wgmma_forms() {
  return {
      product_form(16, 8, "f16|f32 f16 f16"),
      product_form(16, 8, "f32 bf16 bf16"),
      product_form(8, 8, "f32 tf32 tf32"),
      product_form(32, 8, "f16|f32 e4m3|e5m2 e4m3|e5m2"),
      product_form(32, 16, "{satfinite} s32 s8|u8 s8|u8"),
      product_form(256, 16, "s32 b1 b1 and popc"),
      {"wgmma.fence sync aligned", kSm90a, [](Decoder& in) { in.emit(fence); }, kActs},
      {"wgmma.commit_group sync aligned", kSm90a, [](Decoder& in) { in.emit(commit); }, kActs},
      {"wgmma.wait_group sync aligned", kSm90a, decode_wait, kActs},
  };
}

}  // namespace gpusim::ptx
