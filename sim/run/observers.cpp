#include "sim/run/observers.h"

namespace gpusim {

Observers::Observers(const RunOptions& options) {
  if (options.log != nullptr) {
    throw UnsupportedError("this build has no operation log");
  }
}

std::vector<Observer*> Observers::all() const {
  std::vector<Observer*> all;
  all.reserve(observers_.size());
  for (const std::shared_ptr<Observer>& observer : observers_) all.push_back(observer.get());
  return all;
}

std::string_view Observers::coverage() const {
  return "only faults that stop a run were looked for, not races, missing waits or missing fences";
}

}  // namespace gpusim
