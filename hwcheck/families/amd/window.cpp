#include "hwcheck/families/amd/window.h"

#include <bit>

#include "hwcheck/fuzz/edges.h"
#include "sim/core/base/bytes.h"

namespace gpusim::hwcheck::amdgcn {

model::Payload payload_of(const Mnemonic& op) {
  static const std::map<std::string, unsigned> bytes_by_word{
      {"b8", 1},      {"u8", 1},       {"i8", 1},       {"byte", 1},     {"ubyte", 1},
      {"sbyte", 1},   {"b16", 2},      {"u16", 2},      {"i16", 2},      {"short", 2},
      {"ushort", 2},  {"sshort", 2},   {"b32", 4},      {"dword", 4},    {"b64", 8},
      {"dwordx2", 8}, {"b96", 12},     {"dwordx3", 12}, {"b128", 16},    {"dwordx4", 16},
      {"b256", 32},   {"dwordx8", 32}, {"b512", 64},    {"dwordx16", 64}};
  const auto is_width = [&](const std::string& word) { return bytes_by_word.contains(word); };
  model::Payload payload{
      bytes_by_word.at(*std::find_if(op.words().begin(), op.words().end(), is_width)),
      op.has_any({"i8", "i16", "sbyte", "sshort"})};
  if (op.has("d16"))
    payload.part = op.has("hi") ? model::Payload::kHighHalf : model::Payload::kLowHalf;
  return payload;
}

unsigned addresses_of(const Mnemonic& op) {
  return op.has("2addr") || op.has_prefix("read2") || op.has_prefix("write2") ||
                 op.has_prefix("wrxchg2")
             ? 2
             : 1;
}

Window::Window(Wave& wave, const Access& access)
    : access_(access),
      addressing_{
          .chip = wave.chip(), .bytes = access.bytes, .is_atomic = access.kind == Access::kAtomic},
      vector_(wave.vector_operand("vector", 2)),
      scalars_(wave.scalar_operand("scalars", 5)),
      vector_text_(vector_[0].name()),
      slot_bytes_(access.kind == Access::kTransposing ? std::bit_ceil(access.bytes) : access.bytes),
      slots_(access.bytes <= 4 ? 2 * wave.lanes() : wave.lanes() + 4) {}

Array Window::memory() const {
  return {"memory", DType::kU32, round_up(lead_ + slots_ * slot_bytes_, 16) / 4, access_.input,
          access_.output};
}

void Window::use_scratch(Wave& wave) {
  addressing_.private_bytes = 32;
  slots_ = (addressing_.private_bytes - lead_) / slot_bytes_;
  Array array = memory();
  array.count = addressing_.private_bytes / 4;
  scratch_ = wave.registers(array);
  move_scratch(wave, true);
}

void Window::move_scratch(Wave& wave, bool fills) const {
  for (unsigned first = 0; first < scratch_.count; first += 4) {
    const std::string part = slice(scratch_, first, 4).name();
    wave.emit("scratch_{}_{} {}, {}, off offset:{}", fills ? "store" : "load",
              wave.spell("dwordx4", "b128"), fills ? "off" : part, fills ? part : "off", 4 * first);
  }
  wave.wait();
}

std::vector<unsigned> Window::draw_slots(Dice& dice, unsigned sharers) const {
  return slot_offsets(dice, lanes_of(addressing_.chip), slots_, slot_bytes_, sharers);
}

void Window::draw_immediate(Dice& dice, std::int64_t low, std::int64_t high, unsigned step) {
  if (access_.kind == Access::kCopy) {
    high = std::min<std::int64_t>(high, kLdsLead);
    step = 16;
  }
  if (dice.below(4) != 0) addressing_.immediate = dice.between(low / step, high / step) * step;
  if (addressing_.immediate != 0) modifiers_ += fmt::format(" offset:{}", addressing_.immediate);
}

void Window::issue(Wave& wave, const Mnemonic& op, const std::string& result,
                   const std::string& data, std::string_view modifiers) const {
  // A buffer instruction has one operand for both.
  const bool is_buffer = addressing_.mode == model::Mode::kBuffer;
  std::string operands;
  for (const std::string& operand : {is_buffer && result.empty() ? data : result, vector_text_,
                                     is_buffer ? std::string() : data, scalar_text_}) {
    if (!operand.empty()) operands += (operands.empty() ? "" : ", ") + operand;
  }
  wave.issue(fmt::format("{} {}{}{}", op.text(), operands, modifiers_, modifiers));
  if (addressing_.private_bytes == 0 || access_.output == kIgnored) return;
  wave.wait();
  wave.set_exec(all_lanes(wave.chip()));
  move_scratch(wave, false);
}

std::vector<Part> Window::parts(State& state, model::Exec exec) const {
  const auto reaches = [&](model::Exec lanes) {
    return reach(addressing_, exec & lanes, state["scalars"], state["vector"]);
  };
  std::vector<Part> parts;
  parts.push_back({"memory", addressing_.mode == model::Mode::kLds, reaches(~lds_lanes_)});
  if (lds_lanes_ != 0) parts.push_back({"lds", true, reaches(lds_lanes_)});
  return parts;
}

}  // namespace gpusim::hwcheck::amdgcn
