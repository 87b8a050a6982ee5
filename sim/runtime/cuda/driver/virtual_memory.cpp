// cuMemCreate, cuMemMap and their kin.
#include <bit>

#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr int kLastGranularity = 1;

/// Of the ways to share memory with another process, a program may ask for a file descriptor.
unsigned device_of(const Driver& driver, const BackingProperties* properties) {
  constexpr int kFileDescriptor = 1;
  constexpr int kFabric = 8;
  require(given(properties).request.type == MemoryRequest::kPinned);
  const int handle_types = properties->request.handle_types;
  require((handle_types & ~(kFileDescriptor | kFabric)) == 0);
  require((handle_types & kFabric) == 0, kNotPermitted);
  return device_at(driver, properties->request.location);
}

const AddressSpace::Range& mapping_at(const Driver& driver, Address address) {
  return given(driver.address_space.range_at(address)).second;
}

}  // namespace

const std::shared_ptr<Backing>& backing_at(const Driver& driver, Address handle) {
  const auto found = driver.backings.find(handle);
  require(found != driver.backings.end() && !found->second.references.empty());
  return found->second.references.back();
}

Address add_backing(Driver& driver, const std::shared_ptr<Backing>& backing) {
  std::erase_if(driver.backings, [](const auto& entry) { return entry.second.backing.expired(); });
  const Address handle = address_of(backing.get());
  driver.backings[handle] = {backing, {backing}};
  return handle;
}

extern "C" {

Result cuMemGetAllocationGranularity(std::size_t* bytes, const BackingProperties* properties,
                                     int option) {
  return after_init([&](Driver&) {
    require(properties != nullptr && option >= 0 && option <= kLastGranularity);
    given(bytes) = kGranule;
  });
}

Result cuMemCreate(Address* handle, std::size_t size, const BackingProperties* properties,
                   std::uint64_t flags) {
  return after_init([&](Driver& driver) {
    const unsigned gpu = device_of(driver, properties);
    require(handle != nullptr && size != 0 && size % kGranule == 0 && flags == 0);
    const Address address = allocate_bytes(driver, gpu, MemoryKind::kDevice, size);
    // Its mappings decide which GPUs have access.
    driver.device.place(address, gpu, kAllGpus);
    const auto release = [&driver](const Backing* backing) {
      driver.gpus[backing->device].bytes_used -= backing->size;
      driver.device.free(backing->address);
      delete backing;
    };
    *handle = add_backing(driver, {new Backing{size, address, gpu}, release});
    driver.backings[*handle].properties = *properties;
  });
}

Result cuMemRelease(Address handle) {
  return after_init([&](Driver& driver) {
    backing_at(driver, handle);
    driver.backings[handle].references.pop_back();
  });
}

Result cuMemRetainAllocationHandle(Address* handle, void* pointer) {
  return after_init([&](Driver& driver) {
    const std::shared_ptr<Backing>& backing = mapping_at(driver, address_of(pointer)).backing;
    given(handle) = address_of(backing.get());
    driver.backings.at(*handle).references.push_back(backing);
  });
}

Result cuMemGetAllocationPropertiesFromHandle(BackingProperties* properties, Address handle) {
  return after_init([&](Driver& driver) {
    require(!backing_at(driver, handle)->is_multicast());
    given(properties) = driver.backings[handle].properties;
  });
}

Result cuMemAddressReserve(Address* address, std::size_t size, std::size_t alignment, Address wish,
                           std::uint64_t flags) {
  return after_init([&](Driver& driver) {
    require(address != nullptr && size != 0 && (size | wish) % kGranule == 0 && flags == 0);
    require(alignment == 0 || std::has_single_bit(alignment));
    const std::optional<Address> reserved = driver.address_space.reserve(size, alignment, wish);
    if (!reserved) throw Refusal{kOutOfMemory};
    *address = *reserved;
  });
}

Result cuMemAddressFree(Address address, std::size_t size) {
  return after_init(
      [&](Driver& driver) { require(driver.address_space.unreserve(address, size)); });
}

Result cuMemMap(Address address, std::size_t size, std::size_t offset, Address handle,
                std::uint64_t flags) {
  return when_team_is_whole(handle, [&](Driver& driver) {
    const std::shared_ptr<Backing>& backing = backing_at(driver, handle);
    require(flags == 0 && size != 0 && (address | size) % kGranule == 0);
    if (!backing->is_multicast() && (offset != 0 || size != backing->size)) {
      driver.remark(
          "cuMemMap was refused: the driver maps only the whole of what cuMemCreate gave");
      throw Refusal{kNotSupported};
    }
    require(driver.address_space.map(address, {size, offset, backing}));
  });
}

// CUDA documents the next two as synchronous, so work that may use the range finishes first.

Result cuMemUnmap(Address address, std::size_t size) {
  return after_init([&](Driver& driver) {
    wait_for_gpus(driver, driver.address_space.readers_of(address, size));
    require(driver.address_space.unmap(address, size));
  });
}

Result cuMemSetAccess(Address address, std::size_t size, const AccessGrant* grants,
                      std::size_t count) {
  return after_init([&](Driver& driver) {
    GpuSet changed = 0;
    GpuSet readers = 0;
    GpuSet writers = 0;
    require(count != 0);
    for (const AccessGrant& grant : std::span(&given(grants), count)) {
      require(grant.rights == AccessGrant::kNone || grant.rights == AccessGrant::kRead ||
              grant.rights == AccessGrant::kReadWrite);
      const GpuSet gpu = gpu_bit(device_at(driver, grant.location));
      changed |= gpu;
      if (grant.rights != AccessGrant::kNone) readers |= gpu;
      if (grant.rights == AccessGrant::kReadWrite) writers |= gpu;
    }
    wait_for_gpus(driver, driver.address_space.readers_of(address, size) & changed & ~writers);
    require(driver.address_space.set_rights(address, size, changed, readers, writers));
  });
}

Result cuMemGetAccess(std::uint64_t* rights, const Location* location, Address address) {
  return after_init([&](Driver& driver) {
    const unsigned gpu = device_at(driver, given(location));
    mapping_at(driver, address);
    given(rights) = rights_at(driver, address, gpu);
  });
}
}

}  // namespace gpusim::cuda
