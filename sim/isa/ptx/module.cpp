#include "sim/isa/ptx/module.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "gpusim/error.h"
#include "sim/isa/ptx/authors.h"
#include "sim/isa/ptx/linker.h"
#include "sim/isa/ptx/machine_code/find_resources.h"
#include "sim/isa/ptx/module_image.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {
namespace {

class PtxModule final : public Module {
 public:
  PtxModule(std::string text, std::string file, Target arch, GlobalMemory& memory,
            MachineCode machine_code, const Module* twin)
      : text_(std::move(text)),
        syntax_(parse_module(text_, file)),
        image_(syntax_, std::move(file), memory,
               twin != nullptr ? twin->variables() : std::vector<ModuleVariable>()),
        arch_(arch),
        machine_code_(std::move(machine_code)) {
    if (!arch.runs(syntax_.target)) {
      throw InputError(
          image_.file(), syntax_.target_line,
          fmt::format("the module is for {}, which does not run on the trace's arch {}",
                      syntax_.target.name(), arch.name()));
    }
  }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const Function& function : syntax_.functions) {
      if (function.is_kernel && function.has_body) names.emplace_back(function.name);
    }
    return names;
  }

  const Kernel& kernel(const std::string& name) override {
    std::unique_ptr<Program>& program = programs_[name];
    if (!program) {
      program = Linker::link(image_, syntax_.function_index.at(name), arch_);
      credit_authors(*program, language_);
      program->lazy_resources = resources_for(*program, text_, machine_code_, arch_);
    }
    return *program;
  }

  std::vector<ModuleVariable> variables() const override {
    std::vector<ModuleVariable> found;
    for (const Variable& variable : syntax_.globals.variables) {
      if (const std::optional<std::uint64_t> address = image_.address_of(variable)) {
        const std::uint64_t base = variable.space == Space::kConstant ? image_.constant_base() : 0;
        found.push_back({std::string(variable.name), base + *address, variable.bytes()});
      }
    }
    return found;
  }

 private:
  std::string text_;
  ModuleSyntax syntax_;
  ModuleImage image_;
  Target arch_;
  TileLanguage language_ = tile_language_of(text_);
  MachineCode machine_code_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
};

}  // namespace

// Cooperative groups find it through these registers.
bool uses_grid_barrier(const Kernel& kernel) {
  return std::any_of(kernel.origins.begin(), kernel.origins.end(), [](const Origin& origin) {
    return origin.text.find("%envreg") != std::string_view::npos;
  });
}

std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory, MachineCode machine_code,
                                    const Module* twin) {
  return std::make_unique<PtxModule>(std::move(text), std::move(file), target, memory,
                                     std::move(machine_code), twin);
}

}  // namespace gpusim::ptx
