// The types in which programs talk to CUDA, laid out as in its headers, which building does not
// need. hwcheck talks to a real driver in them too. tests/programs/cuda/test_abi.py holds them, and
// every function's parameters, to the real ones.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpusim/dim3.h"

namespace gpusim::cuda {

/// CUresult and cudaError_t, which number alike. Only those that gpusim returns or expects.
enum Result : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kInvalidConfiguration = 9,
  kInvalidPitch = 12,
  kInvalidSymbol = 13,
  kInvalidDirection = 21,
  kMissingConfiguration = 52,
  kInvalidDeviceFunction = 98,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kUnsupportedLimit = 215,
  kPeerAccessUnsupported = 217,
  kInvalidPtx = 218,
  kFileNotFound = 301,
  kOperatingSystem = 304,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kLossyQuery = 402,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kLaunchTimeout = 702,
  kPeerAccessAlreadyEnabled = 704,
  kPeerAccessNotEnabled = 705,
  kAssert = 710,
  kAlreadyRegistered = 712,
  kNotRegistered = 713,
  kIllegalInstruction = 715,
  kMisalignedAddress = 716,
  kLaunchFailed = 719,
  kCooperativeLaunchTooLarge = 720,
  kNotPermitted = 800,
  kNotSupported = 801,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureMerge = 902,
  kCaptureUnmatched = 903,
  kCaptureUnjoined = 904,
  kCaptureIsolation = 905,
  kCaptureImplicit = 906,
  kCapturedEvent = 907,
  kCaptureWrongThread = 908,
  kUpdateFailure = 910,
  kInvalidClusterSize = 912,
};

using Address = std::uint64_t;
/// A context, module, function, stream, event or graph.
using Handle = void*;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointer_to(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Streams that always exist, besides the null one.
inline constexpr Address kLegacyStream = 1;
inline constexpr Address kPerThreadStream = 2;

/// Options of a just-in-time compilation. The one after each log's is its size.
inline constexpr int kJitMaxRegisters = 0;
inline constexpr int kJitInfoLog = 3;
inline constexpr int kJitErrorLog = 5;

/// A CUlimit.
inline constexpr int kStackLimit = 0;

enum class MemoryType : int { kUnknown, kHost, kDevice, kArray, kUnified };

enum class PointerAttribute : int {
  kContext = 1,
  kMemoryType,
  kDevicePointer,
  kHostPointer,
  kIsManaged = 8,
  kDeviceOrdinal,
  kCanBeShared,  ///< With cudaIpcGetMemHandle.
  kRangeStart,
  kRangeSize,
  kIsMapped,
  kRights = 16,
  kMappingSize = 18,
  kMappingStart,
};

enum class FunctionAttribute : int {
  kMaxThreads,
  kStaticSharedBytes,
  kConstantBytes,
  kLocalBytes,
  kRegisters,
  kPtxVersion,
  kBinaryVersion,
  kCacheMode,
  kMaxDynamicSharedBytes,
  kCarveout,
  kClusterMustBeSet,
  kClusterWidth,
  kClusterHeight,
  kClusterDepth,
  kAllowsLargeClusters,
  kClusterPolicy,
};

struct LaunchAttribute {
  enum Id : int {
    kAccessWindow = 1,
    kCooperative = 2,
    kWaitPolicy = 3,
    kCluster = 4,
    kOverlap = 6,
    kProgrammaticEvent = 7,
    kPriority = 8,
    kDomainMap = 9,
    kDomain = 10,
    kCompletionEvent = 12,
    kUpdatableNode = 13,
    kLast = 16,
  };

  Id id;
  alignas(8) std::array<std::byte, 64> value;
};

/// CUlaunchConfig.
struct LaunchSettings {
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;
  Handle stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

/// CUDA_MEMCPY3D.
struct BoxCopy {
  struct Side {
    std::size_t x = 0, y = 0, z = 0, level = 0;
    MemoryType type = MemoryType::kUnified;
    const void* host = nullptr;  ///< For kHost.
    Address device = 0;          ///< For kDevice and kUnified.
    Handle array = nullptr;
    Handle context = nullptr;  ///< Only in CUDA_MEMCPY3D_PEER, which is otherwise the same.
    std::size_t pitch = 0, height = 0;
  };

  Side from, to;
  std::size_t width = 0, height = 1, depth = 1;
};

/// CUDA_MEMCPY2D.
struct RectangleCopy {
  struct Side {
    std::size_t x, y;
    MemoryType type;
    const void* host;
    Address device;
    Handle array;
    std::size_t pitch;
  };

  Side from, to;
  std::size_t width, height;
};

/// CUmemLocation.
struct Location {
  static constexpr int kOnDevice = 1;
  static constexpr int kLastType = 4;

  int type;
  int id;
};

/// CUmemAccessDesc.
struct AccessGrant {
  enum Rights : int { kNone = 0, kRead = 1, kReadWrite = 3 };

  Location location;
  Rights rights;
};

/// What CUmemAllocationProp and CUmemPoolProps start with.
struct MemoryRequest {
  static constexpr int kPinned = 1;

  int type;
  int handle_types;
  Location location;
  void* windows_only;
};

/// CUmemAllocationProp.
struct BackingProperties {
  MemoryRequest request;
  std::uint64_t hints;
};

/// CUmulticastObjectProp.
struct TeamProperties {
  unsigned devices;
  std::size_t size;
  std::uint64_t handle_types;
  std::uint64_t flags;
};

/// CUmemPoolProps.
struct PoolProperties {
  MemoryRequest request;
  std::size_t most_bytes;
  std::array<std::byte, 56> reserved;
};

/// What nvcc's code hands to the runtime in place of the fat binary itself.
struct FatBinaryWrapper {
  static constexpr std::uint32_t kMagic = 0x466243B1;
  static constexpr int kLinked = 2;

  std::uint32_t magic;
  int version;
  const void* binary;
  const void* const* parts;  ///< If it is linked, the binaries that it was made from, then null.
};

}  // namespace gpusim::cuda
