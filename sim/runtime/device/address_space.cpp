#include "sim/runtime/device/address_space.h"

#include <algorithm>
#include <iterator>

#include "sim/core/base/bytes.h"

namespace gpusim {
namespace {

/// Between reservations, so that an overrun does not land in a neighbour.
constexpr std::uint64_t kReservationGap = 16 * kGranule;

/// Whether `size` bytes from `offset` on are whole granules, and lie within `room`.
bool are_granules_in(std::uint64_t offset, std::uint64_t size, std::uint64_t room) {
  return size != 0 && (offset | size) % kGranule == 0 && offset <= room && size <= room - offset;
}

void add_team_mappings(std::vector<Mapping>& table, Mapping mapping,
                       const AddressSpace::Range& range) {
  mapping.size = kGranule;
  mapping.is_multicast = true;
  for (std::uint64_t done = 0; done < range.size; done += kGranule, mapping.address += kGranule) {
    for (const auto& [gpu, bindings] : range.backing->members) {
      const auto bound = bindings.find(range.offset + done);
      mapping.device = gpu;
      mapping.target =
          bound != bindings.end() ? bound->second.memory->address + bound->second.offset : 0;
      table.push_back(mapping);
    }
  }
}

}  // namespace

std::optional<std::uint64_t> AddressSpace::reserve(std::uint64_t size, std::uint64_t alignment,
                                                   std::uint64_t wish) {
  if (std::max(size, alignment) > kEndVirtual - kFirstVirtual) return std::nullopt;
  alignment = std::max(alignment, kGranule);
  const auto take = [&](std::uint64_t start) {
    if (!is_virtual(start) || size > kEndVirtual - start) return false;
    const auto after = reservations_.lower_bound(start + size);
    if (after != reservations_.begin() &&
        std::prev(after)->first + std::prev(after)->second > start)
      return false;
    reservations_[start] = size;
    next_address_ = std::max(next_address_, start + size + kReservationGap);
    return true;
  };
  if (wish % alignment == 0 && take(wish)) return wish;
  // Addresses are used again only when there are no fresh ones, so that stale pointers fault.
  std::vector<std::uint64_t> starts{next_address_, kFirstVirtual};
  for (const auto& [start, bytes] : reservations_) starts.push_back(start + bytes);
  for (const std::uint64_t start : starts) {
    if (take(round_up(start, alignment))) return round_up(start, alignment);
  }
  return std::nullopt;
}

bool AddressSpace::unreserve(std::uint64_t address, std::uint64_t size) {
  if (reservation_at(address) != std::pair(address, size) ||
      ranges_.lower_bound(address) != ranges_.lower_bound(address + size)) {
    return false;
  }
  reservations_.erase(address);
  return true;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> AddressSpace::reservation_at(
    std::uint64_t address) const {
  auto found = reservations_.upper_bound(address);
  if (found == reservations_.begin()) return std::nullopt;
  --found;
  if (address - found->first >= found->second) return std::nullopt;
  return *found;
}

bool AddressSpace::map(std::uint64_t address, Range range) {
  if (!are_granules_in(address, range.size, kEndVirtual) ||
      !are_granules_in(range.offset, range.size, range.backing->size)) {
    return false;
  }
  const std::uint64_t end = address + range.size;
  // It may go on into a neighbouring reservation.
  for (std::uint64_t at = address; at < end;) {
    const auto reservation = reservation_at(at);
    if (!reservation) return false;
    at = reservation->first + reservation->second;
  }
  if (range_at(address) != nullptr || ranges_.lower_bound(address) != ranges_.lower_bound(end))
    return false;
  ranges_[address] = std::move(range);
  publish();
  return true;
}

bool AddressSpace::is_whole_mappings(std::uint64_t address, std::uint64_t size) const {
  std::uint64_t found = 0;
  while (found < size && ranges_.contains(address + found))
    found += ranges_.at(address + found).size;
  return size != 0 && found == size;
}

bool AddressSpace::unmap(std::uint64_t address, std::uint64_t size) {
  const auto cuts = [&](std::uint64_t at) {
    return range_at(at) != nullptr && !ranges_.contains(at);
  };
  if (size == 0 || !reservation_at(address) || size > kEndVirtual - address || cuts(address) ||
      cuts(address + size))
    return false;
  ranges_.erase(ranges_.lower_bound(address), ranges_.lower_bound(address + size));
  publish();
  return true;
}

bool AddressSpace::set_rights(std::uint64_t address, std::uint64_t size, GpuSet changed,
                              GpuSet readers, GpuSet writers) {
  if (!is_whole_mappings(address, size)) return false;
  for (auto one = ranges_.find(address); one != ranges_.lower_bound(address + size); ++one) {
    one->second.readable_from = (one->second.readable_from & ~changed) | readers;
    one->second.writable_from = (one->second.writable_from & ~changed) | writers;
  }
  publish();
  return true;
}

bool AddressSpace::bind(Backing& team, std::uint64_t offset, std::uint64_t size,
                        const Backing::Binding& from) {
  const auto member = team.members.find(from.memory->device);
  if (member == team.members.end() || from.memory->is_multicast() ||
      !are_granules_in(offset, size, team.size) ||
      !are_granules_in(from.offset, size, from.memory->size) ||
      member->second.lower_bound(offset) != member->second.lower_bound(offset + size)) {
    return false;
  }
  for (std::uint64_t done = 0; done < size; done += kGranule)
    member->second[offset + done] = {from.memory, from.offset + done};
  publish();
  return true;
}

bool AddressSpace::unbind(Backing& team, unsigned gpu, std::uint64_t offset, std::uint64_t size) {
  const auto member = team.members.find(gpu);
  if (member == team.members.end() || !are_granules_in(offset, size, team.size)) return false;
  auto& bindings = member->second;
  bindings.erase(bindings.lower_bound(offset), bindings.lower_bound(offset + size));
  publish();
  return true;
}

const AddressSpace::Ranges::value_type* AddressSpace::range_at(std::uint64_t address) const {
  auto found = ranges_.upper_bound(address);
  if (found == ranges_.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size ? &*found : nullptr;
}

GpuSet AddressSpace::readers_of(std::uint64_t address, std::uint64_t size) const {
  GpuSet gpus = 0;
  for (auto one = ranges_.lower_bound(address); one != ranges_.end() && one->first - address < size;
       ++one) {
    gpus |= one->second.readable_from;
  }
  return gpus;
}

std::uint64_t AddressSpace::copyable_bytes(std::uint64_t address, bool writes) const {
  std::uint64_t end = address;
  while (const Ranges::value_type* found = range_at(end)) {
    const Range& range = found->second;
    if (range.backing->is_multicast() || (writes ? range.writable_from : range.readable_from) == 0)
      break;
    end = found->first + range.size;
  }
  return end - address;
}

void AddressSpace::publish() {
  std::vector<Mapping> table;
  for (const auto& [address, range] : ranges_) {
    const Backing& backing = *range.backing;
    const Mapping mapping{address,
                          range.size,
                          backing.address + range.offset,
                          range.readable_from,
                          range.writable_from,
                          backing.device};
    backing.is_multicast() ? add_team_mappings(table, mapping, range) : table.push_back(mapping);
  }
  device_.set_mappings(std::move(table));
}

}  // namespace gpusim
