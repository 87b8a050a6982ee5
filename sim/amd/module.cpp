#include "sim/amd/module.h"

#include <fmt/core.h>

#include "gpusim/error.h"
#include "sim/amd/operand.h"
#include "sim/amd/program.h"

namespace gpusim::amd {
namespace {

/// The target reads as "amdgcn-amd-amdhsa--gfx942:xnack-".
void check_target(const Assembly& assembly, Target target) {
  const std::string_view triple = assembly.target.text.substr(0, assembly.target.text.find(':'));
  const std::string_view name = triple.substr(std::min(triple.find("gfx"), triple.size()));
  const bool is_generic = name == "gfx9-4-generic" && target != kGfx1250;
  if (name.empty() || is_generic || name == to_string(target)) return;
  throw InputError(
      assembly.file, assembly.target.line,
      fmt::format("the module is for {}, but the trace's arch is {}", name, to_string(target)));
}

class AmdModule final : public Module {
 public:
  AmdModule(std::string text, std::string file, Target target, GlobalMemory& memory)
      : assembly_{std::move(file), std::move(text)}, target_(target) {
    if (assembly_.text.starts_with("\177ELF")) {
      throw UnsupportedError(assembly_.file, 0,
                             "gpusim reads no code objects; compile to assembly, with -S");
    }
    if (assembly_.text.find(".entry") != std::string::npos &&
        assembly_.text.find(".amdhsa_kernel") == std::string::npos) {
      throw InputError(assembly_.file, 0,
                       fmt::format("this is PTX, but the trace's arch is {}", to_string(target)));
    }
    parse(assembly_);
    check_target(assembly_, target);
    image_.emplace(assembly_, memory);
  }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const auto& [name, text] : assembly_.kernels) names.push_back(name);
    return names;
  }

  const Kernel& kernel(const std::string& name) override {
    std::unique_ptr<Program>& program = programs_[name];
    if (!program) program = decode(name);
    return program->kernel;
  }

 private:
  std::unique_ptr<Program> decode(const std::string& name) const {
    auto program = std::make_unique<Program>(Program{*image_, target_});
    Kernel& kernel = program->kernel;
    kernel.name = name;
    kernel.module = assembly_.file;
    kernel.hardware = hardware_of(target_);
    kernel.streams = streams_of(target_);
    kernel.register_name = target_ == kGfx1250 ? register_name_gfx1250 : register_name_gfx9;
    decode_kernel(*program, name);
    describe_kernel(*program, assembly_.kernels.at(name));
    return program;
  }

  Assembly assembly_;
  Target target_;
  std::optional<Image> image_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
};

}  // namespace

std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory) {
  return std::make_unique<AmdModule>(std::move(text), std::move(file), target, memory);
}

}  // namespace gpusim::amd
