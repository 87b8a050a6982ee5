// A block's tensor memory: its cells, and which of its columns are allocated.
//
// The cells lie quarter by quarter, and in a quarter column by column. So a column of a quarter is
// like a register of a warp, and an accumulator is four runs of bytes.
//
// Each block has all 512 columns to itself, but one that a GPU could put beside another starts with
// the upper half. An allocation waits until its columns are free. A pair of blocks allocates and
// frees together, and whichever warp comes first waits for the other: a GPU may do that, so a
// kernel must not hang by it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "gpusim/layout/tensor_memory.h"
#include "sim/core/base/aligned_array.h"
#include "sim/core/machine/tensor_operation.h"

namespace gpusim {

class Block;

inline constexpr std::uint32_t kCellBytes = 4;
inline constexpr std::uint32_t kQuarterColumnBytes = kQuarterLanes * kCellBytes;
inline constexpr std::uint32_t kTensorMemoryBytes = kTensorLanes * kTensorColumns * kCellBytes;

constexpr std::uint32_t offset_of(TensorCell cell) {
  return (cell.lane / kQuarterLanes * kTensorColumns + cell.column) * kQuarterColumnBytes +
         cell.lane % kQuarterLanes * kCellBytes;
}

/// The cell at a generic address in tensor memory.
constexpr TensorCell cell_at(std::uint64_t generic) {
  const std::uint32_t offset = shared_offset(generic) - kTensorMemoryStart;
  const std::uint32_t row = offset / kQuarterColumnBytes;
  return {row / kTensorColumns * kQuarterLanes + offset / kCellBytes % kQuarterLanes,
          row % kTensorColumns};
}

/// The generic address of the first cell of block `rank`.
constexpr std::uint64_t tensor_memory_of(unsigned rank) {
  return kSharedWindow + shared_address(rank, kTensorMemoryStart);
}

class TensorMemory {
 public:
  static constexpr unsigned kUnitColumns = 32;

  explicit TensorMemory(Block& block) : block_(&block) {}
  void reset();

  /// Stops the run unless the columns are allocated. `what` is as in "the accumulator".
  void require(const Warp& warp, const Op& op, LaneMask lanes, std::string_view what,
               unsigned first_column, unsigned columns) const;
  /// Of a cell that require() has accepted.
  Place place(TensorCell cell) { return Place{cells_.data(), start_} + offset_of(cell); }
  /// Adds the cells of some `lanes` of a quarter.
  void add_spans(std::vector<TensorSpan>& spans, unsigned quarter, std::uint32_t lanes,
                 unsigned first_column, unsigned columns);

  /// Each holds the warp at `op` for as long as it takes. `slot` is the shared address that is to
  /// receive the columns' address.
  void allocate(Warp& warp, const Op& op, std::uint32_t columns, std::uint32_t slot);
  void free(Warp& warp, const Op& op, std::uint32_t address, std::uint32_t columns);
  void relinquish(const Warp& warp, const Op& op);
  void block_exited() const;

  /// Whether an allocation that is not yet freed has stored its columns' address there.
  bool is_slot(std::uint64_t address) const;
  bool holds(const Warp& warp) const;
  /// For reports on a warp that holds(): "waits for 256 columns of tensor memory, ...".
  std::string describe(const Warp& warp) const;

 private:
  struct Request {
    Warp* warp = nullptr;
    const Op* op = nullptr;
    bool frees = false;
    std::uint32_t columns = 0;
    std::uint32_t operand = 0;  ///< The slot, or the first column to free.
  };

  /// Of kUnitColumns.
  struct Unit {
    bool is_allocated = false;
    Request latest;  ///< What has allocated it, or freed it.
  };

  /// Null unless the kernel's blocks work in pairs.
  TensorMemory* peer() const;
  void check_order(const Warp& warp, const Op& op, std::uint32_t columns) const;
  std::optional<unsigned> find_room(std::uint32_t columns) const;
  void submit(const Request& request);
  bool serve_one();
  void perform(const Request& request, unsigned first, std::vector<TensorSpan>& spans);

  Block* block_;
  std::uint64_t start_ = 0;
  AlignedArray<std::byte> cells_;  // Empty until the first allocation.
  std::array<Unit, kTensorColumns / kUnitColumns> units_;
  std::vector<Request> requests_;
  Request last_allocation_;
  const Op* relinquished_at_ = nullptr;
};

/// The other block of a pair. Stops the run if there is none, or if it has exited.
Block& running_peer(const Warp& warp, const Op& op, LaneMask lanes);

}  // namespace gpusim
