#include "sim/isa/layout/notation.h"

#include <algorithm>
#include <bit>

#include "gpusim/layout/cute.h"
#include "gpusim/layout/triton.h"

namespace gpusim::layout {
namespace {

/// Whether every element has a place, and the sizes are powers of two.
bool may_be_linear(const View& view) {
  const auto gaps = std::count(view.cells.begin(), view.cells.end(), std::nullopt);
  return std::has_single_bit(view.rows.size) && std::has_single_bit(view.columns.size) &&
         view.cells.size() - gaps == std::size_t{view.blocks} * view.rows.size * view.columns.size;
}

/// From register, lane and perhaps warp, to some of batch, row and column.
std::optional<LinearLayout> as_linear(const View& view, const NamedValues& inputs,
                                      const NamedValues& outputs) {
  return LinearLayout::from_function(inputs, outputs, [&](const NamedValues& point) {
    const unsigned holder = point.value_or("warp", 0) * inputs["lane"] + point["lane"];
    const BlockIndex cell = *view.cells[holder * view.per_holder + point["register"]];
    return NamedValues{{"batch", cell.block}, {"row", cell.at.row}, {"column", cell.at.column}};
  });
}

std::string cute_text(const std::optional<LinearLayout>& layout) {
  const std::optional<CuteLayout> cute = layout ? to_cute(*layout) : std::nullopt;
  return cute ? to_string(*cute) : "";
}

/// Where a tile has gaps, several swizzles fit. People know it by the one that the hardware has.
std::string swizzled_cute_text(const std::optional<LinearLayout>& layout, unsigned chunk_elements) {
  std::string best = cute_text(layout);
  for (int bits = 1; layout && bits <= 3; ++bits) {
    const auto cute =
        cute_detail::with_swizzle(*layout, {bits, std::countr_zero(chunk_elements), 3});
    if (cute && to_string(*cute).size() < best.size()) best = to_string(*cute);
  }
  return best;
}

/// Triton goes from offsets to elements, so it cannot say a tile with gaps. CuTe can.
Notation memory_notation(const View& view) {
  const unsigned size = view.cells.size();
  std::vector<unsigned> offsets(std::size_t{view.rows.size} * view.columns.size);
  for (unsigned i = 0; i < size; ++i) {
    if (const auto& cell = view.cells[i])
      offsets[cell->at.row * view.columns.size + cell->at.column] = i;
  }
  const auto layout = LinearLayout::from_function(
      {{"row", view.rows.size}, {"column", view.columns.size}}, {{"offset", std::bit_ceil(size)}},
      [&](const NamedValues& at) {
        return std::array{offsets[at["row"] * view.columns.size + at["column"]]};
      });
  const auto inverse = layout ? invert(*layout) : std::nullopt;
  return {inverse ? to_ttgir(*inverse) : "", swizzled_cute_text(layout, view.run),
          "(" + view.rows.name + ", " + view.columns.name + ") to offset, in elements"};
}

Notation register_notation(const View& view) {
  if (std::find(view.cells.begin(), view.cells.end(), std::nullopt) != view.cells.end()) return {};
  const NamedValues::Entry row{"row", view.rows.size};
  const NamedValues::Entry column{"column", view.columns.size};
  const NamedValues::Entry batch{"batch", view.blocks};
  const unsigned lanes = view.spans_warps() ? 32 : view.holders();
  const auto triton = as_linear(
      view, {{"register", view.per_holder}, {"lane", lanes}, {"warp", view.holders() / lanes}},
      view.blocks > 1 ? NamedValues{batch, row, column} : NamedValues{row, column});
  if (!triton) return {};

  // CuTe counts a matrix down its columns, and has B transposed.
  const bool by_rows = view.kind == View::Kind::kAddressed || view.name == "B";
  const auto cute =
      as_linear(view, {{"lane", view.holders()}, {"register", view.per_holder}},
                by_rows ? NamedValues{column, row, batch} : NamedValues{row, column, batch});
  const Axis& fast = by_rows ? view.columns : view.rows;
  const Axis& slow = by_rows ? view.rows : view.columns;
  std::string offset = fast.name + " + " + std::to_string(fast.size) + " " + slow.name;
  if (view.blocks > 1) offset += " + " + std::to_string(fast.size * slow.size) + " block";
  return {to_ttgir(*triton), cute_text(cute), "(thread, value) to " + offset};
}

}  // namespace

Notation notation_of(const View& view) {
  if (view.kind == View::Kind::kTensorMemory || !may_be_linear(view)) return {};
  return view.kind == View::Kind::kMemory ? memory_notation(view) : register_notation(view);
}

}  // namespace gpusim::layout
