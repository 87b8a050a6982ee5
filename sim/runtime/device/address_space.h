// Virtual memory that a program manages itself: reserved addresses, and what is mapped to them.
//
//   const std::uint64_t address = *space.reserve(size, 0, 0);
//   space.map(address, {size, 0, backing});
//   space.set_rights(address, size, gpu_bit(0), gpu_bit(0), gpu_bit(0));
//
// Each change goes to the device's page table at once. A function returns false, and changes
// nothing, if its arguments do not fit what is there.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sim/runtime/device/device.h"

namespace gpusim {

/// Memory is created, mapped and bound in multiples of this.
inline constexpr std::uint64_t kGranule = 2 << 20;

/// What can be mapped: an allocation, or a multicast object.
struct Backing {
  struct Binding {
    std::shared_ptr<Backing> memory;
    std::uint64_t offset = 0;
  };

  std::uint64_t size = 0;
  std::uint64_t address = 0;  ///< Of the allocation.
  unsigned device = 0;

  unsigned team_size = 0;  ///< Not 0 for a multicast object.
  /// For each GPU that has joined, what it has bound, by each granule's offset.
  std::map<unsigned, std::map<std::uint64_t, Binding>> members;

  bool is_multicast() const { return team_size != 0; }
};

class AddressSpace {
 public:
  struct Range {
    std::uint64_t size = 0;
    std::uint64_t offset = 0;  ///< Within `backing`.
    std::shared_ptr<Backing> backing;
    GpuSet readable_from = 0;
    GpuSet writable_from = 0;
  };
  using Ranges = std::map<std::uint64_t, Range>;

  explicit AddressSpace(Device& device) : device_(device) {}

  /// At `wish`, if that is free. Nothing if the addresses have run out.
  std::optional<std::uint64_t> reserve(std::uint64_t size, std::uint64_t alignment,
                                       std::uint64_t wish);
  /// It must be a whole reservation, with nothing mapped.
  bool unreserve(std::uint64_t address, std::uint64_t size);
  /// The start and the size of the reservation that holds `address`.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> reservation_at(
      std::uint64_t address) const;

  /// No GPU has access at first.
  bool map(std::uint64_t address, Range range);
  /// The range must start in a reservation, and cut no mapping. It may have gaps.
  bool unmap(std::uint64_t address, std::uint64_t size);
  /// Of the GPUs in `changed`, those in the other two sets get the right, and the rest lose it.
  /// It takes whole mappings with no gap between them.
  bool set_rights(std::uint64_t address, std::uint64_t size, GpuSet changed, GpuSet readers,
                  GpuSet writers);

  // For the multicast object `team`. Binding replaces nothing.
  bool bind(Backing& team, std::uint64_t offset, std::uint64_t size, const Backing::Binding& from);
  bool unbind(Backing& team, unsigned gpu, std::uint64_t offset, std::uint64_t size);

  /// The mapping that holds `address`, with its start, or null.
  const Ranges::value_type* range_at(std::uint64_t address) const;
  /// The GPUs that may read any part of the range.
  GpuSet readers_of(std::uint64_t address, std::uint64_t size) const;
  /// How many bytes from `address` on a copy may read, or write.
  std::uint64_t copyable_bytes(std::uint64_t address, bool writes) const;

 private:
  bool is_whole_mappings(std::uint64_t address, std::uint64_t size) const;
  void publish();

  Device& device_;
  std::map<std::uint64_t, std::uint64_t> reservations_;  // Their sizes.
  Ranges ranges_;
  std::uint64_t next_address_ = kFirstVirtual;
};

}  // namespace gpusim
