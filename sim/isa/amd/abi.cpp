// What the driver and the dispatcher do before a kernel's first instruction.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/services.h"
#include "sim/isa/amd/program.h"

namespace gpusim::amd {
namespace {

constexpr std::uint32_t kMaxArgumentBytes = 1 << 16;
constexpr std::uint32_t kDispatchPacketBytes = 64;
/// For a kernel whose stack the compiler cannot bound.
constexpr std::uint32_t kDynamicStackBytes = 16 << 10;

class Descriptor {
 public:
  Descriptor(const Image& image, const KernelText& text) : image_(image), text_(text) {}

  std::uint32_t operator()(std::string_view field, std::uint32_t otherwise = 0,
                           std::int64_t most = 1) const {
    const auto found = text_.descriptor.find(field);
    if (found == text_.descriptor.end()) return otherwise;
    const std::int64_t value = image_.evaluate(found->second);
    if (value < 0 || value > most) {
      throw InputError(
          image_.assembly().file, found->second.line,
          fmt::format(".amdhsa_{} is {}, but must be from 0 to {}", field, value, most));
    }
    return value;
  }

 private:
  const Image& image_;
  const KernelText& text_;
};

/// Where a wave finds what. An absent input goes to kSink.
struct WaveStart {
  Slot dispatch = kSink;
  Slot arguments = kSink;
  Slot preloaded = kSink;
  std::uint32_t preloaded_bytes = 0;
  std::uint32_t preload_offset = 0;
  std::array<Slot, 3> block_ids{kSink, kSink, kSink};
  std::uint32_t packet_offset = 0;
  std::uint32_t private_bytes = 0;
  bool ids_in_ttmps = false;

  void operator()(Warp& warp) const;
  static void identify_cluster(Warp& warp);
};

void WaveStart::operator()(Warp& warp) const {
  const LaunchContext& launch = warp.cluster().launch();
  write_scalar(warp, dispatch, 2, launch.parameter_base + packet_offset);
  write_scalar(warp, arguments, 2, launch.parameter_base);
  std::memcpy(warp.row(preloaded),
              &launch.memory.find(launch.parameter_base)->bytes[preload_offset], preloaded_bytes);
  const Dim3 block = warp.block().position();
  scalar(warp, block_ids[0]) = block.x;
  scalar(warp, block_ids[1]) = block.y;
  scalar(warp, block_ids[2]) = block.z;
  if (ids_in_ttmps) identify_cluster(warp);
  const unsigned first = warp.index() * warp.width();
  const unsigned lanes = std::min<unsigned>(warp.width(), volume(launch.config.block) - first);
  write_mask(warp, kExec, first_lanes(lanes));
  const Dim3 size = launch.config.block;
  for (unsigned lane = 0; lane < lanes;) {
    const Dim3 thread = position_at(first + lane, size);
    const unsigned along_x = std::min(size.x - thread.x, lanes - lane);
    std::uint32_t* ids = warp.row(kFirstRow) + lane;
    std::iota(ids, ids + along_x, thread.x | thread.y << 10 | thread.z << 20);
    lane += along_x;
  }
  warp.stacks().reserve_local(private_bytes);
}

/// Without clusters, each workgroup is one.
void WaveStart::identify_cluster(Warp& warp) {
  const Dim3 size = warp.cluster().launch().cluster;
  const Dim3 outer = warp.cluster().position();
  const Dim3 inner = position_at(warp.block().rank(), size);
  scalar(warp, kFirstTtmp + 6) = inner.x | inner.y << 4 | inner.z << 8 | (size.x - 1) << 12 |
                                 (size.y - 1) << 16 | (size.z - 1) << 20 | (volume(size) - 1) << 24;
  scalar(warp, kFirstTtmp + 7) = outer.y | outer.z << 16;
  scalar(warp, kFirstTtmp + 8) = warp.index() << 25;
  scalar(warp, kFirstTtmp + 9) = outer.x;
}

WaveStart plan_start(const Descriptor& field, Target target) {
  WaveStart start{.ids_in_ttmps = target == kGfx1250};
  Slot next = kFirstSgpr;
  const auto take = [&](std::uint32_t words) {
    return words == 0 ? kSink : std::exchange(next, next + words);
  };
  take(4 * field("user_sgpr_private_segment_buffer"));
  start.dispatch = take(2 * field("user_sgpr_dispatch_ptr"));
  take(2 * field("user_sgpr_queue_ptr"));
  start.arguments = take(2 * field("user_sgpr_kernarg_segment_ptr"));
  take(2 * field("user_sgpr_dispatch_id") + 2 * field("user_sgpr_flat_scratch_init") +
       field("user_sgpr_private_segment_size"));
  start.preloaded_bytes = 4 * field("user_sgpr_kernarg_preload_length", 0, 32);
  start.preload_offset = 4 * field("user_sgpr_kernarg_preload_offset", 0, 511);
  start.preloaded = take(start.preloaded_bytes / 4);
  next = kFirstSgpr + field("user_sgpr_count", next - kFirstSgpr, 32);
  if (target != kGfx1250) {
    start.block_ids = {take(field("system_sgpr_workgroup_id_x", 1)),
                       take(field("system_sgpr_workgroup_id_y")),
                       take(field("system_sgpr_workgroup_id_z"))};
  }
  start.private_bytes = field("private_segment_fixed_size", 0, LaneStacks::kMaxBytes) +
                        kDynamicStackBytes * field("uses_dynamic_stack");
  return start;
}

std::uint32_t initial_mode(const Descriptor& field) {
  return field("float_round_mode_32", 0, 3) | field("float_round_mode_16_64", 0, 3) << 2 |
         field("float_denorm_mode_32", 0, 3) << 4 | field("float_denorm_mode_16_64", 3, 3) << 6 |
         field("dx10_clamp", 1) << 8 | field("ieee_mode", 1) << 9 | field("fp16_overflow") << 23;
}

std::uint32_t side(Dim3 extent, char axis) {
  return axis == 'x' ? extent.x : axis == 'y' ? extent.y : extent.z;
}

/// The rest, such as the offsets and the buffers of the runtime's other services, are zero.
std::uint64_t hidden_value(std::string_view kind, const LaunchConfig& config) {
  if (kind.starts_with("hidden_block_count_")) return side(config.grid, kind.back());
  if (kind.starts_with("hidden_group_size_")) return side(config.block, kind.back());
  if (kind == "hidden_hostcall_buffer") return kServiceMemory;
  if (kind == "hidden_grid_dims") return 3;
  if (kind == "hidden_dynamic_lds_size") return config.dynamic_shared_bytes;
  if (kind == "hidden_shared_base") return kSharedWindow >> 32;
  return kind == "hidden_private_base" ? kLocalWindow >> 32 : 0;
}

/// The fields of an HSA dispatch packet that kernels read.
void write_dispatch_packet(std::byte* packet, const LaunchConfig& config,
                           std::uint32_t static_lds) {
  store_as<std::uint16_t>(packet + 2, 3);
  for (const char axis : {'x', 'y', 'z'}) {
    store_as<std::uint16_t>(packet + 4 + 2 * (axis - 'x'), side(config.block, axis));
    store_as<std::uint32_t>(packet + 12 + 4 * (axis - 'x'),
                            side(config.block, axis) * side(config.grid, axis));
  }
  store_as<std::uint32_t>(packet + 28, static_lds + config.dynamic_shared_bytes);
}

/// Returns the hidden ones.
std::vector<KernelArgument> declare_parameters(Kernel& kernel, const KernelText& text) {
  std::vector<KernelArgument> hidden;
  for (const KernelArgument& argument : text.metadata->arguments) {
    if (std::uint64_t{argument.offset} + argument.size > kMaxArgumentBytes) {
      throw InputError(kernel.module, text.line, "the metadata puts an argument beyond 64 KiB");
    }
    kernel.parameter_bytes = std::max(kernel.parameter_bytes, argument.offset + argument.size);
    if (argument.kind.starts_with("hidden_")) {
      hidden.push_back(argument);
    } else {
      const std::string name = argument.name.empty()
                                   ? fmt::format("argument {}", kernel.parameters.size())
                                   : argument.name;
      kernel.parameters.push_back({name, argument.offset, argument.size});
    }
  }
  return hidden;
}

}  // namespace

void describe_kernel(Program& program, const KernelText& text) {
  Kernel& kernel = program.kernel;
  const Descriptor field(program.image, text);
  if (!text.metadata) {
    throw InputError(
        kernel.module, text.line,
        fmt::format("no .amdgpu_metadata describes the arguments of kernel '{}'", kernel.name));
  }
  if (program.target == kGfx1250 && field("wavefront_size32", 1) == 0) {
    throw InputError(kernel.module, text.line, "gfx1250 has only waves of 32");
  }
  kernel.max_block_threads = text.metadata->max_block_threads;
  kernel.required_block = text.metadata->required_block;
  kernel.required_cluster = text.metadata->cluster;
  const std::uint32_t lds = field("group_segment_fixed_size", 0, kernel.hardware.max_shared_bytes);
  kernel.static_shared_end = kernel.dynamic_shared_start = lds;
  if (lds != 0) kernel.shared_variables = {{"LDS", 0, lds}};
  kernel.initial_registers[kMode] = initial_mode(field);

  const std::vector<KernelArgument> hidden = declare_parameters(kernel, text);
  WaveStart start = plan_start(field, program.target);
  // A scalar load may read somewhat past the last argument.
  start.packet_offset =
      round_up(std::max({kernel.parameter_bytes, field("kernarg_size", 0, kMaxArgumentBytes),
                         start.preload_offset + start.preloaded_bytes}) +
                   64,
               64);
  kernel.start_warp = start;
  kernel.add_hidden_parameters = [=](const LaunchConfig& config, std::vector<std::byte>& bytes) {
    bytes.resize(start.packet_offset + kDispatchPacketBytes);
    for (const KernelArgument& argument : hidden) {
      const std::uint64_t value = hidden_value(argument.kind, config);
      std::memcpy(&bytes[argument.offset], &value,
                  std::min<std::size_t>(argument.size, sizeof value));
    }
    write_dispatch_packet(&bytes[start.packet_offset], config, lds);
  };
}

}  // namespace gpusim::amd
