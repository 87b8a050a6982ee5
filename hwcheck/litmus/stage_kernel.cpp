#include <fmt/core.h>

#include "hwcheck/litmus/stages.h"

namespace gpusim::hwcheck::litmus {
namespace {

// Each warp has one role in a round. A stage's parts can use:
//   %tile, %source     generic addresses of the tile, and of as many ones in global memory
//   %near, %full       the tile and its mbarrier, as shared::cluster addresses
//   %signal            the partner's mbarrier `signal`, likewise; it expects four arrivals
//   %flag              four words of global memory, 128 bytes apart, which start as 0
//   %parity, %next     the round's parity, and its number counted from 1
//   %delay             a small random number
//   %leader, %odd      true in lane 0, and in the odd lanes
// A part that judges the run calls `judged`, with %wrong not 0 in any lane that saw the wrong
// value. Other warps keep shared memory busy with bank conflicts, for a random time.
constexpr const char* kStageKernel = R"(.version 8.7
.target sm_90a
.address_size 64
.visible .entry stage(.param .u64 tiles, .param .u64 ones, .param .u64 tally, .param .u32 rounds,
                      .param .u32 seed) {{
.shared .align 128 .b8 tile[{bytes}];
.shared .align 128 .b8 spare[{bytes}];
.shared .align 16 .b8 notes[2048];
.shared .align 8 .b64 signal, full, extra;
.reg .pred %leader, %odd, %first, %p;
.reg .b32 %thread, %lane, %warp, %rank, %role, %round, %rounds, %parity, %next, %random, %delay;
.reg .b32 %near, %full, %signal, %wrong, %runs, %weak, %sink, %n, %t, %u, %v<64>, %d<4>;
.reg .b64 %tile, %global, %source, %flag, %a, %b;
mov.u32 %thread, %tid.x;
and.b32 %lane, %thread, 31;
shr.u32 %warp, %thread, 5;
mov.u32 %rank, %cluster_ctarank;
mad.lo.u32 %role, %rank, 16, %warp;
setp.eq.u32 %leader, %lane, 0;
setp.eq.u32 %first, %thread, 0;
and.b32 %t, %lane, 1;
setp.ne.u32 %odd, %t, 0;
ld.param.u64 %source, [ones];
ld.param.u64 %global, [tiles];
ld.param.u32 %rounds, [rounds];
ld.param.u32 %random, [seed];
mov.u32 %t, %clusterid.x;
mad.lo.u32 %random, %t, 0x9E3779B1, %random;
mad.wide.u32 %global, %t, {stride}, %global;
add.u64 %flag, %global, {bytes};
mov.u32 %t, tile;
mapa.shared::cluster.u32 %near, %t, {owner};
mov.u32 %t, full;
mapa.shared::cluster.u32 %full, %t, {owner};
mov.u32 %t, signal;
mapa.shared::cluster.u32 %signal, %t, {partner_rank};
{locate_tile}
@%first mbarrier.init.shared.b64 [signal], 4;
@%first mbarrier.init.shared.b64 [extra], 4;
@%first mbarrier.init.shared.b64 [full], 1;
@%first fence.mbarrier_init.release.cluster;
mov.u32 %round, 0;
mov.u32 %runs, 0;
mov.u32 %weak, 0;
mov.u32 %sink, 0;
round:
and.b32 %parity, %round, 1;
add.u32 %next, %round, 1;
mad.lo.u32 %random, %random, 0x2C9277B5, 0xAC564B05;
shr.u32 %delay, %random, 25;
shl.b32 %n, %thread, 4;
reset:
mov.u32 %t, spare;
add.u32 %t, %t, %n;
st.shared.v4.u32 [%t], {{0x01010101, 0x01010101, 0x01010101, 0x01010101}};
cvt.u64.u32 %a, %n;
add.u64 %a, %a, %tile;
setp.eq.u32 %p, %rank, {owner};
@%p st.v4.u32 [%a], {{0, 0, 0, 0}};
add.u32 %n, %n, {threads} * 16;
setp.lt.u32 %p, %n, {bytes};
@%p bra reset;
fence.proxy.async;
barrier.cluster.arrive;
barrier.cluster.wait;
mov.u32 %wrong, 0;
setp.lt.u32 %p, %role, 4;
@%p bra group;
setp.eq.u32 %p, %role, {partner_rank} * 16 + 4;
@%p bra partner;
{join_in}
setp.eq.u32 %p, %role, {owner} * 16 + 5;
@%p bra expecter;
setp.lt.u32 %p, %warp, 6;
@%p bra done;
bfe.u32 %n, %random, 18, 6;
mov.u32 %t, spare;
mad.lo.u32 %t, %lane, {conflicts} * 4, %t;
traffic:
setp.lt.u32 %p, %n, 32;
@%p bra done;
ld.volatile.shared.u32 %v0, [%t];
ld.volatile.shared.u32 %v1, [%t+4];
ld.volatile.shared.u32 %v2, [%t+8];
ld.volatile.shared.u32 %v3, [%t+12];
sub.u32 %n, %n, 1;
bra traffic;
expecter:
{expect}
bra done;
group:
{group}
bra done;
partner:
{partner}
bra done;
judged:
setp.ne.u32 %p, %wrong, 0;
vote.sync.any.pred %p, %p, -1;
@%p add.u32 %weak, %weak, 1;
add.u32 %runs, %runs, 1;
done:
{leave}
fence.proxy.async;
barrier.cluster.arrive;
barrier.cluster.wait;
mov.u32 %round, %next;
setp.lt.u32 %p, %round, %rounds;
@%p bra round;
ld.param.u64 %a, [tally];
@%leader red.global.add.u32 [%a], %runs;
@%leader red.global.add.u32 [%a+4], %weak;
setp.eq.u32 %p, %sink, 0x5EED5EED;
@%p red.global.add.u32 [%a], 1;
ret;
}}
)";

constexpr const char* kExpectTile = R"(@%leader mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
expected:
mbarrier.try_wait.parity.shared.b64 %p, [full], %parity;
@!%p bra expected;)";

}  // namespace

std::string kernel_text(const Stage& stage) {
  using fmt::arg;
  const unsigned owner = stage.tile == Tile::kPeer ? 1 : 0;
  const std::string locate_tile =
      stage.tile == Tile::kGlobal
          ? "mov.u64 %tile, %global;"
          : fmt::format("cvta.shared.u64 %tile, tile;\nmapa.u64 %tile, %tile, {};", owner);
  // Every warp must pass a cluster barrier that the group and the partner use.
  const bool all_meet = stage.group.find("barrier.cluster") != std::string::npos;
  return fmt::format(
      fmt::runtime(kStageKernel), arg("bytes", kStageBytes), arg("stride", kStageStride),
      arg("threads", kStageThreads), arg("conflicts", stage.conflicts), arg("owner", owner),
      arg("locate_tile", locate_tile), arg("partner_rank", stage.partner_is_peer ? 1 : 0),
      arg("group", stage.group), arg("partner", stage.partner),
      arg("join_in", all_meet ? "barrier.cluster.arrive.relaxed;" : ""),
      arg("leave", all_meet ? "setp.ne.u32 %p, %role, 20;\n@%p barrier.cluster.wait;" : ""),
      arg("expect", stage.copies_to_tile ? fmt::format(kExpectTile, kStageBytes) : ""));
}

}  // namespace gpusim::hwcheck::litmus
