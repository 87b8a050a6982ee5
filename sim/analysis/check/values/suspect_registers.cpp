#include "sim/analysis/check/values/suspect_registers.h"

#include <algorithm>

#include "sim/core/machine/code_graph.h"

namespace gpusim::check {

// Only the operations that use a suspect register are announced, so clean code runs at full speed.
SuspectRegisters::Entry& SuspectRegisters::entry_of(RegisterNumber number) {
  const Kernel& kernel = warp_->kernel();
  if (present_.empty()) present_.resize(kernel.registers);
  if (std::exchange(present_[number], 1) == 0 && !warp_->is_watched()) {
    const DefUse& graph = CodeGraph::of(kernel).values();
    for (const Pc pc : graph.readers(number)) warp_->watch(pc);
    for (const Pc pc : graph.writers(number)) warp_->watch(pc);
  }
  return entries_[number];
}

void SuspectRegisters::spell_out(Entry& entry) {
  if (entry.unwritten_words != 0)
    entry.words.assign(std::exchange(entry.unwritten_words, 0), {~0U});
}

std::span<Mark> SuspectRegisters::marks(const RegisterUse& use) {
  Entry& entry = entry_of(use.number);
  spell_out(entry);
  const unsigned count = word_count(use, warp_->width());
  if (entry.words.size() < count) entry.words.resize(count);
  return std::span(entry.words).first(count);
}

void SuspectRegisters::set_unwritten(const RegisterUse& use, LaneMask lanes) {
  if (lanes == warp_->live()) {
    entry_of(use.number) = {word_count(use, warp_->width())};
    return;
  }
  const std::span<Mark> words = marks(use);
  for (unsigned word = 0; word < words.size(); ++word) {
    if (has_lane(lanes, word % warp_->width())) words[word] = {~0U};
  }
}

void SuspectRegisters::clear(const RegisterUse& use, LaneMask lanes, bool only_its_bits) {
  if (!has(use.number)) return;
  const auto found = entries_.find(use.number);
  const LaneMask kept_lanes = use.is_scalar ? 0 : warp_->live() & ~lanes;
  bool any_left = false;
  if (kept_lanes != 0 || only_its_bits) {
    Entry& entry = found->second;
    spell_out(entry);
    const std::uint32_t kept_bits = only_its_bits ? ~bits_of(use) : 0;
    for (unsigned word = 0; word < entry.words.size(); ++word) {
      Mark& mark = entry.words[word];
      if (!has_lane(kept_lanes, word & (warp_->width() - 1)))
        mark = {mark.bits & kept_bits, mark.causes};
      any_left |= mark.bits != 0;
    }
  }
  if (any_left) return;
  present_[use.number] = 0;
  entries_.erase(found);
}

SuspectRegisters::Saved SuspectRegisters::save(unsigned lane) {
  Saved saved;
  for (auto& [number, entry] : entries_) {
    spell_out(entry);
    for (unsigned word = lane; word < entry.words.size(); word += warp_->width())
      saved.emplace_back(number, word, entry.words[word]);
  }
  return saved;
}

void SuspectRegisters::restore(unsigned lane, const Saved& saved) {
  for (auto& entry : entries_) spell_out(entry.second);
  change_lane(lane, [](RegisterNumber /*number*/, Mark& mark) { mark = {}; });
  for (const auto& [number, word, mark] : saved) {
    std::vector<Mark>& words = entry_of(number).words;
    words.resize(std::max<std::size_t>(words.size(), word + 1));
    words[word] = mark;
  }
}

}  // namespace gpusim::check
