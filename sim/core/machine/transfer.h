// Asynchronous operations. Each is an actor of its own: it is issued with its addresses checked,
// and touches memory only when it lands, as late as the program allows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/core/base/lanes.h"
#include "sim/core/machine/address.h"
#include "sim/core/machine/kernel.h"

namespace gpusim {

/// A thread's in-order queues of commit groups.
enum class GroupQueue : std::uint8_t { kCopy, kBulk, kMatrix, kTensor };
inline constexpr unsigned kGroupQueues = 4;

/// This many warps issue each operation of GroupQueue::kMatrix together.
inline constexpr unsigned kWarpsPerGroup = 4;

/// The path that an access takes to memory. Different proxies need a fence between them.
enum class Proxy : std::uint8_t { kGeneric, kAsync, kTensorMap };

/// A contiguous run of bytes.
struct Piece {
  Place from;  ///< If its `host` is null, the bytes are Transfer::literal, repeated.
  Place to;    ///< If its `host` is null, the operation only reads, as a matrix product does.
  std::uint32_t bytes = 0;
  std::uint32_t lane : 8 = 0;  ///< Which lane issued it.
  /// A swizzle within the piece: byte i goes to byte `i ^ twist`. A multiple of 16.
  std::uint32_t twist : 16 = 0;
  std::uint32_t operand : 8 = 0;  ///< For a matrix product, which of its descriptors led here.
};

/// Replaces the plain copy of a piece: a conversion, or a reduction into `to`.
using Combine = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

/// What a transfer does to an mbarrier once its pieces have landed.
struct Signal {
  std::uint64_t barrier = 0;  ///< The generic address of one that locate() has accepted.
  std::uint32_t bytes = 0;
  std::uint32_t arrivals = 0;
};

struct Transfer {
  std::vector<Piece> pieces;
  std::array<std::byte, 16> literal{};  ///< A fill pattern, or a value from registers.
  /// Not applied to a fill: only to pieces with a source, and to every piece of a reduction.
  Combine combine = nullptr;
  /// How many bytes `combine` reads beyond the size of a piece, because it packs them.
  std::uint8_t surplus = 0;
  bool reduces = false;  ///< `combine` updates the destination atomically.
  Proxy proxy = Proxy::kAsync;
  /// The generic address of the tensor map that it was described by, or 0.
  std::uint64_t descriptor = 0;

  // How it completes: in a commit group, or on an mbarrier.
  std::optional<GroupQueue> queue;
  std::optional<Signal> signal;
  /// The signal also waits for all that these lanes have issued to this queue so far.
  std::optional<GroupQueue> follows;
};

/// Starts `transfer` on behalf of `lanes`. A multicast is one transfer for each destination.
void issue(Warp& warp, const Op& op, LaneMask lanes, Transfer transfer);

/// Closes the open group of each lane in `lanes`.
void commit_group(Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue);

/// How far a wait needs its operations to have come.
enum class Completion : std::uint8_t { kSourceRead, kDestinationWritten };

/// Lands all of each lane's groups but the newest `allowed_pending`.
void wait_groups(Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
                 std::uint32_t allowed_pending, Completion completion);

}  // namespace gpusim
