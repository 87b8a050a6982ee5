#include "sim/isa/ptx/open_use.h"

#include "sim/isa/ptx/linker.h"

namespace gpusim::ptx {

bool may_be_open(std::string_view name) {
  return name.starts_with('%') && find_special_register(name) == nullptr &&
         !is_unmodelled_special_register(name);
}

std::vector<OpenUse> find_open_uses(const ModuleSyntax& module, std::uint32_t kernel,
                                    const std::string& file) {
  GlobalMemory memory;
  std::vector<OpenUse> uses;
  Linker::link(ModuleImage(module, file, memory), kernel, module.target, &uses);
  return uses;
}

}  // namespace gpusim::ptx
