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

std::vector<std::uint32_t> values_of_a(const Warp& warp, const Op& product) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(product);
  std::vector<std::uint32_t> values;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (!is_of_a(uses[i])) continue;
    const std::uint32_t* row = warp.row(product.slots[i]);
    values.insert(values.end(), row, row + warp.width());
  }
  return values;
}

// One product may take over another's accumulators with neither a fence nor a wait.
bool accumulates_in(const Kernel& kernel, Pc pc, RegisterNumber number) {
  const std::span<const RegisterUse> uses = kernel.uses_of(kernel.ops[pc]);
  return std::any_of(uses.begin(), uses.end(), [&](const RegisterUse& use) {
    return use.number == number && use.reads && use.writes;
  });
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
      } else if (!accumulates_in(kernel, writer, wanted)) {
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

void report_accumulator(Findings& findings, const Warp& warp, const Op& op, LaneMask lanes,
                        const Op& product) {
  const Kernel& kernel = warp.kernel();
  // Generated code reads it for a launch's `show`, and has no line to point at.
  const bool shown = is_generated(kernel, op);
  findings.add(
      kAccumulatorBeforeWait, kernel, shown ? product : op, product, [&](Finding& finding) {
        finding.message = "a wgmma's accumulator is read before its group has been waited for";
        finding.sites = {warp.site(op, lanes, "this read"), warp.site(product, lanes, "the wgmma")};
        if (shown) finding.sites = {warp.site(product, lanes, "its result is shown")};
        finding.help =
            "commit and wgmma.wait_group first; otherwise the assembler inserts waits of its "
            "own, and the products no longer overlap";
      });
}

}  // namespace

const ProductRegisterCheck::Neighbours& ProductRegisterCheck::neighbours_of(const Kernel& kernel,
                                                                            const Op& product) {
  const auto [entry, is_new] = neighbours_.try_emplace(&product);
  if (!is_new) return entry->second;
  const DefUse& values = CodeGraph::of(kernel).values();
  const Pc pc = kernel.pc_of(product);
  std::vector<std::uint8_t> roles(kernel.ops.size());
  std::set<Pc> make_a;
  std::set<Pc> need_fence;
  for (const RegisterUse& use : kernel.uses_of(product)) {
    if (use.is_address) continue;
    add_makers(need_fence, kernel, pc, use.number, false);
    if (is_of_a(use)) {
      add_makers(make_a, kernel, pc, use.number, true);
      for (const Pc writer : values.writers(use.number)) {
        if (kernel.ranks[writer] > kernel.ranks[pc] && !is_copy(kernel, kernel.ops[writer]))
          roles[writer] |= Neighbours::kOverwritesA;
      }
      continue;
    }
    for (const Pc reader : values.readers(use.number)) {
      if (is_copy(kernel, kernel.ops[reader]) || accumulates_in(kernel, reader, use.number))
        continue;
      roles[reader] |= Neighbours::kReadsResult;
      need_fence.insert(reader);
    }
  }
  for (const Pc maker : make_a) roles[maker] |= Neighbours::kMakesA;
  return entry->second = {std::move(roles), {need_fence.begin(), need_fence.end()}};
}

void ProductRegisterCheck::issued(const InFlight& flight, Epoch number) {
  const Warp& warp = *flight.warp;
  WarpState& state = warps_[&warp];
  if (!state.is_fenced) check_fence(state, flight);
  Product& last = state.products[flight.op];
  const bool in_flight = std::count(state.pending.begin(), state.pending.end(), &last) != 0;
  std::vector<std::uint32_t> a = values_of_a(warp, *flight.op);
  if (a != last.a) check_new_a(flight, last, in_flight);
  last = {&neighbours_of(warp.kernel(), *flight.op), flight.op, number, std::move(a)};
  if (!in_flight) state.pending.push_back(&last);
  warp.watch();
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

void ProductRegisterCheck::check_new_a(const InFlight& flight, const Product& last,
                                       bool in_flight) {
  const Warp& warp = *flight.warp;
  const Op& op = *flight.op;
  if (last.remade_by != nullptr) {
    // Triton places the waits of its pipelines itself, and relies on each product having read A by
    // the time that the next tile has come from shared memory.
    const bool pipelined = !in_flight && warp.kernel().origin_of(op).author == Author::kCompiler;
    report_operand(findings_, pipelined ? kOperandBeforeWait : kWgmmaRegistersReused, warp,
                   *last.remade_by, flight.lanes, op);
  } else if (in_flight) {
    report_operand(findings_, kOperandBeforeWait, warp, op, flight.lanes, op);
  }
}

void ProductRegisterCheck::committed(const Warp& warp) {
  WarpState& state = warps_[&warp];
  if (state.pending.empty()) return;
  state.is_fenced = false;
  state.executed.assign(warp.kernel().ops.size(), false);
}

void ProductRegisterCheck::waited(const Warp& warp, Epoch up_to) {
  std::erase_if(warps_[&warp].pending,
                [&](const Product* product) { return product->number <= up_to; });
}

void ProductRegisterCheck::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  const auto found = warps_.find(&warp);
  if (found == warps_.end()) return;
  WarpState& state = found->second;
  const Pc pc = warp.kernel().pc_of(op);
  if (!state.executed.empty()) state.executed[pc] = true;
  const Op* read = nullptr;  // Products share their accumulators, and one report serves them all.
  for (Product* product : state.pending) {
    const std::uint8_t role = product->neighbours->roles[pc];
    if ((role & Neighbours::kReadsResult) != 0 && read == nullptr) read = product->op;
    if ((role & Neighbours::kMakesA) != 0 && product->remade_by == nullptr)
      product->remade_by = &op;
    if ((role & Neighbours::kOverwritesA) != 0)
      report_operand(findings_, kOperandBeforeWait, warp, op, lanes, *product->op);
  }
  if (read != nullptr) report_accumulator(findings_, warp, op, lanes, *read);
}

}  // namespace gpusim::check
