#include "sim/isa/ptx/machine_code/find_resources.h"

#include <algorithm>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "sim/core/base/process.h"
#include "sim/core/machine/geometry.h"
#include "sim/core/machine/occupancy.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/isa/ptx/machine_code/resource_cache.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kMostThreadRegisters = 255;

/// Nothing if there is no ptxas, or if it does not take the module.
std::optional<Resources> assemble(std::string_view text, const std::string& kernel, Target arch,
                                  std::optional<unsigned> max_registers) {
  const std::string ptxas = find_program("ptxas");
  if (ptxas.empty()) return {};
  std::vector<std::string> command{ptxas, "-arch=" + arch.name(), "--entry=" + kernel,
                                   "/proc/self/fd/0", "--output-file=/proc/self/fd/1"};
  if (max_registers) command.push_back("-maxrregcount=" + std::to_string(*max_registers));
  return remembered_resources(command, text, [&]() -> std::optional<Resources> {
    try {
      const ProcessResult result = run_process(command, text);
      return result.status == 0 ? resources_in_cubin(result.out, kernel) : std::nullopt;
    } catch (const InputError&) {
      return {};
    }
  });
}

/// What the kernel would take if nothing shared a register, plus room for ptxas's own values.
unsigned registers_without_reuse(const Program& kernel) {
  constexpr unsigned kSpare = 24;
  unsigned words = kSpare;
  for (const auto& entry : kernel.numbers) {
    const Variable& variable = *std::get<const Variable*>(entry.first);
    // ptxas may keep a local array in registers.
    if (variable.space == Space::kLocal) words += (variable.bytes() + 3) / 4;
    if (!variable.space && variable.type != Type::kPred) words += (variable.scalar_bytes() + 3) / 4;
    if (words >= kMostThreadRegisters) return kMostThreadRegisters;
  }
  return words;
}

/// ptxas keeps to a declared number of registers, or else to what the declared block allows.
unsigned register_ceiling(const Program& kernel) {
  const Function& source = kernel.syntax->functions[kernel.syntax->function_index.at(kernel.name)];
  if (source.max_registers) return std::min(*source.max_registers, kMostThreadRegisters);
  const std::optional<Dim3> block =
      source.required_block ? source.required_block : source.max_block;
  return std::min(registers_without_reuse(kernel),
                  most_thread_registers(kernel.hardware, block ? volume(*block) : 1));
}

}  // namespace

std::shared_ptr<LazyResources> resources_for(const Program& kernel, std::string_view text,
                                             const MachineCode& code, Target arch) {
  const auto find = [name = kernel.name, text, code, arch] {
    std::optional<Resources> found;
    if (code.cubin) found = resources_in_cubin(*code.cubin, name);
    return found ? found : assemble(text, name, arch, code.max_registers);
  };
  return std::make_shared<LazyResources>(
      find, code.cubin ? kMostThreadRegisters : register_ceiling(kernel));
}

}  // namespace gpusim::ptx
