#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace gpusim::test {

/// For a test that runs under `gpusim exec`. The arguments only have to travel as the driver's own
/// types would.
template <class... Arguments>
__attribute__((no_sanitize("undefined"))) void call_driver(const char* name,
                                                           Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  ASSERT_NE(function, nullptr) << name;
  ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
}

}  // namespace gpusim::test
