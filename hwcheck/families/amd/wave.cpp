#include "hwcheck/families/amd/wave.h"

#include <algorithm>

#include "hwcheck/fuzz/edges.h"
#include "sim/core/base/bytes.h"

namespace gpusim::hwcheck::amdgcn {

std::string_view arch_of(Chip chip) {
  return chip == Chip::kGfx942 ? "gfx942" : chip == Chip::kGfx950 ? "gfx950" : "gfx1250";
}

Wave::Wave(Chip chip, unsigned blocks) : chip_(chip), probe_(lanes_of(chip), blocks) {
  constexpr unsigned kMostThreads = 1 << 16;  // Of hand-written AMD code.
  probe_.arch = arch_of(chip);
  probe_.capacity = kMostThreads / probe_.threads();
  exec_ = scalar_operand("active", 2);
}

Range Wave::take(char file, unsigned count) {
  const unsigned alignment = file == 's' ? 4 : 2;
  const Range range{file, static_cast<unsigned>(round_up(taken_[file], alignment)), count};
  taken_[file] = range.end();
  return range;
}

void Wave::load(Range into, const std::string& array, const std::string& index) {
  const std::string address = fmt::format("{} + $(({}) * {})", array, index, 4 * into.count);
  for (unsigned done = 0; done < into.count;) {
    const unsigned count = std::bit_floor(std::min(into.count - done, 4U));
    const std::string width = !is_gfx9()  ? fmt::format("b{}", 32 * count)
                              : count > 1 ? fmt::format("dwordx{}", count)
                                          : "dword";
    const std::string part = slice(into, done, count).name();
    if (into.file == 's') emit("s_load_{} {}, {}, {}", width, part, address, 4 * done);
    if (into.file != 's')
      emit("global_load_{} {}, {}, off offset:{}", width, part, address, 4 * done);
    done += count;
  }
  wait();
}

Range Wave::registers(Array array, char file) {
  const Range range = take(file, array.count);
  array.home = Array::kPerThread;
  array.file = file;
  array.first_register = range.first;
  const std::string_view move = file == 's' ? "s_mov" : file == 'a' ? "v_accvgpr_write" : "v_mov";
  if (array.input == kZeros) {
    for (unsigned i = 0; i < range.count; ++i) emit("{}_b32 {}, 0", move, range[i].name());
  } else {
    load(range, array.name, fmt::format("block * {} + lane", lanes()));
  }
  probe_.declare(std::move(array));
  return range;
}

Range Wave::vector_operand(const std::string& name, unsigned count) {
  const Range range = take('v', count);
  probe_.declare({.name = name, .count = std::size_t{count} * lanes()});
  load(range, name, fmt::format("{} * {} + lane", probe_.case_index(), lanes()));
  return range;
}

Range Wave::scalar_operand(const std::string& name, unsigned count) {
  const Range range = take('s', count);
  probe_.declare({.name = name, .count = count});
  load(range, name, probe_.case_index());
  return range;
}

Range Wave::global(Array array) {
  const Range address = take('s', 2);
  emit("s_mov_b64 {}, {} + $({} * {} - {:#x})", address.name(), array.name, probe_.case_index(),
       4 * array.count, kOrigin);
  probe_.declare(std::move(array));
  return address;
}

void Wave::lds(Array array) {
  // Only a buffer that the code names is in LDS.
  emit("s_mov_b32 {}, {}", take('s', 1).name(), array.name);
  array.home = Array::kShared;
  probe_.declare(std::move(array));
}

void Wave::relocate(Range address, Range by) {
  if (address.file == 'v') {
    return emit("v_lshl_add_u64 {0}, {0}, 0, {1}", slice(address, 0, 2).name(), by.name());
  }
  emit("s_add_u32 {0}, {0}, {1}", address[0].name(), by[0].name());
  emit("s_addc_u32 {0}, {0}, {1}", address[1].name(), by[1].name());
}

void Wave::set_exec(model::Exec lanes) {
  emit("s_mov_b32 exec_lo, {:#x}", static_cast<std::uint32_t>(lanes));
  if (is_gfx9()) emit("s_mov_b32 exec_hi, {:#x}", lanes >> 32);
}

void Wave::wait() {
  emit("{}", spell("s_waitcnt vmcnt(0) lgkmcnt(0)",
                   "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0"));
}

void Wave::issue(const std::string& instruction) {
  emit("{}, {}", spell("s_mov_b64 exec", "s_mov_b32 exec_lo"),
       (is_gfx9() ? exec_ : exec_[0]).name());
  emit("{}", instruction);
}

void Wave::leave_unless_in(Range mask) {
  if (probe_.blocks() == 1) return;
  emit("s_bitcmp1_b32 {}, $({})", mask.name(), probe_.rank());
  emit("s_cbranch_scc1 RECEIVES\ns_endpgm\nRECEIVES:");
}

Probe Wave::finish(std::function<void(Dice&, Case&)> draw) {
  probe_.draw = std::move(draw);
  return std::move(probe_);
}

void draw_exec(Dice& dice, Chip chip, Case& drawn) {
  const std::vector<unsigned> mask = thread_mask(dice, lanes_of(chip));
  model::Exec exec = 0;
  for (unsigned lane = 0; lane < lanes_of(chip); ++lane) exec |= model::Exec{mask[lane]} << lane;
  drawn.idle = dice.one_in(64);
  set_exec(drawn, drawn.idle ? 0 : exec);
}

void set_exec(Case& drawn, model::Exec exec) {
  ref::Place{drawn["active"]}.set(ref::kB64, 0, exec);
}

model::Exec exec_of(State& state) { return ref::Place{state["active"]}.get(ref::kB64); }

model::Exec all_lanes(Chip chip) { return ~model::Exec{0} >> (64 - lanes_of(chip)); }

}  // namespace gpusim::hwcheck::amdgcn
