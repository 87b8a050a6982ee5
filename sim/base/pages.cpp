#include "sim/base/pages.h"

#include <sys/mman.h>

namespace gpusim {

std::shared_ptr<void> map_zeroed(std::uint64_t size) {
  constexpr std::uint64_t kHugePage = 2 << 20;
  // Huge pages take most of the page faults out of filling a large buffer.
  const bool huge = size >= kHugePage;
  const std::uint64_t length = size + (huge ? kHugePage : 1);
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
  return {start, [pages, length](void*) { munmap(pages, length); }};
}

}  // namespace gpusim
