// The memory of graphs' allocation nodes. Each node keeps one address for good, where there is
// memory only from a run of the node until the next free.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "sim/runtime/device/device.h"

namespace gpusim {

struct GraphAllocation {
  /// Notes a node that frees it. False if there may be none in that graph: either its own graph
  /// frees it, or others do, and each of them once.
  bool add_free(std::uint64_t graph);

  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  unsigned device = 0;
  std::uint64_t own_graph = 0;
  std::set<std::uint64_t> freeing_graphs;
};

class GraphMemory {
 public:
  /// The bytes that a GPU's driver would have set aside, in its large steps.
  struct Footprint {
    std::uint64_t now = 0;
    std::uint64_t most_used = 0;
    std::uint64_t most_reserved = 0;
  };

  /// Its addresses end where the device's own begin.
  static constexpr std::uint64_t kFirstAddress = kEndVirtual;

  explicit GraphMemory(Device& device) : device_(device) {}

  /// Null if no addresses are left.
  std::shared_ptr<GraphAllocation> reserve(std::string name, std::uint64_t size);
  /// The one that holds `address`, whether it has memory or not. May be null.
  std::shared_ptr<GraphAllocation> find(std::uint64_t address) const;
  /// Puts unwritten memory at its address.
  void provide(const GraphAllocation& allocation, GpuSet reachable_from);

  Footprint& footprint(unsigned device) { return footprints_[device]; }
  /// Shrinks the footprint to what is allocated.
  void trim(unsigned device) { footprints_[device].now = bytes_in_use(device); }

 private:
  std::uint64_t bytes_in_use(unsigned device) const;

  Device& device_;
  std::map<std::uint64_t, std::shared_ptr<GraphAllocation>> reserved_;
  std::uint64_t next_address_ = kFirstAddress;
  std::map<unsigned, Footprint> footprints_;
};

}  // namespace gpusim
