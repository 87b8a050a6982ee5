// The pools that stream-ordered allocations come from.
#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

/// CUmemPool_attribute. Those before the threshold are switches, which start on.
enum PoolAttribute {
  kFirstSwitch = 1,
  kReleaseThreshold = 4,
  kReservedNow,
  kReservedAtMost,
  kUsedNow,
  kUsedAtMost,
};

Result about_pool(Handle pool, const std::function<void(Driver&, Pool&)>& call) {
  return after_init([&](Driver& driver) { call(driver, pool_at(driver, pool)); });
}

}  // namespace

Pool& pool_at(const Driver& driver, Handle pool) {
  require(driver.pools.has(pool) && !driver.pools.at(pool).is_destroyed);
  return driver.pools.at(pool);
}

void Pool::add(std::size_t bytes) {
  bytes_used += bytes;
  for (const int peak : {kReservedAtMost, kUsedAtMost})
    attributes[peak] = std::max<std::uint64_t>(attributes[peak], bytes_used);
}

extern "C" {

Result cuDeviceGetDefaultMemPool(Handle* pool, int device) {
  return about_device(device,
                      [&](Driver& driver) { given(pool) = driver.gpus[device].default_pool; });
}

Result cuDeviceGetMemPool(Handle* pool, int device) {
  return about_device(device, [&](Driver& driver) { given(pool) = driver.gpus[device].pool; });
}

Result cuDeviceSetMemPool(int device, Handle pool) {
  return about_pool(pool, [&](Driver& driver, Pool& found) {
    require(found.device == driver.checked_device(device));
    driver.gpus[device].pool = &found;
  });
}

Result cuMemPoolCreate(Handle* pool, const PoolProperties* properties) {
  return after_init([&](Driver& driver) {
    require(pool != nullptr && given(properties).request.type == MemoryRequest::kPinned);
    const unsigned gpu = device_at(driver, properties->request.location);
    const std::size_t most = properties->most_bytes;
    *pool = &driver.pools.add({gpu, gpu_bit(gpu), most != 0 ? most : kDeviceBytes});
  });
}

Result cuMemPoolDestroy(Handle pool) {
  return about_pool(pool, [](Driver& driver, Pool& found) {
    Gpu& gpu = driver.gpus[found.device];
    require(&found != gpu.default_pool);
    if (gpu.pool == &found) gpu.pool = gpu.default_pool;
    found.is_destroyed = true;
  });
}

Result cuMemPoolSetAccess(Handle pool, const AccessGrant* grants, std::size_t count) {
  return about_pool(pool, [&](Driver& driver, Pool& found) {
    GpuSet gpus = found.reachable_from;
    for (const AccessGrant& grant : std::span(&given(grants), count)) {
      if (grant.rights == AccessGrant::kRead)
        gpusim_not_modelled("cudaMemPoolSetAccess for reading only");
      require(grant.rights == AccessGrant::kNone || grant.rights == AccessGrant::kReadWrite);
      const GpuSet gpu = gpu_bit(device_at(driver, grant.location));
      gpus = grant.rights == AccessGrant::kNone ? gpus & ~gpu : gpus | gpu;
    }
    require((gpus & gpu_bit(found.device)) != 0, kInvalidDevice);
    wait_for_gpus(driver, found.reachable_from & ~gpus);
    found.reachable_from = gpus;
    update_access(driver);
  });
}

Result cuMemPoolGetAccess(AccessGrant::Rights* rights, Handle pool, Location* location) {
  return about_pool(pool, [&](Driver& driver, Pool& found) {
    const bool reaches = (found.reachable_from & gpu_bit(device_at(driver, given(location)))) != 0;
    given(rights) = reaches ? AccessGrant::kReadWrite : AccessGrant::kNone;
  });
}

// A pool keeps nothing, so how much it may keep, and for whom, makes no difference.

Result cuMemPoolTrimTo(Handle pool, std::size_t /*kept*/) {
  return about_pool(pool, [](Driver&, Pool&) {});
}

Result cuMemPoolSetAttribute(Handle pool, int attribute, void* value) {
  return about_pool(pool, [&](Driver&, Pool& found) {
    const std::byte* bytes = &given(static_cast<const std::byte*>(value));
    const bool is_peak = attribute == kReservedAtMost || attribute == kUsedAtMost;
    require(is_peak || (attribute >= kFirstSwitch && attribute <= kReleaseThreshold));
    const std::uint64_t number =
        attribute < kReleaseThreshold ? load_as<unsigned>(bytes) : load_as<std::uint64_t>(bytes);
    require(!is_peak || number == 0);
    found.attributes[attribute] = is_peak ? found.bytes_used : number;
  });
}

Result cuMemPoolGetAttribute(Handle pool, int attribute, void* value) {
  return about_pool(pool, [&](Driver&, Pool& found) {
    std::byte* bytes = &given(static_cast<std::byte*>(value));
    require(attribute >= kFirstSwitch && attribute <= kUsedAtMost);
    if (attribute < kReleaseThreshold)
      return store_as<unsigned>(bytes, found.attributes.try_emplace(attribute, 1).first->second);
    const bool is_current = attribute == kReservedNow || attribute == kUsedNow;
    store_as<std::uint64_t>(bytes, is_current ? found.bytes_used : found.attributes[attribute]);
  });
}
}

}  // namespace gpusim::cuda
