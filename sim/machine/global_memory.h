// The device's memory: allocations that come and go between launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace gpusim {

struct Allocation {
  std::string name;  ///< For reports, such as "buffer 'a'".
  std::uint64_t address = 0;
  std::span<std::byte> bytes;
  bool read_only = false;         ///< To kernels: parameters and constants.
  bool initialized = true;        ///< False if the bytes are only the filler for unwritten memory.
  std::shared_ptr<void> storage;  ///< Keeps `bytes` alive; a copy lets them outlive the device.
};

class GlobalMemory {
 public:
  /// Zeroed memory. Addresses depend only on the order of the calls, and lie gigabytes apart, so
  /// that an overrun never lands in a neighbour. Throws InputError if the host has no room.
  Allocation& allocate(std::string name, std::uint64_t size);
  void release(std::uint64_t address);

  /// The allocation that holds `address`, or null.
  const Allocation* find(std::uint64_t address) const;
  /// The allocation that a stray `address` was most likely meant for, or null.
  const Allocation* nearest(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, Allocation> allocations_;
  std::uint64_t next_address_ = std::uint64_t{0x2000} << 32;
};

}  // namespace gpusim
