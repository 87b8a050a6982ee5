// The layouts of tcgen05.mma: one block's share of each operand.
#include "sim/core/base/bytes.h"
#include "sim/isa/layout/families.h"
#include "sim/isa/layout/tcgen05.h"

namespace gpusim::layout {
namespace {

using enum MmaOperand;

struct TensorProduct {
  ProductForm form;
  InstructionDescriptor fields;

  Datapath path() const {
    return datapath_of(fields.m, form.pair, form.weight_stationary, form.sparse);
  }
  unsigned rows() const { return datapath_rows(path()); }
  unsigned parts() const { return datapath_parts(path()); }
  unsigned bits() const { return element_room_bits(form.kind); }
  unsigned k() const { return product_depth(form.kind, fields); }
  Axis stored_k() const { return form.sparse ? Axis{"stored", k() / 2} : Axis{"k", k()}; }
};

TensorProduct take_tensor_product(Modifiers& in, Contiguity a, Contiguity b) {
  TensorProduct product{take_product_form(in)};
  const ProductForm& form = product.form;
  std::vector<unsigned> sizes = in.take_numbers("m#n#k#");
  if (sizes.empty()) {
    sizes = in.take_numbers("m#n#", {form.pair ? 256U : 128U, form.weight_stationary ? 64U : 32U});
  }
  in.finish();
  const unsigned type = form.kind == ProductKind::kTf32 ? 2 : packs_nibbles(form.kind) ? 1 : 0;
  product.fields = {.m = sizes[0],
                    .n = sizes[1],
                    .a_type = type,
                    .b_type = type,
                    .d_type = form.kind == ProductKind::kI8 ? 2U : 1U,
                    .transpose_a = a == Contiguity::kMnContig,
                    .transpose_b = b == Contiguity::kMnContig,
                    .sparse = form.sparse,
                    .scale_type = has_block_scales(form.kind),
                    .k_is_96 = packs_nibbles(form.kind) && sizes.size() == 3 && sizes[2] == 96};
  const std::uint32_t bits = encode_instruction_descriptor(form.kind, product.fields);
  if (decode_instruction_descriptor(form.kind, bits) != product.fields)
    in.fail("m is a multiple of 16 and n of 8, up to 256");
  if (const auto fault = instruction_descriptor_fault(form, bits)) in.fail(describe(*fault));
  if (sizes.size() == 3 && sizes[2] != product.k()) in.fail("k is " + std::to_string(product.k()));
  return product;
}

View accumulator_view(const TensorProduct& product) {
  const unsigned n = product.fields.n;
  View view = operand_view({product.rows(), n, product.k()}, kAccumulator, 32);
  start_tensor_memory(view, n / product.parts());
  for (unsigned i = 0; i < product.rows() * n; ++i)
    place(view, {accumulator_cell(product.path(), n, i / n, i % n)}, {i / n, i % n});
  return view;
}

/// A matrix with A's rows, of which each part of the datapath has a copy.
template <class Where>
View view_by_rows(const TensorProduct& product, View view, unsigned columns, Where where) {
  view.rows = {"m", product.rows()};
  start_tensor_memory(view, columns);
  for (unsigned i = 0; i < product.parts() * product.rows(); ++i) {
    const unsigned row = i % product.rows();
    for (unsigned along = 0; along < view.columns.size; ++along)
      place(view, where(row, along, i / product.rows()), {row, along});
  }
  return view;
}

View a_view(const TensorProduct& product) {
  const unsigned bits = product.bits();
  return view_by_rows(
      product, {.name = "A", .columns = product.stored_k(), .bits = bits, .run = 32 / bits},
      product.stored_k().size * bits / 32, [&](unsigned row, unsigned k, unsigned part) {
        return tensor_operand_bits(product.path(), bits, row, k, part);
      });
}

View metadata_view(const TensorProduct& product) {
  const bool narrow = product.bits() <= 8;
  const unsigned groups = narrow ? 16 : 8;
  return view_by_rows(product,
                      {.name = "metadata",
                       .about = "a group is " + std::to_string(product.k() / groups) + " along k",
                       .columns = {"group", groups},
                       .bits = 4},
                      narrow ? 2 : 1, [&](unsigned row, unsigned group, unsigned part) {
                        return sparse_metadata_bits(
                            narrow, datapath_lane(product.path(), row, part), group);
                      });
}

/// With a scale id of 0. Each quarter has a copy of those that its part of the datapath needs.
View scales_view(const TensorProduct& product, MmaOperand operand) {
  const unsigned count = product_scales(product.form, product.fields);
  const Axis lines = operand == kA ? Axis{"m", product.rows()} : Axis{"n", product.fields.n};
  const unsigned in_quarter = operand == kA ? lines.size : lines.size / product.parts();
  const unsigned stride = round_up(lines.size, kTensorLanes) / kQuarterLanes;
  View view{.name = operand == kA ? "A_scales" : "B_scales",
            .about = "a block is " + std::to_string(product.k() / count) + " along k",
            .rows = lines,
            .columns = {"k_block", count},
            .bits = 8};
  start_tensor_memory(view, scale_bits(0, in_quarter - 1, count - 1, stride).cell.column + 1);
  for (unsigned quarter = 0; quarter < kTensorQuarters; ++quarter) {
    const unsigned first = quarter * product.parts() / kTensorQuarters * in_quarter % lines.size;
    for (unsigned i = 0; i < in_quarter * count; ++i)
      place(view, scale_bits(quarter, i / count, i % count, stride),
            {first + i / count, i % count});
  }
  return view;
}

/// For atoms that lie as close together as one instruction allows. `lines` and `chunks` count as
/// in operand_chunk_address().
OperandDescriptor dense_descriptor(const TensorProduct& product, Swizzle swizzle,
                                   Contiguity contiguity, unsigned lines, unsigned chunks) {
  const bool k_contig = contiguity == Contiguity::kKContig;
  const bool wide_atoms = !k_contig && product.bits() == 32;
  const std::uint32_t span = swizzle_span(swizzle);
  const std::uint32_t atom = (wide_atoms ? 4 : kTileLines) * span;
  const std::uint32_t all_k = k_contig ? chunks * atom : lines * span;
  if (swizzle == Swizzle::kNone) return {{0, atom, all_k, 0, swizzle}};
  return {{0, k_contig ? kTileLineBytes : all_k, atom, 0, swizzle}, wide_atoms};
}

View shared_view(Modifiers& in, const TensorProduct& product, MmaOperand operand, Swizzle swizzle,
                 Contiguity contiguity) {
  View view{.name = operand == kA ? "A_shared" : "B_shared",
            .rows = operand == kA ? Axis{"m", product.rows()}
                                  : Axis{"n", product.fields.n / (product.form.pair ? 2 : 1)},
            .columns = operand == kA ? product.stored_k() : Axis{"k", product.k()},
            .bits = std::max(product.bits(), 8U)};
  if (product.bits() == 4) view.columns = {view.columns.name + "/2", view.columns.size / 2};
  if (contiguity == Contiguity::kMnContig) std::swap(view.rows, view.columns);
  const unsigned row_bytes = view.columns.size * view.bits / 8;
  if (contiguity == Contiguity::kMnContig && product.bits() == 32 && swizzle != Swizzle::k128B)
    in.fail("an mn_contig tf32 operand has the 128B swizzle, in pieces of 32 bytes");
  if (contiguity == Contiguity::kKContig && swizzle == Swizzle::k32B && row_bytes > 32)
    in.fail("its rows are wider than the 32B swizzle");
  const OperandDescriptor descriptor =
      dense_descriptor(product, swizzle, contiguity, view.rows.size, row_bytes / kTileLineBytes);
  view.about = name_of(contiguity) + ", with a leading byte offset of " +
               std::to_string(descriptor.matrix.leading_bytes) + " and a stride byte offset of " +
               std::to_string(descriptor.matrix.stride_bytes);
  view.start_memory(kSwizzleLineBytes, kTileLineBytes);
  for (unsigned i = 0; i < view.rows.size * view.columns.size; ++i) {
    const MatrixIndex at{i / view.columns.size, i % view.columns.size};
    const unsigned byte = at.column * view.bits / 8;
    view.place(operand_chunk_address(descriptor, contiguity, at.row, byte / kTileLineBytes) +
                   byte % kTileLineBytes,
               at);
  }
  return view;
}

}  // namespace

Layout tcgen05_product_layout(Modifiers& in) {
  const auto [a, b] = in.take_contiguities();
  const Swizzle swizzle = in.take_swizzle();
  const TensorProduct product = take_tensor_product(in, a, b);
  const std::string shape = "m" + std::to_string(product.fields.m) + "n" +
                            std::to_string(product.fields.n) + "k" + std::to_string(product.k());
  Layout layout{
      join({name_of(product.form), shape, name_of(swizzle), name_of(a), a == b ? "" : name_of(b)},
           "."),
      "One thread starts D = A B + D. A is in tensor memory or behind a descriptor, as B is.",
      {"manual", "the manual only draws it; this follows CUTLASS's allocators"},
      {a_view(product), shared_view(in, product, kA, swizzle, a),
       shared_view(in, product, kB, swizzle, b), accumulator_view(product)}};
  if (product.form.pair)
    layout.about += "\nThis is the even block's share. The odd one has the rest of m, and of B.";
  if (product.form.sparse) layout.views.push_back(metadata_view(product));
  if (has_block_scales(product.form.kind)) {
    for (const MmaOperand operand : {kA, kB}) layout.views.push_back(scales_view(product, operand));
  }
  return layout;
}

Words tcgen05_product_names() {
  Words names = split(
      "f16.m128n32 f16.m64n32 f16.m128n64.mn_contig tf32.m128n32 tf32.m128n32.mn_contig "
      "f8f6f4.m128n32 i8.m128n32 cta_group::2.f16.m256n32 cta_group::2.f16.m128n32 ws.f16.m64n64 "
      "ws.f16.m32n64 sp.f16.m128n32 sp.f8f6f4.m128n32 sp.cta_group::2.f16.m128n32 mxf8f6f4.m128n64 "
      "cta_group::2.mxf8f6f4.m128n128 mxf4.m128n64 mxf4nvf4.block16.m128n64 "
      "mxf4nvf4.block16.m128n64k96");
  for (std::string& name : names) name.insert(0, "tcgen05.mma.");
  return names;
}

}  // namespace gpusim::layout
