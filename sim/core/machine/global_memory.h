// The device's memory: allocations that come and go between launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/core/base/bytes.h"

namespace gpusim {

struct Allocation {
  std::string name;  ///< For reports, such as "buffer 'a'".
  std::uint64_t address = 0;
  std::span<std::byte> bytes;
  bool read_only = false;         ///< Kernels may not write it: parameters and constants.
  bool initialized = true;        ///< False if the bytes began as the filler for unwritten memory.
  std::shared_ptr<void> storage;  ///< Keeps `bytes` alive; a copy lets them outlive the device.

  /// What unwritten bytes hold, repeated. It shows which of them were written unseen.
  std::uint64_t filler = 0x0101'0101'0101'0101 * std::uint64_t{kUninitializedByte};

  unsigned device = 0;                 ///< The GPU that it lies on.
  std::uint32_t reachable_from = ~0U;  ///< A bit for each GPU whose kernels may touch it.

  std::uint64_t end() const { return address + bytes.size(); }
  /// The host reaches it at the same address as kernels do.
  bool is_mapped() const { return address == reinterpret_cast<std::uintptr_t>(bytes.data()); }
};

class GlobalMemory {
 public:
  /// Where allocate() takes its addresses from. Linux gives a process none of these.
  static constexpr std::uint64_t kFirstAddress = std::uint64_t{0x2000} << 32;
  static constexpr std::uint64_t kEndAddress = std::uint64_t{0x5000} << 32;

  GlobalMemory() = default;
  GlobalMemory(GlobalMemory&&) = default;
  GlobalMemory& operator=(GlobalMemory&&) = default;

  /// From now on, allocations may be larger than the host's memory, and a touch costs a small page.
  void commit_lazily() { commits_lazily_ = true; }
  /// Zeroed memory. Addresses depend only on the order of the calls, and lie far apart, so that an
  /// overrun does not land in a neighbour. Throws InputError if the host has no room.
  Allocation& allocate(std::string name, std::uint64_t size);
  /// The same, but at the address that the host has for it.
  Allocation& allocate_mapped(std::string name, std::uint64_t size);
  /// The same address as allocate() would give, for memory that the caller has.
  Allocation& adopt(Allocation allocation);
  /// Adds memory at an address of the caller's choice. It must overlap no allocation.
  Allocation& insert(Allocation allocation);
  void release(std::uint64_t address);
  /// The addresses of what `work` allocates. If it throws, they are released again.
  std::vector<std::uint64_t> allocate_together(const std::function<void()>& work);

  /// By address.
  const std::map<std::uint64_t, Allocation>& allocations() const { return allocations_; }
  /// The addresses of the mapped allocations.
  const std::set<std::uint64_t>& mapped() const { return mapped_; }
  /// The allocation that holds `address`, or null.
  const Allocation* find(std::uint64_t address) const {
    const Allocation* guess = guesses_[guess_for(address)];
    return guess != nullptr && address - guess->address < guess->bytes.size() ? guess
                                                                              : search(address);
  }
  /// Those that hold any of these bytes, lowest first.
  std::vector<const Allocation*> overlapping(std::uint64_t address, std::uint64_t size) const;
  /// The allocation that a stray `address` was most likely meant for, or null.
  const Allocation* nearest(std::uint64_t address) const;
  /// The name of a recently released allocation that held `address`, or null.
  const std::string* released_at(std::uint64_t address) const;

 private:
  struct Released {
    std::string name;
    std::uint64_t address;
    std::uint64_t size;
  };

  static constexpr std::size_t kGuesses = 4093;  // A prime, which spreads the windows.

  static std::size_t guess_for(std::uint64_t address) {
    return static_cast<std::uint32_t>(address >> 32) % kGuesses;
  }
  const Allocation* search(std::uint64_t address) const;
  std::uint64_t take_address(std::uint64_t size);

  std::map<std::uint64_t, Allocation> allocations_;
  /// The latest allocation that starts in those 4 GiB. Most have them to themselves.
  std::vector<const Allocation*> guesses_ = std::vector<const Allocation*>(kGuesses);
  std::set<std::uint64_t> mapped_;
  std::optional<std::vector<std::uint64_t>> together_;  ///< During allocate_together().
  std::deque<Released> released_;                       ///< The latest first.
  /// The low 32 bits start large, so that no pair of indices or sizes looks like a pointer.
  std::uint64_t next_address_ = kFirstAddress + 0x9E30'0000;
  std::uint64_t spacing_ = std::uint64_t{1} << 32;
  bool commits_lazily_ = false;
};

}  // namespace gpusim
