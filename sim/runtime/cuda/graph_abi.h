// The types in which programs describe graphs, laid out as in CUDA's headers. See abi.h.
#pragma once

#include <cstring>

#include "sim/runtime/cuda/abi.h"

namespace gpusim::cuda {

enum class NodeType : int {
  kKernel,
  kCopy,
  kFill,
  kHost,
  kChild,
  kEmpty,
  kEventWait,
  kEventRecord,
  kSemaphoreSignal,
  kSemaphoreWait,
  kAllocation,
  kFree,
  kValues,
  kConditional,
};

/// CUgraphEdgeData.
struct EdgeData {
  std::uint8_t from_port = 0;
  std::uint8_t to_port = 0;
  std::uint8_t type = 0;
  std::array<std::uint8_t, 5> reserved{};
};

/// cudaKernelNodeParams, and the first revision of CUDA_KERNEL_NODE_PARAMS.
struct NodeLaunch {
  Handle function = nullptr;
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
};

/// CUDA_KERNEL_NODE_PARAMS.
struct KernelNode {
  NodeLaunch launch;
  Handle kernel = nullptr;  ///< Where there is no function.
  Handle context = nullptr;
};

/// CUDA_MEMCPY_NODE_PARAMS.
struct CopyNode {
  std::array<int, 2> flags{};
  Handle context = nullptr;
  BoxCopy box;
};

/// CUDA_MEMSET_NODE_PARAMS and cudaMemsetParams. The elements are the low bytes of `value`.
struct Fill {
  Address to = 0;
  std::size_t pitch = 0;
  std::uint32_t value = 0;
  unsigned element_size = 0;
  std::size_t width = 0;  ///< In elements.
  std::size_t height = 0;
};

/// CUDA_HOST_NODE_PARAMS.
struct HostNode {
  void (*function)(void* data);
  void* data;
};

/// CUDA_CHILD_GRAPH_NODE_PARAMS.
struct ChildNode {
  Handle graph = nullptr;
  int is_moved = 0;  ///< Or else cloned.
};

/// CUDA_MEM_ALLOC_NODE_PARAMS.
struct AllocationNode {
  PoolProperties pool{};
  const AccessGrant* grants = nullptr;
  std::size_t grant_count = 0;
  std::size_t size = 0;
  Address address = 0;  ///< A result.
};

/// CUstreamBatchMemOpParams.
struct ValueRequest {
  enum Kind : int { kWait32 = 1, kWrite32, kFlush, kWait64, kWrite64, kBarrier };

  Kind kind;
  Address address;
  std::uint64_t value;
  unsigned flags;
  std::array<std::uint64_t, 2> reserved;
};

/// CUDA_BATCH_MEM_OP_NODE_PARAMS.
struct ValuesNode {
  Handle context = nullptr;
  unsigned count = 0;
  const ValueRequest* requests = nullptr;
  unsigned flags = 0;
};

/// CUgraphNodeParams and cudaGraphNodeParams. `body` holds one of the above, an event or an
/// address.
struct NodeParameters {
  NodeParameters() = default;
  template <class Body>
  NodeParameters(NodeType type, const Body& value) : type(type) {
    static_assert(sizeof value <= sizeof body);
    std::memcpy(body.data(), &value, sizeof value);
  }
  template <class Body>
  Body as() const {
    Body value;
    std::memcpy(&value, body.data(), sizeof value);
    return value;
  }

  NodeType type = NodeType::kEmpty;
  std::array<int, 3> reserved{};
  alignas(8) std::array<std::byte, 240> body{};
};

/// CUDA_GRAPH_INSTANTIATE_PARAMS.
struct Instantiation {
  enum Outcome : int { kDone, kFailed, kHasCycle };

  std::uint64_t flags = 0;
  Handle upload_stream = nullptr;
  Handle error_node = nullptr;
  Outcome outcome = kDone;
};

/// CUgraphExecUpdateResultInfo.
struct UpdateOutcome {
  int result = 0;
  Handle node = nullptr;
  Handle from = nullptr;
};

/// CUlaunchAttributeValue.
using AttributeValue = decltype(LaunchAttribute::value);

}  // namespace gpusim::cuda
