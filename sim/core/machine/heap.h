// The blocks that kernels take with malloc and give back with free.
//
// Each block is an allocation of its own, so the checks treat it like any other: it has bounds, and
// starts unwritten. No address is given out twice, so every use after a free faults. A kernel that
// calls either function runs on one host thread, which makes the addresses repeat.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/address.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim {

class Warp;
struct Op;

/// The low 32 bits start large, so that no pair of indices or sizes looks like a pointer.
inline constexpr std::uint64_t kFirstInHeap = std::uint64_t{0x0900} << 32 | 0x9E30'0000;
inline constexpr std::uint64_t kEndOfHeap = kSharedWindow;
inline constexpr std::uint64_t kDefaultHeapBytes = 8 << 20;

constexpr bool is_in_heap(std::uint64_t address) {
  return address - kFirstInHeap < kEndOfHeap - kFirstInHeap;
}

/// Those of all GPUs.
class Heap {
 public:
  /// How many calls there have been.
  struct Moment {
    std::uint64_t blocks = 0;
    std::uint64_t frees = 0;
    bool operator==(const Moment&) const = default;
  };

  explicit Heap(GlobalMemory& memory) : memory_(&memory) {}

  void set_limit(unsigned gpu, std::uint64_t bytes) { budgets_[gpu].limit = bytes; }
  /// Whether a kernel has called malloc there.
  bool is_in_use(unsigned gpu) { return budgets_[gpu].is_in_use; }
  /// Frees the GPU's blocks, and gives it the default limit.
  void reset(unsigned gpu);

  /// Returns 0 if the limit leaves no room.
  std::uint64_t allocate(const Warp& warp, const Op& op, std::uint64_t size,
                         std::uint64_t alignment);
  /// Throws Fault unless `address` is 0, or starts a live block.
  void free(const Warp& warp, const Op& op, unsigned lane, std::uint64_t address);
  /// A freed block stays in memory, out of every GPU's reach, since the checks of its launch refer
  /// to it. These are the addresses that the owner of the memory has yet to release.
  std::vector<std::uint64_t> take_freed();

  Moment now() const { return {blocks_.size(), frees_}; }
  /// The heap as it was, for a replay in `copy`, whose blocks are put back to that moment too.
  Heap as_at(Moment moment, GlobalMemory& copy) const;

  /// Completes the finding for a refused `action`, as in "read of 4 bytes", if `address` lies in or
  /// near a block.
  void explain(Finding& fault, const std::string& action, std::uint64_t address) const;

 private:
  struct Budget {
    std::uint64_t limit = kDefaultHeapBytes;
    std::uint64_t used = 0;
    bool is_in_use = false;
  };

  struct Block {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    unsigned gpu = 0;
    const Site* made_at = nullptr;
    const Site* freed_at = nullptr;  ///< Null if a reset has freed it.
    std::uint64_t free_number = 0;   ///< From 1 on; 0 while it lives.
  };

  const Block* block_near(std::uint64_t address) const;
  std::string name_of(const Block& block) const;
  const Site* site_of(const Warp& warp, const Op& op);
  void retire(Block& block);

  GlobalMemory* memory_;
  std::map<unsigned, Budget> budgets_;
  std::vector<Block> blocks_;  // All that there have been, lowest first.
  std::uint64_t frees_ = 0;
  std::vector<std::uint64_t> unreleased_;
  std::uint64_t unreleased_bytes_ = 0;
  std::map<std::pair<std::string, int>, Site> sites_;  // By module and line.
};

}  // namespace gpusim
