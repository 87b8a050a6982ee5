#include "hwcheck/litmus/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

namespace gpusim::hwcheck::litmus {
namespace {

constexpr unsigned kWarpsPerThread = kInstancesPerGroup / 16;

// The warps of a block come in teams. A team plays one thread of all the group's instances, and
// teams that have no thread make traffic. %own and %common are random, for a warp and for the warps
// that share its instances. A `jitter` of 0 makes both 0.
constexpr const char* kPrologue = R"(.version 8.7
.target sm_90
.address_size 64
.visible .entry litmus(.param .u64 words, .param .u64 seen, .param .u64 traffic, .param .u32 seed,
                       .param .u32 jitter, .param .u32 stagger) {{
.shared .align 32 .b8 cells[{cell_bytes}];
.shared .align 8 .b64 mbarriers[{instances}];
.reg .pred %first, %second, %p;
.reg .b32 %thread, %warp, %team, %group, %block, %local, %own, %common, %sink, %n, %t, %u, %mbarrier;
.reg .b32 %cell<3>, %shared<3>, %value<4>;
.reg .b64 %global<3>, %seen, %traffic, %a, %b;
mov.u32 %thread, %tid.x;
and.b32 %t, %thread, 1;
setp.eq.u32 %first, %t, 0;
setp.ne.u32 %second, %t, 0;
shr.u32 %warp, %thread, 5;
div.u32 %team, %warp, {warps};
rem.u32 %warp, %warp, {warps};
shr.u32 %local, %thread, 1;
rem.u32 %local, %local, {instances};
mov.u32 %t, %ctaid.x;
div.u32 %group, %t, {blocks};
rem.u32 %block, %t, {blocks};
ld.param.u32 %u, [seed];
mad.lo.u32 %common, %group, {warps}, %warp;
add.u32 %common, %common, %u;
mul.lo.u32 %common, %common, 0x9E3779B1;
mad.lo.u32 %own, %block, 8, %team;
mad.lo.u32 %own, %own, 0x85EBCA6B, %common;
mul.hi.u32 %own, %own, %own;
mul.hi.u32 %common, %common, %common;
ld.param.u32 %u, [jitter];
and.b32 %own, %own, %u;
and.b32 %common, %common, %u;
mov.u32 %sink, 0;
mov.u32 %t, mbarriers;
mad.lo.u32 %mbarrier, %local, 8, %t;
mov.u32 %t, cells;
mad.lo.u32 %cell0, %local, {sector}, %t;
add.u32 %cell1, %cell0, {instances} * {sector};
add.u32 %cell2, %cell1, {instances} * {sector};
mad.lo.u32 %t, %group, {instances}, %local;
ld.param.u64 %traffic, [traffic];
ld.param.u64 %seen, [seen];
mad.wide.u32 %seen, %t, {reads}, %seen;
ld.param.u64 %global0, [words];
mad.wide.u32 %global0, %t, {sector}, %global0;
mov.u32 %t, %nctaid.x;
div.u32 %t, %t, {blocks};
mad.wide.u32 %global1, %t, {instances} * {sector}, %global0;
mad.wide.u32 %global2, %t, {instances} * {sector}, %global1;
)";

// A counted delay, on a scale that varies from instance to instance. Later threads tend to start
// later, so that they often see their flags. It waits for the loads that warm the cache, in %sink.
constexpr const char* kDelay = R"(bfe.u32 %t, %common, 8, 10;
and.b32 %n, %own, 255;
mad.lo.u32 %n, %t, {0}, %n;
and.b32 %t, %common, 7;
shr.u32 %n, %n, %t;
ld.param.u32 %t, [stagger];
mad.lo.u32 %n, %t, {0}, %n;
min.u32 %t, %sink, 1;
add.u32 %n, %n, %t;
delay{0}:
mad.lo.u32 %sink, %sink, %sink, %n;
sub.u32 %n, %n, 1;
setp.ge.s32 %p, %n, 0;
@%p bra delay{0};
bar.warp.sync -1;
)";

constexpr const char* kTraffic = R"(bfe.u32 %n, %common, 20, 4;
add.u32 %u, %own, %thread;
more:
setp.lt.u32 %p, %n, 8;
@%p bra done;
mad.lo.u32 %u, %u, 0x2C9277B5, 1;
shr.u32 %t, %u, 18;
mad.wide.u32 %a, %t, 4, %traffic;
red.relaxed.gpu.global.add.u32 [%a], 1;
sub.u32 %n, %n, 1;
bra more;
)";

// Uses %sink, so that what went into it is not optimised away.
constexpr const char* kEpilogue = R"(setp.eq.u32 %p, %sink, 0x5EED5EED;
@%p red.relaxed.gpu.global.add.u32 [%traffic], 1;
ret;
}
)";

constexpr const char* kClusterWait = "barrier.cluster.wait;\n";

std::string guard(Lanes lanes) {
  return std::array{"@%first ", "@%second ", ""}.at(static_cast<std::size_t>(lanes));
}

std::string sem_of(const Step& step) {
  constexpr std::array kNames{"", ".relaxed", ".acquire", ".release", ".acq_rel", ".sc"};
  return kNames.at(static_cast<std::size_t>(step.sem));
}

std::string ordering_of(const Step& step) {
  return step.sem == Sem::kPlain ? "" : sem_of(step) + "." + to_string(step.scope);
}

bool uses(const Program& program, Place place) {
  return std::any_of(program.threads.begin(), program.threads.end(), [=](const Thread& thread) {
    return std::any_of(thread.steps.begin(), thread.steps.end(),
                       [=](const Step& step) { return step.place == place; });
  });
}

/// How many of the first `count` threads are in `block`.
unsigned threads_in(const Program& program, unsigned block, std::size_t count) {
  return std::count_if(program.threads.data(), program.threads.data() + count,
                       [=](const Thread& thread) { return thread.block == block; });
}

class KernelWriter {
 public:
  explicit KernelWriter(const Program& program)
      : program_(program), shared_(program.memory == Memory::kShared) {}

  std::string write() && {
    using fmt::arg;
    text_ = fmt::format(fmt::runtime(kPrologue), arg("instances", kInstancesPerGroup),
                        arg("cell_bytes", kWords * kInstancesPerGroup * kSectorBytes),
                        arg("warps", kWarpsPerThread), arg("blocks", program_.blocks()),
                        arg("sector", kSectorBytes), arg("reads", kMaxReads));
    const bool has_shared_memory = shared_ || uses(program_, Place::kMbarrier);
    if (has_shared_memory) set_up_shared_memory();
    for (std::size_t i = 0; i < program_.threads.size(); ++i) branch_to_thread(i);
    if (uses(program_, Place::kClusterBarrier)) {
      text_ += std::string("barrier.cluster.arrive.relaxed;\n") + kClusterWait;
    }
    text_ += kTraffic;
    for (std::size_t i = 0; i < program_.threads.size(); ++i) write_thread(i);
    text_ += "done:\n";
    if (has_shared_memory) meet();
    if (shared_ && !program_.finals.empty()) copy_out_finals();
    return text_ + kEpilogue;
  }

 private:
  bool in_cluster() const { return program_.placement == Placement::kCluster; }

  std::string space() const {
    return !shared_ ? ".global" : in_cluster() ? ".shared::cluster" : ".shared";
  }
  std::string address(Place place) const {
    return fmt::format("%{}{}",
                       !shared_       ? "global"
                       : in_cluster() ? "shared"
                                      : "cell",
                       index_of(place));
  }

  void meet() {
    text_ += in_cluster() ? std::string("barrier.cluster.arrive;\n") + kClusterWait
                          : "barrier.sync 0;\n";
  }

  void select_first_team() { text_ += "setp.eq.and.u32 %p, %team, 0, %first;\n"; }

  /// In a cluster x is in the last block, far from its first writer, and y and z follow round.
  void set_up_shared_memory() {
    select_first_team();
    if (uses(program_, Place::kMbarrier)) text_ += "@%p mbarrier.init.shared.b64 [%mbarrier], 1;\n";
    for (unsigned word = 0; shared_ && word < kWords; ++word) {
      text_ += fmt::format("@%p st.shared.u32 [%cell{}], 0;\n", word);
      if (!in_cluster()) continue;
      text_ += fmt::format("mapa.shared::cluster.u32 %shared{0}, %cell{0}, {1};\n", word,
                           (word + program_.blocks() - 1) % program_.blocks());
    }
    meet();
  }

  void copy_out_finals() {
    select_first_team();
    text_ += "setp.eq.and.u32 %p, %block, 0, %p;\n";
    for (const Final& final : program_.finals) {
      text_ += fmt::format("@%p ld{}.u32 %t, [{}];\n@%p st.global.u32 [%global{}], %t;\n", space(),
                           address(final.place), index_of(final.place));
    }
    meet();
  }

  void branch_to_thread(std::size_t index) {
    const unsigned block = program_.threads[index].block;
    text_ += fmt::format(
        "setp.eq.u32 %p, %block, {};\nsetp.eq.and.u32 %p, %team, {}, %p;\n@%p bra thread{};\n",
        block, threads_in(program_, block, index), index);
  }

  void write_thread(std::size_t index) {
    const std::vector<Step>& steps = program_.threads[index].steps;
    text_ += fmt::format("thread{}:\n", index);
    for (const Step& step : steps) warm_cache(step);
    text_ += fmt::format(fmt::runtime(kDelay), index);
    std::string record;  // After all steps, so that none of them has to wait for a load.
    for (const Step& step : steps) {
      const std::string value = fmt::format("%value{}", reads_);
      text_ += instruction(step, value);
      if (!step.reads()) continue;
      record += fmt::format("{}st.global.u8 [%seen+{}], {};\n", guard(step.lanes), reads_++, value);
    }
    text_ += record + "bra done;\n";
  }

  /// Loads a neighbour of the word, which the compiler cannot merge with the step's own load.
  void warm_cache(const Step& step) {
    if (shared_ || step.op != Op::kRead || index_of(step.place) >= kWords) return;
    if (step.is_data && step.value != 0) return;  // This load should be slow, not stale.
    text_ +=
        fmt::format("ld.global.u32 %t, [{}+8];\nadd.u32 %sink, %sink, %t;\n", address(step.place));
  }

  std::string instruction(const Step& step, const std::string& value) const {
    if (step.op == Op::kFence) return guard(step.lanes) + "fence" + ordering_of(step) + ";\n";
    if (step.op == Op::kShuffle) return "shfl.sync.bfly.b32 %sink, %sink, 1, 31, -1;\n";
    if (step.op == Op::kUse) {  // To a spare byte, or the later record would replace this store.
      return fmt::format("@%first st.global.u8 [%seen+{}], %value{};\n", kMaxReads - 1, reads_ - 1);
    }
    if (step.op == Op::kVote) {
      return "setp.gt.u32 %p, %sink, %thread;\nvote.sync.ballot.b32 %sink, %p, -1;\n";
    }
    if (step.place == Place::kMbarrier) return mbarrier(step, value);
    return index_of(step.place) < kWords ? access(step, value) : barrier(step, value);
  }

  std::string access(const Step& step, const std::string& value) const {
    const std::string modifiers = ordering_of(step) + space();
    const std::string at = address(step.place);
    if (step.op == Op::kAdd)
      return fmt::format("@%first atom{}.add.u32 {}, [{}], 1;\n", modifiers, value, at);
    if (step.op == Op::kRead) {
      return fmt::format("{}ld{}.u32 {}, [{}];\n", guard(step.lanes), modifiers, value, at);
    }
    if (step.lanes != Lanes::kBoth) {
      return fmt::format("{}st{}.u32 [{}], {};\n", guard(step.lanes), modifiers, at, step.value);
    }
    return fmt::format(
        "selp.u{0} {1}, 0, 4, %first;\nadd.u{0} {1}, {1}, {2};\nst{3}.u32 [{1}], {4};\n",
        shared_ ? 32 : 64, shared_ ? "%u" : "%b", at, modifiers, step.value);
  }

  /// The mbarrier is in the last block. As in real code, what follows a wait depends on its result:
  /// docs/litmus.md says what happens otherwise.
  std::string mbarrier(const Step& step, const std::string& value) const {
    if (step.reads()) {
      return fmt::format(
          "setp.ne.u32 %p, 0, 0;\n@%first mbarrier.test_wait.parity{0}.shared.b64 %p, [%mbarrier], "
          "0;\n@!%p bra done;\nmov.u32 {1}, 1;\n",
          ordering_of(step), value);
    }
    if (!in_cluster())
      return fmt::format("@%first mbarrier.arrive{}.shared.b64 _, [%mbarrier];\n",
                         ordering_of(step));
    return fmt::format(
        "mapa.shared::cluster.u32 %t, %mbarrier, {};\n@%first "
        "mbarrier.arrive{}.shared::cluster.b64 _, [%t];\n",
        program_.blocks() - 1, ordering_of(step));
  }

  static std::string barrier(const Step& step, const std::string& value) {
    const std::string passed = step.reads() ? fmt::format("mov.u32 {}, 1;\n", value) : "";
    if (step.place == Place::kBlockBarrier)
      return "add.u32 %t, %warp, 1;\nbarrier.sync %t, 64;\n" + passed;
    return fmt::format("barrier.cluster.arrive{};\n{}{}", step.writes() ? sem_of(step) : ".relaxed",
                       kClusterWait, passed);
  }

  const Program& program_;
  bool shared_;
  std::string text_;
  unsigned reads_ = 0;
};

}  // namespace

std::string kernel_text(const Program& program) { return KernelWriter(program).write(); }

unsigned block_size(const Program& program) {
  unsigned teams = 0;
  for (unsigned block = 0; block < program.blocks(); ++block) {
    teams = std::max(teams, threads_in(program, block, program.threads.size()) + 1);
  }
  return teams * kWarpsPerThread * 32;
}

}  // namespace gpusim::hwcheck::litmus
