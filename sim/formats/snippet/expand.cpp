#include "sim/formats/snippet/expand.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "sim/core/machine/geometry.h"
#include "sim/core/machine/launch.h"
#include "sim/formats/snippet/amd/generate.h"
#include "sim/formats/snippet/ptx/generate.h"
#include "sim/formats/snippet/request.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/npy.h"
#include "sim/formats/trace/validate.h"

namespace gpusim {
namespace snippet {
namespace {

bool holds(const NpyFile& file, DType dtype, const Buffer& buffer) {
  try {
    const NpyReader opened(file.path, dtype, buffer.shape);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Instructions often leave open what a register's bits mean. Then its expected values tell.
DType dtype_suiting(const Values& values, const Buffer& buffer) {
  const auto suits = [&](DType dtype) {
    if (const auto* file = std::get_if<NpyFile>(&values)) return holds(*file, dtype, buffer);
    const auto* numbers = std::get_if<Numbers>(&values);
    return numbers == nullptr || info_of(dtype).format ||
           std::none_of(numbers->begin(), numbers->end(),
                        [](const Number& one) { return std::holds_alternative<double>(one); });
  };
  if (suits(buffer.dtype)) return buffer.dtype;
  for (std::size_t i = 0; i < all_dtypes().size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (info_of(dtype).bytes == info_of(buffer.dtype).bytes && suits(dtype)) return dtype;
  }
  return buffer.dtype;
}

class Expander {
 public:
  explicit Expander(const Trace& trace) : trace_(trace), expanded_(trace) {
    for (const Launch& launch : trace.launches) {
      shown_.insert(launch.show.begin(), launch.show.end());
    }
    for (const TensorMap& map : trace.tensor_maps) symbols_[map.name] = {map.name};
    for (const Buffer& buffer : trace.buffers) symbols_[buffer.name] = {buffer.name};
  }

  Trace expand() && {
    for (const Buffer& buffer : trace_.buffers) {
      if (buffer.space == BufferSpace::kShared) describe_shared(buffer);
    }
    for (std::size_t i = 0; i < trace_.launches.size(); ++i) {
      if (trace_.launches[i].code) expand_launch(i);
    }
    for (Buffer& buffer : expanded_.buffers) {
      buffer.space = BufferSpace::kGlobal;
      buffer.per_block = false;
    }
    return std::move(expanded_);
  }

 private:
  void add_buffer(Buffer buffer, const Key& key) {
    if (symbols_.contains(buffer.name)) {
      key.fail(fmt::format("gpusim needs the name '{}' for a buffer of its own", buffer.name));
    }
    expanded_.buffers.push_back(std::move(buffer));
  }

  void describe_shared(const Buffer& buffer) {
    Symbol& symbol = symbols_[buffer.name];
    symbol.shared = &buffer;
    symbol.is_result = buffer.expect || shown_.contains(buffer.name);
    if (std::holds_alternative<Uninitialized>(buffer.init)) return;
    // Other blocks and launches still need the initial contents after one has left its result.
    symbol.source = symbol.is_result ? buffer.name + " (initial)" : buffer.name;
    if (!symbol.is_result) return;
    Buffer copy = buffer;
    copy.name = symbol.source;
    copy.expect.reset();
    copy.tolerance.reset();
    add_buffer(std::move(copy), key_of(trace_, buffer));
  }

  LaunchShape shape_of(const Launch& launch) const {
    Kernel any{.name = "code",
               .hardware = amd_target_ ? amd::hardware_of(*amd_target_)
                                       : ptx::hardware_of(target_of(trace_))};
    any.static_shared_end = any.hardware.shared_start;
    key_of(trace_, launch).blame([&] {
      validate_launch(any, {launch.grid, launch.block, launch.cluster, launch.shared_bytes});
    });
    return {volume(launch.grid), static_cast<unsigned>(volume(launch.block)),
            any.hardware.warp_size};
  }

  std::vector<RegisterRequest> registers_of(std::size_t index) const {
    const Launch& launch = trace_.launches[index];
    const Key key = key_of(trace_, launch);
    std::vector<RegisterRequest> registers;
    std::set<std::string> seen;
    const auto add = [&](const std::string& name, const Key& place) {
      if (!seen.insert(name).second) return;
      registers.push_back({name, register_buffer_name(index, name), place});
    };
    for (std::size_t i = 0; i < launch.show.size(); ++i) {
      if (!symbols_.contains(launch.show[i])) add(launch.show[i], key["show"][i]);
    }
    for (const auto& entry : launch.expect) add(entry.first, key["expect"][entry.first]);
    return registers;
  }

  void add_register_buffer(const Request& request, const RegisterRequest& wanted,
                           RegisterType type) {
    Buffer buffer{wanted.buffer, type.dtype, {request.shape.blocks, request.shape.threads}};
    if (type.elements > 1) buffer.shape.push_back(type.elements);
    validate_shape(buffer, wanted.key);
    const auto expected = request.launch.expect.find(wanted.name);
    if (expected != request.launch.expect.end()) {
      const Key key = key_of(trace_, request.launch)["expect"][wanted.name];
      buffer.expect = expected->second;
      buffer.dtype = dtype_suiting(*buffer.expect, buffer);
      validate_values(*buffer.expect, buffer, key, "the register, in all threads,");
      if (const auto* file = std::get_if<NpyFile>(&*buffer.expect)) {
        key.blame([&] { const NpyReader opened(file->path, buffer.dtype, buffer.shape); });
      }
    }
    add_buffer(std::move(buffer), wanted.key);
  }

  void expand_launch(std::size_t index) {
    const Launch& launch = trace_.launches[index];
    const Key key = key_of(trace_, launch);
    const Request request{
        .trace = trace_,
        .launch = launch,
        .symbols = symbols_,
        .file = trace_.source.file.empty() ? key["code"].path() : trace_.source.file,
        .lines = CodeLines(*launch.code, key["code"], trace_.source),
        .shape = shape_of(launch),
        .registers = registers_of(index),
        .counters = key.path() + " (finished threads)"};
    GeneratedKernel kernel =
        amd_target_ ? generate_amdgcn(request, *amd_target_) : generate_ptx(request);
    for (Buffer& table : kernel.tables) add_buffer(std::move(table), key);
    for (std::size_t i = 0; i < request.registers.size(); ++i) {
      add_register_buffer(request, request.registers[i], kernel.registers[i]);
    }
    const std::vector<std::string>& names = kernel.arguments;
    if (std::find(names.begin(), names.end(), request.counters) != names.end()) {
      add_buffer({request.counters, DType::kU32, {request.shape.blocks}}, key);
    }
    expanded_.launches[index] = {.module = request.file,
                                 .module_text = std::move(kernel.module_text),
                                 .grid = launch.grid,
                                 .block = launch.block,
                                 .cluster = launch.cluster,
                                 .shared_bytes = kernel.shared_bytes,
                                 .args = {names.begin(), names.end()},
                                 .hand_written = true,
                                 .stack_bytes = launch.stack_bytes,
                                 .place = launch.place};
  }

  const Trace& trace_;
  std::optional<amd::Target> amd_target_ = amd::parse_target(trace_.arch);
  Trace expanded_;
  Symbols symbols_;
  std::set<std::string> shown_;
};

}  // namespace
}  // namespace snippet

std::string register_buffer_name(std::size_t launch, const std::string& name) {
  return launch == 0 ? name : fmt::format("launch[{}].{}", launch, name);
}

Trace expand_code(const Trace& trace) {
  return has_code(trace) ? snippet::Expander(trace).expand() : trace;
}

}  // namespace gpusim
