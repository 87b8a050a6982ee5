// The bytes of a tensor's elements.
//
//   shape (4, 128), strides (256, 2), elements of 4 bytes
//   -> runs of 4 bytes, 512 of them 8 bytes apart, since the rows continue each other
//
// The bytes between two runs are the view's *holes*.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>

namespace gpusim {

class StridedView {
 public:
  struct Axis {
    std::uint64_t count = 1;
    std::uint64_t pitch = 0;  ///< In bytes.
  };

  /// `strides` count elements. Axes that interleave or overlap are taken to leave no holes.
  StridedView(std::uint64_t address, std::uint64_t element_bytes,
              std::span<const std::uint64_t> shape, std::span<const std::uint64_t> strides);

  std::uint64_t address() const { return address_; }
  /// From the first byte to the last, with the holes.
  std::uint64_t extent() const { return extent_; }
  std::uint64_t run_bytes() const { return run_bytes_; }
  bool has_holes() const { return !axes_.empty(); }

  /// Whether the bytes from `first` up to `end` lie within the extent.
  bool spans(std::uint64_t first, std::uint64_t end) const {
    return first >= address_ && end <= address_ + extent_;
  }
  /// Whether they are all bytes of elements.
  bool holds(std::uint64_t first, std::uint64_t end) const;

  /// Calls `visit(address, axis)` for each line of evenly spaced runs, in ascending order.
  template <class Visit>
  void each_line(Visit visit) const {
    if (extent_ != 0) each_line(visit, address_, axes_.size());
  }
  /// Calls `visit(address)` for each run.
  template <class Visit>
  void each_run(Visit visit) const {
    each_line([&](std::uint64_t address, Axis axis) {
      for (std::uint64_t i = 0; i < axis.count; ++i) visit(address + i * axis.pitch);
    });
  }

 private:
  template <class Visit>
  void each_line(Visit& visit, std::uint64_t address, std::size_t rank) const {
    if (rank <= 1) return visit(address, rank == 1 ? axes_[0] : Axis{});
    for (std::uint64_t i = 0; i < axes_[rank - 1].count; ++i)
      each_line(visit, address + i * axes_[rank - 1].pitch, rank - 1);
  }

  std::uint64_t address_;
  std::uint64_t run_bytes_;
  std::uint64_t extent_;
  boost::container::small_vector<Axis, 4> axes_;  // The least pitch first.
};

}  // namespace gpusim
