// A vendor's library, loaded at run time so that building needs neither CUDA nor ROCm.
#pragma once

#include <string>

#include "sim/runtime/cuda/abi.h"

namespace gpusim::hwcheck {

// HIP copied CUDA's numbers and layouts, so these serve both.
using gpusim::cuda::Handle;
using gpusim::cuda::LaunchAttribute;
using gpusim::cuda::LaunchSettings;
using gpusim::cuda::pointer_to;
using gpusim::cuda::Result;

/// ROCm 7.1's headers do not name this attribute, but Triton passes it.
LaunchAttribute cluster_attribute(Dim3 extent);

template <class Signature>
struct Function {
  using Type = Signature;
  const char* name;
};

/// The library stays loaded, since it has threads of its own.
class GpuLibrary {
 public:
  virtual ~GpuLibrary() = default;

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

  /// Throws GpuError, saying that `what` failed, unless `result` is success.
  void check(Result result, const std::string& what) const;

 protected:
  /// `library` is from dlopen, and messages call it `title`.
  GpuLibrary(void* library, const char* title) : library_(library), title_(title) {}

  std::string name_of(Result result) const;
  void* require(const char* name) const;

 private:
  /// Null if the library has no name for it.
  virtual const char* error_name(Result result) const = 0;
  void* find(const char* name) const;

  void* library_;
  const char* title_;
};

}  // namespace gpusim::hwcheck
