#include "sim/isa/ptx/special_registers.h"

#include <algorithm>
#include <array>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/isa/ptx/program.h"

namespace gpusim::ptx {
namespace {

using Value = std::uint64_t;

Value along(Dim3 value, unsigned axis) {
  return std::array<Value, 4>{value.x, value.y, value.z, 0}[axis];
}

const LaunchContext& launch_of(const Warp& warp) { return warp.cluster().launch(); }

// Adapters, for the registers that need less than warp, lane and axis.

template <Dim3 (*kGet)(const Warp&)>
void by_axis(const Warp& warp, unsigned axis, std::uint32_t* row) {
  std::fill_n(row, kWarpSize, along(kGet(warp), axis));
}

template <Value (*kGet)(const Warp&), unsigned kBits = 32>
void by_warp(const Warp& warp, unsigned /*axis*/, std::uint32_t* row) {
  const Value value = kGet(warp);
  if (kBits == 1) return store_as(reinterpret_cast<std::byte*>(row), value * kFullWarp);
  std::fill_n(row, kWarpSize, value);
  if (kBits == 64) std::fill_n(row + kWarpSize, kWarpSize, value >> 32);
}

template <Value (*kGet)(unsigned)>
void by_lane(const Warp& /*warp*/, unsigned /*axis*/, std::uint32_t* row) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = kGet(lane);
}

// Floats divide in vectors. Half a step keeps each quotient clear of a whole number.
void tid(const Warp& warp, unsigned axis, std::uint32_t* row) {
  const Dim3 block = launch_of(warp).config.block;
  const int first = warp.index() * kWarpSize;
  const float below = 1.0F / (axis == 0 ? 1 : axis == 1 ? block.x : block.x * block.y);
  const auto extent = static_cast<float>(axis < 2 ? along(block, axis) : axis == 2 ? 4096 : 1);
  const float per_extent = 1 / extent;
  const auto whole = [](float value) { return static_cast<float>(static_cast<int>(value)); };
  for (int lane = 0; lane < int{kWarpSize}; ++lane) {
    const float steps = whole((static_cast<float>(first + lane) + 0.5F) * below);
    row[lane] = static_cast<int>(steps - whole((steps + 0.5F) * per_extent) * extent);
  }
}

Dim3 ntid(const Warp& warp) { return launch_of(warp).config.block; }
Dim3 ctaid(const Warp& warp) { return warp.block().position(); }
Dim3 nctaid(const Warp& warp) { return launch_of(warp).config.grid; }
Dim3 clusterid(const Warp& warp) { return warp.cluster().position(); }
Dim3 nclusterid(const Warp& warp) { return launch_of(warp).clusters(); }
Dim3 cluster_nctaid(const Warp& warp) { return launch_of(warp).cluster; }
Dim3 cluster_ctaid(const Warp& warp) {
  return position_at(warp.block().rank(), cluster_nctaid(warp));
}

Value cluster_ctarank(const Warp& warp) { return warp.block().rank(); }
Value cluster_nctarank(const Warp& warp) { return warp.cluster().size(); }
Value is_explicit_cluster(const Warp& warp) { return launch_of(warp).explicit_cluster ? 1 : 0; }
Value warpid(const Warp& warp) { return warp.index(); }
Value nwarpid(const Warp& warp) {
  return warp.kernel().hardware.multiprocessor_threads / kWarpSize;
}
Value nsmid(const Warp& warp) { return warp.kernel().hardware.multiprocessors; }
Value smid(const Warp& warp) { return index_of(ctaid(warp), nctaid(warp)) % nsmid(warp); }
Value gridid(const Warp& /*warp*/) { return 1; }
Value dynamic_smem_size(const Warp& warp) { return launch_of(warp).config.dynamic_shared_bytes; }
Value total_smem_size(const Warp& warp) {
  constexpr std::uint64_t kAllocationUnit = 128;
  const Kernel& kernel = warp.kernel();
  return round_up(kernel.static_shared_end - kernel.hardware.shared_start + dynamic_smem_size(warp),
                  kAllocationUnit);
}
Value aggr_smem_size(const Warp& warp) {
  return round_up(warp.kernel().static_shared_end, 16) + dynamic_smem_size(warp);
}
// This is where cooperative groups look for the grid's barrier.
std::uint64_t grid_workspace(const Warp& warp) {
  return warp.cluster().launch().config.cooperative ? program_of(warp).grid_workspace : 0;
}
Value workspace_high(const Warp& warp) { return grid_workspace(warp) >> 32; }
Value workspace_low(const Warp& warp) { return grid_workspace(warp) % kWindowBytes; }
Value shared_base(const Warp& warp) { return shared_address(warp.block().rank(), 0); }

Value laneid(unsigned lane) { return lane; }
Value lanemask_eq(unsigned lane) { return lane_bit(lane); }
Value lanemask_lt(unsigned lane) { return first_lanes(lane); }
Value lanemask_le(unsigned lane) { return first_lanes(lane + 1); }
Value lanemask_ge(unsigned lane) { return kFullWarp & ~lanemask_lt(lane); }
Value lanemask_gt(unsigned lane) { return kFullWarp & ~lanemask_le(lane); }

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%tid", 32, true, kSm75, tid},
    {"%ntid", 32, true, kSm75, by_axis<ntid>},
    {"%ctaid", 32, true, kSm75, by_axis<ctaid>, true},
    {"%nctaid", 32, true, kSm75, by_axis<nctaid>},
    {"%clusterid", 32, true, kSm90, by_axis<clusterid>, true},
    {"%nclusterid", 32, true, kSm90, by_axis<nclusterid>},
    {"%cluster_ctaid", 32, true, kSm90, by_axis<cluster_ctaid>},
    {"%cluster_nctaid", 32, true, kSm90, by_axis<cluster_nctaid>},
    {"%cluster_ctarank", 32, false, kSm90, by_warp<cluster_ctarank>},
    {"%cluster_nctarank", 32, false, kSm90, by_warp<cluster_nctarank>},
    {"%is_explicit_cluster", 1, false, kSm90, by_warp<is_explicit_cluster, 1>},
    {"%warpid", 32, false, kSm75, by_warp<warpid>},
    {"%nwarpid", 32, false, kSm75, by_warp<nwarpid>},
    {"%smid", 32, false, kSm75, by_warp<smid>, true},
    {"%nsmid", 32, false, kSm75, by_warp<nsmid>},
    {"%gridid", 64, false, kSm75, by_warp<gridid, 64>},
    {"%dynamic_smem_size", 32, false, kSm75, by_warp<dynamic_smem_size>},
    {"%total_smem_size", 32, false, kSm75, by_warp<total_smem_size>},
    {"%aggr_smem_size", 32, false, kSm90, by_warp<aggr_smem_size>},
    {"%envreg1", 32, false, kSm75, by_warp<workspace_high>},
    {"%envreg2", 32, false, kSm75, by_warp<workspace_low>},
    {"%laneid", 32, false, kSm75, by_lane<laneid>},
    {"%lanemask_eq", 32, false, kSm75, by_lane<lanemask_eq>},
    {"%lanemask_lt", 32, false, kSm75, by_lane<lanemask_lt>},
    {"%lanemask_le", 32, false, kSm75, by_lane<lanemask_le>},
    {"%lanemask_ge", 32, false, kSm75, by_lane<lanemask_ge>},
    {"%lanemask_gt", 32, false, kSm75, by_lane<lanemask_gt>},
});

}  // namespace

constexpr SpecialRegister kSharedBase{"", 64, false, kSm75, by_warp<shared_base, 64>};

const SpecialRegister* find_special_register(std::string_view name) {
  const auto* found = std::find_if(kSpecialRegisters.begin(), kSpecialRegisters.end(),
                                   [&](const SpecialRegister& one) { return one.name == name; });
  return found == kSpecialRegisters.end() ? nullptr : found;
}

std::vector<std::string_view> special_register_names() {
  std::vector<std::string_view> names;
  names.reserve(kSpecialRegisters.size());
  for (const SpecialRegister& special : kSpecialRegisters) names.push_back(special.name);
  return names;
}

bool is_unmodelled_special_register(std::string_view name) {
  // The clocks are modelled, but only where mov reads them.
  constexpr std::array<std::string_view, 6> kStems{
      "%pm", "%envreg", "%reserved_smem_offset", "%current_graph_exec", "%clock", "%globaltimer"};
  return std::any_of(kStems.begin(), kStems.end(), [&](std::string_view stem) {
    return name.starts_with(stem) &&
           name.substr(stem.size(), 1).find_first_not_of("_0123456789") != 0;
  });
}

}  // namespace gpusim::ptx
