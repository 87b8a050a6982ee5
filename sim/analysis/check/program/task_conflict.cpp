#include "sim/analysis/check/program/task_conflict.h"

#include <fmt/format.h>

#include "gpusim/error.h"
#include "sim/core/base/symbols.h"

namespace gpusim::check {
namespace {

using TaskKind = TaskDescription::Kind;

constexpr Rule kStreamRace{"stream-race", FindingKind::kRace};
constexpr Rule kEarlyDependent{"early-dependent", FindingKind::kRace};
constexpr Rule kEarlyHostAccess{"early-host-access", FindingKind::kRace};
constexpr Rule kNarrowBetweenDevices{"narrow-scope", FindingKind::kRace};

std::string noun_of(const TaskDescription& task) {
  constexpr std::array kNouns{
      "launch",  "copy", "memset", "allocation", "free", "host function", "stream memory operation",
      "operator"};
  return kNouns.at(static_cast<std::size_t>(task.kind));
}

std::string_view verb_of(const Touch& touch) {
  const TaskKind kind = touch.task->about.kind;
  if (kind == TaskKind::kFree) return "releases";
  if (kind == TaskKind::kAllocation) return "provides";
  if (touch.record.kind == AccessKind::kAtomic) return "updates";
  return touch.manner.writes() ? "writes" : "reads";
}

std::optional<Site> call_of(const TaskDescription& task, std::string label) {
  if (!task.call) return std::nullopt;
  Site site = task.call();
  site.label = std::move(label);
  return site;
}

std::optional<Site> place_of_access(const Touch& touch) {
  const TaskDescription& task = touch.task->about;
  std::string label = fmt::format("{} {} it here", subject_of(task), verb_of(touch));
  if (touch.record.op == nullptr) return call_of(task, std::move(label));
  return task.kernel->site(task.kernel->pc_of(*touch.record.op), touch.block,
                           touch.is_exact ? touch.warp : Site::kNoWarp,
                           touch.is_exact ? touch.record.lanes : 0, std::move(label));
}

std::string repair_for(const Rule& rule, const Touch& later, const Touch& earlier) {
  const TaskDescription& mine = later.task->about;
  const TaskDescription& theirs = earlier.task->about;
  if (&rule == &kNarrowBetweenDevices)
    return "they run on different devices: give both the scope .sys, as atomicAdd_system has";
  if (&rule == &kEarlyDependent && later.record.noncoherent) {
    return "a non-coherent load may be moved above griddepcontrol.wait: drop __ldg(), or the "
           "__restrict__ of this pointer";
  }
  if (&rule == &kEarlyDependent) {
    return "this launch may start before the other has finished: put "
           "cudaGridDependencySynchronize() (griddepcontrol.wait) before the access";
  }
  const std::string stream =
      theirs.is_node ? "the stream that runs " + theirs.stream : theirs.stream;
  if (&rule == &kEarlyHostAccess || mine.stream.empty()) {
    return fmt::format("first synchronise with {}, or with an event recorded there after the {}",
                       stream, noun_of(theirs));
  }
  // Only a trace's launches have no call.
  if (!mine.call && !mine.is_node)
    return "give that launch a `name`, and list it in this one's `after`; or put both in one "
           "stream";
  if (mine.is_node && mine.stream == theirs.stream) {
    return fmt::format(
        "{} needs an edge between these two nodes; in a capture, record an event "
        "after the first, and have the other's stream wait for it",
        mine.stream);
  }
  return fmt::format(
      "record an event in {} after that {}, and have {} wait for it before this {}; or put both "
      "in one stream",
      stream, noun_of(theirs), mine.is_node ? "the stream that runs " + mine.stream : mine.stream,
      noun_of(mine));
}

}  // namespace

std::string subject_of(const TaskDescription& task) {
  if (task.kind == TaskKind::kHostAccess) return "the host";
  if (task.kernel != nullptr)
    return fmt::format("kernel '{}' in {}", brief_kernel_name(task.kernel->name), task.stream);
  if (task.kind == TaskKind::kOperator) return fmt::format("{} in {}", task.name, task.stream);
  if (task.stream.empty()) return "a " + noun_of(task);
  return fmt::format("{} {} in {}", task.kind == TaskKind::kAllocation ? "its" : "a", noun_of(task),
                     task.stream);
}

const Rule& rule_for(const Touch& later, const Touch& earlier) {
  if (later.task->about.kind == TaskKind::kHostAccess) return kEarlyHostAccess;
  if (later.task->before.knows(earlier.over)) return kEarlyDependent;
  return are_compatible(later.manner, earlier.manner, true) ? kNarrowBetweenDevices : kStreamRace;
}

Finding describe_conflict(const Touch& later, const Touch& earlier, const Allocation& allocation,
                          std::uint64_t address) {
  const bool is_plain =
      later.manner.kind == Manner::Kind::kRead || later.manner.kind == Manner::Kind::kWrite;
  if (earlier.is_rough && !is_plain) {
    throw UnsupportedError(fmt::format(
        "gpusim cannot tell whether {} may overlap the atomic or volatile accesses of kernel '{}' "
        "to {}, since the program had no stream yet when that ran; create the streams before that "
        "launch",
        subject_of(later.task->about), brief_kernel_name(earlier.task->about.kernel->name),
        allocation.name));
  }
  const Rule& rule = rule_for(later, earlier);
  const TaskDescription& mine = later.task->about;
  const TaskDescription& theirs = earlier.task->about;
  const Kernel* kernel = mine.kernel != nullptr ? mine.kernel : theirs.kernel;
  Finding finding{
      .kind = rule.kind,
      .message = fmt::format("{} {} byte {} of {}, and nothing orders that with {}, which {} it",
                             subject_of(mine), verb_of(later), address - allocation.address,
                             allocation.name, subject_of(theirs), verb_of(earlier)),
      .kernel = kernel != nullptr ? kernel->name : "",
      .code = std::string(rule.code),
      .help = repair_for(rule, later, earlier)};
  earlier.is_reported = true;
  if (earlier.is_inherited) {
    finding.message += " as part of a tensor that has since been freed";
    finding.help =
        "torch may give that tensor's memory to this one: call record_stream() on it for "
        "each other stream that uses it, or " +
        finding.help;
  }
  for (const TaskDescription* task : {&mine, &theirs}) {
    if (!task->caveat.empty()) finding.help += fmt::format("; {}", task->caveat);
  }
  std::vector sites{place_of_access(later), place_of_access(earlier)};
  for (const TaskDescription* task : {&mine, &theirs}) {
    if (task->kernel == nullptr) continue;
    sites.push_back(call_of(
        *task, fmt::format("'{}' is launched here", brief_kernel_name(task->kernel->name))));
  }
  for (std::optional<Site>& site : sites) {
    if (site) finding.sites.push_back(std::move(*site));
  }
  return finding;
}

}  // namespace gpusim::check
