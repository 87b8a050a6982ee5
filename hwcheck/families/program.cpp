#include "hwcheck/families/program.h"

#include "hwcheck/families/families.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/families/tensor_shapes.h"
#include "ref/async_copy.h"

namespace gpusim::hwcheck {
namespace program {

Program::Program(Dice& dice, unsigned blocks) : dice_(dice), blocks_(blocks), hazards_(blocks) {
  const unsigned row_bytes = dice.pick({128U, 64U, 32U});
  map_ = {.element = 2,
          .rank = 2,
          .dims = {row_bytes / 4, blocks * kTiles * kTileBytes / row_bytes},
          .strides = {row_bytes},
          .box = {row_bytes / 4, kTileBytes / row_bytes},
          .element_strides = {1, 1},
          .swizzle = dice.pick({0U, row_bytes})};
}

void Program::write(Case& drawn) {
  static constexpr std::array kSteps{
      &Program::load,          &Program::store,      &Program::update,      &Program::copy_async,
      &Program::load_bulk,     &Program::store_bulk, &Program::load_tensor, &Program::store_tensor,
      &Program::move_matrices, &Program::transpose,  &Program::multiply,    &Program::send_to_peer,
      &Program::multicast};
  constexpr std::size_t kClusterSteps = 2;
  // Ending on a choice, not on a count, lets the shrinker cut a program short anywhere.
  for (unsigned steps = 0; steps < 3 || (steps < 12 && dice_.below(8) != 0); ++steps) {
    (this->*kSteps[dice_.below(kSteps.size() - (blocks_ == 1 ? kClusterSteps : 0))])();
  }
  drawn.code = code_ + hazards_.finish();
  drawn.map = to_spec(map_);
  if (!is_modelled_) return;
  drawn.model = [effects = effects_, blocks = blocks_](State& state) {
    for (const Effect& effect : effects) {
      for (unsigned block = 0; block < blocks; ++block) effect(state, block);
    }
  };
}

void Program::for_each_thread(Tile tile,
                              const std::function<void(ref::Place, ref::Place, unsigned)>& effect) {
  effects_.emplace_back([=](State& state, unsigned block) {
    for (unsigned tid = 0; tid < kProgramThreads; ++tid) {
      effect(state.of("r", block * kProgramThreads + tid), tile.in(state, block), tid);
    }
  });
}

void Program::for_each_warp(
    const std::function<void(State&, unsigned, ref::WarpRegisters&)>& effect) {
  effects_.emplace_back([=](State& state, unsigned block) {
    std::vector<ref::Memory> all = state.lanes("r");
    for (unsigned first = block * kProgramThreads; first < (block + 1) * kProgramThreads;
         first += ref::kWarpSize) {
      ref::WarpRegisters lanes(all.begin() + first, all.begin() + first + ref::kWarpSize);
      effect(state, first, lanes);
      std::copy(lanes.begin(), lanes.end(), all.begin() + first);
    }
    state.set_lanes("r", all);
  });
}

void Program::load() {
  const Tile tile = any_tile();
  const unsigned mask = dice_.below(kProgramThreads);
  code_ += hazards_.prepare({.reads = {tile.slot()}});
  emit("ld.{}.v4.b32 {{%t0, %t1, %t2, %t3}}, [{}];", tile.space(), tile.share(mask));
  emit(
      "add.u32 %r0, %r0, %t0; add.u32 %r1, %r1, %t1; add.u32 %r2, %r2, %t2; add.u32 %r3, %r3, "
      "%t3;");
  for_each_thread(tile, [=](ref::Place registers, ref::Place start, unsigned tid) {
    ref::bulk_copy(registers, start + (tid ^ mask) * kShare, kShare, kSum);
  });
}

void Program::store() {
  const Tile tile = any_tile();
  const unsigned mask = dice_.below(kProgramThreads);
  code_ += hazards_.prepare({.writes = {tile.slot()}});
  emit("st.{}.v4.b32 [{}], {{%r0, %r1, %r2, %r3}};", tile.space(), tile.share(mask));
  for_each_thread(tile, [=](ref::Place registers, ref::Place start, unsigned tid) {
    ref::store(ref::kU32, kProgramWords, start + (tid ^ mask) * kShare, ref::kU32, registers);
  });
}

void Program::update() {
  const Tile tile = any_tile();
  const unsigned words = dice_.between(1, kProgramThreads);
  code_ += hazards_.prepare({.writes = {tile.slot()}});
  emit("red.{}.add.u32 [{} + $(tid % {} * 4)], %r0;", tile.space(), tile.address(), words);
  for_each_thread(tile, [=](ref::Place registers, ref::Place start, unsigned tid) {
    ref::bulk_copy(start + tid % words * 4, registers, 4, kSum);
  });
}

void Program::move_matrices() {
  const Tile tile = shared_tile();
  const unsigned mask = dice_.below(kProgramThreads);
  const bool stores = dice_.one_in(2);
  const bool transposes = dice_.one_in(2);
  const std::string form =
      fmt::format("sync.aligned.m8n8.x4{}.shared.b16", transposes ? ".trans" : "");
  code_ += hazards_.prepare(stores ? Hazards::Use{.writes = {tile.slot()}}
                                   : Hazards::Use{{tile.slot()}});
  if (stores) emit("stmatrix.{} [{}], {{%r0, %r1, %r2, %r3}};", form, tile.share(mask));
  if (!stores) emit("ldmatrix.{} {{%r0, %r1, %r2, %r3}}, [{}];", form, tile.share(mask));
  for_each_warp([=](State& state, unsigned first_thread, ref::WarpRegisters& lanes) {
    std::vector<unsigned> rows;
    for (unsigned thread = first_thread; thread < first_thread + ref::kWarpSize; ++thread) {
      rows.push_back(tile.in(state, thread / kProgramThreads).offset +
                     (thread % kProgramThreads ^ mask) * kShare);
    }
    (stores ? ref::stmatrix : ref::ldmatrix)(kProgramWords, transposes, state["stage"], rows,
                                             lanes);
  });
}

void Program::transpose() {
  emit("movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0;");
  for_each_warp([](State&, unsigned, ref::WarpRegisters& lanes) { ref::movmatrix(lanes); });
}

// The reference model has no arithmetic.
void Program::multiply() {
  emit("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {0}, {0}, {{%r2, %r1}}, {0};",
       "{%r0, %r1, %r2, %r3}");
  is_modelled_ = false;
}

namespace {

/// Each case has code of its own, which all its blocks run.
Probe make_probe(Dice& dice, const Mnemonic& /*op*/) {
  using enum Input;
  using enum Output;
  Probe probe(kProgramThreads, dice.pick({1U, 2U}));
  probe.shared({"stage", DType::kU32, kTiles * kTileBytes / 4, kNoise, kExact});
  probe.shared({"full", DType::kU64, kTiles, kZeros});
  probe.global({"data", DType::kU32, probe.blocks() * kTiles * kTileBytes / 4, kNoise, kExact});
  probe.tensor_map("data");
  probe.per_thread({"r", DType::kU32, kProgramWords, kNoise, kExact});
  watch_for_timeouts(probe);
  probe.emit("add.u64 %own, %data, $({} * {}); setp.eq.u32 %leader, $(tid), 0;", probe.rank(),
             kTiles * kTileBytes);
  if (probe.blocks() > 1) {
    for (const std::string_view name : {"stage", "full"}) {
      probe.emit(
          "mov.u32 %peer_{0}, {0}; mapa.shared::cluster.u32 %peer_{0}, %peer_{0}, $(block % 2 ^ "
          "1);",
          name);
    }
  }
  probe.emit("@$(tid < {}) mbarrier.init.shared.b64 [full + $(tid * 8)], 1; fence.proxy.async;",
             kTiles);
  synchronize(probe);
  probe.capacity = 32;
  probe.draw = [blocks = probe.blocks()](Dice& dice, Case& drawn) {
    Program(dice, blocks).write(drawn);
  };
  return probe;
}

}  // namespace
}  // namespace program

Family program_family() { return {"program", {{{}, program::make_probe}}, 400}; }

}  // namespace gpusim::hwcheck
