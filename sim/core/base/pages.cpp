#include "sim/core/base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <vector>

#include "sim/core/base/bytes.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) static_cast<void>(start)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) static_cast<void>(start)
#endif

namespace gpusim {

std::shared_ptr<void> map_zeroed(std::uint64_t size, bool is_sparse) {
  constexpr std::uint64_t kHugePage = 2 << 20;
  constexpr std::uint64_t kGuardBytes = 256;
  // Huge pages take most of the page faults out of filling a large buffer.
  const bool huge = size >= kHugePage && !is_sparse;
  const std::uint64_t length = size + kGuardBytes + (huge ? kHugePage : 0);
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  void* start = pages;
#ifdef MADV_HUGEPAGE
  if (huge) {
    std::size_t room = length;
    std::align(kHugePage, size, start, room);
    madvise(start, size, MADV_HUGEPAGE);
  }
#endif
  // ASan knows nothing of mapped memory, and would miss an overrun.
  void* const end = static_cast<char*>(start) + size;
  ASAN_POISON_MEMORY_REGION(end, kGuardBytes);
  return {start, [=](void*) {
            ASAN_UNPOISON_MEMORY_REGION(end, kGuardBytes);
            munmap(pages, length);
          }};
}

std::shared_ptr<void> zeroed_table(std::uint64_t size, bool is_sparse) {
  constexpr std::uint64_t kLargestOnHeap = 64 << 10;
  std::shared_ptr<void> table = size <= kLargestOnHeap
                                    ? std::shared_ptr<void>(std::calloc(size, 1), std::free)
                                    : map_zeroed(size, is_sparse);
  if (!table) throw std::bad_alloc();
  return table;
}

// They become private copies of one file. Each write then costs a fault, so small ones do not.
void fill_as_uninitialized(std::span<std::byte> pages) {
  constexpr std::size_t kFileBytes = 4 << 20;
  if (pages.size() > kLargestEagerFill) {
    const int file = memfd_create("gpusim filler", MFD_CLOEXEC);
    const std::vector filler(kFileBytes, std::byte{kUninitializedByte});
    const bool is_ready = write(file, filler.data(), kFileBytes) == kFileBytes;
    while (is_ready && pages.size() >= kFileBytes &&
           mmap(pages.data(), kFileBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file,
                0) != MAP_FAILED) {
      pages = pages.subspan(kFileBytes);
    }
    close(file);
  }
  std::ranges::fill(pages, std::byte{kUninitializedByte});
}

void expect_write([[maybe_unused]] std::span<const std::byte> bytes) {
#ifdef MADV_POPULATE_WRITE
  const std::size_t skipped = reinterpret_cast<std::uintptr_t>(bytes.data()) % getpagesize();
  madvise(const_cast<std::byte*>(bytes.data() - skipped), skipped + bytes.size(),
          MADV_POPULATE_WRITE);
#endif
}

}  // namespace gpusim
