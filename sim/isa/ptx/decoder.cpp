// The Decoder's questions about modifiers and operands. Bindings are in binding.cpp.
#include "sim/isa/ptx/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/isa/ptx/function_scope.h"

namespace gpusim::ptx {
namespace {

using Kind = Operand::Kind;

std::optional<Space> parse_space(std::string_view modifier) {
  if (modifier == "global") return Space::kGlobal;
  if (modifier == "shared" || modifier == "shared::cta") return Space::kShared;
  if (modifier == "shared::cluster") return Space::kClusterShared;
  if (modifier == "local") return Space::kLocal;
  if (modifier == "const") return Space::kConstant;
  if (modifier.starts_with("param")) return Space::kParameter;
  return std::nullopt;
}

// Number `position` among the modifiers that `parse` accepts.
template <class Parse>
auto nth_modifier(std::span<const std::string_view> modifiers, unsigned position, Parse parse) {
  for (const std::string_view modifier : modifiers) {
    const auto parsed = parse(modifier);
    if (parsed && position-- == 0) return parsed;
  }
  return decltype(parse("")){};
}

}  // namespace

Decoder::Decoder(FunctionScope& scope, const Instruction& instruction,
                 std::span<const std::string_view> modifiers)
    : scope_(&scope), instruction_(&instruction), modifiers_(modifiers) {
  if (operand_count() > kMaxOperands) reject("too many operands");
}

bool Decoder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

Type Decoder::type(unsigned position) const {
  return nth_modifier(modifiers_, position, parse_type).value();
}

Space Decoder::space(unsigned position) const {
  return nth_modifier(modifiers_, position, parse_space).value_or(Space::kGeneric);
}

unsigned Decoder::vector_length() const {
  return choose<unsigned>({{"v2", 2}, {"v4", 4}, {"v8", 8}}, 1);
}

Ordering Decoder::ordering(Ordering implied) const {
  const Ordering found{choose({{"relaxed", Semantics::kRelaxed},
                               {"acquire", Semantics::kAcquire},
                               {"release", Semantics::kRelease},
                               {"acq_rel", Semantics::kAcquireRelease},
                               {"sc", Semantics::kSc}},
                              implied.semantics),
                       choose({{"cta", Scope::kBlock},
                               {"cluster", Scope::kCluster},
                               {"gpu", Scope::kDevice},
                               {"sys", Scope::kSystem}},
                              implied.scope)};
  scope_->linker().program().has_releases |=
      found.semantics >= Semantics::kRelease && found.scope >= Scope::kDevice;
  return found;
}

Traits& Decoder::traits() { return scope_->traits(); }

Target Decoder::target() const { return scope_->linker().target(); }

void Decoder::require(const Targets& targets, std::string_view feature) const {
  if (targets.has(target())) return;
  reject(fmt::format("{} needs {}, but the module's .target is {}", feature, targets.name(),
                     scope_->linker().image().syntax().target.name()));
}

unsigned Decoder::operand_count() const { return instruction_->operands.size(); }

unsigned Decoder::operands_before_cache_policy() const {
  return operand_count() - (has("L2::cache_hint") && operand_count() != 0 ? 1 : 0);
}

const Operand& Decoder::peek(unsigned position) const {
  if (position >= operand_count()) {
    reject(fmt::format("{} needs more than {} operands", instruction_->mnemonic, operand_count()));
  }
  return instruction_->operands[position];
}

const Operand& Decoder::operand(unsigned position) {
  const Operand& found = peek(position);
  used_operands_ |= std::uint64_t{1} << position;
  return found;
}

const Operand& Decoder::decorated(unsigned position, Decoration decoration) {
  const Operand& found = operand(position);
  allowed_decorations_[position] |= decoration;
  return found;
}

bool Decoder::has_minus(unsigned position) { return decorated(position, kMinus).minus; }

std::string_view Decoder::selector(unsigned position) {
  return decorated(position, kSelector).suffix;
}

unsigned Decoder::decorations_of(const Operand& operand) const {
  unsigned found = 0;
  if (operand.minus) found |= kMinus;
  if (operand.negated) found |= kNot;
  if (operand.kind == Kind::kPair) found |= kPair;
  if (operand.kind == Kind::kAddress && operand.parts.size() > 1) found |= kCoordinates;
  // On a vector register, and on a special one, a suffix names an element instead.
  const Variable* variable = operand.suffix.empty() ? nullptr : scope_->variable(operand.name);
  if (variable != nullptr && (variable->space || variable->vector_length == 1)) found |= kSelector;
  for (const Operand& part : operand.parts) found |= decorations_of(part);
  return found;
}

void Decoder::check_decorations(unsigned position) const {
  constexpr std::array<std::string_view, 5> kNames{
      "a minus sign", "a '!'", "a selector", "a second result after '|'", "a ',' in its brackets"};
  const unsigned stray = decorations_of(peek(position)) & ~allowed_decorations_[position];
  if (stray == 0) return;
  reject(fmt::format("operand {} of {} cannot have {}", position + 1, instruction_->mnemonic,
                     kNames[std::countr_zero(stray)]));
}

const Variable* Decoder::declared_register(const Operand& operand) const {
  const Variable* variable = operand.kind == Kind::kName ? scope_->variable(operand.name) : nullptr;
  return variable != nullptr && !variable->space && variable->type ? variable : nullptr;
}

unsigned Decoder::length(unsigned position) const {
  const Operand& operand = peek(position);
  if (operand.kind == Kind::kVector) return operand.parts.size();
  if (!operand.suffix.empty()) return 1;
  if (const Variable* variable = declared_register(operand)) return variable->vector_length;
  const SpecialRegister* special = find_special_register(operand.name);
  return special != nullptr && special->has_axes ? 4 : 1;
}

bool Decoder::is_vector(unsigned position) const {
  return peek(position).kind == Kind::kVector || length(position) > 1;
}

bool Decoder::is_pair(unsigned position) const { return peek(position).kind == Kind::kPair; }

bool Decoder::is_immediate(unsigned position) const {
  const Kind kind = peek(position).kind;
  return kind == Kind::kInteger || kind == Kind::kFloat32 || kind == Kind::kFloat64;
}

bool Decoder::is_predicate(unsigned position) const {
  scope_->allow_predicate(peek(position).name);
  return register_bits(position) == 1;
}

unsigned Decoder::register_bits(unsigned position) const {
  const Operand& operand = peek(position);
  const bool group = operand.kind == Kind::kVector || operand.kind == Kind::kPair;
  for (const Operand& part : group ? std::span(operand.parts) : std::span(&operand, 1)) {
    if (const Variable* variable = declared_register(part)) return bit_width(*variable->type);
  }
  return 0;
}

std::int64_t Decoder::immediate(unsigned position) {
  const Operand& constant = operand(position);
  if (constant.kind != Kind::kInteger) {
    reject(fmt::format("operand {} of {} must be an integer constant", position + 1,
                       instruction_->mnemonic));
  }
  return static_cast<std::int64_t>(constant.value);
}

void Decoder::emit(Handler handler) {
  const unsigned used = std::countr_one(used_operands_);
  if (used < operand_count()) {
    reject(fmt::format("{} takes {} operands, not {}", instruction_->mnemonic,
                       std::popcount(used_operands_), operand_count()));
  }
  for (unsigned position = 0; position < used; ++position) check_decorations(position);
  op_.execute = handler;
  scope_->append(op_);
}

void Decoder::emit_no_effect() {
  emit([](Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {});
}

void Decoder::emit_unsupported() const { throw Unmodelled{instruction_->mnemonic}; }

void Decoder::reject(const std::string& cause) const { scope_->reject(cause); }

}  // namespace gpusim::ptx
