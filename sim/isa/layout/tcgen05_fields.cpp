#include "sim/isa/layout/tcgen05_fields.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cctype>

#include "gpusim/error.h"
#include "sim/isa/layout/tcgen05.h"

namespace gpusim::layout {
namespace {

std::string meaning_of(const InstructionField& field, unsigned value, ProductKind kind) {
  using D = InstructionDescriptor;
  const auto nth = [](std::string_view words, unsigned index) {
    const Words all = split(words);
    return index < all.size() ? all[index] : "";
  };
  if (field.member == &D::a_type || field.member == &D::b_type) {
    const std::optional<OperandType> type = operand_type(kind, value);
    return type ? nth("f16 bf16 tf32 e4m3 e5m2 e2m3 e3m2 e2m1 u8 s8", static_cast<unsigned>(*type))
                : "";
  }
  if (field.member == &D::d_type) return nth("f16 f32 s32", value);
  if (field.member == &D::scale_type) return nth("ue4m3 ue8m0", value);
  if (field.member == &D::transpose_a || field.member == &D::transpose_b)
    return nth("k_contig mn_contig", value);
  return field.member == &D::max_shift && value != 0 ? fmt::format("{} columns", 4 << value) : "";
}

DecodedDescriptor decode_instruction(const ProductForm& form, std::uint32_t bits) {
  const InstructionDescriptor product = decode_instruction_descriptor(form.kind, bits);
  DecodedDescriptor decoded{
      "instruction", fmt::format("{:08x}", bits), {}, instruction_descriptor_fault(form, bits)};
  for_each_instruction_field(form.kind, [&](const InstructionField& field) {
    const unsigned value = product.*field.member;
    decoded.fields.push_back({std::string(field.name), value, meaning_of(field, value, form.kind)});
  });
  decoded.fields.push_back({"K", product_depth(form.kind, product), "implied"});
  return decoded;
}

DecodedDescriptor decode_operand(const std::string& name, std::uint64_t bits, bool is_transposed,
                                 unsigned element_bits) {
  const OperandDescriptor operand = decode_operand_descriptor(bits);
  const MatrixDescriptor& matrix = operand.matrix;
  const auto mode = static_cast<std::uint32_t>(bits >> 61);
  const bool is_mode = mode % 2 == 0 || operand.wide_atoms;
  return {
      name,
      fmt::format("{:016x}", bits),
      {{"start address", matrix.start, fmt::format("{:#x}", matrix.start)},
       {"leading dimension", matrix.leading_bytes,
        operand.absolute_leading ? "an address" : "bytes"},
       {"stride dimension", matrix.stride_bytes, "bytes"},
       {"version", static_cast<std::uint32_t>(bits >> 46 & 7)},
       {"base offset", matrix.base_offset},
       {"leading dimension mode", operand.absolute_leading,
        operand.absolute_leading ? "absolute" : "relative"},
       {"swizzle mode", mode,
        is_mode ? name_of(matrix.swizzle) + (operand.wide_atoms ? ", in pieces of 32 bytes" : "")
                : ""}},
      operand_descriptor_fault(bits, is_transposed ? Contiguity::kMnContig : Contiguity::kKContig,
                               element_bits)};
}

}  // namespace

std::vector<DecodedDescriptor> decode_tcgen05_descriptors(const std::string& mnemonic,
                                                          const std::vector<std::uint64_t>& bits) {
  Words words = split(mnemonic, ".");
  if (words.size() < 2 || words[0] != "tcgen05" || (words[1] != "mma" && words[1] != "cp"))
    throw InputError(fmt::format("expected tcgen05.mma or tcgen05.cp, found '{}'", mnemonic));
  if (words[1] == "cp") {
    if (bits.size() != 1) throw InputError("tcgen05.cp takes one descriptor");
    return {decode_operand("source", bits[0], false, 8)};
  }
  for (std::string& word : words) word.back() = static_cast<char>(std::tolower(word.back() & 0xFF));
  Modifiers in(mnemonic, {words.begin() + 2, words.end()}, "instruction");
  ProductForm form = take_product_form(in);
  in.finish();
  if (bits.empty() || bits.size() > 3 || bits[0] > UINT32_MAX) {
    throw InputError(
        "tcgen05.mma takes its 32-bit instruction descriptor, and then none, B's, or A's and B's");
  }
  form.a_in_tensor_memory = bits.size() == 2;
  const InstructionDescriptor product = decode_instruction_descriptor(form.kind, bits[0]);
  const unsigned width = element_room_bits(form.kind);
  std::vector<DecodedDescriptor> decoded{decode_instruction(form, bits[0])};
  if (bits.size() == 3)
    decoded.push_back(decode_operand("A", bits[1], product.transpose_a != 0, width));
  if (bits.size() > 1)
    decoded.push_back(decode_operand("B", bits.back(), product.transpose_b != 0, width));
  return decoded;
}

std::string to_text(const std::vector<DecodedDescriptor>& descriptors) {
  std::string text;
  for (const DecodedDescriptor& each : descriptors) {
    text += fmt::format("{}{}  {}\n", text.empty() ? "" : "\n", each.name, each.hex);
    for (const DecodedField& field : each.fields) {
      text += fmt::format("  {:<24}{}{}\n", field.name, field.value,
                          field.meaning.empty() ? "" : "  (" + field.meaning + ")");
    }
    if (each.fault) text += "error: " + describe(*each.fault) + '\n';
  }
  return text;
}

std::string to_json(const std::vector<DecodedDescriptor>& descriptors) {
  boost::json::object all;
  for (const DecodedDescriptor& each : descriptors) {
    boost::json::object fields;
    for (const DecodedField& field : each.fields) fields[field.name] = field.value;
    boost::json::array problems;
    if (each.fault) {
      problems.emplace_back(boost::json::object{{"severity", "error"},
                                                {"field", std::string(each.fault->field)},
                                                {"message", describe(*each.fault)}});
    }
    all[each.name] = {{"hex", each.hex}, {"fields", fields}, {"problems", problems}};
  }
  return boost::json::serialize(all) + '\n';
}

}  // namespace gpusim::layout
