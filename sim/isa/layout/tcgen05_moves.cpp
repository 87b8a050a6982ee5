// The layouts of tcgen05.ld, tcgen05.st and tcgen05.cp.
#include <algorithm>

#include "sim/isa/layout/families.h"
#include "sim/isa/layout/tcgen05.h"

namespace gpusim::layout {
namespace {

/// In the orders of TensorMove and of TensorCopy.
constexpr std::string_view kMoves = "32x32b 16x64b 16x128b 16x256b 16x32bx2";
constexpr std::string_view kCopies =
    "128x256b 128x128b 4x256b 64x128b.warpx2::02_13 64x128b.warpx2::01_23 32x128b.warpx4";

Layout transfer_layout(const std::string& opcode, Modifiers& in) {
  in.take_all("sync aligned b32 red min max abs nan f32 u32 s32");
  const std::string pack = opcode == "ld" ? "pack::16b" : "unpack::16b";
  const bool packed = in.take_flag(pack);
  const std::string shape_name = in.take(kMoves);
  const std::string times = in.take("x1 x2 x4 x8 x16 x32 x64 x128", "x1");
  const unsigned repeats = std::stoul(times.substr(1));
  const unsigned halves = packed ? 2 : 1;
  const bool is_split = shape_name == "16x32bx2";
  const unsigned gap = is_split ? in.take_numbers("split#", {halves * repeats})[0] : 0;
  in.finish();
  const Words shapes = split(kMoves);
  if (shape_name.empty()) in.fail("it needs one of ." + join(shapes, ", ."));
  const auto shape =
      static_cast<TensorMove>(std::ranges::find(shapes, shape_name) - shapes.begin());
  const unsigned registers = repeats * tensor_move_registers(shape);
  if (registers > 128) in.fail("a thread has at most 128 registers in one instruction");
  if (is_split && (gap < halves * repeats || gap > kTensorColumns - halves * repeats))
    in.fail("it is drawn only with halves that are apart, and within 512 columns");

  const auto cell = [&](unsigned thread, unsigned index) {
    const TensorCell first = tensor_move_cell(shape, thread, index / halves, packed, gap);
    return BlockIndex{0, {first.lane, first.column + index % halves}};
  };
  View view{.name = "registers",
            .about = packed ? "an element is the low half of its cell" : "",
            .rows = {"lane", tensor_move_lanes(shape)},
            .columns = {"column", cell(kQuarterLanes - 1, halves * registers - 1).at.column + 1},
            .bits = 32 / halves};
  view.fill_lanes(kQuarterLanes, halves * registers, cell);
  return {join({"tcgen05", opcode, "sync.aligned", shape_name, times, packed ? pack : "", "b32",
                is_split ? "split" + std::to_string(gap) : ""},
               "."),
          "Moves cells of tensor memory, counted from the address, within the warp's own 32 lanes.",
          {"cross-checked", "against CuTe's copy traits in CUTLASS 4.2, for .x2"},
          {view}};
}

Layout tensor_copy_layout(Modifiers& in) {
  in.take_all("cta_group::1 cta_group::2 b8x16");
  const std::string format = in.take("b6x16_p32 b4x16_p64");
  const std::string size = in.take("128x256b 128x128b 4x256b 64x128b 32x128b");
  const std::string warps =
      in.take("warpx2::02_13 warpx2::01_23 warpx4", size == "32x128b" ? "warpx4" : "");
  in.finish();
  const Words shapes = split(kCopies);
  const auto found = std::ranges::find(shapes, join({size, warps}, "."));
  if (found == shapes.end()) in.fail("tcgen05.cp has only " + join(shapes, ", "));
  const auto shape = static_cast<TensorCopy>(found - shapes.begin());

  const unsigned columns = tensor_copy_columns(shape);
  View view{
      .name = "tensor_memory",
      .about = format.empty() ? "" : "each " + format.substr(1, 1) + "-bit element gets a byte",
      .rows = {"row", static_cast<unsigned>(std::stoul(size))},
      .columns = {format.empty() ? "byte" : "element", 4 * columns},
      .bits = 8,
      .run = 4};
  start_tensor_memory(view, columns);
  for (unsigned lane = 0; lane < kTensorLanes; ++lane) {
    const std::optional<unsigned> row = tensor_copy_row(shape, lane);
    for (unsigned byte = 0; row && byte < view.columns.size; ++byte)
      place(view, {{lane, byte / 4}, byte % 4 * 8}, {*row, byte});
  }
  return {join({"tcgen05.cp", *found, format.empty() ? "" : "b8x16", format}, "."),
          "Copies rows from shared memory, where they lie as a k_contig operand of tcgen05.mma.",
          {"manual", "the manual only draws it; this follows CuTe's copy traits"},
          {view}};
}

}  // namespace

Layout tcgen05_layout(Modifiers& in) {
  const std::string opcode = in.take("ld st cp mma");
  if (opcode.empty()) in.fail("of tcgen05's instructions, ld, st, cp and mma are drawn");
  if (opcode == "mma") return tcgen05_product_layout(in);
  return opcode == "cp" ? tensor_copy_layout(in) : transfer_layout(opcode, in);
}

Words tcgen05_names() {
  Words names;
  for (const std::string& shape : split(kMoves)) {
    for (const std::string& rest : split("ld.x2 ld.x2.pack::16b st.x2 st.x2.unpack::16b"))
      names.push_back("tcgen05." + rest.substr(0, 3) + shape + rest.substr(2));
  }
  for (const std::string& shape : split(kCopies)) names.push_back("tcgen05.cp." + shape);
  return names;
}

}  // namespace gpusim::layout
