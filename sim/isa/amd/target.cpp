#include "sim/isa/amd/target.h"

#include <array>

namespace gpusim::amd {

std::optional<Target> parse_target(std::string_view name) {
  for (const Target target : {kGfx942, kGfx950, kGfx1250}) {
    if (name == to_string(target)) return target;
  }
  return std::nullopt;
}

std::string_view to_string(Target target) {
  return target == kGfx942 ? "gfx942" : target == kGfx950 ? "gfx950" : "gfx1250";
}

std::string_view processor_in(std::string_view target_id) {
  target_id.remove_prefix(std::min(target_id.find("gfx"), target_id.size()));
  return target_id.substr(0, target_id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"));
}

bool runs_code_for(Target target, std::string_view target_id) {
  const std::string_view name = processor_in(target_id);
  return name.empty() || name == to_string(target) ||
         (name == "gfx9-4-generic" && target != kGfx1250);
}

Hardware hardware_of(Target target) {
  constexpr std::uint32_t kMostGroups = 0x7FFFFFFF;
  const std::uint32_t lds_kib = target == kGfx942 ? 64 : target == kGfx950 ? 160 : 320;
  return {.warp_size = wave_size(target),
          .max_block_threads = 1024,
          .max_block = {1024, 1024, 1024},
          .max_grid = {kMostGroups, 65535, 65535},
          .max_cluster_blocks = target == kGfx1250 ? 16U : 1U,
          .shared_start = 0,
          .max_shared_bytes = lds_kib * 1024,
          .multiprocessors = target == kGfx942 ? 304U : 256U,
          .multiprocessor_threads = 2048,
          .multiprocessor_blocks = 32,
          .lockstep = true};
}

std::span<const WaitQueue> wait_queues_of(Target target) {
  static constexpr std::array<WaitQueue, 5> kOfGfx9{{
      {.counter = "vmcnt", .wait = "s_waitcnt vmcnt({})", .accesses_in_order = true},
      {.counter = "lgkmcnt", .wait = "s_waitcnt lgkmcnt({})", .writes_need_wait = true},
      {.counter = "lgkmcnt", .wait = "s_waitcnt lgkmcnt({})", .counts_in_order = false},
      {.counter = "vmcnt", .wait = "s_waitcnt vmcnt({})", .counts_in_order = false},
      {.counter = "lgkmcnt", .wait = "s_waitcnt lgkmcnt({})", .counts_in_order = false},
  }};
  static constexpr std::array<WaitQueue, 7> kOfGfx1250{{
      {.counter = "loadcnt", .wait = "s_wait_loadcnt {}"},
      {.counter = "dscnt", .wait = "s_wait_dscnt {}", .writes_need_wait = true},
      {.counter = "kmcnt", .wait = "s_wait_kmcnt {}", .counts_in_order = false},
      {.counter = "storecnt", .wait = "s_wait_storecnt {}"},
      {.counter = "asynccnt", .wait = "s_wait_asynccnt {}"},
      {.counter = "asynccnt", .wait = "s_wait_asynccnt {}"},
      {.counter = "tensorcnt", .wait = "s_wait_tensorcnt {}", .accesses_in_order = true},
  }};
  if (target == kGfx1250) return kOfGfx1250;
  return kOfGfx9;
}

}  // namespace gpusim::amd
