#include "sim/tools/banks/tile.h"

#include <fmt/core.h>

#include "gpusim/layout/triton.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/spellings.h"
#include "sim/tools/banks/argument.h"

namespace gpusim::banks {
namespace {

unsigned bytes_of_dtype(std::string_view given) {
  const std::string name = usual_dtype(given);
  if (const DTypeInfo* type = find_dtype(name)) return type->bytes;
  if (std::count(kBitTypeNames.begin(), kBitTypeNames.end(), name) != 0)
    return width_of_bit_type(name);
  throw InputError(describe_unknown("type", given, dtype_names()));
}

Cell read_shape(std::string_view text) {
  text_detail::Reader reader(text);
  const std::int64_t rows = reader.number(1, kMaxSharedBytes);
  reader.expect("x");
  const std::int64_t columns = reader.number(1, kMaxSharedBytes);
  reader.expect_end();
  return {rows, columns};
}

Tile from_triton(const LinearLayout& layout) {
  if (!layout.inputs().has("offset")) {
    throw InputError(
        "a layout of shared memory has the input 'offset'; give one of lanes to --walk");
  }
  if (layout.outputs().size() != 2) throw InputError("the layout must have 2 dimensions");
  const std::optional<LinearLayout> inverse = invert(layout);
  if (!inverse) throw InputError("some elements have no offset");
  const NamedValues sizes = layout.outputs();
  return {.shape = {sizes.value(0), sizes.value(1)}, .offset = [=](Cell cell) {
            return (*inverse)(linear_detail::named_like(sizes, cell))["offset"];
          }};
}

Tile from_cute(CuteLayout layout) {
  if (layout.modes.size() == 1) layout.modes.insert(layout.modes.begin(), CuteMode());
  layout.modes.resize(2);  // Further modes are stages, of which we look at the first.
  if (layout.element_bits % 8 != 0) throw InputError("elements must be whole bytes");
  const Tile tile{{layout.modes[0].size, layout.modes[1].size}, layout.element_bits / 8U};
  return tile.laid_out(layout);
}

Tile read_layout(std::string_view text) {
  const bool is_triton = text.find_first_of("#=") != std::string_view::npos;
  Tile tile = is_triton ? from_triton(parse_triton(text)) : from_cute(parse_cute(text));
  if (tile.shape[0] > 1 && tile.offset({1, 0}) == tile.offset({0, 0}) + 1) tile.along = 0;
  return tile;
}

CuteLayout swizzled(const Tile& tile, const Question& question) {
  if (question.swizzle.find('<') != std::string::npos) {
    CuteLayout layout = tile.in_lines(question.pad);
    layout.swizzle = parse_swizzle(question.swizzle);
    return layout;
  }
  const auto* const end = kSwizzleNames.begin() + static_cast<int>(Swizzle::k128B) + 1;
  const auto* name = std::find(kSwizzleNames.begin(), end, question.swizzle);
  if (name == end) throw InputError("expected 32B, 64B, 128B, none or Swizzle<B,M,S>");
  const auto mode = static_cast<Swizzle>(name - kSwizzleNames.begin());
  if (mode == Swizzle::kNone) return tile.in_lines(question.pad);
  if (question.pad != 0) throw InputError("a TMA mode leaves no room for --pad");
  if (tile.line_bytes() % swizzle_span(mode) != 0) {
    throw InputError(
        fmt::format("rows of {} bytes are not a multiple of {}", tile.line_bytes(), *name));
  }
  return tile.in_boxes(mode);
}

void settle_element(Tile& tile, const Question& question, unsigned default_bytes) {
  if (!question.dtype.empty()) {
    const unsigned bytes = reading("--dtype", [&] { return bytes_of_dtype(question.dtype); });
    if (tile.element_bytes != 0 && tile.element_bytes != bytes) {
      throw InputError(
          fmt::format("--dtype: the layout's elements have {} bits", 8 * tile.element_bytes));
    }
    tile.element_bytes = bytes;
  }
  if (tile.element_bytes == 0) tile.element_bytes = default_bytes;
  if (tile.element_bytes == 0) throw InputError("the tile needs a --dtype, such as f16");
}

CuteLayout with_modes(const Tile& tile, const CuteMode& across, const CuteMode& along) {
  return {tile.along == 1 ? std::vector{across, along} : std::vector{along, across}};
}

}  // namespace

CuteLayout Tile::in_lines(std::int64_t padding) const {
  return with_modes(*this, {shape[across()], shape[along] + padding}, {shape[along], 1});
}

CuteLayout Tile::in_boxes(Swizzle mode) const {
  const std::int64_t width = swizzle_span(mode) / element_bytes;
  const CuteMode in_box{width, 1};
  const CuteMode boxes{shape[along] / width, width * shape[across()]};
  CuteLayout layout =
      with_modes(*this, {shape[across()], width},
                 boxes.size == 1 ? in_box : CuteMode{shape[along], 0, {in_box, boxes}});
  layout.swizzle = on_elements(xor_swizzle_of(mode), element_bytes);
  return layout;
}

Tile Tile::laid_out(const CuteLayout& layout) const {
  return {shape, element_bytes, along, [=](Cell cell) { return layout({cell[0], cell[1]}); }};
}

Tile read_tile(const Question& question, unsigned default_bytes) {
  Tile tile;
  if (!question.layout.empty())
    tile = reading("--layout", [&] { return read_layout(question.layout); });
  if (!question.tile.empty()) {
    const Cell shape = reading("--tile", [&] { return read_shape(question.tile); });
    if (tile.offset && shape != tile.shape) {
      throw InputError(fmt::format("--tile: the layout is {}x{}", tile.shape[0], tile.shape[1]));
    }
    tile.shape = shape;
  }
  settle_element(tile, question, default_bytes);
  if (tile.shape[tile.across()] * tile.line_bytes() > kMaxSharedBytes) {
    throw InputError("the tile takes over 1 MiB, which is more than any GPU's shared memory");
  }
  if (tile.offset) return tile;
  if (question.swizzle.empty()) return tile.laid_out(tile.in_lines(question.pad));
  return tile.laid_out(reading("--swizzle", [&] { return swizzled(tile, question); }));
}

}  // namespace gpusim::banks
