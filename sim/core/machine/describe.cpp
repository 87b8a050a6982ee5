#include "sim/core/machine/describe.h"

#include <fmt/format.h>

#include <boost/core/demangle.hpp>

#include "sim/core/machine/cluster.h"

namespace gpusim {
namespace {

std::string describe_shared(const Kernel& kernel, std::uint32_t offset, std::uint32_t end) {
  for (const SharedVariable& variable : kernel.shared_variables) {
    if (offset - variable.address < variable.size) {
      return fmt::format("byte {} of shared variable '{}'", offset - variable.address,
                         readable_name(variable.name));
    }
  }
  if (offset >= kernel.dynamic_shared_start && offset < end) {
    return fmt::format("byte {} of dynamic shared memory", offset - kernel.dynamic_shared_start);
  }
  return fmt::format("shared address {:#x}", offset);
}

}  // namespace

std::string_view to_string(Space space) {
  constexpr std::array<std::string_view, 7> kNames{
      "generic", "global", "shared", "cluster shared", "local", "constant", "parameter"};
  return kNames[static_cast<std::size_t>(space)];
}

std::string describe_address(const Warp& warp, std::uint64_t generic) {
  const LaunchContext& launch = warp.cluster().launch();
  if (in_window(generic, kSharedWindow)) {
    std::string text =
        in_tensor_memory(generic)
            ? fmt::format("lane {}, column {} of tensor memory", cell_at(generic).lane,
                          cell_at(generic).column)
            : describe_shared(launch.kernel, shared_offset(generic), launch.shared_end);
    if (shared_rank(generic) == warp.block().rank()) return text;
    return fmt::format("{} in block {} of the cluster", text, shared_rank(generic));
  }
  if (in_window(generic, kLocalWindow)) {
    return fmt::format("byte {} of local memory", generic - kLocalWindow);
  }
  if (const std::string* name = launch.memory.released_at(generic)) {
    return fmt::format("address {:#x}, in {}", generic, *name);
  }
  if (const Allocation* allocation = launch.memory.nearest(generic)) {
    return fmt::format("byte {} of {}", static_cast<std::int64_t>(generic - allocation->address),
                       allocation->name);
  }
  return fmt::format("address {:#x}", generic);
}

std::string describe_line(const Kernel& kernel, const Op& op) {
  const Origin& origin = kernel.origin_of(op);
  if (origin.source_line == 0) return fmt::format("line {}", origin.line);
  return fmt::format("{}:{}", origin.source_file.substr(origin.source_file.rfind('/') + 1),
                     origin.source_line);
}

std::string readable_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::string full = boost::core::demangle(symbol.c_str());
  const std::size_t scope = full.rfind("::");
  return scope == std::string::npos ? full : full.substr(scope + 2);
}

}  // namespace gpusim
