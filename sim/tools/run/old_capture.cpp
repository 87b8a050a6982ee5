#include "sim/tools/run/old_capture.h"

#include <algorithm>

namespace gpusim {

bool is_old_capture(const Trace& trace) {
  if (!trace.about.empty() || trace.launches.size() != 1) return false;
  const Launch& launch = trace.launches.front();
  const auto is_bytes = [](const Buffer& buffer) {
    return buffer.dtype == DType::kU8 && buffer.shape.size() == 1;
  };
  // A capture spells an address as a table, and uses a bare name only for a tensor map.
  const auto is_as_captured = [&](const Argument& argument) {
    if (const auto* number = std::get_if<Number>(&argument))
      return std::holds_alternative<std::int64_t>(*number);
    const auto* name = std::get_if<std::string>(&argument);
    return name == nullptr || std::any_of(trace.tensor_maps.begin(), trace.tensor_maps.end(),
                                          [&](const TensorMap& map) { return map.name == *name; });
  };
  return launch.module.filename() == "module.ptx" && !launch.kernel.empty() &&
         std::all_of(trace.buffers.begin(), trace.buffers.end(), is_bytes) &&
         std::all_of(launch.args.begin(), launch.args.end(), is_as_captured);
}

bool is_capture(const Trace& trace) {
  return trace.about.starts_with("A captured ") || is_old_capture(trace);
}

}  // namespace gpusim
