// The layouts of mma and wgmma.
#include <algorithm>

#include "gpusim/layout/block_scale.h"
#include "gpusim/layout/matrix_descriptor.h"
#include "gpusim/layout/quad_pair.h"
#include "sim/isa/layout/families.h"

namespace gpusim::layout {
namespace {

using enum MmaOperand;

constexpr unsigned kWarpLanes = 32;
constexpr unsigned kWarpgroupWarps = 4;

/// Multiplicand types that share their layouts. The first of each list is the default.
struct TypeClass {
  unsigned bits;
  std::string_view types;
  std::string_view accumulators;
  std::string_view mma_shapes;
  unsigned wgmma_depth;  ///< 0 if wgmma has no such type.
};

constexpr std::array<TypeClass, 8> kTypeClasses{{
    {16, "f16", "f32 f16", "m8n8k4 m16n8k8 m16n8k16", 16},
    {16, "bf16", "f32", "m16n8k8 m16n8k16", 16},
    {32, "tf32", "f32", "m16n8k4 m16n8k8", 8},
    {64, "f64", "f64", "m8n8k4 m16n8k4 m16n8k8 m16n8k16", 0},
    {8, "e4m3 e5m2", "f32 f16", "m16n8k16 m16n8k32", 32},
    {8, "u8 s8", "s32", "m8n8k16 m16n8k16 m16n8k32", 32},
    {4, "u4 s4", "s32", "m8n8k32 m16n8k32 m16n8k64", 0},
    {1, "b1", "s32", "m8n8k128 m16n8k128 m16n8k256", 256},
}};

struct Product {
  MmaShape shape;
  unsigned bits = 0;
  std::string type;
  std::string accumulator;

  std::string shape_name() const {
    return "m" + std::to_string(shape.m) + "n" + std::to_string(shape.n) + "k" +
           std::to_string(shape.k);
  }
  unsigned bits_of(MmaOperand operand) const {
    return operand == kAccumulator ? std::stoul(accumulator.substr(1)) : bits;
  }
  std::string types(bool with_c) const {
    return join({accumulator, type, type, with_c ? accumulator : "", bits == 1 ? "and.popc" : ""},
                ".");
  }
  std::string short_name() const { return shape_name() + "." + type; }
};

/// Of mma, or else of wgmma with this `n`.
std::vector<MmaShape> shapes_of(const TypeClass& types, std::optional<unsigned> n) {
  std::vector<MmaShape> shapes;
  if (n && types.wgmma_depth != 0) shapes.push_back({64, *n, types.wgmma_depth});
  for (const std::string& name : split(n ? "" : types.mma_shapes)) {
    const std::vector<unsigned> sizes = *match_numbers(name, "m#n#k#");
    shapes.push_back({sizes[0], sizes[1], sizes[2]});
  }
  return shapes;
}

/// The product of these types that the user's `named` types mean, if any, still without a shape.
std::optional<Product> with_types(const TypeClass& types, const Words& named) {
  const Words multiplicands = split(types.types);
  const Words accumulators = split(types.accumulators);
  Product product{{}, types.bits, multiplicands[0], accumulators[0]};
  bool has_multiplicand = false;
  for (const std::string& type : named) {
    if (!contains(multiplicands, type) && !contains(accumulators, type)) return std::nullopt;
    if (!has_multiplicand && contains(multiplicands, type)) product.type = type;
    has_multiplicand |= contains(multiplicands, type);
  }
  if (!has_multiplicand && contains(named, "f16")) return std::nullopt;  // It means f16 operands.
  const auto halves = std::count(named.begin(), named.end(), "f16");
  if (!contains(named, "f32") && halves > (product.type == "f16" ? 1 : 0)) {
    product.accumulator = "f16";
  }
  return product;
}

Product take_product(const std::string& opcode, Modifiers& in) {
  const std::vector<unsigned> sizes = in.take_numbers("m#n#k#");
  const Words named = in.take_all("f16 bf16 tf32 f32 f64 e4m3 e5m2 s8 u8 s4 u4 b1 s32");
  in.take_all("sync aligned satfinite and xor popc rn rz rm rp");
  in.finish();
  std::optional<unsigned> n;
  if (opcode == "wgmma") n = sizes.empty() ? 8 : sizes[1];
  std::vector<Product> fitting;
  Words names;
  Words all;
  for (const TypeClass& types : kTypeClasses) {
    std::optional<Product> product = with_types(types, named);
    for (const MmaShape shape : shapes_of(types, n)) {
      all.push_back(Product{shape, 0, split(types.types)[0]}.short_name());
      if (!product || (!sizes.empty() && sizes != std::vector{shape.m, shape.n, shape.k})) continue;
      product->shape = shape;
      fitting.push_back(*product);
      names.push_back(opcode + "." + product->short_name());
    }
  }
  if (fitting.empty()) in.fail("the dense forms of " + opcode + " are " + join(all, ", "));
  const auto like_first = [&](const Product& other) {
    return other.shape == fitting[0].shape && other.bits == fitting[0].bits;
  };
  if (!std::all_of(fitting.begin(), fitting.end(), like_first)) in.fail_ambiguous(names);
  return fitting[0];
}

/// Each warp has its own rows.
View fragment_view(const Product& product, MmaOperand operand, unsigned warps) {
  View view = operand_view(product.shape, operand, product.bits_of(operand));
  const MmaShape shape{product.shape.m / warps, product.shape.n, product.shape.k};
  view.fill_lanes(
      warps * kWarpLanes, fragment_size(shape, operand), [&](unsigned lane, unsigned i) {
        const MatrixIndex at = fragment_element(shape, operand, product.bits, lane % kWarpLanes, i);
        return BlockIndex{0, {lane / kWarpLanes * shape.m + at.row, at.column}};
      });
  return view;
}

View quad_pair_view(const Product& product, MmaOperand operand, Contiguity contiguity) {
  View view = operand_view(product.shape, operand, product.bits_of(operand));
  view.blocks = kQuadPairs;
  view.fill_lanes(kWarpLanes, operand == kAccumulator ? 8 : 4, [&](unsigned lane, unsigned index) {
    const MatrixIndex at = operand == kAccumulator
                               ? quad_pair_accumulator(view.bits, lane, index)
                               : quad_pair_multiplicand(contiguity, lane, index);
    return BlockIndex{quad_pair(lane), operand == kB ? at.transposed() : at};
  });
  return view;
}

/// For tiles that lie as close together as one instruction allows.
MatrixDescriptor dense_descriptor(Swizzle swizzle, Contiguity contiguity) {
  const std::uint32_t atom = kTileLines * swizzle_span(swizzle);
  if (swizzle == Swizzle::kNone) return {0, atom, 2 * atom, 0, swizzle};
  return {0, contiguity == Contiguity::kKContig ? kTileLineBytes : 2 * atom, atom, 0, swizzle};
}

View shared_view(const Product& product, MmaOperand operand, Swizzle swizzle,
                 Contiguity contiguity) {
  const MatrixDescriptor matrix = dense_descriptor(swizzle, contiguity);
  const bool k_contig = contiguity == Contiguity::kKContig;
  View view = operand_view(product.shape, operand, product.bits);
  if (k_contig != (operand == kA)) std::swap(view.rows, view.columns);
  view.name += "_shared";
  view.about = name_of(contiguity) + ", with a leading byte offset of " +
               std::to_string(matrix.leading_bytes) + " and a stride byte offset of " +
               std::to_string(matrix.stride_bytes);
  if (product.bits == 1) {
    view.bits = 8;
    view.columns = {"k/8", view.columns.size / 8};
  }
  view.start_memory(kSwizzleLineBytes, kTileLineBytes);
  for (unsigned i = 0; i < view.rows.size * view.columns.size; ++i) {
    const MatrixIndex at{i / view.columns.size, i % view.columns.size};
    const MatrixIndex mn_k = k_contig ? at : at.transposed();
    view.place(matrix_element_address(matrix, contiguity, view.bits / 8, mn_k.row, mn_k.column),
               at);
  }
  return view;
}

/// Only the selected bytes of the selected lanes hold anything.
View scale_view(MmaOperand operand, unsigned scales, ScaleSelector selector) {
  const bool is_a = operand == kA;
  View view = operand_view({16, 8, scales}, operand, 8);
  (is_a ? view.columns : view.rows).name = "block";
  view.name += "_scales";
  view.about = "with the selector {" + std::to_string(selector.byte) + ", " +
               std::to_string(selector.thread) + "}";
  view.per_holder = 4;
  view.cells.resize(std::size_t{kWarpLanes} * view.per_holder);
  for (unsigned i = 0; i < view.rows.size * view.columns.size; ++i) {
    const MatrixIndex at{i / scales, i % scales};
    const ScaleSource from = scale_source(operand, selector, at.row, at.column);
    view.cells[from.lane * view.per_holder + from.byte] = {0, is_a ? at : at.transposed()};
  }
  return view;
}

void add_scales(Modifiers& in, unsigned scales, Layout& layout) {
  for (const MmaOperand operand : {kA, kB}) {
    const std::string letter = operand == kA ? "a" : "b";
    const ScaleSelector selector{in.take_numbers(letter + "_byte#", {0})[0],
                                 in.take_numbers(letter + "_thread#", {0})[0]};
    if (!is_valid_selector(operand, scales, selector)) {
      in.fail(
          "a byte is below 4 and a multiple of the number of scales; a_thread is below 2, and "
          "b_thread below 4");
    }
    layout.name = join({layout.name, letter + "_byte" + std::to_string(selector.byte),
                        letter + "_thread" + std::to_string(selector.thread)},
                       ".");
    layout.views.push_back(scale_view(operand, scales, selector));
  }
}

/// Of sm_120. The first form that fits the user's words is meant.
struct NarrowForm {
  std::string_view kind;
  unsigned k;
  unsigned scales;
  std::string_view scale_type;
  std::string_view types;  ///< The first is the default.
};

constexpr std::string_view kNarrowTypes = "e4m3 e5m2 e3m2 e2m3 e2m1";
constexpr std::array<NarrowForm, 6> kNarrowForms{{
    {"kind::f8f6f4", 32, 0, "", kNarrowTypes},
    {"kind::f8f6f4", 16, 0, "", "e4m3 e5m2"},
    {"kind::mxf8f6f4", 32, 1, "ue8m0", kNarrowTypes},
    {"kind::mxf4", 64, 2, "ue8m0", "e2m1"},
    {"kind::mxf4nvf4", 64, 4, "ue4m3", "e2m1"},
    {"kind::mxf4nvf4", 64, 2, "ue8m0", "e2m1"},
}};

bool names_narrow_product(const Words& words) {
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word.starts_with("kind::") || contains(split("block_scale e3m2 e2m3 e2m1"), word);
  });
}

const NarrowForm& take_narrow_form(Modifiers& in, const Words& types) {
  const std::string kind = in.take("kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
  const std::string scale_type = in.take("ue8m0 ue4m3");
  const std::vector<unsigned> sizes = in.take_numbers("m#n#k#");
  const std::vector<unsigned> scales = in.take_numbers("scale_vec::#x");
  const bool is_scaled = in.take_flag("block_scale");
  for (const NarrowForm& form : kNarrowForms) {
    const auto has = [&](const std::string& type) { return contains(split(form.types), type); };
    if ((kind.empty() || kind == form.kind) && (!is_scaled || form.scales != 0) &&
        (scale_type.empty() || scale_type == form.scale_type) &&
        (sizes.empty() || sizes == std::vector{16U, 8U, form.k}) &&
        (scales.empty() || scales[0] == form.scales) &&
        std::all_of(types.begin(), types.end(), has)) {
      return form;
    }
  }
  in.fail(
      "kind::f8f6f4 and kind::mxf8f6f4 are m16n8k32. kind::mxf4 and kind::mxf4nvf4 are m16n8k64 on "
      "e2m1, with scale_vec::2X and ue8m0, or the latter with scale_vec::4X and ue4m3");
}

Layout narrow_mma_layout(Modifiers& in) {
  in.take_all("sync aligned");
  const auto [a, b] = in.take_contiguities();
  if (a != Contiguity::kKContig || b != Contiguity::kKContig) in.fail("it is only .row.col");
  Words types = in.take_all(kNarrowTypes);
  const NarrowForm& form = take_narrow_form(in, types);
  if (types.empty()) types.push_back(split(form.types)[0]);
  const bool is_scaled = form.scales != 0;
  const Product product{{16, 8, form.k},
                        form.k == 64 ? 4U : 8U,
                        types[0],
                        in.take(is_scaled ? "f32" : "f32 f16", "f32")};
  const std::string scaling = "block_scale.scale_vec::" + std::to_string(form.scales) + "X";
  Layout layout{join({"mma.sync.aligned", product.shape_name(), "row.col", std::string(form.kind),
                      is_scaled ? scaling : "", product.accumulator, types[0], types.back(),
                      product.accumulator, std::string(form.scale_type)},
                     "."),
                is_scaled ? "A warp computes D = A B + C, with a scale for each block of k."
                          : "A warp computes D = A B + C. C lies as a D of its type does.",
                {"cross-checked", "equals CuTe's traits for sm_120, whose selectors are zero"}};
  for (const MmaOperand operand : {kA, kB, kAccumulator}) {
    View& view = layout.views.emplace_back(fragment_view(product, operand, 1));
    const std::string& type = operand == kA ? types[0] : types.back();
    if (operand == kAccumulator || product.bits == 4 || type == "e4m3" || type == "e5m2") continue;
    view.about = type == "e2m1" ? "in bits 2 to 5 of each byte" : "in bits 0 to 5 of each byte";
  }
  if (is_scaled) add_scales(in, form.scales, layout);
  in.finish();
  return layout;
}

}  // namespace

Layout mma_layout(Modifiers& in) {
  if (names_narrow_product(in.rest())) return narrow_mma_layout(in);
  const auto [a, b] = in.take_contiguities();
  const Product product = take_product("mma", in);
  const std::string order = std::string(a == Contiguity::kKContig ? "row." : "col.") +
                            (b == Contiguity::kKContig ? "col" : "row");
  Layout layout{join({"mma.sync.aligned", product.shape_name(), order, product.types(true)}, "."),
                "A warp computes D = A B + C. C lies as a D of its type does.",
                recorded_on_hopper()};
  const bool quad_pairs = product.bits == 16 && product.shape.m == 8;
  if (!quad_pairs && order != "row.col") in.fail("only m8n8k4 on f16 is other than .row.col");
  for (const MmaOperand operand : {kA, kB, kAccumulator}) {
    layout.views.push_back(quad_pairs ? quad_pair_view(product, operand, operand == kA ? a : b)
                                      : fragment_view(product, operand, 1));
  }
  return layout;
}

Layout wgmma_layout(Modifiers& in) {
  in.take_all("mma_async descriptor desc");
  const auto [a, b] = in.take_contiguities();
  const Swizzle swizzle = in.take_swizzle();
  const Product product = take_product("wgmma", in);
  const unsigned n = product.shape.n;
  const unsigned step = product.accumulator == "s32" && n > 32 ? 16 : 8;
  if (n == 0 || n > 256 || n % step != 0) {
    in.fail("n is a multiple of 8 up to 256, and for integers above 32 a multiple of 16");
  }
  if (product.bits != 16 && (a == Contiguity::kMnContig || b == Contiguity::kMnContig)) {
    in.fail("only f16 and bf16 can be mn_contig");
  }
  return {join({"wgmma.mma_async.sync.aligned", product.shape_name(), product.types(false),
                name_of(swizzle), name_of(a), a == b ? "" : name_of(b)},
               "."),
          "Four warps compute D = A B + D. A is in registers or behind a descriptor, as B is.",
          recorded_on_hopper(", for each width, swizzle and contiguity, at sample values of n"),
          {fragment_view(product, kA, kWarpgroupWarps), shared_view(product, kA, swizzle, a),
           shared_view(product, kB, swizzle, b),
           fragment_view(product, kAccumulator, kWarpgroupWarps)}};
}

Words product_names() {
  Words names;
  for (const std::optional<unsigned> n : {std::optional<unsigned>(), std::optional(16U)}) {
    for (const TypeClass& types : kTypeClasses) {
      for (const MmaShape shape : shapes_of(types, n)) {
        names.push_back((n ? "wgmma." : "mma.") +
                        Product{shape, 0, split(types.types)[0]}.short_name());
      }
    }
  }
  for (const std::string& kind : split("f8f6f4.e2m1 mxf8f6f4 mxf4 mxf4nvf4")) {
    names.push_back("mma.kind::" + kind);
  }
  names.emplace_back("wgmma.m64n64k16.f16.128B.mn_contig");
  return names;
}

}  // namespace gpusim::layout
