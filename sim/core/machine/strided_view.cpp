#include "sim/core/machine/strided_view.h"

#include <algorithm>

namespace gpusim {

StridedView::StridedView(std::uint64_t address, std::uint64_t element_bytes,
                         std::span<const std::uint64_t> shape,
                         std::span<const std::uint64_t> strides)
    : address_(address), run_bytes_(element_bytes), extent_(element_bytes) {
  if (std::ranges::count(shape, 0) != 0) {
    run_bytes_ = extent_ = 0;
    return;
  }
  decltype(axes_) given;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 && strides[i] != 0) given.push_back({shape[i], strides[i] * element_bytes});
  }
  std::ranges::sort(given, {}, &Axis::pitch);
  for (const Axis& axis : given) {
    const std::uint64_t inner = extent_;
    extent_ += (axis.count - 1) * axis.pitch;
    if (axis.pitch < inner || (axis.pitch == inner && axes_.empty())) {
      axes_.clear();
      run_bytes_ = extent_;
    } else if (!axes_.empty() && axis.pitch == axes_.back().count * axes_.back().pitch) {
      axes_.back().count *= axis.count;
    } else {
      axes_.push_back(axis);
    }
  }
}

bool StridedView::holds(std::uint64_t first, std::uint64_t end) const {
  if (!spans(first, end)) return false;
  while (first < end) {
    std::uint64_t offset = first - address_;
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
      if (offset / axis->pitch >= axis->count) return false;
      offset %= axis->pitch;
    }
    if (offset >= run_bytes_) return false;
    first += run_bytes_ - offset;  // The next line's first run may follow at once.
  }
  return true;
}

}  // namespace gpusim
