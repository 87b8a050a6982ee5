// LDS barriers: those that copies arrive at, and the instructions that arrive by themselves.
#include "hwcheck/families/amd/barrier.h"

#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "ref/amd/atomic.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

constexpr model::Field kCell{0, 64}, kCellAddress{64, 32};

void draw_cell(Dice& dice, ref::Place cell) {
  model::kPendingCount.set(cell, dice.one_in(8) ? dice.between(0, 0xFFFF) : dice.below(4));
  model::kPhase.set(cell, dice.below(8));
  model::kReloadCount.set(cell, dice.one_in(8) ? dice.between(0, 0xFFFF) : dice.below(4));
}

}  // namespace

CopyBarrier::CopyBarrier(Wave& wave, bool is_polled) : is_polled_(is_polled) {
  const Range given = wave.scalar_operand("barrier", 3);
  const Range copy = wave.take('v', 3);
  for (unsigned i = 0; i < 3; ++i) wave.emit("v_mov_b32 {}, {}", copy[i].name(), given[i].name());
  address_ = copy[2];
  wave.set_exec(1);
  wave.emit("ds_store_b64 {}, {}", address(), slice(copy, 0, 2).name());
  wave.wait();
  wave.set_exec(all_lanes(wave.chip()));
  if (is_polled) seen_ = wave.registers({.name = "seen", .input = kZeros, .output = kExact});
}

void CopyBarrier::await(Wave& wave) const {
  constexpr unsigned kMostPolls = 1 << 20;
  if (!is_polled_) return;
  wave.set_exec(all_lanes(wave.chip()));
  wave.emit(
      "s_mov_b32 {0}, {1}\n"
      "POLL: ds_load_b32 {2}, {3}\n"
      "s_wait_dscnt 0\n"
      "v_readfirstlane_b32 {4}, {2}\n"
      "s_lshr_b32 {4}, {4}, {5}\n"
      "s_cbranch_scc1 ARRIVED\n"
      "s_sub_u32 {0}, {0}, 1\n"
      "s_cbranch_scc0 POLL\n"
      "ARRIVED: ds_load_b32 {2}, $({6} + 4 * lane)",
      wave.take('s', 1).name(), kMostPolls, seen_.name(), address(), wave.take('s', 1).name(),
      model::kPhase.first, kLdsLead);
}

unsigned CopyBarrier::draw(Dice& dice, Case& drawn) const {
  const ref::Place given{drawn["barrier"]};
  draw_cell(dice, given);
  if (is_polled_) given.set(ref::kB32, 0, 0);
  kCellAddress.set(given, 8 * dice.below(kLdsLead / 8));
  return kCellAddress.get(given);
}

ref::Place CopyBarrier::model_setup(State& state, unsigned block) const {
  const ref::Place given{state["barrier"]};
  const ref::Place cell = state.of("lds", block) + kCellAddress.get(given);
  kCell.set(cell, kCell.get(given));
  return cell;
}

void CopyBarrier::model_await(State& state, unsigned block) const {
  if (!is_polled_) return;
  const unsigned lanes = lanes_of(Chip::kGfx1250);
  load(ref::kB32, lanes, state.of("lds", block) + kLdsLead, ref::kB32,
       state.of("seen", block * lanes));
}

Probe barrier_arrival(Dice& dice, Chip chip, const Mnemonic& op) {
  const bool returns = op.has("rtn");
  Wave wave(chip);
  const auto window = open_window(wave, dice, op, {Access::kAtomic, 8, kDrawn, kExact});
  const Range count = wave.registers({"count", DType::kU32, 2});
  const Range old = wave.registers({"old", DType::kU32, 2, kNoise, kExact});
  window->issue(wave, op, returns ? old.name() : "", returns ? count.name() : "");
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    // Single arrivals leave the same in any order.
    window->aim(dice, drawn, returns ? 1 : dice.pick({1U, 5U, 32U}));
    const model::Reaches reaches = window->parts(drawn, all_lanes(chip))[0].reaches;
    for (unsigned lane = 0; lane < reaches.size(); ++lane) {
      const ref::Place cell{drawn["memory"], reaches[lane]->offset};
      draw_cell(dice, cell);
      const auto completing = static_cast<std::int64_t>(model::kPendingCount.get(cell) + 1);
      drawn.of("count", lane).set(ref::kB32, 0, returns ? dice.between(1, completing) : 1);
    }
    drawn.model = [=](State& state) {
      for (unsigned lane = 0; lane < reaches.size(); ++lane) {
        if (!model::is_on(exec_of(state), lane)) continue;
        const ref::Place cell{state["memory"], reaches[lane]->offset};
        if (returns) kCell.set(state.of("old", lane), kCell.get(cell));
        model::arrive(cell, state.of("count", lane).get(ref::kB32));
      }
    };
  });
}

}  // namespace gpusim::hwcheck::amdgcn
