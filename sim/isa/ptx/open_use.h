// Asks the decoder what a module's instructions need of the registers that it does not declare.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {

struct OpenUse {
  std::string_view name;
  Type type = Type::kB64;
  bool or_wider = false;
  bool or_predicate = false;
  std::optional<Space> address;  ///< If it is the base of an address. Then `type` says nothing.
  bool reads = true;
  bool writes = false;
  const Function* function = nullptr;
  const Instruction* instruction = nullptr;
};

/// Whether `name` starts with % and is not that of a special register.
bool may_be_open(std::string_view name);

/// Of function number `kernel` and those that it names. A constant that has been given a name is
/// reported too. Throws InputError for whatever else is wrong with their code.
std::vector<OpenUse> find_open_uses(const ModuleSyntax& module, std::uint32_t kernel,
                                    const std::string& file);

}  // namespace gpusim::ptx
