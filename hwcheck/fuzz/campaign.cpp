#include "hwcheck/fuzz/campaign.h"

#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <ostream>

#include "hwcheck/fuzz/coverage.h"
#include "hwcheck/fuzz/schedule.h"
#include "hwcheck/fuzz/shrink.h"
#include "hwcheck/progress.h"
#include "hwcheck/recording/recording.h"
#include "sim/core/base/files.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/trace/toml.h"

namespace gpusim::hwcheck {
namespace {

/// A fault in the model shows in batch after batch, and two examples for a form are enough. The GPU
/// should not be made to fail again and again, so two of those end a whole subject.
constexpr unsigned kEnough = 2;

Recording recording_of(const Batch& batch, const Verdict& verdict, std::size_t cases) {
  Recording recording{.family = std::string(batch.assignment().family->name),
                      .instruction = batch.mnemonic().text(),
                      .cases = cases,
                      .trace = verdict.launched};
  if (batch.probe().only_encodes) recording.keep(std::string(kEncodings), verdict.measured);
  for (const Array& array : batch.probe().arrays()) {
    if (array.output != Output::kExact) continue;
    for (const std::string& name : batch.results_of(array)) {
      if (array.tolerance) {
        recording.keep_within(*array.tolerance, array.dtype, name, verdict.measured);
      } else {
        recording.keep(name, verdict.measured);
      }
    }
  }
  return recording;
}

class Campaign {
 public:
  Campaign(const std::vector<Family>& known, const CampaignOptions& options, std::ostream& out)
      : options_(options),
        out_(out),
        families_(find_families(known, options.families)),
        round_(plan_round(families_)),
        coverage_(options.arch, families_),
        progress_(options.seconds) {}

  bool run(const OpenGpu& open_gpu) {
    std::unique_ptr<Gpu> first = open_gpu();
    const GpuIdentity gpu = first ? first->identity() : GpuIdentity{};
    out_ << (first ? describe(gpu) : "No GPU: the reference model against the simulator")
         << ", seed " << options_.seed << std::endl;
    if (!options_.recordings.empty()) recorder_.emplace(options_.recordings, gpu, name());
    work_on_all_threads(first.get(), open_gpu);
    progress_.clear();
    if (recorder_) noting_errors([&] { recorder_->commit(); });
    coverage_.print(out_, options_.families.empty());
    out_ << fmt::format("\n{} in {:.0f} s\n", summary(), progress_.elapsed());
    if (first_error_) std::rethrow_exception(first_error_);
    if (coverage_.mismatches() > 0) return false;
    if (coverage_.cases() == 0) out_ << "Nothing was compared: allow more time, or fewer shards\n";
    return coverage_.cases() > 0;
  }

 private:
  std::string name() const {
    std::string families;
    for (const std::string& family : options_.families) families += family + '-';
    return fmt::format("{}seed{}-shard{}of{}", families, options_.seed, options_.shard.index,
                       options_.shard.count);
  }

  std::string summary() const {
    return fmt::format("{} cases, {} mismatches", coverage_.cases(), coverage_.mismatches());
  }

  /// An error stops all threads, and is thrown once their results are safe.
  void noting_errors(const std::function<void()>& action) try { action(); } catch (...) {
    if (!stopped_.exchange(true)) first_error_ = std::current_exception();
  }

  void work_on_all_threads(Gpu* first, const OpenGpu& open_gpu) {
    std::vector<std::future<void>> others;  // Destroying them waits for their threads.
    noting_errors([&] {
      for (unsigned i = 1; i < options_.threads; ++i) {
        others.push_back(
            std::async(std::launch::async, [&] { noting_errors([&] { join_in(open_gpu); }); }));
      }
      work(first);
    });
  }

  /// A GPU may have room for fewer contexts than there are threads.
  void join_in(const OpenGpu& open_gpu) {
    std::unique_ptr<Gpu> gpu;
    try {
      gpu = open_gpu();
    } catch (const GpuError& error) {
      const std::lock_guard lock(mutex_);
      progress_.clear();
      out_ << "note: going on with one thread fewer: " << printable(error.what()) << std::endl;
      return;
    }
    work(gpu.get());
  }

  void work(Gpu* gpu) {
    while (!stopped_ && !progress_.is_over()) {
      const std::uint64_t index = taken_++ * options_.shard.count + options_.shard.index;
      if (options_.rounds != 0 && index / round_.size() >= options_.rounds) break;
      run_batch(index, gpu);
    }
  }

  void run_batch(std::uint64_t index, Gpu* gpu) {
    const Assignment& assignment = round_[index % round_.size()];
    if (is_given_up(assignment)) return;
    const Batch batch(assignment, rc::Random({options_.seed, index, 0, 0}), options_.most_cases);
    // The values of a race-free case are the same on every schedule.
    const std::uint64_t schedule = index % 4 == 3 ? index : 0;
    const Verdict verdict = judge(batch, gpu, schedule);
    if (verdict.kind != Verdict::kAgreed) {
      count_mismatch(assignment, verdict);
      return report(assignment, index, shrink(batch, verdict, gpu, schedule), schedule);
    }
    const std::set<std::uint64_t> cases = distinct_cases(batch);
    if (recorder_) recorder_->add(recording_of(batch, verdict, cases.size()));
    const std::lock_guard lock(mutex_);
    coverage_.add(batch, cases);
    progress_.show(summary());
  }

  bool is_given_up(const Assignment& assignment) {
    const std::lock_guard lock(mutex_);
    return mismatches_[{assignment.subject, assignment.row()}] >= kEnough ||
           gpu_failures_[assignment.subject] >= kEnough;
  }

  void count_mismatch(const Assignment& assignment, const Verdict& verdict) {
    const std::lock_guard lock(mutex_);
    ++mismatches_[{assignment.subject, assignment.row()}];
    if (verdict.kind == Verdict::kGpuFailed) ++gpu_failures_[assignment.subject];
    coverage_.add_mismatch(*assignment.family);
  }

  void report(const Assignment& assignment, std::uint64_t index, const Counterexample& found,
              std::uint64_t schedule) {
    const std::filesystem::path path =
        options_.mismatches /
        fmt::format("{}-seed{}-{}.toml", assignment.family->name, options_.seed, index);
    const std::lock_guard lock(mutex_);
    progress_.clear();
    out_ << "FAIL " << found.trace.about << '\n' << found.explanation << std::flush;
    try {
      make_folder(options_.mismatches);
      write_file(path, to_toml(found.trace));
    } catch (const InputError& error) {
      out_ << describe_unsaved(error) << std::endl;
      return;
    }
    out_ << "The trace is " << path.string()
         << (schedule == 0 ? "" : fmt::format(", simulated with --seed {}", schedule)) << "\n"
         << std::endl;
  }

  const CampaignOptions& options_;
  std::ostream& out_;
  const std::vector<const Family*> families_;
  const std::vector<Assignment> round_;
  std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr first_error_;  ///< Set by the thread that sets `stopped_`.
  std::optional<Recorder> recorder_;

  std::mutex mutex_;  ///< Guards the rest, and `out_`.
  Coverage coverage_;
  Progress progress_;
  std::map<std::pair<const Subject*, std::string_view>, unsigned> mismatches_;
  std::map<const Subject*, unsigned> gpu_failures_;
};

}  // namespace

std::string describe_unsaved(const InputError& error) {
  return fmt::format("The trace is not saved, but the same --seed finds it again: {}\n",
                     printable(error.what()));
}

bool run_campaign(const std::vector<Family>& known, const CampaignOptions& options,
                  const OpenGpu& open_gpu, std::ostream& out) {
  return Campaign(known, options, out).run(open_gpu);
}

}  // namespace gpusim::hwcheck
