// Prints which calls wait for earlier work. stream_calls.txt has what a GPU gave. The argument is
// how many milliseconds that work lasts, which must be longer than any call that does not wait.
#include <functional>
#include <string>

#include "check.h"

__device__ long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void linger(volatile int* leave, long long milliseconds) {
  const long long end = nanoseconds() + milliseconds * 1'000'000;
  while (*leave == 0 && nanoseconds() < end) {}
}

using Action = std::function<void()>;

volatile int* leave;
long long milliseconds;

void during_work(cudaStream_t stream, const Action& action) {
  CUDA(cudaDeviceSynchronize());
  *leave = 0;
  linger<<<1, 1, 0, stream>>>(leave, milliseconds);
  action();
  *leave = 1;
  CUDA(cudaDeviceSynchronize());
}

void report(const std::string& what, cudaStream_t busy, const Action& call) {
  static cudaEvent_t end_of_work;
  if (end_of_work == nullptr) CUDA(cudaEventCreate(&end_of_work));
  during_work(busy, [&] {
    CUDA(cudaEventRecord(end_of_work, busy));
    call();
    std::printf("%s: %s\n", what.c_str(), cudaEventQuery(end_of_work) == cudaSuccess ? "waits" : "returns");
  });
}

void copies(cudaStream_t stream) {
  constexpr size_t kBytes = 64;
  static char pageable[2 * kBytes];
  char *device = uninitialized<char>(2 * kBytes), *pinned, *managed;
  CUDA(cudaMallocHost(&pinned, 2 * kBytes));
  CUDA(cudaMallocManaged(&managed, 2 * kBytes));
  const std::pair<std::string, char*> kinds[]{
      {"device", device}, {"pinned", pinned}, {"managed", managed}, {"pageable", pageable}};
  for (const auto& from : kinds) {
    // The first use of each kind may load a kernel, which waits.
    const auto twice = [](const std::string& what, cudaStream_t busy, const Action& call) {
      call();
      report(what, busy, call);
    };
    if (from.second != pageable) {
      twice("memset of " + from.first, nullptr, [&] { CUDA(cudaMemset(from.second, 0, kBytes)); });
      twice("async memset of " + from.first, stream, [&] { CUDA(cudaMemsetAsync(from.second, 0, kBytes, stream)); });
    }
    for (const auto& to : kinds) {
      const std::string way = from.first + " to " + to.first;
      char* target = to.second + kBytes;
      twice("copy " + way, nullptr, [&] { CUDA(cudaMemcpy(target, from.second, kBytes, cudaMemcpyDefault)); });
      twice("async copy " + way, stream, [&] { CUDA(cudaMemcpyAsync(target, from.second, kBytes, cudaMemcpyDefault, stream)); });
    }
  }
}

void allocations(cudaStream_t busy, cudaStream_t other) {
  alignas(4096) static char own[4096];
  void* memory;
  report("cudaMalloc", busy, [&] { CUDA(cudaMalloc(&memory, 64)); });
  report("cudaFree", busy, [&] { CUDA(cudaFree(memory)); });
  report("cudaFree of null", busy, [&] { CUDA(cudaFree(nullptr)); });
  report("cudaMallocHost", busy, [&] { CUDA(cudaMallocHost(&memory, 64)); });
  report("cudaFreeHost", busy, [&] { CUDA(cudaFreeHost(memory)); });
  report("cudaMallocManaged", busy, [&] { CUDA(cudaMallocManaged(&memory, 64)); });
  report("cudaFree of managed", busy, [&] { CUDA(cudaFree(memory)); });
  report("cudaHostRegister", busy, [&] { CUDA(cudaHostRegister(own, sizeof own, 0)); });
  report("cudaHostUnregister", busy, [&] { CUDA(cudaHostUnregister(own)); });
  CUDA(cudaMallocAsync(&memory, 64, other));
  report("cudaFree of stream-ordered", busy, [&] { CUDA(cudaFree(memory)); });
  report("cudaDeviceSetLimit", busy, [&] { CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 2048)); });
}

void streams(cudaStream_t blocking, cudaStream_t non_blocking) {
  const std::pair<std::string, cudaStream_t> kinds[]{{"legacy", cudaStreamLegacy},
                                                     {"per-thread", cudaStreamPerThread},
                                                     {"blocking", blocking},
                                                     {"non-blocking", non_blocking}};
  int* word = uninitialized<int>(1);
  for (const auto& busy : kinds) {
    for (const auto& other : kinds) {
      const std::string pair = other.first + " beside " + busy.first;
      report("idle " + pair, busy.second, [&] { CUDA(cudaStreamSynchronize(other.second)); });
      report("work in " + pair, busy.second, [&] {
        CUDA(cudaMemsetAsync(word, 0, 4, other.second));
        CUDA(cudaStreamSynchronize(other.second));
      });
    }
  }
}

void events(cudaStream_t stream) {
  cudaEvent_t start, stop;
  float time;
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&stop));
  CUDA(cudaEventRecord(start, stream));
  during_work(stream, [&] {
    CUDA(cudaEventRecord(stop, stream));
    std::printf("query: %d\n", cudaEventQuery(stop));
    std::printf("time: %d\n", cudaEventElapsedTime(&time, start, stop));
    std::printf("last error: %d\n", cudaGetLastError());
  });
  std::printf("time afterwards: %d\n", cudaEventElapsedTime(&time, start, stop));
}

int main(int count, char** arguments) {
  REQUIRE(count == 2);
  milliseconds = std::atoll(arguments[1]);
  cudaStream_t blocking, non_blocking;
  CUDA(cudaStreamCreate(&blocking));
  CUDA(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
  CUDA(cudaMallocHost(const_cast<int**>(&leave), sizeof(int)));
  copies(blocking);
  allocations(non_blocking, blocking);
  streams(blocking, non_blocking);
  events(blocking);
}
