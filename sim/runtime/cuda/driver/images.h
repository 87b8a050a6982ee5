// From what a program hands to the driver as code, to the PTX in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/linking/link_files.h"
#include "sim/isa/ptx/machine_code/machine_code.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::cuda {

struct DeviceCode {
  std::vector<ptx::LinkInput> files;  ///< The PTX that stands for what the GPU would run.
  ptx::MachineCode machine_code;
  /// Why a kernel that is not in `files` cannot run, and what to do about it, in words that follow
  /// its name. Empty if there can be no such kernel.
  std::string lack;
};

/// `image` is PTX, a cubin, a fat binary, or nvcc's wrapper of one. `size` is known only for a
/// file's bytes. Nothing if it is no code at all. Throws InputError if it is damaged.
std::optional<DeviceCode> code_in(const void* image, std::optional<std::size_t> size,
                                  ptx::Target gpu);

/// What its .target directive says, or the oldest target if it has none.
ptx::Target declared_target(std::string_view ptx);

}  // namespace gpusim::cuda
