#include "hwcheck/families/families.h"

#include "gpusim/error.h"
#include "hwcheck/families/amd/families.h"

namespace gpusim::hwcheck {

const std::vector<Family>& all_families() {
  static const std::vector<Family> families{
      load_store_family(), ldmatrix_family(),  cp_async_family(),   mbarrier_family(),
      bulk_family(),       tma_tiled_family(), tma_im2col_family(), tensor_map_family(),
      cluster_family(),    atomic_family(),    contended_family(),  barrier_family(),
      warp_family(),       mma_family(),       arithmetic_family(), program_family()};
  return families;
}

const std::vector<Family>& families_for(std::string_view arch) {
  if (arch == "sm_90a") return all_families();
  if (const std::optional<amd::Target> target = amd::parse_target(arch)) {
    return amdgcn::families_of(*target);
  }
  throw InputError(fmt::format("the fuzzer has no families for {}", arch));
}

}  // namespace gpusim::hwcheck
