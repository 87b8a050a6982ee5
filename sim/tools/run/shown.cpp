#include "sim/tools/run/shown.h"

#include <set>
#include <string>
#include <utility>

#include "sim/formats/snippet/expand.h"
#include "sim/isa/amd/target.h"

namespace gpusim {

void restore_view_of(const Trace& trace, bool finished, Report& report) {
  const std::optional<amd::Target> amd_target = amd::parse_target(trace.arch);
  std::set<std::string_view> buffers;
  std::set<std::string_view> global;
  for (const Buffer& buffer : trace.buffers) {
    buffers.insert(buffer.name);
    if (buffer.space == BufferSpace::kGlobal) global.insert(buffer.name);
  }
  for (std::size_t i = 0; finished && i < trace.launches.size(); ++i) {
    for (const std::string& name : trace.launches[i].show) {
      const bool is_register = !buffers.contains(name);
      BufferContents values = report.buffer(is_register ? register_buffer_name(i, name) : name);
      values.name = name;
      report.shown.push_back({i, is_register, std::move(values)});
      if (amd_target) report.shown.back().warp_size = amd::wave_size(*amd_target);
    }
  }
  std::erase_if(report.buffers,
                [&](const BufferContents& buffer) { return !global.contains(buffer.name); });
}

}  // namespace gpusim
