// Keeps the order between a program's captured launches.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "sim/analysis/check/program/task.h"
#include "sim/runtime/device/capture.h"

namespace gpusim {

/// A trace cannot say that the host changes memory. So launches go into one trace only as far as
/// nothing else has done so: a *series*. It is saved if two of its launches may overlap.
class CaptureOrder {
 public:
  explicit CaptureOrder(const Device& device) : device_(device) {}

  /// For a launch that is starting, and that is saved alone in `folder`.
  CapturedPlace add(const check::Task& launch, const LoadedModule& module,
                    const LaunchConfig& config, const std::filesystem::path& folder);
  /// Call it when that launch has ended.
  void finished();

 private:
  struct Series {
    Capture capture;
    std::uint64_t module = 0;  // A digest of its text.
    std::set<std::string> names;
    check::Milestone last;
    bool overlaps = false;
    std::optional<std::uint64_t> digest;  // None while a launch is under way.
  };

  /// The latest of each chain that `past` knows to be over.
  std::vector<std::string> latest_in(const check::Past& past) const;
  bool continues_series(const LoadedModule& module) const;

  const Device& device_;
  std::map<check::Actor, std::map<check::Epoch, std::string>> names_;  // By milestone.
  std::optional<Series> series_;
  const LoadedModule* series_module_ = nullptr;
};

}  // namespace gpusim
