// From what a program hands to the driver as code, to the PTX in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/machine_code/machine_code.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::cuda {

struct DeviceCode {
  std::string text;
  ptx::MachineCode machine_code;
  /// Unless empty, why the GPU would run something other than `text`, and what to do about it.
  std::string mismatch;
};

/// `image` is PTX, a fat binary, or nvcc's wrapper of one. `size` is known only for a file's bytes.
/// Nothing if it is no code at all. Throws UnsupportedError, with the flag to add, if it has no PTX
/// for `gpu`, and InputError if it is damaged.
std::vector<DeviceCode> ptx_in(const void* image, std::optional<std::size_t> size, ptx::Target gpu);

/// What its .target directive says, or the oldest target if it has none.
ptx::Target declared_target(std::string_view ptx);

}  // namespace gpusim::cuda
