// An assembly file in a device's memory: its variables, and what each of its names stands for.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim {
class GlobalMemory;
}

namespace gpusim::amd {

class Image {
 public:
  /// Both must outlive it. Throws InputError.
  Image(const Assembly& assembly, GlobalMemory& memory);

  const Assembly& assembly() const { return assembly_; }

  std::uint64_t code_address(std::size_t instruction) const;
  std::optional<std::size_t> instruction_at(std::uint64_t address) const;

  /// Relocations count from `pc`, which s_getpc gave. Throws InputError, with no file or line, or
  /// UnsupportedError for a symbol that another module would have to define.
  std::int64_t evaluate(std::string_view expression, std::uint64_t pc = 0) const;
  /// The same, with errors at the value's line.
  std::int64_t evaluate(const Value& value) const;

 private:
  std::int64_t resolve(std::string_view name, std::uint64_t pc) const;
  std::int64_t value_of(std::string_view symbol) const;

  const Assembly& assembly_;
  std::vector<std::uint64_t> section_addresses_;
  std::map<std::string_view, std::uint64_t> address_slots_;  ///< The global offset table.
  mutable std::map<std::string_view, std::int64_t> known_symbols_;
};

}  // namespace gpusim::amd
