// tcgen05.cp, from shared to tensor memory, and tcgen05.shift, within it.
#include <fmt/core.h>

#include <cstring>

#include "sim/core/machine/cluster.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tcgen05/operands.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kShiftedColumns = 8;

struct CellCopy {
  TensorAddress to;
  TensorCopy shape = TensorCopy::k128x256b;
  std::uint8_t bits = 8;  ///< Of the source's elements. Narrower ones get a byte each.
};

/// The lanes of a quarter that get a row.
constexpr std::uint32_t lanes_filled(TensorCopy shape) {
  return shape == TensorCopy::k4x256b ? 1 : kFullWarp;
}

void trace_copy(const CellCopy& copy, const SharedMatrix& source, Block& block, unsigned column,
                const std::function<void(const TensorFlow&)>& visit) {
  constexpr unsigned kChunkCells = SharedMatrix::kChunkBytes / kCellBytes;
  for (unsigned lane = 0; lane < kTensorLanes; ++lane) {
    const std::optional<unsigned> row = tensor_copy_row(copy.shape, lane);
    if (!row) continue;
    std::uint64_t to = block.tensor_memory().place({lane, column}).address;
    source.each_part(block, *row, [&](std::uint64_t from, std::uint32_t bytes) {
      const std::uint32_t each = bytes / kChunkCells;
      for (unsigned cell = 0; cell < kChunkCells; ++cell, from += each, to += kQuarterColumnBytes)
        visit({.from = from, .bytes = each, .to = to, .is_copy = each == kCellBytes});
    });
  }
}

void copy_for(Warp& warp, const Op& op, unsigned lane) {
  constexpr unsigned kDescriptor = 1;  // In Op::slots.
  const auto& copy = op.detail<CellCopy>();
  const TensorCell to = copy.to.of(warp, op, lane);
  const unsigned columns = tensor_copy_columns(copy.shape);
  const unsigned row_bytes = columns * kCellBytes;
  // A single row may go to any lane of its quarter, as the manual pairs it with a shift.
  const unsigned down = copy.shape == TensorCopy::k4x256b ? to.lane % kQuarterLanes : 0;
  if (to.lane != 0) {
    warn_unverified(
        warp, op, lane_bit(lane),
        fmt::format("where tcgen05.cp writes for an address in lane {} is unknown", to.lane));
  }
  const SharedMatrix source(warp, op, lane, operand<std::uint64_t>(warp, op, kDescriptor, lane),
                            {.name = "the descriptor", .bits = copy.bits, .depth = row_bytes});
  const unsigned rows = tensor_copy_row(copy.shape, kTensorLanes - kQuarterLanes).value_or(0) +
                        lane_count(lanes_filled(copy.shape));
  const auto blocks = blocks_of(warp, op, lane);
  const bool is_observed = !warp.observers().empty();
  TensorOperation operation{.action = TensorAction::kCopy, .lanes = lane_bit(lane)};
  for (Block* block : blocks) {
    TensorMemory& memory = block->tensor_memory();
    memory.require(warp, op, lane_bit(lane), "the copy", to.column, columns);
    std::array<std::byte, std::size_t{kTensorLanes} * 8 * kCellBytes> bytes;
    source.read(*block, 0, rows, bytes.data(), is_observed ? &operation.reads : nullptr);
    // An e2m1 lies in its byte as an e2m3 of the same value does.
    for (std::byte& element : std::span(bytes).first(copy.bits == 4 ? rows * row_bytes : 0))
      element <<= 2;
    for (unsigned target = 0; target < kTensorLanes; ++target) {
      const std::optional<unsigned> row = tensor_copy_row(copy.shape, target);
      for (unsigned column = 0; row && column < columns; ++column) {
        std::memcpy(memory.place({target + down, to.column + column}).host,
                    &bytes[*row * row_bytes + column * kCellBytes], kCellBytes);
      }
    }
    for (unsigned quarter = 0; is_observed && quarter < kTensorQuarters; ++quarter)
      memory.add_spans(operation.writes, quarter, lanes_filled(copy.shape) << down, to.column,
                       columns);
  }
  operation.each_flow = [&](const auto& visit) {
    for (Block* block : blocks) {
      trace_copy(copy, source, *block, to.column, [&](TensorFlow flow) {
        flow.to += std::uint64_t{down} * kCellBytes;
        visit(flow);
      });
    }
  };
  announce(warp, op, std::move(operation));
}

void copy_to_cells(Warp& warp, const Op& op, LaneMask lanes) {
  warp.cluster().note_activity();
  for (const unsigned lane : EachLane(lanes)) copy_for(warp, op, lane);
}

void shift_cells(Warp& warp, const Op& op, LaneMask lanes) {
  warp.cluster().note_activity();
  for (const unsigned lane : EachLane(lanes)) {
    const TensorCell first = op.detail<TensorAddress>().of(warp, op, lane);
    if (first.lane % kQuarterLanes != 0) {
      warp.fault(
          FindingKind::kTensorMemory, op, lane_bit(lane),
          fmt::format("tcgen05.shift starts at lane {}, which is no multiple of 32", first.lane));
    }
    shift_rows(warp, op, lane, first.column);
  }
}

void decode_cell_copy(Decoder& in) {
  decode_cta_group(in);
  const CellCopy copy{TensorAddress(in, 0),
                      in.choose<TensorCopy>({{"128x128b", TensorCopy::k128x128b},
                                             {"4x256b", TensorCopy::k4x256b},
                                             {"warpx2::02_13", TensorCopy::k64x128bWarps02And13},
                                             {"warpx2::01_23", TensorCopy::k64x128bWarps01And23},
                                             {"warpx4", TensorCopy::k32x128bWarpX4}}),
                      in.choose<std::uint8_t>({{"b6x16_p32", 6}, {"b4x16_p64", 4}}, 8)};
  in.read(1, Type::kB64);
  in.mark_as_address();
  in.emit(copy_to_cells, copy);
}

void decode_cell_shift(Decoder& in) {
  decode_cta_group(in);
  in.emit(shift_cells, TensorAddress(in, 0));
}

}  // namespace

void shift_rows(Warp& warp, const Op& op, unsigned lane, unsigned first_column) {
  constexpr std::uint32_t kMovedBytes = kQuarterColumnBytes - kCellBytes;
  TensorOperation operation{.action = TensorAction::kShift, .lanes = lane_bit(lane)};
  for (Block* block : blocks_of(warp, op, lane)) {
    TensorMemory& memory = block->tensor_memory();
    memory.require(warp, op, lane_bit(lane), "the shift", first_column, kShiftedColumns);
    for (unsigned top = 0; top < kTensorLanes; top += kQuarterLanes) {
      for (unsigned column = first_column; column < first_column + kShiftedColumns; ++column) {
        const Place to = memory.place({top, column});
        std::memmove(to.host, to.host + kCellBytes, kMovedBytes);
        operation.reads.push_back({to + kCellBytes, kMovedBytes});
        operation.writes.push_back({to, kMovedBytes});
      }
    }
  }
  operation.each_flow = [writes = operation.writes](const auto& visit) {
    for (const TensorSpan& span : writes) {
      for (std::uint64_t to = span.start.address; to < span.start.address + span.bytes;
           to += kCellBytes)
        visit({.from = to + kCellBytes, .bytes = kCellBytes, .to = to, .is_copy = true});
    }
  };
  announce(warp, op, std::move(operation));
}

Forms tcgen05_copy_forms() {
  Forms forms{{"tcgen05.shift" + kCtaGroup + " down",
               kChipsWithTensorMemory,
               decode_cell_shift,
               {.effect = Effect::kActs, .tensor = TensorAction::kShift}}};
  for (const char* shapes :
       {" 128x256b|128x128b|4x256b", " 64x128b warpx2::02_13|warpx2::01_23", " 32x128b warpx4"}) {
    for (const char* formats : {"", " b8x16 b6x16_p32|b4x16_p64"}) {
      forms.push_back({"tcgen05.cp" + kCtaGroup + shapes + formats,
                       kWithTensorMemory,
                       decode_cell_copy,
                       {.effect = Effect::kActs, .tensor = TensorAction::kCopy}});
    }
  }
  return forms;
}

}  // namespace gpusim::ptx
