// The Decoder's bindings: from operands as written to register slots.
#include <fmt/format.h>

#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/function_scope.h"

namespace gpusim::ptx {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view kComponents = "xyzwrgba";

std::optional<unsigned> component_of(std::string_view suffix) {
  const std::size_t at = suffix.size() == 1 ? kComponents.find(suffix) : std::string_view::npos;
  return at == std::string_view::npos ? std::nullopt : std::optional<unsigned>(at % 4);
}

std::string describe_width(unsigned bits) {
  return bits == 1 ? "a predicate" : fmt::format("{} bits", bits);
}

}  // namespace

unsigned Decoder::bind_register(const Operand& operand, Type type, Width width, Use use) {
  const unsigned bits = bit_width(type);
  if ((operand.kind == Kind::kSink && use == Use::kWrite) ||
      scope_->note_open({.name = operand.name,
                         .type = type,
                         .or_wider = width == Width::kAtLeast,
                         .reads = use != Use::kWrite,
                         .writes = use != Use::kRead})) {
    return scope_->bind(scope_->linker().sink(bits), use, bits);
  }
  const Variable* variable = declared_register(operand);
  if (variable == nullptr || operand.value != 0) {
    const bool undeclared = operand.kind == Kind::kName &&
                            scope_->variable(operand.name) == nullptr &&
                            find_special_register(operand.name) == nullptr;
    reject(undeclared
               ? fmt::format("'{}' is not declared", operand.name)
               : fmt::format("{} needs a register of {} where it has another kind of operand",
                             instruction_->mnemonic, describe_width(bits)));
  }
  const unsigned declared = bit_width(*variable->type);
  if (declared != bits && (width == Width::kExact || declared < bits || bits == 1)) {
    reject(fmt::format("{} needs {}, but '{}' is .{}", instruction_->mnemonic, describe_width(bits),
                       operand.name, to_string(*variable->type)));
  }
  const unsigned component = variable->vector_length == 1
                                 ? 0
                                 : component_of(operand.suffix).value_or(variable->vector_length);
  if (component >= variable->vector_length) {
    reject(fmt::format("'{}' is a vector of {}: name one element", operand.name,
                       variable->vector_length));
  }
  return scope_->bind(scope_->register_of(*variable, operand.name, component), use, bits);
}

unsigned Decoder::bind_special(const Operand& operand, Type type) {
  const SpecialRegister& special = *find_special_register(operand.name);
  const std::optional<unsigned> axis = component_of(operand.suffix);
  const unsigned bits = bit_width(type);
  if (special.has_axes != axis.has_value() || bits > special.bits ||
      (bits == 1) != (special.bits == 1)) {
    reject(fmt::format("{} cannot read {} in this way", instruction_->mnemonic, operand.name));
  }
  if (!target().runs(special.needs)) {
    reject(fmt::format("{} needs {}", operand.name, special.needs.name()));
  }
  return scope_->bind(scope_->linker().special(special, axis.value_or(0)), Use::kRead, bits);
}

unsigned Decoder::bind_read(const Operand& operand, Type type, Width width) {
  if (const auto bits = constant_bits(operand, type)) {
    scope_->note_open({operand.name, type});
    return read_constant(*bits, type);
  }
  if (operand.kind == Kind::kName && operand.name.starts_with('%') &&
      scope_->variable(operand.name) == nullptr) {
    if (find_special_register(operand.name) != nullptr) return bind_special(operand, type);
    if (is_unmodelled_special_register(operand.name)) throw Unmodelled{std::string(operand.name)};
  }
  return bind_register(operand, type, width, Use::kRead);
}

unsigned Decoder::bind_write(const Operand& operand, Type type, Width width) {
  return bind_register(operand, type, width, Use::kWrite);
}

unsigned Decoder::read(unsigned position, Type type, Width width) {
  const Operand& source = operand(position);
  if (source.negated) emit_unsupported();
  // Inline assembly often puts a lone register in braces.
  if (source.kind == Kind::kVector) return read_vector(position, 1, type, width);
  return bind_read(source, type, width);
}

unsigned Decoder::write(unsigned position, Type type, Width width) {
  const Operand& target = operand(position);
  if (target.kind == Kind::kVector) return write_vector(position, 1, type, width);
  return bind_write(is_pair(position) ? target.parts[0] : target, type, width);
}

unsigned Decoder::write_paired_predicate(unsigned position) {
  const Operand sink{.kind = Kind::kSink};
  return bind_write(is_pair(position) ? decorated(position, kPair).parts[1] : sink, Type::kPred);
}

LaneMask Decoder::read_negatable(unsigned position) {
  const Operand& source = decorated(position, kNot);
  bind_read(source, Type::kPred);
  return source.negated ? ~LaneMask{0} : 0;
}

unsigned Decoder::bind_vector(unsigned position, unsigned count, Type type, Width width, Use use) {
  const Operand& vector = operand(position);
  if (length(position) != count && vector.kind != Kind::kSink) {
    reject(fmt::format("operand {} of {} needs {} elements, not {}", position + 1,
                       instruction_->mnemonic, count, length(position)));
  }
  unsigned last = 0;
  for (unsigned i = 0; i < count; ++i) {
    Operand element = vector.kind == Kind::kVector ? vector.parts[i] : vector;
    if (vector.kind != Kind::kVector && count > 1) element.suffix = kComponents.substr(i, 1);
    last = use == Use::kRead ? bind_read(element, type, width)
                             : bind_register(element, type, width, use);
  }
  return last + 1 - count;
}

unsigned Decoder::read_vector(unsigned position, unsigned count, Type type, Width width) {
  return bind_vector(position, count, type, width, Use::kRead);
}

unsigned Decoder::write_vector(unsigned position, unsigned count, Type type, Width width) {
  return bind_vector(position, count, type, width, Use::kWrite);
}

unsigned Decoder::update_vector(unsigned position, unsigned count, Type type) {
  return bind_vector(position, count, type, Width::kExact, Use::kUpdate);
}

unsigned Decoder::read_constant(std::uint64_t value, Type type) {
  return scope_->bind(scope_->linker().registers().constant(value, bit_width(type)), Use::kRead,
                      bit_width(type));
}

unsigned Decoder::update_carry() { return scope_->bind(scope_->linker().carry(), Use::kUpdate, 1); }

void Decoder::mark_as_address() { scope_->linker().mark_address(Space::kGlobal); }

void Decoder::skip_cache_policy() {
  if (has("L2::cache_hint")) read(operands_before_cache_policy(), Type::kB64);
}

AddressOperand Decoder::bind_address(const Operand& operand, Space space) {
  if (operand.kind == Kind::kInteger ||
      scope_->note_open({.name = operand.name, .address = space})) {
    return {0, static_cast<std::uint16_t>(read_constant(operand.value, Type::kB64)), true, space};
  }
  if (operand.name.empty()) reject("an address is a register, a variable or an integer");
  const Variable* variable = scope_->variable(operand.name);
  if (variable == nullptr) reject(fmt::format("'{}' is not declared", operand.name));

  AddressOperand address{.space = space};
  auto offset = static_cast<std::int64_t>(operand.value);
  if (variable->space) {
    const bool fits = space == Space::kGeneric || space == variable->space ||
                      (is_shared(space) && is_shared(*variable->space)) ||
                      (space == Space::kLocal && scope_->frame_offset(*variable));
    if (!fits) {
      reject(fmt::format("{} needs a {} address, but '{}' is in {} memory", instruction_->mnemonic,
                         to_string(space), operand.name, to_string(*variable->space)));
    }
    if (operand.kind == Kind::kElement) {
      if (operand.parts[0].kind != Kind::kInteger) throw Unmodelled{"arrays indexed by a register"};
      offset = operand.parts[0].value * variable->scalar_bytes() * variable->vector_length;
    }
    const VariableAddress place = scope_->address_of(*variable);
    offset += place.offset;
    address.index = scope_->bind(place.base, Use::kRead, 64);
    scope_->linker().mark_symbol(*variable, place);
    address.wide = place.space == Space::kGlobal;
    if (space != Space::kClusterShared) address.space = place.space;
  } else {
    Operand base = operand;
    base.value = 0;
    address.wide = variable->type && bit_width(*variable->type) == 64;
    address.index = bind_read(base, address.wide ? Type::kB64 : Type::kB32);
  }
  address.offset = static_cast<std::int32_t>(offset);
  if (address.wide && address.offset != offset) throw Unmodelled{"address offsets beyond 32 bits"};
  return address;
}

AddressOperand Decoder::address(unsigned position, Space space) {
  const Operand& brackets = operand(position);
  if (brackets.kind != Kind::kAddress && brackets.kind != Kind::kElement) {
    reject(fmt::format("operand {} of {} must be an address in brackets", position + 1,
                       instruction_->mnemonic));
  }
  const AddressOperand address =
      bind_address(brackets.kind == Kind::kElement ? brackets : brackets.parts[0], space);
  scope_->linker().mark_address(address.space);
  return address;
}

AddressOperand Decoder::value_or_address(unsigned position, Type type) {
  const Operand& source = operand(position);
  const Variable* variable = source.name.empty() ? nullptr : scope_->variable(source.name);
  AddressOperand value{.wide = bit_width(type) == 64};
  if (const auto function = scope_->function_named(source.name)) {
    value.index = read_constant(function_address(*function), type);
  } else if (variable != nullptr && (variable->space || source.value != 0)) {
    if (bit_width(type) < 32 || bit_width(type) > 64) reject("an address has 32 or 64 bits");
    const AddressOperand address = bind_address(source, Space::kGeneric);
    if (!variable->space && address.wide != value.wide) reject("the register has the wrong width");
    value = {address.offset, address.index, value.wide, address.space};
  } else {
    value.index = read(position, type);
  }
  return value;
}

unsigned Decoder::read_coordinates(unsigned position, unsigned count) {
  const Operand& brackets = decorated(position, kCoordinates);
  std::span<const Operand> given;
  if (brackets.kind == Kind::kAddress && brackets.parts.size() == 2) {
    const Operand& second = brackets.parts[1];
    given = second.kind == Kind::kVector ? std::span(second.parts) : std::span(&second, 1);
  }
  if (given.size() != count) {
    reject(fmt::format("{} needs a tensor map with {} coordinates", instruction_->mnemonic, count));
  }
  unsigned last = 0;
  for (const Operand& coordinate : given) last = bind_read(coordinate, Type::kS32);
  return last + 1 - count;
}

}  // namespace gpusim::ptx
