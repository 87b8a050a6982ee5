// The steps of a random program that copy asynchronously. Hazards emits their waits when due.
#include "hwcheck/families/program.h"
#include "hwcheck/families/sync.h"
#include "ref/async_copy.h"
#include "ref/tensor_copy.h"

namespace gpusim::hwcheck::program {
namespace {

constexpr std::string_view kCompleteTx = "mbarrier::complete_tx::bytes";

/// Returns the wait for the group that is committed next.
std::function<std::string()> group_wait(std::string_view wait, unsigned& committed) {
  return [wait, &committed, own = committed] {
    return fmt::format("{} {};", wait, committed - own - 1);
  };
}

ref::TensorCopy tensor_copy(const ref::TensorMap& map, Tile global, Tile shared, unsigned block) {
  return {.map = map,
          .start = {0, (block * kTiles + global.index) * map.box[1]},
          .tile = (block * kTiles + shared.index) * kTileBytes};
}

}  // namespace

void Program::copy_async() {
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

std::string Program::expect_tile(Tile from, Tile to) {
  std::string mbarrier = fmt::format("full + {}", 8 * to.index);
  const unsigned parity = phases_.at(to.index)++ % 2;
  code_ +=
      hazards_.prepare({{from.slot()}, {to.slot()}}, [=] { return wait_code(mbarrier, parity); });
  emit("@%leader mbarrier.arrive.expect_tx.shared.b64 _, [{}], {};", mbarrier, kTileBytes);
  return mbarrier;
}

void Program::load_bulk() {
  const Tile from = global_tile();
  const Tile to = shared_tile();
  emit("@%leader cp.async.bulk.shared::cta.global.{} [{}], [{}], {}, [{}];", kCompleteTx,
       to.address(), from.address(), kTileBytes, expect_tile(from, to));
  effects_.emplace_back([=](State& state, unsigned block) {
    ref::bulk_copy(to.in(state, block), from.in(state, block), kTileBytes, std::nullopt);
  });
}

void Program::multicast() {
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

void Program::send_to_peer() {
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

std::string Program::coordinates(Tile tile) const {
  return fmt::format("{{0, $((block % {} * {} + {}) * {})}}", blocks_, kTiles, tile.index,
                     map_.box[1]);
}

void Program::load_tensor() {
  const Tile from = global_tile();
  const Tile to = shared_tile();
  emit("@%leader cp.async.bulk.tensor.2d.shared::cta.global.{} [{}], [%map, {}], [{}];",
       kCompleteTx, to.address(), coordinates(from), expect_tile(from, to));
  effects_.emplace_back([=, map = map_](State& state, unsigned block) {
    ref::tensor_load(tensor_copy(map, from, to, block), state["data"], state["stage"]);
  });
}

void Program::emit_store(Tile from, Tile to, bool adds, const std::string& form,
                         const std::string& operands) {
  code_ += hazards_.prepare({{from.slot()}, {to.slot()}},
                            group_wait("cp.async.bulk.wait_group", bulk_groups_));
  emit("@%leader cp{}.async.bulk{} {}; cp.async.bulk.commit_group;", adds ? ".reduce" : "", form,
       operands);
  ++bulk_groups_;
}

void Program::store_bulk() {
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

void Program::store_tensor() {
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

}  // namespace gpusim::hwcheck::program
