#include "sim/runtime/device/snapshot.h"

#include <algorithm>
#include <cstring>

#include "sim/runtime/device/repeat.h"

namespace gpusim {
namespace {

constexpr std::size_t kPageBytes = 64 << 10;
constexpr std::size_t kPagesInPattern = kLongestPattern / kPageBytes;

bool begins(const std::vector<std::byte>& whole, std::span<const std::byte> start) {
  return std::memcmp(whole.data(), start.data(), start.size()) == 0;
}

std::span<std::byte> page_of(std::span<std::byte> bytes, std::size_t number) {
  const std::span rest = bytes.subspan(number * kPageBytes);
  return rest.first(std::min(rest.size(), kPageBytes));
}

}  // namespace

Snapshot::Snapshot(std::span<std::byte> bytes) : bytes_(bytes) {
  for (std::size_t number = 0; number * kPageBytes < bytes.size(); ++number) {
    const std::span page = page_of(bytes, number);
    const bool repeats =
        number >= kPagesInPattern && begins(*pages_[number - kPagesInPattern], page);
    pages_.push_back(repeats ? pages_[number - kPagesInPattern]
                             : std::make_shared<std::vector<std::byte>>(page.begin(), page.end()));
  }
}

void Snapshot::restore() const {
  for (std::size_t number = 0; number < pages_.size(); ++number) {
    const std::span page = page_of(bytes_, number);
    if (!begins(*pages_[number], page))
      std::copy_n(pages_[number]->begin(), page.size(), page.begin());
  }
}

}  // namespace gpusim
