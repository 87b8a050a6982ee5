#include "sim/isa/amd/seeds.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace gpusim::amd {
namespace {

constexpr Pc kFarthestLoad = 128;

bool is_compare_and_swap(std::string_view mnemonic) {
  return mnemonic.starts_with("ds_cmpst") || mnemonic.find("_cmpswap") != std::string_view::npos;
}

/// It is the last of the data, except in gfx9's LDS.
unsigned compared_register(const Kernel& kernel, Pc pc) {
  unsigned number = 0;
  for (const RegisterUse& use : kernel.uses_of(kernel.ops[pc])) {
    if (!use.reads || use.is_address || use.bits == 0) continue;
    number = use.number;
    if (kernel.origins[pc].mnemonic.starts_with("ds_cmpst_")) break;
  }
  return number;
}

/// Unoptimised code takes the guess through the stack, whose words are numbered after the
/// registers.
unsigned stack_word(const Origin& spill, unsigned dword) {
  constexpr unsigned kFirstWord = 1 << 16;
  constexpr std::string_view kOffset = "offset:";
  const std::string_view text = spill.text;
  unsigned offset = 0;
  if (const std::size_t at = text.find(kOffset); at != std::string_view::npos)
    std::from_chars(text.data() + at + kOffset.size(), text.data() + text.size(), offset);
  return kFirstWord + offset / 4 + dword;
}

void follow_spill(const Kernel& kernel, Pc pc, std::vector<unsigned>& guesses) {
  unsigned dword = 0;
  for (const RegisterUse& use : kernel.uses_of(kernel.ops[pc])) {
    if (use.is_address || use.bits == 0) continue;
    const unsigned word = stack_word(kernel.origins[pc], dword++);
    const unsigned number = use.number;
    std::replace(guesses.begin(), guesses.end(), use.writes ? number : word,
                 use.writes ? word : number);
  }
}

/// Registers are reused, so this goes back through the text only as far as the guess is copied.
void mark_seed_of(Kernel& kernel, Pc swap) {
  std::vector<unsigned> guesses{compared_register(kernel, swap)};
  for (Pc pc = swap; pc-- > swap - std::min(swap, kFarthestLoad) && !guesses.empty();) {
    if (kernel.origins[pc].mnemonic.starts_with("scratch_")) {
      follow_spill(kernel, pc, guesses);
      continue;
    }
    const std::span<const RegisterUse> uses = kernel.uses_of(kernel.ops[pc]);
    std::size_t written = 0;
    for (const RegisterUse& use : uses) written += use.writes ? std::erase(guesses, use.number) : 0;
    if (written == 0) continue;
    Traits& traits = kernel.traits[pc];
    traits.seeds_compare_and_swap = traits.wait_queues != 0;
    for (const RegisterUse& use : uses) {
      if (use.reads && traits.effect == Effect::kMovesBits) guesses.push_back(use.number);
    }
  }
}

}  // namespace

void find_compare_and_swap_seeds(Kernel& kernel) {
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    if (is_compare_and_swap(kernel.origins[pc].mnemonic)) mark_seed_of(kernel, pc);
  }
}

}  // namespace gpusim::amd
