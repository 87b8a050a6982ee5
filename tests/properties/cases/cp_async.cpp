#include "tests/properties/cases/cp_async.h"

#include "ref/async_copy.h"

namespace gpusim::cases {
namespace {

using namespace ref;
using Step = CpAsyncStep;

constexpr unsigned kMaxSteps = kRegisterBytes / CpAsync::kReadBytes;
constexpr unsigned kGlobalBytes = 1024;
constexpr unsigned kSharedBytesPerStep = 512;

void choose_copy(Dice& dice, unsigned index, Step& step) {
  step.size = dice.pick({4U, 8U, 16U});
  step.cache = step.size == 16 && dice.one_in(2) ? "cg" : "ca";
  step.source = dice.pick({Step::kWhole, Step::kSourceSize, Step::kIgnoreSource});
  step.from =
      slot_offsets(dice, kWarpSize, kGlobalBytes / step.size, step.size, dice.pick({1U, 4U}));
  step.to = slot_offsets(dice, kWarpSize, kSharedBytesPerStep / step.size, step.size);
  step.source_sizes.assign(kWarpSize, step.size);
  Dice lanes = dice.fork();
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    unsigned& source_size = step.source_sizes[lane];
    if (step.source == Step::kSourceSize) source_size = lanes.between(0, step.size);
    if (step.source == Step::kIgnoreSource) source_size = lanes.pick({0U, step.size});
    // A source that is not read need not exist.
    if (source_size == 0) step.from[lane] += kGlobalBytes;
    step.to[lane] += index * kSharedBytesPerStep;
  }
}

void emit_copy(Kernel& kernel, const Step& step, const std::string& active) {
  const std::string to = kernel.address({Space::kShared}, step.to);
  const std::string from = kernel.address({Space::kGlobal}, step.from);
  std::string source;
  if (step.source == Step::kSourceSize) source = ", " + kernel.per_thread(step.source_sizes);
  if (step.source == Step::kIgnoreSource) {
    const std::string ignore = kernel.predicate(step.source_sizes);
    kernel.emit("not.pred {0}, {0};", ignore);
    source = ", " + ignore;
  }
  kernel.emit("@{} cp.async.{}.shared.global [{}], [{}], {}{};", active, step.cache, to, from,
              step.size, source);
}

/// Each lane waits for all but `pending` groups if it is `active`, and reads what that guarantees.
void emit_reads(Kernel& kernel, const CpAsync& sequence, std::vector<CommitGroups>& groups,
                const std::vector<unsigned>& active, unsigned pending) {
  std::vector<std::vector<unsigned>> readers(sequence.steps.size());
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (active[lane] == 0) continue;
    for (const unsigned copy : groups[lane].wait(pending)) {
      readers[copy].resize(kWarpSize);
      readers[copy][lane] = 1;
    }
  }
  for (unsigned copy = 0; copy < readers.size(); ++copy) {
    if (readers[copy].empty()) continue;
    const unsigned words = sequence.steps[copy].size / 4;
    const Registers values = kernel.load(kB32, words, copy * CpAsync::kReadBytes);
    const std::string address = kernel.address({Space::kShared}, sequence.steps[copy].to);
    kernel.emit("@{} ld.shared{}.b32 {}, [{}];", kernel.predicate(readers[copy]),
                vector_qualifier(words), values.operand(), address);
    kernel.save(values);
  }
}

void emit_ending(Kernel& kernel, CpAsync::Ending ending) {
  if (ending == CpAsync::kWaitAll) return kernel.emit("cp.async.wait_all;");
  if (ending == CpAsync::kMbarrierArrive) {
    kernel.emit("cp.async.mbarrier.arrive.shared.b64 [%mbar];");
    kernel.emit("mbarrier.arrive.shared.b64 _, [%mbar];");
  } else {
    kernel.emit("cp.async.mbarrier.arrive.noinc.shared.b64 [%mbar];");
  }
  kernel.wait_for_mbar();
}

}  // namespace

CpAsync random_cp_async(Dice& dice) {
  CpAsync sequence;
  sequence.steps.resize(dice.between(1, kMaxSteps));
  const bool lanes_differ = dice.one_in(2);
  for (unsigned index = 0; index < sequence.steps.size(); ++index) {
    Step& step = sequence.steps[index];
    step.kind = dice.pick({Step::kCopy, Step::kCommit, Step::kWait});
    step.active = lanes_differ || step.kind == Step::kCopy ? thread_mask(dice, kWarpSize)
                                                           : std::vector<unsigned>(kWarpSize, 1);
    if (step.kind == Step::kCopy) choose_copy(dice, index, step);
    if (step.kind == Step::kWait) step.pending = dice.below(3);
  }
  sequence.ending =
      dice.pick({CpAsync::kWaitAll, CpAsync::kMbarrierArrive, CpAsync::kMbarrierArriveNoinc});
  sequence.initial = random_state(
      dice,
      {.global_bytes = kGlobalBytes, .shared_bytes = sequence.steps.size() * kSharedBytesPerStep});
  return sequence;
}

Trace to_trace(const CpAsync& sequence) {
  Kernel kernel(sequence.initial);
  std::vector<CommitGroups> groups(kWarpSize);
  for (unsigned index = 0; index < sequence.steps.size(); ++index) {
    const Step& step = sequence.steps[index];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (step.active[lane] != 0 && step.kind == Step::kCopy) groups[lane].issue(index);
      if (step.active[lane] != 0 && step.kind == Step::kCommit) groups[lane].commit();
    }
    const std::string active = kernel.predicate(step.active);
    if (step.kind == Step::kCopy) emit_copy(kernel, step, active);
    if (step.kind == Step::kCommit) kernel.emit("@{} cp.async.commit_group;", active);
    if (step.kind == Step::kWait) {
      kernel.emit("@{} cp.async.wait_group {};", active, step.pending);
      emit_reads(kernel, sequence, groups, step.active, step.pending);
    }
  }
  // Every ending covers all copies, committed or not.
  emit_ending(kernel, sequence.ending);
  for (CommitGroups& lane : groups) lane.commit();
  emit_reads(kernel, sequence, groups, std::vector<unsigned>(kWarpSize, 1), 0);
  return kernel.finish();
}

}  // namespace gpusim::cases
