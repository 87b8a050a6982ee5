#include "sim/runtime/cuda/driver/jit_options.h"

#include <algorithm>
#include <cstdio>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

JitLog start_log(const JitOptions& options, int key) {
  void** buffer = options.find(key);
  void** size = options.find(key + 1);
  if (buffer == nullptr || size == nullptr) return {};
  const JitLog log{static_cast<char*>(*buffer), static_cast<unsigned>(address_of(*size)), size};
  log.write("");
  return log;
}

}  // namespace

void JitLog::write(const std::string& text) const {
  if (buffer == nullptr) return;
  std::snprintf(buffer, room, "%s", text.c_str());
  *length = pointer_to(std::min(room, text.size()));
}

void** JitOptions::find(int key) const {
  require(count == 0 || (keys != nullptr && values != nullptr));
  const int* found = std::find(keys, keys + count, key);
  return found == keys + count ? nullptr : &values[found - keys];
}

JitLog JitOptions::start_logs() const {
  start_log(*this, kJitInfoLog);
  return start_log(*this, kJitErrorLog);
}

}  // namespace gpusim::cuda
