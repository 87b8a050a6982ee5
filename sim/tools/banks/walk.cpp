#include "sim/tools/banks/walk.h"

#include <fmt/core.h>

#include "gpusim/layout/triton.h"
#include "sim/tools/banks/argument.h"

namespace gpusim::banks {
namespace {

std::int64_t elements_per_lane(const Tile& tile, const Instruction& instruction) {
  return instruction.bytes / tile.element_bytes;
}

/// Covers the tile in bands of `height` lines. Within one, lanes go across the lines first.
std::vector<Step> sweep(const Tile& tile, const Instruction& instruction, std::int64_t height) {
  const std::int64_t stride = instruction.alignment() / tile.element_bytes;
  const std::int64_t last = tile.shape[tile.along] - elements_per_lane(tile, instruction);
  const std::int64_t lines = tile.shape[tile.across()];
  std::vector<Step> steps;
  for (std::int64_t band = 0; band < lines; band += height) {
    for (std::int64_t position = 0; position <= last; position += stride) {
      for (std::int64_t line = band; line < band + height; ++line) {
        if (steps.empty() || steps.back().size() == instruction.lanes) steps.emplace_back();
        const Cell cell = tile.along == 1 ? Cell{line, position} : Cell{position, line};
        steps.back().push_back(line < lines ? std::optional(cell) : std::nullopt);
      }
    }
  }
  return steps;
}

Walk straight_walk(unsigned axis, const Tile& tile, const Instruction& instruction) {
  constexpr unsigned kOperandRows = 16;  // Of an mma's A, which is what ldmatrix.x4 mostly loads.
  const unsigned most = instruction.op == SharedOp::kMatrix ? kOperandRows : kMaxLanes;
  // Rounding up leaves the spare lanes idle, as a kernel's bounds check would.
  const unsigned lines = std::bit_ceil(static_cast<unsigned>(tile.shape[tile.across()]));
  const std::int64_t height = std::min({lines, instruction.lanes, most});
  return {axis == 0 ? "go down the columns" : "go along the rows",
          sweep(tile, instruction, axis == tile.along ? 1 : height)};
}

Walk computed_walk(std::string_view row, std::string_view column, unsigned lanes) {
  const std::vector<std::int64_t> rows = lane_values(row, lanes);
  const std::vector<std::int64_t> columns = lane_values(column, lanes);
  Step step;
  for (unsigned lane = 0; lane < lanes; ++lane) step.emplace_back(Cell{rows[lane], columns[lane]});
  return {fmt::format("start at ({},{})", row, column), {step}};
}

/// Whether the registers of a lane hold runs of `count` elements along a line.
bool holds_runs(const LinearLayout& layout, unsigned along, std::int64_t count) {
  std::uint32_t distances = 0;
  for (std::uint32_t index = 1; index < layout.inputs().value_or("register", 1); index *= 2) {
    const NamedValues image = layout({{"register", index}});
    if (image.value(1 - along) == 0 && std::has_single_bit(image.value(along)))
      distances |= image.value(along);
  }
  return (std::int64_t{1} << std::countr_one(distances)) >= count;
}

Walk triton_walk(const LinearLayout& layout, const Tile& tile, const Instruction& instruction) {
  const std::uint32_t registers = layout.inputs().value_or("register", 1);
  const std::uint32_t warps = layout.inputs().value_or("warp", 1);
  const std::int64_t count = elements_per_lane(tile, instruction);
  if (layout.outputs().size() != 2 || layout.inputs().value_or("lane", 1) != instruction.lanes) {
    throw InputError(
        fmt::format("the layout must have 2 dimensions and {} lanes", instruction.lanes));
  }
  if (std::int64_t{registers} * warps * instruction.lanes > kMaxSharedBytes) {
    throw InputError("the layout has over 2^20 elements");
  }
  if (!holds_runs(layout, tile.along, count)) {
    throw InputError(fmt::format(
        "a lane's registers do not hold {} neighbouring elements, as each access moves", count));
  }
  Walk walk{"follow the given bases"};
  for (std::uint32_t index = 0; index < registers * warps; ++index) {
    Step step;
    for (std::uint32_t lane = 0; lane < instruction.lanes; ++lane) {
      const NamedValues at =
          layout({{"register", index % registers}, {"lane", lane}, {"warp", index / registers}});
      step.emplace_back(Cell{at.value(0), at.value(1)});
    }
    if ((*step[0])[tile.along] % count == 0) walk.steps.push_back(std::move(step));
  }
  return walk;
}

Walk parse_walk(std::string_view text, const Tile& tile, const Instruction& instruction) {
  if (text.empty()) return straight_walk(tile.across(), tile, instruction);
  if (text == "row" || text == "column")
    return straight_walk(text == "row" ? 1 : 0, tile, instruction);
  if (text.find('[') != std::string_view::npos)
    return triton_walk(parse_triton(text), tile, instruction);
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) {
    throw InputError(
        "expected 'row', 'column', 'ROW, COLUMN' as expressions over lane, or Triton's bases");
  }
  return computed_walk(text.substr(0, comma), text.substr(comma + 1), instruction.lanes);
}

void require_inside(Cell first, unsigned lane, const Tile& tile, const Instruction& instruction) {
  Cell limit = tile.shape;
  limit[tile.along] -= elements_per_lane(tile, instruction) - 1;
  if (first[0] < 0 || first[1] < 0 || first[0] >= limit[0] || first[1] >= limit[1]) {
    throw InputError(fmt::format("lane {} leaves the tile: it starts at row {}, column {}", lane,
                                 first[0], first[1]));
  }
}

}  // namespace

Walk read_walk(std::string_view text, const Tile& tile, const Instruction& instruction,
               LaneMask active) {
  if (instruction.bytes % tile.element_bytes != 0 || instruction.bytes > tile.line_bytes()) {
    throw InputError(fmt::format(
        "a lane moves {} bytes, which does not suit a {} of {} elements of {} bytes",
        instruction.bytes, kAxisNames[tile.across()], tile.shape[tile.along], tile.element_bytes));
  }
  Walk walk = reading("--walk", [&] { return parse_walk(text, tile, instruction); });
  for (Step& step : walk.steps) {
    for (unsigned lane = 0; lane < step.size(); ++lane) {
      if (!has_lane(active, lane)) step[lane].reset();
      if (step[lane]) require_inside(*step[lane], lane, tile, instruction);
    }
  }
  return walk;
}

LaneAccess access_of(const Step& step, const Tile& tile, const Instruction& instruction) {
  LaneAccess access{instruction.bytes, 0};
  for (unsigned lane = 0; lane < step.size(); ++lane) {
    if (!step[lane]) continue;
    Cell cell = *step[lane];
    const std::int64_t first = tile.offset(cell);
    for (std::int64_t i = 1; i < elements_per_lane(tile, instruction); ++i) {
      ++cell[tile.along];
      if (tile.offset(cell) == first + i) continue;
      throw InputError(
          fmt::format("the layout splits the {} bytes of lane {}, at row {}, column {}",
                      instruction.bytes, lane, cell[0], cell[1]));
    }
    access.addresses[lane] = checked_address(first * tile.element_bytes, lane, instruction);
    access.lanes |= lane_bit(lane);
  }
  return access;
}

std::uint32_t checked_address(std::int64_t address, unsigned lane, const Instruction& instruction) {
  if (address < 0 || address >= kMaxSharedBytes) {
    throw InputError(fmt::format("lane {} is at byte {}, outside shared memory", lane, address));
  }
  if (address % instruction.alignment() != 0) {
    throw InputError(
        fmt::format("lane {} is at byte {}, but the instruction needs a multiple of {}", lane,
                    address, instruction.alignment()));
  }
  return static_cast<std::uint32_t>(address);
}

}  // namespace gpusim::banks
