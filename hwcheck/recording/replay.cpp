#include "hwcheck/recording/replay.h"

#include <fmt/core.h>

#include <deque>
#include <exception>
#include <future>
#include <ostream>

#include "hwcheck/recording/recording.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/text.h"
#include "sim/tools/run/compare.h"

namespace gpusim::hwcheck {
namespace {

struct Replayed {
  std::string source;  ///< The GPU, its driver and the date.
  std::string family;
  std::uint64_t cases = 0;
  std::string failure;            ///< Empty if it passed.
  std::exception_ptr unreadable;  ///< Why it is no recording, if it is none.
};

std::string unmet_expectations(const Trace& trace, const Outcome& outcome) {
  std::string text;
  for (const Buffer& buffer : trace.buffers) {
    if (!buffer.expect) continue;
    ValueReader recorded(*buffer.expect, buffer, key_of(trace, buffer)["expect"]);
    if (const auto mismatch = compare(buffer, outcome.at(buffer.name), std::move(recorded))) {
      text += describe_mismatch(*mismatch, "simulator", "GPU");
    }
  }
  return text;
}

std::string find_failure(const Recording& recording) try {
  const Outcome outcome = recording.only_encodes()
                              ? Outcome{{recording.exact[0], encode_maps(recording.trace)}}
                              : simulate(recording.trace);
  if (!recording.has_digest_of(outcome)) return "the simulator's results are not the GPU's\n";
  return recording.only_encodes() ? "" : unmet_expectations(recording.trace, outcome);
} catch (const KernelError& error) {
  return error.what();
} catch (const Error& error) {
  return describe_error(error);
}

Replayed replay_one(const RecordingText& text) try {
  const Recording recording = text.parse();
  Replayed replayed{printable(fmt::format("{}, {}", describe(recording.gpu), recording.date)),
                    printable(recording.family), recording.cases, find_failure(recording)};
  if (replayed.failure.empty()) return replayed;
  const std::string heading = fmt::format("FAIL {}:{}: {} {}", text.file.string(), text.line,
                                          recording.family, recording.instruction);
  replayed.failure.insert(0, printable(heading) + '\n');
  return replayed;
} catch (const Error& error) {
  return {.failure = "FAIL " + printable(error.what()) + '\n',
          .unreadable = std::current_exception()};
}

class Tally {
 public:
  explicit Tally(std::ostream& out) : out_(out) {}

  void add(const Replayed& replayed) {
    out_ << replayed.failure << std::flush;
    if (!first_unreadable_) first_unreadable_ = replayed.unreadable;
    if (!replayed.unreadable) by_source_[replayed.source][replayed.family] += replayed.cases;
    // Even a recording that claims no case must be able to fail the run.
    if (!replayed.failure.empty()) failed_ += std::max<std::uint64_t>(replayed.cases, 1);
    if (replayed.failure.empty()) passed_ += replayed.cases;
  }

  bool finish() const {
    for (const auto& [source, families] : by_source_) {
      out_ << source << '\n';
      for (const auto& [family, cases] : families)
        out_ << fmt::format("  {:<12}{:>10}\n", family, cases);
    }
    out_ << fmt::format("{} passed, {} failed\n", passed_, failed_);
    if (first_unreadable_) std::rethrow_exception(first_unreadable_);
    return failed_ == 0;
  }

 private:
  std::ostream& out_;
  std::map<std::string, std::map<std::string, std::uint64_t>> by_source_;
  std::uint64_t passed_ = 0;
  std::uint64_t failed_ = 0;
  std::exception_ptr first_unreadable_;
};

}  // namespace

bool replay(const std::vector<std::string>& paths, unsigned threads, std::ostream& out) {
  Tally tally(out);
  std::deque<std::future<Replayed>> running;
  const auto drain_to = [&](std::size_t count) {
    for (; running.size() > count; running.pop_front()) tally.add(running.front().get());
  };
  for_each_recording(paths, [&](RecordingText text) {
    drain_to(threads - 1);
    running.push_back(std::async(replay_one, std::move(text)));
  });
  drain_to(0);
  return tally.finish();
}

}  // namespace gpusim::hwcheck
