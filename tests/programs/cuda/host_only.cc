// Compiles a kernel as it runs, and reaches it through the runtime and the driver at once.
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <string>

#include "check.h"

std::string compile(const char* source) {
  nvrtcProgram program = nullptr;
  const char* option = "-arch=compute_80";
  size_t size = 0;
  CUDA(nvrtcCreateProgram(&program, source, "twice.cu", 0, nullptr, nullptr));
  CUDA(nvrtcCompileProgram(program, 1, &option));
  CUDA(nvrtcGetPTXSize(program, &size));
  std::string ptx(size, '\0');
  CUDA(nvrtcGetPTX(program, ptx.data()));
  return ptx;
}

/// As libcu++ asks it, whatever the pointer.
unsigned memory_type(const void* pointer) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuPointerGetAttributes");
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 99;
  void* answer = &type;
  CUDA(reinterpret_cast<decltype(&cuPointerGetAttributes)>(function)(
      1, &attribute, &answer, reinterpret_cast<CUdeviceptr>(pointer)));
  return type;
}

/// Captures one launch, and adds another by hand. CUDA 13 has changed these calls.
void launch_twice_in_graph(cudaKernel_t kernel, void** arguments) {
  const cudaStream_t stream = cudaStreamPerThread;
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* last = nullptr;
  cudaGraphNode_t node = nullptr;
  size_t count = 0;
  cudaGraphNodeParams second{cudaGraphNodeTypeKernel};
  second.kernel = {kernel, dim3(1), dim3(1), 0, arguments};
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaLaunchKernel(static_cast<void*>(kernel), 1, 1, arguments, 0, stream));
#if CUDART_VERSION < 13000
  CUDA(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, &count));
  CUDA(cudaGraphAddNode(&node, graph, last, count, &second));
  CUDA(cudaStreamUpdateCaptureDependencies(stream, &node, 1, cudaStreamSetCaptureDependencies));
  CUDA(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
#else
  CUDA(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, nullptr, &count));
  CUDA(cudaGraphAddNode(&node, graph, last, nullptr, count, &second));
  CUDA(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1,
                                           cudaStreamSetCaptureDependencies));
  CUDA(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
#endif
  REQUIRE(count == 1);
  cudaGraphExec_t executable = nullptr;
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph));
  CUDA(cudaGraphLaunch(executable, stream));
}

int main() {
  const std::string ptx =
      compile(R"(extern "C" __global__ void twice(int* p) { p[threadIdx.x] *= 2; })");
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  int* values = upload<int>({1, 2, 3});
  std::vector<void*> arguments{&values};
  CUDA(cudaLibraryLoadData(&library, ptx.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUDA(cudaLibraryGetKernel(&kernel, library, "twice"));
  CUDA(cudaLaunchKernel(static_cast<void*>(kernel), 1, 3, arguments.data(), 0, nullptr));
  launch_twice_in_graph(kernel, arguments.data());
  REQUIRE(download(values, 1).front() == 8);

  // A count without its list.
  cudaLaunchConfig_t unlisted{1, 1, 0, nullptr, nullptr, 1};
  int clusters = 0;
  REQUIRE(cudaOccupancyMaxActiveClusters(&clusters, kernel, &unlisted) == cudaErrorInvalidValue);
  REQUIRE(cudaLibraryLoadData(&library, ptx.data(), nullptr, nullptr, 1, nullptr, nullptr, 0) ==
          cudaErrorInvalidValue);

  void* copy = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyDtoH_v2");
  void* same = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion("cuMemcpyDtoH", &same, 12000, cudaEnableLegacyStream));
  REQUIRE(copy == same);
  int last = 0;
  CUDA(reinterpret_cast<int (*)(void*, void*, size_t)>(copy)(&last, values + 2, sizeof last));
  REQUIRE(memory_type(values) == CU_MEMORYTYPE_DEVICE && memory_type(&last) == 0);

  cudaDeviceProp gpu{};
  int version = 0;
  CUDA(cudaGetDeviceProperties(&gpu, 0));
  CUDA(cudaRuntimeGetVersion(&version));
  std::printf("%d from CUDA %d on %s, %d.%d, with %zu bytes; %s\n", last, version / 1000, gpu.name,
              gpu.major, gpu.minor, gpu.sharedMemPerBlockOptin,
              cudaGetErrorName(cudaLaunchKernel(static_cast<void*>(kernel), 0, 1, arguments.data(),
                                                0, nullptr)));
}
