// The rules beside the race check: non-coherent loads, mbarriers as data, a product's registers,
// bounds, and the fences that only the manual needs.
#include <fmt/format.h>

#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

void expect_lines(const Snippet& diff, const std::string& findings) {
  EXPECT_EQ(marked_lines(without_lines(diff, '+')), findings);
  EXPECT_EQ(marked_lines(without_lines(diff, '-')), "");
}

TEST(NoncoherentLoads, AreWrongAfterAWriteWhateverStandsBetween) {
  for (const char* load : {"ld.global.nc.u32", "ldu.global.u32"}) {
    expect_lines({.body = fmt::format(R"(
  @%first st.global.u32 [%in], 7;  // write
  fence.sc.gpu; bar.sync 0;
- {} %r1, [%in];  // load
+ ld.global.u32 %r1, [%in];
  @%first st.global.u32 [%out], %r1;  // use
)",
                                      load),
                  .block = {64}},
                 "noncoherent-load: load write use");
  }
}

TEST(NoncoherentLoads, MayMovePastABarrierToAnotherThreadsWrite) {
  expect_lines({.body = R"(
  mad.wide.u32 %rd0, %thread, 4, %in; xor.b64 %rd1, %rd0, 128;
- ld.global.nc.u32 %r1, [%rd1];  // load
+ ld.global.u32 %r1, [%rd1];
  bar.sync 0;
  st.global.u32 [%rd0], %r1;  // write
)",
                .block = {64}},
               "noncoherent-load: load write write");
}

TEST(NoncoherentLoads, AreHarmlessInPlaceOrIfTheValueIsDropped) {
  EXPECT_EQ(marked_lines({.body = R"(
  mad.wide.u32 %rd0, %thread, 8, %in;
  ld.global.nc.v2.u32 {%r1, %r2}, [%rd0];
  bar.sync 0;
  st.global.u32 [%rd0], %r2; st.global.u32 [%rd0 + 4], %r1;
  ld.global.nc.u32 %r3, [%rd0];)",
                          .block = {64}}),
            "");
}

TEST(MbarrierBytes, MayNotBeOverwrittenByACopy) {
  expect_lines({.body = R"(
  .shared .align 16 .b8 pool[48];
  mbarrier.init.shared.b64 [pool + 16], 1; mbarrier.init.shared.b64 [pool + 40], 1;
- cp.async.cg.shared.global [pool + 16], [%in], 16;  // copy
+ cp.async.cg.shared.global [pool], [%in], 16;
  cp.async.wait_all;
  mbarrier.arrive.shared.b64 _, [pool + 16];  // arrival
)",
                .block = {1}},
               "mbarrier-as-data: arrival copy");
}

TEST(MbarrierBytes, AreNoDataButMayBeLoadedAndDropped) {
  expect_lines({.body = R"(
  .shared .align 16 .b8 pool[16]; st.shared.v2.u64 [pool], {1, 2};
  mbarrier.init.shared.b64 [pool + 8], 1; bar.sync 0;  // init
  ld.shared.v2.u64 {%rd0, %rd1}, [pool];  // load
- st.global.u64 [%out], %rd1;  // use
+ st.global.u64 [%out], %rd0;)",
                .block = {1}},
               "mbarrier-as-data: init load use");
}

TEST(MbarrierBytes, MayBeReusedOnceAWaitHasFollowedTheLastArrival) {
  expect_lines({.body = R"(
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.shared.b64 _, [full];  // arrival
+ WAIT(full, 0)
  st.volatile.shared.u64 [full], 5;  // store
  ld.shared.u64 %rd0, [full]; st.global.u64 [%out], %rd0;)",
                .block = {1}},
               "mbarrier-as-data: arrival store");
}

TEST(MbarrierInit, MayBeRepeatedWithOneCount) {
  const auto with = [](const char* count, unsigned threads) {
    return marked_lines({.body = fmt::format(R"(
  add.u32 %r1, %thread, 64;
  mbarrier.init.shared.b64 [full], {};  // init
  bar.sync 0; mbarrier.arrive.shared.b64 _, [full];)",
                                             count),
                         .block = {threads}});
  };
  EXPECT_EQ(with("64", 32), "");
  EXPECT_EQ(with("64", 64), "warning:same-value-stores: init init");
  EXPECT_EQ(with("%r1", 32), "mbarrier-init-race: init init");
}

TEST(MbarrierInit, NeedsItsFenceBeforeTheRelaxedArrival) {
  expect_lines({.body = R"(
  mbarrier.init.shared.b64 [full], 2;  // init
+ fence.mbarrier_init.release.cluster;
  barrier.cluster.arrive.relaxed;
- fence.mbarrier_init.release.cluster;
  barrier.cluster.wait; mapa.shared::cluster.u32 %r0, full, 0;
  mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r0];  // use
  barrier.cluster.arrive; barrier.cluster.wait;)",
                .grid = {2},
                .block = {1},
                .cluster = Dim3{2}},
               "warning:missing-mbarrier-init-fence: init use");
}

/// Puts the descriptor of `b`, which `other` follows, in %rd0. PRODUCT(r) multiplies register r by
/// it, in a group of its own.
Snippet with_products(std::string body) {
  const std::string macro = "PRODUCT(";
  for (std::size_t at = 0; (at = body.find(macro)) != std::string::npos;) {
    const std::size_t name = at + macro.size();
    const std::size_t end = body.find(')', at);
    body.replace(at, end + 1 - at,
                 fmt::format("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {{%r6, %r7}}, "
                             "{{{0}, {0}, {0}, {0}}}, %rd0, 0, 1, 1, 0; "
                             "wgmma.commit_group.sync.aligned;",
                             body.substr(name, end - name)));
  }
  const std::string prologue =
      ".shared .align 128 .b8 b[128], other[128]; mov.u32 %r9, other; mov.u32 %r5, b; "
      "add.u32 %r8, %r5, %thread; st.shared.u8 [%r8], 0; fence.proxy.async; bar.sync 0; "
      "shr.u32 %r5, %r5, 4; and.b32 %r5, %r5, 0x3fff; cvt.u64.u32 %rd0, %r5; mov.u32 %r0, 0;";
  return {.body = prologue + body + "\n wgmma.wait_group.sync.aligned 0;", .block = {128}};
}

TEST(ProductRegisters, MayNotBeRefilledBeforeTheWaitInTheNextTrip) {
  expect_lines(with_products(R"(
 again:
+ wgmma.wait_group.sync.aligned 0;
  add.u32 %r1, %r0, %thread;  // refill
- wgmma.wait_group.sync.aligned 0;
  mov.b32 %r2, %r1; wgmma.fence.sync.aligned; PRODUCT(%r2)  // wgmma
  add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra again;)"),
               "wgmma-registers-reused: refill wgmma");
}

TEST(ProductRegisters, MayAlternateBetweenTwoSets) {
  expect_lines(with_products(R"(
 again:
  add.u32 %r1, %r0, %thread; wgmma.fence.sync.aligned; PRODUCT(%r1)
+ wgmma.wait_group.sync.aligned 1;
  sub.u32 %r2, %thread, %r0;  // refill
  wgmma.fence.sync.aligned; PRODUCT(%r2)  // wgmma
  wgmma.wait_group.sync.aligned 1;
  add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra again;)"),
               "wgmma-registers-reused: refill wgmma");
}

TEST(ProductRegisters, MayBeRefilledWithTheSameValues) {
  EXPECT_EQ(marked_lines(with_products(R"(
 again:
  add.u32 %r1, %thread, 1; wgmma.fence.sync.aligned; PRODUCT(%r1)
  add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra again;)")),
            "");
}

TEST(ProductRegisters, NeedANewFenceOnlyAfterAnAccess) {
  expect_lines(with_products(R"(
  wgmma.fence.sync.aligned; PRODUCT(%r0)
  PRODUCT(%r0)
  wgmma.wait_group.sync.aligned 0;
  add.u32 %r1, %thread, 1;  // access
+ wgmma.fence.sync.aligned;
  PRODUCT(%r1)  // wgmma
)"),
               "warning:missing-wgmma-fence: access wgmma");
}

TEST(Bounds, ADescriptorStaysInItsVariable) {
  expect_lines(with_products(R"(
- or.b64 %rd0, %rd0, 0x80000;  // The second half of k lies 128 bytes further on.
  wgmma.fence.sync.aligned; PRODUCT(%r0)  // wgmma
)"),
               "shared-overrun: wgmma");
}

TEST(Bounds, ArraysInACompilersDepotAreToldApart) {
  expect_lines({.body = R"(
  .local .align 16 .b8 __local_depot0[64]; .reg .b64 %SP, %SPL;
  mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL;
  add.u64 %rd0, %SPL, 0; add.u64 %rd1, %SP, 32; st.u32 [%SP + 60], 1;
- st.local.u32 [%rd0 + 32], 1;  // above
+ st.local.u32 [%rd0 + 28], 1;
- add.s64 %rd1, %rd1, -4;
  st.u32 [%rd1], 2;  // below
)"},
               "array-overrun: above, array-overrun: below");
}

TEST(Bounds, ASelectedPointerKeepsItsVariable) {
  expect_lines({.body = R"(
  .shared .u32 even[4]; .shared .u32 odd[4];
  mov.u32 %r0, even; mov.u32 %r1, odd; selp.b32 %r2, %r0, %r1, %first;
- @%first st.shared.u32 [%r2 + 16], 1;  // store
+ @%first st.shared.u32 [%r2 + 12], 1;
  add.u32 %r3, %r0, 16; selp.b32 %r4, %r1, %r3, %first; setp.eq.u32 %p0, %thread, 1;
  @%p0 st.shared.u32 [%r4 + -16], 1;
)"},
               "shared-overrun: store");
}

TEST(Bounds, APointerKeepsItsArrayThroughTheStackAndACall) {
  // The end of the first array is the start of the second, but only one may be read backwards.
  expect_lines({.body = R"(
  .local .align 16 .b8 __local_depot0[72]; .reg .b64 %SP, %SPL;
  mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL;
  add.u64 %rd0, %SP, 0; add.u64 %rd1, %SP, 32; add.s64 %rd2, %rd0, 32;
- st.u64 [%SP + 64], %rd1;
+ st.u64 [%SP + 64], %rd2;
  ld.u64 %rd3, [%SP + 64];
  { .param .b64 end; st.param.b64 [end], %rd3; call set_last, (end); }
} }
.func set_last(.param .b64 end) { { .reg .b64 p; ld.param.b64 p, [end];
  st.u32 [p + -4], 1;  // store
)",
                .declarations = ".func set_last(.param .b64 end);"},
               "array-overrun: store");
}

TEST(Bounds, AConstantArrayEndsBeforeTheNext) {
  expect_lines({.body = R"(
  mov.u64 %rd0, weights; mad.wide.u32 %rd0, %thread, 4, %rd0;
- ld.const.u32 %r0, [%rd0 + 4];  // load
+ ld.const.u32 %r0, [%rd0];)",
                .declarations = ".const .u32 weights[32]; .const .u32 biases[32];"},
               "array-overrun: load");
}

}  // namespace
}  // namespace gpusim::test
