#include "sim/tools/init_trace/mnemonic.h"

#include <algorithm>

#include "sim/formats/trace/elements.h"

namespace gpusim::init_trace {

Mnemonic::Mnemonic(const ptx::Instruction& instruction) {
  const std::string_view text = instruction.mnemonic;
  for (std::size_t start = 0; start <= text.size(); start += parts_.back().size() + 1) {
    parts_.push_back(text.substr(start, text.find('.', start) - start));
  }
}

bool Mnemonic::is(std::initializer_list<std::string_view> opcodes) const {
  return std::find(opcodes.begin(), opcodes.end(), parts_.front()) != opcodes.end();
}

bool Mnemonic::has(std::string_view modifier) const {
  return std::find(parts_.begin() + 1, parts_.end(), modifier) != parts_.end();
}

std::vector<DType> Mnemonic::number_types() const {
  std::vector<DType> types;
  for (const std::string_view part : parts_) {
    const std::optional<ptx::Type> type = ptx::parse_type(part);
    if (const auto dtype = type ? number_type(*type) : std::nullopt) types.push_back(*dtype);
  }
  return types;
}

unsigned Mnemonic::bytes() const {
  unsigned bits = 0;
  for (const std::string_view part : parts_) {
    if (const std::optional<ptx::Type> type = ptx::parse_type(part)) bits = bit_width(*type);
  }
  return bits / 8;
}

unsigned Mnemonic::rank() const {
  for (unsigned rank = 1; rank <= 5; ++rank) {
    if (has(std::to_string(rank) + "d")) return rank;
  }
  return 0;
}

std::optional<DType> number_type(ptx::Type type) {
  if (type == ptx::Type::kTf32) return DType::kF32;
  std::string name(to_string(type));
  if (name.ends_with("x2")) name.resize(name.size() - 2);
  if (is_signed(type)) name.front() = 'i';
  for (unsigned i = 0; i < all_dtypes().size(); ++i) {
    if (all_dtypes()[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType unsigned_type(unsigned bytes) {
  return bytes >= 8   ? DType::kU64
         : bytes >= 4 ? DType::kU32
         : bytes >= 2 ? DType::kU16
                      : DType::kU8;
}

}  // namespace gpusim::init_trace
