// Graphs and stream flags with one mistake each, and their repaired twins. The first argument picks
// the program, and a second one the repair. test_graphs.py knows the lines by their comments.
#include <cuda.h>

#include <string>

#include "check.h"

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

__global__ void produce(int* to) {
  to[threadIdx.x] = threadIdx.x;  // The store.
}

__global__ void consume(const int* from, int* to, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  to[threadIdx.x] = from[threadIdx.x];  // The load.
}

__global__ void publish(int* to, volatile int* flag, bool fences) {
  *to = 7;  // The published store.
  if (fences) __threadfence_system();
  *flag = 1;
}

__global__ void await(volatile int* flag) {
  while (*flag == 0) {
  }
}

bool repaired;
int *data, *results;
cudaStream_t stream, side;
cudaEvent_t event;
cudaGraph_t graph;
cudaGraphExec_t executable;

template <class Body>
cudaGraph_t captured(Body body) {
  cudaGraph_t made;
  CUDA(cudaStreamBeginCapture(stream, kGlobal));
  body();
  CUDA(cudaStreamEndCapture(stream, &made));
  return made;
}

void run(cudaGraph_t made) {
  CUDA(cudaGraphInstantiate(&executable, made));
  CUDA(cudaGraphLaunch(executable, stream));
}

void launch_producer(cudaStream_t in) {
  produce<<<1, kCount, 0, in>>>(data);  // The producer's launch.
}

void launch_consumer(cudaStream_t in, bool waits = false) {
  consume<<<1, kCount, 0, in>>>(data, results, waits);  // The consumer's launch.
}

void launch_with(cudaLaunchAttribute attribute, bool is_producer) {
  const cudaLaunchConfig_t config = {dim3(1), dim3(kCount), 0, stream, &attribute, 1};
  if (is_producer) CUDA(cudaLaunchKernelEx(&config, produce, data));
  if (!is_producer) CUDA(cudaLaunchKernelEx(&config, consume, data, results, repaired));
}

void missing_edge() {
  bool waits = false;
  void *of_producer[] = {&data}, *of_consumer[] = {&data, &results, &waits};
  const cudaKernelNodeParams first = {(void*)produce, dim3(1), dim3(kCount), 0, of_producer};
  const cudaKernelNodeParams second = {(void*)consume, dim3(1), dim3(kCount), 0, of_consumer};
  cudaGraphNode_t one, other;
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphAddKernelNode(&one, graph, nullptr, 0, &first));         // The first node.
  CUDA(cudaGraphAddKernelNode(&other, graph, &one, repaired, &second));  // The second node.
  run(graph);
}

void unordered_children() {
  cudaGraphNode_t one, other;
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphAddChildGraphNode(&one, graph, nullptr, 0,
                                  captured([] { launch_producer(stream); })));
  CUDA(cudaGraphAddChildGraphNode(&other, graph, &one, repaired,
                                  captured([] { launch_consumer(stream); })));
  run(graph);
}

// The launches of one executable graph are in order, but not those of two.
void two_executables() {
  graph = captured([] { launch_producer(stream), launch_consumer(stream); });
  run(graph);
  if (!repaired) CUDA(cudaGraphInstantiate(&executable, graph));
  CUDA(cudaGraphLaunch(executable, side));
}

// A wait node for an event that nothing records waits for nothing.
void external_event() {
  run(captured([] {
    launch_producer(stream);
    if (repaired) CUDA(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  }));
  graph = captured([] {
    CUDA(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
    launch_consumer(stream);
  });
  std::swap(stream, side);
  run(graph);
}

void dependent_node() {
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  run(captured([&] { launch_producer(stream), launch_with(overlap, false); }));
}

void programmatic_event() {
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticEvent};
  early.val.programmaticEvent.event = event;
  launch_with(early, true);
  CUDA(cudaStreamWaitEvent(side, event));
  launch_consumer(side, repaired);
}

void started_edge() {
  run(captured([] {
    cudaLaunchAttribute early = {cudaLaunchAttributeLaunchCompletionEvent};
    early.val.launchCompletionEvent.event = event;
    launch_with(early, true);
    if (repaired) CUDA(cudaEventRecord(event, stream));
    CUDA(cudaStreamWaitEvent(side, event));
    launch_consumer(side);
    CUDA(cudaEventRecord(event, side));
    CUDA(cudaStreamWaitEvent(stream, event));
  }));
}

/// Runs the graph, frees, and runs it again.
template <class Free>
void replay_after(cudaGraph_t made, Free free) {
  launch_producer(stream), launch_consumer(stream);
  run(made);
  CUDA(cudaStreamSynchronize(stream));
  if (!repaired) free();
  CUDA(cudaGraphLaunch(executable, nullptr));
}

void free_data() {
  CUDA(cudaFree(data));  // The free.
  for (int i = 0; i < 300; ++i) CUDA(cudaFree(uninitialized<int>(1)));
}

void freed_under_kernel() {
  replay_after(captured([] { launch_consumer(stream); }), free_data);
}

void copy_data(int* to) {
  CUDA(cudaMemcpyAsync(to, data, kBytes, cudaMemcpyDefault, stream));  // The copy.
}

void freed_under_copy() {
  replay_after(captured([] { copy_data(results); }), free_data);
}

void freed_under_memset() {
  graph = captured([] { CUDA(cudaMemsetAsync(data, 0, kBytes, stream)); });  // The memset.
  replay_after(graph, free_data);
}

void pinned_again() {
  static int* pinned;
  CUDA(cudaMallocHost(&pinned, kBytes));
  replay_after(captured([] { copy_data(pinned); }), [] {
    CUDA(cudaFreeHost(pinned));  // The pinned free.
    CUDA(cudaMallocHost(&pinned, kBytes));
  });
}

void reset() {
  replay_after(captured([] { launch_consumer(stream); }), [] {
    CUDA(cudaDeviceReset());  // The reset.
  });
}

void unloaded() {
  static cudaLibrary_t library;
  const char* text = ".version 8.0\n.target sm_80\n.address_size 64\n.entry brief() { ret; }";
  CUDA(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0));
  cudaKernel_t kernel;
  CUDA(cudaLibraryGetKernel(&kernel, library, "brief"));
  graph = captured([&] {
    CUDA(cudaLaunchKernel((const void*)kernel, 1, 1, nullptr, 0, stream));  // The brief launch.
  });
  replay_after(graph, [] { CUDA(cudaLibraryUnload(library)); });
}

void use_after_free_node() {
  run(captured([] {
    CUDA(cudaMallocAsync(&data, kBytes, stream));
    launch_producer(stream);
    if (repaired) launch_consumer(stream);
    CUDA(cudaFreeAsync(data, stream));  // The free node.
    if (!repaired) launch_consumer(stream);
  }));
  if (repaired) CUDA(cudaGraphLaunch(executable, stream));
}

void use_before_allocation_node() {
  graph = captured([] { CUDA(cudaMallocAsync(&data, kBytes, stream)); });  // The allocation node.
  if (repaired) run(graph);
  launch_producer(stream), launch_consumer(stream);
}

// Each launch allocates anew, at the same address.
void kept_from_last_launch() {
  graph = captured([] { CUDA(cudaMallocAsync(&data, kBytes, stream)); });
  CUDA(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (int round = 0; round < 2; ++round) {
    CUDA(cudaGraphLaunch(executable, stream));
    if (round == 0) launch_producer(stream);
    if (round == 1 && repaired) launch_producer(stream);
  }
  launch_consumer(stream);
  CUDA(cudaStreamSynchronize(stream));
  download(results, kCount);
}

template <class Function>
Function* from_driver(const char* name) {
  void* function = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

void write_value(cudaStream_t in, volatile int* flag, int value) {
  const auto write = from_driver<decltype(cuStreamWriteValue32)>("cuStreamWriteValue32");
  CUDA(write(in, reinterpret_cast<CUdeviceptr>(flag), value, 0));
}

void wait_value(cudaStream_t in, volatile int* flag, int value) {
  const auto wait = from_driver<decltype(cuStreamWaitValue32)>("cuStreamWaitValue32");
  CUDA(wait(in, reinterpret_cast<CUdeviceptr>(flag), value, 0));  // The wait.
}

int* cleared_flag() {
  int* flag = upload(std::vector{0});
  CUDA(cudaDeviceSynchronize());
  return flag;
}

void early_value() {
  int* flag = cleared_flag();
  wait_value(side, flag, 1);
  launch_consumer(side);
  CUDA(cudaMemsetAsync(flag, 0, sizeof(int), side));
  if (repaired) launch_producer(stream);
  write_value(stream, flag, 1);
  if (!repaired) launch_producer(stream);
}

void unfenced_value() {
  int* flag = cleared_flag();
  launch_producer(stream);
  wait_value(side, flag, 1);
  launch_consumer(side);
  publish<<<1, 1, 0, stream>>>(data, flag, repaired);
}

void endless_wait() {
  int* flag = cleared_flag();
  launch_producer(stream);
  wait_value(side, flag, 2);
  launch_consumer(side);
  write_value(stream, flag, repaired ? 3 : 1);
}

// The host and a kernel each take part. It has no mistake.
void values_with_host() {
  volatile int* flags;
  CUDA(cudaMallocHost(const_cast<int**>(&flags), 3 * sizeof(int)));
  flags[0] = flags[1] = flags[2] = 0;
  await<<<1, 1, 0, side>>>(flags + 1);
  launch_consumer(side);
  write_value(side, flags + 2, 1);
  run(captured([&] {
    wait_value(stream, flags, 1);
    launch_producer(stream);
    write_value(stream, flags + 1, 1);
  }));
  REQUIRE(cudaStreamQuery(stream) == cudaErrorNotReady);
  flags[0] = 1;
  while (flags[2] == 0) {
  }
  download(results, kCount);
}

int main(int argc, char** argv) {
  repaired = argc > 2;
  data = uninitialized<int>(kCount);
  results = uninitialized<int>(kCount);
  CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
#define PROGRAM(name) \
  if (argv[1] == std::string(#name)) name(), std::puts("ran")
  PROGRAM(missing_edge);
  PROGRAM(unordered_children);
  PROGRAM(two_executables);
  PROGRAM(external_event);
  PROGRAM(dependent_node);
  PROGRAM(programmatic_event);
  PROGRAM(started_edge);
  PROGRAM(freed_under_kernel);
  PROGRAM(freed_under_copy);
  PROGRAM(freed_under_memset);
  PROGRAM(pinned_again);
  PROGRAM(reset);
  PROGRAM(unloaded);
  PROGRAM(use_after_free_node);
  PROGRAM(use_before_allocation_node);
  PROGRAM(kept_from_last_launch);
  PROGRAM(early_value);
  PROGRAM(unfenced_value);
  PROGRAM(endless_wait);
  PROGRAM(values_with_host);
  const cudaError_t status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(status));
  if (repaired) REQUIRE(download(results, kCount).back() == kCount - 1);
}
