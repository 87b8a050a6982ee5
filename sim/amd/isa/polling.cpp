#include "sim/amd/isa/polling.h"

#include <algorithm>

namespace gpusim::amd {
namespace {

constexpr std::size_t kLongestLoop = 24;

/// Tests a value or waits, as opposed to working with it or moving on to the next.
bool only_tests(std::string_view mnemonic) {
  for (const std::string_view start :
       {"s_wait",          "s_sleep",   "s_nop",      "s_delay",   "s_cmp",     "s_bitcmp",
        "s_cbranch",       "s_cselect", "s_and",      "s_or",      "s_xor",     "s_mov",
        "s_lshr",          "s_bfe",     "v_cmp",      "v_and",     "v_lshrrev", "v_bfe",
        "v_readfirstlane", "v_nop",     "buffer_inv", "global_inv"}) {
    if (mnemonic.starts_with(start)) return true;
  }
  return false;
}

bool polls(const Assembly& assembly, std::size_t load) {
  const std::vector<Instruction>& all = assembly.instructions;
  // A scalar may count the tries, since it cannot step an LDS address as it can a global one.
  const auto belongs = [&](const Instruction& any) {
    const bool counts = any.mnemonic.starts_with("s_add") || any.mnemonic.starts_with("s_sub");
    return only_tests(any.mnemonic) || (counts && all[load].mnemonic.starts_with("ds_"));
  };
  const std::size_t end = std::min(all.size(), load + kLongestLoop);
  for (std::size_t last = load + 1; last < end && belongs(all[last]); ++last) {
    if (!all[last].mnemonic.starts_with("s_cbranch") || all[last].operands.empty()) continue;
    const auto head = assembly.labels.find(all[last].operands[0]);
    if (head == assembly.labels.end() || head->second.section || head->second.position > load)
      continue;
    return std::all_of(all.begin() + head->second.position, all.begin() + load, belongs);
  }
  return false;
}

}  // namespace

bool is_polling(const Decoder& in) { return polls(in.program().image.assembly(), in.index()); }

bool may_set_lds_flag(const Decoder& in) {
  if (in.name() != "ds_write_b32" && in.name() != "ds_store_b32") return false;
  const Assembly& assembly = in.program().image.assembly();
  for (std::size_t i = 0; i < assembly.instructions.size(); ++i) {
    const std::string_view name = assembly.instructions[i].mnemonic;
    if ((name == "ds_read_b32" || name == "ds_load_b32") && in.program().pcs[i] != Program::kNoPc &&
        polls(assembly, i))
      return true;
  }
  return false;
}

}  // namespace gpusim::amd
