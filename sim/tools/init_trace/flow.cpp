#include "sim/tools/init_trace/flow.h"

#include <algorithm>
#include <utility>

namespace gpusim::init_trace {
namespace {

using ptx::Operand;
using Kind = Operand::Kind;

// Compiled code settles in three or four passes, with an origin or two for each register.
constexpr unsigned kMaxPasses = 12;
constexpr std::size_t kMaxOrigins = 32;

const Operand& base_of(const Operand& operand) {
  return operand.kind == Kind::kAddress && !operand.parts.empty() ? operand.parts[0] : operand;
}

/// The operands whose value reaches the result as an address would: moved, or offset.
std::vector<std::size_t> carried_operands(const Step& step) {
  const Mnemonic& mnemonic = step.mnemonic;
  const bool rounds_down = static_cast<std::int64_t>(step.operand(2).value) < 0;

  if (mnemonic.is({"mov", "cvta", "sub"}) || (mnemonic.is({"and"}) && rounds_down)) return {1};
  if (mnemonic.is({"add", "selp", "or"})) return {1, 2};
  if (mnemonic.is({"mad"})) return {3};
  if (mnemonic.is({"st"}) && mnemonic.has("param")) return {1};
  return {};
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

Flow::Flow(const ptx::ModuleSyntax& module, const ptx::Function& kernel) : module_(module) {
  gather_steps(kernel);
  for (unsigned i = 0; i < kernel.parameters; ++i) {
    add_origins({&kernel, 0, kernel.scopes[0].variables[i].name}, {{i, 0, true}});
  }
  for (const Step& step : steps_) {
    note_arithmetic(step);
    note_guard(step);
  }
  for (unsigned pass = 0; pass < kMaxPasses && std::exchange(changed_, false); ++pass) {
    for (const Step& step : steps_) follow(step);
  }
}

void Flow::gather_steps(const ptx::Function& kernel) {
  std::vector<const ptx::Function*> functions{&kernel};
  std::set<const ptx::Function*> seen{nullptr, &kernel};
  for (std::size_t i = 0; i < functions.size(); ++i) {
    for (const ptx::Instruction& instruction : functions[i]->instructions) {
      steps_.push_back({*functions[i], instruction, Mnemonic(instruction)});
      const ptx::Function* called = callee(steps_.back());
      if (seen.insert(called).second) functions.push_back(called);
    }
  }
}

const ptx::Function* Flow::callee(const Step& step) const {
  if (!step.mnemonic.is({"call"})) return nullptr;
  const bool has_results = step.operand(0).kind == Kind::kList;
  const auto found = module_.function_index.find(step.operand(has_results ? 1 : 0).name);
  return found == module_.function_index.end() ? nullptr : &module_.functions[found->second];
}

Flow::Name Flow::name_of(const Step& step, const Operand& operand) {
  const std::string_view name = base_of(operand).name;
  const std::vector<ptx::LexicalScope>& scopes = step.function.scopes;
  std::uint32_t scope = step.instruction.scope;
  while (scope != 0 && !scopes[scope].variable_index.contains(name)) {
    scope = scopes[scope].parent.value_or(0);
  }
  return {&step.function, scope, name};
}

const Flow::Facts& Flow::facts(const Step& step, const Operand& operand) const {
  static const Facts none;
  const auto found = facts_.find(name_of(step, operand));
  return found == facts_.end() ? none : found->second;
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

void Flow::add_origins(const Name& name, const std::set<Origin>& origins) {
  if (origins.empty() || std::get<std::string_view>(name).empty()) return;
  std::set<Origin>& known = facts_[name].origins;
  for (const Origin& origin : origins) {
    if (known.size() < kMaxOrigins && known.insert(origin).second) changed_ = true;
  }
}

void Flow::add_type(const Step& step, const Operand& operand, std::optional<DType> type) {
  if (!type) return;
  if (operand.kind == Kind::kVector) {
    for (const Operand& part : operand.parts) add_type(step, part, type);
  } else if (operand.kind == Kind::kName && !facts(step, operand).type) {
    facts_[name_of(step, operand)].type = type;
    changed_ = true;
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
  for (const std::size_t index : carried_operands(step)) {
    add_origins(name_of(step, result), moved_by(origins(step, step.operand(index)), added));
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
    add_origins({called, 0, parameter.name}, origins(step, arguments[i]));
  }
}

}  // namespace gpusim::init_trace
