#pragma once

#include <cstdint>
#include <memory>

namespace gpusim {

/// Fresh pages, which are zero and cost nothing until touched. Null if the host has no room.
std::shared_ptr<void> map_zeroed(std::uint64_t size);

}  // namespace gpusim
