#include "tests/analysis/ordering/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gpusim::test::ordering {
namespace {

std::string name_of(Scope scope) {
  return std::array{".cta", ".cluster", ".gpu", ".sys"}[static_cast<int>(scope)];
}

std::string name_of(Sem sem) {
  return std::array{"", ".relaxed", ".acquire", ".release", ".acq_rel"}[static_cast<int>(sem)];
}

std::string name_of(Order order) {
  return order.sem == Sem::kWeak ? "" : name_of(order.sem) + name_of(order.scope);
}

std::string space_of(const Team& team, const Place& place) {
  if (!place.shared()) return ".global";
  return place.memory == team.block ? ".shared::cta" : ".shared::cluster";
}

// `operation` is that of an atomic or a reduction. A result goes to %r1.
std::string instruction(Action action, const std::string& modifiers, int bytes,
                        const std::string& operation, const std::string& address, unsigned value) {
  const bool vector = bytes == 16;
  const std::string type = vector ? ".v4.u32" : fmt::format(".u{}", 8 * bytes);
  const std::string source = fmt::format("{:#x}", bytes < 4 ? value % (1U << 8 * bytes) : value);
  switch (action) {
    case Action::kLoad:
      return fmt::format("ld{}{} {}, {};", modifiers, type, vector ? "{%r1, %r2, %r3, %r4}" : "%r1",
                         address);
    case Action::kStore:
      return fmt::format("st{}{} {}, {};", modifiers, type, address,
                         vector ? fmt::format("{{{0}, {0}, {0}, {0}}}", source) : source);
    case Action::kAtomic:
      return fmt::format("atom{}.{} %r1, {}, {};", modifiers, operation, address, source);
    default:
      return fmt::format("red{}.{} {}, {};", modifiers, operation, address, source);
  }
}

}  // namespace

void Writer::access(const Team& team, Action action, const Spread& at, Order order) {
  const Event event{action, at.first, order.sem, order.scope};
  // A reduction flips the top bit of each byte, which no other write sets.
  const bool flips = action == Action::kReduction;
  const unsigned value = 0x01010101U * (flips ? 0x80 : event.writes() ? ++writes_ : 0);
  add_line(fmt::format("mad.wide.u32 %at, %lane, {}, {}; ", at.stride, base(team, at.first)) +
           guard(team) +
           instruction(action, name_of(order) + space_of(team, at.first), at.first.bytes,
                       flips ? "xor.b32" : "exch.b32", fmt::format("[%at+{}]", at.first.offset),
                       value));
  add_events({team}, event, at.stride);
}

void Writer::raise(const Team& team, Action action, const Place& flag, Order order, int value) {
  add_line(guard(team) + instruction(action, name_of(order) + space_of(team, flag), flag.bytes,
                                     "add.u32", address(team, flag),
                                     action == Action::kStore ? value : 1));
  add_events({team}, {action, flag, order.sem, order.scope});
}

void Writer::poll(const Team& team, Action action, const Place& flag, Order order, int value) {
  const std::string read = instruction(action, name_of(order) + space_of(team, flag), flag.bytes,
                                       "add.u32", address(team, flag), 0);
  add_line(fmt::format("L{0}: {1}{2} setp.lt.and.u32 %p1, %r1, {3}, {4}; @%p1 bra L{0};",
                       program_.steps.size(), guard(team), read, value, team.predicate()));
  add_events({team}, {action, flag, order.sem, order.scope});
}

void Writer::fence(const Team& team, Order order, bool sequential) {
  add_line(guard(team) + "fence" + (sequential ? ".sc" + name_of(order.scope) : name_of(order)) +
           ";");
  add_events({team}, {Action::kFence, {}, sequential ? Sem::kAcqRel : order.sem, order.scope});
}

void Writer::proxy_fence(const Team& team, bool shared, bool global) {
  const char* space = shared ? ".shared::cluster" : ".global";
  add_line(guard(team) + "fence.proxy.async" + (shared && global ? "" : space) + ";");
  add_events({team},
             {.action = Action::kProxyFence, .fences_shared = shared, .fences_global = global});
}

void Writer::warp_barrier(const Team& team) {
  add_line(guard(team) + fmt::format("bar.warp.sync {:#x};", team.lanes));
  add_meeting({team}, {team}, new_barrier());
}

void Writer::block_barrier(int block) {
  add_line(fmt::format("setp.eq.u32 %p1, %block, {}; @%p1 barrier.sync 0;", block));
  add_meeting(warps_of(block, 1), warps_of(block, 1), new_barrier());
}

void Writer::named_barrier(const Team& from, const Team& to, int id, bool both_wait) {
  const Team first = from.whole_warp();
  const Team second = to.whole_warp();
  add_line(fmt::format("{0}barrier.{1} {3}, 64; {2}barrier.sync {3}, 64;", guard(first),
                       both_wait ? "sync" : "arrive", guard(second), id));
  add_meeting({first, second}, both_wait ? std::vector{first, second} : std::vector{second},
              new_barrier());
}

Place Writer::cluster_arrive(int cluster, Sem sem) {
  const Place barrier = new_barrier();
  add_line(fmt::format("setp.eq.u32 %p1, %cluster, {}; @%p1 barrier.cluster.arrive{};", cluster,
                       name_of(sem)));
  add_events(warps_of(cluster * program_.cluster_size, program_.cluster_size),
             {Action::kArrive, barrier, sem, Scope::kCluster});
  return barrier;
}

void Writer::cluster_wait(int cluster, const Place& barrier) {
  add_line(fmt::format("setp.eq.u32 %p1, %cluster, {}; @%p1 barrier.cluster.wait;", cluster));
  add_events(warps_of(cluster * program_.cluster_size, program_.cluster_size),
             {Action::kWait, barrier, Sem::kAcquire, Scope::kCluster});
}

Place Writer::new_mbarrier(int block, int count) {
  const int index = static_cast<int>(program_.mbarrier_counts.size());
  program_.mbarrier_counts.push_back(count);
  return {block, kMbarriersStart + 8 * index, 8};
}

void Writer::arrive(const Team& team, const Phase& phase, Order order, int expected_bytes) {
  const bool expects = expected_bytes > 0;
  add_line(fmt::format("{}mbarrier.arrive{}{}{}.b64 _, {}{};", guard(team),
                       expects ? ".expect_tx" : "", name_of(order), space_of(team, phase.mbarrier),
                       address(team, phase.mbarrier),
                       expects ? fmt::format(", {}", expected_bytes) : ""));
  add_events({team}, {Action::kArrive, phase.mbarrier, order.sem, order.scope, phase.number});
}

void Writer::arrive_after_copies(const Team& team, const Phase& phase) {
  add_line(fmt::format("{}cp.async.mbarrier.arrive.noinc.shared.b64 {};", guard(team),
                       address(team, phase.mbarrier)));
  add_events(
      {team},
      {.action = Action::kArriveAfterCopies, .place = phase.mbarrier, .phase = phase.number});
}

void Writer::wait(const Team& team, const Phase& phase, Order order) {
  const int parity = phase.number % 2;
  add_line(fmt::format(
      "setp.eq.u32 %p1, 0, 0; L{0}: {1}mbarrier.try_wait.parity{2}.shared.b64 %p1, {3}, {4}; "
      "@!%p1 bra L{0};",
      program_.steps.size(), guard(team), name_of(order), address(team, phase.mbarrier), parity));
  add_events({team}, {Action::kWait, phase.mbarrier, order.sem, order.scope, parity});
}

void Writer::copy(const Team& team, const Spread& to, const Spread& from) {
  add_line(fmt::format(
      "mad.wide.u32 %at, %lane, {}, %own; mad.wide.u32 %rd0, %lane, {}, %global; "
      "{}cp.async.ca.shared.global [%at+{}], [%rd0+{}], {};",
      to.stride, from.stride, guard(team), to.first.offset, from.first.offset, to.first.bytes));
  add_events({team}, {Action::kCopyRead, from.first}, from.stride);
  add_events({team}, {Action::kCopyWrite, to.first}, to.stride);
}

void Writer::bulk_copy(const Team& team, const Place& to, const Place& from, const Phase& phase) {
  const std::string operands =
      fmt::format("{}, {}, {}", address(team, to), address(team, from), to.bytes);
  add_line(
      guard(team) +
      (to.shared()
           ? fmt::format("cp.async.bulk.shared::cluster{}.mbarrier::complete_tx::bytes {}, {};",
                         space_of(team, from), operands, address(team, phase.mbarrier))
           : fmt::format("cp.async.bulk.global.shared::cta.bulk_group {};", operands)));
  Event end{Action::kCopyRead, from};
  end.phase = phase.number;
  end.signal = phase.mbarrier;
  end.bulk = true;
  add_events({team}, end);
  end.action = Action::kCopyWrite;
  end.place = to;
  add_events({team}, end);
}

void Writer::commit(const Team& team, bool bulk) {
  add_line(fmt::format("{}cp.async{}.commit_group;", guard(team), bulk ? ".bulk" : ""));
  add_events({team}, {.action = Action::kCommit, .bulk = bulk});
}

void Writer::wait_group(const Team& team, bool bulk, int pending, bool reads_only) {
  add_line(fmt::format("{}cp.async{}.wait_group{} {};", guard(team), bulk ? ".bulk" : "",
                       reads_only ? ".read" : "", pending));
  add_events(
      {team},
      {.action = Action::kWaitGroup, .bulk = bulk, .pending = pending, .reads_only = reads_only});
}

void Writer::exit_warp(const Team& team) {
  add_line(guard(team.whole_warp()) + "ret;");
  add_events({team.whole_warp()}, {Action::kExit});
  for (const Thread& thread : program_.threads_of(team.whole_warp())) exited_.push_back(thread);
}

void Writer::exit() {
  add_line("ret;");
  add_events(warps_of(0, program_.blocks), {Action::kExit});
}

std::string Writer::guard(const Team& team) {
  std::vector<Team>& guards = program_.guards;
  if (std::find(guards.begin(), guards.end(), team) == guards.end()) guards.push_back(team);
  return "@" + team.predicate() + " ";
}

std::string Writer::base(const Team& team, const Place& place) const {
  if (!place.shared()) return "%global";
  if (place.memory == team.block) return "%own";
  return fmt::format("%rank{}", place.memory % program_.cluster_size);
}

std::string Writer::address(const Team& team, const Place& place) const {
  return fmt::format("[{}+{}]", base(team, place), place.offset);
}

std::vector<Team> Writer::warps_of(int first_block, int blocks) const {
  std::vector<Team> warps;
  for (int block = first_block; block < first_block + blocks; ++block) {
    for (int warp = 0; warp < kWarpsPerBlock; ++warp) warps.push_back({block, warp, kAllLanes});
  }
  return warps;
}

void Writer::add_line(std::string text) { program_.steps.push_back({std::move(text)}); }

void Writer::add_events(const std::vector<Team>& teams, const Event& event, int stride) {
  for (const Team& team : teams) {
    for (const Thread& thread : program_.threads_of(team)) {
      // All that a thread does after its exit is to arrive, with all that it did before.
      const bool exited = std::find(exited_.begin(), exited_.end(), thread) != exited_.end();
      if (exited && event.action != Action::kArrive) continue;
      Event& added = program_.steps.back().events.emplace_back(event);
      added.thread = thread;
      if (exited) added.sem = Sem::kRelease;
      added.place.offset += thread.index % 32 * stride;
    }
  }
}

void Writer::add_meeting(const std::vector<Team>& arriving, const std::vector<Team>& waiting,
                         const Place& barrier) {
  add_events(arriving, {Action::kArrive, barrier, Sem::kRelease, Scope::kCta});
  add_events(waiting, {Action::kWait, barrier, Sem::kAcquire, Scope::kCta});
}

}  // namespace gpusim::test::ordering
