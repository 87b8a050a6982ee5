#include "sim/core/machine/mbarrier.h"

#include <fmt/format.h>

#include <cstdlib>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"
#include "sim/core/machine/observer.h"

namespace gpusim {
namespace {

// Hopper keeps each count negated, so that reaching zero carries into the next field.
constexpr unsigned kExpectedShift = 1;
constexpr unsigned kBytesShift = 21;
constexpr unsigned kPendingShift = 43;
constexpr unsigned kPhaseShift = 63;

std::uint64_t negated(std::int64_t count, unsigned bits) {
  return static_cast<std::uint64_t>(-count) & ((std::uint64_t{1} << bits) - 1);
}

// One action on one barrier.
class Use {
 public:
  Use(Warp& warp, const Op& op, const MbarrierAction& action)
      : warp_(warp),
        op_(op),
        action_(action),
        owner_(warp.cluster().block(shared_rank(action.address))),
        offset_(shared_offset(action.address)) {}

  Mbarrier& valid_barrier() const {
    const auto found = owner_.mbarriers().find(offset_);
    if (found == owner_.mbarriers().end()) fail("is used before mbarrier.init, or after .inval");
    return found->second;
  }

  /// Lands transfers that signal this barrier, oldest first, for as long as `needed` holds.
  template <class Condition>
  void land_while(Condition needed) const {
    while (needed() && warp_.cluster().transfers().land_next_for(action_.address)) {
    }
  }

  void init() const {
    if (action_.arrivals == 0 || action_.arrivals > Mbarrier::kMaxCount) {
      fail(fmt::format("is initialised with a count of {}, outside 1 to {}", action_.arrivals,
                       Mbarrier::kMaxCount));
    }
    if (owner_.mbarriers().contains(offset_)) land_while([] { return true; });
    publish(owner_.mbarriers()[offset_] = {0, action_.arrivals, action_.arrivals});
  }

  void invalidate() const {
    if (!owner_.mbarriers().contains(offset_)) return;
    land_while([] { return true; });
    announce(valid_barrier());
    owner_.mbarriers().erase(offset_);
  }

  std::uint64_t update() const {
    Mbarrier& barrier = valid_barrier();
    // If the phase lacks only bytes, land them first, as a GPU long would have. Otherwise an
    // arrival for the next phase would look like one too many.
    if (action_.transfer == nullptr) {
      land_while([&] { return barrier.pending == 0 && action_.deliver_bytes == 0; });
    }
    barrier.bytes_expected += action_.expect_bytes;
    barrier.bytes_delivered += action_.deliver_bytes;
    barrier.pending += action_.extra_pending;
    const std::uint64_t before = barrier.bits();
    check_counts(barrier);
    barrier.expected -= action_.dropped;
    barrier.pending -= action_.arrivals;
    if (barrier.pending == 0 && barrier.bytes_outstanding() == 0) {
      if (action_.must_not_complete) fail("has its phase completed by a .noComplete arrival");
      barrier = {barrier.phase + 1, barrier.expected, barrier.expected};
    }
    publish(barrier);
    return before;
  }

  void announce(const Mbarrier& barrier) const {
    for (Observer* observer : warp_.observers()) {
      observer->mbarrier_used(warp_, op_, action_, barrier);
    }
  }

 private:
  void check_counts(const Mbarrier& barrier) const {
    if (action_.arrivals > barrier.pending) {
      fail(fmt::format("gets an arrival of {} too many: {}", action_.arrivals - barrier.pending,
                       barrier.describe()));
    }
    if (action_.dropped > barrier.expected) {
      fail(fmt::format("has {} more arrivals dropped than it expects: {}",
                       action_.dropped - barrier.expected, barrier.describe()));
    }
    if (barrier.pending > Mbarrier::kMaxCount ||
        std::abs(barrier.bytes_outstanding()) > Mbarrier::kMaxCount) {
      fail(fmt::format("cannot count beyond {}: {}", Mbarrier::kMaxCount, barrier.describe()));
    }
  }

  void publish(const Mbarrier& barrier) const {
    store_as(&owner_.shared()[offset_], barrier.bits());
    warp_.cluster().note_activity();
    announce(barrier);
  }

  [[noreturn]] void fail(const std::string& problem) const {
    warp_.fault(
        FindingKind::kMbarrier, op_, action_.lanes,
        fmt::format("the mbarrier at {} {}", describe_address(warp_, action_.address), problem));
  }

  Warp& warp_;
  const Op& op_;
  const MbarrierAction& action_;
  Block& owner_;
  std::uint32_t offset_;
};

}  // namespace

std::uint64_t Mbarrier::bits() const {
  return negated(expected, 20) << kExpectedShift | negated(bytes_outstanding(), 21) << kBytesShift |
         negated(pending, 20) << kPendingShift | phase << kPhaseShift;
}

unsigned Mbarrier::parity_of(std::uint64_t bits) { return bits >> kPhaseShift; }

std::uint32_t Mbarrier::pending_of(std::uint64_t bits) {
  return negated(static_cast<std::int64_t>(bits >> kPendingShift), 20);
}

std::string Mbarrier::describe() const {
  return fmt::format(
      "phase {} has {} of {} arrivals pending, and {} bytes delivered of {} expected", phase,
      pending, expected, bytes_delivered, bytes_expected);
}

std::uint64_t locate_mbarrier(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
                              Space space) {
  return locate_shared(warp, op, lane, address, {.space = space, .bytes = 8, .alignment = 8})
      .address;
}

std::uint64_t apply(Warp& warp, const Op& op, const MbarrierAction& action) {
  const Use use(warp, op, action);
  if (action.kind == MbarrierAction::Kind::kUpdate) return use.update();
  action.kind == MbarrierAction::Kind::kInit ? use.init() : use.invalidate();
  return 0;
}

bool test(Warp& warp, const Op& op, const MbarrierAction& action) {
  const Use use(warp, op, action);
  const Mbarrier& barrier = use.valid_barrier();
  const auto incomplete = [&] { return barrier.phase % 2 == action.parity; };
  use.land_while(incomplete);
  use.announce(barrier);
  if (!incomplete()) return true;
  warp.polled(op, {PollTarget::kMbarrier, action.lanes, action.address, barrier.phase});
  return false;
}

}  // namespace gpusim
