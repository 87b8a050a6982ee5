#include "sim/isa/amd/image.h"

#include <fmt/core.h>

#include <cstring>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/global_memory.h"
#include "sim/isa/amd/syntax/expression.h"

namespace gpusim::amd {
namespace {

// Assembly has addresses so that it can be called, but no bytes to read.
constexpr std::uint64_t kCodeBase = std::uint64_t{0x1200} << 32;
constexpr std::uint64_t kInstructionBytes = 8;

}  // namespace

Image::Image(const Assembly& assembly, GlobalMemory& memory) : assembly_(assembly) {
  std::vector<std::byte*> contents;
  for (const DataSection& section : assembly.sections) {
    // Compilers widen a scalar load to the next power of two.
    Allocation& allocation =
        memory.allocate(fmt::format("section '{}'", section.name), round_up(section.size + 1, 64));
    allocation.read_only = section.name.starts_with(".rodata");
    section_addresses_.push_back(allocation.address);
    contents.push_back(allocation.bytes.data());
  }
  for (std::size_t i = 0; i < contents.size(); ++i) {
    for (const auto& [at, text] : assembly.sections[i].strings)
      std::memcpy(contents[i] + at, text.data(), text.size());
    for (const DataSection::Word& word : assembly.sections[i].words) {
      const std::int64_t value = evaluate(word.value);
      std::memcpy(contents[i] + word.at, &value, word.bytes);
    }
  }
  if (assembly.text.find("@gotpcrel") == std::string::npos) return;
  Allocation& table = memory.allocate("the global offset table", 8 * assembly.labels.size() + 8);
  table.read_only = true;
  for (const auto& [name, label] : assembly.labels) {
    const std::size_t at = 8 * address_slots_.size();
    store_as(&table.bytes[at], value_of(name));
    address_slots_[name] = table.address + at;
  }
}

std::uint64_t Image::code_address(std::size_t instruction) const {
  if (assembly_.code_offsets.empty()) return kCodeBase + instruction * kInstructionBytes;
  return section_addresses_[0] + assembly_.code_offsets[instruction];
}

std::optional<std::size_t> Image::instruction_at(std::uint64_t address) const {
  if (!assembly_.code_offsets.empty()) {
    return assembly_.instruction_at(address - section_addresses_[0]);
  }
  const std::uint64_t index = (address - kCodeBase) / kInstructionBytes;
  if (index > assembly_.instructions.size() || code_address(index) != address) return std::nullopt;
  return index;
}

std::int64_t Image::evaluate(std::string_view expression, std::uint64_t pc) const {
  return amd::evaluate(expression, [&](std::string_view name) { return resolve(name, pc); });
}

std::int64_t Image::evaluate(const Value& value) const {
  try {
    return evaluate(value.text);
  } catch (const InputError& error) {
    throw InputError(assembly_.file, value.line, error.cause());
  } catch (const UnsupportedError& error) {
    throw UnsupportedError(assembly_.file, value.line, error.cause());
  }
}

std::int64_t Image::value_of(std::string_view symbol) const {
  if (const auto label = assembly_.labels.find(symbol); label != assembly_.labels.end()) {
    const auto& [section, position] = label->second;
    return section ? section_addresses_[*section] + position : code_address(position);
  }
  if (const auto known = known_symbols_.find(symbol); known != known_symbols_.end())
    return known->second;
  const auto defined = assembly_.symbols.find(symbol);
  if (defined == assembly_.symbols.end())
    throw InputError(fmt::format("'{}' is neither a register nor defined", symbol));
  const std::int64_t value = evaluate(defined->second.text);
  return known_symbols_[defined->first] = value;
}

std::int64_t Image::resolve(std::string_view name, std::uint64_t pc) const {
  const std::size_t mark = name.find('@');
  const std::string_view symbol = name.substr(0, mark);
  if (mark == std::string_view::npos) return value_of(symbol);
  if (!assembly_.labels.contains(symbol) && !assembly_.symbols.contains(symbol)) {
    throw UnsupportedError(fmt::format("'{}', which this module does not define", symbol));
  }
  const std::string_view relocation = name.substr(mark + 1);
  const bool is_indirect = relocation.starts_with("gotpcrel") && address_slots_.contains(symbol);
  const bool is_relative = is_indirect || relocation.starts_with("rel");
  const std::int64_t address =
      (is_indirect ? address_slots_.at(symbol) : value_of(symbol)) - (is_relative ? pc : 0);
  // The compiler adds how far the literal is from `pc`, which here is nothing.
  if (relocation.ends_with("@hi")) return (address >> 32) - (is_relative ? 12 : 0);
  return (relocation.ends_with("@lo") ? static_cast<std::int32_t>(address) : address) -
         (is_relative ? 4 : 0);
}

}  // namespace gpusim::amd
