#include "hwcheck/survey/lane_groups.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/isa/amd/target.h"

namespace gpusim::hwcheck {
namespace {

constexpr unsigned kQuadLanes = 4;

struct LdsAccess {
  amd::Targets targets;
  std::string_view line;
};

const std::vector<LdsAccess> kLdsAccesses{
    {amd::kGfx9, "ds_read_u16 v4, v1"},
    {amd::kGfx9, "ds_read_b32 v4, v1"},
    {amd::kGfx9, "ds_read_b64 v[4:5], v1"},
    {amd::kGfx9, "ds_read_b96 v[4:6], v1"},
    {amd::kGfx9, "ds_read_b128 v[4:7], v1"},
    {amd::kGfx9, "ds_write_b16 v1, v4"},
    {amd::kGfx9, "ds_write_b32 v1, v4"},
    {amd::kGfx9, "ds_write_b64 v1, v[4:5]"},
    {amd::kGfx9, "ds_write_b96 v1, v[4:6]"},
    {amd::kGfx9, "ds_write_b128 v1, v[4:7]"},
    {amd::kGfx950, "ds_read_b64_tr_b16 v[4:5], v1"},
    {amd::kGfx950, "ds_read_b64_tr_b8 v[4:5], v1"},
    {amd::kGfx950, "ds_read_b64_tr_b4 v[4:5], v1"},
    {amd::kGfx950, "ds_read_b96_tr_b6 v[4:6], v1"},
    {amd::kGfx1250, "ds_load_u16 v4, v1"},
    {amd::kGfx1250, "ds_load_b32 v4, v1"},
    {amd::kGfx1250, "ds_load_b64 v[4:5], v1"},
    {amd::kGfx1250, "ds_load_b96 v[4:6], v1"},
    {amd::kGfx1250, "ds_load_b128 v[4:7], v1"},
    {amd::kGfx1250, "ds_store_b16 v1, v4"},
    {amd::kGfx1250, "ds_store_b32 v1, v4"},
    {amd::kGfx1250, "ds_store_b64 v1, v[4:5]"},
    {amd::kGfx1250, "ds_store_b96 v1, v[4:6]"},
    {amd::kGfx1250, "ds_store_b128 v1, v[4:7]"},
    {amd::kGfx1250, "ds_load_tr16_b128 v[4:7], v1"},
    {amd::kGfx1250, "ds_load_tr8_b64 v[4:5], v1"},
    {amd::kGfx1250, "ds_load_tr4_b64 v[4:5], v1"},
    {amd::kGfx1250, "ds_load_tr6_b96 v[4:6], v1"},
};

std::string with_timed_line(std::string code, std::string_view line) {
  constexpr unsigned kCopies = 32;
  const std::size_t start = code.rfind('\n', code.find("; timed")) + 1;
  code.erase(start, code.find('\n', start) + 1 - start);
  for (unsigned i = 0; i < kCopies; ++i) code.insert(start, fmt::format("{}\n", line));
  return code;
}

std::string describe_quads(const std::vector<bool>& members) {
  std::string runs;
  for (auto first = std::find(members.begin(), members.end(), true); first != members.end();) {
    const auto end = std::find(first, members.end(), false);
    runs += fmt::format("{}{}-{}", runs.empty() ? "" : ", ", kQuadLanes * (first - members.begin()),
                        kQuadLanes * (end - members.begin()) - 1);
    first = std::find(end, members.end(), true);
  }
  return '{' + runs + '}';
}

}  // namespace

std::vector<TimedAccess> timed_accesses(const Trace& probe) {
  const amd::Target target = amd::parse_target(probe.arch).value();
  std::vector<TimedAccess> all;
  for (const auto& [targets, line] : kLdsAccesses) {
    if ((targets & target) == 0) continue;
    all.push_back({std::string(line.substr(0, line.find(' '))), probe});
    Launch& launch = all.back().trace.launches.at(0);
    launch.code = with_timed_line(launch.code.value(), line);
  }
  return all;
}

PairCycles pair_cycles(const Trace& probe, const Bytes& cycles) {
  const unsigned quads = amd::wave_size(amd::parse_target(probe.arch).value()) / kQuadLanes;
  PairCycles rows(quads);
  for (unsigned pair = 0; pair < quads * quads; ++pair) {
    rows[pair / quads].push_back(load_as<std::uint32_t>(&cycles.at(4 * pair)));
  }
  return rows;
}

std::string describe_lane_groups(const PairCycles& cycles) {
  constexpr const char* kUnclear = "the times show no groups";
  // Neighbours are taken to share a group, which gives the time of a conflict.
  double fastest = UINT32_MAX;
  double conflict = UINT32_MAX;
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    fastest = std::min<double>(fastest, *std::min_element(cycles[i].begin(), cycles[i].end()));
    conflict = std::min<double>(conflict, cycles[i][i]);
  }
  if (conflict <= 1.02 * fastest) return kUnclear;
  std::vector<std::vector<bool>> partners;
  for (const std::vector<std::uint32_t>& row : cycles) {
    std::vector<bool>& slow = partners.emplace_back();
    for (const std::uint32_t time : row) slow.push_back(2.0 * time > fastest + conflict);
  }
  std::string text;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const std::vector<bool>& own = partners[i];
    for (std::size_t j = 0; j < own.size(); ++j) {
      if (own[j] && partners[j] != own) return kUnclear;
    }
    const bool is_first = std::count(own.begin(), own.begin() + i, true) == 0;
    if (is_first) text += (text.empty() ? "" : " ") + describe_quads(own);
  }
  return text;
}

}  // namespace gpusim::hwcheck
