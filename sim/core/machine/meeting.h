// Lanes of one warp that wait for each other, perhaps at different copies of an instruction.
#pragma once

#include <boost/container/static_vector.hpp>

#include "sim/core/machine/warp.h"

namespace gpusim {

/// The lanes that came to a meeting by way of one operation.
struct Party {
  const Op* op;
  LaneMask lanes;
};

struct Meeting {
  LaneMask lanes = 0;
  boost::container::static_vector<Party, kMaxLanes> parties;  ///< The last to arrive comes first.

  /// The suspended lanes, which must be resumed or blocked once the meeting is over.
  LaneMask waiting() const { return lanes & ~parties.front().lanes; }
};

/// `lanes` arrive at `op`. Returns true, with `meeting` filled in, if every live lane of `members`
/// is now at an operation with the same handler, and is among those that `agreeing(that op)`
/// returns. Otherwise they are suspended.
template <class Agreeing>
bool meet(Warp& warp, const Op& op, LaneMask lanes, LaneMask members, Agreeing agreeing,
          Meeting& meeting) {
  meeting.lanes = lanes;
  meeting.parties.assign(1, {&op, lanes});
  const LaneMask missing = members & warp.live() & ~lanes;
  if (missing == 0) return true;
  for (const Path& path : warp.paths()) {
    const Op& other = warp.kernel().ops[path.pc];
    if (path.state != PathState::kMeeting || other.execute != op.execute ||
        (path.lanes & missing) == 0)
      continue;
    const LaneMask joining = path.lanes & missing & agreeing(other);
    if (joining != 0) meeting.parties.push_back({&other, joining});
    meeting.lanes |= joining;
  }
  if ((missing & ~meeting.lanes) == 0) return true;
  warp.suspend(op, lanes, PathState::kMeeting);
  return false;
}

}  // namespace gpusim
