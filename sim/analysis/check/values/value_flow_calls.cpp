// Suspect values that are handed from function to function.
#include <algorithm>

#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {
namespace {

RegisterUse as_register(const Handover::Value& value) {
  return {.bits = static_cast<std::uint8_t>(std::max(8 * value.bytes, 1U)),
          .number = static_cast<RegisterNumber>(value.where)};
}

}  // namespace

void ValueFlow::start_function(const Warp& warp, Pc entry, LaneMask lanes) {
  if (uses_.follows_races()) return;
  SuspectRegisters& registers = state_of(warp).registers;
  for (const CodeGraph::EarlyRead& read : CodeGraph::of(kernel_).early_reads()) {
    if (read.function == entry) registers.set_unwritten(read.use, lanes);
  }
}

std::vector<std::optional<Facts>> ValueFlow::facts_in(const Step& step, unsigned lane,
                                                      const Handover::Value& value) {
  if (value.in_memory && value.where % kWordBytes != 0) return {};
  std::vector<std::optional<Facts>> facts(value.bytes / kWordBytes);
  for (unsigned i = 0; i < facts.size(); ++i) {
    if (value.in_memory) {
      const std::uint64_t address = value.where + i * kWordBytes;
      SuspectBytes& region = region_at(step.warp, lane, address);
      if (region.any(address, kWordBytes)) facts[i] = region.facts_at(address, uses_.sets());
    } else {
      const Mark mark =
          step.state.registers.marks(as_register(value))[i * step.warp.width() + lane];
      if (mark.bits != 0) facts[i] = mark.facts;
    }
  }
  return facts;
}

void ValueFlow::set_facts(const Step& step, unsigned lane, const Handover::Value& value,
                          std::span<const std::optional<Facts>> facts) {
  for (unsigned i = 0; i < facts.size() && i < value.bytes / kWordBytes; ++i) {
    const std::optional<Facts>& word = facts[i];
    if (!word) continue;
    if (!value.in_memory) {
      step.state.registers.marks(as_register(value))[i * step.warp.width() + lane].facts = *word;
    } else if (value.where % kWordBytes == 0) {
      region_at(step.warp, lane, value.where).set_facts(value.where + i * kWordBytes, *word);
    }
  }
}

void ValueFlow::handed_over(const Warp& warp, const Op& op, unsigned lane,
                            const Handover& handover) {
  using Kind = Handover::Kind;
  using Stretch = SuspectBytes::Stretch;
  WarpState& state = state_of(warp);
  const Step step{state, warp, op};

  // A way that returns before the ways of a branch meet decides the function's results.
  Causes steered = kNoCauses;
  for (Excursion& excursion : state.excursions) {
    if (handover.kind != Kind::kReturn || !excursion.detour->holds(kernel_.pc_of(op)) ||
        !has_lane(excursion.doubt.lanes, lane)) {
      continue;
    }
    steered = join(steered, excursion.doubt.causes);
    end_excursion(step, excursion, lane_bit(lane));
  }

  // The addresses of these stretches count from the start of their value.
  boost::container::small_vector<std::vector<Stretch>, 8> values(handover.from.size());
  boost::container::small_vector<std::vector<std::optional<Facts>>, 8> facts(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Handover::Value& from = handover.from[i];
    if (from.in_memory) {
      values[i] = read_memory(warp, op, lane, from.where, from.bytes);
      for (Stretch& one : values[i]) one.address -= from.where;
    } else {
      const RegisterUse use = as_register(from);
      const std::span<const Mark> marks = read(step, use, lane_bit(lane));
      for (unsigned byte = 0; !marks.empty() && 8 * byte < use.bits; ++byte) {
        const Mark word = marks[byte / kWordBytes * warp.width() + lane];
        const std::uint32_t bits = (word.bits & bits_of(use)) >> byte % kWordBytes * 8 & 0xFF;
        if (bits != 0) values[i].push_back({byte, 1, {bits, word.causes}});
      }
    }
    if (steered == kNoCauses && !values[i].empty()) facts[i] = facts_in(step, lane, from);
    if (steered != kNoCauses) values[i].push_back({0, std::max(from.bytes, 1U), {0xFF, steered}});
    if (handover.kind != Kind::kPrint && handover.kind != Kind::kHeapCall) continue;
    for (const Stretch& one : values[i]) {
      uses_.use(warp, op, {lane_bit(lane), one.mark.causes},
                handover.kind == Kind::kPrint ? "printed text" : "an argument of malloc or free");
    }
  }

  if (handover.is_recursive) {
    state.frames.resize(warp.width());
    std::vector<SuspectRegisters::Saved>& frames = state.frames[lane];
    if (handover.kind == Kind::kCall) {
      frames.push_back(state.registers.save(lane));
    } else {
      state.registers.restore(lane, frames.back());
      frames.pop_back();
    }
  }
  if (handover.kind == Kind::kCall) {
    start_function(warp, handover.callee, lane_bit(lane));
    const Mark fresh{uses_.follows_races() ? 0U : 0xFFU};
    region_at(warp, lane, kLocalWindow)
        .set({handover.frame.where, handover.frame.bytes, fresh}, uses_.sets());
  }

  values.resize(handover.to.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Handover::Value& to = handover.to[i];
    if (to.in_memory) {
      region_at(warp, lane, to.where).clear(to.where, to.bytes);
    } else {
      state.registers.clear(as_register(to), lane_bit(lane));
    }
    for (const Stretch& one : values[i]) {
      const std::uint64_t end =
          std::min<std::uint64_t>(one.address + one.bytes, std::max(to.bytes, 1U));
      for (std::uint64_t byte = one.address; byte < end; ++byte) {
        if (to.in_memory) {
          region_at(warp, lane, to.where).add(to.where + byte, one.mark, uses_.sets());
          continue;
        }
        Mark& word =
            state.registers.marks(as_register(to))[byte / kWordBytes * warp.width() + lane];
        word = {word.bits | one.mark.bits << byte % kWordBytes * 8,
                join(word.bits != 0 ? word.causes : kNoCauses, one.mark.causes)};
      }
    }
    if (i < facts.size()) set_facts(step, lane, to, facts[i]);
  }
}

}  // namespace gpusim::check
