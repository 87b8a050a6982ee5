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
  if (order.is_volatile) return ".volatile";
  return order.sem == Sem::kWeak ? "" : name_of(order.sem) + name_of(order.scope);
}

std::string space_of(const Team& team, const Place& place) {
  if (!place.shared()) return ".global";
  return place.memory == team.block ? ".shared::cta" : ".shared::cluster";
}

// `operation` is that of an atomic or a reduction. `result` names four registers.
std::string instruction(Action action, const std::string& modifiers, int bytes,
                        const std::string& operation, const std::string& address,
                        const std::string& source, const std::string& result = "%r1") {
  const bool vector = bytes == 16;
  const std::string type = vector ? ".v4.u32" : fmt::format(".u{}", 8 * bytes);
  switch (action) {
    case Action::kLoad:
      return fmt::format("ld{}{} {}, {};", modifiers, type,
                         vector ? fmt::format("{{{0}0, {0}1, {0}2, {0}3}}", result) : result + "0",
                         address);
    case Action::kStore:
      return fmt::format("st{}{} {}, {};", modifiers, type, address,
                         vector ? fmt::format("{{{0}, {0}, {0}, {0}}}", source) : source);
    case Action::kAtomic:
      return fmt::format("atom{}.{} {}0, {}, {};", modifiers, operation, result, address, source);
    default:
      return fmt::format("red{}.{} {}, {};", modifiers, operation, address, source);
  }
}

std::string aimed_address(const Spread& at) { return fmt::format("[%at+{}]", at.first.offset); }

Event event_of(Action action, const Place& place, Order order, Use use = Use::kDropped) {
  return {.action = action,
          .place = place,
          .sem = order.sem,
          .scope = order.scope,
          .is_volatile = order.is_volatile,
          .use = use};
}

Event end_of_copy(Action action, const Place& place, Engine engine, const Phase& phase = {}) {
  return {.action = action,
          .place = place,
          .phase = phase.number,
          .signal = phase.mbarrier,
          .engine = engine};
}

}  // namespace

void Writer::load(const Team& team, const Spread& at, Order order, Use use) {
  const std::string result = new_result();
  std::string text = fmt::format(".reg .b32 {}<4>; ", result);
  std::string uses;
  for (int word = 0; use != Use::kDropped && 4 * word < at.first.bytes; ++word) {
    std::string value = fmt::format("{}{}", result, word);
    std::string condition = guard(team);
    if (use == Use::kTested) {
      uses += fmt::format(" {0}setp.eq.u32 %p2, {1}, 0; {0}selp.u32 %r2, 1, 2, %p2;", guard(team),
                          std::exchange(value, "%r2"));
    } else if (use == Use::kSteers) {
      text += fmt::format("mov.u32 {}, 0; ", value);
      uses += fmt::format(" setp.ge.and.u32 %p2, {}, %bit, {};", std::exchange(value, "%lane"),
                          team.predicate());
      condition = "@%p2 ";
    }
    uses += fmt::format(" {}{}.u32 [%sink+{}], {};", condition, kSinkStore, 4 * word, value);
  }
  text += aim(team, at) + guard(team) +
          instruction(Action::kLoad, name_of(order) + space_of(team, at.first), at.first.bytes, "",
                      aimed_address(at), "", result);
  add_line(use == Use::kKept ? text : text + uses);
  if (use == Use::kKept) program_.steps.back().before_exit = uses;
  add_events({team}, event_of(Action::kLoad, at.first, order, use), at.stride);
}

void Writer::reset(const Team& team, const Spread& at, Order order) {
  add_line(aim(team, at) + guard(team) +
           instruction(Action::kStore, name_of(order) + space_of(team, at.first), at.first.bytes,
                       "", aimed_address(at), "0"));
  Event store = event_of(Action::kStore, at.first, order);
  store.stores_zero = true;
  add_events({team}, store, at.stride);
}

void Writer::write(const Team& team, Action action, const Spread& at, Order order) {
  // A reduction flips the top bit of each byte, which no other write sets.
  const bool flips = action == Action::kReduction;
  const unsigned value = (flips ? 0x80808080 : new_value()) >> 8 * std::max(4 - at.first.bytes, 0);
  add_line(aim(team, at) + guard(team) +
           instruction(action, name_of(order) + space_of(team, at.first), at.first.bytes,
                       flips ? "xor.b32" : "exch.b32", aimed_address(at),
                       fmt::format("{:#x}", value)));
  Event event = event_of(action, at.first, order);
  event.overwrites = action == Action::kAtomic;
  add_events({team}, event, at.stride);
}

void Writer::move(const Team& team, const Spread& to, const Spread& from, Order order) {
  const std::string result = new_result();
  Event store = event_of(Action::kStore, to.first, order);
  load(team, from, order, Use::kData);
  store.lanes_differ = to.stride == 0 && team != team.leader();
  const std::string differ =
      store.lanes_differ ? guard(team.leader()) + "xor.b32 %r3, %r3, 0x40; " : "";
  // Counted values stay below 0x40, so these still differ from all others.
  add_line(fmt::format("{0}and.b32 %r3, {1}0, 0x40404040; {0}or.b32 %r3, %r3, {2:#x}; ",
                       guard(team), result, new_value()) +
           differ + aim(team, to) + guard(team) +
           instruction(Action::kStore, name_of(order) + space_of(team, to.first), 4, "",
                       aimed_address(to), "%r3"));
  program_.steps.back().needs_previous = true;
  add_events({team}, store, to.stride);
}

void Writer::raise(const Team& team, Action action, const Place& flag, Order order, int value) {
  add_line(guard(team) + instruction(action, name_of(order) + space_of(team, flag), flag.bytes,
                                     "add.u32", address(team, flag),
                                     std::to_string(action == Action::kStore ? value : 1)));
  add_events({team}, event_of(action, flag, order));
}

void Writer::poll(const Team& team, Action action, const Place& flag, Order order, int value) {
  const std::string result = new_result();
  const std::string read = instruction(action, name_of(order) + space_of(team, flag), flag.bytes,
                                       "add.u32", address(team, flag), "0", result);
  add_line(
      fmt::format(".reg .b32 {5}0; mov.u32 {5}0, 0; "
                  "L{0}: {1}{2} setp.lt.and.u32 %p1, {5}0, {3}, {4}; @%p1 bra L{0};",
                  program_.steps.size(), guard(team), read, value, team.predicate(), result));
  add_events({team}, event_of(action, flag, order, Use::kPolled));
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

void Writer::vote(const Team& team) {
  add_line(guard(team) +
           fmt::format("vote.sync.any.pred %p2, {}, {:#x};", team.predicate(), team.lanes));
  add_events({team}, {Action::kMeet});
}

void Writer::block_barrier(int block) {
  add_line(block_guard(block) + "barrier.sync 0;");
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
  add_events({team}, end_of_copy(Action::kCopyRead, from, Engine::kBulk, phase));
  add_events({team}, end_of_copy(Action::kCopyWrite, to, Engine::kBulk, phase));
}

void Writer::tensor_copy(const Team& team, const Place& to, const Place& from, const Phase& phase) {
  const int corner = (to.shared() ? from : to).offset;
  const std::string box = fmt::format("[%map, {{{}, {}}}]", corner % kRowPitch, corner / kRowPitch);
  add_line(guard(team) + "cp.async.bulk.tensor.2d" +
           (to.shared()
                ? fmt::format(".shared::cluster.global.mbarrier::complete_tx::bytes {}, {}, {};",
                              address(team, to), box, address(team, phase.mbarrier))
                : fmt::format(".global.shared::cta.bulk_group {}, {};", box, address(team, from))));
  for (int row = 0; row < kBoxRows; ++row) {
    const auto row_of = [&](const Place& first) {
      return Place{first.memory, first.offset + row * (first.shared() ? kBoxWidth : kRowPitch),
                   kBoxWidth};
    };
    add_events({team}, end_of_copy(Action::kCopyRead, row_of(from), Engine::kBulk, phase));
    add_events({team}, end_of_copy(Action::kCopyWrite, row_of(to), Engine::kBulk, phase));
  }
}

void Writer::store_async(const Team& team, const Spread& to, const Phase& phase) {
  std::string text =
      instruction(Action::kStore, ".async.shared::cluster.mbarrier::complete_tx::bytes",
                  to.first.bytes, "", aimed_address(to), "%r3");
  text.insert(text.size() - 1, ", " + address(team, phase.mbarrier));
  add_line(fmt::format("mov.u32 %r3, {:#x}; ", new_value()) + aim(team, to) + guard(team) + text);
  add_events({team}, end_of_copy(Action::kCopyWrite, to.first, Engine::kAsyncStore, phase),
             to.stride);
}

void Writer::multiply(const Place& tile) {
  // The descriptor counts in 16 bytes, and puts the second core matrix 128 bytes after the first.
  add_line(
      fmt::format("add.u64 %rd0, %own, {0}; and.b64 %rd0, %rd0, 0x3ffff; shr.u64 %rd0, %rd0, 4; "
                  "or.b64 %rd0, %rd0, 0x80000; {1}wgmma.fence.sync.aligned; "
                  "@%p1 wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%f0, %f1, %f2, %f3}}, "
                  "{{%thread, %thread, %thread, %thread}}, %rd0, 0, 1, 1, 0;",
                  tile.offset, block_guard(tile.memory)));
  add_events(warps_of(tile.memory, 1), end_of_copy(Action::kCopyRead, tile, Engine::kMatrix));
}

void Writer::commit(const Team& team, Engine engine) {
  add_group_step(team, "commit_group", {.action = Action::kCommit, .engine = engine});
}

void Writer::wait_group(const Team& team, Engine engine, int pending, bool reads_only) {
  add_group_step(team, reads_only ? "wait_group.read" : "wait_group",
                 {.action = Action::kWaitGroup,
                  .engine = engine,
                  .pending = pending,
                  .reads_only = reads_only});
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

std::string Writer::block_guard(int block) {
  return fmt::format("setp.eq.u32 %p1, %block, {}; @%p1 ", block);
}

std::string Writer::aim(const Team& team, const Spread& at) const {
  return fmt::format("mad.wide.u32 %at, %lane, {}, {}; ", at.stride, base(team, at.first));
}

// Each load has registers of its own, so that nothing seems to depend on it but what does.
std::string Writer::new_result() const { return fmt::format("%v{}_", program_.steps.size()); }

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

void Writer::add_group_step(const Team& team, const std::string& operation, const Event& event) {
  const std::string count =
      event.action == Action::kWaitGroup ? fmt::format(" {};", event.pending) : ";";
  if (event.engine == Engine::kMatrix) {
    add_line(block_guard(team.block) + "wgmma." + operation + ".sync.aligned" + count);
    return add_events(warps_of(team.block, 1), event);
  }
  add_line(guard(team) + (event.engine == Engine::kBulk ? "cp.async.bulk." : "cp.async.") +
           operation + count);
  add_events({team}, event);
}

void Writer::add_meeting(const std::vector<Team>& arriving, const std::vector<Team>& waiting,
                         const Place& barrier) {
  add_events(arriving, {Action::kArrive, barrier, Sem::kRelease, Scope::kCta});
  add_events(waiting, {Action::kWait, barrier, Sem::kAcquire, Scope::kCta});
}

}  // namespace gpusim::test::ordering
