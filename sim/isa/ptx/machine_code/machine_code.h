// What a GPU would run in place of a module's PTX. gpusim only reads kernels' resources from it.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace gpusim::ptx {

struct MachineCode {
  /// Null if the driver would assemble the PTX itself. The ptxas on PATH then stands in for it.
  std::shared_ptr<const std::string> cubin;
  std::optional<unsigned> max_registers;  ///< The limit that it is to be assembled with.
};

}  // namespace gpusim::ptx
