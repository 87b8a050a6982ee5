#include "sim/analysis/check/order/counted.h"

#include <array>
#include <new>
#include <utility>

namespace gpusim::check {
namespace {

// ASan finds a use after free only if the block really is freed.
#ifdef __SANITIZE_ADDRESS__
constexpr std::uint32_t kBlocksKept = 0;
#else
constexpr std::uint32_t kBlocksKept = 1024;
#endif
constexpr std::size_t kSizeStep = 8;
constexpr std::size_t kLargestKept = 1024;

/// A list of free blocks of one size.
struct Shelf {
  struct Free {
    Free* next;
  };

  Free* first = nullptr;
  std::uint32_t room = 0;
};

// These have no destructors, so that a use costs no test for their construction.
thread_local std::array<Shelf, kLargestKept / kSizeStep + 1> shelves;
thread_local bool has_opened_shelves = false;

/// The shelves have room for as long as this lives, which is until its thread ends.
struct ShelfKeeper {
  ShelfKeeper() {
    for (Shelf& shelf : shelves) shelf.room = kBlocksKept;
  }
  ~ShelfKeeper() {
    for (Shelf& shelf : shelves) {
      while (shelf.first != nullptr) operator delete(std::exchange(shelf.first, shelf.first->next));
      shelf.room = 0;
    }
  }
};

std::size_t steps_in(std::size_t bytes) { return (bytes + kSizeStep - 1) / kSizeStep; }

[[gnu::noinline]] void* new_block(std::size_t bytes) {
  if (!std::exchange(has_opened_shelves, true)) {
    thread_local const ShelfKeeper keeper;
  }
  return operator new(steps_in(bytes) * kSizeStep);
}

}  // namespace

void* take_block(std::size_t bytes) {
  if (bytes > kLargestKept) return operator new(bytes);
  Shelf& shelf = shelves[steps_in(bytes)];
  if (shelf.first == nullptr) return new_block(bytes);
  ++shelf.room;
  return std::exchange(shelf.first, shelf.first->next);
}

void give_block(void* block, std::size_t bytes) noexcept {
  if (bytes > kLargestKept) return operator delete(block);
  Shelf& shelf = shelves[steps_in(bytes)];
  if (shelf.room == 0) return operator delete(block);
  --shelf.room;
  shelf.first = new (block) Shelf::Free{shelf.first};
}

}  // namespace gpusim::check
