// The layouts of the tiles that tensor copies leave in shared memory, or take from it.
#include <bit>
#include <numeric>

#include "gpusim/layout/tensor_box.h"
#include "sim/isa/layout/families.h"

namespace gpusim::layout {
namespace {

constexpr unsigned kMaxBoxExtent = 256;

/// The im2col example: a 3 x 3 filter over two images of 4 x 4, padded by one pixel.
constexpr std::int64_t kImageSide = 4;
constexpr std::int64_t kImages = 2;
constexpr std::int64_t kCorner = -1;
constexpr unsigned kFilterSide = 3;

struct Box {
  unsigned bits;
  unsigned width;
  unsigned height;

  unsigned row_bytes() const { return width * bits / 8; }
  std::string name() const {
    return "b" + std::to_string(bits) + ".box" + std::to_string(width) + "x" +
           std::to_string(height);
  }
  View view() const {
    return {.name = "tile", .rows = {"row", height}, .columns = {"column", width}, .bits = bits};
  }
};

Box take_box(Modifiers& in, unsigned usual_row_bytes, unsigned usual_height) {
  const std::string type = in.take(
      "b8 u8 i8 s8 e4m3 e5m2 b16 u16 i16 f16 bf16 b32 u32 i32 s32 f32 tf32 b64 u64 i64 s64 f64",
      "b16");
  const unsigned bits = type[0] == 'e' ? 8 : std::stoul(type.substr(type.find_first_of("1368")));
  const auto sizes = in.take_numbers("box#x#", {usual_row_bytes * 8 / bits, usual_height});
  for (const unsigned size : sizes) {
    if (size == 0 || size > kMaxBoxExtent) in.fail("a box's extents are from 1 to 256");
  }
  return {bits, sizes[0], sizes[1]};
}

/// `tensor_row` says which row of the view each row of the tile holds in turn, if any.
void place_rows(View& view, const Box& box, Swizzle swizzle,
                const std::function<std::optional<unsigned>()>& tensor_row) {
  const bool flips = swizzle == Swizzle::k128BAtom32BFlip8B;
  view.start_memory(kSwizzleLineBytes, flips ? kSwizzleChunkBytes / 2 : kSwizzleChunkBytes);
  for (unsigned row = 0; row < box.height; ++row) {
    const std::optional<unsigned> source = tensor_row();
    for (unsigned column = 0; source && column < box.width; ++column) {
      view.place(box_address(swizzle, 0, box.row_bytes(), row, column * box.bits / 8),
                 {*source, column});
    }
  }
}

View tiled_view(const Box& box, Swizzle swizzle) {
  View view = box.view();
  place_rows(view, box, swizzle, [row = 0U]() mutable { return row++; });
  return view;
}

View im2col_view(const Box& box, Swizzle swizzle, unsigned w_offset, unsigned h_offset) {
  View view = box.view();
  view.rows = {"pixel", kImages * kImageSide * kImageSide};
  view.columns.name = "channel";
  view.about =
      "from two images of 4 x 4, where pixel = 16 n + 4 h + w. All corners are -1, the copy\n"
      "starts at w = h = -1, and what lies outside an image is filled";
  BoxWalk walk(4, {0, kCorner, kCorner, 0});
  walk.slide(1, kImageSide, kCorner, kCorner, w_offset);
  walk.slide(2, kImageSide, kCorner, kCorner, h_offset);
  place_rows(view, box, swizzle, [&]() -> std::optional<unsigned> {
    const TensorPoint at = walk.position();
    walk.advance();
    const bool inside = std::min(at[1], at[2]) >= 0 && std::max(at[1], at[2]) < kImageSide;
    if (!inside || at[3] >= kImages) return std::nullopt;
    return (at[3] * kImageSide + at[2]) * kImageSide + at[1];
  });
  return view;
}

/// Only tensor copies have atoms of over 16 bytes in all these kinds.
Swizzle take_tensor_swizzle(Modifiers& in) {
  const Swizzle plain = in.take_swizzle();
  const std::string atom = in.take("atom32b atom64b");
  const bool flips = in.take_flag("flip8b");
  if (atom.empty() && !flips) return plain;
  if (plain != Swizzle::k128B) in.fail("only the 128B swizzle has larger atoms");
  if (atom == "atom32b") return flips ? Swizzle::k128BAtom32BFlip8B : Swizzle::k128BAtom32B;
  if (flips) in.fail("only .atom32B has a .flip8B");
  return Swizzle::k128BAtom64B;
}

Evidence evidence_for(Swizzle swizzle) {
  if (swizzle <= Swizzle::k128B) return recorded_on_hopper(", for every swizzle, on sample boxes");
  return {"manual", swizzle == Swizzle::k128BAtom32BFlip8B
                        ? "from the PTX manual's text, which does not say that the odd lines flip"
                        : "from the PTX manual's table for Blackwell"};
}

/// As in PTX, the destination's state space comes first.
bool take_direction_is_store(Modifiers& in) {
  const Words spaces = in.take_all("global shared shared::cta shared::cluster");
  const bool to_global = spaces.size() > 1 && spaces[0] == "global";
  const bool stores = in.take_flag("reduce bulk_group") || to_global;
  return in.take("load store", stores ? "store" : "load") == "store";
}

Layout lds_layout(const std::string& name, const std::string& about, const Box& box,
                  Padding padding) {
  View view = box.view();
  const unsigned run_bytes =
      std::gcd(std::gcd(16U, box.row_bytes()), std::gcd(padding.interval, padding.amount));
  view.start_memory(kSwizzleLineBytes, run_bytes);
  for (unsigned i = 0; i < box.width * box.height; ++i) {
    view.place(padded_offset(padding, i * box.bits / 8), {i / box.width, i % box.width});
  }
  const Evidence evidence = padding.amount != 0
                                ? Evidence{"cross-checked", "against Triton 3.6's padded layout"}
                                : Evidence{"manual", "from AMD's description of gfx1250"};
  return {name, about, evidence, {view}};
}

}  // namespace

Layout tma_layout(Modifiers& in) {
  in.take_all(
      "async bulk tensor 1d 2d 3d 4d 5d mbarrier::complete_tx::bytes multicast::cluster "
      "cta_group::1 cta_group::2 l2::cache_hint add min max inc dec and or xor");
  const bool stores = take_direction_is_store(in);
  const bool im2col = in.take("tile tiled im2col") == "im2col";
  const Swizzle swizzle = take_tensor_swizzle(in);
  const Box box = take_box(in, swizzle_span(swizzle), 16);
  const unsigned w_offset = im2col ? in.take_numbers("w#", {0})[0] : 0;
  const unsigned h_offset = im2col ? in.take_numbers("h#", {0})[0] : 0;
  in.finish();
  if (box.row_bytes() % kSwizzleChunkBytes != 0) in.fail("a row is a multiple of 16 bytes");
  if (swizzle != Swizzle::kNone && box.row_bytes() > swizzle_span(swizzle)) {
    in.fail("a row of " + std::to_string(box.row_bytes()) + " bytes is wider than the " +
            name_of(swizzle) + " swizzle; name a narrower box, or .none");
  }
  if (im2col && stores) in.fail("im2col is drawn for loads only");
  if (std::max(w_offset, h_offset) >= kFilterSide) in.fail("the filter's offsets are 0 to 2");
  const std::string offsets = "w" + std::to_string(w_offset) + ".h" + std::to_string(h_offset);
  return {join({"tma", stores ? "store" : "load", im2col ? "im2col" : "", name_of(swizzle),
                box.name(), im2col ? offsets : ""},
               "."),
          std::string("cp.async.bulk.tensor copies a box ") + (stores ? "from" : "to") +
              " a tile in shared memory, here at a multiple of 1024.",
          evidence_for(swizzle),
          {im2col ? im2col_view(box, swizzle, w_offset, h_offset) : tiled_view(box, swizzle)}};
}

Layout tensor_load_to_lds_layout(Modifiers& in) {
  const Box box = take_box(in, 128, 8);
  const Padding padding{in.take_numbers("interval#", {128})[0], in.take_numbers("pad#", {16})[0]};
  in.finish();
  if (!std::has_single_bit(padding.interval) || padding.interval < 8 || padding.interval > 1024) {
    in.fail("the interval is a power of two from 8 to 1024 bytes");
  }
  if (padding.amount % std::max(4U, box.bits / 8) != 0 || padding.amount > 512) {
    in.fail("the padding is whole dwords and whole elements, up to 512 bytes");
  }
  if (padding.amount != 0 && box.row_bytes() % 4 != 0) in.fail("a padded row is whole dwords");
  const std::string interval = std::to_string(padding.interval);
  const std::string amount = std::to_string(padding.amount);
  return lds_layout("tensor_load_to_lds." + box.name() + ".interval" + interval + ".pad" + amount,
                    "Copies a tile to LDS, and skips " + amount + " bytes after every " + interval +
                        ". The gaps keep their contents.",
                    box, padding);
}

Layout tensor_store_from_lds_layout(Modifiers& in) {
  const Box box = take_box(in, 128, 8);
  in.finish();
  return lds_layout("tensor_store_from_lds." + box.name(),
                    "Copies a packed tile from LDS. Only loads know padding.", box, {});
}

Words tile_names() {
  Words names;
  for (const std::string mode : {"load", "store", "load.im2col"}) {
    for (const std::string& swizzle : split("none 32B 64B 128B")) {
      names.push_back(join({"tma", mode, swizzle}, "."));
    }
  }
  for (const std::string& atoms : split("atom32B atom32B.flip8B atom64B"))
    names.push_back("tma.load.128B." + atoms);
  names.emplace_back("tensor_load_to_lds.b16.box64x8.interval128.pad16");
  names.emplace_back("tensor_store_from_lds.b16.box64x8");
  return names;
}

}  // namespace gpusim::layout
