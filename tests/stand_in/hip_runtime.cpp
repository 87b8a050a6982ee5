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
#include "sim/runtime/device/device.h"

namespace gpusim::hwcheck::hip {
namespace {

constexpr Status kInvalidValue = 1;
constexpr Status kInvalidImage = 200;
constexpr Status kIllegalAddress = 700;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_planted(std::string_view fault) { return setting("STAND_IN_FAULT") == fault; }

Device& device() {
  static Device only(setting("STAND_IN_TARGET"));
  return only;
}

Status last_launch = kSuccess;

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
void* pointer_to(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class Action>
Status attempt(Status failure, Action action) try {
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

Status launch_packed(Handle function, LaunchConfig config, void** extra) {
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

Status hipInit(unsigned /*flags*/) {
  return setting("STAND_IN_TARGET").empty() ? kNoDevice : kSuccess;
}

Status hipGetDeviceCount(int* count) {
  *count = 1;
  return kSuccess;
}

Status hipRuntimeGetVersion(int* version) {
  *version = 70'100'000;
  return kSuccess;
}

const char* hipGetErrorName(Status status) {
  if (status == kNoDevice) return "hipErrorNoDevice";
  if (status == kInvalidImage) return "hipErrorInvalidImage";
  return status == kIllegalAddress ? "hipErrorIllegalAddress" : "hipErrorInvalidValue";
}

Status hipGetDevicePropertiesR0600(Rocm6Properties* properties, int /*device*/) {
  *properties = {.name = {"Stand-in"}};
  (setting("STAND_IN_TARGET") + ":xnack-").copy(properties->target.data(), 255);
  return kSuccess;
}

Status hipMalloc(void** pointer, std::size_t bytes) {
  *pointer = pointer_to(device().allocate("an allocation", bytes, Contents::kFiller).address);
  return kSuccess;
}

Status hipFree(void* pointer) {
  return attempt(kInvalidValue, [&] { device().free(address_of(pointer)); });
}

Status hipMemcpy(void* to, const void* from, std::size_t bytes, int kind) {
  return attempt(kInvalidValue, [&] {
    if (kind == kHostToDevice) {
      std::memcpy(device().writable(address_of(to), bytes).data(), from, bytes);
    } else {
      std::memcpy(to, device().readable(address_of(from), bytes).data(), bytes);
      if (is_planted("byte")) *static_cast<std::byte*>(to) ^= std::byte{0x40};
    }
  });
}

Status hipModuleLoadData(Handle* module, const void* image) {
  return attempt(kInvalidImage, [&] { *module = &device().load(code_object_at(image), "image"); });
}

Status hipModuleUnload(Handle module) {
  device().unload(*static_cast<LoadedModule*>(module));
  return kSuccess;
}

Status hipModuleGetFunction(Handle* function, Handle module, const char* name) {
  return attempt(kInvalidValue, [&] {
    *function = const_cast<Kernel*>(&static_cast<LoadedModule*>(module)->kernel(name));
  });
}

Status hipModuleLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned shared_bytes, Handle /*stream*/, void** /*arguments*/,
                             void** extra) {
  return launch_packed(
      function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, {}, shared_bytes}, extra);
}

Status hipDrvLaunchKernelEx(const LaunchSettings* settings, Handle function, void** /*arguments*/,
                            void** extra) {
  if (settings->attribute_count != 1) return kInvalidValue;
  return launch_packed(
      function,
      {settings->grid, settings->block, settings->attributes->extent, settings->shared_bytes},
      extra);
}

Status hipStreamQuery(Handle /*stream*/) { return is_planted("hang") ? kNotReady : last_launch; }

Status hipDeviceSynchronize() { return last_launch; }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpusim::hwcheck::hip
