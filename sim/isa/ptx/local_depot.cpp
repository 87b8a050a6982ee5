#include "sim/isa/ptx/local_depot.h"

namespace gpusim::ptx {

LocalDepot::LocalDepot(const Function& function) {
  for (const LexicalScope& scope : function.scopes) {
    for (const Variable& variable : scope.variables) {
      if (variable.space == Space::kLocal && variable.name.starts_with("__local_depot"))
        variable_ = &variable;
    }
  }
  if (variable_ == nullptr) return;
  bounds_.insert(variable_->bytes());
  for (const Instruction& instruction : function.instructions) {
    if (const auto start = start_of(instruction)) bounds_.insert(*start);
  }
}

std::optional<std::uint32_t> LocalDepot::start_of(const Instruction& instruction) const {
  const auto& operands = instruction.operands;
  if (variable_ == nullptr || instruction.mnemonic != "add.u64" || operands.size() != 3 ||
      (operands[1].name != "%SP" && operands[1].name != "%SPL") ||
      operands[2].kind != Operand::Kind::kInteger || operands[2].value >= variable_->bytes()) {
    return std::nullopt;
  }
  return operands[2].value;
}

std::optional<LocalDepot::Array> LocalDepot::array_of(const Instruction& instruction) const {
  const std::optional<std::uint32_t> start = start_of(instruction);
  if (!start) return std::nullopt;
  return Array{*start, *bounds_.upper_bound(*start) - *start};
}

}  // namespace gpusim::ptx
