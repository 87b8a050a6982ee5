#include "sim/isa/amd/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/form.h"

namespace gpusim::amd {
namespace {

using Kind = Operand::Kind;

void stop_as_unsupported(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  warp.unsupported(op, *op.detail<const std::string*>());
}

void do_nothing(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}

}  // namespace

Decoder::Decoder(Program& program, std::size_t index)
    : program_(program),
      index_(index),
      instruction_(program.image.assembly().instructions[index]),
      name_(current_name(plain_name(instruction_.mnemonic), program.target)),
      operands_seen_(instruction_.operands.size()),
      modifiers_seen_(instruction_.modifiers.size()) {}

std::string_view Decoder::operand_text(unsigned index) {
  if (index >= operand_count()) reject(fmt::format("it needs at least {} operands", index + 1));
  operands_seen_[index] = true;
  return instruction_.operands[index];
}

Operand Decoder::operand(unsigned index) {
  return parse_operand(operand_text(index), target(), program_.image, program_.latest_getpc);
}

Operand Decoder::plain_operand(unsigned index) {
  const Operand found = operand(index);
  if (found.has_modifiers())
    unsupported(fmt::format("{} with the operand {}", name_, operand_text(index)));
  return found;
}

Slot Decoder::slot_to_read(const Operand& operand) const {
  if (!spared_ || !spared_->overlaps(operand)) return program_.slot_of(operand.number);
  if (operand.number < spared_->number || operand.end() > spared_->end()) {
    unsupported("a dual instruction whose first half overwrites part of an operand of the second");
  }
  return program_.spare_rows() + (operand.number - spared_->number) * width();
}

Slot Decoder::bind(const Operand& operand, Use use, unsigned bits) {
  const bool is_vector = operand.kind == Kind::kVector;
  const Slot first = use == Use::kRead ? slot_to_read(operand) : program_.slot_of(operand.number);
  for (unsigned i = 0; i < operand.dwords; ++i) {
    program_.kernel.slots.push_back(first + i * (is_vector ? width() : 1));
    program_.kernel.uses.push_back({.bits = static_cast<std::uint8_t>(bits),
                                    .reads = use != Use::kWrite,
                                    .writes = use == Use::kWrite || use == Use::kUpdate,
                                    .is_address = use == Use::kAddress,
                                    .is_scalar = !is_vector,
                                    .number = operand.number + i});
  }
  if (is_vector) traits_.guard = kExec;
  return first;
}

std::span<RegisterUse> Decoder::uses() {
  return std::span(program_.kernel.uses).subspan(first_use_);
}

unsigned Decoder::use_of(Slot slot, bool RegisterUse::*how) {
  unsigned index = 0;
  while (program_.kernel.slots.at(first_use_ + index) != slot || !(uses()[index].*how)) ++index;
  return index;
}

Slot Decoder::bind_scalar(Slot slot, unsigned dwords, Use use) {
  return bind({Kind::kScalar, slot, dwords}, use);
}

void Decoder::require(unsigned index, const Operand& found, Kind kind, unsigned dwords) const {
  if (found.kind == kind && found.dwords == dwords) return;
  reject(fmt::format("operand {}, '{}', must be {} {} register{}", index + 1,
                     instruction_.operands[index], dwords,
                     kind == Kind::kVector ? "vector" : "scalar", dwords == 1 ? "" : "s"));
}

Slot Decoder::vector(unsigned index, unsigned dwords, Use use, unsigned bits) {
  const Operand found = plain_operand(index);
  require(index, found, Kind::kVector, dwords);
  return bind(found, use, bits);
}

Slot Decoder::read_scalar(unsigned index, unsigned dwords) {
  const Operand found = plain_operand(index);
  if ((found.kind == Kind::kConstant || found.kind == Kind::kNull) && dwords <= 2) {
    return scalar_constant(found.bits(dwords == 2 ? Reading::kBits64 : Reading::kBits32));
  }
  require(index, found, Kind::kScalar, found.number == kScc ? 1 : dwords);
  return bind(found, Use::kRead);
}

Slot Decoder::write_scalar(unsigned index, unsigned dwords, Use use) {
  const Operand found = plain_operand(index);
  if (found.kind == Kind::kNull && dwords <= 2) return kSink;
  require(index, found, Kind::kScalar, dwords);
  return bind(found, use);
}

std::int64_t Decoder::immediate(unsigned index) {
  const Operand found = plain_operand(index);
  if (found.kind != Kind::kConstant)
    reject(fmt::format("operand {} must be a constant", index + 1));
  return found.real ? found.bits(Reading::kBits32) : found.integer;
}

Pc Decoder::label(unsigned index) {
  const std::string_view name = operand_text(index);
  const auto& labels = program_.image.assembly().labels;
  const auto found = labels.find(name);
  if (found == labels.end() || found->second.section ||
      program_.pcs[found->second.position] == Program::kNoPc) {
    reject(fmt::format("'{}' is no label in this kernel's code", name));
  }
  return program_.pcs[found->second.position];
}

Slot Decoder::scalar_constant(std::uint64_t bits) {
  std::vector<std::uint32_t>& file = program_.kernel.initial_registers;
  const auto [entry, is_new] = program_.scalar_constants.try_emplace(bits, file.size());
  if (is_new)
    file.insert(file.end(),
                {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)});
  return entry->second;
}

Slot Decoder::row_constant(std::uint64_t bits) {
  std::vector<std::uint32_t>& file = program_.kernel.initial_registers;
  const auto [entry, is_new] = program_.row_constants.try_emplace(bits, round_up(file.size(), 16));
  if (is_new) {
    file.resize(entry->second);
    file.insert(file.end(), width(), static_cast<std::uint32_t>(bits));
    file.insert(file.end(), width(), static_cast<std::uint32_t>(bits >> 32));
  }
  return entry->second;
}

bool Decoder::has(std::string_view flag) {
  const auto& all = instruction_.modifiers;
  const auto found = std::find(all.begin(), all.end(), flag);
  if (found != all.end()) modifiers_seen_[found - all.begin()] = true;
  return found != all.end();
}

std::optional<std::string_view> Decoder::modifier(std::string_view name) {
  for (const std::string_view each : instruction_.modifiers) {
    if (!each.starts_with(name) || each.substr(name.size(), 1) != ":") continue;
    has(each);
    return trim(each.substr(name.size() + 1));
  }
  return std::nullopt;
}

std::int64_t Decoder::number(std::string_view name, std::int64_t otherwise) {
  const std::optional<std::string_view> text = modifier(name);
  return text ? evaluate(*text) : otherwise;
}

unsigned Decoder::bit_list(std::string_view name, unsigned otherwise) {
  const std::optional<std::string_view> text = modifier(name);
  if (!text) return otherwise;
  if (!text->starts_with('[') || !text->ends_with(']'))
    reject(fmt::format("{} needs a list in brackets", name));
  unsigned bits = 0;
  unsigned position = 0;
  for (const std::string_view item : split_list(text->substr(1, text->size() - 2))) {
    bits |= (evaluate(item) & 1) << (position++ % 32);
  }
  return bits;
}

std::int64_t Decoder::evaluate(std::string_view expression) const {
  return program_.image.evaluate(expression);
}

void Decoder::ignore_arguments() {
  operands_seen_.assign(operands_seen_.size(), true);
  modifiers_seen_.assign(modifiers_seen_.size(), true);
}

void Decoder::emit_no_effect() {
  ignore_arguments();
  emit(do_nothing);
}

void Decoder::reject(const std::string& why) const { throw InputError(why); }

void Decoder::unsupported(const std::string& what) { throw UnsupportedError(what); }

void Decoder::decode_form() {
  const Form* form = find_form(name_, target());
  if (form == nullptr) {
    unsupported(find_form(name_, kAll) != nullptr
                    ? fmt::format("{} on {}", name_, to_string(target()))
                    : std::string(instruction_.mnemonic));
  }
  form->decode(*this);
  if (ignores_exec_) traits_.guard = kNoRegister;
  if (std::count(operands_seen_.begin(), operands_seen_.end(), false) != 0)
    reject("it has too many operands");
  for (std::size_t i = 0; i < modifiers_seen_.size(); ++i) {
    if (!modifiers_seen_[i])
      unsupported(fmt::format("{} with {}", name_, instruction_.modifiers[i]));
  }
}

void Decoder::decode() {
  Kernel& kernel = program_.kernel;
  first_use_ = kernel.uses.size();
  try {
    decode_form();
  } catch (const InputError& error) {
    throw InputError(kernel.module, instruction_.line,
                     fmt::format("{}: {}", instruction_.mnemonic, error.cause()));
  } catch (const UnsupportedError& error) {
    op_ = {};
    traits_ = {.effect = Effect::kActs};
    kernel.uses.resize(first_use_);
    kernel.slots.resize(first_use_);
    emit(stop_as_unsupported, keep(error.cause()));
  }
  traits_.first_use = first_use_;
  traits_.use_count = kernel.uses.size() - first_use_;
  kernel.ops.push_back(op_);
  kernel.traits.push_back(traits_);
  kernel.origins.push_back({instruction_.line, instruction_.text, instruction_.mnemonic,
                            instruction_.source_file, instruction_.source_line});
}

}  // namespace gpusim::amd
