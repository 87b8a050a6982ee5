#include "sim/core/machine/page_table.h"

#include <algorithm>
#include <memory>

namespace gpusim {
namespace {

constexpr std::uint64_t kPageTableAddress = std::uint64_t{0x1380} << 32;

}  // namespace

void set_page_table(GlobalMemory& memory, std::vector<Mapping> mappings) {
  const auto table = std::make_shared<std::vector<Mapping>>(std::move(mappings));
  memory.insert({.name = "the page table",
                 .address = kPageTableAddress,
                 .bytes = std::as_writable_bytes(std::span(*table)),
                 .read_only = true,
                 .storage = table,
                 .reachable_from = 0});
}

std::span<const Mapping> mappings_at(const GlobalMemory& memory, std::uint64_t address) {
  const Allocation* holder = is_virtual(address) ? memory.find(kPageTableAddress) : nullptr;
  if (holder == nullptr) return {};
  const auto& table = *static_cast<const std::vector<Mapping>*>(holder->storage.get());
  const auto first = std::ranges::partition_point(
      table, [&](const Mapping& one) { return one.address + one.size <= address; });
  return {first, std::find_if(first, table.end(),
                              [&](const Mapping& one) { return one.address > address; })};
}

Translation translate(const GlobalMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  const std::span<const Mapping> found = mappings_at(memory, address);
  if (found.empty() || found[0].is_multicast) return {address, bytes};
  return {found[0].target_of(address), std::min(bytes, found[0].room_at(address))};
}

}  // namespace gpusim
