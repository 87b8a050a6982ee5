// Programs for several GPUs. The first argument names one, and the second a variant of it.
// test_several_gpus.py finds the lines that reports must name by their comments.
#include <cuda.h>
#include <cuda_bf16.h>

#include <cstring>
#include <map>
#include <string>
#include <thread>

#include "check.h"

std::string variant;
int gpus = 0;

template <class Work>
void on_each_gpu(Work work) {
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CUDA(cudaSetDevice(gpu));
    work(gpu);
  }
}

template <class Work>
void in_a_thread_for_each_gpu(Work work) {
  std::vector<std::thread> threads;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    threads.emplace_back([=] {
      CUDA(cudaSetDevice(gpu));
      work(gpu);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void enable_all_peers() {
  on_each_gpu([](int gpu) {
    for (int peer = 0; peer < gpus; ++peer) {
      if (peer != gpu) CUDA(cudaDeviceEnablePeerAccess(peer, 0));
    }
  });
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

int* zeros(size_t count) {
  int* data = upload(std::vector<int>(count));
  CUDA(cudaDeviceSynchronize());
  return data;
}

void print_outcome() { std::puts(cudaGetErrorName(cudaDeviceSynchronize())); }

__global__ void fill(int* data, int value) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = value + threadIdx.x;  // fill
}

// ---- All-reduce, as inference engines do it over peer access ----

constexpr int kMostGpus = 4;
constexpr int kBlocks = 2;
constexpr int kThreads = 64;
constexpr int kShare = kBlocks * kThreads;
constexpr int kElements = kMostGpus * kShare;

struct Signals {
  unsigned count[kBlocks][kMostGpus];
  unsigned heard[2][kBlocks][kMostGpus];
};

struct Ranks {
  int size;
  int* input[kMostGpus];
  int* partial[kMostGpus];
  Signals* signals[kMostGpus];
};

enum Sync { kNone, kVolatile, kSystem, kDevice, kSystemFence, kDeviceFence, kBothFences };

// Each block meets the block of the same number on every GPU.
template <Sync kSync>
__device__ void meet(const Ranks& all, int rank) {
  if (kSync == kNone) return;
  __syncthreads();
  if (threadIdx.x < all.size) {
    const unsigned turn = ++all.signals[rank]->count[blockIdx.x][threadIdx.x];
    volatile unsigned* theirs = &all.signals[threadIdx.x]->heard[turn % 2][blockIdx.x][rank];
    volatile unsigned* mine = &all.signals[rank]->heard[turn % 2][blockIdx.x][threadIdx.x];
    unsigned seen;
    if (kSync == kSystem) {
      asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(theirs), "r"(turn) : "memory");
      do asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(seen) : "l"(mine) : "memory");
      while (seen != turn);
    } else if (kSync == kDevice) {
      asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(theirs), "r"(turn) : "memory");     // tell
      do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(mine) : "memory");  // hear
      while (seen != turn);
    } else {
      if (kSync == kSystemFence || kSync == kBothFences) __threadfence_system();
      if (kSync == kDeviceFence || kSync == kBothFences) __threadfence();
      *theirs = turn;
      while (*mine != turn) continue;
      if (kSync == kSystemFence || kSync == kBothFences) __threadfence_system();
      if (kSync == kDeviceFence) __threadfence();
    }
  }
  __syncthreads();
}

__device__ int sum_of_inputs(const Ranks& all, int i) {
  int sum = 0;
  for (int rank = 0; rank < all.size; ++rank) sum += all.input[rank][i];  // input
  return sum;
}

template <Sync kStart, Sync kEnd>
__global__ void one_stage(Ranks all, int rank, int* out) {
  meet<kStart>(all, rank);
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < all.size * kShare; i += kShare)
    out[i] = sum_of_inputs(all, i);
  meet<kEnd>(all, rank);
}

template <Sync kStart, Sync kMiddle>
__global__ void two_stages(Ranks all, int rank, int* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  meet<kStart>(all, rank);
  all.partial[rank][i] = sum_of_inputs(all, rank * kShare + i);  // scatter
  meet<kMiddle>(all, rank);
  for (int from = 0; from < all.size; ++from)
    out[from * kShare + i] = all.partial[from][i];  // gather
}

void all_reduce(bool threaded) {
  const std::map<std::string, void (*)(Ranks, int, int*)> kernels{
      {"one_stage", one_stage<kVolatile, kVolatile>},
      {"no_start", one_stage<kNone, kVolatile>},
      {"no_end", one_stage<kVolatile, kNone>},
      {"two_stages", two_stages<kVolatile, kSystem>},
      {"system_fence", two_stages<kVolatile, kSystemFence>},
      {"both_fences", two_stages<kVolatile, kBothFences>},
      {"device_scope", two_stages<kVolatile, kDevice>},
      {"device_fence", two_stages<kVolatile, kDeviceFence>},
      {"device_fence_later", two_stages<kSystemFence, kDeviceFence>},
      {"no_fence", two_stages<kVolatile, kVolatile>},
      {"no_middle", two_stages<kVolatile, kNone>}};
  constexpr int kRounds = 3;
  Ranks all{gpus};
  int* out[kMostGpus];
  cudaStream_t streams[kMostGpus];
  enable_all_peers();
  on_each_gpu([&](int gpu) {
    all.input[gpu] = zeros(kElements);
    all.partial[gpu] = zeros(kShare);
    all.signals[gpu] = reinterpret_cast<Signals*>(zeros(sizeof(Signals) / sizeof(int)));
    out[gpu] = zeros(kRounds * kElements);
    streams[gpu] = new_stream();
  });
  const auto submit = [&](int gpu, int round) {
    fill<<<kElements / kThreads, kThreads, 0, streams[gpu]>>>(all.input[gpu], round + gpu);
    kernels.at(variant)<<<kBlocks, kThreads, 0, streams[gpu]>>>(all, gpu,
                                                                out[gpu] + round * kElements);
  };
  if (threaded) {
    in_a_thread_for_each_gpu([&](int gpu) {
      for (int round = 0; round < kRounds; ++round) submit(gpu, round);
      CUDA(cudaStreamSynchronize(streams[gpu]));
    });
  } else {
    for (int round = 0; round < kRounds; ++round) on_each_gpu([&](int gpu) { submit(gpu, round); });
  }
  on_each_gpu([&](int gpu) {
    CUDA(cudaDeviceSynchronize());
    const std::vector<int> sums = download(out[gpu], kRounds * kElements);
    for (int round = 0; round < kRounds; ++round) {
      for (int i = 0; i < gpus * kShare; ++i)
        REQUIRE(sums[round * kElements + i] ==
                gpus * (round + i % kThreads) + gpus * (gpus - 1) / 2);
    }
  });
}

// ---- Access to another GPU's memory ----

enum Way { kLoad, kStore, kAtomic, kBulk, kTensor };

__global__ void touch(Way way, int* data, int* out, const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const unsigned from = __cvta_generic_to_shared(tile);
  if (way == kLoad) out[threadIdx.x] = data[threadIdx.x];  // load
  if (way == kStore) data[threadIdx.x] = threadIdx.x;      // store
  if (way == kAtomic)
    asm volatile("red.add.u32 [%0], %1;" ::"l"(data + threadIdx.x), "r"(threadIdx.x));  // atomic
  if (threadIdx.x != 0) return;
  // clang-format off
  if (way == kBulk) asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(data), "r"(from));  // bulk
  if (way == kTensor) asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(&map), "r"(from));  // tensor
  // clang-format on
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

const std::map<std::string, Way> kWays{
    {"load", kLoad}, {"store", kStore}, {"atomic", kAtomic}, {"bulk", kBulk}, {"tensor", kTensor}};

void launch_touch(Way way, int* data) {
  CUtensorMap map;
  const cuuint64_t size = 32;
  const cuuint32_t box = 32, step = 1;
  CUDA(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, data, &size, &size, &box,
                              &step, {}, {}, {}, {}));
  touch<<<1, 32>>>(way, data, uninitialized<int>(32), map);
}

void touch_in_every_way(int* data) {
  for (const auto& [name, way] : kWays) {
    CUDA(cudaMemset(data, 0, 32 * sizeof(int)));
    launch_touch(way, data);
    const std::vector<int> values = download(data, 32);
    for (int i = 0; i < 32; ++i) REQUIRE(values[i] == (way == kLoad ? 0 : i));
  }
}

__device__ int own_variable[32] = {7};
__managed__ int common_variable = 1;

void peer_access() {
  CUDA(cudaSetDevice(1));
  int* data = zeros(32);
  if (variant == "variable")
    CUDA(cudaGetSymbolAddress(reinterpret_cast<void**>(&data), own_variable));
  if (variant == "pool" || variant == "pool_allowed") CUDA(cudaMallocAsync(&data, 128, nullptr));
  if (variant == "backwards") CUDA(cudaDeviceEnablePeerAccess(0, 0));
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaSetDevice(0));
  if (variant == "allowed" || variant == "pool" || variant == "disabled")
    CUDA(cudaDeviceEnablePeerAccess(1, 0));
  if (variant == "disabled") CUDA(cudaDeviceDisablePeerAccess(1));
  if (variant == "pool_allowed") {
    cudaMemPool_t pool;
    const cudaMemAccessDesc grant{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    CUDA(cudaDeviceGetDefaultMemPool(&pool, 1));
    CUDA(cudaMemPoolSetAccess(pool, &grant, 1));
  }
  if (variant == "allowed" || variant == "pool_allowed") return touch_in_every_way(data);
  launch_touch(kWays.count(variant) != 0 ? kWays.at(variant) : kStore, data);
  print_outcome();
  // The other GPU has not noticed, and a reset revives this one alone.
  CUDA(cudaSetDevice(1));
  touch_in_every_way(data);
  CUDA(cudaSetDevice(0));
  CUDA(cudaDeviceReset());
  touch_in_every_way(zeros(32));
  REQUIRE(download(data, 32)[5] == 5);
}

// ---- Order between GPUs ----

__global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x];  // consume
}

__global__ void count(int* counter, bool for_system) {
  if (for_system) atomicAdd_system(counter, 1);
  if (!for_system) asm volatile("red.gpu.add.u32 [%0], 1;" ::"l"(counter));  // count
}

void order() {
  enable_all_peers();
  CUDA(cudaSetDevice(1));
  int* copy = zeros(32);
  int* out = zeros(32);
  const cudaStream_t second = new_stream();
  CUDA(cudaSetDevice(0));
  int* data = zeros(32);
  const cudaStream_t first = new_stream();
  cudaEvent_t filled;
  CUDA(cudaEventCreate(&filled));
  if (variant == "system_atomics" || variant == "device_atomics") {
    on_each_gpu([&](int) { count<<<1, 32>>>(data, variant == "system_atomics"); });
    on_each_gpu([](int) { CUDA(cudaDeviceSynchronize()); });
    REQUIRE(download(data, 1)[0] == 32 * gpus);
    return;
  }
  fill<<<1, 32, 0, variant == "default_streams" ? nullptr : first>>>(data, 5);
  CUDA(cudaEventRecord(filled, first));
  if (variant == "synchronized") CUDA(cudaDeviceSynchronize());
  CUDA(cudaSetDevice(1));
  if (variant == "other_synchronized") CUDA(cudaDeviceSynchronize());
  if (variant == "event") CUDA(cudaStreamWaitEvent(second, filled));
  if (variant == "peer_copy") CUDA(cudaMemcpyPeer(copy, 1, data, 0, 128));
  if (variant == "plain_copy") CUDA(cudaMemcpy(copy, data, 128, cudaMemcpyDefault));
  if (variant == "async_copy") CUDA(cudaMemcpyPeerAsync(copy, 1, data, 0, 128, second));  // copy
  const bool copies = variant.find("copy") != std::string::npos;
  consume<<<1, 32, 0, variant == "default_streams" ? nullptr : second>>>(copies ? copy : data, out);
  CUDA(cudaDeviceSynchronize());
  REQUIRE(download(out, 32)[3] == 8);
}

// ---- What each GPU has of its own, and the calls' errors ----

__global__ void bump() {
  ++own_variable[0];
  atomicAdd_system(&common_variable, 1);
}

void calls() {
  cudaDeviceProp properties[2];
  cudaStream_t streams[2];
  cudaEvent_t events[2];
  int* data[2];
  int number = -1;
  size_t free_bytes, total;
  on_each_gpu([&](int gpu) {
    char bus[16];
    CUDA(cudaGetDeviceProperties(&properties[gpu], gpu));
    CUDA(cudaDeviceGetPCIBusId(bus, sizeof bus, gpu));
    REQUIRE(cudaDeviceGetByPCIBusId(&number, bus) == 0 && number == gpu);
    REQUIRE(cudaMemGetInfo(&free_bytes, &total) == 0 && free_bytes == total);
    data[gpu] = zeros(1024);
    streams[gpu] = new_stream();
    REQUIRE(cudaStreamGetDevice(streams[gpu], &number) == 0 && number == gpu);
    CUDA(cudaEventCreate(&events[gpu]));
    CUDA(cudaEventRecord(events[gpu], streams[gpu]));
    for (int i = 0; i <= gpu; ++i) bump<<<1, 1>>>();
    CUDA(cudaDeviceSynchronize());
  });
  REQUIRE(std::memcmp(&properties[0].uuid, &properties[1].uuid, sizeof(cudaUUID_t)) != 0);
  REQUIRE(properties[0].pciBusID != properties[1].pciBusID);
  REQUIRE(common_variable == 4);
  on_each_gpu([&](int gpu) {
    REQUIRE(cudaMemcpyFromSymbol(&number, own_variable, sizeof number) == 0 && number == 8 + gpu);
  });
  std::thread([&] { REQUIRE(cudaGetDevice(&number) == 0 && number == 0); }).join();
  REQUIRE(cudaSetDevice(2) == cudaErrorInvalidDevice);
  REQUIRE(cudaGetDevice(&number) == 0 && number == 1);

  float time;
  REQUIRE(cudaEventRecord(events[0], streams[1]) == cudaErrorInvalidResourceHandle);
  CUDA(cudaEventRecord(events[0], streams[0]));
  CUDA(cudaEventSynchronize(events[0]));
  REQUIRE(cudaEventElapsedTime(&time, events[0], events[1]) == cudaErrorInvalidResourceHandle);
  bump<<<1, 1, 0, streams[0]>>>();
  REQUIRE(cudaGetLastError() == cudaErrorInvalidResourceHandle);

  constexpr int kLarge = 64 << 10;
  CUDA(cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, kLarge));
  on_each_gpu([&](int gpu) {
    fill<<<1, 32, kLarge>>>(data[gpu], 0);
    REQUIRE(cudaGetLastError() == (gpu == 1 ? cudaSuccess : cudaErrorInvalidValue));
  });

  cudaPointerAttributes where;
  CUDA(cudaPointerGetAttributes(&where, data[0]));
  REQUIRE(where.device == 0 && where.devicePointer == nullptr);
  REQUIRE(cudaDeviceCanAccessPeer(&number, 1, 0) == 0 && number == 1);
  REQUIRE(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrNativeAtomicSupported, 0, 1) == 0 &&
          number == 1);
  REQUIRE(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 1, 1) ==
          cudaErrorInvalidDevice);
  REQUIRE(cudaDeviceDisablePeerAccess(0) == cudaErrorPeerAccessNotEnabled);
  REQUIRE(cudaDeviceEnablePeerAccess(1, 0) == cudaErrorInvalidDevice);
  REQUIRE(cudaDeviceEnablePeerAccess(0, 1) == cudaErrorInvalidValue);
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  REQUIRE(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
  REQUIRE(cudaPointerGetAttributes(&where, data[0]) == 0 && where.devicePointer == data[0]);
  REQUIRE(cudaMemcpyPeer(data[0], 0, data[1], 2, 4) == cudaErrorInvalidDevice);

  cudaMemPool_t pool;
  const cudaMemPoolProps wanted{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
  void* pooled;
  size_t used;
  CUDA(cudaMemPoolCreate(&pool, &wanted));
  REQUIRE(cudaDeviceSetMemPool(1, pool) == cudaErrorInvalidValue);
  CUDA(cudaMallocFromPoolAsync(&pooled, 512, pool, streams[1]));
  REQUIRE(cudaPointerGetAttributes(&where, pooled) == 0 && where.device == 0);
  REQUIRE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used) == 0 && used == 512);
  CUDA(cudaMemPoolDestroy(pool));
  CUDA(cudaFreeAsync(pooled, streams[1]));

  CUDA(cudaDeviceReset());
  REQUIRE(cudaPointerGetAttributes(&where, data[1]) == 0 &&
          where.type == cudaMemoryTypeUnregistered);
  REQUIRE(cudaMemcpyFromSymbol(&number, own_variable, sizeof number) == 0 && number == 7);
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  CUDA(cudaFree(data[0]));
}

// ---- Virtual memory ----

constexpr size_t kGranule = 2 << 20;

CUmemGenericAllocationHandle create_on(int gpu) {
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, gpu}};
  size_t granule;
  CUmemGenericAllocationHandle handle;
  REQUIRE(cuMemGetAllocationGranularity(&granule, &properties, {}) == 0 && granule == kGranule);
  REQUIRE(cuMemCreate(&handle, kGranule / 2, &properties, 0) == CUDA_ERROR_INVALID_VALUE);
  CUDA(cuMemCreate(&handle, kGranule, &properties, 0));
  return handle;
}

void grant(CUdeviceptr address, size_t size, int gpu,
           CUmemAccess_flags rights = CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, gpu}, rights};
  CUDA(cuMemSetAccess(address, size, &access, 1));
}

int* map_for_all(CUmemGenericAllocationHandle handle) {
  CUdeviceptr address;
  CUDA(cuMemAddressReserve(&address, kGranule, 0, 0, 0));
  CUDA(cuMemMap(address, kGranule, 0, handle, 0));
  for (int gpu = 0; gpu < gpus; ++gpu) grant(address, kGranule, gpu);
  return reinterpret_cast<int*>(address);
}

void virtual_memory() {
  CUdeviceptr start;
  const CUmemGenericAllocationHandle halves[2]{create_on(0), create_on(1)};
  CUDA(cuMemAddressReserve(&start, 3 * kGranule, 0, 0, 0));
  for (int i = 0; i < 2; ++i) CUDA(cuMemMap(start + i * kGranule, kGranule, 0, halves[i], 0));
  REQUIRE(cuMemMap(start, kGranule, 0, halves[1], 0) == CUDA_ERROR_INVALID_VALUE);
  REQUIRE(cuMemAddressFree(start, 3 * kGranule) == CUDA_ERROR_INVALID_VALUE);
  int* const alias = map_for_all(halves[1]);
  for (const CUmemGenericAllocationHandle half : halves) CUDA(cuMemRelease(half));
  grant(start, 2 * kGranule, variant == "no_access" ? 1 : 0);
  if (variant == "read_only") grant(start, 2 * kGranule, 0, CU_MEM_ACCESS_FLAGS_PROT_READ);
  if (variant == "unmapped") CUDA(cuMemUnmap(start + kGranule, kGranule));
  int* const seam = reinterpret_cast<int*>(start + kGranule);
  if (variant == "alias_race") {
    fill<<<1, 32, 0, new_stream()>>>(seam, 0);
    consume<<<1, 32, 0, new_stream()>>>(alias, uninitialized<int>(32));
  } else if (variant != "right") {
    launch_touch(kStore, variant == "beyond" ? seam + kGranule / sizeof(int) : seam);
  }
  if (variant != "right") return print_outcome();
  touch_in_every_way(seam - 16);
  REQUIRE(download(alias, 16)[1] == 17);
  cudaPointerAttributes where;
  REQUIRE(cudaPointerGetAttributes(&where, seam) == 0 && where.device == 1);
  REQUIRE(cuMemUnmap(start, kGranule / 2) == CUDA_ERROR_INVALID_VALUE);
  CUDA(cuMemUnmap(start, 2 * kGranule));
  CUDA(cuMemAddressFree(start, 3 * kGranule));
  size_t free_bytes, total;
  on_each_gpu([&](int gpu) {
    CUDA(cudaMemGetInfo(&free_bytes, &total));
    REQUIRE((total - free_bytes) / kGranule == gpu);  // The alias keeps its half.
  });
}

// ---- multimem ----

struct Team {
  int* own[kMostGpus];
  int* all;
};

Team make_team() {
  Team team;
  CUmemGenericAllocationHandle object;
  const CUmulticastObjectProp properties{static_cast<unsigned>(gpus), kGranule};
  CUDA(cuMulticastCreate(&object, &properties));
  // Binding waits for the other threads' GPUs.
  in_a_thread_for_each_gpu([&](int gpu) {
    CUDA(cuMulticastAddDevice(object, gpu));
    const CUmemGenericAllocationHandle memory = create_on(gpu);
    team.own[gpu] = map_for_all(memory);
    const auto address = reinterpret_cast<CUdeviceptr>(team.own[gpu]);
    CUDA(gpu == 0 ? cuMulticastBindMem(object, 0, memory, 0, kGranule, 0)
                  : cuMulticastBindAddr(object, 0, address, kGranule, 0));
    CUDA(cuMemRelease(memory));
    CUDA(cudaMemset(team.own[gpu], 0, 4096));
    CUDA(cudaDeviceSynchronize());
  });
  team.all = map_for_all(object);
  if (variant == "unbound") CUDA(cuMulticastUnbind(object, 1, 0, kGranule));
  return team;
}

constexpr int kCounter = 512;

template <Sync kSync>
__device__ void meet_team(Team team, int rank, int arrivals) {
  if (kSync == kNone) return;
  __syncthreads();
  if (threadIdx.x == 0) {
    int* const counter = team.all + kCounter;
    // clang-format off
    if (kSync == kSystem) asm volatile("multimem.red.release.sys.add.u32 [%0], 1;" ::"l"(counter) : "memory");
    if (kSync == kVolatile) asm volatile("multimem.red.relaxed.sys.add.u32 [%0], 1;" ::"l"(counter) : "memory");
    // clang-format on
    asm volatile("fence.proxy.alias;" ::: "memory");
    for (int seen = 0; seen < arrivals;)
      asm volatile("ld.acquire.sys.u32 %0, [%1];"
                   : "=r"(seen)
                   : "l"(team.own[rank] + kCounter)
                   : "memory");
  }
  __syncthreads();
}

template <Sync kStart, Sync kEnd>
__global__ void switch_reduce(Team team, int size, int rank, int* out) {
  for (int i = threadIdx.x; i < 32 * size; i += 32) team.own[rank][i] = i + rank;  // contribute
  meet_team<kStart>(team, rank, size);
  int* const mine = team.all + 32 * rank + threadIdx.x;
  int sum;
  // clang-format off
  asm volatile("multimem.ld_reduce.relaxed.sys.add.u32 %0, [%1];" : "=r"(sum) : "l"(mine) : "memory");  // reduce
  asm volatile("multimem.st.relaxed.sys.u32 [%0], %1;" ::"l"(mine + 256), "r"(sum) : "memory");  // broadcast
  // clang-format on
  meet_team<kEnd>(team, rank, kStart == kNone ? size : 2 * size);
  for (int i = threadIdx.x; i < 32 * size; i += 32) out[i] = team.own[rank][256 + i];  // collect
}

__global__ void gather_sums(const int* all, int* out) {
  int sum;
  // clang-format off
  asm volatile("multimem.ld_reduce.add.u32 %0, [%1];" : "=r"(sum) : "l"(all + threadIdx.x));  // sum
  // clang-format on
  out[threadIdx.x] = sum;  // result
}

struct Results {
  unsigned all_bits;
  long long least;
  float4 floats;
  double total;
  unsigned narrow, wide, most;
};

__global__ void use_each_type(int* all, Results* out) {
  Results got;
  asm volatile("multimem.ld_reduce.or.b32 %0, [%1];" : "=r"(got.all_bits) : "l"(all));
  asm volatile("multimem.ld_reduce.min.s64 %0, [%1+8];" : "=l"(got.least) : "l"(all));
  asm volatile("multimem.ld_reduce.add.v4.f32 {%0, %1, %2, %3}, [%4+16];"
               : "=f"(got.floats.x), "=f"(got.floats.y), "=f"(got.floats.z), "=f"(got.floats.w)
               : "l"(all));
  asm volatile("multimem.red.add.f64 [%0+32], %1;" ::"l"(all), "d"(0.25));
  asm volatile("multimem.ld_reduce.add.f64 %0, [%1+32];" : "=d"(got.total) : "l"(all));
  asm volatile("multimem.ld_reduce.add.bf16x2 %0, [%1+40];" : "=r"(got.narrow) : "l"(all));
  asm volatile("multimem.ld_reduce.add.acc::f32.bf16x2 %0, [%1+40];" : "=r"(got.wide) : "l"(all));
  asm volatile("multimem.ld_reduce.max.bf16x2 %0, [%1+44];" : "=r"(got.most) : "l"(all));
  out->all_bits = got.all_bits, out->least = got.least, out->floats = got.floats;
  out->total = got.total, out->narrow = got.narrow, out->wide = got.wide, out->most = got.most;
}

unsigned pair_of(float low, float high) {
  return __bfloat16_as_ushort(low) | __bfloat16_as_ushort(high) << 16;
}

// For three GPUs. In bf16, 256 + 1 is 256.
void multimem_types(const Team& team) {
  on_each_gpu([&](int gpu) {
    const float x = gpu;
    const Results mine{
        1U << gpu,     5 - 4LL * gpu, {x, 1, -x, 0.5}, x, pair_of(gpu == 0 ? 256 : 1, x),
        pair_of(x, -x)};
    CUDA(cudaMemcpy(team.own[gpu], &mine, sizeof mine, cudaMemcpyHostToDevice));
    CUDA(cudaDeviceSynchronize());
  });
  Results* out = upload(std::vector<Results>(1));
  use_each_type<<<1, 1>>>(team.all, out);
  const Results got = download(out, 1)[0];
  REQUIRE(got.all_bits == 7 && got.least == -3 && got.total == 3.75);
  REQUIRE(got.floats.x == 3 && got.floats.y == 3 && got.floats.z == -3 && got.floats.w == 1.5);
  REQUIRE(got.narrow == pair_of(256, 3) && got.wide == pair_of(258, 3));
  REQUIRE(got.most == pair_of(2, -0.0F));
}

__global__ void reduce_bytes(int* all, unsigned* out) {
#if __CUDA_ARCH__ >= 1000
  asm volatile("multimem.ld_reduce.add.e4m3x4 %0, [%1];" : "=r"(out[0]) : "l"(all));
  asm volatile("multimem.ld_reduce.add.acc::f16.e4m3x4 %0, [%1];" : "=r"(out[1]) : "l"(all));
  asm volatile("multimem.ld_reduce.min.e4m3x4 %0, [%1];" : "=r"(out[2]) : "l"(all));
  asm volatile("multimem.ld_reduce.max.e5m2x4 %0, [%1];" : "=r"(out[3]) : "l"(all));
#endif
}

// For three GPUs. From the lowest byte, as e4m3: 16 + 1 + 1, 1 - 2 + 4, -1 - 1 - 2, and 256 thrice.
void multimem_bytes(const Team& team) {
  on_each_gpu([&](int gpu) {
    const unsigned words[] = {0x78B83858, 0x78B8C038, 0x78C04838};
    CUDA(cudaMemcpy(team.own[gpu], &words[gpu], 4, cudaMemcpyHostToDevice));
    CUDA(cudaDeviceSynchronize());
  });
  unsigned* out = upload(std::vector<unsigned>(4));
  reduce_bytes<<<1, 1>>>(team.all, out);
  REQUIRE(download(out, 4) ==
          std::vector<unsigned>({0x7EC84458, 0x7EC84459, 0x78C0C038, 0x78B84858}));
}

void multimem() {
  Team team = make_team();
  if (variant == "types") return multimem_types(team);
  if (variant == "bytes") return multimem_bytes(team);
  if (variant == "unwritten") {
    // Only the first GPU clears its share.
    int* const out = zeros(32);
    CUDA(cudaMemset(team.own[0] + 2048, 0, 128));
    gather_sums<<<1, 32>>>(team.all + 2048, out);
    return void(download(out, 32));
  }
  if (kWays.count(variant) != 0) {
    launch_touch(kWays.at(variant), team.all);
    print_outcome();
    for (int gpu = 0; gpu < gpus && variant != "load"; ++gpu)
      REQUIRE(download(team.own[gpu], 32)[9] == 9);
    return;
  }
  if (variant == "unicast" || variant == "unbound") {
    use_each_type<<<1, 1>>>(variant == "unicast" ? team.own[0] : team.all,
                            uninitialized<Results>(1));
    return print_outcome();
  }
  const std::map<std::string, void (*)(Team, int, int, int*)> kernels{
      {"right", switch_reduce<kSystem, kSystem>},
      {"no_start", switch_reduce<kNone, kSystem>},
      {"relaxed_end", switch_reduce<kSystem, kVolatile>}};
  int* out[kMostGpus];
  on_each_gpu([&](int gpu) { out[gpu] = zeros(32 * gpus); });
  on_each_gpu([&](int gpu) { kernels.at(variant)<<<1, 32>>>(team, gpus, gpu, out[gpu]); });
  on_each_gpu([&](int gpu) {
    const std::vector<int> sums = download(out[gpu], 32 * gpus);
    for (int i = 0; i < 32 * gpus; ++i) REQUIRE(sums[i] == gpus * i + gpus * (gpus - 1) / 2);
  });
}

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> programs{{"all_reduce", [] { all_reduce(false); }},
                                                   {"threads", [] { all_reduce(true); }},
                                                   {"peer_access", peer_access},
                                                   {"order", order},
                                                   {"calls", calls},
                                                   {"virtual_memory", virtual_memory},
                                                   {"multimem", multimem}};
  REQUIRE(count == 3);
  variant = arguments[2];
  CUDA(cudaGetDeviceCount(&gpus));
  programs.at(arguments[1])();
}
