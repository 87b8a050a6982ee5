#include "sim/analysis/check/quick/slabs.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/core/base/bytes.h"
#include "sim/core/base/pages.h"

namespace gpusim::check {
namespace {

// A small launch should not pay for a huge page.
constexpr std::size_t kSmallSlabs = 16;
constexpr std::size_t kSmallSlabBytes = 64 << 10;
constexpr std::size_t kSlabBytes = 2 << 20;
constexpr std::size_t kKeptSlabs = 48;

}  // namespace

std::uint64_t Slabs::new_generation() {
  static std::atomic<std::uint64_t> latest = 0;
  return ++latest;
}

std::span<std::byte> Slabs::take_slab() {
  const std::lock_guard lock(mutex_);
  const std::size_t size = taken_ < kSmallSlabs ? kSmallSlabBytes : kSlabBytes;
  if (taken_ == slabs_.size()) slabs_.push_back(zeroed_table(size, false));
  return {static_cast<std::byte*>(slabs_[taken_++].get()), size};
}

// Each thread has a slab of its own, or all would wait for the same page fault.
std::byte* Slabs::take(std::size_t bytes) {
  thread_local struct {
    std::uint64_t generation = 0;
    std::span<std::byte> rest;
  } own;
  bytes = round_up(bytes, sizeof(std::max_align_t));
  if (own.generation != generation_ || own.rest.size() < bytes) own = {generation_, take_slab()};
  return std::exchange(own.rest, own.rest.subspan(bytes)).data();
}

void Slabs::free_all() {
  slabs_.resize(std::min(slabs_.size(), std::max(taken_, kKeptSlabs)));
  taken_ = 0;
  generation_ = new_generation();
}

}  // namespace gpusim::check
