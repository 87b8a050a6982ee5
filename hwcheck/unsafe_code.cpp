#include "hwcheck/unsafe_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "hwcheck/fuzz/mnemonic.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/files.h"
#include "sim/core/machine/geometry.h"
#include "sim/isa/amd/target.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::hwcheck {
namespace {

using Names = std::set<std::string_view>;
using ptx::Instruction;
using ptx::Operand;

[[noreturn]] void refuse(const Launch& launch, const Instruction& at, const std::string& why) {
  throw Refusal(launch.module.string(), at.line, "not launched, because " + why);
}

void add_names(const Operand& operand, Names& names) {
  if (!operand.name.empty()) names.insert(operand.name);
  for (const Operand& part : operand.parts) add_names(part, names);
}

Names results_of(const Instruction& instruction) {
  Names names;
  if (!instruction.operands.empty() && instruction.operands[0].kind != Operand::Kind::kAddress) {
    add_names(instruction.operands[0], names);
  }
  return names;
}

bool reads_any(const Instruction& instruction, const Names& names) {
  Names read;
  for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
    add_names(instruction.operands[i], read);
  }
  return std::any_of(read.begin(), read.end(), [&](auto name) { return names.contains(name); });
}

/// The numbers of the instructions that have a label, other than one that gpusim generated.
std::set<std::size_t> labelled_in(const ptx::Function& function) {
  std::set<std::size_t> labelled;
  for (const ptx::LexicalScope& scope : function.scopes) {
    for (const auto& label : scope.labels) {
      if (!label.first.starts_with("$$")) labelled.insert(label.second);
    }
  }
  return labelled;
}

/// CUDA 13.0 misassembles a hinted copy if it can keep any part of the shared address, such as a
/// variable's, in a warp-wide register. It cannot take apart a `min` that depends on the thread.
void check_hinted_copies(const Launch& launch, const ptx::Function& function) {
  const std::set<std::size_t> labelled = labelled_in(function);
  Names per_thread{"%tid", "%laneid"};
  Names opaque;
  for (std::size_t i = 0; i < function.instructions.size(); ++i) {
    const Instruction& instruction = function.instructions[i];
    const Mnemonic op(instruction.mnemonic);
    if (labelled.contains(i)) opaque.clear();
    if (op.has("async") && op.has_any({"ca", "cg"}) && op.has("L2::cache_hint")) {
      Names address;
      if (!instruction.operands.empty()) add_names(instruction.operands[0], address);
      if (address.size() == 1 && opaque.contains(*address.begin())) continue;
      refuse(launch, instruction,
             "CUDA 13.0 may assemble this cp.async with .L2::cache_hint to an illegal instruction. "
             "Drop the hint, or copy to [%to], where %to differs between lanes and has just been "
             "through `min.u32 %to, %to, 0x7FFFFFFF;`");
    }
    const bool varies = reads_any(instruction, per_thread);
    for (const std::string_view result : results_of(instruction)) {
      opaque.erase(result);
      per_thread.erase(result);
      if (varies) per_thread.insert(result);
      if (varies && op.has("min") && !instruction.guard) opaque.insert(result);
    }
  }
}

/// The setmaxnreg instructions that a launch may execute.
struct RegisterChanges {
  const Instruction* largest_increase = nullptr;
  const Instruction* deepest_decrease = nullptr;
  std::optional<std::uint32_t> declared_most;  ///< The kernel's .maxnreg.
};

std::uint64_t registers_after(const Instruction& change) {
  return change.operands.empty() ? 0 : change.operands[0].value;
}

RegisterChanges find_register_changes(const Launch& launch, const ptx::ModuleSyntax& module) {
  RegisterChanges changes;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && !launch.kernel.empty() && function.name != launch.kernel) continue;
    if (function.is_kernel) changes.declared_most = function.max_registers;
    for (const Instruction& each : function.instructions) {
      if (!each.mnemonic.starts_with("setmaxnreg")) continue;
      const bool decreases = Mnemonic(each.mnemonic).has("dec");
      const Instruction*& extreme = decreases ? changes.deepest_decrease : changes.largest_increase;
      if (extreme == nullptr || (decreases ? registers_after(each) < registers_after(*extreme)
                                           : registers_after(each) > registers_after(*extreme))) {
        extreme = &each;
      }
    }
  }
  return changes;
}

/// The most that a thread can get, if all other warpgroups give up as many as any does.
std::uint64_t most_registers_on_offer(const Launch& launch, const RegisterChanges& changes) {
  constexpr std::uint64_t kBlockRegisters = 1 << 16;
  constexpr std::uint64_t kWarpgroupThreads = 128;
  constexpr std::uint64_t kUnit = 8;
  const std::uint64_t threads = volume(launch.block);
  const std::uint64_t at_start = std::min(kBlockRegisters / threads / kUnit * kUnit,
                                          round_up(changes.declared_most.value_or(~0U), kUnit));
  const std::uint64_t kept = std::min(at_start, registers_after(*changes.deepest_decrease));
  return at_start + (threads - 1) / kWarpgroupThreads * (at_start - kept);
}

/// An increase waits until other warps have given up enough registers. The text does not say which
/// warps execute which change, so a compiler is trusted unless its numbers cannot add up.
void check_register_counts(const Launch& launch, const ptx::ModuleSyntax& module,
                           bool is_hand_written) {
  const RegisterChanges changes = find_register_changes(launch, module);
  const Instruction* increase = changes.largest_increase;
  const Instruction* decrease = changes.deepest_decrease;
  if (is_hand_written && (increase != nullptr || decrease != nullptr)) {
    refuse(launch, decrease != nullptr ? *decrease : *increase,
           "setmaxnreg in hand-written code may wait for ever on a GPU");
  }
  if (increase == nullptr) return;
  const std::string hazard = "this setmaxnreg.inc may wait for ever: ";
  if (decrease == nullptr) refuse(launch, *increase, hazard + "there is no setmaxnreg.dec");
  const std::uint64_t offered = most_registers_on_offer(launch, changes);
  if (registers_after(*increase) <= offered) return;
  refuse(launch, *increase,
         hazard + fmt::format("with the setmaxnreg.dec in line {}, a thread can get {} registers "
                              "at most",
                              decrease->line, offered));
}

}  // namespace

void refuse_other_target(const Trace& trace, const GpuIdentity& gpu) {
  const bool is_amd = amd::parse_target(trace.arch).has_value();
  if (gpu.is_amd() ? gpu.target == trace.arch : !is_amd) return;
  const std::string other =
      !gpu.is_amd() ? "NVIDIA's; to use an AMD GPU beside it, set CUDA_VISIBLE_DEVICES=-1"
                    : "a " + gpu.target;
  throw Refusal(
      trace.source.file, 0,
      "not launched, because the trace is for " + trace.arch + " and the GPU is " + other);
}

void refuse_unsafe_code(const Trace& trace, const Trace& launched) {
  if (amd::parse_target(trace.arch)) return;  // The hazards above are PTX's.
  for (std::size_t i = 0; i < launched.launches.size(); ++i) {
    const Launch& launch = launched.launches[i];
    const bool is_hand_written = trace.launches[i].code.has_value();
    const std::string text = launch.module_text ? *launch.module_text : read_file(launch.module);
    const ptx::ModuleSyntax module = ptx::parse_module(text, launch.module.string());
    check_register_counts(launch, module, is_hand_written);
    if (!is_hand_written) continue;
    for (const ptx::Function& function : module.functions) check_hinted_copies(launch, function);
  }
}

}  // namespace gpusim::hwcheck
