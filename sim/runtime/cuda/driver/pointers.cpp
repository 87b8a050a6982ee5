// What the driver says about an address, and the hints that it takes for one.
#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

const Allocation& allocation_at(const Driver& driver, Address address,
                                Result otherwise = kInvalidValue) {
  const GlobalMemory& memory = driver.device.memory();
  const Allocation* allocation = memory.find(translate(memory, address).address);
  require(allocation != nullptr && !is_in_heap(address), otherwise);
  return *allocation;
}

}  // namespace

// Of a module's variables too.
MemoryKind kind_at(const Driver& driver, Address address) {
  const Allocation& allocation = allocation_at(driver, address);
  const auto found = driver.memory.find(allocation.address);
  if (found != driver.memory.end()) return found->second.kind;
  return allocation.is_mapped() ? MemoryKind::kManaged : MemoryKind::kDevice;
}

AccessGrant::Rights rights_at(const Driver& driver, Address address, unsigned gpu) {
  const auto rights = [&](GpuSet readers, GpuSet writers) {
    if ((writers & gpu_bit(gpu)) != 0) return AccessGrant::kReadWrite;
    return (readers & gpu_bit(gpu)) != 0 ? AccessGrant::kRead : AccessGrant::kNone;
  };
  if (const auto* found = driver.address_space.range_at(address))
    return rights(found->second.readable_from, found->second.writable_from);
  const Allocation* allocation = driver.device.memory().find(address);
  if (allocation == nullptr) return AccessGrant::kNone;
  return rights(allocation->reachable_from, allocation->read_only ? 0 : allocation->reachable_from);
}

namespace {

const Context& context_of(const Driver& driver, Address address) {
  const Allocation& allocation = allocation_at(driver, address);
  const auto owned = driver.memory.find(allocation.address);
  return owned != driver.memory.end() ? *owned->second.context
                                      : *driver.gpus[allocation.device].primary;
}

/// The start and the size of the allocation or the mapping that holds `address`.
std::pair<Address, std::size_t> extent_at(const Driver& driver, Address address,
                                          Result otherwise = kInvalidValue) {
  if (const auto* found = driver.address_space.range_at(address))
    return {found->first, found->second.size};
  const Allocation& allocation = allocation_at(driver, address, otherwise);
  return {allocation.address, allocation.bytes.size()};
}

bool is_on_host(MemoryKind kind) {
  return kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered;
}

/// Where managed memory lives makes no difference here.
Result accept_placement(Address address, std::size_t size) {
  return in_context([&](Driver& driver) {
    require(kind_at(driver, address) == MemoryKind::kManaged &&
            size <= allocation_at(driver, address).end() - address);
  });
}

std::size_t size_of(PointerAttribute attribute) {
  const bool is_int =
      attribute == PointerAttribute::kMemoryType || attribute == PointerAttribute::kIsManaged ||
      attribute == PointerAttribute::kDeviceOrdinal ||
      attribute == PointerAttribute::kCanBeShared || attribute == PointerAttribute::kIsMapped ||
      attribute == PointerAttribute::kRights;
  return is_int ? sizeof(int) : sizeof(Address);
}

void store_pointer_attribute(Driver& driver, void* value, PointerAttribute attribute,
                             Address address) {
  const MemoryKind kind = kind_at(driver, address);
  const auto whole =
      driver.address_space.reservation_at(address).value_or(extent_at(driver, address));
  const auto answer = [&](auto result) {
    store_as(&given(static_cast<std::byte*>(value)), result);
  };
  switch (attribute) {
    case PointerAttribute::kContext:
      return answer(address_of(&context_of(driver, address)));
    case PointerAttribute::kMemoryType:
      return answer(is_on_host(kind) ? MemoryType::kHost : MemoryType::kDevice);
    case PointerAttribute::kHostPointer:
      require(kind != MemoryKind::kDevice);
      return answer(address);
    case PointerAttribute::kDevicePointer:
      require((allocation_at(driver, address).reachable_from & gpu_bit(driver.current_device())) !=
              0);
      return answer(address);
    case PointerAttribute::kIsManaged:
      return answer(kind == MemoryKind::kManaged ? 1 : 0);
    case PointerAttribute::kDeviceOrdinal:
      return answer(context_of(driver, address).device);
    case PointerAttribute::kRangeStart:
      return answer(whole.first);
    case PointerAttribute::kRangeSize:
      return answer(whole.second);
    case PointerAttribute::kCanBeShared:
      return answer(0);  // Calls between processes are not modelled.
    case PointerAttribute::kIsMapped:
      return answer(1);
    case PointerAttribute::kRights:
      return answer(rights_at(driver, address, driver.current_device()));
    case PointerAttribute::kMappingStart:
      return answer(extent_at(driver, address).first);
    case PointerAttribute::kMappingSize:
      return answer(extent_at(driver, address).second);
  }
  gpusim_not_modelled(
      fmt::format("cuPointerGetAttribute for attribute {}", static_cast<int>(attribute)).c_str());
}

}  // namespace

extern "C" {

Result cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return in_context([&](Driver& driver) {
    require(is_on_host(kind_at(driver, address_of(pointer))));
    given(flags) = driver.memory.at(allocation_at(driver, address_of(pointer)).address).flags;
  });
}

Result cuMemHostGetDevicePointer_v2(Address* address, void* pointer, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(flags == 0 && kind_at(driver, address_of(pointer)) != MemoryKind::kDevice);
    given(address) = address_of(pointer);
  });
}

Result cuMemGetAddressRange_v2(Address* start, std::size_t* size, Address address) {
  return in_context([&](Driver& driver) {
    const auto [first, bytes] = extent_at(driver, address, kNotFound);
    offer(start, first);
    offer(size, bytes);
  });
}

Result cuPointerGetAttribute(void* value, PointerAttribute attribute, Address address) {
  return after_init(
      [&](Driver& driver) { store_pointer_attribute(driver, value, attribute, address); });
}

// This one takes any address, and answers with null for what does not apply.
Result cuPointerGetAttributes(unsigned count, PointerAttribute* attributes, void** values,
                              Address address) {
  if (attributes == nullptr || values == nullptr) return kInvalidValue;
  for (unsigned i = 0; i < count; ++i) {
    if (values[i] == nullptr) return kInvalidValue;
    std::memset(values[i], 0, size_of(attributes[i]));
    const Result result = cuPointerGetAttribute(values[i], attributes[i], address);
    if (result == kNotInitialized) return result;
  }
  return kSuccess;
}

Result cuMemPrefetchAsync(Address address, std::size_t size, int /*device*/, Handle /*stream*/) {
  return accept_placement(address, size);
}
Result cuMemPrefetchAsync_v2(Address address, std::size_t size, Location /*to*/, unsigned /*flags*/,
                             Handle /*stream*/) {
  return accept_placement(address, size);
}
Result cuMemAdvise(Address address, std::size_t size, int /*advice*/, int /*device*/) {
  return accept_placement(address, size);
}
Result cuMemAdvise_v2(Address address, std::size_t size, int /*advice*/, Location /*place*/) {
  return accept_placement(address, size);
}
Result cuStreamAttachMemAsync(Handle /*stream*/, Address address, std::size_t size,
                              unsigned /*flags*/) {
  return accept_placement(address, size);
}
}

}  // namespace gpusim::cuda
