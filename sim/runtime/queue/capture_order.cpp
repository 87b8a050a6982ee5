#include "sim/runtime/queue/capture_order.h"

#include <algorithm>

namespace gpusim {

CapturedPlace CaptureOrder::add(const check::Task& launch, const std::string& name) {
  CapturedPlace place{{.name = name,
                       .stream = launch.about.stream,
                       .device = launch.about.device,
                       .dependent = launch.start.tasks != launch.before.tasks}};
  for (const auto& entry : names_) {
    const auto latest =
        std::find_if(entry.second.rbegin(), entry.second.rend(), [&](const auto& one) {
          return launch.before.knows({entry.first, one.first});
        });
    if (latest != entry.second.rend()) place.follows.push_back(latest->second);
  }
  names_[launch.finish.chain][launch.finish.number] = name;
  return place;
}

}  // namespace gpusim
