#include "sim/formats/snippet/ptx/unwritten.h"

#include <fmt/core.h>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/isa/ptx/special_registers.h"

namespace gpusim::snippet {

void RegisterWrites::note_mention(std::string_view name, const ptx::Instruction& instruction) {
  registers_[name].undecoded.insert(&instruction);
}

void RegisterWrites::note_use(const ptx::OpenUse& use) {
  Uses& uses = registers_[use.name];
  uses.undecoded.erase(use.instruction);
  uses.is_written |= use.writes;
  if (use.reads) note_read(use.name, *use.instruction);
}

void RegisterWrites::note_read(std::string_view name, const ptx::Instruction& instruction) {
  const ptx::Instruction*& first = registers_[name].first_read;
  if (first == nullptr || &instruction < first) first = &instruction;
}

std::string RegisterWrites::suggestion_for(std::string_view name) const {
  std::vector<std::string_view> known = ptx::special_register_names();
  for (const auto& entry : registers_) {
    if (entry.second.may_be_written()) known.push_back(entry.first);
  }
  const std::vector<std::string_view> near = near_spellings(name, known);
  return near.empty() ? "" : did_you_mean(near[0]);
}

void RegisterWrites::check(const std::string& file) const {
  std::map<const ptx::Instruction*, std::string_view> unwritten;
  for (const auto& entry : registers_) {
    if (!entry.second.may_be_written()) unwritten.emplace(entry.second.first_read, entry.first);
  }
  if (unwritten.empty()) return;
  const auto [instruction, name] = *unwritten.begin();
  throw InputError(
      file, instruction->line,
      fmt::format("'{}' is read, but nothing writes it{}", name, suggestion_for(name)));
}

}  // namespace gpusim::snippet
