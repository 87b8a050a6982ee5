// Programs of several streams and the host. Each is right as it stands, and wrong when `wrong` is
// set. A comment of the form "name: part" marks a line that the report on that program shows.
#include <cuda.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <cuda/atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "check.h"

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

bool wrong;
cudaStream_t one, other;  // Neither waits for the default stream.
int *data, *result, *pinned, *managed;

__constant__ int factor;

__global__ void produce(int* to) { to[threadIdx.x] = threadIdx.x + 1; }  // produce: write
__global__ void consume(const int* from, int* to) {
  to[threadIdx.x] = 2 * from[threadIdx.x];  // consume: read
}
__global__ void scale(int* to) { to[threadIdx.x] = factor; }  // constants: read

void join(cudaStream_t from, cudaStream_t to) {
  cudaEvent_t event;
  CUDA(cudaEventCreate(&event));
  CUDA(cudaEventRecord(event, from));
  CUDA(cudaStreamWaitEvent(to, event));
  CUDA(cudaEventDestroy(event));
}

// ---- Streams ----

void missing_event() {
  produce<<<1, kCount, 0, one>>>(data);  // missing_event: first
  if (!wrong) join(one, other);
  consume<<<1, kCount, 0, other>>>(data, result);  // missing_event: second
}

void halves() {
  produce<<<1, kCount / 2, 0, one>>>(data);                                 // halves: first
  CUDA(cudaMemsetAsync(data + kCount / 2 - wrong, 0, kBytes / 2, other));  // halves: second
}

void pageable_upload() {
  const std::vector<int> values(kCount, 3);
  CUDA(cudaMemcpy(data, values.data(), kBytes, cudaMemcpyDefault));  // pageable_upload: first
  consume<<<1, kCount, 0, wrong ? one : nullptr>>>(data, result);    // pageable_upload: second
}

void constants() {
  const int value = 5;
  scale<<<1, kCount, 0, one>>>(result);  // constants: first
  if (!wrong) join(one, other);
  CUDA(cudaMemcpyToSymbolAsync(factor, &value, 4, 0, cudaMemcpyDefault, other));  // constants: second
}

void early_use() {
  int* fresh;
  CUDA(cudaMallocAsync(&fresh, kBytes, one));  // early_use: first
  if (!wrong) join(one, other);
  produce<<<1, kCount, 0, other>>>(fresh);  // early_use: second
}

void early_free() {
  consume<<<1, kCount, 0, one>>>(data, result);      // early_free: first
  CUDA(cudaFreeAsync(data, wrong ? other : one));  // early_free: second
}

// It is built with --default-stream per-thread as well.
void two_threads() {
  std::thread([] { produce<<<1, kCount>>>(data); }).join();  // two_threads: first
  if (!wrong) CUDA(cudaDeviceSynchronize());
  consume<<<1, kCount>>>(data, result);  // two_threads: second
}

void shifted_copy() {
  CUDA(cudaMemcpy2D(data, 64, data + 8, 64, wrong ? 36 : 32, 4, cudaMemcpyDefault));  // shifted_copy: first
}

void timing() {
  cudaEvent_t start, stop;
  float time;
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&stop));
  CUDA(cudaEventRecord(start, one));
  produce<<<1, kCount, 0, one>>>(data);
  CUDA(cudaEventRecord(stop, one));
  while (cudaEventElapsedTime(&time, start, stop) == cudaErrorNotReady && !wrong) {}  // timing: first
  CUDA(cudaGetLastError());
}

// ---- Dependent launches ----

__global__ void early_trigger(int* to) {
  cudaTriggerProgrammaticLaunchCompletion();
  to[threadIdx.x] = 1;  // dependent: write
}

// One warp waits for the block, as a producer warp does.
__global__ void after_wait(const int* from, int* to, bool wrong) {
  if (threadIdx.x < 32) cudaGridDependencySynchronize();
  if (!wrong) __syncthreads();
  to[threadIdx.x] = from[threadIdx.x];  // dependent: read
}

__global__ void passes_on(bool wrong) {
  if (!wrong) cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
}

template <class... Parameters, class... Arguments>
void launch_dependent(void (*kernel)(Parameters...), Arguments... arguments) {
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, kCount, 0, one, &overlap, 1};
  CUDA(cudaLaunchKernelEx(&config, kernel, arguments...));  // dependent: second
}

void dependent() {
  early_trigger<<<1, kCount, 0, one>>>(data);  // dependent: first
  launch_dependent(after_wait, data, result, wrong);  // dependent: second
}

void chain() {
  early_trigger<<<1, kCount, 0, one>>>(data);  // dependent: first
  launch_dependent(passes_on, wrong);
  launch_dependent(consume, data, result);  // dependent: second
}

// ---- The host ----

void reused_staging() {
  std::memset(pinned, 0, kBytes);
  CUDA(cudaMemcpyAsync(data, pinned, kBytes / 2, cudaMemcpyDefault, one));  // reused_staging: first
  REQUIRE(pinned[0] == 0);
  for (int i = kCount - 1; i >= kCount / 2 - wrong; --i)
    static_cast<volatile int*>(pinned)[i] = 1;  // reused_staging: second
}

void registered() {
  std::vector<int> values(1 << 20);
  CUDA(cudaHostRegister(values.data(), values.size() * sizeof(int), 0));
  CUDA(cudaMemcpyAsync(values.data(), data, kBytes, cudaMemcpyDefault, one));  // registered: first
  if (!wrong) CUDA(cudaStreamSynchronize(one));
  REQUIRE(values.data()[0] == 0);  // registered: second
  CUDA(cudaHostUnregister(values.data()));
}

void other_stream_done() {
  produce<<<1, kCount, 0, one>>>(managed);  // other_stream_done: first
  produce<<<1, kCount, 0, other>>>(data);
  while (cudaStreamQuery(wrong ? other : one) == cudaErrorNotReady) {}
  REQUIRE(managed[9] == 10);  // other_stream_done: second
}

void thread_waits() {
  produce<<<1, kCount, 0, one>>>(managed);  // thread_waits: first
  std::thread([] { CUDA(cudaStreamSynchronize(wrong ? other : one)); }).join();
  REQUIRE(managed[9] == 10);  // thread_waits: second
}

void system_calls() {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  std::memset(pinned, 0, kBytes);
  CUDA(cudaMemcpyAsync(pinned, data, kBytes / 2, cudaMemcpyDefault, one));  // system_calls: first
  REQUIRE(write(ends[1], pinned + kCount / 2 - wrong, 16) == 16);           // system_calls: second
  CUDA(cudaMemcpyAsync(pinned, data, kBytes / 2, cudaMemcpyDefault, one));
  REQUIRE(read(ends[0], pinned + kCount / 2, 16) == 16);
}

__global__ void sample(const int* from, int* to) {
  to[blockIdx.x] = from[2 * blockIdx.x];  // late_block: read
}

// Only one of the later blocks reads the word.
void late_block() {
  sample<<<kCount / 2, 1, 0, one>>>(data, result);                    // late_block: first
  CUDA(cudaMemsetAsync(data + (wrong ? 100 : 101), 0, 4, other));  // late_block: second
}

void wide_read() {
  CUDA(cudaMemcpyAsync(pinned + 5, data, 4, cudaMemcpyDefault, one));  // wide_read: first
  int copy[8];
  static volatile size_t bytes = wrong ? sizeof copy : 5 * sizeof(int);
  std::memcpy(copy, pinned, bytes);  // wide_read: second
  REQUIRE(copy[0] == 0);
}

void many_accesses() {
  CUDA(cudaMemcpyAsync(pinned, data, 4, cudaMemcpyDefault, one));  // many_accesses: first
  for (int i = 10'000; i >= 1 - wrong; --i)
    static_cast<volatile int*>(pinned)[i == 0 ? 0 : 1 + i % 2] = 1;  // many_accesses: second
}

void dropped_query() {
  produce<<<1, kCount, 0, one>>>(data);  // dropped_query: first
  while (cudaStreamQuery(one) == cudaErrorNotReady && !wrong) {}
  consume<<<1, kCount, 0, other>>>(data, result);  // dropped_query: second
}

__global__ void post(int* value, volatile int* flag) {
  *value = 7;  // unread_flag: write
  __threadfence_system();
  *flag = 1;
}

void unread_flag() {
  post<<<1, 1, 0, one>>>(managed, pinned);  // unread_flag: first
  while (!wrong && *static_cast<volatile int*>(pinned) == 0) {}
  REQUIRE(managed[0] == 7);  // unread_flag: second
}

__global__ void advance(int* progress, bool is_for_host) {
  atomicAdd(progress, 1);  // progress: write
  if (is_for_host) __threadfence_system();
}

void progress() {
  advance<<<4, 1, 0, one>>>(pinned, !wrong);         // progress: first
  while (*static_cast<volatile int*>(pinned) != 4) {}  // progress: second
}

// Each of these uses the rest of a page that a copy is filling.
void shares_a_page() {
  const auto keep_busy = [] { CUDA(cudaMemcpyAsync(pinned, data, 4, cudaMemcpyDefault, one)); };
  volatile int* const spare = pinned + 1;
  keep_busy();
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    *spare = 1;
  }).join();
  std::signal(SIGSEGV, [](int) { _exit(42); });
  *spare = 2;
  REQUIRE(fstat(1, reinterpret_cast<struct stat*>(pinned + 16)) == 0);

  struct sigaction on_alarm {};
  on_alarm.sa_handler = [](int) { ++pinned[2]; };
  sigfillset(&on_alarm.sa_mask);
  sigaction(SIGALRM, &on_alarm, nullptr);
  ualarm(200, 200);
  while (spare[1] < 50) keep_busy();
  ualarm(0, 0);

  int ends[2];
  REQUIRE(pipe(ends) == 0);
  std::thread reader([&] { REQUIRE(read(ends[0], pinned + 4, 4) == 4); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  keep_busy();
  REQUIRE(write(ends[1], "four", 4) == 4);
  reader.join();

  auto* const signal = new (pinned + 64) std::condition_variable;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  keep_busy();
  signal->wait_for(lock, std::chrono::milliseconds(1));
}

void past_host_function() {
  produce<<<1, kCount, 0, one>>>(data);  // past_host_function: first
  static std::atomic<bool> has_run;
  CUDA(cudaLaunchHostFunc(one, [](void*) { has_run = true; }, nullptr));
  while (!wrong && !has_run) std::this_thread::yield();
  consume<<<1, kCount, 0, other>>>(data, result);  // past_host_function: second
}

std::atomic<int> stage;

// The function waits for the thread that has submitted it.
void host_function() {
  produce<<<1, kCount, 0, wrong ? other : one>>>(managed);  // host_function: first
  const auto callback = [](void*) {
    while (stage == 0) std::this_thread::yield();
    stage = managed[9];  // host_function: second
  };
  CUDA(cudaLaunchHostFunc(one, callback, nullptr));
  stage = 1;
  while (stage == 1) std::this_thread::yield();
}

// ---- Launches that wait ----

// `mailbox` has a request's number, and then a reply's.
__global__ void serve(volatile int* mailbox, int* values, bool wrong) {
  for (int round = 1; round <= 3; ++round) {
    if (threadIdx.x == 0) {
      while (mailbox[0] != round) {}
    }
    __syncthreads();
    values[threadIdx.x] += round;  // server: write
    if (!wrong) __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0) mailbox[1] = round;
  }
}

void server() {
  volatile int* mailbox = pinned;
  mailbox[0] = mailbox[1] = 0;
  serve<<<1, kCount, 0, one>>>(mailbox, managed, wrong);  // server: first
  for (int round = 1; round <= 3; ++round) {
    managed[7] = 100;  // server: second
    mailbox[0] = round;
    while (mailbox[1] != round) {}
    REQUIRE(managed[7] == 100 + round);  // server: second
  }
}

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

__global__ void await(int* flag, const int* from, int* to) {
  while (Flag(*flag).load(cuda::memory_order_acquire) == 0) {}  // stuck: poll
  to[threadIdx.x] = from[threadIdx.x];                          // copied_flag: read
}

void copied_flag() {
  int* flag = result + kCount - 1;
  await<<<1, 32, 0, one>>>(flag, data, result);                // copied_flag: first
  if (wrong) CUDA(cudaMemsetAsync(flag, 1, 4, other));
  produce<<<1, kCount, 0, other>>>(data);  // copied_flag: second
  if (!wrong) CUDA(cudaMemsetAsync(flag, 1, 4, other));
}

void stuck() {
  await<<<1, 32, 0, one>>>(pinned, data, result);
  if (wrong) return;
  std::thread late([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    Flag(*pinned).store(1);
  });
  CUDA(cudaStreamSynchronize(one));
  late.join();
}

// ---- Tensor maps ----

__global__ void fetch(const CUtensorMap* map, bool acquires) {
  __shared__ alignas(128) int tile[64];
  __shared__ unsigned long long barrier;
  const unsigned to = __cvta_generic_to_shared(tile), signal = __cvta_generic_to_shared(&barrier);
  if (acquires) asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map));
  asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(signal));
  asm volatile(
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%2];"
      ::"r"(to), "l"(map), "r"(signal));  // map: read
  asm volatile("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again;}" ::"r"(signal));
}

void use_two_maps(bool acquires, cudaStream_t second_upload) {
  decltype(&cuTensorMapEncodeTiled) encode;
  CUDA(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0));
  CUtensorMap* on_device = uninitialized<CUtensorMap>(1);
  for (int* tensor : {data, result}) {
    CUtensorMap map;
    const cuuint64_t size = 64;
    const cuuint32_t box = 64, step = 1;
    CUDA(encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, tensor, &size, &size, &box, &step, {}, {}, {}, {}));
    const cudaStream_t stream = tensor == data ? one : second_upload;
    CUDA(cudaMemcpyAsync(on_device, &map, sizeof map, cudaMemcpyDefault, stream));  // map: second
    join(stream, one);
    fetch<<<1, 1, 0, one>>>(on_device, acquires || tensor == data);  // map: first
  }
}

// ---- Those with no wrong form ----

size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// Prints how much the heap grows in the second half of many launches that nobody waits for.
void many_streams() {
  std::vector<cudaStream_t> streams(8);
  for (cudaStream_t& stream : streams) CUDA(cudaStreamCreate(&stream));
  size_t half_way = 0;
  for (int launch = 0; launch < 8000; ++launch) {
    if (launch == 4000) half_way = heap_bytes();
    consume<<<1, 32, 0, streams[launch % 8]>>>(data, result + launch % 8 * 32);
  }
  std::printf("%ld\n", static_cast<long>(heap_bytes() - half_way));
}

void forks() {
  produce<<<1, kCount, 0, one>>>(pinned);
  if (fork() == 0) _exit(cudaMalloc(&data, 4) == cudaErrorInitializationError ? 0 : 1);
  int status = 1;
  wait(&status);
  REQUIRE(status == 0);
}

void crashes() {
  produce<<<1, kCount, 0, one>>>(managed);
  *static_cast<volatile int*>(data) = 1;
}

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> programs{
      {"missing_event", missing_event},
      {"halves", halves},
      {"pageable_upload", pageable_upload},
      {"constants", constants},
      {"early_use", early_use},
      {"early_free", early_free},
      {"two_threads", two_threads},
      {"shifted_copy", shifted_copy},
      {"timing", timing},
      {"dependent", dependent},
      {"chain", chain},
      {"reused_staging", reused_staging},
      {"registered", registered},
      {"other_stream_done", other_stream_done},
      {"thread_waits", thread_waits},
      {"system_calls", system_calls},
      {"late_block", late_block},
      {"wide_read", wide_read},
      {"many_accesses", many_accesses},
      {"dropped_query", dropped_query},
      {"unread_flag", unread_flag},
      {"progress", progress},
      {"shares_a_page", shares_a_page},
      {"past_host_function", past_host_function},
      {"host_function", host_function},
      {"server", server},
      {"copied_flag", copied_flag},
      {"stuck", stuck},
      {"map_in_use", [] { use_two_maps(true, wrong ? other : one); }},
      {"stale_map", [] { use_two_maps(!wrong, one); }},
      {"many_streams", many_streams},
      {"forks", forks},
      {"crashes", crashes}};
  REQUIRE(count == 3);
  wrong = std::strcmp(arguments[2], "wrong") == 0;
  for (cudaStream_t* stream : {&one, &other})
    CUDA(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  CUDA(cudaMallocHost(&pinned, kBytes));
  CUDA(cudaMallocManaged(&managed, kBytes));
  data = uninitialized<int>(kCount);
  result = uninitialized<int>(kCount);
  for (int* buffer : {data, result, pinned, managed}) CUDA(cudaMemset(buffer, 0, kBytes));
  CUDA(cudaDeviceSynchronize());
  programs.at(arguments[1])();
}
