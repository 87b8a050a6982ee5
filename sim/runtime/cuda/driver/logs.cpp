// The driver's log of errors, which stays empty: gpusim's own notes say why a call was refused.
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {

extern "C" {

Result cuLogsRegisterCallback(void* callback, void* /*data*/, Handle* registration) {
  offer(registration, callback);
  return callback != nullptr ? kSuccess : kInvalidValue;
}

Result cuLogsUnregisterCallback(Handle registration) {
  return registration != nullptr ? kSuccess : kInvalidValue;
}

Result cuLogsCurrent(unsigned* position, unsigned /*flags*/) {
  return at_any_time([&](Driver&) { given(position) = 0; });
}

Result cuLogsDumpToMemory(unsigned* /*position*/, char* text, std::size_t* size,
                          unsigned /*flags*/) {
  return at_any_time([&](Driver&) {
    if (std::exchange(given(size), 0) != 0) given(text) = '\0';
  });
}
}

}  // namespace gpusim::cuda
