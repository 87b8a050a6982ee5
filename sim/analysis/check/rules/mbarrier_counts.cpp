#include "sim/analysis/check/rules/mbarrier_counts.h"

#include <fmt/core.h>

#include "sim/core/machine/describe.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {
namespace {

constexpr Rule kMbarrierByteCount{"mbarrier-byte-count", FindingKind::kMbarrier};
constexpr Rule kOvertakingArrival{"overtaking-arrival", FindingKind::kMbarrier};

}  // namespace

void check_byte_count(Findings& findings, const Warp& warp, const Op& op,
                      const MbarrierAction& action, const Mbarrier& barrier,
                      const MbarrierOrder& order) {
  // With no arrival to come, nothing can make up for bytes that were not expected.
  if (barrier.pending != 0 || barrier.bytes_outstanding() >= 0) return;
  const MbarrierOrder::Use& expect = order.last_expectation;
  findings.add(kMbarrierByteCount, warp.kernel(), op, op, [&](Finding& finding) {
    finding.message = fmt::format(
        "the mbarrier at {} has received {} bytes in a phase that expects {}",
        describe_address(warp, action.address), barrier.bytes_delivered, barrier.bytes_expected);
    finding.sites = {warp.site(op, action.lanes, "the counts disagree from here on")};
    if (expect.op != nullptr && expect.op != &op) {
      finding.sites.push_back(expect.warp->site(*expect.op, expect.lanes, "the latest expect_tx"));
    }
    finding.help =
        "expect_tx must count every byte of every copy that signals this phase; a tensor copy "
        "delivers its whole box, also the part outside the tensor";
  });
}

void check_overtaking(Findings& findings, const Warp& warp, const Op& op,
                      const MbarrierAction& action, const MbarrierOrder::Use* late) {
  if (late == nullptr) return;
  findings.add(kOvertakingArrival, warp.kernel(), op, *late->op, [&](Finding& finding) {
    finding.message = fmt::format(
        "an arrival may complete a phase of the mbarrier at {} in place of an asynchronous one",
        describe_address(warp, action.address));
    finding.sites = {warp.site(op, action.lanes, "this is one more than the phase counts"),
                     late->warp->site(*late->op, late->lanes,
                                      "this arrives only once the work before it is over")};
    finding.help =
        "let the count of mbarrier.init include the asynchronous arrivals; or, if this one is "
        "meant for the next phase, first wait for theirs";
  });
}

}  // namespace gpusim::check
