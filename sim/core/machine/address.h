// Address spaces, and the one generic space that holds them all.
//
//   generic address                    names
//   kSharedWindow + (2 << 24) + 0x400  shared address 0x400 in block 2 of the cluster
//   kSharedWindow + (2 << 24) + 2^23   that block's tensor memory, for the checks alone
//   kLocalWindow + 8                   byte 8 of the executing thread's local memory
//   anything else                      global memory, constants and parameters included
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gpusim {

enum class Space : std::uint8_t {
  kGeneric,
  kGlobal,
  kShared,         ///< The executing block's.
  kClusterShared,  ///< That of any block in the cluster.
  kLocal,
  kConstant,
  kParameter,  ///< The kernel's.
};

std::string_view to_string(Space space);
constexpr bool is_shared(Space space) {
  return space == Space::kShared || space == Space::kClusterShared;
}

inline constexpr std::uint64_t kWindowBytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kSharedWindow = 0x1000 * kWindowBytes;
inline constexpr std::uint64_t kLocalWindow = 0x1100 * kWindowBytes;

/// A shared address holds its block's rank in the cluster above this bit.
inline constexpr unsigned kSharedRankShift = 24;
inline constexpr std::uint32_t kSharedOffsetMask = (1U << kSharedRankShift) - 1;

constexpr bool in_window(std::uint64_t generic, std::uint64_t window) {
  return generic - window < kWindowBytes;
}
constexpr unsigned shared_rank(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) >> kSharedRankShift;
}
constexpr std::uint32_t shared_offset(std::uint64_t address) { return address & kSharedOffsetMask; }
constexpr std::uint32_t shared_address(unsigned rank, std::uint32_t offset) {
  return rank << kSharedRankShift | offset;
}

/// Tensor memory belongs to a block as shared memory does, so it has a place above that. No address
/// of a kernel leads there.
inline constexpr std::uint32_t kTensorMemoryStart = 1U << (kSharedRankShift - 1);

constexpr bool in_tensor_memory(std::uint64_t generic) {
  return in_window(generic, kSharedWindow) && shared_offset(generic) >= kTensorMemoryStart;
}

/// A location that is known to exist.
struct Place {
  std::byte* host = nullptr;
  std::uint64_t address = 0;  ///< Generic.

  Place operator+(std::uint64_t bytes) const { return {host + bytes, address + bytes}; }
};

/// The part of a block's shared memory that its kernel may use.
struct SharedRange {
  Place start;
  std::uint32_t size = 0;
};

}  // namespace gpusim
