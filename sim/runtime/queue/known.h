#pragma once

#include <unordered_set>

namespace gpusim {

/// A base for objects that a program knows by their addresses, but that other objects own. The lock
/// of the queue's owner guards the list.
template <class T>
class Known {
 public:
  Known(const Known&) = delete;
  Known& operator=(const Known&) = delete;

  /// Null unless such an object lies at `address`.
  static T* find(void* address) {
    return all().contains(address) ? static_cast<T*>(address) : nullptr;
  }

 protected:
  explicit Known(const T* self) : self_(self) { all().insert(self_); }
  ~Known() { all().erase(self_); }

 private:
  /// Never destroyed, because the program's own destructors may still call.
  static std::unordered_set<const void*>& all() {
    static auto* const addresses = new std::unordered_set<const void*>;
    return *addresses;
  }

  const void* self_;
};

}  // namespace gpusim
