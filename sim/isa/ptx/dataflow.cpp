#include "sim/isa/ptx/dataflow.h"

#include <utility>
#include <vector>

namespace gpusim::ptx {
namespace {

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

Source result_of(const Traits& traits, const DefUse& graph, Pc pc,
                 const std::vector<Source>& sources) {
  if (traits.effect == Effect::kLoads || traits.effect == Effect::kPasses) return kNumber;
  const DefUse::Registers inputs = graph.inputs(pc);
  if (traits.offsets == Offsets::kEither) return either(sources[inputs[0]], sources[inputs[1]]);
  Source result = kNumber;
  for (unsigned i = 0; i < inputs.size(); ++i) {
    const Source input = sources[inputs[i]];
    result = sum(result, graph.offsets(pc, i) ? input : scrambled(input));
  }
  return result;
}

void label(Traits& traits, const Kernel& kernel, const SharedOperands& operands,
           const std::vector<Source>& sources) {
  decltype(traits.variables) variables = traits.variables;
  std::size_t count = 0;
  for (std::uint32_t use = traits.first_use; use < traits.first_use + traits.use_count; ++use) {
    const auto address = operands.addresses.find(use);
    if (address == operands.addresses.end()) continue;
    const Source source = sources[kernel.uses[use].number];
    const bool certain = source >= 0 || source == Traits::kDynamicShared;
    if (certain ? count == variables.size() : address->second != Space::kGeneric) return;
    if (certain) variables[count++] = source;
  }
  traits.variables = variables;
}

}  // namespace

void trace_shared_variables(Kernel& kernel, DefUse& graph, const SharedOperands& operands) {
  if (operands.symbols.empty()) return;
  std::vector<Source> sources(kernel.registers);
  for (RegisterNumber number = 0; number < sources.size(); ++number)
    sources[number] = graph.writers(number).empty() ? kNumber : kUnseen;
  for (const auto& [number, variable] : operands.symbols) sources[number] = variable;
  // A register changes at most twice: to one source, and then to kMixed.
  graph.settle([&](Pc pc) {
    const Source result = result_of(kernel.traits[pc], graph, pc, sources);
    for (const RegisterNumber number : graph.results(pc)) {
      const Source before = std::exchange(sources[number], either(sources[number], result));
      if (before != sources[number]) graph.changed(number);
    }
  });
  for (Traits& traits : kernel.traits) label(traits, kernel, operands, sources);
}

}  // namespace gpusim::ptx
