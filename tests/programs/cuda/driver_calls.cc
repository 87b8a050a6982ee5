// Prints what the driver answers to right and wrong calls. driver_calls.txt is what an H200 gave.
#include <cuda.h>

#include <array>
#include <cstdio>
#include <string>
#include <thread>

#define SHOW(value) std::printf("%s = %lld\n", #value, static_cast<long long>(value))
#define CALL(call) std::printf("%s: %s\n", #call, name_of(call))

namespace {

constexpr const char* kModule = R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 total = 7;
.visible .entry add(.param .u8 amount, .param .u64 to) {
  .reg .u32 a;
  .reg .u64 p;
  ld.param.u8 a, [amount];
  ld.param.u64 p, [to];
  red.global.add.u32 [p], a;
})";

const char* name_of(CUresult result) {
  const char* name = "?";
  cuGetErrorName(result, &name);
  return name;
}

unsigned read(CUdeviceptr address) {
  unsigned value = 0;
  cuMemcpyDtoH(&value, address, sizeof value);
  return value;
}

void contexts() {
  int value = 0;
  unsigned flags = 0;
  CUdevice device = 0;
  CUdeviceptr address = 0;
  CUcontext primary = nullptr, own = nullptr, current = nullptr;
  CALL(cuDeviceGetCount(&value));
  CALL(cuMemAlloc(&address, 4));
  CALL(cuCtxGetCurrent(&current));
  CALL(cuInit(1));
  CALL(cuInit(0));
  CALL(cuDeviceGet(&device, 1));
  CALL(cuDeviceGet(&device, 0));
  CALL(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1));
  CALL(cuMemAlloc(&address, 4));
  CALL(cuCtxSynchronize());
  CALL(cuCtxGetDevice(&device));
  CALL(cuCtxPopCurrent(&current));
  CALL(cuCtxGetCurrent(&current)), SHOW(current == nullptr);
  CALL(cuDevicePrimaryCtxRelease(0));
  CALL(cuDevicePrimaryCtxGetState(0, &flags, &value)), SHOW(value);
  CALL(cuDevicePrimaryCtxRetain(&primary, 0));
  CALL(cuDevicePrimaryCtxGetState(0, &flags, &value)), SHOW(value);
  CALL(cuCtxSetCurrent(primary));
  CALL(cuCtxCreate(&own, nullptr, 0, 0));
  CALL(cuCtxGetCurrent(&current)), SHOW(current == own);
  std::thread([&] { CALL(cuMemAlloc(&address, 4)); }).join();
  CALL(cuMemAlloc(&address, 4));
  CALL(cuCtxDestroy(own));
  CALL(cuCtxGetCurrent(&current)), SHOW(current == primary);
  CALL(cuMemFree(address));
  CALL(cuCtxDestroy(primary));
}

void memory() {
  CUdeviceptr address = 0, base = 0;
  std::size_t size = 0;
  unsigned value = 0;
  std::array<unsigned, 4> host{1, 2, 3, 4};
  CALL(cuMemAlloc(&address, 0));
  CALL(cuMemFree(0));
  CALL(cuMemAllocPitch(&address, &size, 100, 2, 3));
  CALL(cuMemAlloc(&address, 100));
  CALL(cuMemGetAddressRange(&base, &size, address + 8)), SHOW(base == address), SHOW(size);
  CALL(cuMemGetAddressRange(&base, &size, 64));
  CALL(cuMemsetD32(address, 0x01020304, 25));
  CALL(cuMemsetD16(address + 2, 0x0506, 1)), SHOW(read(address));
  CALL(cuMemsetD32(address + 2, 0, 1));
  CALL(cuMemsetD2D32(address, 16, 9, 1, 2)), SHOW(read(address + 16));
  CALL(cuMemcpyHtoD(address + 96, host.data(), 8));
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = host.data();
  copy.srcXInBytes = 4;
  copy.srcPitch = 8;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = address;
  copy.dstY = 1;
  copy.dstPitch = 16;
  copy.WidthInBytes = 4;
  copy.Height = 2;
  CALL(cuMemcpy2D(&copy)), SHOW(read(address + 32));
  CALL(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)), SHOW(value);
  CALL(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, address));
  CALL(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 64));
  CALL(cuMemAllocManaged(&address, 4, CU_MEM_ATTACH_GLOBAL));
  CALL(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)), SHOW(value);
  CALL(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_IS_MANAGED, address)), SHOW(value);
}

void modules() {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr total = 0;
  std::size_t size = 0, offset = 0;
  CALL(cuModuleLoadData(&module, "neither PTX nor a binary"));
  CALL(cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n.address_size 64\n.entry {"));
  CALL(cuModuleLoadData(&module, nullptr));
  CALL(cuModuleLoad(&module, "/no/such/file.ptx"));
  CALL(cuModuleLoadDataEx(&module, kModule, 0, nullptr, nullptr));
  CALL(cuModuleGetFunction(&function, module, "subtract"));
  CALL(cuModuleGetFunction(&function, module, "add"));
  CALL(cuModuleGetGlobal(&total, &size, module, "sum"));
  CALL(cuModuleGetGlobal(&total, &size, module, "total")), SHOW(size);
  CALL(cuFuncGetParamInfo(function, 1, &offset, &size)), SHOW(offset), SHOW(size);
  CALL(cuFuncGetParamInfo(function, 2, &offset, &size));

  struct {
    unsigned char amount;
    CUdeviceptr to;
  } packed{2, total};
  size = sizeof packed;
  void* arguments[] = {&packed.amount, &packed.to};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  const auto launch = [&](unsigned threads, void** each, void** all) {
    return cuLaunchKernel(function, 2, 1, 1, threads, 1, 1, 0, nullptr, each, all);
  };
  CALL(launch(3, arguments, nullptr)), SHOW(read(total));
  CALL(launch(3, nullptr, extra)), SHOW(read(total));
  CALL(launch(3, arguments, extra));
  CALL(launch(3, nullptr, nullptr));
  CALL(launch(0, arguments, nullptr));
  CALL(launch(1025, arguments, nullptr));
  CALL(cuModuleUnload(module));

  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CALL(cuLibraryLoadData(&library, kModule, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CALL(cuLibraryGetKernel(&kernel, library, "subtract"));
  CALL(cuLibraryGetKernel(&kernel, library, "add"));
  CALL(cuLibraryGetGlobal(&packed.to, nullptr, library, "total"));
  CALL(cuKernelGetFunction(&function, kernel));
  CALL(launch(1, arguments, nullptr)), SHOW(read(packed.to));
  CALL(cuLibraryUnload(library));

  CUlinkState link = nullptr;
  void* linked = nullptr;
  std::string text = kModule;
  CALL(cuLinkCreate(0, nullptr, nullptr, &link));
  CALL(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "add", 0, nullptr,
                     nullptr));
  CALL(cuLinkComplete(link, &linked, &size));
  CALL(cuModuleLoadData(&module, linked));
  CALL(cuLinkDestroy(link));
  CALL(cuModuleGetFunction(&function, module, "add"));
}

void entry_points() {
  void* found = nullptr;
  CUdriverProcAddressQueryResult status{};
  CALL(cuGetProcAddress("cuMemAlloc", &found, 12000, 0, &status)), SHOW(found == &cuMemAlloc);
  CALL(cuGetProcAddress("cuCtxCreate", &found, 13000, 0, &status)), SHOW(found == &cuCtxCreate);
  CALL(cuGetProcAddress("cuCtxCreate", &found, 12000, 0, &status)), SHOW(found == &cuCtxCreate);
  CALL(cuGetProcAddress("cuNothing", &found, 12000, 0, &status)), SHOW(status),
      SHOW(found == nullptr);
  CALL(cuGetProcAddress("cuInit", &found, 99000, 0, &status));
  CALL(cuGetProcAddress("cuTensorMapEncodeTiled", &found, 12000, 0, &status)), SHOW(status);

  CUdeviceptr tensor = 0;
  cuMemAlloc(&tensor, 4096);
  alignas(128) CUtensorMap map{};
  const auto encode = [&](cuuint64_t stride, int type, int promotion) {
    const cuuint64_t dims[] = {32, 8};
    const cuuint32_t box[] = {16, 4}, steps[] = {1, 1};
    return cuTensorMapEncodeTiled(
        &map, CUtensorMapDataType(type), 2, reinterpret_cast<void*>(tensor), dims, &stride, box,
        steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B,
        CUtensorMapL2promotion(promotion), CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CALL(encode(136, 7, 0));
  CALL(encode(128, 99, 0));
  CALL(encode(128, 7, 9));
  CALL(encode(128, 7, 0)), SHOW(map.opaque[1]), SHOW(map.opaque[4]), SHOW(map.opaque[7]);
  CALL(cuTensorMapReplaceAddress(&map, reinterpret_cast<void*>(tensor + 8)));
  CALL(cuTensorMapReplaceAddress(&map, reinterpret_cast<void*>(tensor + 256))),
      SHOW(map.opaque[0] - tensor);
}

}  // namespace

int main() {
  contexts();
  memory();
  modules();
  entry_points();
}
