#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "gpusim/trace.h"
#include "sim/isa/tensor_map/encode.h"

namespace gpusim {

/// What a trace's names stand for on one device, simulated or real.
struct Bindings {
  std::map<std::string, std::uint64_t> buffers;
  std::map<std::string, tensor_map::MapBytes> maps;
  /// Puts a fresh copy of the named map into global memory, and returns its address.
  std::function<std::uint64_t(const std::string& name)> copy_map;

  std::uint64_t address_of(const BufferAddress& address) const {
    return buffers.at(address.buffer) + static_cast<std::uint64_t>(address.offset);
  }
  /// The map's arguments for the driver.
  TensorMapSpec spec_of(const TensorMap& map) const {
    TensorMapSpec spec = map.spec;
    spec.address += buffers.at(map.buffer);
    return spec;
  }
};

}  // namespace gpusim
