#include "tests/analysis/ordering/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>
#include <sstream>

namespace gpusim::test::ordering {
namespace {

constexpr int kThreadsPerBlock = 32 * kWarpsPerBlock;
static_assert(kMbarriersStart == 16 * kThreadsPerBlock, "One store clears data and flags.");

std::string set_up_registers(const Program& program) {
  std::string text = fmt::format(
      ".reg .b32 %lane, %bit, %warp, %block, %cluster; .reg .b64 %own, %at, %rank<4>; "
      "mov.u32 %lane, %laneid; shl.b32 %bit, 1, %lane; mov.u32 %block, %ctaid.x; "
      "div.u32 %cluster, %block, {}; shr.u32 %warp, %thread, 5; "
      "mad.lo.u32 %warp, %block, {}, %warp; mov.u64 %own, memory; "
      "mad.lo.u32 %r0, %warp, 32, %lane; mad.wide.u32 %sink, %r0, 16, %sink; ",
      program.cluster_size, kWarpsPerBlock);
  for (int rank = 0; rank < program.cluster_size; ++rank)
    text += fmt::format("mapa.shared::cluster.u64 %rank{0}, %own, {0}; ", rank);
  for (const Team& team : program.guards) {
    text += fmt::format(".reg .pred {0}; and.b32 %r0, %bit, {1:#x}; setp.ne.u32 {0}, %r0, 0; ",
                        team.predicate(), team.lanes);
    if (team.block == Team::kEverywhere) continue;
    text += fmt::format("setp.eq.and.u32 {0}, %warp, {1}, {0}; ", team.predicate(),
                        team.block * kWarpsPerBlock + team.warp);
  }
  return text;
}

// All of this is ordered before every step, so it needs no events.
std::string set_up_shared_memory(const Program& program) {
  std::string text =
      "mad.wide.u32 %at, %thread, 16, %own; st.shared.v4.u32 [%at], {0, 0, 0, 0}; "
      "setp.eq.u32 %p0, %thread, 0; ";
  int offset = kMbarriersStart;
  for (const int count : program.mbarrier_counts) {
    text += fmt::format("@%p0 mbarrier.init.shared.b64 [%own+{}], {}; ", offset, count);
    offset += 8;
  }
  return text + "fence.proxy.async; fence.proxy.tensormap::generic.acquire.sys [%map], 128; " +
         (program.cluster_size > 1 ? "barrier.cluster.arrive; barrier.cluster.wait;"
                                   : "barrier.sync 0;");
}

// The text of a log record from the value of `key` on.
std::istringstream field(const std::string& record, const std::string& key) {
  const std::size_t at = record.find('"' + key + "\":") + key.size() + 3;
  return std::istringstream(record.substr(record[at] == '[' ? at + 1 : at, 100));
}

int number(const std::string& record, const std::string& key) {
  int value = 0;
  field(record, key) >> value;
  return value;
}

using LineBlockThread = std::array<int, 3>;

// Only writes advance the time, so that polls with none between them count as one.
std::map<LineBlockThread, std::set<int>> access_times(const std::string& log) {
  std::map<LineBlockThread, std::set<int>> times;
  int now = 0;
  std::istringstream records(log);
  for (std::string record; std::getline(records, record);) {
    const auto is = [&](const std::string& event) {
      return record.starts_with(R"({"event":")" + event);
    };
    if (!is("load") && !is("store") && !is("atomic") && !is("complete")) continue;
    const int line = number(record, "line");
    if (line < kFirstStepLine || record.find(kSinkStore) != std::string::npos) continue;
    const int block = number(record, "block");
    const int first_thread = 32 * number(record, "warp");
    std::istringstream lanes = field(record, "lanes");
    char separator = ',';
    for (int lane = 0; separator == ',' && lanes >> lane >> separator;)
      times[{line, block, first_thread + lane}].insert(is("load") ? now + 1 : now += 2);
  }
  return times;
}

}  // namespace

std::string Team::predicate() const {
  if (block == kEverywhere) return fmt::format("%all_{:x}", lanes);
  return fmt::format("%b{}w{}_{:x}", block, warp, lanes);
}

std::vector<Thread> Program::threads_of(const Team& team) const {
  std::vector<Thread> threads;
  if (team.block == Team::kEverywhere) {
    for (int warp = 0; warp < blocks * kWarpsPerBlock; ++warp) {
      for (const Thread& thread :
           threads_of({warp / kWarpsPerBlock, warp % kWarpsPerBlock, team.lanes}))
        threads.push_back(thread);
    }
    return threads;
  }
  std::uint32_t lanes = extras & team.lanes;
  for (const Team& member : cast) {
    if (member.whole_warp() == team.whole_warp()) lanes |= member.lanes & team.lanes;
  }
  for (int lane = 0; lane < 32; ++lane) {
    if ((lanes >> lane & 1) != 0)
      threads.push_back({team.block / cluster_size, team.block, 32 * team.warp + lane});
  }
  return threads;
}

Snippet to_snippet(const Program& program) {
  Snippet snippet{
      .body = set_up_registers(program) + set_up_shared_memory(program),
      .buffers = {zeros<std::uint8_t>("global", kMbarriersStart),
                  zeros<std::uint8_t>("sink", 16UL * kThreadsPerBlock * program.blocks)},
      .tensor_maps = {{"map",
                       "global",
                       {.dims = {kRowPitch, kFlagsStart / kRowPitch},
                        .strides = {kRowPitch},
                        .box = {kBoxWidth, kBoxRows}}}},
      .declarations = fmt::format(".shared .align 128 .b8 memory[{}];",
                                  kMbarriersStart + 8 * program.mbarrier_counts.size()),
      .grid = {static_cast<unsigned>(program.blocks)},
      .block = {kThreadsPerBlock},
      .hand_written = false};
  if (program.cluster_size > 1) snippet.cluster = Dim3{static_cast<unsigned>(program.cluster_size)};
  std::string before_exit;
  for (const Step& step : program.steps) {
    before_exit += step.before_exit;
    snippet.body += "\n" + (&step == &program.steps.back() ? before_exit : "") + step.text;
  }
  return snippet;
}

Execution to_execution(const Program& program, const std::string& log) {
  std::map<LineBlockThread, std::set<int>> times = access_times(log);
  Execution execution;
  int line = kFirstStepLine;
  for (const Step& step : program.steps) {
    for (Event event : step.events) {
      event.line = line;
      if (step.needs_previous) event.computed_from = line - 1;
      std::set<int>& repeats = times[{line, event.thread.block, event.thread.index}];
      if (repeats.empty()) repeats = {std::numeric_limits<int>::max()};
      for (const int time : repeats) {
        event.time = time;
        execution.push_back(event);
      }
    }
    ++line;
  }
  return execution;
}

}  // namespace gpusim::test::ordering
