#include "tests/analysis/mutation/conflicts.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

constexpr std::uint64_t kWordBytes = 4;

struct Use {
  Touch touch;
  unsigned bytes = 0;  // A bit for each byte of the word.
};

struct Word {
  std::vector<Use> reads;
  std::vector<Use> writes;
};

using Memory = std::unordered_map<std::uint64_t, Word>;

unsigned bytes_in_word(const Range& range, std::uint64_t word) {
  const std::uint64_t start = word * kWordBytes;
  const std::uint64_t from = std::max(range.address, start) - start;
  const std::uint64_t to = std::min(range.address + range.bytes - start, kWordBytes);
  return (1U << to) - (1U << from);
}

void meet(const std::vector<Use>& earlier, const Use& use,
          const std::function<void(Touch, Touch)>& visit) {
  for (const Use& other : earlier) {
    if ((other.bytes & use.bytes) != 0 && other.touch.time != use.touch.time)
      visit(other.touch, use.touch);
  }
}

void remember(Word& word, Use use, bool strong, const Timeline& timeline) {
  const Step& step = timeline[use.touch.time];
  const auto superseded = [&](const Use& other) {
    if ((other.bytes & ~use.bytes) != 0) return false;
    if (use.touch.writes && !strong) return true;
    const Step& old = timeline[other.touch.time];
    const bool repeats =
        old.line == step.line && other.touch.writes == use.touch.writes && old.warp == step.warp;
    if (repeats) use.touch.lanes |= other.touch.lanes;
    return repeats;
  };
  std::erase_if(word.reads, superseded);
  std::erase_if(word.writes, superseded);
  (use.touch.writes ? word.writes : word.reads).push_back(use);
}

}  // namespace

bool is_strong(const Step& step) {
  return (step.kind == Step::kAccess || step.kind == Step::kIssue) &&
         has_any(step.instruction,
                 {"atom", "red", "reduce", "relaxed", "acquire", "release", "volatile"});
}

void each_conflict(const Timeline& timeline, const std::function<void(Touch, Touch)>& visit) {
  Memory global;
  std::map<std::uint64_t, Memory> shared;
  for (std::size_t time = 0; time < timeline.size(); ++time) {
    const Step& step = timeline[time];
    const bool strong = is_strong(step);
    std::vector<Range> ranges = step.ranges;
    if (step.mbarrier != 0 && step.kind != Step::kComplete) {
      ranges.push_back({step.mbarrier, kWordBytes, step.lowest_lane(), true,
                        step.action == "init" || step.action == "invalidate"});
    }
    for (const Range& range : ranges) {
      Memory& memory = range.shared ? shared[step.warp.cluster] : global;
      for (std::uint64_t index = range.address / kWordBytes;
           index * kWordBytes < range.address + range.bytes; ++index) {
        const Use use{{time, range.lane, range.written, std::uint64_t{1} << range.lane},
                      bytes_in_word(range, index)};
        Word& word = memory[index];
        meet(word.writes, use, visit);
        if (range.written) meet(word.reads, use, visit);
        remember(word, use, strong, timeline);
      }
    }
  }
}

}  // namespace gpusim::test
