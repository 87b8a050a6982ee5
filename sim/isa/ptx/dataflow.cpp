#include "sim/isa/ptx/dataflow.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

namespace gpusim::ptx {
namespace {

std::string_view opcode_of(std::string_view mnemonic) {
  return mnemonic.substr(0, mnemonic.find('.'));
}

bool is_one_of(std::string_view opcode, std::initializer_list<std::string_view> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

bool mentions(std::string_view mnemonic, std::string_view part) {
  return mnemonic.find(part) != std::string_view::npos;
}

bool converts_integers(std::string_view mnemonic) {
  return opcode_of(mnemonic) == "cvt" && !mentions(mnemonic, "f") && !mentions(mnemonic, ".sat");
}

// Where a register's value comes from: a shared variable's number, or one of these.
using Source = std::int32_t;
constexpr Source kNumber = Traits::kNoVariable;  // No variable's address went into it.
constexpr Source kUnseen = -3;
constexpr Source kMixed = -4;

Source either(Source a, Source b) { return a == kUnseen || a == b ? b : b == kUnseen ? a : kMixed; }

Source sum(Source a, Source b) {
  if (a == kUnseen || b == kUnseen) return kUnseen;
  return a == kNumber ? b : b == kNumber ? a : kMixed;
}

// Any other use of an address, such as the distance between two, could lead anywhere.
Source scrambled(Source a) { return a == kUnseen || a == kNumber ? a : kMixed; }

Source result_of(std::string_view mnemonic, Effect effect, const std::vector<Source>& inputs) {
  if (effect == Effect::kCarries || inputs.empty()) return kNumber;
  const std::string_view opcode = opcode_of(mnemonic);
  if (opcode == "selp" && inputs.size() >= 2) return either(inputs[0], inputs[1]);
  const bool adds_all = is_one_of(opcode, {"add", "and", "or", "xor", "cvta"}) ||
                        converts_integers(mnemonic) || (opcode == "mov" && inputs.size() == 1);
  const std::size_t kept = is_one_of(opcode, {"sub", "mapa"}) ? 0
                           : opcode == "mad"                  ? 2
                                                              : inputs.size();
  Source result = kNumber;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    result = sum(result, adds_all || i == kept ? inputs[i] : scrambled(inputs[i]));
  }
  return result;
}

std::size_t register_count(const Kernel& kernel) {
  return *std::max_element(kernel.slots.begin(), kernel.slots.end()) + 1;
}

// The registers that an operation reads as data, or writes.
std::vector<Slot> registers_of(const Kernel& kernel, Pc pc, bool RegisterUse::*how) {
  const Traits& traits = kernel.traits[pc];
  std::vector<Slot> registers;
  for (std::uint32_t use = traits.first_use; use < traits.first_use + traits.use_count; ++use) {
    if (kernel.uses[use].*how && !kernel.uses[use].is_address)
      registers.push_back(kernel.slots[use]);
  }
  return registers;
}

// For each register, the operations that read it as data, or write it.
std::vector<std::vector<Pc>> operations_by_register(const Kernel& kernel, bool RegisterUse::*how) {
  std::vector<std::vector<Pc>> operations(register_count(kernel));
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    for (const Slot one : registers_of(kernel, pc, how)) operations[one].push_back(pc);
  }
  return operations;
}

class VariableTracer {
 public:
  VariableTracer(Kernel& kernel, const SharedOperands& operands)
      : kernel_(kernel), operands_(operands), sources_(register_count(kernel), kNumber) {
    for (std::size_t use = 0; use < kernel.uses.size(); ++use) {
      if (kernel.uses[use].writes) sources_[kernel.slots[use]] = kUnseen;
    }
  }

  void run() {
    for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) propagate(pc);
    // A register changes at most twice: to one source, and then to kMixed.
    const auto readers = operations_by_register(kernel_, &RegisterUse::reads);
    while (!changed_.empty()) {
      const Slot changed = changed_.back();
      changed_.pop_back();
      for (const Pc pc : readers[changed]) propagate(pc);
    }
    std::for_each(kernel_.traits.begin(), kernel_.traits.end(),
                  [&](Traits& traits) { label(traits); });
  }

 private:
  Source source_of(std::uint32_t use) const {
    const auto symbol = operands_.symbols.find(use);
    return symbol != operands_.symbols.end() ? symbol->second : sources_[kernel_.slots[use]];
  }

  void propagate(Pc pc) {
    const Traits& traits = kernel_.traits[pc];
    const std::uint32_t end = traits.first_use + traits.use_count;
    inputs_.clear();
    for (std::uint32_t use = traits.first_use; use < end; ++use) {
      const RegisterUse& how = kernel_.uses[use];
      if (how.reads && !how.is_address && how.bits != 1) inputs_.push_back(source_of(use));
    }
    const Source result = result_of(kernel_.origins[pc].mnemonic, traits.effect, inputs_);
    for (std::uint32_t use = traits.first_use; use < end; ++use) {
      if (!kernel_.uses[use].writes) continue;
      Source& known = sources_[kernel_.slots[use]];
      const Source before = std::exchange(known, either(known, result));
      if (before != known) changed_.push_back(kernel_.slots[use]);
    }
  }

  void label(Traits& traits) const {
    decltype(traits.variables) variables = traits.variables;
    std::size_t count = 0;
    for (std::uint32_t use = traits.first_use; use < traits.first_use + traits.use_count; ++use) {
      const auto address = operands_.addresses.find(use);
      if (address == operands_.addresses.end()) continue;
      const Source source = source_of(use);
      const bool certain = source >= 0 || source == Traits::kDynamicShared;
      if (certain ? count == variables.size() : address->second != Space::kGeneric) return;
      if (certain) variables[count++] = source;
    }
    traits.variables = variables;
  }

  Kernel& kernel_;
  const SharedOperands& operands_;
  std::vector<Source> sources_;  // By register.
  std::vector<Slot> changed_;    // The registers whose readers have yet to be looked at again.
  std::vector<Source> inputs_;
};

}  // namespace

Traits traits_of_mnemonic(std::string_view mnemonic) {
  const std::string_view opcode = opcode_of(mnemonic);
  Traits traits;
  traits.collective = is_one_of(opcode, {"ldmatrix", "stmatrix"}) ||
                      mnemonic.starts_with("wmma.load") || mnemonic.starts_with("wmma.store");
  traits.exchanges_values = is_one_of(opcode, {"shfl", "vote"});
  traits.overwrites = opcode == "atom" && mentions(mnemonic, ".exch");
  if (traits.collective || is_one_of(opcode, {"ld", "ldu", "st", "call"})) {
    traits.effect = Effect::kCarries;
  } else if (is_one_of(opcode, {"bra", "brx", "ret", "exit", "trap"})) {
    traits.effect = Effect::kSteers;
  } else if (converts_integers(mnemonic) ||
             is_one_of(opcode, {"mov", "selp", "prmt", "and", "or", "not", "lop3", "shl", "shr",
                                "shf", "bfe", "bfi", "shfl", "movmatrix", "cvta"})) {
    traits.effect = Effect::kMovesBits;
  }
  return traits;
}

void trace_shared_variables(Kernel& kernel, const SharedOperands& operands) {
  if (!operands.symbols.empty()) VariableTracer(kernel, operands).run();
}

void find_compare_and_swap_seeds(Kernel& kernel) {
  std::vector<Slot> guesses;
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    const std::string_view mnemonic = kernel.origins[pc].mnemonic;
    if (opcode_of(mnemonic) != "atom" || !mentions(mnemonic, ".cas")) continue;
    const std::vector<Slot> values = registers_of(kernel, pc, &RegisterUse::reads);
    if (!values.empty()) guesses.push_back(values.front());
  }
  if (guesses.empty()) return;
  auto writers = operations_by_register(kernel, &RegisterUse::writes);
  while (!guesses.empty()) {
    const Slot guess = guesses.back();
    guesses.pop_back();
    // Taking the writers away ends the search where it comes round to a register again.
    for (const Pc pc : std::exchange(writers[guess], {})) {
      Traits& traits = kernel.traits[pc];
      traits.seeds_compare_and_swap = traits.effect == Effect::kCarries;
      if (traits.effect != Effect::kMovesBits) continue;
      for (const Slot input : registers_of(kernel, pc, &RegisterUse::reads))
        guesses.push_back(input);
    }
  }
}

}  // namespace gpusim::ptx
