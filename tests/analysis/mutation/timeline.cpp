#include "tests/analysis/mutation/timeline.h"

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <map>
#include <sstream>
#include <utility>

#include "gpusim/run.h"

namespace gpusim::test {
namespace {

namespace json = boost::json;

// The log does not say where a launch ends, so this kernel runs after each.
constexpr const char* kMarker = "end_of_launch";
constexpr const char* kMarkerModule = R"(.version 7.0
.target sm_75
.address_size 64
.entry end_of_launch() { membar.cta; ret; })";

Dim3 cluster_of(const Launch& launch, const std::string& kernel) {
  if (launch.cluster) return *launch.cluster;
  const std::string& text = *launch.module_text;
  const std::size_t entry = text.find(".entry " + kernel + "(");
  const std::size_t directive = text.find(".reqnctapercluster", entry);
  if (directive >= text.find('{', entry)) return {};
  std::istringstream words(text.substr(directive, text.find('\n', directive) - directive));
  Dim3 cluster;
  std::string name;
  char comma = 0;
  words >> name >> cluster.x >> comma >> cluster.y >> comma >> cluster.z;
  return cluster;
}

std::uint64_t number(const json::value& value) { return value.to_number<std::uint64_t>(); }

std::uint64_t number(const json::object& event, std::string_view key) {
  return event.contains(key) ? number(event.at(key)) : 0;
}

WarpId warp_of(const json::object& event, Dim3 grid, Dim3 cluster) {
  const std::array blocks{grid.x, grid.y, grid.z};
  const std::array sides{cluster.x, cluster.y, cluster.z};
  WarpId id{.warp = number(event, "warp")};
  for (int axis = 2; axis >= 0; --axis) {
    const std::uint64_t position = number(event.at("block").at(axis));
    id.cluster = id.cluster * blocks[axis] + position / sides[axis];
    id.rank = id.rank * sides[axis] + position % sides[axis];
  }
  return id;
}

std::vector<Range> accessed_ranges(const json::object& event) {
  std::vector<Range> ranges;
  if (event.at("space") == "local") return ranges;
  Range range{.bytes = number(event, "bytes"),
              .shared = event.at("space") == "shared",
              .written = event.at("event") != "load"};
  const json::array& lanes = event.at("lanes").as_array();
  const json::array& addresses = event.at("addresses").as_array();
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    range.lane = number(lanes[i]);
    range.address = number(addresses[i]);
    ranges.push_back(range);
  }
  return ranges;
}

std::vector<Range> transferred_ranges(const json::object& event) {
  std::vector<Range> ranges;
  for (const json::value& piece : event.at("pieces").as_array()) {
    for (const std::string_view side : {"from", "to"}) {
      const json::value* place = piece.as_object().if_contains(side);
      if (place == nullptr) continue;
      ranges.push_back({number(place->at("address")), number(piece.at("bytes")),
                        static_cast<unsigned>(number(piece.at("lane"))),
                        place->at("space") == "shared", side == "to"});
    }
  }
  return ranges;
}

// A block's tensor memory gets addresses above its shared memory.
std::vector<Range> tensor_ranges(const json::object& event) {
  std::vector<Range> ranges;
  for (const std::string_view side : {"reads", "writes"}) {
    for (const json::value& entry : event.at(side).as_array()) {
      const json::object& span = entry.as_object();
      const std::uint64_t cell = number(span, "column") * 128 + number(span, "lane");
      ranges.push_back(
          {span.contains("address") ? number(span, "address")
                                    : (number(span, "rank") << 24 | 1 << 23) + 4 * cell,
           number(span, "bytes"), static_cast<unsigned>(number(event.at("lanes").at(0))), true,
           side == "writes"});
    }
  }
  return ranges;
}

Step step_of(const json::object& event, WarpId warp) {
  static const std::map<std::string_view, Step::Kind> kinds{
      {"load", Step::kAccess},     {"store", Step::kAccess},      {"atomic", Step::kAccess},
      {"issue", Step::kIssue},     {"complete", Step::kComplete}, {"commit", Step::kCommit},
      {"wait", Step::kWait},       {"mbarrier", Step::kMbarrier}, {"fence", Step::kFence},
      {"barrier", Step::kBarrier}, {"tensor", Step::kTensor}};
  Step step{.kind = kinds.at(event.at("event").as_string()),
            .line = static_cast<int>(number(event, "line")),
            .instruction = event.at("instruction").as_string().c_str(),
            .warp = warp,
            .transfer = number(event, "id"),
            .allowed_pending = number(event, "allowed_pending"),
            .mbarrier = number(event, "mbarrier"),
            .phase = number(event, "phase")};
  for (const json::value& lane : event.at("lanes").as_array())
    step.lanes |= std::uint64_t{1} << number(lane);
  if (step.kind == Step::kAccess) step.ranges = accessed_ranges(event);
  if (step.kind == Step::kIssue) step.ranges = transferred_ranges(event);
  if (step.kind == Step::kTensor) {
    step.action = event.at("action").as_string().c_str();
    step.ranges = tensor_ranges(event);
  }
  if (step.kind == Step::kMbarrier) {
    step.action = event.at("action").as_string().c_str();
    step.mbarrier = number(event, "address");
  }
  return step;
}

}  // namespace

void replay(const Trace& trace, const std::function<void(const Launch&, const Timeline&)>& visit) {
  Trace marked = trace;
  marked.launches.clear();
  for (const Launch& launch : trace.launches) {
    marked.launches.push_back(launch);
    marked.launches.push_back({.module = kMarker, .module_text = kMarkerModule});
  }
  std::stringstream log;
  run(marked, {.check = false, .threads = 1, .log = &log});

  auto launch = trace.launches.begin();
  Timeline timeline;
  Dim3 cluster;
  for (std::string line; std::getline(log, line);) {
    const json::value event = json::parse(line);
    const std::string kernel = event.at("kernel").as_string().c_str();
    if (kernel == kMarker) {
      visit(*launch++, std::exchange(timeline, {}));
      continue;
    }
    if (timeline.empty()) cluster = cluster_of(*launch, kernel);
    timeline.push_back(
        step_of(event.as_object(), warp_of(event.as_object(), launch->grid, cluster)));
  }
}

}  // namespace gpusim::test
