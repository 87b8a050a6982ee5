#include "sim/core/machine/code_graph.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

namespace gpusim {
namespace {

bool starts_earlier(const Jump& a, const Jump& b) { return a.from < b.from; }

/// Searches backwards from a register's readers, a basic block at a time.
class EarlyReadSearch {
 public:
  EarlyReadSearch(const Kernel& kernel, const CodeGraph& graph)
      : kernel_(kernel), values_(graph.values()), block_of_(kernel.ops.size()) {
    std::vector<bool> starts(kernel.ops.size() + 1);
    for (const Jump& jump : kernel.jumps) starts[jump.to] = true;
    for (const Pc entry : kernel.functions) starts[entry] = true;
    for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
      if (pc == 0 || starts[pc] || kernel.traits[pc - 1].effect == Effect::kSteers)
        blocks_.push_back({.code = {pc}});
      block_of_[pc] = blocks_.size() - 1;
      blocks_.back().code.last = pc;
    }
    for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
      if (pc + 1 < kernel.ops.size() && block_of_[pc + 1] == block_of_[pc]) continue;
      for (const Pc next : graph.successors(pc))
        blocks_[block_of_[next]].predecessors.push_back(block_of_[pc]);
    }
    for (const Pc entry : kernel.functions) blocks_[block_of_[entry]].function = entry;
    for (Pc pc = 0; kernel.hardware.lockstep && pc < kernel.ops.size(); ++pc) {
      const RegisterNumber mask = kernel.traits[pc].guard;
      if (mask != kNoRegister && !values_.writers(mask).empty())
        first_masked_ = values_.writers(mask).front();
    }
  }

  /// The entry of the function from which a read of the register is reached with no write. If there
  /// is none, `live` has grown to hold the edges of blocks at which the register's value is needed.
  std::optional<Pc> reached_from(RegisterNumber number, CodeGraph::Stretch& live) {
    for (const Pc writer : values_.writers(number)) {
      Block& block = blocks_[block_of_[writer]];
      if (block.written != number && writes_all(writer, number)) {
        block.written = number;
        block.first_write = writer;
      }
    }
    std::vector<std::uint32_t> pending;
    for (const Pc reader : values_.readers(number)) {
      const Block& block = blocks_[block_of_[reader]];
      if (block.written != number || block.first_write >= reader)
        pending.push_back(block_of_[reader]);
    }
    while (!pending.empty()) {
      Block& block = blocks_[pending.back()];
      pending.pop_back();
      if (std::exchange(block.searched, number) == number) continue;
      if (block.function) return block.function;
      live.add(block.code.first);
      for (const std::uint32_t before : block.predecessors) {
        live.add(blocks_[before].code.last);
        if (blocks_[before].written != number) pending.push_back(before);
      }
    }
    return std::nullopt;
  }

 private:
  struct Block {
    CodeGraph::Stretch code;
    boost::container::small_vector<std::uint32_t, 2> predecessors;
    std::optional<Pc> function;  // Set in the block that a function starts with.
    RegisterNumber written = kNoRegister;
    Pc first_write = 0;  // Of `written`.
    RegisterNumber searched = kNoRegister;
  };

  bool writes_all(Pc pc, RegisterNumber number) const {
    const std::span<const RegisterUse> uses = kernel_.uses_of(kernel_.ops[pc]);
    const bool masked = kernel_.traits[pc].guard != kNoRegister && pc > first_masked_;
    return !kernel_.traits[pc].guarded && !masked &&
           std::none_of(uses.begin(), uses.end(), [&](const RegisterUse& use) {
             return use.number == number && use.writes_partly;
           });
  }

  const Kernel& kernel_;
  const DefUse& values_;
  std::vector<Block> blocks_;
  std::vector<std::uint32_t> block_of_;
  Pc first_masked_ = ~Pc{0};  // In lockstep, lanes may be switched off after this operation.
};

// By operation, whether it reads a result of `first`, or of another such reader that `passes_on`.
template <class PassesOn>
std::vector<bool> readers_from(const Kernel& kernel, const DefUse& values, Pc first,
                               PassesOn passes_on) {
  std::vector<bool> seen(kernel.ops.size());
  for (std::vector<Pc> pending{first}; !pending.empty();) {
    const DefUse::Registers results = values.results(pending.back());
    pending.pop_back();
    for (const RegisterNumber result : results) {
      for (const Pc reader : values.readers(result)) {
        if (!seen[reader] && passes_on(reader)) pending.push_back(reader);
        seen[reader] = true;
      }
    }
  }
  return seen;
}

}  // namespace

CodeGraph::CodeGraph(const Kernel& kernel)
    : kernel_(kernel), values_(kernel), jumps_(kernel.jumps), answers_(kernel.ops.size()) {
  std::stable_sort(jumps_.begin(), jumps_.end(), starts_earlier);
  find_early_reads();
  number_accesses(false);
  number_accesses(true);
}

void CodeGraph::number_accesses(bool writes) {
  std::vector<Pc>& accesses = accesses_[writes];
  for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) {
    const Traits& traits = kernel_.traits[pc];
    const bool has_address =
        std::ranges::any_of(kernel_.uses_of(kernel_.ops[pc]), &RegisterUse::is_address);
    const bool may_access = traits.effect == (writes ? Effect::kStores : Effect::kLoads) ||
                            traits.effect == Effect::kUpdates ||
                            (!traits.is_pure() && has_address && traits.routes == nullptr);
    const bool is_own =
        traits.space == Space::kLocal || (traits.routes != nullptr && is_shared(traits.space));
    if (may_access && !is_own) accesses.push_back(pc);
  }
  if (!writes) std::ranges::reverse(accesses);
  std::ranges::stable_partition(accesses, [&](Pc pc) {
    return kernel_.traits[pc].is_strong || kernel_.traits[pc].effect == Effect::kUpdates;
  });
  access_numbers_[writes].resize(kernel_.ops.size());
  for (std::uint32_t i = 0; i < accesses.size(); ++i) access_numbers_[writes][accesses[i]] = i + 1;
}

const CodeGraph& CodeGraph::of(const Kernel& kernel) {
  if (!kernel.graph) kernel.graph = std::make_shared<const CodeGraph>(kernel);
  return *kernel.graph;
}

std::span<const Jump> CodeGraph::jumps_from(Pc pc) const {
  const auto [first, end] =
      std::equal_range(jumps_.begin(), jumps_.end(), Jump{pc}, starts_earlier);
  return {first, end};
}

boost::container::small_vector<Pc, 2> CodeGraph::successors(Pc pc) const {
  boost::container::small_vector<Pc, 2> found;
  const Traits& traits = kernel_.traits[pc];
  const bool steers = traits.effect == Effect::kSteers;
  if ((!steers || traits.guarded) && pc + 1 < kernel_.ops.size()) found.push_back(pc + 1);
  if (!steers) return found;
  for (const Jump& jump : jumps_from(pc)) found.push_back(jump.to);
  return found;
}

void CodeGraph::find_early_reads() {
  EarlyReadSearch search(kernel_, *this);
  lives_.resize(kernel_.starts_unwritten.size());
  for (RegisterNumber number = 0; number < kernel_.starts_unwritten.size(); ++number) {
    if (!kernel_.starts_unwritten[number] || values_.readers(number).empty()) continue;
    const std::optional<Pc> function =
        kernel_.has_indirect_jumps ? kernel_.entry : search.reached_from(number, lives_[number]);
    if (!function) continue;
    RegisterUse widest{.bits = 1, .number = number};  // A guard is among no operation's uses.
    for (const Pc reader : values_.readers(number)) {
      for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[reader])) {
        if (use.number == number) widest.bits = std::max(widest.bits, use.bits);
      }
    }
    early_reads_.push_back({widest, *function});
  }
}

template <class Find>
bool CodeGraph::remembered(Question question, Pc pc, Find find) const {
  const unsigned shift = 2 * static_cast<unsigned>(question);
  const std::uint32_t known = answers_[pc].bits.load(std::memory_order_relaxed) >> shift;
  if ((known & 1) != 0) return (known & 2) != 0;
  const bool answer = find();
  answers_[pc].bits |= (answer ? 3U : 1U) << shift;
  return answer;
}

const std::optional<Loop>& CodeGraph::loop_around(Pc pc) const {
  Answers& answers = answers_[pc];
  std::call_once(answers.has_loop, [&] { answers.loop = innermost_loop(kernel_, pc); });
  return answers.loop;
}

std::vector<bool> CodeGraph::dependents(Pc load) const {
  return readers_from(kernel_, values_, load, [](Pc /*reader*/) { return true; });
}

bool CodeGraph::depends(Pc op, Pc load) const {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = dependences_.try_emplace({op, load});
  if (!is_new) return known->second;
  const std::vector<bool> reached = dependents(load);
  for (Pc pc = 0; pc < reached.size(); ++pc) {
    const bool on_the_way = kernel_.traits[pc].effect == Effect::kSteers &&
                            kernel_.ranks[load] < kernel_.ranks[pc] &&
                            kernel_.ranks[pc] < kernel_.ranks[op];
    known->second |= reached[pc] && (pc == op || on_the_way);
  }
  return known->second;
}

bool CodeGraph::is_read_after(Pc pc, RegisterNumber number) const {
  const auto is_among = [](std::span<const Pc> ascending, Pc one) {
    return std::binary_search(ascending.begin(), ascending.end(), one);
  };
  std::vector<bool> seen(kernel_.ops.size());
  for (std::vector<Pc> pending{pc}; !pending.empty();) {
    const auto next_ones = successors(pending.back());
    pending.pop_back();
    for (const Pc next : next_ones) {
      if (is_among(values_.readers(number), next)) return true;
      const bool ends =
          is_among(values_.writers(number), next) && kernel_.traits[next].guard == kNoRegister;
      if (!seen[next] && !ends) pending.push_back(next);
      seen[next] = true;
    }
  }
  return false;
}

bool CodeGraph::outlasts_synchronisation(Pc load) const {
  return remembered(Question::kOutlasts, load, [&] {
    bool found = false;
    const std::vector<bool> reached = dependents(load);
    std::set<std::pair<Pc, bool>> seen;  // With whether the path there has synchronised.
    for (std::vector pending{std::pair(load + 1, false)}; !pending.empty();) {
      const auto [pc, synchronised] = pending.back();
      pending.pop_back();
      if (pc == load || !seen.emplace(pc, synchronised).second) continue;
      const Traits& traits = kernel_.traits[pc];
      if (reached[pc] && (traits.crosses_lanes || !traits.is_pure())) {
        found |= synchronised;
        continue;
      }
      const bool synchronises = traits.effect == Effect::kActs || traits.effect == Effect::kUpdates;
      for (const Pc next : successors(pc)) pending.emplace_back(next, synchronised || synchronises);
    }
    return found;
  });
}

bool CodeGraph::steers(Pc op) const {
  return remembered(Question::kSteers, op, [&] {
    bool found = false;
    const std::vector<bool> reached = dependents(op);
    for (Pc pc = 0; pc < reached.size(); ++pc) {
      const Traits& traits = kernel_.traits[pc];
      const bool only_reports = traits.effect == Effect::kStores && traits.space == Space::kGlobal;
      found |= reached[pc] && !traits.is_pure() && (traits.guarded || !only_reports);
    }
    return found;
  });
}

const std::vector<std::uint32_t>& CodeGraph::first_uses(Pc load) const {
  std::vector<std::uint32_t>& ranks = answers_[load].first_uses;
  std::call_once(answers_[load].has_first_uses, [&] {
    // The assembler removes plain moves.
    const auto is_move = [&](Pc pc) {
      return kernel_.traits[pc].effect == Effect::kMovesBits && kernel_.traits[pc].use_count == 2;
    };
    const std::vector<bool> reached = readers_from(kernel_, values_, load, is_move);
    for (Pc pc = 0; pc < reached.size(); ++pc) {
      if (reached[pc] && !is_move(pc)) ranks.push_back(kernel_.ranks[pc]);
    }
    std::sort(ranks.begin(), ranks.end());
  });
  return ranks;
}

bool CodeGraph::is_used_between(Pc load, Pc from, Pc to) const {
  const std::vector<std::uint32_t>& uses = first_uses(load);
  const auto any_within = [&](std::uint32_t first, std::uint32_t last) {
    const auto use = std::lower_bound(uses.begin(), uses.end(), first);
    return use != uses.end() && *use <= last;
  };
  const std::uint32_t start = kernel_.ranks[from] + 1;
  const std::uint32_t end = kernel_.ranks[to];
  const auto starts_between = [&](Pc entry) { return (entry <= from) != (entry <= to); };
  if (uses.empty() ||
      std::any_of(kernel_.functions.begin(), kernel_.functions.end(), starts_between))
    return true;
  if (start <= end) return any_within(start, end);
  const std::optional<Loop>& loop = loop_around(to);
  return !loop || !loop->holds(start - 1) || any_within(start, loop->last) ||
         any_within(loop->first, end);
}

bool CodeGraph::is_first_used_after(Pc load, Pc point) const {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = late_uses_.try_emplace({load, point});
  if (!is_new) return known->second;
  const bool is_in_callee = function_of(point) != function_of(load);
  std::array<std::vector<bool>, 2> seen;  // By whether the path has passed the point.
  seen.fill(std::vector<bool>(kernel_.ops.size()));
  for (std::vector<std::pair<Pc, bool>> pending{{load, false}}; !pending.empty();) {
    const auto [pc, had_passed] = pending.back();
    pending.pop_back();
    const Traits& traits = kernel_.traits[pc];
    const bool is_call = traits.effect == Effect::kPasses && traits.tensor == TensorAction::kNone;
    const bool has_passed = had_passed || pc == point || (is_in_callee && is_call);
    for (const Pc next : successors(pc)) {
      if (next == load || seen[has_passed][next]) continue;
      seen[has_passed][next] = true;
      if (!std::ranges::binary_search(first_uses(load), kernel_.ranks[next])) {
        pending.emplace_back(next, has_passed);
      } else if (has_passed) {
        return known->second = true;
      }
    }
  }
  return false;
}

bool CodeGraph::is_used_before_flags(Pc load) const {
  return remembered(Question::kUsedBeforeFlags, load, [&] {
    const std::vector<bool> reached = dependents(load);
    std::array<std::vector<bool>, 2> seen;  // By whether the value has been used.
    seen.fill(std::vector<bool>(kernel_.ops.size()));
    for (std::vector<std::pair<Pc, bool>> pending{{load, false}}; !pending.empty();) {
      const auto [pc, was_used] = pending.back();
      pending.pop_back();
      const Traits& traits = kernel_.traits[pc];
      if (was_used && traits.effect == Effect::kActs) continue;
      const bool writes = traits.effect == Effect::kStores || traits.effect == Effect::kUpdates;
      const bool is_public = traits.space == Space::kGlobal || traits.space == Space::kGeneric;
      if (writes && is_public && !reached[pc]) return false;
      const bool is_used = was_used || (reached[pc] && (traits.meets || !traits.is_pure()));
      for (const Pc next : successors(pc)) {
        if (!seen[is_used][next]) pending.emplace_back(next, is_used);
        seen[is_used][next] = true;
      }
    }
    return true;
  });
}

template <class Test>
bool CodeGraph::any_dependent(Pc load, Test test) const {
  const std::vector<bool> reached = dependents(load);
  for (Pc pc = 0; pc < reached.size(); ++pc) {
    if (reached[pc] && test(pc)) return true;
  }
  return false;
}

bool CodeGraph::is_poll(Pc load) const {
  return remembered(Question::kPoll, load, [&] {
    const std::optional<Loop>& loop = loop_around(load);
    // Lockstep code reuses its registers, so the graph finds dependences that are not there.
    if (!loop || kernel_.hardware.lockstep) return false;
    const auto leaves = [&](Pc pc) {
      return loop->holds(kernel_.ranks[pc]) && may_leave(kernel_, *loop, pc);
    };
    return any_dependent(load, leaves) && !is_bound(load);
  });
}

bool CodeGraph::is_bound(Pc load) const {
  return remembered(Question::kBound, load, [&] {
    const std::optional<Loop>& loop = loop_around(load);
    if (!loop || kernel_.hardware.lockstep) return false;
    const std::vector<bool> reached = dependents(load);
    const auto counts = [&](Pc pc) {
      return loop->holds(kernel_.ranks[pc]) && kernel_.traits[pc].is_pure() && !reached[pc] &&
             dependents(pc)[pc];
    };
    return any_dependent(load, [&](Pc pc) {
      const Traits& traits = kernel_.traits[pc];
      return loop->holds(kernel_.ranks[pc]) && traits.effect == Effect::kCompares &&
             !traits.tests_equality &&
             std::ranges::any_of(values_.inputs(pc), [&](RegisterNumber input) {
               return std::ranges::any_of(values_.writers(input), counts);
             });
    });
  });
}

bool CodeGraph::is_retry(Pc op) const {
  return remembered(Question::kRetry, op, [&] {
    return kernel_.traits[op].guess >= 0 && !kernel_.hardware.lockstep && dependents(op)[op];
  });
}

bool CodeGraph::is_beside_poll(Pc load) const {
  return remembered(Question::kBesidePoll, load, [&] {
    bool found = false;
    const std::optional<Loop>& loop = loop_around(load);
    for (Pc pc = 0; loop && pc < kernel_.ops.size() && !found; ++pc) {
      found = loop->holds(kernel_.ranks[pc]) &&
              kernel_.origins[pc].mnemonic == kernel_.origins[load].mnemonic && is_poll(pc) &&
              loop_around(pc).value_or(Loop{}).first == loop->first;
    }
    return found;
  });
}

// Functions lie one after the other.
Pc CodeGraph::function_of(Pc pc) const {
  Pc found = 0;
  for (const Pc entry : kernel_.functions) found = entry <= pc ? std::max(found, entry) : found;
  return found;
}

bool CodeGraph::is_only_returned(Pc op) const {
  return remembered(Question::kOnlyReturned, op, [&] {
    const auto returns = [&](Pc pc) {
      const Traits& traits = kernel_.traits[pc];
      return traits.effect == Effect::kStores && traits.space == Space::kLocal;
    };
    const auto does_more = [&](Pc pc) {
      return !returns(pc) && kernel_.traits[pc].effect != Effect::kMovesBits;
    };
    return any_dependent(op, returns) && !any_dependent(op, does_more);
  });
}

Pc CodeGraph::receiver(Pc op, std::span<const std::uint32_t> stack) const {
  for (auto word = stack.rbegin(); word != stack.rend() && is_only_returned(op); ++word) {
    const Pc entry = function_of(op);
    const bool is_the_call = std::ranges::any_of(
        kernel_.calls, [&](const Jump& call) { return call.from == *word && call.to == entry; });
    if (is_the_call) op = kernel_.traits[*word + 1].effect == Effect::kLoads ? *word + 1 : *word;
  }
  return op;
}

bool CodeGraph::is_awaited(Pc op) const {
  return remembered(Question::kAwaited, op, [&] {
    // A ticket for the next piece of work ends a loop too, but is compared by size.
    return (kernel_.traits[op].effect == Effect::kLoads &&
            kernel_.traits[op].space != Space::kLocal && is_poll(op)) ||
           any_dependent(op, [&](Pc pc) {
             const Traits& traits = kernel_.traits[pc];
             return traits.effect == Effect::kCompares && traits.tests_equality;
           });
  });
}

bool CodeGraph::is_only_compared(Pc load) const {
  return remembered(Question::kOnlyCompared, load, [&] {
    const auto compares = [&](Pc pc) { return kernel_.traits[pc].effect == Effect::kCompares; };
    return std::ranges::all_of(values_.results(load), [&](RegisterNumber result) {
      return std::ranges::all_of(values_.readers(result), compares);
    });
  });
}

}  // namespace gpusim
