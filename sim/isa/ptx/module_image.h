// A module's .global and .const variables, placed and initialised in a device's memory.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "sim/core/machine/global_memory.h"
#include "sim/core/machine/kernel.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {

inline constexpr std::uint64_t kMaxConstantBytes = 64 << 10;

/// What a pointer to function number `index` holds. No memory lies there.
constexpr std::uint64_t function_address(std::uint32_t index) {
  return (std::uint64_t{index} + 1) << 8;
}

/// The bits of a constant operand as a value of `type`; nothing if it cannot be one.
std::optional<std::uint64_t> constant_bits(const Operand& constant, Type type);

class ModuleImage {
 public:
  /// A managed variable that is among `existing` stays where and as it is.
  ModuleImage(const ModuleSyntax& syntax, std::string file, GlobalMemory& memory,
              const std::vector<ModuleVariable>& existing = {});

  const ModuleSyntax& syntax() const { return syntax_; }
  const std::string& file() const { return file_; }
  std::uint64_t constant_base() const { return constant_base_; }
  /// The zeroed words in which the blocks of a grid count for a grid-wide barrier.
  std::uint64_t grid_workspace() const { return grid_workspace_; }
  /// Within the variable's own space. Nothing for one that another module would have to define.
  std::optional<std::uint64_t> address_of(const Variable& variable) const;
  /// The functions that initial values point to.
  const std::set<std::uint32_t>& functions_in_tables() const { return functions_in_tables_; }

 private:
  struct Placement {
    std::uint64_t address = 0;
    std::byte* bytes = nullptr;  // Null if it has its values already.
  };

  std::uint64_t evaluate(const InitialValue& initial, const Variable& variable,
                         const LexicalScope& scope);

  const ModuleSyntax& syntax_;
  std::string file_;
  std::uint64_t constant_base_ = 0;
  std::uint64_t grid_workspace_ = 0;
  std::unordered_map<const Variable*, Placement> placements_;
  std::set<std::uint32_t> functions_in_tables_;
};

}  // namespace gpusim::ptx
