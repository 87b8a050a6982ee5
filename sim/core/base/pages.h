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

constexpr std::size_t kLargestEagerFill = 256 << 20;

/// Fills what map_zeroed() gave with kUninitializedByte. Beyond kLargestEagerFill, pages cost
/// nothing until written.
void fill_as_uninitialized(std::span<std::byte> pages);
/// For bytes of such pages that will be read and then written. The read alone would cost another
/// fault, which makes the pages around them count as resident.
void expect_write(std::span<const std::byte> bytes);

}  // namespace gpusim
