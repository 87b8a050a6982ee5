// Memory for the small objects that clocks are made of. Nearly every synchronisation makes a few
// and drops as many, so each host thread keeps the blocks that it frees for its next use, and
// counts references without atomic instructions.
#pragma once

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpusim::check {

void* take_block(std::size_t bytes);
/// Any thread may give a block back.
void give_block(void* block, std::size_t bytes) noexcept;

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class Other>
  explicit BlockAllocator(const BlockAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { give_block(block, count * sizeof(T)); }
  friend bool operator==(const BlockAllocator&, const BlockAllocator&) = default;
};

template <class T>
using BlockVector = std::vector<T, BlockAllocator<T>>;

/// The base of an object that boost::intrusive_ptr owns. All its owners must belong to one checker,
/// unless it has been shared.
template <class Derived>
class Counted {
 public:
  Counted() = default;
  Counted(const Counted& /*other*/) {}
  Counted& operator=(const Counted&) = delete;

  static void* operator new(std::size_t bytes) { return take_block(bytes); }
  static void operator delete(void* block) { give_block(block, sizeof(Derived)); }
  static void destroy(const Derived* object) { delete object; }

  /// Whether the one owner may change the object.
  bool is_unique() const { return owners_.load(std::memory_order_relaxed) == 1; }
  /// Lets other host threads own the object too. It must never change again.
  void share() const {
    const std::uint32_t owners = owners_.load(std::memory_order_relaxed);
    if (owners < kShared) owners_.store(owners | kShared, std::memory_order_relaxed);
  }

  void add_owner() const {
    const std::uint32_t owners = owners_.load(std::memory_order_relaxed);
    if (owners >= kShared) [[unlikely]]
      return void(owners_.fetch_add(1, std::memory_order_relaxed));
    owners_.store(owners + 1, std::memory_order_relaxed);
  }
  /// Returns whether that was the last.
  bool remove_owner() const {
    const std::uint32_t owners = owners_.load(std::memory_order_relaxed);
    if (owners >= kShared) [[unlikely]]
      return owners_.fetch_sub(1, std::memory_order_acq_rel) == kShared + 1;
    owners_.store(owners - 1, std::memory_order_relaxed);
    return owners == 1;
  }

  friend void intrusive_ptr_add_ref(const Counted* object) { object->add_owner(); }
  friend void intrusive_ptr_release(const Counted* object) {
    if (object->remove_owner()) object->destroy_derived();
  }

 private:
  static constexpr std::uint32_t kShared = 1U << 31;

  // Out of line, since it would be inlined wherever a pointer goes out of scope.
  [[gnu::noinline]] void destroy_derived() const {
    Derived::destroy(static_cast<const Derived*>(this));
  }

  mutable std::atomic<std::uint32_t> owners_ = 0;
};

/// What `pointer` points to, for a change. It is copied first if it has other owners, and made if
/// there is none.
template <class T>
T& writable(boost::intrusive_ptr<const T>& pointer) {
  if (!pointer || !pointer->is_unique()) pointer = pointer ? new T(*pointer) : new T();
  return const_cast<T&>(*pointer);
}

}  // namespace gpusim::check
