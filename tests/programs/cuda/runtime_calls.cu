// Prints what the runtime answers to right and wrong calls. runtime_calls.txt is what an H200 gave.
// An argument picks a kernel that faults, and the calls after it.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define SHOW(value) std::printf("%s = %lld\n", #value, static_cast<long long>(value))
#define CALL(call) (std::printf("%s: %s\n", #call, cudaGetErrorName(call)), cudaGetLastError())
#define LAUNCH(...) \
  (__VA_ARGS__, std::printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))

constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;
constexpr auto kWithin = cudaMemcpyDeviceToDevice;

__device__ int counter = 3;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 10;

__global__ void idle() {}
__global__ void add(int* to, int amount) { to[threadIdx.x] += amount; }
__global__ void use_variables() { shared_with_host += counter++ * table[2]; }
__global__ void say(int number) { printf("the device says %d\n", number); }
__global__ void __launch_bounds__(128) bounded(int* to) {
  __shared__ int staged[256];
  staged[threadIdx.x] = 1;
  __syncthreads();
  *to = staged[0];
}
__global__ void cluster_size(int* to) {
  if (blockIdx.x == 0) *to = cooperative_groups::this_cluster().num_blocks();
}
__global__ void __cluster_dims__(2) in_pairs() {}
__global__ void across_the_grid(int* values) {
  values[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) values[0] = values[gridDim.x - 1];
}
__global__ void trap() { __trap(); }
__global__ void insist(int value) { assert(value == 1); }

int word_at(const int* pointer) {
  int value = -1;
  cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault);
  return value;
}

void show_pointer(const char* name, const void* pointer) {
  cudaPointerAttributes found;
  const cudaError_t status = cudaPointerGetAttributes(&found, pointer);
  const auto describe = [&](void* one) {
    return one == nullptr ? "null" : one == pointer ? "it" : "other";
  };
  std::printf("%s: %s, type %d, device %d, on the device %s, on the host %s\n", name,
              cudaGetErrorName(status), found.type, found.device, describe(found.devicePointer),
              describe(found.hostPointer));
}

void devices() {
  int value = -1, other = -1;
  size_t size = 0, total = 0;
  unsigned flags = 0;
  cudaDeviceProp properties;
  CALL(cudaGetDeviceCount(nullptr));
  CALL(cudaSetDevice(1));
  CALL(cudaSetDevice(-1));
  CALL(cudaSetDevice(0));
  CALL(cudaGetDevice(&value)), SHOW(value);
  CALL(cudaGetDeviceProperties(&properties, 1));
  CALL(cudaGetDeviceProperties(nullptr, 0));
  CALL(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 1));
  CALL(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  CALL(cudaDeviceGetStreamPriorityRange(&value, &other)), SHOW(value), SHOW(other);
  CALL(cudaDeviceCanAccessPeer(&value, 0, 0)), SHOW(value);
  CALL(cudaDeviceCanAccessPeer(&value, 0, 1));
  CALL(cudaGetDeviceFlags(&flags)), SHOW(flags);
  CALL(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  CALL(cudaGetDeviceFlags(&flags)), SHOW(flags);
  for (int limit = 0; limit < 8; ++limit) {
    size = 0;
    CALL(cudaDeviceGetLimit(&size, cudaLimit(limit))), SHOW(size);
  }
  CALL(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CALL(cudaDeviceGetLimit(&size, cudaLimitStackSize)), SHOW(size);
  CALL(cudaMemGetInfo(&size, &total)), SHOW(size > 0 && size <= total);
  cudaSetDevice(1);
  cudaSetDevice(0);
  SHOW(cudaPeekAtLastError());
  std::thread([] { SHOW(cudaGetLastError()); }).join();
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
}

void allocations() {
  int local[4] = {};
  int *device = local, *pinned = nullptr, *managed = nullptr, *alias = nullptr;
  size_t pitch = 0;
  unsigned flags = 0;
  CALL(cudaMalloc(&device, 0)), SHOW(device == nullptr);
  CALL(cudaMalloc(&device, size_t{1} << 50));
  CALL(cudaMalloc(nullptr, 4));
  CALL(cudaMalloc(&device, 64)), SHOW(reinterpret_cast<size_t>(device) % 256);
  CALL(cudaMallocHost(&pinned, 0));
  CALL(cudaHostAlloc(&pinned, 64, 0x100));
  CALL(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
  CALL(cudaHostGetFlags(&flags, pinned)), SHOW(flags);
  CALL(cudaMallocManaged(&managed, 0));
  CALL(cudaMallocManaged(&managed, 64, 0));
  CALL(cudaMallocManaged(&managed, 64));
  CALL(cudaHostGetDevicePointer(&alias, pinned + 1, 0)), SHOW(alias == pinned + 1);
  CALL(cudaHostGetDevicePointer(&alias, local, 0));
  show_pointer("device", device + 1);
  show_pointer("pinned", pinned + 1);
  show_pointer("managed", managed + 1);
  show_pointer("local", local);
  show_pointer("null", nullptr);
  show_pointer("managed variable", &shared_with_host);
  *pinned = *managed = 5;
  add<<<1, 1>>>(pinned, 1);
  add<<<1, 1>>>(managed, 2);
  CALL(cudaDeviceSynchronize()), SHOW(*pinned), SHOW(*managed);
#if CUDART_VERSION >= 13000
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
#else
  const int gpu = 0;
#endif
  CALL(cudaMemPrefetchAsync(managed, 64, gpu, 0));
  CALL(cudaMemPrefetchAsync(device, 64, gpu, 0));
  CALL(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, gpu));
  CALL(cudaFree(nullptr));
  CALL(cudaFree(device + 1));
  CALL(cudaFree(local));
  CALL(cudaFree(pinned));
  CALL(cudaFreeHost(device));
  CALL(cudaFreeHost(nullptr));
  CALL(cudaFreeHost(pinned));
  CALL(cudaFree(managed));
  CALL(cudaFree(device));
  CALL(cudaFree(device));
  CALL(cudaMallocPitch(&device, &pitch, 100, 3)), SHOW(pitch);
  CALL(cudaMallocAsync(&device, 64, 0));
  CALL(cudaFreeAsync(device, 0));

  std::vector<int> own(4096, 1);
  CALL(cudaHostUnregister(own.data()));
  CALL(cudaHostRegister(own.data(), 8192, 0));
  CALL(cudaHostRegister(own.data() + 4, 64, 0));
  show_pointer("registered", own.data());
  add<<<1, 1>>>(own.data(), 8);
  CALL(cudaDeviceSynchronize()), SHOW(own[0]);
  CALL(cudaHostUnregister(own.data()));
}

void copies() {
  int host[16] = {1, 2, 3, 4, 5, 6, 7, 8}, back[16] = {};
  int *device = nullptr, *other = nullptr;
  size_t size = 0;
  cudaMalloc(&device, 64);
  cudaMalloc(&other, 64);
  CALL(cudaMemcpy(device, host, 64, kIn));
  CALL(cudaMemcpy(device + 1, host, 64, kIn));
  CALL(cudaMemcpy(back, device + 1, 64, kOut));
  CALL(cudaMemcpy(nullptr, host, 4, kIn));
  CALL(cudaMemcpy(device, nullptr, 4, kIn));
  CALL(cudaMemcpy(nullptr, nullptr, 0, kIn));
  CALL(cudaMemcpy(back, host, 4, kIn));
  CALL(cudaMemcpy(back, host, 4, kOut));
  CALL(cudaMemcpy(back, device, 4, kIn));
  CALL(cudaMemcpy(device, host, 4, kOut));
  CALL(cudaMemcpy(other, device, 4, kIn));
  CALL(cudaMemcpy(other, device, 4, kOut));
  CALL(cudaMemcpy(other, host, 4, kWithin));
  CALL(cudaMemcpy(back, device, 4, kWithin));
  CALL(cudaMemcpy(back, host, 4, cudaMemcpyHostToHost));
  CALL(cudaMemcpy(device, host, 4, cudaMemcpyKind(7)));
  CALL(cudaMemcpy(other, device, 64, kWithin)), SHOW(word_at(other + 2));
  CALL(cudaMemset(device + 1, 0, 64));
  CALL(cudaMemset(host, 0, 4));
  CALL(cudaMemset(nullptr, 0, 0));
  CALL(cudaMemset(device, 0x101, 6)), SHOW(word_at(device + 1));
  CALL(cudaMemcpy2D(device, 16, host, 8, 8, 4, kIn)), SHOW(word_at(device + 13));
  CALL(cudaMemcpy2D(device, 4, host, 8, 8, 4, kIn));
  CALL(cudaMemcpy2D(device, 32, host, 8, 8, 4, kIn));
  CALL(cudaMemset2D(device, 16, 0, 4, 4)), SHOW(word_at(device + 12)), SHOW(word_at(device + 13));
  CALL(cudaMemset2D(device, 4, 0, 8, 4));
  cudaMemcpy3DParms box{};
  CALL(cudaMalloc3D(&box.dstPtr, {8, 2, 2})), SHOW(box.dstPtr.pitch);
  CALL(cudaMemset3D(box.dstPtr, 0, {8, 2, 2}));
  box.srcPtr = {host, 8, 8, 2};
  box.srcPos = box.dstPos = {4, 0, 0};
  box.extent = {4, 2, 2};
  box.kind = kIn;
  CALL(cudaMemcpy3D(&box));
  SHOW(word_at(static_cast<int*>(box.dstPtr.ptr) + 3 * box.dstPtr.pitch / 4 + 1));

  CALL(cudaMemcpyToSymbol(table, host + 6, 8, 8));
  CALL(cudaMemcpyToSymbol(table, host, 12, 8));
  CALL(cudaMemcpyToSymbol(table, host, 4, 0, kOut));
  CALL(cudaMemcpyToSymbol(host, host, 4));
  use_variables<<<1, 1>>>();
  CALL(cudaMemcpyFromSymbol(back, counter, 4)), SHOW(back[0]), SHOW(shared_with_host);
  CALL(cudaGetSymbolSize(&size, table)), SHOW(size);
  CALL(cudaGetSymbolAddress(reinterpret_cast<void**>(&other), table)), SHOW(word_at(other + 3));
  CALL(cudaFree(other));
}

cudaLaunchConfig_t in_clusters(unsigned grid, unsigned cluster) {
  static cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster, 1, 1};
  return {grid, 1, 0, nullptr, &attribute, 1};
}

void launches() {
  int* device = nullptr;
  int blocks = 0, threads = 0;
  size_t size = 0;
  cudaMalloc(&device, 64);
  LAUNCH(idle<<<0, 1>>>());
  LAUNCH(idle<<<1, 0>>>());
  LAUNCH(idle<<<1, 1025>>>());
  LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(idle<<<dim3(1, 65536), 1>>>());
  LAUNCH(bounded<<<1, 129>>>(device));
  LAUNCH(bounded<<<1, 1, 47 * 1024>>>(device));
  LAUNCH(bounded<<<1, 1, 47 * 1024 + 1>>>(device));
  CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 60000)), SHOW(blocks);
  CALL(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 * 1024));
  CALL(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 226 * 1024));
  CALL(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  CALL(cudaFuncSetAttribute(bounded, cudaFuncAttribute(0), 1));
  CALL(cudaFuncSetCacheConfig(bounded, cudaFuncCachePreferShared));
  LAUNCH(bounded<<<1, 1, 226 * 1024>>>(device));
  CALL(cudaLaunchKernel(reinterpret_cast<void*>(word_at), 1, 1, nullptr, 0, nullptr));
  CALL(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  cudaFuncAttributes found;
  CALL(cudaFuncGetAttributes(&found, reinterpret_cast<void*>(word_at)));
  CALL(cudaFuncGetAttributes(&found, bounded));
  SHOW(found.sharedSizeBytes), SHOW(found.maxThreadsPerBlock), SHOW(found.ptxVersion);
  SHOW(found.binaryVersion), SHOW(found.maxDynamicSharedSizeBytes);
  CALL(cudaFuncGetAttributes(&found, in_pairs));
  SHOW(found.clusterDimMustBeSet), SHOW(found.requiredClusterWidth),
      SHOW(found.requiredClusterDepth);
  SHOW(found.maxDynamicSharedSizeBytes), SHOW(found.preferredShmemCarveout);
  for (const int block : {1, 100, 1024, 1025}) {
    CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, block, 0)), SHOW(blocks);
  }
  CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 0, 0));
  for (const int bytes : {10000, 44640, 44673, 200000}) {
    CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, bytes)), SHOW(blocks);
  }
  CALL(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add)), SHOW(blocks), SHOW(threads);
  CALL(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 8, 64)), SHOW(size);

  for (const unsigned cluster : {4, 3, 16}) {
    const cudaLaunchConfig_t config = in_clusters(16, cluster);
    CALL(cudaLaunchKernelEx(&config, cluster_size, device)), SHOW(word_at(device));
  }
  cudaLaunchConfig_t config = in_clusters(16, 16);
  CALL(cudaOccupancyMaxPotentialClusterSize(&blocks, cluster_size, &config)), SHOW(blocks);
  CALL(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  CALL(cudaLaunchKernelEx(&config, cluster_size, device)), SHOW(word_at(device));
  config = in_clusters(4, 4);
  CALL(cudaOccupancyMaxActiveClusters(&blocks, cluster_size, &config)), SHOW(blocks > 0);
  CALL(cudaLaunchKernelEx(&config, in_pairs));
  LAUNCH(in_pairs<<<3, 1>>>());
  LAUNCH(in_pairs<<<4, 1>>>());
  void* arguments[] = {&device};
  CALL(cudaLaunchCooperativeKernel(across_the_grid, 100'000, 1, arguments));
  CALL(cudaLaunchCooperativeKernel(across_the_grid, 9, 1, arguments)), SHOW(word_at(device));

  say<<<1, 1>>>(1);
  std::puts("before cudaDeviceSynchronize");
  cudaDeviceSynchronize();
  say<<<1, 1>>>(2);
  std::puts("before cudaMemcpy");
  word_at(device);
  say<<<1, 1>>>(3);
  std::puts("before cudaStreamSynchronize");
  cudaStreamSynchronize(nullptr);
}

void streams() {
  cudaStream_t stream, side;
  cudaEvent_t start, stop, untimed;
  float time = -1;
  int value = 0;
  unsigned flags = 0;
  int* device = nullptr;
  cudaMalloc(&device, 4);
  CALL(cudaStreamCreateWithFlags(&stream, 2));
  CALL(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  CALL(cudaStreamGetPriority(stream, &value)), SHOW(value);
  CALL(cudaStreamGetFlags(stream, &flags)), SHOW(flags);
  CALL(cudaStreamCreate(&side));
  CALL(cudaStreamDestroy(nullptr));
  CALL(cudaStreamSynchronize(cudaStreamPerThread));
  CALL(cudaEventCreateWithFlags(&start, 0x100));
  CALL(cudaEventCreate(&start));
  CALL(cudaEventCreate(&stop));
  CALL(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  CALL(cudaEventQuery(start));
  CALL(cudaEventElapsedTime(&time, start, stop));
  CALL(cudaEventRecord(nullptr));
  CALL(cudaEventRecord(start, stream));
  CALL(cudaMemsetAsync(device, 0, 4, stream));
  add<<<1, 1, 0, stream>>>(device, 4);
  CALL(cudaEventRecord(untimed, stream));
  CALL(cudaStreamWaitEvent(side, untimed));
  CALL(cudaMemcpyAsync(&value, device, 4, kOut, side));
  CALL(cudaLaunchHostFunc(
      side, [](void* to) { *static_cast<int*>(to) += 10; }, &value));
  CALL(cudaStreamAddCallback(
      side, [](cudaStream_t, cudaError_t, void* to) { ++*static_cast<int*>(to); }, &value, 0));
  CALL(cudaEventRecord(stop, side));
  CALL(cudaEventSynchronize(stop)), SHOW(value);
  CALL(cudaEventElapsedTime(&time, start, stop)), SHOW(time > 0);
  CALL(cudaEventElapsedTime(&time, start, untimed));
  CALL(cudaStreamQuery(side));

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus status;
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(device, 10);
  CALL(cudaEventRecord(untimed, stream));
  CALL(cudaStreamWaitEvent(side, untimed));
  CALL(cudaStreamIsCapturing(side, &status)), SHOW(status);
  add<<<1, 1, 0, side>>>(device, 100);
  CALL(cudaEventRecord(untimed, side));
  CALL(cudaStreamWaitEvent(stream, untimed));
  CALL(cudaStreamEndCapture(stream, &graph)), SHOW(word_at(device));
  CALL(cudaGraphInstantiate(&executable, graph));
  CALL(cudaGraphDestroy(graph));
  CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaStreamSynchronize(stream)), SHOW(word_at(device));
  CALL(cudaGraphExecDestroy(executable));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CALL(cudaStreamSynchronize(stream));
  CALL(cudaMemsetAsync(device, 0, 4, stream));
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL(cudaEventDestroy(start));
  CALL(cudaStreamDestroy(stream));

  CALL(cudaDeviceReset());
  show_pointer("after the reset", device);
  CALL(cudaMemcpyFromSymbol(&value, counter, 4)), SHOW(value);
}

void fault(const std::string& kind) {
  int* device = nullptr;
  int value = 0;
  cudaMalloc(&device, 64);
  if (kind == "address") add<<<1, 1>>>(nullptr, 1);
  if (kind == "alignment")
    add<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(device) + 1), 1);
  if (kind == "trap") trap<<<1, 1>>>();
  if (kind == "assert") insist<<<1, 1>>>(2);
  if (kind == "uncooperative") across_the_grid<<<2, 1>>>(device);
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&device, 4));
  SHOW(cudaMemcpy(&value, device, 4, kOut));
  SHOW(cudaGetDevice(&value));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  cudaGetLastError();
  LAUNCH(idle<<<1, 1>>>());
  SHOW(cudaFree(device));
}

int main(int argc, char** argv) {
  if (argc > 1) return fault(argv[1]), 0;
  devices();
  allocations();
  copies();
  launches();
  streams();
  say<<<1, 1>>>(4);
  cudaDeviceSynchronize();
}
