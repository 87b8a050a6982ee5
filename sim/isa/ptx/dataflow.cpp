#include "sim/isa/ptx/dataflow.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/core/machine/address_source.h"

namespace gpusim::ptx {
namespace {

using Source = AddressSource;
using address_source::either;
using address_source::is_shared_variable;
using address_source::is_variable;
using address_source::kFirstArray;
using address_source::kNumber;
using address_source::kUnseen;
using address_source::scrambled;
using address_source::sum;

Source source_of(AddressOrigin origin) {
  return origin.number + (origin.is_array ? kFirstArray : 0);
}

// The variable that the result is an offset from.
Source offset_source(const Traits& traits, const DefUse& graph, Pc pc,
                     const std::vector<Source>& sources) {
  const DefUse::Registers inputs = graph.inputs(pc);
  if (traits.offsets == Offsets::kEither) return either(sources[inputs[0]], sources[inputs[1]]);
  Source result = kNumber;
  for (unsigned i = 0; i < inputs.size(); ++i) {
    const Source input = sources[inputs[i]];
    result = sum(result, graph.offsets(pc, i) ? input : scrambled(input));
  }
  return result;
}

// The only variable whose address went into the result in any way. A matrix descriptor holds its
// address shifted and masked.
Source sole_source(const Traits& /*traits*/, const DefUse& graph, Pc pc,
                   const std::vector<Source>& sources) {
  Source result = kNumber;
  for (const RegisterNumber input : graph.inputs(pc)) {
    if (sources[input] != result) result = sum(result, sources[input]);
  }
  return result;
}

// By register. `rule` gives the source of an operation's result.
std::vector<Source> find_sources(const Kernel& kernel, DefUse& graph,
                                 const AddressOperands& operands, decltype(&sole_source) rule) {
  std::vector<Source> sources(kernel.registers);
  for (RegisterNumber number = 0; number < sources.size(); ++number)
    sources[number] = graph.writers(number).empty() ? kNumber : kUnseen;
  for (const auto& [number, origin] : operands.symbols) sources[number] = source_of(origin);
  // A register changes at most twice: to one source, and then to kMixed.
  graph.settle([&](Pc pc) {
    const Traits& traits = kernel.traits[pc];
    const auto start = operands.starts.find(pc);
    const bool is_fresh = traits.effect == Effect::kLoads || traits.effect == Effect::kPasses;
    const Source result = start != operands.starts.end() ? source_of(start->second)
                          : is_fresh                     ? kNumber
                                                         : rule(traits, graph, pc, sources);
    for (const RegisterNumber number : graph.results(pc)) {
      const Source before = std::exchange(sources[number], either(sources[number], result));
      if (before != sources[number]) graph.changed(number);
    }
  });
  return sources;
}

void label_addresses(Traits& traits, const Kernel& kernel, const AddressOperands& operands,
                     const std::vector<Source>& sources) {
  decltype(traits.variables) variables = traits.variables;
  std::size_t count = 0;
  for (std::uint32_t use = traits.first_use; use < traits.first_use + traits.use_count; ++use) {
    const auto address = operands.addresses.find(use);
    if (address == operands.addresses.end()) continue;
    const Source source = sources[kernel.uses[use].number];
    if (source >= kFirstArray) traits.array = source - kFirstArray;
    const bool certain = is_shared_variable(source);
    if (certain ? count == variables.size() : is_shared(address->second)) return;
    if (certain) variables[count++] = source;
  }
  traits.variables = variables;
}

void label_descriptors(Traits& traits, const Kernel& kernel, const std::vector<Source>& sources) {
  std::size_t count = 0;
  for (const RegisterUse& use :
       std::span(kernel.uses).subspan(traits.first_use, traits.use_count)) {
    if (!use.is_address || use.bits != 64) continue;
    const Source source = sources[use.number];
    traits.variables.at(count++) = is_shared_variable(source) ? source : Traits::kNoVariable;
  }
}

/// Finds the accesses whose variable depends on the run, because their pointer was selected or came
/// through local memory, as a function's arguments do. Flags them and all that leads to them.
class OpenPointers {
 public:
  OpenPointers(Kernel& kernel, DefUse& graph, const AddressOperands& operands,
               const std::vector<Source>& sources)
      : kernel_(kernel),
        graph_(graph),
        operands_(operands),
        sources_(sources),
        may_point_(kernel.registers),
        followed_(kernel.registers) {}

  void flag() {
    for (RegisterNumber number = 0; number < kernel_.registers; ++number)
      may_point_[number] = is_variable(sources_[number]);
    spread();
    for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) {
      if (moves_local_pointers(pc, Effect::kStores)) stores_.push_back(pc);
    }
    any_stored_ = std::ranges::any_of(stores_, [&](Pc pc) {
      return std::ranges::any_of(graph_.inputs(pc),
                                 [&](RegisterNumber in) { return may_point_[in]; });
    });
    if (any_stored_) spread();

    for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) {
      const std::optional<RegisterNumber> address = open_address(pc);
      if (!address || !may_point_[*address]) continue;
      kernel_.traits[pc].follows_pointer = true;
      follow(*address);
    }
    while (!pending_.empty()) {
      const RegisterNumber number = pending_.back();
      pending_.pop_back();
      for (const Pc pc : graph_.writers(number)) follow_writer(pc, number);
    }
  }

 private:
  bool moves_local_pointers(Pc pc, Effect effect) const {
    const Traits& traits = kernel_.traits[pc];
    return traits.effect == effect &&
           (traits.space == Space::kLocal || traits.space == Space::kGeneric) &&
           std::ranges::any_of(kernel_.uses_of(kernel_.ops[pc]), [](const RegisterUse& use) {
             return !use.is_address && use.bits == 64;
           });
  }

  void spread() {
    graph_.settle([&](Pc pc) {
      bool points = operands_.starts.contains(pc) ||
                    (any_stored_ && moves_local_pointers(pc, Effect::kLoads));
      const DefUse::Registers inputs = graph_.inputs(pc);
      for (unsigned i = 0; i < inputs.size(); ++i)
        points |= graph_.offsets(pc, i) && may_point_[inputs[i]];
      for (const RegisterNumber number : graph_.results(pc)) {
        if (!points || may_point_[number]) continue;
        may_point_[number] = true;
        graph_.changed(number);
      }
    });
  }

  // The address of an access that has been given no variable.
  std::optional<RegisterNumber> open_address(Pc pc) const {
    const Traits& traits = kernel_.traits[pc];
    const bool accesses = traits.effect == Effect::kLoads || traits.effect == Effect::kStores ||
                          traits.effect == Effect::kUpdates;
    for (std::uint32_t i = traits.first_use; accesses && i < traits.first_use + traits.use_count;
         ++i) {
      const RegisterNumber number = kernel_.uses[i].number;
      if (operands_.addresses.contains(i) && !is_variable(sources_[number])) return number;
    }
    return std::nullopt;
  }

  void follow(RegisterNumber number) {
    if (followed_[number] || (!may_point_[number] && sources_[number] == kNumber)) return;
    followed_[number] = true;
    pending_.push_back(number);
  }

  void follow_inputs(Pc pc) {
    kernel_.traits[pc].follows_pointer = true;
    for (const RegisterNumber input : graph_.inputs(pc)) follow(input);
  }

  void follow_writer(Pc pc, RegisterNumber number) {
    Traits& traits = kernel_.traits[pc];
    traits.follows_pointer = true;
    if (any_stored_ && moves_local_pointers(pc, Effect::kLoads)) {
      for (const Pc store : std::exchange(stores_, {})) follow_inputs(store);
    }
    if (!traits.is_pure()) return;
    const auto start = operands_.starts.find(pc);
    const bool names_variable = std::ranges::any_of(
        graph_.inputs(pc), [&](RegisterNumber input) { return operands_.symbols.contains(input); });
    if (start != operands_.starts.end()) {
      traits.pointer_source = source_of(start->second);
    } else if (names_variable || is_variable(sources_[number])) {
      traits.pointer_source = offset_source(traits, graph_, pc, sources_);
    } else {
      follow_inputs(pc);
    }
  }

  Kernel& kernel_;
  DefUse& graph_;
  const AddressOperands& operands_;
  const std::vector<Source>& sources_;
  std::vector<bool> may_point_;  // By register: whether it may be an offset from a variable.
  std::vector<bool> followed_;
  std::vector<RegisterNumber> pending_;
  std::vector<Pc>
      stores_;  // Those that may put a pointer into local memory, until they are flagged.
  bool any_stored_ = false;
};

}  // namespace

void trace_variables(Kernel& kernel, DefUse& graph, const AddressOperands& operands) {
  if (operands.symbols.empty()) return;
  const std::vector<Source> offsets = find_sources(kernel, graph, operands, offset_source);
  std::vector<Source> descriptors;
  for (Traits& traits : kernel.traits) {
    const bool has_descriptors = (traits.effect == Effect::kMultiplies && traits.collective) ||
                                 traits.tensor == TensorAction::kProduct ||
                                 traits.tensor == TensorAction::kCopy;
    if (!has_descriptors) {
      label_addresses(traits, kernel, operands, offsets);
      continue;
    }
    if (descriptors.empty()) descriptors = find_sources(kernel, graph, operands, sole_source);
    label_descriptors(traits, kernel, descriptors);
  }
  // With one variable, every address that lies in any lies in the right one.
  const bool has_choice = std::ranges::any_of(operands.symbols, [&](const auto& symbol) {
    return symbol.second.is_array ||
           source_of(symbol.second) != source_of(operands.symbols.begin()->second);
  });
  if (has_choice) OpenPointers(kernel, graph, operands, offsets).flag();
}

AddressParameters trace_parameters(const Kernel& kernel, std::span<const std::uint16_t> pointers) {
  AddressOperands operands;
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    const Origin& origin = kernel.origins[pc];
    if (!origin.mnemonic.starts_with("ld.param")) continue;
    for (const std::uint16_t number : pointers) {
      if (origin.text.find('[' + kernel.parameters[number].name + ']') != std::string_view::npos)
        operands.starts[pc] = {.number = number};
    }
  }
  DefUse graph(kernel);
  const std::vector<Source> sources = find_sources(kernel, graph, operands, offset_source);
  AddressParameters found(kernel.ops.size());
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    for (const RegisterUse& use : kernel.uses_of(kernel.ops[pc])) {
      if (use.is_address && sources[use.number] >= 0) found[pc] = sources[use.number];
    }
  }
  return found;
}

}  // namespace gpusim::ptx
