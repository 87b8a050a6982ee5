#include "hwcheck/device_run.h"

#include <fmt/core.h>

#include <thread>

#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/validate.h"
#include "sim/tools/run/fill.h"

namespace gpusim::hwcheck {

std::vector<Bytes> DeviceRun::finish(const Trace& trace) {
  if (launches_may_overlap(trace))
    throw UnsupportedError(
        "hwcheck runs launches one after another, but this trace lets them overlap");
  Device simulated(trace.arch);  // The simulator's front end lays out the kernels' parameters.
  Modules modules(trace, simulated);
  Bindings bindings;
  for (const Buffer& buffer : trace.buffers) {
    bindings.buffers[buffer.name] =
        buffer.variable.empty()
            ? allocate(byte_size(buffer))
            : find_variable(modules.variable_of(buffer).first->text, buffer.variable);
  }
  for (const TensorMap& map : trace.tensor_maps) {
    bindings.maps[map.name] = encode(bindings.spec_of(map));
  }
  bindings.copy_map = [&](const std::string& name) {
    const tensor_map::MapBytes& map = bindings.maps.at(name);
    const std::uint64_t address = allocate(sizeof map);
    upload(address, map);
    return address;
  };
  std::vector<Bytes> contents;
  for (const Buffer& buffer : trace.buffers) {
    Bytes& bytes = contents.emplace_back(byte_size(buffer));
    fill_buffer(trace, buffer, bindings, bytes, 1);
    upload(bindings.buffers.at(buffer.name), bytes);
  }
  for (const Launch& launch : trace.launches) execute(modules.prepare(launch, bindings));
  for (std::size_t i = 0; i < contents.size(); ++i) {
    download(bindings.buffers.at(trace.buffers[i].name), contents[i]);
  }
  return contents;
}

std::uint64_t DeviceRun::find_variable(const std::string& /*module_text*/,
                                       const std::string& name) {
  throw GpuError("this back end cannot find the variable '" + name + "'");
}

tensor_map::MapBytes DeviceRun::encode(const TensorMapSpec& /*spec*/) {
  throw GpuError("this back end has no tensor maps");
}

void DeviceRun::await(const std::string& kernel, std::chrono::milliseconds limit,
                      const std::function<bool()>& is_running) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (is_running()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw GpuError(fmt::format("kernel '{}' still ran on the GPU after {:g} s", kernel,
                                 limit.count() / 1e3));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

}  // namespace gpusim::hwcheck
