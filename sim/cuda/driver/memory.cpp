// Device, managed, pinned and registered memory.
#include <fmt/core.h>

#include <cstring>

#include "sim/base/bytes.h"
#include "sim/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

using MemoryKind = OwnedMemory::Kind;

/// Programs take most of a GPU for a pool, and touch little of it. Filler would touch all of it.
constexpr std::size_t kLargestFilled = std::size_t{1} << 30;
constexpr std::size_t kPitchUnit = 512;
constexpr unsigned kHostFlags = 0x7;
constexpr unsigned kRegisterReadOnly = 0x8;
constexpr unsigned kRegisterFlags = 0xF;
constexpr unsigned kAttachGlobal = 1;
constexpr unsigned kAttachHost = 2;

std::size_t free_bytes(const Driver& driver) { return kDeviceBytes - driver.device_bytes_used; }

Address allocate(Driver& driver, MemoryKind kind, std::size_t size, unsigned flags = 0) {
  require(size != 0);
  require(size <= free_bytes(driver), kOutOfMemory);
  const std::string name = fmt::format("{}allocation {}",
                                       kind == MemoryKind::kManaged  ? "managed "
                                       : kind == MemoryKind::kPinned ? "pinned "
                                                                     : "",
                                       ++driver.allocations_made);
  const Contents contents = size <= kLargestFilled ? Contents::kFiller : Contents::kWritten;
  Address address = 0;
  try {
    address = kind == MemoryKind::kDevice ? driver.device.allocate(name, size, contents).address
                                          : driver.device.allocate_mapped(name, size).address;
  } catch (const InputError& error) {
    driver.remark("this machine has " + error.cause());
    throw Refusal{kOutOfMemory};
  }
  if (kind == MemoryKind::kDevice) driver.device_bytes_used += size;
  driver.memory[address] = {kind, size, flags, &driver.context()};
  return address;
}

void release(Driver& driver, Address address) {
  const OwnedMemory memory = driver.memory.extract(address).mapped();
  if (memory.kind == MemoryKind::kDevice) driver.device_bytes_used -= memory.size;
  if (memory.kind != MemoryKind::kRegistered) return driver.device.free(address);
  driver.device.unwrap({static_cast<std::byte*>(pointer_to(address)), memory.size});
}

bool starts_memory(const Driver& driver, Address address, MemoryKind kind) {
  const auto found = driver.memory.find(address);
  return found != driver.memory.end() && found->second.kind == kind;
}

void free_on_device(Driver& driver, Address address) {
  if (address == 0) return;
  require(starts_memory(driver, address, MemoryKind::kDevice) ||
          starts_memory(driver, address, MemoryKind::kManaged));
  release(driver, address);
}

const Allocation& allocation_at(const Driver& driver, Address address,
                                Result otherwise = kInvalidValue) {
  const Allocation* allocation = driver.device.memory().find(address);
  require(allocation != nullptr, otherwise);
  return *allocation;
}

/// Of a module's variables too.
MemoryKind kind_at(const Driver& driver, Address address) {
  const Allocation& allocation = allocation_at(driver, address);
  const auto found = driver.memory.find(allocation.address);
  if (found != driver.memory.end()) return found->second.kind;
  return allocation.is_mapped() ? MemoryKind::kManaged : MemoryKind::kDevice;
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

void refuse_in_capture(Driver& driver, Handle stream) {
  if (stream_at(driver, stream).is_capturing()) {
    gpusim_not_modelled("cudaMallocAsync or cudaFreeAsync while it captures a graph");
  }
}

std::size_t size_of(PointerAttribute attribute) {
  const bool is_int = attribute == PointerAttribute::kMemoryType ||
                      attribute == PointerAttribute::kIsManaged ||
                      attribute == PointerAttribute::kDeviceOrdinal;
  return is_int ? sizeof(int) : sizeof(Address);
}

void store_pointer_attribute(Driver& driver, void* value, PointerAttribute attribute,
                             Address address) {
  const MemoryKind kind = kind_at(driver, address);
  const auto answer = [&](auto result) {
    store_as(&given(static_cast<std::byte*>(value)), result);
  };
  switch (attribute) {
    case PointerAttribute::kContext: {
      const auto owned = driver.memory.find(allocation_at(driver, address).address);
      return answer(
          address_of(owned != driver.memory.end() ? owned->second.context : driver.primary));
    }
    case PointerAttribute::kMemoryType:
      return answer(is_on_host(kind) ? MemoryType::kHost : MemoryType::kDevice);
    case PointerAttribute::kHostPointer:
      require(kind != MemoryKind::kDevice);
      return answer(address);
    case PointerAttribute::kDevicePointer:
      return answer(address);
    case PointerAttribute::kIsManaged:
      return answer(kind == MemoryKind::kManaged ? 1 : 0);
    case PointerAttribute::kDeviceOrdinal:
      return answer(0);
    case PointerAttribute::kRangeStart:
      return answer(allocation_at(driver, address).address);
    case PointerAttribute::kRangeSize:
      return answer(allocation_at(driver, address).bytes.size());
  }
  gpusim_not_modelled(
      fmt::format("cuPointerGetAttribute for attribute {}", static_cast<int>(attribute)).c_str());
}

}  // namespace

void release_memory_of(Driver& driver, const Context& context) {
  for (const auto& [address, memory] : std::map(driver.memory)) {
    if (memory.context == &context) release(driver, address);
  }
}

extern "C" {

Result cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return in_context([&](Driver& driver) {
    offer(free, free_bytes(driver));
    offer(total, kDeviceBytes);
  });
}

Result cuMemAlloc_v2(Address* address, std::size_t size) {
  return in_context([&](Driver& driver) {
    require(address != nullptr);
    *address = allocate(driver, MemoryKind::kDevice, size);
  });
}

Result cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width,
                          std::size_t height, unsigned element) {
  if (pitch == nullptr || (element != 4 && element != 8 && element != 16)) return kInvalidValue;
  if (width > kDeviceBytes || (width != 0 && height > kDeviceBytes / width)) return kOutOfMemory;
  *pitch = round_up(width, kPitchUnit);
  return cuMemAlloc_v2(address, *pitch * height);
}

Result cuMemAllocAsync(Address* address, std::size_t size, Handle stream) {
  return in_context([&](Driver& driver) {
    refuse_in_capture(driver, stream);
    require(address != nullptr);
    *address = size == 0 ? 0 : allocate(driver, MemoryKind::kDevice, size);
  });
}

Result cuMemAllocManaged(Address* address, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(address != nullptr && (flags == kAttachGlobal || flags == kAttachHost));
    *address = allocate(driver, MemoryKind::kManaged, size);
  });
}

Result cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(pointer != nullptr && flags <= kHostFlags);
    *pointer = size == 0 ? nullptr : pointer_to(allocate(driver, MemoryKind::kPinned, size, flags));
  });
}

Result cuMemAllocHost_v2(void** pointer, std::size_t size) {
  return cuMemHostAlloc(pointer, size, 0);
}

Result cuMemFree_v2(Address address) {
  return in_context([&](Driver& driver) {
    if (address != 0) driver.synchronize();
    free_on_device(driver, address);
  });
}

Result cuMemFreeAsync(Address address, Handle stream) {
  return in_context([&](Driver& driver) {
    refuse_in_capture(driver, stream);
    free_on_device(driver, address);
  });
}

Result cuMemFreeHost(void* pointer) {
  return in_context([&](Driver& driver) {
    if (pointer == nullptr) return;
    require(starts_memory(driver, address_of(pointer), MemoryKind::kPinned));
    release(driver, address_of(pointer));
  });
}

Result cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    const Address start = address_of(pointer);
    require(pointer != nullptr && start + size > start && flags <= kRegisterFlags);
    for (const auto& [address, allocation] : driver.device.memory().allocations()) {
      require(address >= start + size || allocation.end() <= start,
              allocation.storage ? kInvalidValue : kAlreadyRegistered);
    }
    driver.device.wrap(fmt::format("registered allocation {}", ++driver.allocations_made),
                       {static_cast<std::byte*>(pointer), size},
                       (flags & kRegisterReadOnly) != 0 ? Contents::kConstant : Contents::kWritten);
    driver.memory[start] = {MemoryKind::kRegistered, size, flags, &driver.context()};
  });
}

Result cuMemHostUnregister(void* pointer) {
  return in_context([&](Driver& driver) {
    require(starts_memory(driver, address_of(pointer), MemoryKind::kRegistered), kNotRegistered);
    release(driver, address_of(pointer));
  });
}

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
    const Allocation& allocation = allocation_at(driver, address, kNotFound);
    offer(start, allocation.address);
    offer(size, allocation.bytes.size());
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

// The default pool keeps nothing, so how much it may keep makes no difference.

Result cuDeviceGetDefaultMemPool(Handle* pool, int device) {
  return about_device(device, [&](Driver& driver) { given(pool) = &driver.memory; });
}

Result cuMemPoolTrimTo(Handle pool, std::size_t /*kept*/) {
  return after_init([&](Driver& driver) { require(pool == &driver.memory); });
}

Result cuMemPoolSetAttribute(Handle pool, int /*attribute*/, void* value) {
  return value == nullptr ? kInvalidValue : cuMemPoolTrimTo(pool, 0);
}
}

}  // namespace gpusim::cuda
