// Contexts. Those of one GPU differ only in their peers, and in what goes away with them.
#include <map>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/lane_stacks.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kContextFlags = 0xFF;
constexpr int kLastCachePreference = 3;
constexpr int kHeapLimit = 2;

/// Whether its GPU has another context in use. All of those have one heap.
bool shares_heap(const Driver& driver, const Context& context) {
  const Gpu& gpu = driver.gpus[context.device];
  return std::ranges::any_of(driver.contexts.all(), [&](const Context* other) {
    return other != &context && other->device == context.device &&
           (other != gpu.primary || gpu.primary_users != 0);
  });
}

void empty_context(Driver& driver, Context& context) {
  abandon_captures(driver,
                   [&](const StreamCapture& one) { return one.devices.contains(context.device); });
  wait_for_gpus(driver, reach_of(driver, context));
  driver.set_fault(context.device, kSuccess);
  driver.synchronize({});
  release_memory_of(driver, context);
  unload_code_of(driver, context);
  if (!shares_heap(driver, context)) {
    driver.device.heap().reset(context.device);
    driver.device.tidy_heap();
  }
  context = {context.device};
  for (Context* other : driver.contexts.all()) other->peers.erase(&context);
  update_access(driver);
}

/// Null stands for the current one.
Context& context_at(Driver& driver, Handle context) {
  require(context == nullptr || driver.contexts.has(context), kInvalidContext);
  return context != nullptr ? driver.contexts.at(context) : driver.context();
}

void synchronize_gpu(Driver& driver, unsigned gpu) {
  refuse_to_await_captures(driver, gpu, false);
  driver.synchronize(driver.queue.tails(gpu));
}

/// An H200's, by CUlimit.
std::size_t default_limit(int limit) {
  static const std::map<int, std::size_t> defaults{{kStackLimit, kDefaultStackBytes},
                                                   {1, 8'650'752},
                                                   {kHeapLimit, kDefaultHeapBytes},
                                                   {4, 2048},
                                                   {5, 64},
                                                   {6, 11'796'480},
                                                   {7, 232'448}};
  require(defaults.contains(limit), kUnsupportedLimit);
  return defaults.at(limit);
}

/// Returns the size that the driver makes of `wanted`. It is fixed once a kernel has used the heap.
std::size_t resize_heap(Driver& driver, std::size_t wanted) {
  constexpr std::size_t kUnit = 64 << 10;
  constexpr std::size_t kLeast = 4 << 20;
  constexpr std::size_t kMost = std::size_t{16} << 30;
  require(!driver.device.heap().is_in_use(driver.current_device()));
  const std::size_t bytes = round_up(std::clamp(wanted, kLeast, kMost), kUnit);
  driver.device.heap().set_limit(driver.current_device(), bytes);
  return bytes;
}

/// What only matters to a profiler or a cache.
Result accept_hint() {
  return in_context([](Driver&) {});
}

}  // namespace

std::size_t& limit_of(Driver& driver, int limit) {
  return driver.context().limits.try_emplace(limit, default_limit(limit)).first->second;
}

extern "C" {

Result cuDevicePrimaryCtxRetain(Handle* context, int device) {
  return about_device(device, [&](Driver& driver) {
    given(context) = driver.gpus[device].primary;
    ++driver.gpus[device].primary_users;
  });
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  return about_device(device, [&](Driver& driver) {
    Gpu& gpu = driver.gpus[device];
    require(gpu.primary_users != 0, kInvalidContext);
    if (--gpu.primary_users == 0) empty_context(driver, *gpu.primary);
  });
}

Result cuDevicePrimaryCtxReset_v2(int device) {
  return about_device(device,
                      [&](Driver& driver) { empty_context(driver, *driver.gpus[device].primary); });
}

Result cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
  return about_device(device, [&](Driver& driver) {
    require(flags <= kContextFlags);
    driver.gpus[device].primary->flags = flags;
  });
}

Result cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return about_device(device, [&](Driver& driver) {
    given(flags) = driver.gpus[device].primary->flags;
    given(active) = driver.gpus[device].primary_users != 0 ? 1 : 0;
  });
}

Result cuCtxCreate_v2(Handle* context, unsigned flags, int device) {
  return about_device(device, [&](Driver& driver) {
    require(context != nullptr && flags <= kContextFlags);
    *context = driver.thread().contexts.emplace_back(
        &driver.contexts.add({driver.checked_device(device), flags}));
  });
}

Result cuCtxCreate_v3(Handle* context, void* /*affinities*/, int count, unsigned flags,
                      int device) {
  if (count != 0) gpusim_not_modelled("cuCtxCreate with an execution affinity");
  return cuCtxCreate_v2(context, flags, device);
}

/// `options` starts with a list of affinities.
Result cuCtxCreate_v4(Handle* context, void** options, unsigned flags, int device) {
  return cuCtxCreate_v3(context, nullptr, options != nullptr && *options != nullptr ? 1 : 0, flags,
                        device);
}

Result cuCtxDestroy_v2(Handle context) {
  return after_init([&](Driver& driver) {
    std::vector<Handle>& stack = driver.thread().contexts;
    require(context != nullptr);
    Context& found = context_at(driver, context);
    require(&found != driver.gpus[found.device].primary, kInvalidContext);
    empty_context(driver, found);
    driver.contexts.remove(context);
    if (!stack.empty() && stack.back() == context) stack.pop_back();
  });
}

Result cuCtxGetCurrent(Handle* context) {
  return after_init([&](Driver& driver) {
    std::vector<Handle>& stack = driver.thread().contexts;
    given(context) = stack.empty() ? nullptr : stack.back();
  });
}

Result cuCtxSetCurrent(Handle context) {
  return after_init([&](Driver& driver) {
    std::vector<Handle>& stack = driver.thread().contexts;
    require(context == nullptr || driver.contexts.has(context), kInvalidContext);
    if (!stack.empty()) stack.pop_back();
    if (context != nullptr) stack.push_back(context);
  });
}

Result cuCtxPushCurrent_v2(Handle context) {
  return after_init([&](Driver& driver) {
    require(driver.contexts.has(context), kInvalidContext);
    driver.thread().contexts.push_back(context);
  });
}

Result cuCtxPopCurrent_v2(Handle* context) {
  return after_init([&](Driver& driver) {
    std::vector<Handle>& stack = driver.thread().contexts;
    require(!stack.empty(), kInvalidContext);
    offer(context, stack.back());
    stack.pop_back();
  });
}

Result cuCtxGetDevice(int* device) { return cuCtxGetDevice_v2(device, nullptr); }

Result cuCtxGetDevice_v2(int* device, Handle context) {
  return after_init([&](Driver& driver) { given(device) = context_at(driver, context).device; });
}

Result cuCtxGetApiVersion(Handle /*context*/, unsigned* version) {
  constexpr unsigned kVersionOfContexts = 3020;
  return after_init([&](Driver&) { given(version) = kVersionOfContexts; });
}

Result cuCtxGetId(Handle context, std::uint64_t* id) {
  return after_init([&](Driver& driver) {
    given(id) = address_of(context != nullptr ? context : &driver.context());
  });
}

Result cuCtxGetFlags(unsigned* flags) {
  return in_context([&](Driver& driver) { given(flags) = driver.context().flags; });
}

Result cuCtxSynchronize() {
  return in_context([](Driver& driver) { synchronize_gpu(driver, driver.current_device()); });
}

Result cuCtxSynchronize_v2(Handle context) {
  return after_init(
      [&](Driver& driver) { synchronize_gpu(driver, context_at(driver, context).device); });
}

Result cuCtxGetLimit(std::size_t* value, int limit) {
  return in_context([&](Driver& driver) { given(value) = limit_of(driver, limit); });
}

Result cuCtxSetLimit(int limit, std::size_t value) {
  return in_context([&](Driver& driver) {
    constexpr std::size_t kStackUnit = 16;
    require(limit != kStackLimit || value <= LaneStacks::kMaxBytes);
    refuse_if_unsafe(driver);
    driver.synchronize();
    if (limit == kHeapLimit) value = resize_heap(driver, value);
    limit_of(driver, limit) = limit == kStackLimit ? round_up(value, kStackUnit) : value;
  });
}

Result cuCtxGetCacheConfig(int* preference) {
  return in_context([&](Driver& driver) { given(preference) = driver.context().cache_preference; });
}

Result cuCtxSetCacheConfig(int preference) {
  return in_context([&](Driver& driver) {
    require(preference >= 0 && preference <= kLastCachePreference);
    driver.context().cache_preference = preference;
  });
}

Result cuCtxResetPersistingL2Cache() { return accept_hint(); }
Result cuProfilerStart() { return accept_hint(); }
Result cuProfilerStop() { return accept_hint(); }
}

}  // namespace gpusim::cuda
