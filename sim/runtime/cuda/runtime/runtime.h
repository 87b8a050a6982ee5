// libcudart, as a layer on libcuda. It is compiled once for each GPUSIM_CUDA_MAJOR.
#pragma once

#include "sim/runtime/cuda/driver/graph_api.h"

// CUDA 13 has only the revisions that take the data of edges, and under the plain names.
#if GPUSIM_CUDA_MAJOR == 12
#define GPUSIM_WITH_EDGE_DATA(NAME, REVISION) NAME##REVISION
#else
#define GPUSIM_WITH_EDGE_DATA(NAME, REVISION) NAME
#endif

namespace gpusim::cuda {

inline constexpr bool kIsCuda12 = GPUSIM_CUDA_MAJOR == 12;
inline constexpr int kRuntimeVersion = kIsCuda12 ? 12090 : 13000;

/// cudaPitchedPtr.
struct Pitched {
  const void* start = nullptr;
  std::size_t pitch = 0, width = 0, height = 0;
};

/// cudaExtent or cudaPos.
struct Triple {
  std::size_t x = 0, y = 0, z = 0;
};

/// Keeps an error for the thread's next cudaGetLastError().
Result remembered(Result result);
/// Notes a launch's error, since only reading that one tells the program of the refusal.
Result remembered_launch(Result result);
/// Starts the driver. The runtime retains the device's primary context once, and for good.
Result primary_context(int device, Handle& context);
/// Starts the driver, and gives the thread the first device's primary context if it has none.
Result enter_runtime();

/// A runtime call that is one of the driver's.
template <class... Parameters, class... Arguments>
Result via_driver(Result (*function)(Parameters...), Arguments... arguments) {
  const Result entered = enter_runtime();
  return remembered(entered != kSuccess ? entered : function(arguments...));
}

/// The driver's handle for a __global__ function, or for what is such a handle already.
Result find_kernel(const void* function, Handle& kernel);
/// The reverse: the __global__ function if the program has one for the kernel, or else the kernel.
void* stand_in_for(Handle kernel);
/// Of a __device__, __constant__ or __managed__ variable.
Result find_symbol(const void* symbol, Address& address, std::size_t& size);

}  // namespace gpusim::cuda
