#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

std::string codes_with(const std::string& before_wait) {
  const Snippet snippet{.body = R"(.shared .align 1024 .b32 tile[128];
                                   mov.u32 %r9, tile; shr.u32 %r8, %r9, 4; cvt.u64.u32 %rd0, %r8;
                                   mad.lo.u32 %r9, %thread, 4, %r9; st.shared.u32 [%r9], 0;
                                   fence.proxy.async; bar.sync 0;
                                   wgmma.fence.sync.aligned;
                                   wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16
                                       {%r0, %r1}, %rd0, %rd0, 0, 1, 1, 0, 0;
                                   wgmma.commit_group.sync.aligned;)" +
                                before_wait +
                                "wgmma.wait_group.sync.aligned 0; mov.b32 {%h2, %h3}, %r1;",
                        .block = {128}};
  std::string codes;
  const Report report = run_with_out(snippet, 1, {.threads = 1});
  for (const Finding& finding : report.findings) codes += finding.code;
  return codes;
}

TEST(Accumulators, MayBeCopiedBeforeTheWaitButNotTakenApart) {
  EXPECT_EQ(codes_with("mov.b32 %r2, %r0;"), "");
  EXPECT_EQ(codes_with("mov.b32 {%h0, %h1}, %r0;"), "accumulator-before-wait");
}

}  // namespace
}  // namespace gpusim::test
