#include "hwcheck/families/hazards.h"

#include <algorithm>

#include "hwcheck/families/sync.h"

namespace gpusim::hwcheck {
namespace {

bool meet(const std::set<unsigned>& one, const std::set<unsigned>& other) {
  return std::any_of(one.begin(), one.end(), [&](unsigned slot) { return other.contains(slot); });
}

}  // namespace

bool Hazards::Use::conflicts_with(const Use& other) const {
  return meet(writes, other.writes) || meet(writes, other.reads) || meet(reads, other.writes);
}

std::string Hazards::prepare(const Use& use, std::function<std::string()> wait) {
  std::string code;
  std::vector<InFlight> still_in_flight;
  for (InFlight& earlier : in_flight_) {
    if (earlier.use.conflicts_with(use)) {
      code += earlier.wait() + '\n';
      note(earlier.use);
    } else {
      still_in_flight.push_back(std::move(earlier));
    }
  }
  in_flight_ = std::move(still_in_flight);
  if (since_barrier_.conflicts_with(use)) code += barrier();
  if (wait) {
    in_flight_.push_back({use, std::move(wait)});
  } else {
    note(use);
  }
  return code;
}

std::string Hazards::finish() {
  std::string code;
  for (const InFlight& earlier : std::exchange(in_flight_, {})) code += earlier.wait() + '\n';
  return code + barrier();
}

void Hazards::note(const Use& use) {
  since_barrier_.reads.insert(use.reads.begin(), use.reads.end());
  since_barrier_.writes.insert(use.writes.begin(), use.writes.end());
}

std::string Hazards::barrier() {
  since_barrier_ = {};
  return fmt::format("fence.proxy.async; {}\n", barrier_code(blocks_));
}

}  // namespace gpusim::hwcheck
