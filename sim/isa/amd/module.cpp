#include "sim/isa/amd/module.h"

#include <fmt/core.h>

#include "gpusim/error.h"
#include "sim/core/machine/tile_programs.h"
#include "sim/isa/amd/code_object/disassemble.h"
#include "sim/isa/amd/host_calls.h"
#include "sim/isa/amd/llvm_tools.h"
#include "sim/isa/amd/operand.h"
#include "sim/isa/amd/program.h"

namespace gpusim::amd {
namespace {

void check_target(const Assembly& assembly, Target target) {
  if (runs_code_for(target, assembly.target.text)) return;
  throw InputError(assembly.file, assembly.target.line,
                   fmt::format("the module is for {}, but the trace's arch is {}",
                               processor_in(assembly.target.text), to_string(target)));
}

class AmdModule final : public Module {
 public:
  AmdModule(std::string text, std::string file, Target target, GlobalMemory& memory)
      : assembly_{std::move(file), std::move(text)}, target_(target) {
    read_module(assembly_, target);
    image_.emplace(assembly_, memory);
    if (assembly_.text.find("MSG_INTERRUPT") != std::string::npos) offer_host_calls(memory);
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
    kernel.wait_queues = wait_queues_of(target_);
    kernel.register_name = target_ == kGfx1250 ? register_name_gfx1250 : register_name_gfx9;
    decode_kernel(*program, name);
    describe_kernel(*program, assembly_.kernels.at(name));
    credit_compiler(kernel, tile_language_of(assembly_.text),
                    [](std::string_view mnemonic) { return mnemonic.starts_with("ds_"); });
    return program;
  }

  Assembly assembly_;
  Target target_;
  std::optional<Image> image_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
};

}  // namespace

bool is_amdgcn(std::string_view text) {
  return is_code_object(text) || text.find(".amdhsa_kernel") != std::string_view::npos;
}

Target target_of_module(std::string_view text, const std::string& file) {
  // Assembly has this in its first directive, and a code object in its metadata.
  constexpr std::string_view kTriple = "amdgcn-amd-amdhsa-";
  for (std::size_t at = 0; (at = text.find(kTriple, at)) != std::string_view::npos; ++at) {
    const std::string_view id = text.substr(at, kTriple.size() + 32);
    for (const Target target : {kGfx942, kGfx950, kGfx1250}) {
      if (!processor_in(id).empty() && runs_code_for(target, id)) return target;
    }
  }
  throw UnsupportedError(file, 0, "the module names none of gfx942, gfx950 and gfx1250");
}

void read_module(Assembly& assembly, Target target) {
  if (is_code_object(assembly.text)) {
    disassemble(assembly, target);
  } else if (assembly.text.find(".entry") != std::string::npos && !is_amdgcn(assembly.text)) {
    throw InputError(assembly.file, 0,
                     fmt::format("this is PTX, but the trace's arch is {}", to_string(target)));
  } else {
    parse(assembly);
  }
  check_target(assembly, target);
}

std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory) {
  return std::make_unique<AmdModule>(std::move(text), std::move(file), target, memory);
}

}  // namespace gpusim::amd
