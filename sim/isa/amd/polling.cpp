#include "sim/isa/amd/polling.h"

#include <algorithm>
#include <initializer_list>
#include <span>

namespace gpusim::amd {
namespace {

constexpr std::size_t kLongestLoop = 24;
constexpr std::size_t kLongestUnoptimizedLoop = 160;

bool starts_with_any(std::string_view mnemonic, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return mnemonic.starts_with(start); });
}

/// Tests a value or waits, as opposed to working with it or moving on to the next.
bool only_tests(const Instruction& any) {
  return starts_with_any(
      any.mnemonic,
      {"s_wait",   "s_sleep",         "s_monitor_sleep", "s_nop",      "s_delay",    "s_cmp",
       "s_bitcmp", "s_cbranch",       "s_cselect",       "s_and",      "s_or",       "s_xor",
       "s_mov",    "s_lshr",          "s_bfe",           "v_cmp",      "v_and",      "v_lshrrev",
       "v_bfe",    "v_readfirstlane", "v_nop",           "buffer_inv", "global_inv", "v_xor"});
}

/// A scalar may count the tries, since it cannot step an LDS address as it can a global one.
bool only_tests_or_counts(const Instruction& any) {
  return only_tests(any) || starts_with_any(any.mnemonic, {"s_add", "s_sub"});
}

/// Unoptimised code also keeps everything on the stack, and works out the address each time round.
bool only_tests_or_spills(const Instruction& any) {
  return only_tests(any) ||
         starts_with_any(any.mnemonic,
                         {"scratch_", "flat_load", "flat_store", "v_readlane", "v_writelane",
                          "v_mov", "v_cndmask", "v_ashrrev", "v_lshl_add_u64", "s_add", "s_mul",
                          "s_lshl", "s_ashr", "s_getreg", "s_branch"});
}

/// The innermost loop around an instruction, if all else in it is `harmless`.
std::span<const Instruction> loop_around(const Assembly& assembly, std::size_t index,
                                         std::size_t longest,
                                         bool (*harmless)(const Instruction&)) {
  const std::span<const Instruction> all = assembly.instructions;
  const std::size_t end = std::min(all.size(), index + longest);
  for (std::size_t last = index + 1; last < end && harmless(all[last]); ++last) {
    if (!all[last].mnemonic.starts_with("s_cbranch") || all[last].operands.empty()) continue;
    const auto head = assembly.labels.find(all[last].operands[0]);
    if (head == assembly.labels.end() || head->second.section || head->second.position > index)
      continue;
    const std::size_t first = head->second.position;
    if (index - first > longest || !std::all_of(&all[first], &all[index], harmless)) break;
    return all.subspan(first, last + 1 - first);
  }
  return {};
}

/// Empty if the instruction stands in none.
std::span<const Instruction> spin_loop(const Assembly& assembly, std::size_t index) {
  const bool in_lds = assembly.instructions[index].mnemonic.starts_with("ds_");
  const auto tight =
      loop_around(assembly, index, kLongestLoop, in_lds ? only_tests_or_counts : only_tests);
  if (!tight.empty()) return tight;
  const auto loop = loop_around(assembly, index, kLongestUnoptimizedLoop, only_tests_or_spills);
  const auto spills_scalars = [](const Instruction& any) {
    return any.mnemonic == "v_writelane_b32";
  };
  return std::any_of(loop.begin(), loop.end(), spills_scalars) ? loop
                                                               : std::span<const Instruction>();
}

/// Of a barrier in LDS, which only arrivals change.
bool extracts_phase(const Instruction& any) {
  return std::any_of(any.operands.begin(), any.operands.end(), [](std::string_view operand) {
    return operand == "29" || operand == "0xe0000000";
  });
}

enum Memory : unsigned { kInLds = 1, kInGlobal = 2 };

unsigned memories_of(std::string_view mnemonic) {
  if (mnemonic.starts_with("flat_")) return kInLds | kInGlobal;
  if (mnemonic.starts_with("ds_")) return kInLds;
  return starts_with_any(mnemonic, {"global_", "buffer_"}) ? unsigned{kInGlobal} : 0;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_load(std::string_view mnemonic) {
  return mentions(mnemonic, "_load_") || mentions(mnemonic, "_read_");
}

bool may_take_lock(std::string_view mnemonic) {
  return mentions(mnemonic, "xchg") || mentions(mnemonic, "swap") || mentions(mnemonic, "_cmpst");
}

bool stores_one_word(std::string_view mnemonic) {
  return mnemonic.ends_with("_store_b32") || mnemonic == "ds_write_b32";
}

/// Compilers put a copy of a loop's first test ahead of it.
void mark_peeled_load(std::span<const Instruction> all, std::size_t load,
                      std::vector<bool>& marks) {
  const Instruction& polling = all[load];
  for (std::size_t i = load; i-- > load - std::min(load, kLongestLoop);) {
    const Instruction& other = all[i];
    if (only_tests(other) || other.mnemonic.starts_with("v_mov")) continue;
    marks[i] =
        marks[i] || (other.mnemonic == polling.mnemonic && other.modifiers == polling.modifiers);
    return;
  }
}

}  // namespace

std::vector<bool> find_flag_accesses(const Program& program) {
  const Assembly& assembly = program.image.assembly();
  const std::vector<Instruction>& all = assembly.instructions;
  std::vector<bool> marks(all.size());
  unsigned polled = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string_view name = all[i].mnemonic;
    if (program.pcs[i] == Program::kNoPc || memories_of(name) == 0) continue;
    if (!is_load(name) && !may_take_lock(name)) continue;
    const std::span<const Instruction> loop = spin_loop(assembly, i);
    if (loop.empty()) continue;
    marks[i] = true;
    mark_peeled_load(all, i, marks);
    if (std::any_of(loop.begin(), loop.end(), extracts_phase)) continue;
    // The store that answers a scope has one too, and on gfx9 so has each that is not to LDS.
    if (mentions(all[i].arguments, "scope:")) continue;
    if (program.target == kGfx1250 || name.starts_with("ds_")) polled |= memories_of(name);
  }
  for (std::size_t i = 0; polled != 0 && i < all.size(); ++i) {
    if (stores_one_word(all[i].mnemonic) && (memories_of(all[i].mnemonic) & polled) != 0)
      marks[i] = true;
  }
  return marks;
}

}  // namespace gpusim::amd
