// The layouts of AMD's transposing loads, MFMA and WMMA.
#include <algorithm>

#include "sim/isa/layout/amd_products.h"
#include "sim/isa/layout/families.h"

namespace gpusim::layout {
namespace {

struct Load {
  std::string_view name;
  TransposingLoad rule;
};

constexpr std::array<Load, 12> kLoads{{
    {"ds_read_b64_tr_b16", TransposingLoad::kReadB64TrB16},
    {"ds_read_b64_tr_b8", TransposingLoad::kReadB64TrB8},
    {"ds_read_b64_tr_b4", TransposingLoad::kReadB64TrB4},
    {"ds_read_b96_tr_b6", TransposingLoad::kReadB96TrB6},
    {"ds_load_tr16_b128", TransposingLoad::kLoadTr16B128},
    {"ds_load_tr8_b64", TransposingLoad::kLoadTr8B64},
    {"ds_load_tr4_b64", TransposingLoad::kLoadTr4B64},
    {"ds_load_tr6_b96", TransposingLoad::kLoadTr6B96},
    {"global_load_tr16_b128", TransposingLoad::kLoadTr16B128},
    {"global_load_tr8_b64", TransposingLoad::kLoadTr8B64},
    {"global_load_tr4_b64", TransposingLoad::kLoadTr4B64},
    {"global_load_tr6_b96", TransposingLoad::kLoadTr6B96},
}};

/// Every combination of these parts is a mnemonic.
struct Products {
  std::string_view targets;
  std::string_view starts;
  std::string_view shapes;
  std::string_view types;
  unsigned bits;
};

constexpr std::string_view kGfx9 = "gfx942 and gfx950";
constexpr std::string_view kByteFloats = "fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8";
constexpr std::array<Products, 17> kProducts{{
    {kGfx9, "v_mfma_f32", "32x32x1_2b 16x16x1_4b 4x4x1_16b 32x32x2 16x16x4", "f32", 32},
    {kGfx9, "v_mfma_f32", "32x32x4_2b 16x16x4_4b 4x4x4_16b 32x32x8 16x16x16", "f16 bf16", 16},
    {kGfx9, "v_mfma_i32", "32x32x4_2b 16x16x4_4b 4x4x4_16b 32x32x16 16x16x32", "i8", 8},
    {kGfx9, "v_mfma_f32", "32x32x16 16x16x32", kByteFloats, 8},
    {kGfx9, "v_mfma_f64", "4x4x4_4b 16x16x4", "f64", 64},
    {"gfx942", "v_mfma_f32", "32x32x4 16x16x8", "xf32", 32},
    {"gfx950", "v_mfma_f32", "32x32x16 16x16x32", "f16 bf16", 16},
    {"gfx950", "v_mfma_i32", "32x32x32 16x16x64", "i8", 8},
    {"gfx950", "v_mfma_f32 v_mfma_scale_f32", "32x32x64 16x16x128", "f8f6f4", 8},
    {"gfx1250", "v_wmma_f32", "16x16x4", "f32", 32},
    {"gfx1250", "v_wmma_f32 v_wmma_f16", "16x16x32", "f16", 16},
    {"gfx1250", "v_wmma_f32 v_wmma_bf16", "16x16x32", "bf16", 16},
    {"gfx1250", "v_wmma_bf16f32", "16x16x32", "bf16", 16},
    {"gfx1250", "v_wmma_f32 v_wmma_f16", "16x16x64 16x16x128", kByteFloats, 8},
    {"gfx1250", "v_wmma_i32", "16x16x64", "iu8", 8},
    {"gfx1250", "v_wmma_f32 v_wmma_scale_f32", "16x16x128", "f8f6f4", 8},
    {"gfx1250", "v_wmma_scale16_f32", "16x16x128", "f8f6f4", 8},
}};

Words names_of(const Products& products) {
  Words names;
  for (const std::string& start : split(products.starts)) {
    for (const std::string& shape : split(products.shapes)) {
      for (const std::string& type : split(products.types)) {
        names.push_back(join({start, shape, type}, "_"));
      }
    }
  }
  return names;
}

/// Sorted, and the same for an instruction's other spellings: ds_read_tr16_b64, 32x32x8f16.
Words parts_of(const std::string& name) {
  Words parts;
  for (const std::string& part : split(name, "._")) {
    const std::size_t shape_end = part.find_first_not_of("0123456789x");
    if (match_numbers(part, "tr#")) {
      parts.insert(parts.end(), {"tr", "b" + part.substr(2)});
    } else if (shape_end < part.size() && match_numbers(part.substr(0, shape_end), "#x#x#")) {
      parts.insert(parts.end(), {part.substr(0, shape_end), part.substr(shape_end)});
    } else if (!contains(split("v llvm amdgcn 1k e64"), part)) {
      parts.push_back(part);
    }
  }
  std::sort(parts.begin(), parts.end());
  return parts;
}

Evidence against_triton() { return {"cross-checked", "against Triton 3.6's layouts"}; }

Layout load_layout(const Load& load) {
  const TransposingLoadShape shape = transposing_load_shape(load.rule);
  const auto source = [&](unsigned lane, unsigned index) {
    return transposing_load_source(load.rule, lane, index);
  };
  std::string about = std::string(shape.lanes == 64 ? "gfx950" : "gfx1250") +
                      ": each lane fetches from its own address, and the lanes trade elements.";
  if (shape.bits == 6) about += "\nThey stay packed, so elements 5 and 10 span two registers.";
  Evidence evidence{"manual", "from AMD's published descriptions"};
  if ((load.name.starts_with("ds_") && shape.bits >= 8) || load.name == "ds_read_b64_tr_b4") {
    evidence = against_triton();
  }
  if (load.name == "global_load_tr8_b64") evidence.details += ", which disagree on this one";
  return {std::string(load.name),
          about,
          evidence,
          {addressed_view(shape.lanes, shape.lanes, shape.elements, shape.bits, source)}};
}

AmdProduct product_named(const std::string& name, unsigned bits) {
  AmdProduct product{.bits = bits, .lanes = name.starts_with("v_wmma") ? 32U : 64U};
  product.f8f6f4 = name.ends_with("f8f6f4");
  for (const std::string& part : split(name, "_")) {
    if (const auto n = match_numbers(part, "#x#x#")) product.shape = {(*n)[0], (*n)[1], (*n)[2]};
    if (const auto n = match_numbers(part, "#b")) product.blocks = (*n)[0];
  }
  return product;
}

View product_view(const AmdProduct& product, MmaOperand operand, unsigned bits) {
  View view = operand_view(product.shape, operand, bits);
  view.blocks = product.blocks;
  view.fill_lanes(product.lanes, fragment_size(product, operand), [&](unsigned lane, unsigned i) {
    return fragment_element(product, operand, lane, i);
  });
  return view;
}

/// `formats` are those of A and B, for f8f6f4.
Layout product_layout(const Products& row, const std::string& name, const Words& formats) {
  const AmdProduct product = product_named(name, row.bits);
  AmdProduct a = product;
  AmdProduct b = product;
  if (!formats.empty()) {
    a.bits = formats.front().back() - '0';
    b.bits = formats.back().back() - '0';
  }
  const bool halves = name.starts_with("v_wmma_f16") || name.starts_with("v_wmma_bf16");
  const bool in_triton =
      (product.blocks == 1 || product.blocks == 16) && a.bits != 6 && b.bits != 6;
  return {
      join({name, join(formats, ".")}, "."),
      std::string(row.targets) + ": a wave computes D = A B + C. C lies as a D of its type does.",
      in_triton ? against_triton() : Evidence{"manual", "Triton has no layout for this form"},
      {product_view(a, MmaOperand::kA, a.bits), product_view(b, MmaOperand::kB, b.bits),
       product_view(product, MmaOperand::kAccumulator, halves ? 16 : std::max(row.bits, 32U))}};
}

/// The mnemonic that has just the parts of the user's name, or else all that have those and more.
Words fitting_names(const std::string& name) {
  const Words wanted = parts_of(name);
  Words names;
  for (const std::string& known : amd_names()) {
    const Words parts = parts_of(known);
    if (parts == wanted) return {known};
    if (!wanted.empty() &&
        std::includes(parts.begin(), parts.end(), wanted.begin(), wanted.end())) {
      names.push_back(known);
    }
  }
  return names;
}

}  // namespace

std::optional<Layout> amd_layout(Modifiers& in) {
  const Words parts = parts_of(join(in.rest(), "."));
  const bool mixed =
      contains(parts, "f8f6f4") || contains(parts, "scale") || contains(parts, "scale16");
  const Words formats = mixed ? in.take_all("fp8 bf8 fp6 bf6 fp4") : Words{};
  if (formats.size() > 2) in.fail("there is one format for A and one for B");
  const Words names = fitting_names(join(in.rest(), "."));
  if (names.empty()) return std::nullopt;
  if (names.size() > 1) in.fail_ambiguous(names);
  for (const Load& load : kLoads) {
    if (load.name == names[0]) return load_layout(load);
  }
  const auto has_it = [&](const Products& row) { return contains(names_of(row), names[0]); };
  return product_layout(*std::find_if(kProducts.begin(), kProducts.end(), has_it), names[0],
                        names[0].ends_with("f8f6f4") && formats.empty() ? Words{"fp8"} : formats);
}

std::vector<NamedProduct> amd_products() {
  std::vector<NamedProduct> products;
  for (const Products& row : kProducts) {
    for (const std::string& name : names_of(row)) {
      products.push_back({name, row.targets, product_named(name, row.bits)});
    }
  }
  return products;
}

Words amd_names() {
  Words names;
  for (const Load& load : kLoads) names.emplace_back(load.name);
  for (const NamedProduct& each : amd_products()) names.push_back(each.name);
  return names;
}

}  // namespace gpusim::layout
