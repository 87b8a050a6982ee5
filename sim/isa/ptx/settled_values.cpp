#include "sim/isa/ptx/settled_values.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "sim/core/machine/code_graph.h"

namespace gpusim::ptx {
namespace {

// A settled value leaves the pool, so too many of them would push a warp out of the host's cache.
constexpr unsigned kMaxSettledRows = 96;

class Settler {
 public:
  Settler(Kernel& kernel, RegisterAllocator& registers, std::span<const RegisterId> by_block)
      : kernel_(kernel),
        registers_(registers),
        graph_(CodeGraph::of(kernel)),
        by_block_(by_block),
        has_one_value_(kernel.registers) {}

  void run() {
    find_lives();
    for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) share_rows(pc);
    // The order of ranks puts nearly every operation after those that it reads.
    std::vector<Pc> order(kernel_.ops.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Pc pc) { return kernel_.ranks[pc]; });
    for (const Pc pc : order) settle(pc);
  }

 private:
  std::span<const RegisterId> operands(Pc pc) const {
    return std::span(kernel_.slots)
        .subspan(kernel_.traits[pc].first_use, kernel_.traits[pc].use_count);
  }

  void find_lives() {
    std::vector<bool> written_first = kernel_.starts_unwritten;
    for (const CodeGraph::EarlyRead& read : graph_.early_reads())
      written_first[read.use.number] = false;
    for (RegisterId id = 0; id < kernel_.registers; ++id) {
      if (!written_first[id] || registers_.is_pinned(id)) continue;
      registers_.set_life(id, Life::kWrittenFirst);
      registers_.pool(id, graph_.life_of(id).first, graph_.life_of(id).last);
      has_one_value_[id] = graph_.values().writers(id).size() == 1;
    }
  }

  // The original cannot change between the copy and a read of it: that read could otherwise be
  // reached without the copy.
  void share_rows(Pc pc) {
    if (!kernel_.traits[pc].copies || kernel_.traits[pc].guarded) return;
    const RegisterId copy = operands(pc)[0];
    const RegisterId original = operands(pc)[1];
    const bool is_steady = has_one_value_[original] || registers_.life(original) == Life::kFixed;
    if (!has_one_value_[copy] || !is_steady) return;
    registers_.share(copy, original);
    kernel_.ops[pc].need = Need::kNever;
  }

  bool is_settled(RegisterId id) const {
    return registers_.life(id) == Life::kFixed &&
           std::ranges::find(by_block_, registers_.owner_of(id)) == by_block_.end();
  }

  void settle(Pc pc) {
    const Traits& traits = kernel_.traits[pc];
    const bool loads = traits.effect == Effect::kLoads && traits.space == Space::kParameter &&
                       !traits.follows_pointer;
    const bool computes = traits.effect <= Effect::kCompares && !traits.crosses_lanes;
    Op& op = kernel_.ops[pc];
    if (!(loads || computes) || traits.guarded || op.need != Need::kAlways) return;
    const std::span<const RegisterUse> uses = kernel_.uses_of(op);
    // With no input, it reads the clock or the mask of active lanes.
    if (std::ranges::none_of(uses, &RegisterUse::reads)) return;
    std::vector<RegisterId> results;
    unsigned rows = settled_rows_;
    for (std::size_t i = 0; i < uses.size(); ++i) {
      const RegisterId id = operands(pc)[i];
      if (uses[i].reads && !is_settled(id)) return;
      if (!uses[i].writes || is_sink(id)) continue;
      if (!has_one_value_[id]) return;
      results.push_back(id);
      if (uses[i].bits != 1) rows += registers_.rows(id);
    }
    if (rows > kMaxSettledRows) return;
    settled_rows_ = rows;
    for (const RegisterId id : results) registers_.set_life(id, Life::kFixed);
    op.need = loads ? Need::kIfLogged : Need::kNever;
    kernel_.settled_ops.push_back(pc);
  }

  bool is_sink(RegisterId id) const {
    return !kernel_.starts_unwritten[id] && registers_.life(id) == Life::kWrittenFirst;
  }

  Kernel& kernel_;
  RegisterAllocator& registers_;
  const CodeGraph& graph_;
  std::span<const RegisterId> by_block_;
  std::vector<bool> has_one_value_;  // One operation writes it, before any reads it.
  unsigned settled_rows_ = 0;
};

}  // namespace

void settle_values(Kernel& kernel, RegisterAllocator& registers,
                   std::span<const RegisterId> by_block) {
  Settler(kernel, registers, by_block).run();
}

}  // namespace gpusim::ptx
