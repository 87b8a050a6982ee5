#include "sim/isa/layout/tcgen05.h"

#include <algorithm>

namespace gpusim::layout {
namespace {

/// In the order of ProductKind.
constexpr std::string_view kKinds = "f16 tf32 f8f6f4 i8 mxf8f6f4 mxf4 mxf4nvf4";

ProductKind take_kind(Modifiers& in) {
  const Words kinds = split(kKinds);
  const std::string word = in.take("kind::" + join(kinds, " kind::") + ' ' + std::string(kKinds));
  if (word.empty()) in.fail("it needs one of .kind::" + join(kinds, ", .kind::"));
  const std::string kind = split(word, ":").back();
  return static_cast<ProductKind>(std::ranges::find(kinds, kind) - kinds.begin());
}

}  // namespace

ProductForm take_product_form(Modifiers& in) {
  for (const std::string& word : Words(in.rest())) {
    if (word.starts_with("collector::")) in.take_all(word);
  }
  in.take_all("block_scale ashift");
  ProductForm form{.kind = take_kind(in),
                   .pair = in.take("cta_group::1 cta_group::2") == "cta_group::2",
                   .weight_stationary = in.take_flag("ws"),
                   .sparse = in.take_flag("sp")};
  const std::string size = in.take("block16 block32 scale_vec::1x scale_vec::2x scale_vec::4x");
  form.blocks_of_16 = size == "block16" || size == "scale_vec::4x";
  if (form.kind == ProductKind::kMxf4nvf4 && size.empty()) in.fail("it needs .block16 or .block32");
  const std::string_view sizes = form.kind == ProductKind::kMxf4nvf4
                                     ? "block16 block32 scale_vec::2x scale_vec::4x"
                                 : packs_nibbles(form.kind)    ? "block32 scale_vec::2x"
                                 : has_block_scales(form.kind) ? "block32 scale_vec::1x"
                                                               : "";
  if (!size.empty() && !contains(split(sizes), size)) in.fail("this kind has no ." + size);
  if (form.weight_stationary && (form.pair || has_block_scales(form.kind)))
    in.fail(".ws has neither cta_group::2 nor block scales");
  return form;
}

std::string name_of(const ProductForm& form) {
  const std::string scales = form.blocks_of_16 ? "block_scale.block16" : "block_scale.block32";
  return join({"tcgen05.mma", form.weight_stationary ? "ws" : "", form.sparse ? "sp" : "",
               form.pair ? "cta_group::2" : "cta_group::1",
               "kind::" + split(kKinds)[static_cast<unsigned>(form.kind)],
               has_block_scales(form.kind) ? scales : ""},
              ".");
}

std::string describe(const DescriptorFault& fault) {
  return std::string(fault.field) + " is " + std::to_string(fault.value) + ", but it must be " +
         std::string(fault.rule);
}

void start_tensor_memory(View& view, unsigned columns) {
  view.kind = View::Kind::kTensorMemory;
  view.per_holder = columns * 32 / view.bits;
  view.cells.resize(std::size_t{kTensorLanes} * view.per_holder);
}

void place(View& view, TensorBits where, MatrixIndex element) {
  view.cells.at(where.cell.lane * view.per_holder +
                (where.cell.column * 32 + where.bit) / view.bits) = {0, element};
}

}  // namespace gpusim::layout
