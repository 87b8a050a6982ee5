#include "sim/analysis/profile/conflicting_access.h"

#include <algorithm>

#include "sim/analysis/profile/bank_picture.h"

namespace gpusim {

ConflictingAccess conflict_of(const Warp& warp, const Op& op, const LaneAccess& access,
                              const BankRule& rule, Wavefronts cost) {
  ConflictingAccess conflict{.site = warp.site(op, access.lanes),
                             .wavefronts = cost.actual,
                             .ideal_wavefronts = cost.ideal,
                             .bytes = access.bytes,
                             .banks = rule.banks};
  for (const BankPicture& picture : draw_banks(rule, access)) {
    for (const BankCollision& each : picture.collisions()) conflict.collisions.push_back(each);
  }
  std::stable_sort(conflict.collisions.begin(), conflict.collisions.end(),
                   [](const BankCollision& left, const BankCollision& right) {
                     return lowest_lane(left.lanes) < lowest_lane(right.lanes);
                   });
  for (const LaneMask group : rule.groups) {
    if (group != 0) conflict.groups.push_back(group);
  }
  conflict.addresses.assign(access.addresses.begin(), access.addresses.begin() + warp.width());
  return conflict;
}

}  // namespace gpusim
