#include "hwcheck/families/families.h"

#include <map>
#include <mutex>

#include "gpusim/error.h"
#include "hwcheck/families/amd/families.h"
#include "hwcheck/fuzz/schedule.h"

namespace gpusim::hwcheck {
namespace {

const std::vector<Family>& families_on(ptx::Target target) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Family>> made;
  const std::lock_guard lock(mutex);
  std::vector<Family>& families = made[target.name()];
  if (!families.empty()) return families;
  for (Family family : all_families()) {
    family.target = target;
    if (!assignments_of(family).empty()) families.push_back(std::move(family));
  }
  return families;
}

}  // namespace

const std::vector<Family>& all_families() {
  static const std::vector<Family> families{load_store_family(),     ldmatrix_family(),
                                            cp_async_family(),       mbarrier_family(),
                                            bulk_family(),           tma_tiled_family(),
                                            tma_im2col_family(),     tensor_map_family(),
                                            cluster_family(),        atomic_family(),
                                            contended_family(),      barrier_family(),
                                            warp_family(),           mma_family(),
                                            arithmetic_family(),     program_family(),
                                            tensor_memory_family(),  tcgen05_product_family(),
                                            launch_control_family(), packed_arithmetic_family()};
  return families;
}

const std::vector<Family>& families_for(std::string_view arch) {
  const std::optional<ptx::Target> chip = ptx::parse_target(arch);
  if (chip && chip->suffix == 'a') return families_on(*chip);
  if (const std::optional<amd::Target> target = amd::parse_target(arch)) {
    return amdgcn::families_of(*target);
  }
  throw InputError(
      fmt::format("the fuzzer has no families for {}; it takes sm_90a, sm_100a, sm_103a, sm_120a "
                  "and AMD's targets",
                  arch));
}

}  // namespace gpusim::hwcheck
