#include "sim/isa/ptx/dataflow.h"

#include <span>
#include <utility>
#include <vector>

namespace gpusim::ptx {
namespace {

// Where a register's value comes from: a shared variable's number, kFirstArray plus an array's
// number, or one of these.
using Source = std::int32_t;
constexpr Source kNumber = Traits::kNoVariable;  // No variable's address went into it.
constexpr Source kUnseen = -3;
constexpr Source kMixed = -4;
constexpr Source kFirstArray = 1 << 30;

Source source_of(AddressOrigin origin) {
  return origin.number + (origin.is_array ? kFirstArray : 0);
}

bool is_shared_variable(Source source) {
  return (source >= 0 && source < kFirstArray) || source == Traits::kDynamicShared;
}

Source either(Source a, Source b) { return a == kUnseen || a == b ? b : b == kUnseen ? a : kMixed; }

Source sum(Source a, Source b) {
  if (a == kUnseen || b == kUnseen) return kUnseen;
  return a == kNumber ? b : b == kNumber ? a : kMixed;
}

// Any other use of an address, such as the distance between two, could lead anywhere.
Source scrambled(Source a) { return a == kUnseen || a == kNumber ? a : kMixed; }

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

}  // namespace

void trace_variables(Kernel& kernel, DefUse& graph, const AddressOperands& operands) {
  if (operands.symbols.empty()) return;
  const std::vector<Source> offsets = find_sources(kernel, graph, operands, offset_source);
  std::vector<Source> descriptors;
  for (Traits& traits : kernel.traits) {
    if (traits.effect != Effect::kMultiplies || !traits.collective) {
      label_addresses(traits, kernel, operands, offsets);
      continue;
    }
    if (descriptors.empty()) descriptors = find_sources(kernel, graph, operands, sole_source);
    label_descriptors(traits, kernel, descriptors);
  }
}

}  // namespace gpusim::ptx
