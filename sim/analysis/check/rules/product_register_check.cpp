#include "sim/analysis/check/rules/product_register_check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/core/machine/code_graph.h"
#include "sim/core/machine/generated.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {
namespace {

constexpr Rule kAccumulatorBeforeWait{"accumulator-before-wait", FindingKind::kAsyncHazard,
                                      Severity::kWarning};
constexpr Rule kWgmmaRegistersReused{"wgmma-registers-reused", FindingKind::kAsyncHazard};
constexpr Rule kOperandBeforeWait{"operand-before-wait", FindingKind::kAsyncHazard,
                                  Severity::kWarning};
constexpr Rule kMissingWgmmaFence{"missing-wgmma-fence", FindingKind::kAsyncHazard,
                                  Severity::kWarning};

// Compilers copy registers freely, and the assembler removes those copies. It cannot remove a move
// that takes a register apart or puts one together.
bool is_copy(const Kernel& kernel, const Op& op) {
  return kernel.traits_of(op).effect == Effect::kMovesBits && kernel.uses_of(op).size() == 2;
}

bool is_of_a(const RegisterUse& use) { return !use.writes && !use.is_address; }

bool reads_result_of(const Kernel& kernel, const Op& op, const Op& product) {
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  const std::span<const RegisterUse> made = kernel.uses_of(product);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    // An operand that is also written belongs to the next product, which may follow at once.
    if (!uses[i].reads || uses[i].writes || uses[i].bits != 32) continue;
    const auto found =
        std::find(product.slots, product.slots + made.size(), op.slots[i]) - product.slots;
    if (found < std::ssize(made) && made[found].writes) return true;
  }
  return false;
}

// Adds the operations that compute what `reader` finds in register `number`, looking through
// copies. With `same_trip`, the value must not come round a loop.
void add_makers(std::set<Pc>& makers, const Kernel& kernel, Pc reader, RegisterNumber number,
                bool same_trip) {
  const DefUse& values = CodeGraph::of(kernel).values();
  std::set<Pc> seen;
  for (std::vector pending{std::pair(reader, number)}; !pending.empty();) {
    const auto [user, wanted] = pending.back();
    pending.pop_back();
    for (const Pc writer : values.writers(wanted)) {
      if ((same_trip && kernel.ranks[writer] >= kernel.ranks[user]) || !seen.insert(writer).second)
        continue;
      const DefUse::Registers inputs = values.inputs(writer);
      if (is_copy(kernel, kernel.ops[writer]) && !inputs.empty() &&
          !values.writers(inputs[0]).empty()) {
        pending.emplace_back(writer, inputs[0]);
      } else {
        makers.insert(writer);
      }
    }
  }
}

void report_operand(Findings& findings, const Rule& rule, const Warp& warp, const Op& write,
                    LaneMask lanes, const Op& product) {
  findings.add(rule, warp.kernel(), write, product, [&](Finding& finding) {
    finding.message = "a wgmma's A registers get new values before its group has been waited for";
    finding.sites = {warp.site(write, lanes, "the new values")};
    if (&write != &product) finding.sites.push_back(warp.site(product, lanes, "the wgmma"));
    finding.help =
        "before this, put a wgmma.wait_group that covers the wgmma; to keep one in flight, unroll "
        "the loop over two sets of registers";
  });
}

}  // namespace

void ProductRegisterCheck::launch_started() {
  warps_.clear();
  neighbours_.clear();
}

const ProductRegisterCheck::Neighbours& ProductRegisterCheck::neighbours_of(const Kernel& kernel,
                                                                            const Op& product) {
  const auto [entry, is_new] = neighbours_.try_emplace(&product);
  if (!is_new) return entry->second;
  const DefUse& values = CodeGraph::of(kernel).values();
  const Pc pc = kernel.pc_of(product);
  std::set<Pc> make_a;
  std::set<Pc> overwrite_a;
  std::set<Pc> need_fence;
  for (const RegisterUse& use : kernel.uses_of(product)) {
    if (use.is_address) continue;
    add_makers(need_fence, kernel, pc, use.number, false);
    if (is_of_a(use)) add_makers(make_a, kernel, pc, use.number, true);
    for (const Pc other : is_of_a(use) ? values.writers(use.number) : values.readers(use.number)) {
      if (is_copy(kernel, kernel.ops[other])) continue;
      if (!is_of_a(use)) need_fence.insert(other);
      if (is_of_a(use) && kernel.ranks[other] > kernel.ranks[pc]) overwrite_a.insert(other);
    }
  }
  // One product may take over another's accumulators with no fence.
  std::erase_if(need_fence, [&](Pc other) {
    return kernel.traits[other].effect == Effect::kMultiplies && kernel.traits[other].collective;
  });
  return entry->second = {{make_a.begin(), make_a.end()},
                          {overwrite_a.begin(), overwrite_a.end()},
                          {need_fence.begin(), need_fence.end()}};
}

void ProductRegisterCheck::issued(const InFlight& flight, Epoch number) {
  WarpState& state = warps_[flight.warp];
  if (!state.is_fenced) check_fence(state, flight);
  check_operand(state, flight);
  state.pending[flight.op] = number;
  flight.warp->watch();
}

// Compilers move arithmetic past a fence, so any fence since the latest commit will do.
void ProductRegisterCheck::check_fence(WarpState& state, const InFlight& flight) {
  const Warp& warp = *flight.warp;
  const Kernel& kernel = warp.kernel();
  const Op* access = nullptr;
  if (!state.executed.empty()) {
    const std::vector<Pc>& candidates = neighbours_of(kernel, *flight.op).need_fence;
    const auto found = std::find_if(candidates.begin(), candidates.end(),
                                    [&](Pc pc) { return state.executed[pc]; });
    if (found == candidates.end()) return;
    access = &kernel.ops[*found];
  }
  state.is_fenced = true;  // One report serves the whole group.
  findings_.add(kMissingWgmmaFence, kernel, *flight.op, *flight.op, [&](Finding& finding) {
    finding.message =
        access != nullptr
            ? "no wgmma.fence stands between an access to a wgmma's registers and the wgmma"
            : "no wgmma.fence comes before the warp's first wgmma";
    finding.sites = {warp.site(*flight.op, flight.lanes, "this wgmma")};
    if (access != nullptr && !is_generated(kernel, *access))
      finding.sites.push_back(warp.site(*access, flight.lanes, "the access"));
    finding.help = "before the wgmma, put wgmma.fence.sync.aligned";
  });
}

void ProductRegisterCheck::check_operand(WarpState& state, const InFlight& flight) {
  const Warp& warp = *flight.warp;
  const Op& op = *flight.op;
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  std::vector<std::uint32_t> values;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (is_of_a(uses[i]))
      values.insert(values.end(), warp.row(op.slots[i]), warp.row(op.slots[i]) + warp.width());
  }
  if (values.empty()) return;
  RegisterOperand& last = state.operands[&op];
  const bool in_flight = state.pending.contains(&op);
  if (values != last.values && last.remade_by != nullptr) {
    // Triton places the waits of its pipelines itself, and relies on each product having read A by
    // the time that the next tile has come from shared memory.
    const bool pipelined = !in_flight && warp.kernel().origin_of(op).author == Author::kCompiler;
    report_operand(findings_, pipelined ? kOperandBeforeWait : kWgmmaRegistersReused, warp,
                   *last.remade_by, flight.lanes, op);
  } else if (values != last.values && in_flight) {
    report_operand(findings_, kOperandBeforeWait, warp, op, flight.lanes, op);
  }
  last = {&neighbours_of(warp.kernel(), op), std::move(values)};
}

void ProductRegisterCheck::committed(const Warp& warp) {
  WarpState& state = warps_[&warp];
  if (state.pending.empty()) return;
  state.is_fenced = false;
  state.executed.assign(warp.kernel().ops.size(), false);
}

void ProductRegisterCheck::waited(const Warp& warp, Epoch up_to) {
  std::erase_if(warps_[&warp].pending, [&](const auto& product) { return product.second <= up_to; });
}

void ProductRegisterCheck::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  const auto found = warps_.find(&warp);
  if (found == warps_.end()) return;
  WarpState& state = found->second;
  if (!state.executed.empty()) state.executed[warp.kernel().pc_of(op)] = true;
  if (state.pending.empty() || is_copy(warp.kernel(), op)) return;
  for (const auto& product : state.pending) {
    check_accumulators(warp, op, lanes, *product.first);
    if (const auto operand = state.operands.find(product.first); operand != state.operands.end())
      note_operand_write(warp, op, lanes, *product.first, operand->second);
  }
}

void ProductRegisterCheck::note_operand_write(const Warp& warp, const Op& op, LaneMask lanes,
                                              const Op& product, RegisterOperand& operand) {
  const auto is_among = [pc = warp.kernel().pc_of(op)](const std::vector<Pc>& list) {
    return std::binary_search(list.begin(), list.end(), pc);
  };
  if (operand.remade_by == nullptr && is_among(operand.neighbours->make_a)) operand.remade_by = &op;
  if (is_among(operand.neighbours->overwrite_a))
    report_operand(findings_, kOperandBeforeWait, warp, op, lanes, product);
}

void ProductRegisterCheck::check_accumulators(const Warp& warp, const Op& op, LaneMask lanes,
                                              const Op& product) {
  const Kernel& kernel = warp.kernel();
  if (!reads_result_of(kernel, op, product)) return;
  // Generated code reads it for a launch's `show`, and has no line to point at.
  const bool shown = is_generated(kernel, op);
  findings_.add(
      kAccumulatorBeforeWait, kernel, shown ? product : op, product, [&](Finding& finding) {
        finding.message = "a wgmma's accumulator is read before its group has been waited for";
        finding.sites = {warp.site(op, lanes, "this read"), warp.site(product, lanes, "the wgmma")};
        if (shown) finding.sites = {warp.site(product, lanes, "its result is shown")};
        finding.help =
            "commit and wgmma.wait_group first; otherwise the assembler inserts waits of its "
            "own, and the products no longer overlap";
      });
}

}  // namespace gpusim::check
