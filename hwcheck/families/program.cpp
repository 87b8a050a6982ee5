// Random race-free programs that pass tiles between registers, shared memory and global memory by
// every means there is. Each case has code of its own, which all its blocks run.
#include <array>

#include "hwcheck/families/families.h"
#include "hwcheck/families/hazards.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/families/tensor_shapes.h"
#include "ref/async_copy.h"
#include "ref/matrix.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::kU32;

constexpr unsigned kProgramThreads = 64;
constexpr unsigned kProgramWords = 4;  ///< In each thread's registers, and in its share of a tile.
constexpr unsigned kShare = 4 * kProgramWords;
constexpr unsigned kTileBytes = kProgramThreads * kShare;
constexpr unsigned kTiles = 3;  ///< For each block, in shared memory and again in global memory.
constexpr ref::Reduction kSum{ref::Op::kAdd, kU32};
constexpr std::string_view kCompleteTx = "mbarrier::complete_tx::bytes";

struct Tile {
  bool is_global = false;
  unsigned index = 0;

  unsigned slot() const { return is_global * kTiles + index; }
  std::string_view space() const { return is_global ? "global" : "shared"; }
  std::string address() const {
    return fmt::format("{} + {}", is_global ? "%own" : "stage", index * kTileBytes);
  }
  /// The share of the thread whose index differs from this one's by `mask`.
  std::string share(unsigned mask) const {
    return fmt::format("{} + $((tid ^ {}) * {})", address(), mask, kShare);
  }
  ref::Place in(State& state, unsigned block) const {
    return {state[is_global ? "data" : "stage"], (block * kTiles + index) * kTileBytes};
  }
};

class Program {
 public:
  Program(Dice& dice, unsigned blocks) : dice_(dice), blocks_(blocks), hazards_(blocks) {
    const unsigned row_bytes = dice.pick({128U, 64U, 32U});
    map_ = {.element = 2,
            .rank = 2,
            .dims = {row_bytes / 4, blocks * kTiles * kTileBytes / row_bytes},
            .strides = {row_bytes},
            .box = {row_bytes / 4, kTileBytes / row_bytes},
            .element_strides = {1, 1},
            .swizzle = dice.pick({0U, row_bytes})};
  }

  void write(Case& drawn) {
    static constexpr std::array kSteps{
        &Program::load,        &Program::store,        &Program::update,
        &Program::copy_async,  &Program::load_bulk,    &Program::store_bulk,
        &Program::load_tensor, &Program::store_tensor, &Program::move_matrices,
        &Program::transpose,   &Program::multiply,     &Program::send_to_peer,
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

 private:
  using Effect = std::function<void(State&, unsigned block)>;

  Tile shared_tile() { return {false, static_cast<unsigned>(dice_.below(kTiles))}; }
  Tile global_tile() { return {true, static_cast<unsigned>(dice_.below(kTiles))}; }
  Tile any_tile() { return dice_.one_in(2) ? global_tile() : shared_tile(); }

  template <class... Args>
  void emit(fmt::format_string<Args...> line, Args&&... args) {
    code_ += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  /// `effect` gets a thread's registers, the start of `tile` in its block, and its index there.
  void for_each_thread(Tile tile,
                       const std::function<void(ref::Place, ref::Place, unsigned)>& effect) {
    effects_.emplace_back([=](State& state, unsigned block) {
      for (unsigned tid = 0; tid < kProgramThreads; ++tid) {
        effect(state.of("r", block * kProgramThreads + tid), tile.in(state, block), tid);
      }
    });
  }

  void load() {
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

  void store() {
    const Tile tile = any_tile();
    const unsigned mask = dice_.below(kProgramThreads);
    code_ += hazards_.prepare({.writes = {tile.slot()}});
    emit("st.{}.v4.b32 [{}], {{%r0, %r1, %r2, %r3}};", tile.space(), tile.share(mask));
    for_each_thread(tile, [=](ref::Place registers, ref::Place start, unsigned tid) {
      ref::store(kU32, kProgramWords, start + (tid ^ mask) * kShare, kU32, registers);
    });
  }

  void update() {
    const Tile tile = any_tile();
    const unsigned words = dice_.between(1, kProgramThreads);
    code_ += hazards_.prepare({.writes = {tile.slot()}});
    emit("red.{}.add.u32 [{} + $(tid % {} * 4)], %r0;", tile.space(), tile.address(), words);
    for_each_thread(tile, [=](ref::Place registers, ref::Place start, unsigned tid) {
      ref::bulk_copy(start + tid % words * 4, registers, 4, kSum);
    });
  }

  /// Returns the wait for the group that is committed next.
  std::function<std::string()> group_wait(std::string_view wait, unsigned& committed) {
    return [wait, &committed, own = committed] {
      return fmt::format("{} {};", wait, committed - own - 1);
    };
  }

  void copy_async() {
    const Tile from = global_tile();
    const Tile to = shared_tile();
    const unsigned mask = dice_.below(kProgramThreads);
    const unsigned kept = kShare - dice_.between(0, kShare);
    code_ +=
        hazards_.prepare({{from.slot()}, {to.slot()}}, group_wait("cp.async.wait_group", groups_));
    emit("cp.async.cg.shared.global [{}], [{}], 16, {}; cp.async.commit_group;", to.share(mask),
         from.share(0), kept);
    ++groups_;
    effects_.emplace_back([=](State& state, unsigned block) {
      for (unsigned tid = 0; tid < kProgramThreads; ++tid) {
        ref::cp_async(to.in(state, block) + (tid ^ mask) * kShare,
                      from.in(state, block) + tid * kShare, kShare, kept);
      }
    });
  }

  /// Makes each block expect a tile, and returns the mbarrier that is to be told.
  std::string expect_tile(Tile from, Tile to) {
    std::string mbarrier = fmt::format("full + {}", 8 * to.index);
    const unsigned parity = phases_.at(to.index)++ % 2;
    code_ +=
        hazards_.prepare({{from.slot()}, {to.slot()}}, [=] { return wait_code(mbarrier, parity); });
    emit("@%leader mbarrier.arrive.expect_tx.shared.b64 _, [{}], {};", mbarrier, kTileBytes);
    return mbarrier;
  }

  void load_bulk() {
    const Tile from = global_tile();
    const Tile to = shared_tile();
    emit("@%leader cp.async.bulk.shared::cta.global.{} [{}], [{}], {}, [{}];", kCompleteTx,
         to.address(), from.address(), kTileBytes, expect_tile(from, to));
    effects_.emplace_back([=](State& state, unsigned block) {
      ref::bulk_copy(to.in(state, block), from.in(state, block), kTileBytes, std::nullopt);
    });
  }

  void multicast() {
    const Tile from = global_tile();
    const Tile to = shared_tile();
    emit(
        "@$(tid + block % 2 == 0) cp.async.bulk.shared::cluster.global.{}.multicast::cluster [{}], "
        "[{}], {}, [{}], 3;",
        kCompleteTx, to.address(), from.address(), kTileBytes, expect_tile(from, to));
    effects_.emplace_back([=](State& state, unsigned block) {
      ref::bulk_copy(to.in(state, block), from.in(state, 0), kTileBytes, std::nullopt);
    });
  }

  void send_to_peer() {
    const Tile from = shared_tile();
    const Tile to{false, (from.index + 1) % kTiles};
    expect_tile(from, to);
    // The sender learns that its tile has been read only from the barrier after the peer's wait.
    emit(
        "@%leader cp.async.bulk.shared::cluster.shared::cta.{} [%peer_stage + {}], [{}], {}, "
        "[%peer_full + {}];",
        kCompleteTx, to.index * kTileBytes, from.address(), kTileBytes, 8 * to.index);
    effects_.emplace_back([=](State& state, unsigned block) {
      ref::bulk_copy(to.in(state, block ^ 1), from.in(state, block), kTileBytes, std::nullopt);
    });
  }

  std::string coordinates(Tile tile) const {
    return fmt::format("{{0, $((block % {} * {} + {}) * {})}}", blocks_, kTiles, tile.index,
                       map_.box[1]);
  }

  static ref::TensorCopy tensor_copy(const ref::TensorMap& map, Tile global, Tile shared,
                                     unsigned block) {
    return {.map = map,
            .start = {0, (block * kTiles + global.index) * map.box[1]},
            .tile = (block * kTiles + shared.index) * kTileBytes};
  }

  void load_tensor() {
    const Tile from = global_tile();
    const Tile to = shared_tile();
    emit("@%leader cp.async.bulk.tensor.2d.shared::cta.global.{} [{}], [%map, {}], [{}];",
         kCompleteTx, to.address(), coordinates(from), expect_tile(from, to));
    effects_.emplace_back([=, map = map_](State& state, unsigned block) {
      ref::tensor_load(tensor_copy(map, from, to, block), state["data"], state["stage"]);
    });
  }

  /// `operands` follow an instruction that is a copy or, if it `adds`, a reduction.
  void emit_store(Tile from, Tile to, bool adds, const std::string& form,
                  const std::string& operands) {
    code_ += hazards_.prepare({{from.slot()}, {to.slot()}},
                              group_wait("cp.async.bulk.wait_group", bulk_groups_));
    emit("@%leader cp{}.async.bulk{} {}; cp.async.bulk.commit_group;", adds ? ".reduce" : "", form,
         operands);
    ++bulk_groups_;
  }

  void store_bulk() {
    const Tile from = shared_tile();
    const Tile to = global_tile();
    const bool adds = dice_.one_in(2);
    emit_store(from, to, adds,
               fmt::format(".global.shared::cta.bulk_group{}", adds ? ".add.u32" : ""),
               fmt::format("[{}], [{}], {}", to.address(), from.address(), kTileBytes));
    effects_.emplace_back([=](State& state, unsigned block) {
      ref::bulk_copy(to.in(state, block), from.in(state, block), kTileBytes,
                     adds ? std::optional(kSum) : std::nullopt);
    });
  }

  void store_tensor() {
    const Tile from = shared_tile();
    const Tile to = global_tile();
    const bool adds = dice_.one_in(2);
    emit_store(from, to, adds,
               fmt::format(".tensor.2d.global.shared::cta{}.bulk_group", adds ? ".add" : ""),
               fmt::format("[%map, {}], [{}]", coordinates(to), from.address()));
    effects_.emplace_back([=, map = map_](State& state, unsigned block) {
      ref::tensor_store(tensor_copy(map, to, from, block), state["data"], state["stage"],
                        adds ? std::optional(kSum.op) : std::nullopt);
    });
  }

  void move_matrices() {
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

  void for_each_warp(const std::function<void(State&, unsigned, ref::WarpRegisters&)>& effect) {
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

  void transpose() {
    emit("movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0;");
    for_each_warp([](State&, unsigned, ref::WarpRegisters& lanes) { ref::movmatrix(lanes); });
  }

  /// The reference model has no arithmetic.
  void multiply() {
    emit("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {0}, {0}, {{%r2, %r1}}, {0};",
         "{%r0, %r1, %r2, %r3}");
    is_modelled_ = false;
  }

  Dice& dice_;
  unsigned blocks_;
  Hazards hazards_;
  ref::TensorMap map_;
  std::string code_;
  std::vector<Effect> effects_;
  bool is_modelled_ = true;
  unsigned groups_ = 0;
  unsigned bulk_groups_ = 0;
  std::array<unsigned, kTiles> phases_{};
};

Probe programs(Dice& dice, const Mnemonic& /*op*/) {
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

Family program_family() { return {"program", {{{}, programs}}, 400}; }

}  // namespace gpusim::hwcheck
