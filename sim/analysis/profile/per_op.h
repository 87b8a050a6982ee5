#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

/// A State for each operation that has been asked about. The kernels must outlive the table.
template <class State>
class PerOp {
 public:
  State& at(const Kernel& kernel, const Op& op) {
    if (&kernel != current_kernel_) switch_to(kernel);
    std::unique_ptr<State>& state = current_states_[kernel.pc_of(op)];
    if (!state) state = std::make_unique<State>();
    return *state;
  }

  /// Calls `add(own state, theirs)` for each state of `other`.
  template <class Add>
  void add(const PerOp& other, Add add) {
    other.for_each([&](const Kernel& kernel, Pc pc, const State& theirs) {
      add(at(kernel, kernel.ops[pc]), theirs);
    });
  }

  /// Calls `visit(kernel, pc, state)`, in an order that repeats from run to run.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Table& table : tables_) {
      for (Pc pc = 0; pc < table.states.size(); ++pc) {
        if (table.states[pc]) visit(*table.kernel, pc, *table.states[pc]);
      }
    }
  }

 private:
  using States = std::vector<std::unique_ptr<State>>;
  struct Table {
    const Kernel* kernel;
    States states;
  };

  [[gnu::noinline]] void switch_to(const Kernel& kernel) {
    auto table = std::find_if(tables_.begin(), tables_.end(),
                              [&](const Table& each) { return each.kernel == &kernel; });
    if (table == tables_.end()) table = tables_.insert(table, {&kernel, States(kernel.ops.size())});
    current_kernel_ = &kernel;
    current_states_ = table->states.data();
  }

  std::vector<Table> tables_;
  const Kernel* current_kernel_ = nullptr;
  std::unique_ptr<State>* current_states_ = nullptr;
};

}  // namespace gpusim
