// The descriptors of tcgen05.mma: of an operand in shared memory, of the instruction, and of the
// columns that .ws leaves out.
//
// The instruction descriptor 0x0804'0010 of a kind::f16 product reads:
//
//   bits 24-28 = 8, so m = 128;  bits 17-22 = 2, so n = 16;  bits 4-5 = 1, so D is f32
//
// Operands lie as wgmma's do; see matrix_descriptor.h.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gpusim/layout/matrix_descriptor.h"

namespace gpusim {

/// Why a descriptor is invalid.
struct DescriptorFault {
  std::string_view field;
  std::uint32_t value = 0;
  std::string_view rule;  ///< What follows "it must be".
};

struct OperandDescriptor {
  MatrixDescriptor matrix;
  bool wide_atoms = false;        ///< The 128B swizzle moves 32 bytes at a time.
  bool absolute_leading = false;  ///< Rows go on at `leading_bytes` once they fill their 128 bytes.

  friend constexpr bool operator==(const OperandDescriptor&, const OperandDescriptor&) = default;
};

constexpr OperandDescriptor decode_operand_descriptor(std::uint64_t bits) {
  OperandDescriptor operand{decode_matrix_descriptor(bits), bits >> 61 == 1, (bits >> 52 & 1) != 0};
  if (operand.wide_atoms) operand.matrix.swizzle = Swizzle::k128B;
  return operand;
}

constexpr std::uint64_t encode_operand_descriptor(OperandDescriptor operand) {
  if (operand.wide_atoms) operand.matrix.swizzle = Swizzle::kNone;
  return encode_matrix_descriptor(operand.matrix) | std::uint64_t{1} << 46 |
         std::uint64_t{operand.absolute_leading} << 52 | std::uint64_t{operand.wide_atoms} << 61;
}

/// For an operand whose elements have `element_bits` bits. Bits 46 to 48 are not judged, since
/// every value is reported to work.
constexpr std::optional<DescriptorFault> operand_descriptor_fault(
    std::uint64_t bits, Contiguity contiguity = Contiguity::kKContig, unsigned element_bits = 16) {
  const auto mode = static_cast<std::uint32_t>(bits >> 61);
  const OperandDescriptor operand = decode_operand_descriptor(bits);
  if (mode % 2 != 0 && mode != 1) return {{"swizzle mode", mode, "0, 1, 2, 4 or 6"}};
  if (const auto reserved = static_cast<std::uint32_t>(bits >> 53 & 0xFF); reserved != 0)
    return {{"bits 53 to 60", reserved, "0"}};
  if (contiguity == Contiguity::kMnContig && operand.wide_atoms != (element_bits == 32)) {
    return {{"swizzle mode", mode,
             operand.wide_atoms ? "0, 2, 4 or 6 for a transposed operand other than tf32"
                                : "1 for a transposed tf32 operand"}};
  }
  if (operand.absolute_leading &&
      (mode != 2 || contiguity != Contiguity::kKContig || operand.matrix.base_offset != 0)) {
    return {{"leading dimension mode", 1,
             "0, but for a k-major operand with swizzle mode 2 and no base offset"}};
  }
  return std::nullopt;
}

/// The shared address of 16 bytes of an operand. Of a k_contig one they are the `chunk`th of row
/// `line`. Of an mn_contig one they are the `chunk`th along m or n, at k = `line`.
constexpr std::uint32_t operand_chunk_address(const OperandDescriptor& operand,
                                              Contiguity contiguity, unsigned line,
                                              unsigned chunk) {
  MatrixDescriptor matrix = operand.matrix;
  const bool k_contig = contiguity == Contiguity::kKContig;
  const unsigned before_boundary =
      (kSwizzleLineBytes - matrix.start % kSwizzleLineBytes) / kTileLineBytes;
  if (operand.absolute_leading && chunk >= before_boundary) {
    matrix.start = matrix.leading_bytes;
    chunk -= before_boundary;
  }
  if (!operand.wide_atoms) {
    const unsigned tile = line / kTileLines;
    return tile_line_address(matrix, contiguity, k_contig ? tile : chunk, k_contig ? chunk : tile,
                             line % kTileLines);
  }
  const unsigned atom_lines = k_contig ? kTileLines : 4;
  const std::uint32_t along = chunk * kTileLineBytes;
  const std::uint32_t address = matrix.start + line / atom_lines * matrix.stride_bytes +
                                line % atom_lines * kSwizzleLineBytes +
                                along / kSwizzleLineBytes * matrix.leading_bytes +
                                along % kSwizzleLineBytes;
  return address ^ (address / kSwizzleLineBytes - matrix.base_offset) % 4 * 32;
}

enum class ProductKind : std::uint8_t { kF16, kTf32, kF8f6f4, kI8, kMxf8f6f4, kMxf4, kMxf4nvf4 };

constexpr bool has_block_scales(ProductKind kind) { return kind >= ProductKind::kMxf8f6f4; }
/// Whether two 4-bit elements share each byte.
constexpr bool packs_nibbles(ProductKind kind) { return kind >= ProductKind::kMxf4; }

/// The room that an element of A or B takes, its share of the padding included.
constexpr unsigned element_room_bits(ProductKind kind) {
  return kind == ProductKind::kTf32  ? 32
         : kind == ProductKind::kF16 ? 16
         : packs_nibbles(kind)       ? 4
                                     : 8;
}

/// What the mnemonic and the operands say of a product, which its descriptor must agree with.
struct ProductForm {
  ProductKind kind = ProductKind::kF16;
  bool pair = false;
  bool weight_stationary = false;
  bool sparse = false;
  bool a_in_tensor_memory = false;
  bool blocks_of_16 = false;  ///< .block16 or .scale_vec::4X
};

enum class OperandType : std::uint8_t {
  kF16,
  kBf16,
  kTf32,
  kE4m3,
  kE5m2,
  kE2m3,
  kE3m2,
  kE2m1,
  kU8,
  kS8
};

/// What the field atype or btype means.
constexpr std::optional<OperandType> operand_type(ProductKind kind, unsigned code) {
  using Types = std::array<std::optional<OperandType>, 8>;
  using enum OperandType;
  const Types types = kind == ProductKind::kF16    ? Types{kF16, kBf16}
                      : kind == ProductKind::kTf32 ? Types{std::nullopt, std::nullopt, kTf32}
                      : kind == ProductKind::kI8   ? Types{kU8, kS8}
                      : packs_nibbles(kind)
                          ? Types{std::nullopt, kE2m1}
                          : Types{kE4m3, kE5m2, std::nullopt, kE2m3, kE3m2, kE2m1};
  return types[code % types.size()];
}

/// The fields as numbers. Those that a kind lacks keep their defaults.
struct InstructionDescriptor {
  unsigned m = 0;
  unsigned n = 0;
  unsigned a_type = 0;  ///< See operand_type().
  unsigned b_type = 0;
  unsigned d_type = 1;  ///< 0 for f16, 1 for f32, 2 for s32.
  unsigned negate_a = 0;
  unsigned negate_b = 0;
  unsigned transpose_a = 0;
  unsigned transpose_b = 0;
  unsigned saturate = 0;
  unsigned sparse = 0;
  unsigned sparsity_selector = 0;
  unsigned max_shift = 0;   ///< For .ws: 0 for none, and 1 to 3 for 8, 16 or 32 columns.
  unsigned scale_type = 0;  ///< 0 for ue4m3, 1 for ue8m0.
  unsigned a_scale_id = 0;
  unsigned b_scale_id = 0;
  unsigned k_is_96 = 0;

  friend constexpr bool operator==(const InstructionDescriptor&,
                                   const InstructionDescriptor&) = default;
};

struct InstructionField {
  std::string_view name;
  unsigned InstructionDescriptor::*member;
  unsigned first_bit;
  unsigned bits;
  unsigned unit = 1;  ///< What the bits count in.
};

/// Calls `visit(InstructionField)` for each field that the kind has.
template <class Visit>
constexpr void for_each_instruction_field(ProductKind kind, Visit visit) {
  using D = InstructionDescriptor;
  using Field = InstructionField;
  const bool scaled = has_block_scales(kind);
  visit(Field{"sparsity selector", &D::sparsity_selector, 0, 2});
  visit(Field{"sparsity", &D::sparse, 2, 1});
  if (kind == ProductKind::kI8) visit(Field{"saturate", &D::saturate, 3, 1});
  visit(scaled ? Field{"scale id of B", &D::b_scale_id, 4, 2} : Field{"dtype", &D::d_type, 4, 2});
  visit(Field{"atype", &D::a_type, 7, 3});
  visit(Field{"btype", &D::b_type, 10, 3});
  visit(Field{"negate A", &D::negate_a, 13, 1});
  visit(Field{"negate B", &D::negate_b, 14, 1});
  visit(Field{"transpose A", &D::transpose_a, 15, 1});
  visit(Field{"transpose B", &D::transpose_b, 16, 1});
  visit(Field{"N", &D::n, 17, 6, 8});
  if (scaled) visit(Field{"scale type", &D::scale_type, 23, 1});
  visit(Field{"M", &D::m, 24, 5, 16});
  visit(scaled ? Field{"scale id of A", &D::a_scale_id, 29, 2}
               : Field{"maximum shift", &D::max_shift, 30, 2});
  if (packs_nibbles(kind)) visit(Field{"K is 96", &D::k_is_96, 31, 1});
}

constexpr InstructionDescriptor decode_instruction_descriptor(ProductKind kind,
                                                              std::uint32_t bits) {
  InstructionDescriptor product;
  for_each_instruction_field(kind, [&](const InstructionField& field) {
    product.*field.member = (bits >> field.first_bit & ((1U << field.bits) - 1)) * field.unit;
  });
  return product;
}

constexpr std::uint32_t encode_instruction_descriptor(ProductKind kind,
                                                      const InstructionDescriptor& product) {
  std::uint32_t bits = 0;
  for_each_instruction_field(kind, [&](const InstructionField& field) {
    bits |= (product.*field.member / field.unit & ((1U << field.bits) - 1)) << field.first_bit;
  });
  return bits;
}

/// How many elements each column of B has. A sparse A stores half as many in a row.
constexpr unsigned product_depth(ProductKind kind, const InstructionDescriptor& product) {
  return product.k_is_96 != 0 ? 96 : (product.sparse != 0 ? 512 : 256) / element_room_bits(kind);
}

/// How many scales each row of A, and each column of B, has.
constexpr unsigned product_scales(const ProductForm& form, const InstructionDescriptor& product) {
  if (!packs_nibbles(form.kind)) return has_block_scales(form.kind) ? 1 : 0;
  return (product.k_is_96 != 0 ? 3 : 2) * (form.blocks_of_16 ? 2 : 1);
}

namespace tcgen05_detail {

using Fault = std::optional<DescriptorFault>;

constexpr Fault type_fault(const ProductForm& form, const InstructionDescriptor& product) {
  const ProductKind kind = form.kind;
  const std::string_view codes = kind == ProductKind::kF16    ? "0 (f16) or 1 (bf16)"
                                 : kind == ProductKind::kTf32 ? "2 (tf32)"
                                 : kind == ProductKind::kI8   ? "0 (u8) or 1 (s8)"
                                 : packs_nibbles(kind)
                                     ? "1 (e2m1)"
                                     : "0 (e4m3), 1 (e5m2), 3 (e2m3), 4 (e3m2) or 5 (e2m1)";
  if (!operand_type(kind, product.a_type)) return {{"atype", product.a_type, codes}};
  if (!operand_type(kind, product.b_type)) return {{"btype", product.b_type, codes}};
  if (kind == ProductKind::kI8) {
    if (product.d_type != 2) return {{"dtype", product.d_type, "2 (s32)"}};
    if (product.negate_a != 0) return {{"negate A", 1, "0 for integers"}};
    return product.negate_b != 0 ? Fault{{"negate B", 1, "0 for integers"}} : std::nullopt;
  }
  const bool may_be_half = kind == ProductKind::kF8f6f4 ||
                           (kind == ProductKind::kF16 && product.a_type + product.b_type == 0);
  if (product.d_type == 1 || (product.d_type == 0 && may_be_half)) return std::nullopt;
  return {{"dtype", product.d_type, may_be_half ? "0 (f16) or 1 (f32)" : "1 (f32)"}};
}

constexpr Fault rows_fault(const ProductForm& form, unsigned m) {
  const auto one_of = [m](unsigned least, unsigned most, std::string_view rule) {
    return m >= least && m <= most && (m & (m - 1)) == 0 ? std::nullopt : Fault{{"M", m, rule}};
  };
  const bool scaled = has_block_scales(form.kind);
  if (form.weight_stationary) return one_of(32, 128, "32, 64 or 128 with .ws");
  if (!form.pair) {
    return scaled ? one_of(128, 128, "128 with block scales and cta_group::1")
                  : one_of(64, 128, "64 or 128 with cta_group::1");
  }
  return scaled && form.sparse ? one_of(256, 256, "256 for a pair's sparse product with scales")
                               : one_of(128, 256, "128 or 256 with cta_group::2");
}

constexpr Fault columns_fault(const ProductForm& form, const InstructionDescriptor& product) {
  const unsigned n = product.n;
  if (form.weight_stationary) {
    if (n == 64 || n == 128 || (n == 256 && !form.sparse)) return std::nullopt;
    return {{"N", n, form.sparse ? "64 or 128 with .ws.sp" : "64, 128 or 256 with .ws"}};
  }
  const bool is_coarse = (form.kind == ProductKind::kI8 && (form.pair || n > 32)) ||
                         (product.transpose_b != 0 && element_room_bits(form.kind) == 8);
  const unsigned step = (form.pair ? 16 : 8) * (is_coarse ? 2 : 1);
  if (n != 0 && n <= 256 && n % step == 0) return std::nullopt;
  return {{"N", n,
           step == 8    ? "a multiple of 8, up to 256"
           : step == 16 ? "a multiple of 16, up to 256"
                        : "a multiple of 32, up to 256"}};
}

constexpr Fault scale_fault(const ProductForm& form, const InstructionDescriptor& product) {
  if (!has_block_scales(form.kind)) return std::nullopt;
  if (product.scale_type == 0 && !form.blocks_of_16)
    return {{"scale type", 0, "1 (ue8m0), unless blocks have 16 elements"}};
  const unsigned scales = product_scales(form, product);
  const unsigned step = scales == 4 ? 4 : scales % 2 == 0 ? 2 : 1;
  const std::string_view rule = step == 4 ? "0 with four scales in a row" : "0 or 2";
  if (product.a_scale_id % step != 0) return {{"scale id of A", product.a_scale_id, rule}};
  if (product.b_scale_id % step != 0) return {{"scale id of B", product.b_scale_id, rule}};
  return std::nullopt;
}

}  // namespace tcgen05_detail

constexpr std::optional<DescriptorFault> instruction_descriptor_fault(const ProductForm& form,
                                                                      std::uint32_t bits) {
  using namespace tcgen05_detail;
  const ProductKind kind = form.kind;
  const InstructionDescriptor product = decode_instruction_descriptor(kind, bits);
  if (const std::uint32_t reserved = bits ^ encode_instruction_descriptor(kind, product))
    return {{"reserved bits", reserved, "0"}};
  if ((product.sparse != 0) != form.sparse)
    return {{"sparsity", product.sparse, form.sparse ? "1 with .sp" : "0 without .sp"}};
  if (form.sparse && product.sparsity_selector != 0 && element_room_bits(kind) == 8 &&
      !has_block_scales(kind))
    return {{"sparsity selector", product.sparsity_selector, "0 for this kind"}};
  if (product.transpose_a != 0 && (form.a_in_tensor_memory || packs_nibbles(kind)))
    return {{"transpose A", 1, "0 for the mxf4 kinds, and for an A in tensor memory"}};
  if (product.transpose_b != 0 && packs_nibbles(kind))
    return {{"transpose B", 1, "0 for the mxf4 kinds"}};
  if (product.k_is_96 != 0 && form.sparse) return {{"K is 96", 1, "0 for a sparse product"}};
  for (const Fault& fault : {type_fault(form, product), rows_fault(form, product.m),
                             columns_fault(form, product), scale_fault(form, product)}) {
    if (fault) return fault;
  }
  return std::nullopt;
}

/// How many columns of B the zero-column mask descriptor of a .ws product skips at the start.
constexpr unsigned zero_column_shift(std::uint64_t bits) { return bits >> 56 & 63; }

/// Whether it makes zeros of `column`, which counts within a part of the datapath. Runs of used and
/// of zeroed columns take turns.
constexpr bool is_zero_column(std::uint64_t bits, unsigned part, unsigned column) {
  const unsigned zeroed = (bits >> 40 & 0xFF) + 1;
  const unsigned used = (bits >> 48 & 0xFF) + 1;
  const bool starts_zeroed = (bits >> (32 + part) & 1) != 0;
  const unsigned at = column + (bits >> 8 * part & 0xFF) + (starts_zeroed ? used : 0);
  return (bits >> 39 & 1) != 0 && at % (used + zeroed) >= used;
}

}  // namespace gpusim
