// Prints what the runtime answers to right and wrong calls about graphs and captures.
// graph_calls.txt is what an H200 gave. An argument picks one part.
#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#define SHOW(value) std::printf("%s = %lld\n", #value, static_cast<long long>(value))
#define CALL(call) show_call(#call, static_cast<cudaError_t>(call))
#define LAUNCH(...) (__VA_ARGS__, show_call(#__VA_ARGS__, cudaGetLastError()))
/// What the statements do to a capture of `stream` that has one kernel in it.
#define CAPTURED(mode, ...) captured(#mode, cudaStreamCaptureMode##mode, [&] { __VA_ARGS__; })
#define DRIVER(name) driver_function<decltype(name)>(#name)

constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;
constexpr auto kWithin = cudaMemcpyDeviceToDevice;
constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

__device__ int variable[2] = {3, 4};

__global__ void idle() {}
__global__ void add(int* to, int amount) { *to += amount; }
__global__ void multiply(int* to, int factor) { *to *= factor; }

int *device, *pinned;
cudaStream_t stream, side, blocking;
cudaEvent_t event, other_event;
cudaGraph_t graph, second;
cudaGraphExec_t executable, again;
cudaGraphNode_t a, b, c, node;
size_t count;

void show_call(const char* text, cudaError_t result) {
  std::printf("%s: %s\n", text, cudaGetErrorName(result));
  cudaGetLastError();
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function*>(function);
}

int word_at(const void* pointer) {
  int value = -1;
  cudaDeviceSynchronize();
  cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault);
  return value;
}

/// Launches `executable` with 1 in the first word of `device`, and returns that word.
int result() {
  const int one = 1;
  cudaMemcpy(device, &one, sizeof one, kIn);
  cudaDeviceSynchronize();
  if (cudaGraphLaunch(executable, stream) != cudaSuccess) return -1;
  return word_at(device);
}

/// The nodes' types, and each edge with its port and its type.
void describe(cudaGraph_t described) {
  cudaGraphNode_t nodes[16], from[16], to[16];
  cudaGraphEdgeData data[16];
  size_t node_count = 16, edge_count = 16;
  cudaGraphGetNodes(described, nodes, &node_count);
  cudaGraphGetEdges(described, from, to, data, &edge_count);
  std::printf("nodes");
  for (size_t i = 0; i < node_count; ++i) {
    CUgraphNodeType type;
    DRIVER(cuGraphNodeGetType)(nodes[i], &type);
    std::printf(" %d", type);
  }
  const auto index = [&](cudaGraphNode_t one) { return std::find(nodes, nodes + 16, one) - nodes; };
  std::printf(", edges");
  for (size_t i = 0; i < edge_count; ++i)
    std::printf(" %td>%td(%d,%d)", index(from[i]), index(to[i]), data[i].from_port, data[i].type);
  std::puts("");
}

struct Arithmetic : cudaKernelNodeParams {
  Arithmetic(void (*kernel)(int*, int), int number) : number(number) {
    cudaKernelNodeParams& base = *this;
    base = {reinterpret_cast<void*>(kernel), dim3(1), dim3(1), 0, arguments, nullptr};
  }
  int number;
  void* arguments[2] = {&device, &number};
};

/// A new graph, in which `a` adds and `b` multiplies.
cudaGraph_t chain(int amount, int factor) {
  cudaGraph_t made;
  const Arithmetic first(add, amount), next(multiply, factor);
  cudaGraphCreate(&made, 0);
  cudaGraphAddKernelNode(&a, made, nullptr, 0, &first);
  cudaGraphAddKernelNode(&b, made, &a, 1, &next);
  return made;
}

void count_call(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

void edges() {
  cudaGraphNode_t list[4] = {}, ends[4] = {};
  cudaGraphEdgeData data[4] = {}, programmatic = {1, 0, 1};
  CALL(cudaGraphCreate(&graph, 1));
  CALL(cudaGraphCreate(&second, 0));
  CALL(cudaGraphInstantiate(&executable, second)), SHOW(result());
  CALL(cudaGraphDestroy(nullptr));
  CALL(cudaGraphExecDestroy(nullptr));
  CALL(cudaGraphLaunch(nullptr, stream));
  graph = chain(2, 5);
  CALL(cudaGraphAddEmptyNode(&node, second, &a, 1));
  CALL(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  CALL(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
  list[0] = list[1] = a;
  CALL(cudaGraphAddEmptyNode(&node, graph, list, 2));
  CALL(cudaGraphAddEmptyNode(&c, graph, nullptr, 0)), describe(graph);
  CALL(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
  CALL(cudaGraphAddDependencies(second, &a, &c, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &a, &c, &programmatic, 1));
  CALL(cudaGraphRemoveDependencies(graph, &a, &c, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &c, &a, nullptr, 1)), describe(graph);
  CALL(cudaGraphGetNodes(graph, nullptr, &count)), SHOW(count);
  CALL(cudaGraphGetNodes(graph, list, &(count = 2))), SHOW(count);
  CALL(cudaGraphGetNodes(graph, list, &(count = 0))), SHOW(count);
  CALL(cudaGraphGetRootNodes(graph, list, &(count = 4))), SHOW(count);
  SHOW(list[0] == c && list[1] == nullptr);
  CALL(cudaGraphNodeGetDependencies(b, list, nullptr, &(count = 4))), SHOW(list[0] == a);
  CALL(cudaGraphNodeGetDependentNodes(c, list, data, &(count = 4))), SHOW(list[0] == a);
  CALL(cudaGraphAddDependencies(graph, &b, &c, nullptr, 1));
  cudaGraphInstantiateParams wishes = {};
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &wishes)), SHOW(wishes.result_out);
  CALL(cudaGraphDestroyNode(c)), describe(graph);
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, &programmatic, 1));
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &a, &b, &programmatic, 1)), describe(graph);
  CALL(cudaGraphGetEdges(graph, list, ends, nullptr, &(count = 4)));
  CALL(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count)), SHOW(count);
  CALL(cudaGraphNodeGetDependencies(b, list, nullptr, &(count = 4)));
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1)), describe(graph);
  for (const cudaGraphEdgeData edge : {cudaGraphEdgeData{0, 0, 1},
                                       {1, 0, 0},
                                       {2, 0, 0},
                                       {2, 0, 1},
                                       {3, 0, 0},
                                       {0, 1, 0},
                                       {0, 0, 2}}) {
    graph = chain(2, 5);
    cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1);
    CALL(cudaGraphAddDependencies(graph, &a, &b, &edge, 1)), describe(graph);
  }
  graph = chain(2, 5);
  CALL(cudaGraphClone(&second, graph)), describe(second);
  CALL(cudaGraphNodeFindInClone(&node, b, graph));
  CALL(cudaGraphNodeFindInClone(&node, b, second));
  CALL(cudaGraphDestroyNode(node));
  CALL(cudaGraphNodeFindInClone(&node, b, second));
  CALL(cudaGraphInstantiate(&executable, second)), SHOW(result());
  CALL(cudaGraphInstantiate(&executable, graph, 64));
  CALL(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagUpload));
  wishes = {cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagUseNodePriority, stream};
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &wishes)), SHOW(wishes.result_out);
  CALL(cudaGraphExecGetFlags(executable, &wishes.flags)), SHOW(wishes.flags);
  CALL(cudaGraphUpload(executable, stream));
  CALL(cudaGraphDestroy(graph)), SHOW(result());
}

void nodes() {
  graph = chain(2, 5);
  Arithmetic launch(add, 7);
  cudaKernelNodeParams read_launch;
  CALL(cudaGraphKernelNodeGetParams(b, &read_launch));
  SHOW(read_launch.func == reinterpret_cast<void*>(multiply));
  SHOW(*static_cast<int*>(read_launch.kernelParams[1]));
  CALL(cudaGraphKernelNodeSetParams(b, &read_launch));
  CALL(cudaGraphKernelNodeSetParams(a, &launch));
  launch.blockDim.x = 2048;
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  launch.blockDim.x = 1, launch.sharedMemBytes = 100000;
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  launch.sharedMemBytes = 0, launch.kernelParams = nullptr;
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  launch.func = nullptr;
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  cudaLaunchAttributeValue value = {};
  value.priority = -1;
  CALL(cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributePriority, &value));
  CALL(cudaGraphKernelNodeCopyAttributes(b, a));
  CALL(cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributePriority, &value));
  SHOW(value.priority);
  CALL(cudaGraphKernelNodeGetAttribute(b, cudaLaunchAttributePriority, &value));
  SHOW(value.priority);
  for (int id = 0; id <= 10; ++id)
    SHOW(cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributeID(id), &value));
  value.clusterDim = {2, 1, 1};
  CALL(cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeClusterDimension, &value));

  graph = chain(2, 5);
  cudaMemsetParams fill = {device + 1, 0, 0x0102, 2, 2, 1}, read_fill;
  CALL(cudaGraphAddMemsetNode(&c, graph, &b, 1, &fill));
  CALL(cudaGraphMemsetNodeGetParams(c, &read_fill)), SHOW(read_fill.value), SHOW(read_fill.width);
  CALL(cudaGraphMemsetNodeGetParams(a, &read_fill));
  CALL(cudaGraphMemsetNodeSetParams(a, &fill));
  for (const cudaMemsetParams wrong : {cudaMemsetParams{device, 0, 0, 3, 1, 1},
                                       {device, 0, 0, 4, 0, 1},
                                       {device, 0, 0, 4, 1, 0},
                                       {nullptr, 0, 0, 4, 1, 1}}) {
    CALL(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &wrong));
  }
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, &c, 1, pinned, device, 0, kOut));
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, &c, 1, nullptr, device, 4, kOut));
  CALL(cudaGraphAddMemcpyNode1D(&c, graph, &c, 1, pinned, device, 8, kOut));
  cudaMemcpy3DParms copy;
  CALL(cudaGraphMemcpyNodeGetParams(c, &copy)), SHOW(copy.kind), SHOW(copy.extent.width);
  SHOW(copy.dstPtr.ptr == pinned && copy.srcPtr.ptr == device), SHOW(copy.extent.depth);
  CALL(cudaGraphMemcpyNodeSetParams(c, &copy));
  CALL(cudaGraphAddMemcpyNodeToSymbol(&node, graph, &c, 1, variable, device, 4, 8, kWithin));
  CALL(cudaGraphAddMemcpyNodeToSymbol(&c, graph, &c, 1, variable, device, 4, 4, kWithin));
  int pageable[2] = {};
  CALL(cudaGraphAddMemcpyNodeFromSymbol(&c, graph, &c, 1, pageable, variable, 8, 0, kOut));
  std::atomic<int> calls = 0;
  cudaHostNodeParams call = {nullptr, &calls};
  CALL(cudaGraphAddHostNode(&node, graph, &c, 1, &call));
  call.fn = count_call;
  CALL(cudaGraphAddHostNode(&c, graph, &c, 1, &call));
  CALL(cudaGraphHostNodeGetParams(c, &call)), SHOW(call.userData == &calls);
  CALL(cudaGraphAddEventWaitNode(&c, graph, &c, 1, other_event));
  CALL(cudaGraphAddEventRecordNode(&c, graph, &c, 1, event));
  cudaEvent_t read_event;
  CALL(cudaGraphEventRecordNodeGetEvent(c, &read_event)), SHOW(read_event == event);
  CALL(cudaGraphEventWaitNodeGetEvent(c, &read_event));
  cudaGraphNodeType type;
  CALL(cudaGraphNodeGetType(c, &type)), SHOW(type);
  cudaGraphNodeParams general = {cudaGraphNodeTypeMemcpy};
  general.memcpy.copyParams = copy;
  general.memcpy.copyParams.dstPtr.ptr = pinned + 2;
  CALL(cudaGraphAddNode(&node, graph, &c, nullptr, 1, &general));
  CALL(cudaGraphNodeSetParams(a, &general));
  describe(graph);
  CALL(cudaGraphInstantiate(&executable, graph)), SHOW(result());
  SHOW(pinned[0]), SHOW(pinned[1]), SHOW(pinned[2]), SHOW(pageable[0]), SHOW(pageable[1]);
  CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaEventSynchronize(event)), SHOW(calls), SHOW(pinned[0]), SHOW(word_at(device));

  second = chain(1, 3);
  const cudaGraphNode_t original = a;
  graph = chain(2, 5);
  cudaGraph_t child;
  CALL(cudaGraphAddChildGraphNode(&c, graph, &b, 1, second));
  CALL(cudaGraphChildGraphNodeGetGraph(c, &child)), SHOW(child == second), describe(child);
  CALL(cudaGraphDestroy(child));
  CALL(cudaGraphNodeFindInClone(&node, original, child));
  CALL(cudaGraphGetRootNodes(child, &node, &(count = 1)));
  const Arithmetic more(add, 5), most(add, 10);
  CALL(cudaGraphKernelNodeSetParams(node, &more));
  CALL(cudaGraphInstantiate(&executable, graph)), SHOW(result());
  CALL(cudaGraphExecKernelNodeSetParams(executable, node, &most)), SHOW(result());
  CALL(cudaGraphExecChildGraphNodeSetParams(executable, c, chain(0, 2))), SHOW(result());
  second = chain(0, 2);
  cudaGraphDestroyNode(b);
  CALL(cudaGraphExecChildGraphNodeSetParams(executable, c, second));
}

void update(cudaGraph_t with) {
  cudaGraphExecUpdateResultInfo info;
  CALL(cudaGraphExecUpdate(executable, with, &info));
  std::printf("result %d, at %s, from %s\n", info.result, info.errorNode ? "a node" : "none",
              info.errorFromNode ? "a node" : "none");
  SHOW(result());
}

void updates() {
  graph = chain(2, 5);
  const cudaGraphNode_t first = a, last = b;
  cudaGraphInstantiate(&executable, graph);
  const Arithmetic launch(multiply, 4);
  unsigned enabled = 9;
  CALL(cudaGraphExecKernelNodeSetParams(executable, a, &launch)), SHOW(result());
  CALL(cudaGraphNodeSetEnabled(executable, b, 0)), SHOW(result());
  update(chain(3, 7));
  CALL(cudaGraphNodeGetEnabled(executable, last, &enabled)), SHOW(enabled);
  CALL(cudaGraphNodeSetEnabled(executable, last, 1)), SHOW(result());
  CALL(cudaGraphExecKernelNodeSetParams(executable, a, &launch));
  CALL(cudaGraphExecKernelNodeSetParams(executable, first, &launch)), SHOW(result());
  second = chain(1, 1);
  cudaGraphAddEmptyNode(&c, second, &b, 1), update(second);
  cudaGraphDestroyNode(b), update(second);
  cudaGraphAddDependencies(second, &a, &c, nullptr, 1), update(second);
  second = chain(1, 1);
  cudaGraphRemoveDependencies(second, &a, &b, nullptr, 1), update(second);
  const cudaGraphEdgeData programmatic = {1, 0, 1};
  cudaGraphAddDependencies(second, &a, &b, &programmatic, 1), update(second);
  // The same chain, made from its end.
  const Arithmetic sum(add, 8);
  cudaGraphCreate(&second, 0);
  cudaGraphAddKernelNode(&b, second, nullptr, 0, &launch);
  cudaGraphAddKernelNode(&a, second, nullptr, 0, &sum);
  cudaGraphAddDependencies(second, &a, &b, nullptr, 1), update(second);
  cudaLaunchAttributeValue value = {};
  value.cooperative = 1;
  cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeCooperative, &value), update(second);

  second = chain(1, 1);
  value.clusterDim = {1, 1, 1};
  cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeClusterDimension, &value), update(second);

  cudaMemsetParams fill = {device, 0, 6, 4, 1, 1};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemsetNode(&a, graph, nullptr, 0, &fill);
  cudaGraphAddMemcpyNode1D(&b, graph, &a, 1, device + 1, device, 4, kWithin);
  cudaGraphAddEmptyNode(&c, graph, &b, 1);
  cudaGraphInstantiate(&executable, graph);
  CALL(cudaGraphNodeSetEnabled(executable, c, 0));
  CALL(cudaGraphExecKernelNodeSetParams(executable, a, &launch));
  fill.value = 9, fill.width = 2;
  CALL(cudaGraphExecMemsetNodeSetParams(executable, a, &fill)), SHOW(result());
  fill.height = 2, fill.pitch = 16;
  CALL(cudaGraphExecMemsetNodeSetParams(executable, a, &fill));
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, b, device + 4, device, 8, kWithin));
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, b, device + 4, device, 0, kWithin));
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, b, pinned, device, 4, kOut));
  CALL(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, b, device, variable, 4, 0, kWithin));
  SHOW(result());
  CALL(cudaGraphMemcpyNodeSetParams1D(b, pinned, device, 4, kOut)), update(graph);
  CALL(cudaGraphMemcpyNodeSetParams1D(b, device + 8, device, 4, kWithin)), update(graph);
  CALL(cudaGraphMemsetNodeSetParams(a, &fill)), update(graph);
  fill = {device, 0, 7, 1, 3, 1};
  CALL(cudaGraphMemsetNodeSetParams(a, &fill)), update(graph);
  CALL(cudaGraphNodeSetEnabled(executable, a, 0));
  CALL(cudaGraphExecMemsetNodeSetParams(executable, a, &fill)), SHOW(result());
}

size_t graph_memory(cudaGraphMemAttributeType attribute) {
  size_t bytes = 1;
  cudaDeviceSynchronize();
  cudaDeviceGetGraphMemAttribute(0, attribute, &bytes);
  return bytes >> 20;
}

void show_graph_memory() {
  std::printf("MiB used %zu, at most %zu, reserved %zu, at most %zu\n",
              graph_memory(cudaGraphMemAttrUsedMemCurrent),
              graph_memory(cudaGraphMemAttrUsedMemHigh),
              graph_memory(cudaGraphMemAttrReservedMemCurrent),
              graph_memory(cudaGraphMemAttrReservedMemHigh));
}

void memory() {
  cudaMemAllocNodeParams wish = {}, read_wish;
  wish.bytesize = 1024;
  cudaGraphCreate(&graph, 0);
  CALL(cudaGraphAddMemAllocNode(&a, graph, nullptr, 0, &wish));
  wish.poolProps.allocType = cudaMemAllocationTypePinned;
  wish.poolProps.location = {cudaMemLocationTypeDevice, 0};
  wish.bytesize = 0;
  CALL(cudaGraphAddMemAllocNode(&a, graph, nullptr, 0, &wish));
  wish.bytesize = 1024;
  cudaGraphCreate(&graph, 0);
  CALL(cudaGraphAddMemAllocNode(&a, graph, nullptr, 0, &wish)), show_graph_memory();
  CALL(cudaGraphMemAllocNodeGetParams(a, &read_wish)), SHOW(read_wish.dptr == wish.dptr);
  const cudaMemsetParams fill = {wish.dptr, 0, 11, 4, 1, 1};
  CALL(cudaGraphAddMemsetNode(&b, graph, &a, 1, &fill));
  CALL(cudaGraphAddMemFreeNode(&node, graph, &b, 1, device));
  CALL(cudaGraphClone(&second, graph));
  cudaGraphCreate(&second, 0);
  CALL(cudaGraphAddChildGraphNode(&node, second, nullptr, 0, graph));
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  CALL(cudaGraphDestroyNode(b));
  CALL(cudaGraphInstantiate(&executable, graph));
  CALL(cudaGraphInstantiate(&again, graph));
  CALL(cudaGraphLaunch(executable, stream)), SHOW(word_at(wish.dptr)), show_graph_memory();
  CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaFreeAsync(wish.dptr, stream)), show_graph_memory();
  CALL(cudaGraphLaunch(executable, stream)), SHOW(word_at(wish.dptr));
  CALL(cudaFree(wish.dptr));
  CALL(cudaFree(wish.dptr));
  CALL(cudaDeviceGraphMemTrim(0)), show_graph_memory();
  size_t bytes = 1;
  CALL(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
  bytes = 0;
  CALL(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
  CALL(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
  CALL(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &bytes));
  show_graph_memory();
  CALL(cudaGraphExecDestroy(executable));
  CALL(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaGraphLaunch(executable, stream)), SHOW(word_at(wish.dptr));
  unsigned long long flags = 0;
  CALL(cudaGraphExecGetFlags(executable, &flags)), SHOW(flags);

  // Another graph frees it.
  CALL(cudaGraphAddMemFreeNode(&c, second, nullptr, 0, wish.dptr));
  CALL(cudaGraphAddMemFreeNode(&node, second, &c, 1, wish.dptr));
  CALL(cudaGraphAddMemFreeNode(&node, graph, &b, 1, wish.dptr));
  void* freed = nullptr;
  CALL(cudaGraphMemFreeNodeGetParams(c, &freed)), SHOW(freed == wish.dptr);
  CALL(cudaGraphInstantiate(&again, second));
  CALL(cudaGraphLaunch(again, stream));
  CALL(cudaGraphLaunch(again, stream));
  cudaDeviceSynchronize();

  for (const int amount : {2, 3}) {
    int* scratch = nullptr;
    cudaStreamBeginCapture(stream, kGlobal);
    CALL(cudaMallocAsync(&scratch, 4, stream));
    cudaMemcpyAsync(scratch, device, 4, kWithin, stream);
    add<<<1, 1, 0, stream>>>(scratch, amount);
    cudaMemcpyAsync(device, scratch, 4, kWithin, stream);
    CALL(cudaFreeAsync(scratch, stream));
    CALL(cudaStreamEndCapture(stream, &graph)), describe(graph);
    if (amount == 2) CALL(cudaGraphInstantiate(&executable, graph)), SHOW(result());
    if (amount == 3) update(graph);
    SHOW(result());
    CALL(cudaFree(scratch));
    CALL(cudaGraphAddMemFreeNode(&node, second, nullptr, 0, scratch));
  }
  CALL(cudaGraphInstantiate(&again, graph));

  // A child that is moved into its parent may allocate.
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemAllocNode(&a, graph, nullptr, 0, &wish);
  cudaGraphAddMemFreeNode(&b, graph, &a, 1, wish.dptr);
  cudaGraphNodeParams child = {cudaGraphNodeTypeGraph};
  child.graph = {graph, cudaGraphChildGraphOwnershipMove};
  cudaGraphCreate(&second, 0);
  CALL(cudaGraphAddNode(&node, second, nullptr, nullptr, 0, &child));
  CALL(cudaGraphInstantiate(&again, graph));
  CALL(cudaGraphDestroy(graph));
  CALL(cudaGraphInstantiate(&executable, second)), SHOW(result());
}

void captured(const char* name, cudaStreamCaptureMode mode, const std::function<void()>& body) {
  cudaStreamCaptureStatus status;
  cudaGraph_t made = nullptr;
  cudaStreamBeginCapture(stream, mode);
  idle<<<1, 1, 0, stream>>>();
  body();
  cudaStreamIsCapturing(stream, &status);
  const cudaError_t ended = cudaStreamEndCapture(stream, &made);
  std::printf("  in mode %s: status %d, %s\n", name, status, cudaGetErrorName(ended));
  if (made != nullptr) describe(made);
  cudaGetLastError();
}

void in_thread(const std::function<void()>& body) { std::thread(body).join(); }

void fork_to(cudaStream_t to, cudaStream_t from = stream) {
  cudaEventRecord(event, from);
  cudaStreamWaitEvent(to, event);
}

void forbidden() {
  int *more = nullptr, host = 0;
  void* host_memory = nullptr;
  float time = 0;
  unsigned flags = 0;
  unsigned long long id = 0;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  std::vector<char> registered(1 << 16);
  cudaEventRecord(other_event, side);
  cudaDeviceSynchronize();
  cudaGraphInstantiate(&executable, chain(2, 5));
  CAPTURED(Global, CALL(cudaMalloc(&more, 4)));
  CAPTURED(ThreadLocal, CALL(cudaMalloc(&more, 4)));
  CAPTURED(Relaxed, CALL(cudaMalloc(&more, 4)));
  CAPTURED(Global, in_thread([&] { CALL(cudaMalloc(&more, 4)); }));
  CAPTURED(ThreadLocal, in_thread([&] { CALL(cudaMalloc(&more, 4)); }));
  CAPTURED(Global, in_thread([&] {
             auto own = cudaStreamCaptureModeThreadLocal;
             cudaThreadExchangeStreamCaptureMode(&own);
             CALL(cudaMalloc(&more, 4));
           }));
  CAPTURED(Global, cudaThreadExchangeStreamCaptureMode(&mode), CALL(cudaMalloc(&more, 4)),
           cudaThreadExchangeStreamCaptureMode(&mode));
  CAPTURED(Global, CALL(cudaFree(more)));
  CAPTURED(Global, CALL(cudaFree(nullptr)));
  CAPTURED(Relaxed, CALL(cudaFree(more)));
  CAPTURED(Global, CALL(cudaMallocManaged(&more, 4)));
  CAPTURED(Global, CALL(cudaMallocHost(&host_memory, 4)));
  cudaMallocHost(&host_memory, 4);
  CAPTURED(Global, CALL(cudaFreeHost(host_memory)));
  CAPTURED(Global, CALL(cudaHostRegister(registered.data(), registered.size(), 0)));
  cudaHostRegister(registered.data(), registered.size(), 0), cudaGetLastError();
  CAPTURED(Global, CALL(cudaHostUnregister(registered.data())));
  cudaHostUnregister(registered.data()), cudaGetLastError();
  CAPTURED(Global, CALL(cudaMallocAsync(&more, 4, side)));
  cudaMallocAsync(&more, 4, side);
  CAPTURED(Global, CALL(cudaFreeAsync(more, side)));
  CAPTURED(Global, CALL(cudaFreeAsync(device, stream)));
  CAPTURED(Global, CALL(cudaMemGetInfo(&count, &count)));
  CAPTURED(Global, CALL(cudaDeviceSetLimit(cudaLimitStackSize, 2048)));
  CAPTURED(Global, CALL(cudaDeviceSynchronize()));
  CAPTURED(Relaxed, CALL(cudaDeviceSynchronize()));
  CAPTURED(ThreadLocal, in_thread([&] { CALL(cudaDeviceSynchronize()); }));
  CAPTURED(Relaxed, CALL(cudaStreamQuery(stream)));
  CAPTURED(Global, CALL(cudaStreamSynchronize(side)));
  CAPTURED(Global, CALL(cudaStreamQuery(side)));
  CAPTURED(Relaxed, CALL(cudaStreamSynchronize(side)));
  CAPTURED(Global, CALL(cudaEventSynchronize(other_event)));
  CAPTURED(Global, CALL(cudaEventQuery(other_event)));
  CAPTURED(Relaxed, CALL(cudaEventQuery(other_event)));
  CAPTURED(Global, CALL(cudaEventElapsedTime(&time, other_event, other_event)));
  CAPTURED(Global, CALL(cudaMemcpy(device, &host, 4, kIn)));
  CAPTURED(Global, CALL(cudaMemset(device, 0, 4)));
  CAPTURED(Global, LAUNCH(idle<<<1, 1>>>()));
  CAPTURED(Global, CALL(cudaStreamSynchronize(nullptr)));
  cudaDeviceSynchronize();
  CAPTURED(Global, LAUNCH(idle<<<1, 1, 0, side>>>()));
  CAPTURED(Global, CALL(cudaMemcpyAsync(&host, device, 4, kOut, side)));
  CAPTURED(Global, CALL(cudaMemcpyAsync(&host, device, 4, kOut, stream)));
  CAPTURED(Global, CALL(cudaMemcpyAsync(pinned, device, 0, kOut, stream)));
  CAPTURED(Global, CALL(cudaMemcpyAsync(nullptr, device, 4, kOut, stream)));
  CAPTURED(Global, LAUNCH(idle<<<1, 1, 100000, stream>>>()));
  CAPTURED(Global, CALL(cudaStreamAddCallback(
                       stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0)));
  CAPTURED(Global, CALL(cudaGraphLaunch(executable, stream)));
  SHOW(result());
  CAPTURED(Relaxed, CALL(cudaGraphLaunch(executable, stream)));
  CAPTURED(Global, CALL(cudaGraphLaunch(executable, side)));
  CAPTURED(Relaxed, CALL(cudaGraphUpload(executable, stream)));
  CAPTURED(Relaxed, CALL(cudaGraphInstantiate(&again, chain(1, 1))));
  cudaGraphExecUpdateResultInfo info;
  CAPTURED(Global, CALL(cudaGraphExecUpdate(again, chain(1, 1), &info)));
  CAPTURED(Global, CALL(cudaGraphExecDestroy(again)));
  CAPTURED(Global, CALL(cudaDeviceGraphMemTrim(0)));
  cudaStream_t brief;
  CAPTURED(Global, CALL(cudaStreamCreate(&brief)), fork_to(brief), idle<<<1, 1, 0, brief>>>(),
           fork_to(stream, brief), CALL(cudaStreamDestroy(brief)));
  CAPTURED(Global, CALL(cudaStreamGetId(stream, &id)));
  CAPTURED(Global, CALL(cudaStreamGetFlags(stream, &flags)));
  CAPTURED(Global, CALL(cudaMemcpyToSymbol(variable, &host, 4)));
  CAPTURED(Global, LAUNCH(idle<<<1, 2048, 0, stream>>>()));
  CAPTURED(Global, CALL(cudaGraphInstantiate(&again, chain(1, 1))));
  CAPTURED(Global, CALL(cudaStreamGetPriority(stream, &host)));
  CAPTURED(Relaxed, cudaEventRecord(event, stream), CALL(cudaEventSynchronize(event)));
  CAPTURED(Relaxed, cudaEventRecord(event, stream), CALL(cudaEventQuery(event)));
  CAPTURED(Relaxed, cudaEventRecord(event, stream),
           CALL(cudaEventElapsedTime(&time, other_event, event)));
  CAPTURED(Global, cudaEventRecord(event, stream));
  CALL(cudaEventQuery(event));
  CALL(cudaEventSynchronize(event));
  CALL(cudaEventElapsedTime(&time, other_event, event));
  CALL(cudaStreamWaitEvent(side, event));
  CAPTURED(Global, CALL(cudaStreamWaitEvent(stream, event)));
  CAPTURED(Global, CALL(cudaStreamWaitEvent(stream, other_event)));
  cudaEvent_t unused;
  cudaEventCreate(&unused);
  CAPTURED(Global, CALL(cudaStreamWaitEvent(stream, unused)));
  CAPTURED(Global, cudaEventRecord(event, stream), CALL(cudaStreamWaitEvent(nullptr, event)));
  CAPTURED(Global, fork_to(side));
  CAPTURED(Global, fork_to(side), idle<<<1, 1, 0, side>>>());
  CALL(cudaStreamIsCapturing(side, &status)), SHOW(status);
  CAPTURED(Global, fork_to(side), CALL(cudaStreamEndCapture(side, &graph)));
  CAPTURED(Global, in_thread([&] { CALL(cudaStreamEndCapture(stream, &graph)); }));
  CAPTURED(Relaxed, in_thread([&] { CALL(cudaStreamEndCapture(stream, &graph)); }));
  CAPTURED(Global, CALL(cudaStreamBeginCapture(stream, kGlobal)));
  CAPTURED(Global, cudaStreamBeginCapture(side, kGlobal), cudaEventRecord(event, side),
           CALL(cudaStreamWaitEvent(stream, event)), CALL(cudaStreamEndCapture(side, &graph)));
  CAPTURED(Global, cudaStreamQuery(stream), cudaGetLastError(), LAUNCH(idle<<<1, 1, 0, stream>>>()),
           CALL(cudaEventRecord(event, stream)), CALL(cudaStreamSynchronize(stream)),
           CALL(cudaMalloc(&more, 4)), CALL(cudaStreamGetCaptureInfo(stream, &status)));

  // The legacy stream would wait for a blocking one.
  std::swap(stream, blocking);
  CAPTURED(Relaxed, CALL(cudaMemcpy(device, &host, 4, kIn)));
  CAPTURED(Global, CALL(cudaMemset(device, 0, 4)));
  CAPTURED(Global, LAUNCH(idle<<<1, 1>>>()));
  CAPTURED(Global, CALL(cudaEventRecord(event, nullptr)));
  CAPTURED(Global, CALL(cudaStreamSynchronize(nullptr)));
  CAPTURED(Global, CALL(cudaStreamIsCapturing(nullptr, &status)));
  CAPTURED(Global, CALL(cudaStreamGetPriority(nullptr, &host)));
  std::swap(stream, blocking);
  CAPTURED(Global, fork_to(blocking), LAUNCH(idle<<<1, 1>>>()));
  cudaDeviceSynchronize();
}

void launch_dependent(cudaStream_t in, cudaLaunchAttribute attribute) {
  const cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, in, &attribute, 1};
  CALL(cudaLaunchKernelEx(&config, idle));
}

void captures() {
  cudaStreamCaptureStatus status;
  unsigned long long id = 0, other_id = 0;
  const cudaGraphNode_t* last = nullptr;
  const cudaGraphEdgeData* data = nullptr;
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)));
  CALL(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &last, &data, &count)), SHOW(status);
  CALL(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
  cudaStreamBeginCapture(stream, kGlobal);
  add<<<1, 1, 0, stream>>>(device, 2);
  CALL(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &last, &data, &count)), SHOW(count);
  const Arithmetic launch(multiply, 5);
  CALL(cudaGraphAddKernelNode(&b, graph, last, count, &launch));
  a = last[0];
  CALL(cudaStreamUpdateCaptureDependencies(stream, &b, nullptr, 1, 2));
  CALL(cudaStreamUpdateCaptureDependencies(stream, &b, nullptr, 1, 0));
  fork_to(side);
  CALL(cudaStreamGetCaptureInfo(side, &status, &other_id, nullptr, &last, &data, &count));
  SHOW(count), SHOW(id == other_id);
  CALL(cudaStreamUpdateCaptureDependencies(stream, &b, nullptr, 1, 1));
  add<<<1, 1, 0, stream>>>(device, 1);
  CALL(cudaGraphDestroy(graph));
  CALL(cudaStreamEndCapture(stream, &second)), SHOW(graph == second), describe(graph);
  cudaGraphInstantiate(&executable, graph), SHOW(result());

  graph = chain(2, 5);
  CALL(cudaStreamBeginCaptureToGraph(stream, graph, &b, nullptr, 1, kGlobal));
  add<<<1, 1, 0, stream>>>(device, 3);
  CALL(cudaStreamEndCapture(stream, &second)), SHOW(graph == second), describe(graph);
  cudaGraphInstantiate(&executable, graph), SHOW(result());
  CALL(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, kGlobal));
  idle<<<1, 1, 0, stream>>>();
  CALL(cudaStreamEndCapture(stream, nullptr)), describe(graph);

  CAPTURED(Global, cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 1));
  CAPTURED(Global, fork_to(side), idle<<<1, 1, 0, side>>>(), fork_to(stream, side),
           idle<<<1, 1, 0, stream>>>());
  CAPTURED(Global, fork_to(side), idle<<<1, 1, 0, side>>>(), idle<<<1, 1, 0, stream>>>(),
           fork_to(stream, side), cudaLaunchHostFunc(stream, count_call, nullptr));
  CAPTURED(Global, CALL(cudaEventRecordWithFlags(other_event, stream, cudaEventRecordExternal)),
           CALL(cudaStreamWaitEvent(stream, other_event, cudaEventWaitExternal)));
  CALL(cudaEventQuery(other_event));
  CALL(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  CALL(cudaEventRecordWithFlags(event, stream, 2));
  CALL(cudaStreamWaitEvent(stream, other_event, cudaEventWaitExternal));
  CALL(cudaStreamWaitEvent(stream, other_event, 2));
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  CAPTURED(Global, launch_dependent(stream, overlap));
  CAPTURED(Global, cudaMemsetAsync(device, 0, 4, stream), launch_dependent(stream, overlap));
  CAPTURED(Global, fork_to(side), idle<<<1, 1, 0, side>>>(), idle<<<1, 1, 0, stream>>>(),
           fork_to(stream, side), launch_dependent(stream, overlap));
  cudaEvent_t untimed;
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  for (const auto kind :
       {cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributeLaunchCompletionEvent}) {
    cudaLaunchAttribute early = {kind};
    early.val.programmaticEvent.event = untimed;
    CAPTURED(Global, launch_dependent(stream, early), cudaStreamWaitEvent(side, untimed),
             idle<<<1, 1, 0, side>>>(), fork_to(stream, side));
  }

  // An external record does not join the waiting stream to the capture.
  CAPTURED(Relaxed, cudaEventRecordWithFlags(other_event, stream, cudaEventRecordExternal),
           CALL(cudaStreamWaitEvent(side, other_event)), cudaStreamIsCapturing(side, &status),
           SHOW(status));
  CAPTURED(Global, cudaEventRecord(event, stream),
           CALL(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal)));
  CAPTURED(Global, fork_to(side), fork_to(stream, side), launch_dependent(stream, overlap));
  CAPTURED(Global, CALL(cudaStreamUpdateCaptureDependencies(stream, &b, nullptr, 1, 0)));

  // A copy node reads pageable memory when it runs.
  int pageable = 20;
  cudaStreamBeginCapture(stream, kGlobal);
  cudaMemcpyAsync(device, &pageable, 4, kIn, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  pageable = 21, SHOW(result());
}

void user_objects() {
  static std::atomic<int> destroyed = 0;
  const auto settled = [] {
    cudaDeviceSynchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    return destroyed.load();
  };
  cudaUserObject_t object;
  CALL(cudaUserObjectCreate(&object, &destroyed, count_call, 0, cudaUserObjectNoDestructorSync));
  CALL(cudaUserObjectCreate(&object, &destroyed, count_call, 1, 0));
  CALL(cudaUserObjectCreate(&object, &destroyed, count_call, 1, cudaUserObjectNoDestructorSync));
  graph = chain(2, 5);
  CALL(cudaUserObjectRetain(object, 2));
  CALL(cudaGraphRetainUserObject(graph, object, 2, cudaGraphUserObjectMove));
  CALL(cudaGraphRetainUserObject(graph, object, 1, 0));
  CALL(cudaGraphReleaseUserObject(graph, object, 2));
  CALL(cudaUserObjectRelease(object, 1));
  cudaGraphClone(&second, graph);
  cudaGraphDestroy(graph);
  cudaGraphInstantiate(&executable, second);
  cudaGraphDestroy(second), SHOW(result()), SHOW(settled());
  cudaGraphExecDestroy(executable), SHOW(settled());
}

void streams() {
  cudaStreamAttrValue value = {};
  for (int id = 0; id <= 10; ++id) SHOW(cudaStreamGetAttribute(side, cudaStreamAttrID(id), &value));
  cudaStreamGetAttribute(side, cudaStreamAttributeSynchronizationPolicy, &value);
  SHOW(value.syncPolicy);
  cudaStreamGetAttribute(side, cudaStreamAttributeMemSyncDomainMap, &value);
  SHOW(value.memSyncDomainMap.default_), SHOW(value.memSyncDomainMap.remote);
  value.syncPolicy = cudaSyncPolicyYield;
  CALL(cudaStreamSetAttribute(side, cudaStreamAttributeSynchronizationPolicy, &value));
  value.priority = -100;
  CALL(cudaStreamSetAttribute(side, cudaStreamAttributePriority, &value));
  CALL(cudaStreamSetAttribute(side, cudaLaunchAttributeCooperative, &value));
  CALL(cudaStreamCopyAttributes(blocking, side));
  cudaStreamGetAttribute(blocking, cudaStreamAttributeSynchronizationPolicy, &value);
  SHOW(value.syncPolicy);
  CALL(cudaStreamGetPriority(blocking, &value.priority)), SHOW(value.priority);

  // Each wait comes after its write, so that none can hang.
  const auto flag = reinterpret_cast<CUdeviceptr>(device);
  CALL(DRIVER(cuStreamWriteValue64)(stream, flag, 0x500000006, 0));
  CALL(DRIVER(cuStreamWaitValue64)(stream, flag, 0x500000006, CU_STREAM_WAIT_VALUE_EQ));
  CALL(DRIVER(cuStreamWaitValue32)(stream, flag, 5, CU_STREAM_WAIT_VALUE_GEQ));
  CALL(DRIVER(cuStreamWaitValue32)(stream, flag, 3, CU_STREAM_WAIT_VALUE_AND));
  CALL(DRIVER(cuStreamWaitValue32)(stream, flag, 1, CU_STREAM_WAIT_VALUE_NOR));
  CALL(DRIVER(cuStreamWriteValue32)(stream, flag + 4, 9, 0)), SHOW(word_at(device + 1));
  CAPTURED(Global, CALL(DRIVER(cuStreamWriteValue32)(stream, flag + 2, 9, 0)));
  CAPTURED(Global, CALL(DRIVER(cuStreamWriteValue32)(stream, flag, 9, 2)));
  CAPTURED(Global, CALL(DRIVER(cuStreamWaitValue32)(stream, flag, 9, 4)));
  CAPTURED(Global, CALL(DRIVER(cuStreamWriteValue32)(stream, flag, 9, 0)));
}

void error_texts() {
  for (const int code : {402, 902, 904, 905, 906, 907, 908, 910}) {
    const auto error = static_cast<cudaError_t>(code);
    std::printf("%s: %s\n", cudaGetErrorName(error), cudaGetErrorString(error));
  }
}

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  cudaMalloc(&device, 256);
  cudaMemset(device, 0, 256);
  cudaMallocHost(&pinned, 256);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaStreamCreate(&blocking);
  cudaEventCreate(&event);
  cudaEventCreate(&other_event);
  idle<<<1, 1>>>();
  cudaDeviceSynchronize();
#define PART(name) \
  if (argc < 2 || argv[1] == std::string(#name)) std::puts("---- " #name), name()
  PART(edges);
  PART(nodes);
  PART(updates);
  PART(memory);
  PART(forbidden);
  PART(captures);
  PART(user_objects);
  PART(streams);
  PART(error_texts);
}
