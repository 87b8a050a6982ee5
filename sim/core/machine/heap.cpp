#include "sim/core/machine/heap.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/core/base/pages.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/observer.h"

namespace gpusim {
namespace {

/// malloc's alignment, and the unit in which blocks count against the limit.
constexpr std::uint64_t kHeapUnit = 16;
/// Between blocks, so that an overrun does not land in a neighbour.
constexpr std::uint64_t kHeapGap = 64 << 10;
/// What one launch's freed blocks may take of the host's memory beyond the limit, and what each
/// takes besides its bytes.
constexpr std::uint64_t kMostUnreleasedBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kBytesPerUnreleased = 512;

/// A GPU's allocator keeps a header before each block, so no block can fill the heap.
std::uint64_t charge_for(std::uint64_t size) {
  constexpr std::uint64_t kHeaderBytes = 32;
  return kHeaderBytes + round_up(size, kHeapUnit);
}

void set_reach(GlobalMemory& memory, std::uint64_t address, std::uint32_t gpus) {
  Allocation allocation = memory.allocations().at(address);
  allocation.reachable_from = gpus;
  memory.insert(std::move(allocation));
}

}  // namespace

std::uint64_t Heap::allocate(const Warp& warp, const Op& op, std::uint64_t size,
                             std::uint64_t alignment) {
  const unsigned gpu = warp.cluster().launch().config.device;
  Budget& budget = budgets_[gpu];
  budget.is_in_use = true;
  if (std::max(size, alignment) > budget.limit || charge_for(size) > budget.limit - budget.used)
    return 0;

  // The address is aligned no better than it has to be.
  alignment = std::max(alignment, kHeapUnit);
  const std::uint64_t taken =
      blocks_.empty() ? kFirstInHeap : blocks_.back().address + blocks_.back().size;
  const std::uint64_t address = round_up(taken + kHeapGap, 2 * alignment) + alignment;
  if (!is_in_heap(address + size + kHeapGap))
    warp.unsupported(op, fmt::format("a call of malloc after {} others", blocks_.size()));

  const std::shared_ptr<void> storage = zeroed_table(charge_for(size), false);
  const std::span bytes(static_cast<std::byte*>(storage.get()), size);
  fill_as_uninitialized(bytes);
  budget.used += charge_for(size);
  memory_->insert(
      {.name = name_of(blocks_.emplace_back(Block{address, size, gpu, site_of(warp, op)})),
       .address = address,
       .bytes = bytes,
       .initialized = false,
       .storage = storage,
       .device = gpu,
       .reachable_from = 1U << gpu});
  return address;
}

void Heap::free(const Warp& warp, const Op& op, unsigned lane, std::uint64_t address) {
  if (address == 0) return;
  const Block* found = block_near(address);
  if (found == nullptr || found->address != address || found->free_number != 0 ||
      found->gpu != warp.cluster().launch().config.device) {
    Finding fault{
        .kind = FindingKind::kOutOfBounds,
        .message = fmt::format("free of {}: malloc has not returned that address on this GPU",
                               describe_address(warp, address)),
        .kernel = warp.kernel().name,
        .sites = {warp.site(op, lane_bit(lane))}};
    explain(fault, "free", address);
    fault.help = "pass each pointer that a kernel's malloc has returned to free once, unchanged";
    throw Fault{std::move(fault)};
  }
  for (Observer* observer : warp.observers())
    observer->freeing(warp, op, lane, memory_->allocations().at(address));
  Block& block = blocks_[found - blocks_.data()];
  block.freed_at = site_of(warp, op);
  retire(block);
  if (unreleased_bytes_ > kMostUnreleasedBytes + budgets_[block.gpu].limit) {
    warp.unsupported(
        op, fmt::format("a launch that frees this much: {} blocks so far", unreleased_.size()));
  }
}

void Heap::retire(Block& block) {
  block.free_number = ++frees_;
  budgets_[block.gpu].used -= charge_for(block.size);
  set_reach(*memory_, block.address, 0);
  unreleased_.push_back(block.address);
  unreleased_bytes_ += block.size + kBytesPerUnreleased;
}

void Heap::reset(unsigned gpu) {
  for (Block& block : blocks_) {
    if (block.gpu == gpu && block.free_number == 0) retire(block);
  }
  budgets_.erase(gpu);
}

std::vector<std::uint64_t> Heap::take_freed() {
  unreleased_bytes_ = 0;
  return std::exchange(unreleased_, {});
}

Heap Heap::as_at(Moment moment, GlobalMemory& copy) const {
  Heap earlier(copy);
  earlier.frees_ = moment.frees;
  for (const auto& [gpu, budget] : budgets_) earlier.set_limit(gpu, budget.limit);
  earlier.blocks_.assign(blocks_.begin(), blocks_.begin() + moment.blocks);
  for (const Block& block : std::span(blocks_).subspan(moment.blocks)) copy.release(block.address);
  for (Block& block : earlier.blocks_) {
    if (block.free_number > moment.frees && copy.allocations().contains(block.address)) {
      block.free_number = 0;
      set_reach(copy, block.address, 1U << block.gpu);
    }
    if (block.free_number == 0) earlier.budgets_[block.gpu].used += charge_for(block.size);
  }
  return earlier;
}

void Heap::explain(Finding& fault, const std::string& action, std::uint64_t address) const {
  const Block* block = block_near(address);
  if (block == nullptr) return;
  if (block->free_number != 0) {
    fault.message =
        fmt::format("{} at byte {} of {}: it has been freed", action,
                    static_cast<std::int64_t>(address - block->address), name_of(*block));
    fault.help = "free the block after its last use, and order the two";
    if (block->freed_at != nullptr)
      fault.sites.emplace_back(*block->freed_at).label = "it was freed here";
  }
  fault.sites.emplace_back(*block->made_at).label = "it was allocated here";
}

const Heap::Block* Heap::block_near(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(blocks_, address + kHeapGap / 2, {}, &Block::address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = *std::prev(after);
  return address < block.address + block.size + kHeapGap / 2 ? &block : nullptr;
}

std::string Heap::name_of(const Block& block) const {
  return fmt::format("heap block {}", &block - blocks_.data() + 1);
}

// A block outlives its launch, and may outlive the module. Keeping the thread too would take a Site
// for each block.
const Site* Heap::site_of(const Warp& warp, const Op& op) {
  const Kernel& kernel = warp.kernel();
  const auto [entry, is_new] = sites_.try_emplace({kernel.module, kernel.origin_of(op).line});
  if (is_new) entry->second = kernel.site(kernel.pc_of(op), {0, 0, 0}, Site::kNoWarp, 0, "");
  return &entry->second;
}

}  // namespace gpusim
