#include "sim/tools/run/run_launches.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/formats/trace/validate.h"
#include "sim/runtime/queue/queue.h"

namespace gpusim {
namespace {

Stream stream_for(const LaunchPlace& place) {
  std::string name =
      place.stream.empty() ? "the default stream" : fmt::format("stream '{}'", place.stream);
  if (place.device != 0) name += fmt::format(" of device {}", place.device);
  return {.name = std::move(name), .device = place.device};
}

}  // namespace

bool run_launches(const Trace& trace, std::span<const PreparedLaunch> prepared, Device& device,
                  Launches& launches) {
  if (!launches_may_overlap(trace)) {
    return std::ranges::all_of(prepared, [&](const PreparedLaunch& launch) {
      return launches.run(*launch.kernel, launch.config);
    });
  }
  device.ledger().has_streams = true;
  bool has_faulted = false;
  std::map<std::pair<unsigned, std::string>, Stream> streams;
  std::map<std::string, TaskPtr> named;
  Queue queue(device, {.lock = [] {}, .unlock = [] {}}, true);
  for (std::size_t i = 0; i < prepared.size(); ++i) {
    const PreparedLaunch& launch = prepared[i];
    const LaunchPlace& place = trace.launches[i].place;
    Job job{.about = {TaskKind::kLaunch, launch.kernel}, .may_pause = launch.kernel->may_wait()};
    job.run = [&](const TaskPtr& task) {
      if (launches.run(*launch.kernel, launch.config, queue.launch_task(task))) return;
      has_faulted = true;
      for (const Launch& each : trace.launches) queue.set_abandoned(each.place.device, true);
    };
    std::vector<Dependency> after;
    for (const std::string& name : place.after) after.push_back({named.at(name)});
    Stream& stream =
        streams.try_emplace({place.device, place.stream}, stream_for(place)).first->second;
    named[place.name] = queue.submit(stream, std::move(job), std::move(after), place.dependent);
  }
  queue.drain();
  return !has_faulted;
}

}  // namespace gpusim
