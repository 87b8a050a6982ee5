// gpusim's libcuda against the naive model in ref/, on seeded random programs.
#include "ref/streams.h"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <random>

#include "sim/core/base/process.h"
#include "sim/runtime/session/session.h"
#include "tests/helpers/process.h"
#include "tests/runtime/exec/call_driver.h"

namespace gpusim::test {
namespace {

using ref::streams::Action;
using ref::streams::Call;
using ref::streams::Memory;

constexpr int kBufferBytes = 96;
constexpr int kEvents = 3;
constexpr int kMostNodes = 4;

constexpr const char* kMoveKernel = R"(.version 8.0
.target sm_80
.address_size 64
.entry move(.param .u64 to, .param .u64 from) {
  .reg .u64 a, b, i; .reg .u32 t;
  mov.u32 t, %tid.x; cvt.u64.u32 i, t;
  ld.param.u64 a, [from]; add.u64 a, a, i; ld.global.u8 t, [a];
  ld.param.u64 b, [to]; add.u64 b, b, i; st.global.u8 [b], t;
})";

class CallMaker {
 public:
  explicit CallMaker(unsigned seed) : random_(seed) {}

  int below(int bound) { return static_cast<int>(random_() % bound); }

  Call any() {
    constexpr std::array kActions{Action::kLaunch,       Action::kLaunch,
                                  Action::kCopy,         Action::kCopyAsync,
                                  Action::kCopyAsync,    Action::kFill,
                                  Action::kFillAsync,    Action::kRecord,
                                  Action::kRecord,       Action::kWaitForEvent,
                                  Action::kWaitForEvent, Action::kSynchronizeEvent,
                                  Action::kHostAccess,   Action::kSynchronizeStream,
                                  Action::kGraph};
    return make(below(60) == 0 ? Action::kSynchronizeDevice : kActions[below(kActions.size())],
                false);
  }

 private:
  Call make(Action action, bool is_node) {
    Call call{action, below(ref::streams::kStreams), below(kEvents)};
    if (action == Action::kCopy || action == Action::kFill) call.stream = ref::streams::kLegacy;
    const int bytes = 1 + below(24);
    const bool is_copy = action == Action::kCopy || action == Action::kCopyAsync;
    const auto range = [&](int first_kind, int kinds) -> ref::streams::Range {
      const int kind = first_kind == 0 && below(2) == 0 ? 0 : first_kind + below(kinds);
      return {static_cast<Memory>(kind), below(kBufferBytes - bytes), bytes};
    };
    const int kinds = is_copy && !is_node ? 4 : 3;
    if (action == Action::kHostAccess) (below(2) == 0 ? call.from : call.to) = range(1, 2);
    if (action <= Action::kFillAsync) call.to = range(0, kinds);
    while (action <= Action::kCopyAsync) {
      call.from = range(0, kinds);
      if (call.from.memory != call.to.memory ||
          std::abs(call.from.offset - call.to.offset) >= bytes)
        break;
    }
    for (int count = action == Action::kGraph ? 1 + below(kMostNodes) : 0; count != 0; --count) {
      constexpr std::array kNodes{Action::kLaunch, Action::kCopyAsync, Action::kFillAsync};
      Call node = make(kNodes[below(kNodes.size())], true);
      for (int earlier = 0; earlier < std::ssize(call.nodes); ++earlier) {
        if (below(2) == 0) node.after.push_back(earlier);
      }
      call.nodes.push_back(node);
    }
    return call;
  }

  std::mt19937 random_;
};

class CallRunner {
 public:
  CallRunner() {
    call_driver("cuInit", 0);
    call_driver("cuCtxCreate_v2", &kernel_, 0, 0);
    call_driver("cuModuleLoadData", &kernel_, kMoveKernel);
    call_driver("cuModuleGetFunction", &kernel_, kernel_, "move");
    call_driver("cuMemAlloc_v2", buffers_.data(), std::size_t{kBufferBytes});
    call_driver("cuMemAllocManaged", &buffers_[1], std::size_t{kBufferBytes}, 1);
    call_driver("cuMemAllocHost_v2", &buffers_[2], std::size_t{kBufferBytes});
    for (int i = 0; i < 3; ++i)
      call_driver("cuMemsetD8_v2", buffers_[i], 0, std::size_t{kBufferBytes});
    buffers_[3] = pageable_.data();
    streams_[ref::streams::kPerThread] =
        reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr)
    for (int i = 2; i < ref::streams::kStreams; ++i)
      call_driver("cuStreamCreate", &streams_[i], int{i >= ref::streams::kFirstNonBlocking});
    for (void*& stream : branches_) call_driver("cuStreamCreate", &stream, 1);
    for (void*& event : events_) call_driver("cuEventCreate", &event, 0);
    for (void*& event : joins_) call_driver("cuEventCreate", &event, 0);
  }

  bool races(const Call& call) {
    run(call, streams_[call.stream]);
    bool found = false;
    for (const exec::Entry& entry :
         exec::read_entries(std::getenv(exec::kSessionVariable), read_)) {
      for (const Finding& finding : entry.report.findings) {
        EXPECT_EQ(finding.code,
                  call.action == Action::kHostAccess ? "early-host-access" : "stream-race");
        found = true;
      }
    }
    return found;
  }

 private:
  char* at(const ref::streams::Range& range) const {
    return buffers_[static_cast<int>(range.memory)] + range.offset;
  }

  void run(const Call& call, void* stream) {
    char* to = at(call.to);
    char* from = at(call.from);
    const std::size_t bytes = call.to.bytes;
    void* event = events_[call.event];
    std::array<void*, 2> arguments{&to, &from};
    // clang-format off
    switch (call.action) {
      case Action::kLaunch:            return call_driver("cuLaunchKernel", kernel_, 1, 1, 1, call.to.bytes, 1, 1, 0, stream, arguments.data(), nullptr);
      case Action::kCopy:              return call_driver("cuMemcpy", to, from, bytes);
      case Action::kCopyAsync:         return call_driver("cuMemcpyAsync", to, from, bytes, stream);
      case Action::kFill:              return call_driver("cuMemsetD8_v2", to, 1, bytes);
      case Action::kFillAsync:         return call_driver("cuMemsetD8Async", to, 1, bytes, stream);
      case Action::kRecord:            return call_driver("cuEventRecord", event, stream);
      case Action::kWaitForEvent:      return call_driver("cuStreamWaitEvent", stream, event, 0);
      case Action::kSynchronizeEvent:  return call_driver("cuEventSynchronize", event);
      case Action::kSynchronizeStream: return call_driver("cuStreamSynchronize", stream);
      case Action::kSynchronizeDevice: return call_driver("cuCtxSynchronize");
      case Action::kGraph:             return run_graph(call.nodes, stream);
      case Action::kHostAccess:        break;
    }
    // clang-format on
    for (int i = 0; i < call.to.bytes; ++i) static_cast<volatile char*>(to)[i] = 2;
    for (int i = 0; i < call.from.bytes; ++i) pageable_[0] = static_cast<volatile char*>(from)[i];
  }

  // Each node is captured in a stream of its own.
  void run_graph(const std::vector<Call>& nodes, void* stream) {
    void* trunk = branches_.back();
    call_driver("cuStreamBeginCapture_v2", trunk, 0);
    call_driver("cuEventRecord", joins_.back(), trunk);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      call_driver("cuStreamWaitEvent", branches_[i], joins_.back(), 0);
      for (const int earlier : nodes[i].after)
        call_driver("cuStreamWaitEvent", branches_[i], joins_[earlier], 0);
      run(nodes[i], branches_[i]);
      call_driver("cuEventRecord", joins_[i], branches_[i]);
      call_driver("cuStreamWaitEvent", trunk, joins_[i], 0);
    }
    void* graph = nullptr;
    void* executable = nullptr;
    call_driver("cuStreamEndCapture", trunk, &graph);
    call_driver("cuGraphInstantiateWithFlags", &executable, graph, std::uint64_t{0});
    call_driver("cuGraphLaunch", executable, stream);
    call_driver("cuGraphExecDestroy", executable);
    call_driver("cuGraphDestroy", graph);
  }

  void* kernel_ = nullptr;
  std::array<char*, 4> buffers_{};
  std::array<char, kBufferBytes> pageable_{};
  std::array<void*, ref::streams::kStreams> streams_{};
  std::array<void*, kEvents> events_{};
  std::array<void*, kMostNodes + 1> branches_{};
  std::array<void*, kMostNodes + 1> joins_{};
  std::uint64_t read_ = 0;
};

// The program for the next test. Most racing calls are left out, so that programs grow long.
TEST(Streams, DISABLED_DrawsPrograms) {
  constexpr int kPrograms = 400;
  CallRunner runner;
  std::map<Action, int> races;
  for (int seed = 0; seed < kPrograms; ++seed) {
    CallMaker maker(seed);
    ref::streams::Model model;
    ASSERT_FALSE(runner.races({Action::kSynchronizeDevice}));
    for (int step = 0; step < 60; ++step) {
      const Call call = maker.any();
      ref::streams::Model next = model;
      const bool is_race = next.races(call);
      if (is_race && maker.below(6) != 0) continue;
      ASSERT_EQ(runner.races(call), is_race) << fmt::format("program {}, step {}, action {}", seed,
                                                            step, static_cast<int>(call.action));
      model = std::move(next);
      if (!is_race) continue;
      ++races[call.action];
      break;
    }
  }
  for (const Action action : {Action::kLaunch, Action::kCopy, Action::kCopyAsync, Action::kFill,
                              Action::kFillAsync, Action::kHostAccess, Action::kGraph})
    EXPECT_GT(races[action], kPrograms / 100) << static_cast<int>(action);
}

TEST(Streams, RaceExactlyWhereTheNaiveModelSays) {
  const ProcessResult result =
      run_process({test::built_program("gpusim"), "exec", "--allow", "stream-race", "--allow",
                   "early-host-access", "--", std::filesystem::read_symlink("/proc/self/exe"),
                   "--gtest_also_run_disabled_tests", "--gtest_filter=*DISABLED_DrawsPrograms"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace gpusim::test
