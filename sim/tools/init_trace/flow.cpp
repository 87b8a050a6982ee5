#include "sim/tools/init_trace/flow.h"

#include "sim/isa/ptx/reach.h"

#include <algorithm>
#include <utility>

namespace gpusim::init_trace {
namespace {

using ptx::Operand;
using Kind = Operand::Kind;

// Compiled code has an origin or two for each register.
constexpr std::size_t kMaxOrigins = 32;

const Operand& base_of(const Operand& operand) {
  return operand.kind == Kind::kAddress && !operand.parts.empty() ? operand.parts[0] : operand;
}

std::set<Origin> moved_by(const std::set<Origin>& origins, std::uint64_t bytes) {
  std::set<Origin> moved;
  for (Origin origin : origins) {
    if (origin.by_address) origin.offset += bytes;
    moved.insert(origin);
  }
  return moved;
}

}  // namespace

const Operand& Step::operand(std::size_t index) const {
  static const Operand none{.kind = Kind::kSink};
  return index < instruction.operands.size() ? instruction.operands[index] : none;
}

Flow::Flow(const ptx::Program& program) : program_(program), graph_(program) {
  std::vector<const ptx::Routine*> routines;
  for (const auto& entry : program.routines) routines.push_back(&entry.second);
  // The kernel was linked last, and its own instructions say most.
  std::sort(routines.begin(), routines.end(), [](auto* a, auto* b) { return a->entry > b->entry; });
  std::vector<std::optional<std::size_t>> step_at(program.ops.size());
  for (const ptx::Routine* routine : routines) {
    const ptx::Function& function = program.syntax->functions[routine->function];
    for (unsigned i = 0; function.is_kernel && i < function.parameters; ++i) {
      const ptx::Variable& parameter = function.scopes[0].variables[i];
      add_origins(name_of(&parameter, parameter.name), {{i, 0, true}});
    }
    for (Pc pc = routine->entry; const ptx::Instruction& instruction : function.instructions) {
      step_at[pc] = steps_.size();
      steps_.push_back({function, instruction, Mnemonic(instruction), pc++});
    }
  }
  for (const Step& step : steps_) {
    note_arithmetic(step);
    note_guard(step);
  }
  graph_.settle([&](Pc pc) {
    if (step_at[pc]) follow(steps_[*step_at[pc]]);
  });
}

const ptx::Function* Flow::callee(const Step& step) const {
  if (!step.mnemonic.is({"call"})) return nullptr;
  const bool has_results = step.operand(0).kind == Kind::kList;
  const ptx::ModuleSyntax& module = *program_.syntax;
  const auto found = module.function_index.find(step.operand(has_results ? 1 : 0).name);
  return found == module.function_index.end() ? nullptr : &module.functions[found->second];
}

Flow::Name Flow::name_of(const ptx::Variable* variable, std::string_view name) const {
  const auto found = program_.numbers.find({variable, name, 0});
  return found == program_.numbers.end() ? Name{} : found->second;
}

Flow::Name Flow::name_of(const Step& step, const Operand& operand) const {
  const std::string_view name = base_of(operand).name;
  return name_of(find_variable(*program_.syntax, step.function, step.instruction.scope, name),
                 name);
}

const Flow::Facts& Flow::facts(const Step& step, const Operand& operand) const {
  static const Facts none;
  const auto found = facts_.find(name_of(step, operand));
  return found == facts_.end() || !found->first ? none : found->second;
}

std::set<Origin> Flow::origins(const Step& step, const Operand& operand) const {
  return moved_by(facts(step, operand).origins, base_of(operand).value);
}

std::optional<DType> Flow::type(const Step& step, const Operand& operand) const {
  const bool is_vector = operand.kind == Kind::kVector && !operand.parts.empty();
  return facts(step, is_vector ? operand.parts[0] : operand).type;
}

std::optional<std::uint64_t> Flow::constant(const Step& step, const Operand& operand) const {
  return operand.kind == Kind::kInteger ? operand.value : facts(step, operand).constant;
}

unsigned Flow::issuing_warps(const Step& step) const {
  return step.instruction.guard ? std::max(facts(step, *step.instruction.guard).warps, 1U) : 1;
}

std::set<Origin> Flow::loaded(const Step& step, std::size_t element) const {
  std::set<Origin> values;
  if (!step.mnemonic.is({"ld"})) return values;
  for (const Origin& from : origins(step, step.operand(1))) {
    if (!from.by_address) continue;
    values.insert({from.parameter, from.offset + element * step.mnemonic.bytes()});
  }
  return values;
}

void Flow::add_origins(Name name, const std::set<Origin>& origins) {
  if (origins.empty() || !name) return;
  std::set<Origin>& known = facts_[name].origins;
  for (const Origin& origin : origins) {
    if (known.size() < kMaxOrigins && known.insert(origin).second) graph_.changed(*name);
  }
}

void Flow::add_type(const Step& step, const Operand& operand, std::optional<DType> type) {
  if (!type) return;
  if (operand.kind == Kind::kVector) {
    for (const Operand& part : operand.parts) add_type(step, part, type);
  } else if (const Name name = name_of(step, operand);
             name && operand.kind == Kind::kName && !facts_[name].type) {
    facts_[name].type = type;
    graph_.changed(*name);
  }
}

void Flow::note_arithmetic(const Step& step) {
  const Mnemonic& mnemonic = step.mnemonic;
  if (mnemonic.is({"mov"}) && step.operand(0).kind == Kind::kName &&
      step.operand(1).kind == Kind::kInteger) {
    facts_[name_of(step, step.operand(0))].constant = step.operand(1).value;
  }
  const std::vector<DType> types = mnemonic.number_types();
  if (types.empty() || mnemonic.is({"ld", "st", "mov", "selp"})) return;
  // Where there are several types, as in cvt and mma, they are those of the operands in turn.
  for (std::size_t i = 0; i < step.instruction.operands.size(); ++i) {
    add_type(step, step.operand(i), types[std::min(i, types.size() - 1)]);
  }
}

void Flow::note_guard(const Step& step) {
  const std::uint64_t bound = step.operand(2).value;
  unsigned warps = 0;
  if (step.instruction.mnemonic == "setp.lt.u32" && bound % ptx::kWarpSize == 0) {
    warps = bound / ptx::kWarpSize;
  } else if (step.instruction.mnemonic == "and.pred") {
    warps = std::max(facts(step, step.operand(1)).warps, facts(step, step.operand(2)).warps);
  }
  if (warps != 0) facts_[name_of(step, step.operand(0))].warps = warps;
}

void Flow::follow(const Step& step) {
  const Operand& result = step.operand(0);
  const Mnemonic& mnemonic = step.mnemonic;
  const std::uint64_t added =
      mnemonic.is({"add"}) ? constant(step, step.operand(2)).value_or(0) : 0;
  // A mask that keeps only low bits makes a number of an address.
  const bool masks = mnemonic.is({"and"}) && static_cast<std::int64_t>(step.operand(2).value) >= 0;
  const bool passes_argument = mnemonic.is({"st"}) && mnemonic.has("param");
  for (unsigned input = 0; input < 3 && !masks; ++input) {
    if (!graph_.offsets(step.pc, input) && !passes_argument) continue;
    add_origins(name_of(step, result), moved_by(origins(step, step.operand(input + 1)), added));
  }
  if (mnemonic.is({"mov", "selp"})) {
    add_type(step, result, type(step, step.operand(1)));
    add_type(step, step.operand(1), type(step, result));
  } else if (mnemonic.is({"ld"})) {
    add_origins(name_of(step, result), loaded(step, 0));
    for (std::size_t i = 0; i < result.parts.size(); ++i) {
      add_origins(name_of(step, result.parts[i]), loaded(step, i));
    }
    if (mnemonic.has("param") && loaded(step, 0).empty()) {  // What a call passed.
      add_origins(name_of(step, result), origins(step, step.operand(1)));
    }
  }
  follow_call(step);
}

void Flow::follow_call(const Step& step) {
  const ptx::Function* called = callee(step);
  if (called == nullptr || called->scopes.empty()) return;
  const bool has_results = step.operand(0).kind == Kind::kList;
  const std::vector<Operand>& arguments = step.operand(has_results ? 2 : 1).parts;
  for (std::size_t i = 0; i < std::min<std::size_t>(arguments.size(), called->parameters); ++i) {
    const ptx::Variable& parameter = called->scopes[0].variables[called->results + i];
    add_origins(name_of(&parameter, parameter.name), origins(step, arguments[i]));
  }
}

}  // namespace gpusim::init_trace
