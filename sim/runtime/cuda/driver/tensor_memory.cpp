// torch's allocator. Each tensor gets an allocation of its own size, and block_cache.h keeps the
// hazards that reusing blocks would have.
#include <fmt/core.h>

#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr std::size_t kLargestOnHeap = 64 << 10;
constexpr std::size_t kHostAlignment = 64;

// Mapping pages would cost more than all the rest of a small operator.
const Allocation& new_tensor(Driver& driver, std::size_t size) {
  Device& device = driver.device;
  std::string name = fmt::format("tensor {}", ++driver.scripts.memory.made);
  const std::span<std::byte> offer = std::exchange(driver.thread().script.offer, {});
  const auto give_back = [&returned = driver.scripts.memory.returned](void* bytes) {
    returned.push_back(address_of(bytes));
  };
  const std::shared_ptr<void> loan =
      offer.empty() ? nullptr : std::shared_ptr<void>(offer.data(), give_back);
  if (offer.size() == size && !device.is_lazy(size))
    return device.adopt(std::move(name), offer, loan, Contents::kWritten);
  if (size > kLargestOnHeap) {
    const Allocation& allocation = device.allocate(std::move(name), size, Contents::kFiller);
    if (offer.size() == size)
      std::memcpy(device.writable(allocation.address, size).data(), offer.data(), size);
    return allocation;
  }
  const std::shared_ptr<void> bytes(
      std::aligned_alloc(kHostAlignment, round_up(size, kHostAlignment)), std::free);
  if (!bytes) throw std::bad_alloc();
  return device.adopt(std::move(name), {static_cast<std::byte*>(bytes.get()), size}, bytes,
                      Contents::kFiller);
}

bool is_stream(const Driver& driver, Handle stream) {
  return is_legacy_stream(stream) || driver.streams.has(stream);
}

const Stream& tensor_stream(const Driver& driver, unsigned gpu, Handle stream) {
  return is_legacy_stream(stream) ? driver.gpus[gpu].legacy_stream : driver.streams.at(stream);
}

void release_tensor(Driver& driver, Address address) {
  TensorMemory& memory = driver.scripts.memory;
  if (!driver.queue.is_idle()) return memory.awaiting_tasks.push_back(address);
  memory.blocks.erase(address);
  memory.odd_blocks.erase(address);
  const auto owned = driver.memory.extract(address);
  if (owned.empty()) return;  // A reset has freed it.
  driver.gpus[owned.mapped().context->device].bytes_used -= owned.mapped().size;
  note_free(driver, address, {});
  driver.device.free(address);
}

void cache_block(Driver& driver, Address address, const TensorBlock& block, unsigned gpu,
                 Handle stream) {
  const check::Ledger& ledger = driver.device.ledger();
  const Allocation* allocation = driver.device.memory().find(address);
  if (!ledger.has_streams || allocation == nullptr) return;
  check::Past over = ledger.host();
  for (Handle recorded : block.recorded_streams) {
    if (recorded == stream || !is_stream(driver, recorded)) continue;
    if (const TaskPtr& last = tensor_stream(driver, gpu, recorded).order.last) over.add(last->end);
  }
  driver.scripts.memory.caches[{gpu, stream}].add(*allocation, ledger, over);
}

Address allocate_tensor(Driver& driver, std::size_t size, unsigned gpu, Handle stream) {
  TensorMemory& memory = driver.scripts.memory;
  for (const Address freed : std::exchange(memory.awaiting_tasks, {}))
    release_tensor(driver, freed);
  require(size <= kDeviceBytes - driver.gpus[gpu].bytes_used, kOutOfMemory);
  const Allocation& allocation = new_tensor(driver, size);
  const Address address = allocation.address;
  driver.gpus[gpu].bytes_used += size;
  TensorMemory::Usage& usage = memory.usage[gpu];
  usage.most_bytes = std::max(usage.most_bytes, usage.bytes += size);
  const OwnedMemory& owned =
      driver.memory[address] = {MemoryKind::kDevice, size, 0, driver.gpus[gpu].primary};
  if (driver.gpus.size() > 1) place_memory(driver, address, owned);
  if (size % check::kWordBytes != 0) memory.odd_blocks.insert(address);
  TensorBlock& block = memory.blocks[address];
  if (is_stream(driver, stream) && tensor_stream(driver, gpu, stream).capture.is_open()) {
    block.pool = memory.open_pool;
  } else if (driver.device.ledger().has_streams) {
    memory.caches[{gpu, stream}].hand_on(allocation, driver.device.ledger());
  }
  return address;
}

}  // namespace

extern "C" {

/// torch takes a null result for memory, so only an exception can tell it that there is none.
void* gpusim_allocate(std::size_t size, int gpu, Handle stream) {
  Address address = 0;
  const auto allocate = [&](Driver& driver) {
    address = allocate_tensor(driver, size, gpu, stream);
  };
  if (size == 0 || at_any_time(allocate) == kSuccess) return pointer_to(address);
  throw std::runtime_error(fmt::format("CUDA out of memory. Tried to allocate {} bytes", size));
}

void gpusim_free(void* tensor, std::size_t size, int gpu, Handle stream) {
  at_any_time([&](Driver& driver) {
    TensorMemory& memory = driver.scripts.memory;
    const Address address = address_of(tensor);
    if (!memory.is_tensor(address)) return;
    memory.usage[gpu].bytes -= size;
    const TensorBlock& block = memory.blocks.at(address);
    if (block.pool && memory.pools.contains(*block.pool))
      return memory.pools[*block.pool].freed.push_back(address);
    cache_block(driver, address, block, gpu, stream);
    release_tensor(driver, address);
  });
}

void gpusim_record_stream(void* tensor, Handle stream) {
  at_any_time([&](Driver& driver) {
    const auto block = driver.scripts.memory.blocks.find(address_of(tensor));
    if (block != driver.scripts.memory.blocks.end()) block->second.recorded_streams.insert(stream);
  });
}

// Each of these three gets a pool's name as two words.

void gpusim_open_pool(int /*gpu*/, std::uint64_t first, std::uint64_t second) {
  at_any_time([&](Driver& driver) {
    TensorMemory& memory = driver.scripts.memory;
    ++memory.pools[memory.open_pool.emplace(first, second)].graphs;
  });
}

void gpusim_close_pool(int /*gpu*/, std::uint64_t /*first*/, std::uint64_t /*second*/) {
  at_any_time([](Driver& driver) { driver.scripts.memory.open_pool.reset(); });
}

void gpusim_release_pool(int /*gpu*/, std::uint64_t first, std::uint64_t second) {
  at_any_time([&](Driver& driver) {
    auto& pools = driver.scripts.memory.pools;
    const auto pool = pools.find({first, second});
    if (pool == pools.end() || --pool->second.graphs != 0) return;
    for (const Address address : pool->second.freed) release_tensor(driver, address);
    pools.erase(pool);
  });
}

/// The calling thread's next tensor borrows these bytes, if it has their size.
void gpusim_offer(std::byte* bytes, std::size_t size) {
  at_any_time([&](Driver& driver) { driver.thread().script.offer = {bytes, size}; });
}

/// Lists offers that have ended, and returns how many.
std::size_t gpusim_take_returned(Address* offers, std::size_t room) {
  std::size_t count = 0;
  at_any_time([&](Driver& driver) {
    std::vector<Address>& returned = driver.scripts.memory.returned;
    for (; count < room && !returned.empty(); returned.pop_back())
      offers[count++] = returned.back();
  });
  return count;
}

void gpusim_tensor_usage(int gpu, bool resets_peak, TensorMemory::Usage* result) {
  at_any_time([&](Driver& driver) {
    TensorMemory::Usage& usage = driver.scripts.memory.usage[gpu];
    if (resets_peak) usage.most_bytes = usage.bytes;
    *result = usage;
  });
}
}

}  // namespace gpusim::cuda
