#include "hwcheck/litmus/stages.h"

#include <fmt/core.h>

namespace gpusim::hwcheck::litmus {
namespace {

// NOLINTBEGIN(performance-inefficient-string-concatenation): a test reads best as a sum of steps.

using Text = std::string;
using Stages = std::vector<Stage>;

struct Way {
  const char* name;
  Text code;
};

struct Site {
  const char* name;
  Tile tile;
  bool partner_is_peer;
};

constexpr unsigned kLoads = 16;               // Of 16 bytes in each lane, which makes a whole tile.
constexpr const char* kZeros = "0x02020202";  // No bit of it is among the ones.
constexpr const char* kOnes = "0x01010101";
constexpr const char* kSyncLanes = "bar.warp.sync -1;\n";

// All lanes use the same banks, so that the loads are slow. The last reads the tile's first bytes,
// which a writer reaches first.
Text load_tile(Tile tile) {
  Text text = tile == Tile::kGlobal ? "mad.wide.u32 %a, %lane, 256, %tile;\n"
              : tile == Tile::kOwn  ? "mov.u32 %t, tile;\nmad.lo.u32 %t, %lane, 256, %t;\n"
                                    : "mad.lo.u32 %t, %lane, 256, %near;\n";
  const Text space = tile == Tile::kGlobal ? "global"
                     : tile == Tile::kOwn  ? "shared"
                                           : "shared::cluster";
  for (unsigned i = kLoads; i-- > 0;) {
    text +=
        fmt::format("ld.{}.v4.u32 {{%v{}, %v{}, %v{}, %v{}}}, [{}+{}];\n", space, 4 * i, 4 * i + 1,
                    4 * i + 2, 4 * i + 3, tile == Tile::kGlobal ? "%a" : "%t", 16 * i);
  }
  return text;
}

Text compare_with(const char* value) {
  Text text;
  for (unsigned i = 0; i < 4 * kLoads; ++i)
    text += fmt::format("lop3.b32 %wrong, %wrong, %v{}, {}, 0xF6;\n", i, value);
  return text;
}

// The right value comes from a volatile load, or ptxas would compare sooner, and wait for the tile.
Text judge(const char* value) {
  return fmt::format("ld.volatile.shared.u32 %u, [spare];\nand.b32 %u, %u, {};\n", value) +
         compare_with("%u") + "bra judged;\n";
}

// A store of something that all the loads went into.
Text use_loads() {
  return compare_with("0") +
         "mov.u32 %u, notes;\nmad.lo.u32 %u, %thread, 4, %u;\nst.shared.u32 [%u], %wrong;\n";
}

// By one warp, or by the whole group.
Text store_tile(unsigned threads) {
  Text text = fmt::format("mad.wide.u32 %a, {}, 16, %tile;\n", threads == 32 ? "%lane" : "%thread");
  for (unsigned at = 0; at < kStageBytes; at += 16 * threads)
    text += fmt::format("st.v4.u32 [%a+{0}], {{{1}, {1}, {1}, {1}}};\n", at, kOnes);
  return text;
}

Text copy_to(Tile tile) {
  if (tile != Tile::kGlobal) {
    return fmt::format(
        "@%leader cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%near], "
        "[%source], {}, [%full];\n",
        kStageBytes);
  }
  return fmt::format(
      "@%leader cp.async.bulk.global.shared::cta.bulk_group [%tile], [spare], {};\n"
      "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n",
      kStageBytes);
}

Text cp_async_tile() {
  Text text = "mov.u32 %t, tile;\nmad.lo.u32 %t, %thread, 16, %t;\n";
  for (unsigned at = kStageBytes; at != 0;)
    text += fmt::format("cp.async.cg.shared.global [%t+{}], [%source], 16;\n", at -= 2048);
  return text;
}

Text arrive(const Site& site, const char* ordering) {
  return fmt::format(
      "@%leader mbarrier.arrive{}.{};\n", ordering,
      site.partner_is_peer ? "shared::cluster.b64 _, [%signal]" : "shared.b64 _, [signal]");
}

Text wait_on(const char* barrier, const char* ordering = "") {
  return fmt::format(
      "{{\nagain:\nmbarrier.try_wait.parity{}.shared.b64 %p, [{}], %parity;\n@!%p bra again;\n}}\n",
      ordering, barrier);
}

Text only_if(const char* predicate, const Text& code) {
  return fmt::format("{{\n@!{} bra skip;\n{}skip:\n}}\n", predicate, code);
}

Text pause() {
  return "{\nmov.u32 %n, %delay;\nagain:\nmad.lo.u32 %sink, %sink, %sink, %n;\nsub.u32 %n, %n, 1;\n"
         "setp.ge.s32 %p, %n, 0;\n@%p bra again;\n}\n";
}

// Each warp of the group sets a flag of its own, and the partner polls all four.
Text set_flag() {
  return "mad.wide.u32 %b, %warp, 128, %flag;\n@%leader st.relaxed.gpu.global.u32 [%b], %next;\n";
}
Text poll_flags() {
  return "{\nand.b32 %u, %lane, 3;\nmad.wide.u32 %b, %u, 128, %flag;\nagain:\n"
         "ld.relaxed.gpu.global.u32 %u, [%b];\nsetp.ne.u32 %p, %u, %next;\n"
         "vote.sync.any.pred %p, %p, -1;\n@%p bra again;\n}\n";
}

// Each of the results %d is the sum of 32 bytes from the start of `variable`.
Text product_of(const char* variable) {
  return fmt::format(
      "mov.u32 %t, {};\nbfe.u32 %t, %t, 4, 14;\ncvt.u64.u32 %b, %t;\nor.b64 %b, %b, 0x80000;\n"
      "mov.u32 %u, {};\nwgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {{%d0, %d1, %d2, %d3}}, "
      "{{%u, %u, %u, %u}}, %b, 0;\n"
      "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n",
      variable, kOnes);
}

std::vector<Way> meetings() {
  return {{"shfl", "shfl.sync.bfly.b32 %sink, %sink, 1, 31, -1;\n"},
          {"vote", "setp.gt.u32 %p, %sink, %thread;\nvote.sync.ballot.b32 %sink, %p, -1;\n"},
          {"wgmma.wait_group",
           "wgmma.fence.sync.aligned;\nwgmma.commit_group.sync.aligned;\n"
           "wgmma.wait_group.sync.aligned 0;\n"}};
}

void add(Stages& stages, const char* shape, const Text& way, const Site& site, const Text& group,
         const Text& partner) {
  stages.push_back({shape, way + ", " + site.name, site.tile, group, partner, site.partner_is_peer,
                    partner.find("complete_tx") != Text::npos});
}

constexpr Site kInBlock{"own tile", Tile::kOwn, false};
constexpr Site kFromPeer{"own tile, peer", Tile::kOwn, true};
constexpr Site kAtPeer{"peer's tile, peer", Tile::kPeer, true};
constexpr Site kGlobalAtPeer{"global, peer", Tile::kGlobal, true};

// The group reads the tile and frees it, and the partner refills it with a bulk copy.
void add_refills(Stages& stages) {
  for (const Site& site : {kInBlock, kFromPeer, Site{"peer's tile", Tile::kPeer, false}, kAtPeer,
                           Site{"global", Tile::kGlobal, false}, kGlobalAtPeer}) {
    const Text load = load_tile(site.tile);
    const Text copy = copy_to(site.tile);
    const auto refill = [&](const char* way, const Text& group, const Text& wait) {
      add(stages, "refill", way, site, group + judge(kZeros), wait + copy);
    };
    const Text fence = site.tile == Tile::kGlobal ? "fence.proxy.async.global;\n"
                       : site.tile == Tile::kOwn  ? "fence.proxy.async.shared::cta;\n"
                                                  : "fence.proxy.async.shared::cluster;\n";
    const Text free = kSyncLanes + arrive(site, "");
    const Text wait = wait_on("signal");
    const Text free_wide = kSyncLanes + arrive(site, ".release.cluster");
    const Text wait_wide = wait_on("signal", ".acquire.cluster");
    refill("control", free + load, wait);
    refill("relaxed", load + kSyncLanes + arrive(site, ".relaxed.cluster"), wait);
    refill("release.cta", load + free, wait);
    refill("release.cluster", load + free_wide, wait_wide);
    refill("fence.cta", load + "fence.acq_rel.cta;\n" + free, wait);
    refill("used", load + use_loads() + free, wait);
    refill("reader fences", load + fence + free, wait);
    refill("issuer fences", load + free, wait + fence);
    if (site.partner_is_peer) {
      refill("relaxed barrier", load + "barrier.cluster.arrive.relaxed;\n",
             "barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;\n");
    } else {
      const Text barrier = "bar.sync 1, 160;\n";
      refill("bar.sync", load + barrier, barrier);
      refill("bar.sync, issuer fences", load + barrier, barrier + fence);
    }
  }
}

// What else may finish the loads of a block's own tile before it is freed.
void add_finishers(Stages& stages) {
  const Text load = load_tile(Tile::kOwn);
  const Text later_load =
      "ld.volatile.shared.u32 %u, [spare];\nmov.u32 %n, notes;\nmad.lo.u32 %n, %thread, 4, %n;\n"
      "st.shared.u32 [%n], %u;\n";
  const Text one_load =
      "mov.u32 %t, tile;\nmad.lo.u32 %t, %thread, 4, %t;\nld.shared.u32 %v0, [%t];\n";
  const Text judge_one =
      "ld.volatile.shared.u32 %u, [spare];\nand.b32 %wrong, %v0, %u;\nbra judged;\n";
  for (const Site& site : {kInBlock, kFromPeer}) {
    const Text free = kSyncLanes + arrive(site, "");
    const auto refill = [&](const char* way, const Text& group) {
      add(stages, "refill", way, site, group, wait_on("signal") + copy_to(Tile::kOwn));
    };
    refill("one load", pause() + one_load + free + judge_one);
    refill("computed with", load + compare_with("0") + free + "bra judged;\n");
    refill("later load used", load + later_load + free + judge(kZeros));
    const Text product = product_of("spare") + "add.u32 %sink, %sink, %d0;\n";
    refill("wgmma wait", load + product + free + judge(kZeros));
    refill("one load, wgmma wait, few conflicts", pause() + one_load + product + free + judge_one);
    stages.back().conflicts = 2;
  }
}

// The group reads what a copy brings.
void add_receipts(Stages& stages) {
  const Text read = load_tile(Tile::kOwn);
  for (const Site& site : {kInBlock, kFromPeer}) {
    const auto receive = [&](const Text& way, const Text& group) {
      add(stages, "receive", way, site, group + judge(kOnes), copy_to(Tile::kOwn));
    };
    receive("control", read + wait_on("full"));
    receive("relaxed wait", wait_on("full", ".relaxed.cta") + read);
    for (const Way& meeting : meetings())
      receive(Text("one lane waits, ") + meeting.name,
              only_if("%leader", wait_on("full")) + meeting.code + read);
  }
  const Text pass_on = kSyncLanes + arrive(kInBlock, ".relaxed.cta");
  const Text partner = wait_on("signal", ".relaxed.cta") + read + judge(kOnes);
  const Text wait = "cp.async.wait_all;\n";
  add(stages, "receive", "cp.async, control", kInBlock, cp_async_tile() + pass_on + wait, partner);
  add(stages, "receive", "cp.async, relaxed", kInBlock, cp_async_tile() + wait + pass_on, partner);
}

// The group copies the tile with cp.async, and multiplies it with no proxy fence.
void add_products(Stages& stages) {
  const Text product =
      "bar.sync 1, 128;\n" + product_of("tile") +
      "add.u32 %t, %d0, %d1;\nsub.u32 %wrong, %t, 64;\ncp.async.wait_all;\nbra judged;\n";
  const Text on_mbarrier = "cp.async.mbarrier.arrive.shared.b64 [signal];\n" + Text(kSyncLanes) +
                           arrive(kInBlock, "") + wait_on("signal");
  for (const Way& way : {Way{"control", ""}, Way{"wait_all", "cp.async.wait_all;\n"},
                         Way{"mbarrier", on_mbarrier}}) {
    add(stages, "cp.async+wgmma", way.name, kInBlock, cp_async_tile() + way.code + product, "");
  }
}

// The odd lanes are late, and lane 0 alone signals for its warp.
void add_meetings(Stages& stages) {
  const Text late = only_if("%odd", pause());
  const Text wait = wait_on("signal", ".acquire.cluster");
  for (const Site& site : {kInBlock, kAtPeer, kGlobalAtPeer}) {
    const Text signal = arrive(site, site.partner_is_peer ? ".release.cluster" : "");
    const Text load = late + load_tile(site.tile);
    const Text store = late + store_tile(128);
    const auto both = [&](const char* way, const Text& before, const Text& after) {
      add(stages, "one lane frees", way, site, before + load + after + judge(kZeros),
          wait + store_tile(32));
      add(stages, "one lane posts", way, site, before + store + after,
          wait + load_tile(site.tile) + judge(kOnes));
    };
    both("control", signal, "");
    for (const Way& meeting : meetings()) both(meeting.name, "", meeting.code + signal);
  }
  add(stages, "one lane posts", "relaxed", kAtPeer,
      store_tile(128) + kSyncLanes + arrive(kAtPeer, ".relaxed.cluster"),
      wait + load_tile(Tile::kOwn) + judge(kOnes));
  // Nothing but the meeting stands between a lane's store and its neighbour's load.
  for (const Way& meeting : {meetings().front(), Way{"bar.warp.sync", kSyncLanes}}) {
    add(stages, "neighbours", meeting.name, kInBlock,
        "mov.u32 %t, tile;\nmad.lo.u32 %t, %thread, 8, %t;\nld.global.u32 %u, [%source];\n"
        "st.shared.u32 [%t], %u;\n" +
            meeting.code +
            "ld.shared.u32 %v0, [%t+8];\nsetp.eq.u32 %p, %lane, 31;\n"
            "selp.u32 %v0, %u, %v0, %p;\nsub.u32 %wrong, %v0, %u;\nbra judged;\n",
        "");
  }
}

// Relaxed flags in global memory stand between two blocks.
void add_flags(Stages& stages) {
  const Site& site = kGlobalAtPeer;
  const Text load = load_tile(site.tile);
  const Text signal = "bar.sync 1, 128;\n" + set_flag();
  const Text overwrite = poll_flags() + store_tile(32);
  add(stages, "in place", "control", site, signal + pause() + load + judge(kZeros), overwrite);
  add(stages, "in place", "not used", site, load + set_flag() + judge(kZeros), overwrite);
  add(stages, "in place", "used", site, load + use_loads() + signal + "bra judged;\n", overwrite);

  const Text store = pause() + "mad.wide.u32 %a, %thread, 64, %tile;\nst.global.u32 [%a], 1;\n";
  const Text barrier = "bar.sync 1, 128;\n";
  const Text fence = "fence.acq_rel.gpu;\n";
  const auto post = [&](const char* way, const Text& order, const Text& load) {
    // A load of the next word leaves the old value in the partner's cache.
    add(stages, "post", way, site, store + order + set_flag(),
        "mad.wide.u32 %a, %lane, 256, %tile;\nld.global.u32 %u, [%a+8];\n"
        "add.u32 %sink, %sink, %u;\n" +
            poll_flags() + load + ".u32 %u, [%a];\nsub.u32 %wrong, %u, 1;\nbra judged;\n");
  };
  post("no acquire", barrier + fence, "ld.global");
  post("no acquire, ld.cg", barrier + fence, "ld.global.cg");
  post("no release", barrier, fence + "ld.global");
  post("fence, then barrier", fence + barrier, fence + "ld.global");
}

// Two arrivals at another block, whose warp waits for the second and then tests the first.
void add_arrivals(Stages& stages) {
  const Text first =
      "mov.u32 %u, extra;\nmapa.shared::cluster.u32 %u, %u, 1;\n"
      "@%leader mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%u];\n";
  const Text second = arrive(kAtPeer, ".relaxed.cluster");
  const Text barrier = "barrier.cluster.arrive.relaxed;\n";
  const Text test =
      "mbarrier.test_wait.parity.shared.b64 %p, [extra], %parity;\nselp.u32 %wrong, 0, 1, %p;\n" +
      wait_on("extra") + "bra judged;\n";
  const Text busy = store_tile(128);
  add(stages, "two arrivals", "control", kAtPeer, second + busy + first, wait_on("signal") + test);
  stages.back().is_excused = true;
  add(stages, "two arrivals", "mbarrier", kAtPeer, busy + first + second, wait_on("signal") + test);
  add(stages, "two arrivals", "relaxed barrier", kAtPeer, busy + first + barrier,
      barrier + "barrier.cluster.wait;\n" + test);
  stages.back().is_excused = true;
}

// NOLINTEND(performance-inefficient-string-concatenation)

}  // namespace

std::vector<Stage> all_stages() {
  Stages stages;
  add_refills(stages);
  add_finishers(stages);
  add_receipts(stages);
  add_products(stages);
  add_meetings(stages);
  add_flags(stages);
  add_arrivals(stages);
  return stages;
}

}  // namespace gpusim::hwcheck::litmus
