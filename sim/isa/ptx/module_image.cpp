#include "sim/isa/ptx/module_image.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/describe.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint64_t kGridWorkspaceBytes = 8;

struct Declared {
  const Variable* variable;
  const LexicalScope* scope;
};

// Functions may declare them too, as static variables.
std::vector<Declared> module_variables(const ModuleSyntax& syntax) {
  std::vector<Declared> found;
  const auto collect = [&](const LexicalScope& scope) {
    for (const Variable& variable : scope.variables) {
      const bool lasting = variable.space == Space::kGlobal || variable.space == Space::kConstant;
      if (lasting && variable.type && !variable.is_extern) found.push_back({&variable, &scope});
    }
  };
  collect(syntax.globals);
  for (const Function& function : syntax.functions) {
    std::for_each(function.scopes.begin(), function.scopes.end(), collect);
  }
  return found;
}

}  // namespace

std::optional<std::uint64_t> constant_bits(const Operand& constant, Type type) {
  using Kind = Operand::Kind;
  if (constant.kind == Kind::kInteger) {
    const auto value = static_cast<std::int64_t>(constant.value);
    if (type == Type::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (type == Type::kF64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    return constant.value;
  }
  if (constant.kind == Kind::kFloat32) {
    if (bit_width(type) == 32) return constant.value;
    const double wide = std::bit_cast<float>(static_cast<std::uint32_t>(constant.value));
    if (bit_width(type) == 64) return std::bit_cast<std::uint64_t>(wide);
  } else if (constant.kind == Kind::kFloat64) {
    if (bit_width(type) == 64) return constant.value;
    const auto narrow = static_cast<float>(std::bit_cast<double>(constant.value));
    if (bit_width(type) == 32) return std::bit_cast<std::uint32_t>(narrow);
  }
  return std::nullopt;
}

ModuleImage::ModuleImage(const ModuleSyntax& syntax, std::string file, GlobalMemory& memory,
                         const std::vector<ModuleVariable>& existing)
    : syntax_(syntax), file_(std::move(file)) {
  const std::vector<Declared> variables = module_variables(syntax);
  std::uint64_t constant_bytes = 0;
  for (const Declared& declared : variables) {
    const Variable& variable = *declared.variable;
    const auto shared = variable.is_managed
                            ? std::ranges::find(existing, variable.name, &ModuleVariable::name)
                            : existing.end();
    if (shared != existing.end()) {
      placements_[&variable].address = shared->address;
      continue;
    }
    if (variable.space == Space::kGlobal) {
      const std::string name =
          fmt::format("variable '{}'", readable_name(std::string(variable.name)));
      const Allocation& allocation = variable.is_managed
                                         ? memory.allocate_mapped(name, variable.bytes())
                                         : memory.allocate(name, variable.bytes());
      placements_[&variable] = {allocation.address, allocation.bytes.data()};
      continue;
    }
    placements_[&variable].address = round_up(constant_bytes, variable.alignment);
    constant_bytes = placements_[&variable].address + variable.bytes();
    if (constant_bytes > kMaxConstantBytes) {
      throw InputError(file_, variable.line, "a module's .const variables may not exceed 64 KiB");
    }
  }
  Allocation& constants = memory.allocate("the module's constants", constant_bytes);
  constants.read_only = true;
  constant_base_ = constants.address;
  grid_workspace_ = memory.allocate("the grid's barrier", kGridWorkspaceBytes).address;

  for (const Declared& declared : variables) {
    const Variable& variable = *declared.variable;
    Placement& placement = placements_[&variable];
    if (variable.space == Space::kConstant)
      placement.bytes = constants.bytes.data() + placement.address;
    for (const InitialValue& initial : variable.initial) {
      const std::uint64_t value = evaluate(initial, variable, *declared.scope);
      if (placement.bytes == nullptr) continue;
      std::memcpy(placement.bytes + initial.element * variable.scalar_bytes(), &value,
                  std::min<std::size_t>(variable.scalar_bytes(), sizeof value));
    }
  }
}

std::optional<std::uint64_t> ModuleImage::address_of(const Variable& variable) const {
  const auto found = placements_.find(&variable);
  return found == placements_.end() ? std::nullopt : std::optional(found->second.address);
}

std::uint64_t ModuleImage::evaluate(const InitialValue& initial, const Variable& variable,
                                    const LexicalScope& scope) {
  const std::string_view name = initial.value.name;
  const LexicalScope& owner = scope.variable_index.contains(name) ? scope : syntax_.globals;
  std::optional<std::uint64_t> value = constant_bits(initial.value, *variable.type);
  if (const auto found = owner.variable_index.find(name); found != owner.variable_index.end()) {
    const Variable& target = owner.variables[found->second];
    const bool to_generic = initial.generic && target.space == Space::kConstant;
    value = address_of(target);
    if (value) *value += initial.value.value + (to_generic ? constant_base_ : 0);
  } else if (const auto function = syntax_.function_index.find(name);
             function != syntax_.function_index.end()) {
    functions_in_tables_.insert(function->second);
    value = function_address(function->second);
  }
  if (!value) {
    throw InputError(file_, variable.line,
                     fmt::format("an initial value of '{}' is neither a .{} constant nor the "
                                 "address of something that this module defines",
                                 variable.name, to_string(*variable.type)));
  }
  return initial.mask == 0 ? *value : (*value & initial.mask) >> std::countr_zero(initial.mask);
}

}  // namespace gpusim::ptx
