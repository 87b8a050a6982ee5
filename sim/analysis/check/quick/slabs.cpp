#include "sim/analysis/check/quick/slabs.h"

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/base/pages.h"

namespace gpusim::check {
namespace {

constexpr std::size_t kFirstSlabBytes = 128 << 10;
constexpr std::size_t kSlabBytes = 4 << 20;
constexpr std::size_t kKeptSlabs = 16;

}  // namespace

std::byte* Slabs::take(std::size_t bytes) {
  bytes = round_up(bytes, 64);
  const std::lock_guard lock(mutex_);
  if (current_ < slabs_.size() && used_ + bytes > slabs_[current_].size) {
    ++current_;
    used_ = 0;
  }
  if (current_ == slabs_.size()) {
    const std::size_t size = slabs_.empty() ? kFirstSlabBytes : kSlabBytes;
    slabs_.push_back({zeroed_table(size, false), size});
  }
  used_ += bytes;
  return static_cast<std::byte*>(slabs_[current_].storage.get()) + used_ - bytes;
}

void Slabs::free_all() {
  slabs_.resize(std::min(slabs_.size(), kKeptSlabs));
  current_ = used_ = 0;
}

}  // namespace gpusim::check
