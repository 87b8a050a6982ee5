// Copies that each lane aims: gfx9's direct loads into LDS, and gfx1250's asynchronous copies.
#include <bit>

#include "hwcheck/families/amd/barrier.h"
#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "hwcheck/fuzz/edges.h"
#include "ref/amd/atomic.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

/// Each lane has a slot in LDS, after the lead.
struct LdsSlots {
  LdsSlots(Chip chip, unsigned copied)
      : bytes(std::bit_ceil(std::max(copied, 4U))), count(lanes_of(chip) + 4) {}

  /// The sources disagree on whether a load of 1 or 12 bytes clears the rest of its slot. That
  /// makes no difference where the LDS starts as zeros.
  Array array(bool rest_is_open, Output output) const {
    return {"lds", DType::kU32, (kLdsLead + count * bytes) / 4, rest_is_open ? kZeros : kNoise,
            output};
  }

  unsigned bytes;
  unsigned count;
};

class AsyncProbe {
 public:
  AsyncProbe(Chip chip, const Mnemonic& op, unsigned blocks)
      : chip_(chip), loads_(op.has("load")), bytes_(payload_of(op).bytes), blocks_(blocks) {}

  Probe write(Dice& dice, const Mnemonic& op);

 private:
  void draw(Dice& dice, Case& drawn) const;
  void model_block(State& state, unsigned block, bool receives) const;

  Chip chip_;
  bool loads_;
  unsigned bytes_;
  unsigned blocks_;
  std::shared_ptr<const Window> window_;
  std::shared_ptr<const CopyBarrier> barrier_;
};

Probe AsyncProbe::write(Dice& dice, const Mnemonic& op) {
  Wave wave(chip_, blocks_);
  window_ =
      open_window(wave, dice, op, {Access::kCopy, bytes_, kNoise, loads_ ? kIgnored : kExact});
  wave.lds(LdsSlots(chip_, bytes_).array(loads_ && bytes_ == 1, kExact));
  const std::string in_lds = wave.vector_operand("in_lds", 2)[0].name();
  barrier_ = std::make_shared<CopyBarrier>(wave, loads_ && dice.one_in(3));
  const Range mask = wave.scalar_operand("mask", 1);
  wave.emit("s_mov_b32 m0, {}", mask.name());
  wave.leave_unless_in(mask);
  window_->issue(wave, op, loads_ ? in_lds : "", loads_ ? "" : in_lds);
  if (barrier_->is_polled()) {
    wave.set_exec(1);
    wave.emit("ds_atomic_async_barrier_arrive_b64 {}", barrier_->address());
  }
  barrier_->await(wave);
  return wave.finish([self = *this](Dice& dice, Case& drawn) { self.draw(dice, drawn); });
}

void AsyncProbe::draw(Dice& dice, Case& drawn) const {
  constexpr unsigned kBeyondLds = 0x7000'0000;
  draw_exec(dice, chip_, drawn);
  window_->aim(dice, drawn, loads_ ? dice.pick({1U, 1U, 3U}) : 1);
  barrier_->draw(dice, drawn);
  const LdsSlots lds(chip_, bytes_);
  const std::vector<unsigned> slots =
      slot_offsets(dice, lanes_of(chip_), lds.count, lds.bytes, loads_ ? 1 : dice.pick({1U, 3U}));
  const model::Exec dropped = loads_ && dice.one_in(4) ? dice.bits() : 0;
  const ref::Place in_lds{drawn["in_lds"]};
  for (unsigned lane = 0; lane < slots.size(); ++lane) {
    const std::int64_t target = model::is_on(dropped, lane) ? kBeyondLds : kLdsLead + slots[lane];
    in_lds.set(ref::kB64, lane, target - window_->immediate());
  }
  const unsigned mask = blocks_ == 1 ? 0 : dice.between(1, (1 << blocks_) - 1);
  drawn.set("mask", {mask});
  drawn.model = [this, mask](State& state) {
    for (unsigned block = 0; block < blocks_; ++block) {
      model_block(state, block, mask == 0 || model::is_on(mask, block));
    }
  };
}

void AsyncProbe::model_block(State& state, unsigned block, bool receives) const {
  const ref::Place cell = barrier_->model_setup(state, block);
  if (!receives) return;
  const model::Reaches in_memory = window_->parts(state, exec_of(state))[0].reaches;
  const model::Reaches in_lds =
      model::reach({chip_, model::Mode::kLds, bytes_, window_->immediate()}, exec_of(state),
                   state["scalars"], state["in_lds"]);
  if (loads_) model::copy({state["memory"]}, in_memory, state.of("lds", block), in_lds);
  if (!loads_) model::copy(state.of("lds", block), in_lds, {state["memory"]}, in_memory);
  if (barrier_->is_polled()) model::arrive(cell, 1);
  barrier_->model_await(state, block);
}

}  // namespace

Probe direct_load(Dice& dice, Chip chip, const Mnemonic& op) {
  const model::Payload payload = payload_of(op);
  const LdsSlots lds(chip, payload.bytes);
  Wave wave(chip);
  const auto window = open_window(wave, dice, op, {Access::kCopy, payload.bytes});
  wave.lds(lds.array(payload.bytes == 12, kExact));
  wave.emit("s_mov_b32 m0, {}", wave.scalar_operand("base", 1).name());
  window->issue(wave, op, "", "", op.has("buffer") ? " lds" : "");
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    window->aim(dice, drawn, dice.pick({1U, 1U, 3U}));
    const std::int64_t start = kLdsLead + lds.bytes * dice.between(0, lds.count - lanes_of(chip));
    drawn.set("base", {start - window->immediate()});
    drawn.model = [=](State& state) {
      load_to_lds(payload, state["memory"], window->parts(state, exec_of(state))[0].reaches,
                  state.of("lds", 0) + start);
    };
  });
}

Probe async_copy(Dice& dice, Chip chip, const Mnemonic& op) {
  return AsyncProbe(chip, op, 1).write(dice, op);
}

Probe async_multicast(Dice& dice, Chip chip, const Mnemonic& op) {
  return AsyncProbe(chip, op, dice.pick({2U, 4U})).write(dice, op);
}

}  // namespace gpusim::hwcheck::amdgcn
