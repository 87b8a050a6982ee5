#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace gpusim {

/// Fresh pages, which are zero and cost nothing until touched. Null if the host has no room.
/// If `is_sparse`, a touch costs one small page.
std::shared_ptr<void> map_zeroed(std::uint64_t size, bool is_sparse = false);
/// The same, but a small one comes from the heap. Throws std::bad_alloc.
std::shared_ptr<void> zeroed_table(std::uint64_t size, bool is_sparse);

/// Fills what map_zeroed() gave with kUninitializedByte. Many pages cost nothing until written.
void fill_as_uninitialized(std::span<std::byte> pages);

}  // namespace gpusim
