// What a kernel can reach: the functions to link with it, and the shared variables to make room
// for.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/isa/ptx/module_image.h"

namespace gpusim::ptx {

struct Reach {
  std::vector<std::uint32_t> functions;  ///< Callees before their callers, so the kernel is last.
  std::vector<const Variable*> shared_variables;  ///< In the order of their declarations.
};

Reach reach_of(const ModuleImage& image, std::uint32_t kernel);

/// What `name` means in scope number `scope` of `function`, module variables included; or null.
const Variable* find_variable(const ModuleSyntax& module, const Function& function,
                              std::uint32_t scope, std::string_view name);

}  // namespace gpusim::ptx
