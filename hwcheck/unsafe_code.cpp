#include "hwcheck/unsafe_code.h"

#include <algorithm>
#include <set>

#include "hwcheck/fuzz/mnemonic.h"
#include "sim/amd/target.h"
#include "sim/base/files.h"
#include "sim/ptx/syntax.h"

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

/// An increase waits until other warps have given up enough registers. Only the assembler knows how
/// many each has at the start, so a compiler that both gives and takes is trusted.
void check_register_counts(const Launch& launch, const ptx::ModuleSyntax& module,
                           bool is_hand_written) {
  const Instruction* increase = nullptr;
  bool decreases = false;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && !launch.kernel.empty() && function.name != launch.kernel) continue;
    for (const Instruction& instruction : function.instructions) {
      if (!instruction.mnemonic.starts_with("setmaxnreg")) continue;
      if (is_hand_written) {
        refuse(launch, instruction, "setmaxnreg in hand-written code may wait for ever on a GPU");
      }
      const bool is_decrease = Mnemonic(instruction.mnemonic).has("dec");
      decreases |= is_decrease;
      if (!is_decrease && increase == nullptr) increase = &instruction;
    }
  }
  if (increase == nullptr || decreases) return;
  refuse(launch, *increase, "this setmaxnreg.inc may wait for ever: there is no setmaxnreg.dec");
}

}  // namespace

void refuse_other_target(const Trace& trace, const GpuIdentity& gpu) {
  const bool is_amd = amd::parse_target(trace.arch).has_value();
  if (gpu.target.empty() ? !is_amd : gpu.target == trace.arch) return;
  const std::string other =
      gpu.target.empty() ? "NVIDIA's; to use an AMD GPU beside it, set CUDA_VISIBLE_DEVICES=-1"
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
