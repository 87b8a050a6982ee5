// The devices, and what they say about themselves.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

/// By CUdevice_attribute, as an H200 gave them. Those are zeroed that name the card, or that
/// promise what is not modelled, such as sharing between processes.
// clang-format off
constexpr std::array kHopperAttributes{
    /*   0 */ 0, 1024, 1024, 1024, 64, 2147483647, 65535, 65535, 49152, 65536,
    /*  10 */ 32, 2147483647, 65536, 1980000, 512, 1, 132, 0, 0, 1,
    /*  20 */ 0, 131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048,
    /*  30 */ 512, 1, 1, 0, 0, 0, 3201000, 6016, 62914560, 2048,
    /*  40 */ 3, 1, 32768, 2048, 1, 32768, 32768, 8192, 8192, 32768,
    /*  50 */ 0, 32, 32768, 32768, 2046, 32768, 131072, 65536, 16384, 16384,
    /*  60 */ 16384, 32768, 2048, 32768, 32768, 2048, 32768, 32768, 2046, 268435456,
    /*  70 */ 131072, 65000, 2097120, 32768, 32768, 9, 0, 32768, 1, 1,
    /*  80 */ 1, 233472, 65536, 1, 0, 0, 0, 2, 0, 1,
    /*  90 */ 1, 1, 0, 0, 0, 1, 1, 232448, 0, 1,
    /* 100 */ 0, 0, 1, 0, 0, 0, 32, 0, 39321600, 134217728,
    /* 110 */ 0, 1024, 0, 1, 0, 1, 0, 0, 0, 0,
    /* 120 */ 1, 0, 0, 0, 0, 0, 4, 1, 0, 0,
    /* 130 */ 0, -1, 0, 0, 0, 0, 0, 0, 0, 0,
    /* 140 */ 0, 0, 0, 0, 0, 0, 0, 0,
};
// clang-format on

enum VaryingAttribute {
  kWarpSizeAttribute = 10,
  kMultiprocessors = 16,
  kPciBus = 33,
  kThreadsPerMultiprocessor = 39,
  kMajor = 75,
  kMinor = 76,
  kSharedPerMultiprocessor = 81,
  kSharedPerBlockAtMost = 97,
  kBlocksPerMultiprocessor = 106,
  kReservedSharedPerBlock = 111,
  kHasClusters = 120,
  kHasTensorMaps = 127,
  kHasMulticast = 132,
};

void copy_text(char* to, int room, const std::string& text) {
  require(to != nullptr && room > 0);
  std::snprintf(to, room, "%s", text.c_str());
}

int device_attribute(const Driver& driver, int attribute, int device) {
  const Hardware& gpu = driver.device.hardware();
  switch (attribute) {
    case kWarpSizeAttribute:
      return gpu.warp_size;
    case kMultiprocessors:
      return gpu.multiprocessors;
    case kPciBus:
      return device;
    case kThreadsPerMultiprocessor:
      return gpu.multiprocessor_threads;
    case kMajor:
      return driver.target.sm / 10;
    case kMinor:
      return driver.target.sm % 10;
    case kSharedPerMultiprocessor:
      return gpu.multiprocessor_shared_bytes();
    case kBlocksPerMultiprocessor:
      return gpu.multiprocessor_blocks;
    case kSharedPerBlockAtMost:
      return gpu.max_shared_bytes;
    case kReservedSharedPerBlock:
      return gpu.reserved_shared_bytes;
    case kHasClusters:
    case kHasTensorMaps:
      return driver.target.runs(ptx::kSm90) ? 1 : 0;
    case kHasMulticast:
      return driver.target.runs(ptx::kSm90) && driver.gpus.size() > 1 ? 1 : 0;
    default:
      require(attribute > 0 && attribute < std::ssize(kHopperAttributes));
      return kHopperAttributes.at(attribute);
  }
}

}  // namespace

extern "C" {

Result cuDeviceGetCount(int* count) {
  return after_init([&](Driver& driver) { given(count) = driver.gpus.size(); });
}

Result cuDeviceGet(int* device, int ordinal) {
  return about_device(ordinal, [&](Driver&) { given(device) = ordinal; });
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  return about_device(
      device, [&](Driver& driver) { given(value) = device_attribute(driver, attribute, device); });
}

Result cuDeviceComputeCapability(int* major, int* minor, int device) {
  return about_device(device, [&](Driver& driver) {
    given(major) = device_attribute(driver, kMajor, device);
    given(minor) = device_attribute(driver, kMinor, device);
  });
}

Result cuDeviceGetName(char* name, int room, int device) {
  return about_device(
      device, [&](Driver& driver) { copy_text(name, room, "gpusim " + driver.settings.arch); });
}

Result cuDeviceGetPCIBusId(char* text, int room, int device) {
  return about_device(
      device, [&](Driver&) { copy_text(text, room, fmt::format("0000:{:02X}:00.0", device)); });
}

/// The text is "domain:bus:device.function", where the first or the last part may be left out.
Result cuDeviceGetByPCIBusId(int* device, const char* text) {
  return after_init([&](Driver& driver) {
    std::vector<std::uint64_t> numbers;
    for (const char* next = &given(text);;) {
      char* end = nullptr;
      numbers.push_back(std::strtoull(next, &end, 16));
      require(end != next && (*end == '\0' || *end == ':' || *end == '.'));
      if (*end == '\0') break;
      next = end + 1;
    }
    const auto colons = std::ranges::count(std::string_view(text), ':');
    require(colons == 1 || colons == 2);
    const std::uint64_t bus = std::exchange(numbers[colons - 1], 0);
    require(bus < driver.gpus.size() && std::ranges::max(numbers) == 0, kInvalidDevice);
    given(device) = bus;
  });
}

Result cuDeviceGetUuid_v2(void* uuid, int device) {
  return about_device(device, [&](Driver&) {
    std::string text = "gpusim's own GPU";
    text.back() = static_cast<char>(text.back() + device);
    text.copy(&given(static_cast<char*>(uuid)), text.size());
  });
}

Result cuDeviceGetUuid(void* uuid, int device) { return cuDeviceGetUuid_v2(uuid, device); }

Result cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return about_device(device, [&](Driver&) { given(bytes) = kDeviceBytes; });
}
}

}  // namespace gpusim::cuda
