#include "hwcheck/fuzz/dice.h"

namespace gpusim::hwcheck {

std::uint64_t Dice::below(std::uint64_t bound) {
  const std::uint64_t scripted = tape_.size() < script_.size() ? script_[tape_.size()] : 0;
  return tape_.emplace_back((random_ ? random_->next() : scripted) % bound);
}

std::int64_t Dice::between(std::int64_t low, std::int64_t high) {
  // One choice, whatever comes of it, keeps the rest of a tape in place while it shrinks.
  const std::uint64_t count = high - low + 1;
  const std::uint64_t choice = below(6 * count);
  if (choice >= 4 * count) return choice >= 5 * count ? high : low;
  return low + static_cast<std::int64_t>(choice % count);
}

}  // namespace gpusim::hwcheck
