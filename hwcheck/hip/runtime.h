// libamdhip64, loaded at run time.
#pragma once

#include <string>

#include "hwcheck/hip/api.h"

namespace gpusim::hwcheck::hip {

class Runtime {
 public:
  /// Throws NoGpu. The library stays loaded, since it has threads of its own.
  Runtime();

  template <class Signature>
  bool has(Function<Signature> function) const {
    return find(function.name) != nullptr;
  }

  template <class Signature, class... Arguments>
  auto try_call(Function<Signature> function, Arguments... arguments) const {
    return reinterpret_cast<Signature*>(require(function.name))(arguments...);
  }

  template <class Signature, class... Arguments>
  void call(Function<Signature> function, Arguments... arguments) const {
    check(try_call(function, arguments...), function.name);
  }

  /// Throws GpuError, saying that `what` failed, unless `status` is success.
  void check(Status status, const std::string& what) const;

 private:
  std::string name_of(Status status) const;
  void* find(const char* name) const;
  void* require(const char* name) const;

  void* library_;
};

}  // namespace gpusim::hwcheck::hip
