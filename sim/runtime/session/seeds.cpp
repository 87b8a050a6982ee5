#include "sim/runtime/session/seeds.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <utility>

#include "sim/runtime/session/repeated_streams.h"

namespace gpusim::exec {
namespace {

/// Whether someone else has ended the program, which says nothing of the schedule.
bool was_interrupted(const Child::Ending& ending) {
  constexpr std::array kSignals{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGKILL, SIGPIPE};
  return std::count(kSignals.begin(), kSignals.end(), ending.signal) != 0;
}

class SeedSearch {
 public:
  SeedSearch(const RunOptions& options, Tally& tally, const RunProgram& run)
      : first_seed_(options.seed), seeds_(options.seeds), tally_(tally), run_(run) {}

  Child::Ending search() {
    const Child::Ending first = run_(first_seed_, {input_.start(), STDOUT_FILENO, STDERR_FILENO});
    // After a failure, the search is for a seed that passes.
    if (is_final(first) || (first.status != 0 && !tally_.was_steered())) return first;
    for (std::uint64_t seed = first_seed_ + 1; seed != first_seed_ + seeds_; ++seed) {
      const Rerun later = rerun(seed);
      if (is_final(later.ending)) return show(later);
      // Each seed samples other blocks, which alone changes the results.
      if ((later.ending.status == 0) == (first.status == 0) || tally_.is_partial()) continue;
      if (first.status == 0) return confirm(later);
      return blame(first_seed_, first, seed);
    }
    if (first.status != 0) tally_.set_seed(first_seed_);
    return first;
  }

 private:
  struct Rerun {
    std::uint64_t seed = 0;
    Child::Ending ending;
    std::unique_ptr<HeldOutput> output = std::make_unique<HeldOutput>();
    std::unique_ptr<HeldOutput> errors = std::make_unique<HeldOutput>();
  };

  bool is_final(const Child::Ending& ending) {
    return tally_.end_run() || tally_.stop() || was_interrupted(ending);
  }

  Rerun rerun(std::uint64_t seed) {
    Rerun one{seed};
    tally_.start_again(seed);
    one.ending = run_(seed, {input_.start(), one.output->number(), one.errors->number()});
    return one;
  }

  static Child::Ending show(const Rerun& one) {
    if (was_interrupted(one.ending)) return one.ending;
    std::cerr << fmt::format("note: the program ran again, with seed {}\n", one.seed);
    one.output->show(STDOUT_FILENO);
    one.errors->show(STDERR_FILENO);
    return one.ending;
  }

  // A program may fail just because it has run before, as when it finds its own output file.
  Child::Ending confirm(const Rerun& failed) {
    show(failed);
    const Child::Ending again = rerun(first_seed_).ending;
    if (again.status == 0) return blame(failed.seed, failed.ending, first_seed_);
    if (was_interrupted(again)) return again;
    tally_.add({Entry::Kind::kRemark,
                fmt::format("the program now fails with seed {} too, so the schedule is not the "
                            "cause; --seeds needs a program that can run twice",
                            first_seed_)});
    return again;
  }

  Child::Ending blame(std::uint64_t failing, Child::Ending ending, std::uint64_t passing) {
    const auto [code, kind] = std::pair("schedule-dependent", FindingKind::kRace);
    const Finding finding{
        .kind = kind,
        .message = fmt::format("the program ends with status {} under seed {}, but passes under "
                               "seed {}: its result depends on the schedule",
                               ending.status, failing, passing),
        .code = code,
        .help = fmt::format("repeat it with --seed {}; look for a fence that is missing or too "
                            "weak, or for an order of blocks that nothing promises",
                            failing)};
    tally_.set_seed(failing);
    tally_.add({.kind = Entry::Kind::kFindings, .report = {.findings = {finding}}});
    return ending;
  }

  std::uint64_t first_seed_;
  std::uint64_t seeds_;
  Tally& tally_;
  const RunProgram& run_;
  RepeatedInput input_;
};

}  // namespace

Child::Ending try_seeds(const RunOptions& options, Tally& tally, const RunProgram& run) {
  if (options.seeds <= 1) return run(options.seed, Child::kOwnStreams);
  return SeedSearch(options, tally, run).search();
}

}  // namespace gpusim::exec
