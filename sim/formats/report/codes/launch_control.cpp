// Codes of Blackwell's cluster launch control.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kLaunchControlCodes{
    CodeEntry{
        .code = "request-after-failure",
        .kind = FindingKind::kAsyncHazard,
        .summary = "A block asks to cancel a cluster after it has seen a request fail",
        .meaning = "A thread of the block has found an answer's is_canceled to be false, and a "
                   "thread of that block then executes another clusterlaunchcontrol.try_cancel.",
        .on_hardware = "PTX leaves it undefined. A request can fail while clusters are left, so "
                       "the next might take one whose tile nobody then does.",
        .repair = "Leave the loop at the first failure.",
        .example = {.arch = "sm_100a", .diff = R"(
  .shared .align 16 .b8 answer[16];
  .shared .b64 answered;
  .reg .b128 %answer;
  mbarrier.init.shared.b64 [answered], 1;
  mov.u32 %r0, 0;
  ask: fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 %rd0, [answered], 16;
  clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [answer], [answered];
  wait: mbarrier.try_wait.shared.b64 %p0, [answered], %rd0;
  @!%p0 bra wait;
  ld.shared.b128 %answer, [answer];
  clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, %answer;
+ @!%p1 ret;
  add.u32 %r0, %r0, 1;
  setp.lt.u32 %p2, %r0, 2;
  @%p2 bra ask;
)"}},

    CodeEntry{
        .code = "failed-answer",
        .kind = FindingKind::kUninitialized,
        .summary = "The block number in the answer to a failed request decides a result",
        .meaning = "A clusterlaunchcontrol.try_cancel has cancelled no cluster, so its answer "
                   "names none. An address, an output or a branch with an effect depends on that "
                   "number. Loading it and leaving it unused is fine.",
        .on_hardware = "It is reported to be 0 or 2, so some tile is done twice. That shows only "
                       "where a tile is added to its output.",
        .repair = "Test the answer with query_cancel.is_canceled first.",
        .example = {.arch = "sm_100a", .diff = R"(
  .shared .align 16 .b8 answer[16];
  .shared .b64 answered;
  .reg .b128 %answer;
  mbarrier.init.shared.b64 [answered], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 %rd0, [answered], 16;
  clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [answer], [answered];
  wait: mbarrier.try_wait.shared.b64 %p0, [answered], %rd0;
  @!%p0 bra wait;
  ld.shared.b128 %answer, [answer];
  clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r0, %answer;
+ clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, %answer;
+ @!%p1 ret;
  mad.wide.u32 %rd1, %r0, 4, %data;
  st.global.u32 [%rd1], 1;
)"}},
};

}  // namespace

std::span<const CodeEntry> launch_control_codes() { return kLaunchControlCodes; }

}  // namespace gpusim
