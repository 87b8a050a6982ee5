// Access from one GPU to another's memory, and copies between them. Every GPU can reach every
// other.
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

/// CUdevice_P2PAttribute.
enum LinkAttribute { kRank = 1, kHasAccess, kHasAtomics, kReachesArrays, kHasOnlySomeAtomics };

const Context& peer_at(const Driver& driver, Handle peer) {
  require(driver.contexts.has(peer), kInvalidContext);
  return driver.contexts.at(peer);
}

BoxCopy line_between(Address to, Handle to_context, Address from, Handle from_context,
                     std::size_t size) {
  return {{.type = MemoryType::kDevice, .device = from, .context = from_context},
          {.type = MemoryType::kDevice, .device = to, .context = to_context},
          size};
}

GpuSet gpus_of(const Driver& driver, const BoxCopy& copy) {
  GpuSet gpus = 0;
  for (const BoxCopy::Side& side : {copy.from, copy.to}) {
    if (side.type == MemoryType::kDevice) gpus |= gpu_bit(peer_at(driver, side.context).device);
  }
  return gpus;
}

}  // namespace

GpuSet reach_of(const Driver& driver, const Context& context) {
  GpuSet gpus = gpu_bit(context.device);
  if (driver.gpus.size() == 1) return gpus;
  for (const Context* other : driver.contexts.all()) {
    if (other->peers.contains(&context)) gpus |= gpu_bit(other->device);
  }
  return gpus;
}

unsigned device_at(const Driver& driver, Location location) {
  require(location.type >= Location::kOnDevice && location.type <= Location::kLastType);
  if (location.type != Location::kOnDevice)
    gpusim_not_modelled("a function for pools or virtual memory with a location on the host");
  return driver.checked_device(location.id);
}

void update_access(Driver& driver) {
  for (const auto& [address, memory] : driver.memory) place_memory(driver, address, memory);
  for (const Library* library : driver.libraries.all()) place_variables(driver, *library);
}

extern "C" {

Result cuDeviceCanAccessPeer(int* can, int device, int peer) {
  return about_device(device, [&](Driver& driver) {
    driver.checked_device(peer);
    given(can) = device != peer ? 1 : 0;
  });
}

Result cuDeviceGetP2PAttribute(int* value, int attribute, int device, int peer) {
  return about_device(device, [&](Driver& driver) {
    driver.checked_device(peer);
    require(device != peer, kInvalidDevice);
    require(attribute >= kRank && attribute <= kHasOnlySomeAtomics);
    given(value) = attribute == kHasAccess || attribute == kHasAtomics ? 1 : 0;
  });
}

Result cuCtxEnablePeerAccess(Handle peer, unsigned flags) {
  return in_context([&](Driver& driver) {
    const Context& other = peer_at(driver, peer);
    require(&other != &driver.context(), kInvalidContext);
    require(flags == 0);
    require(other.device != driver.context().device, kPeerAccessUnsupported);
    require(driver.context().peers.insert(&other).second, kPeerAccessAlreadyEnabled);
    update_access(driver);
  });
}

Result cuCtxDisablePeerAccess(Handle peer) {
  return in_context([&](Driver& driver) {
    const Context& other = peer_at(driver, peer);
    require(driver.context().peers.contains(&other), kPeerAccessNotEnabled);
    driver.synchronize();
    driver.context().peers.erase(&other);
    update_access(driver);
  });
}

// The copy is in order with all earlier and later work of its two GPUs, and of the current one.
Result cuMemcpy3DPeer(const BoxCopy* copy) {
  const auto serialize = [&](Driver& driver) {
    driver.queue.serialize(gpus_of(driver, given(copy)) | gpu_bit(driver.current_device()));
  };
  Result result = in_context(serialize);
  if (result == kSuccess) result = cuMemcpy3D_v2(copy);
  return result == kSuccess ? after_init(serialize) : result;
}

Result cuMemcpy3DPeerAsync(const BoxCopy* copy, Handle stream) {
  const Result known = in_context([&](Driver& driver) { gpus_of(driver, given(copy)); });
  return known == kSuccess ? cuMemcpy3DAsync_v2(copy, stream) : known;
}

Result cuMemcpyPeer(Address to, Handle to_context, Address from, Handle from_context,
                    std::size_t size) {
  const BoxCopy copy = line_between(to, to_context, from, from_context, size);
  return cuMemcpy3DPeer(&copy);
}

Result cuMemcpyPeerAsync(Address to, Handle to_context, Address from, Handle from_context,
                         std::size_t size, Handle stream) {
  const BoxCopy copy = line_between(to, to_context, from, from_context, size);
  return cuMemcpy3DPeerAsync(&copy, stream);
}
}

}  // namespace gpusim::cuda
