// A libamdhip64 whose GPU is the simulator. It gets what the real one would: a code object, which
// it disassembles, and packed arguments. It calls itself "Stand-in", so that no recording of it
// passes for one of hardware.
//
// STAND_IN_TARGET names its GPU, and there is none without it. STAND_IN_FAULT makes each launch go
// wrong: "byte" flips a bit of all that is copied back, and "fault", "abort" and "hang" do that.
#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#include "hwcheck/hip/api.h"
#include "sim/core/base/bytes.h"
#include "sim/runtime/device/device.h"

namespace gpusim::hwcheck::hip {
namespace {

using enum Result;
using gpusim::cuda::address_of;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_planted(std::string_view fault) { return setting("STAND_IN_FAULT") == fault; }

Device& device() {
  static Device only(setting("STAND_IN_TARGET"));
  return only;
}

Result last_launch = kSuccess;

template <class Action>
Result attempt(Result failure, Action action) try {
  action();
  return kSuccess;
} catch (const Error& error) {
  std::cerr << "stand-in: " << error.what() << '\n';
  return failure;
}

/// HIP is not told its size. The linker puts the section headers last.
std::string code_object_at(const void* image) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    throw InputError("this is no linked code object");
  }
  return {static_cast<const char*>(image),
          header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize};
}

Result launch_packed(Handle function, LaunchConfig config, void** extra) {
  if (extra == nullptr || address_of(extra[0]) != kArgumentBuffer ||
      address_of(extra[2]) != kArgumentBytes || address_of(extra[4]) != kEndOfExtra) {
    return kInvalidValue;
  }
  if (is_planted("abort")) std::_Exit(EXIT_FAILURE);  // As ROCm does on a page fault.
  const auto* arguments = static_cast<const std::byte*>(extra[1]);
  config.parameters.assign(arguments, arguments + *static_cast<const std::size_t*>(extra[3]));
  return attempt(kInvalidValue, [&] {
    const Report report = device().launch(*static_cast<const Kernel*>(function), config,
                                          {.check = false, .threads = 1});
    if (report.has_errors() || is_planted("fault")) last_launch = kIllegalAddress;
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result hipInit(unsigned /*flags*/) {
  return setting("STAND_IN_TARGET").empty() ? kNoDevice : kSuccess;
}

Result hipGetDeviceCount(int* count) {
  *count = 1;
  return kSuccess;
}

Result hipRuntimeGetVersion(int* version) {
  *version = 70'100'000;
  return kSuccess;
}

const char* hipGetErrorName(Result result) {
  if (result == kNoDevice) return "hipErrorNoDevice";
  if (result == kInvalidImage) return "hipErrorInvalidImage";
  return result == kIllegalAddress ? "hipErrorIllegalAddress" : "hipErrorInvalidValue";
}

Result hipGetDevicePropertiesR0600(Rocm6Properties* properties, int /*device*/) {
  *properties = {.name = {"Stand-in"}};
  (setting("STAND_IN_TARGET") + ":xnack-").copy(properties->target.data(), 255);
  return kSuccess;
}

Result hipMalloc(void** pointer, std::size_t bytes) {
  *pointer = pointer_to(device().allocate("an allocation", bytes, Contents::kFiller).address);
  return kSuccess;
}

Result hipFree(void* pointer) {
  return attempt(kInvalidValue, [&] { device().free(address_of(pointer)); });
}

Result hipMemcpy(void* to, const void* from, std::size_t bytes, int kind) {
  return attempt(kInvalidValue, [&] {
    if (kind == kHostToDevice) {
      std::memcpy(device().writable(address_of(to), bytes).data(), from, bytes);
    } else {
      std::memcpy(to, device().readable(address_of(from), bytes).data(), bytes);
      if (is_planted("byte")) *static_cast<std::byte*>(to) ^= std::byte{0x40};
    }
  });
}

Result hipModuleLoadData(Handle* module, const void* image) {
  return attempt(kInvalidImage, [&] { *module = &device().load(code_object_at(image), "image"); });
}

Result hipModuleUnload(Handle module) {
  device().unload(*static_cast<LoadedModule*>(module));
  return kSuccess;
}

Result hipModuleGetFunction(Handle* function, Handle module, const char* name) {
  return attempt(kInvalidValue, [&] {
    *function = const_cast<Kernel*>(&static_cast<LoadedModule*>(module)->kernel(name));
  });
}

Result hipModuleLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned shared_bytes, Handle /*stream*/, void** /*arguments*/,
                             void** extra) {
  return launch_packed(
      function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, {}, shared_bytes}, extra);
}

Result hipDrvLaunchKernelEx(const LaunchSettings* settings, Handle function, void** /*arguments*/,
                            void** extra) {
  if (settings->attribute_count != 1) return kInvalidValue;
  return launch_packed(function,
                       {settings->grid, settings->block,
                        load_as<Dim3>(settings->attributes->value.data()), settings->shared_bytes},
                       extra);
}

Result hipStreamQuery(Handle /*stream*/) { return is_planted("hang") ? kNotReady : last_launch; }

Result hipDeviceSynchronize() { return last_launch; }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpusim::hwcheck::hip
