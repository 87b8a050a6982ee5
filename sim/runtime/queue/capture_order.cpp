#include "sim/runtime/queue/capture_order.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/base/digest.h"

namespace gpusim {
namespace {

constexpr std::size_t kLongestSeries = 64;
constexpr std::uint64_t kLargestSeries = 256 << 20;

std::uint64_t digest_of(const LoadedModule& module) {
  return digest_bytes(std::as_bytes(std::span(module.text)), 0);
}

}  // namespace

std::vector<std::string> CaptureOrder::latest_in(const check::Past& past) const {
  std::vector<std::string> found;
  for (const auto& entry : names_) {
    const auto latest =
        std::find_if(entry.second.rbegin(), entry.second.rend(), [&](const auto& one) {
          return past.knows({entry.first, one.first});
        });
    if (latest != entry.second.rend()) found.push_back(latest->second);
  }
  return found;
}

// A module may have been unloaded, and another loaded in its place.
bool CaptureOrder::continues_series(const LoadedModule& module) const {
  if (!series_ || &module != series_module_ || digest_of(module) != series_->module) return false;
  const Capture& capture = series_->capture;
  return series_->names.size() < kLongestSeries && capture.bytes() < kLargestSeries &&
         (!series_->digest || series_->digest == capture.digest());
}

CapturedPlace CaptureOrder::add(const check::Task& launch, const LoadedModule& module,
                                const LaunchConfig& config, const std::filesystem::path& folder) {
  const CapturedPlace alone{{.name = folder.filename(),
                             .stream = launch.about.stream,
                             .device = launch.about.device,
                             .dependent = launch.start.tasks != launch.before.tasks},
                            latest_in(launch.before)};
  if (continues_series(module)) {
    series_->overlaps |= !launch.start.knows(series_->last);
  } else {
    series_.emplace(Series{{device_, module, folder / "series"}, digest_of(module)});
    series_module_ = &module;
  }
  LaunchPlace place = alone.own;
  // A graph's nodes are in no one stream.
  if (launch.about.is_node) place.stream += fmt::format(", branch {}", launch.finish.chain);
  place.after = latest_in(launch.start);
  std::erase_if(place.after,
                [&](const std::string& name) { return !series_->names.contains(name); });
  series_->capture.add(*launch.about.kernel, config, place);
  series_->names.insert(place.name);
  series_->last = launch.finish;
  series_->digest.reset();
  if (series_->overlaps) series_->capture.write();
  names_[launch.finish.chain][launch.finish.number] = place.name;
  return alone;
}

void CaptureOrder::finished() {
  if (series_) series_->digest = series_->capture.digest();
  if (series_ && !series_->digest) series_.reset();
}

}  // namespace gpusim
