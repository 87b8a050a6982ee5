#include "sim/analysis/check/shadow/open_races.h"

#include <algorithm>
#include <bit>

#include "sim/analysis/check/shadow/misuse.h"
#include "sim/core/machine/generated.h"

namespace gpusim::check {
namespace {

// Whether anything but another product reads the first of the registers that `product` writes.
bool has_consumer(const Kernel& kernel, const Op& product) {
  const std::span<const RegisterUse> uses = kernel.uses_of(product);
  const auto result = std::ranges::find_if(uses, &RegisterUse::writes);
  if (result == uses.end()) return false;
  return std::ranges::any_of(kernel.ops, [&](const Op& op) {
    return kernel.traits_of(op).effect != Effect::kMultiplies &&
           std::ranges::any_of(kernel.uses_of(op), [&](const RegisterUse& use) {
             return use.reads && use.number == result->number;
           });
  });
}

}  // namespace

// A product that is taller than its tile reads whatever lies behind that, into rows that are then
// dropped. One whose whole result is dropped can only be there to be judged.
bool OpenRaces::is_followed_load(const Probe& probe, const Record& record) {
  const Kernel& kernel = probe.warp.kernel();
  if (record.writes()) return false;
  if (record.tensor != TensorAction::kNone)
    return record.role == Role::kData && !probe.warp.cluster().launch().config.hand_written;
  if (record.queue != GroupQueue::kMatrix)
    return record.is_ordinary() && kernel.traits_of(*record.op).routes != nullptr;
  const auto [known, is_new] = followed_products_.try_emplace(record.op);
  if (is_new) {
    known->second =
        !probe.warp.cluster().launch().config.hand_written && has_consumer(kernel, *record.op);
  }
  return known->second;
}

bool OpenRaces::waits_for_use(const Probe& probe, const Conflict& conflict) {
  const Kernel& kernel = probe.warp.kernel();
  const Record& earlier = conflict.earlier;
  const Record& later = probe.record;
  if (is_generated(kernel, *earlier.op) || is_generated(kernel, *later.op)) return false;
  if (conflict.problem == Conflict::Problem::kUnordered && earlier.is_plain_store() &&
      later.is_plain_store()) {
    // Global memory outlives the launch, and hand-written stores are there to be judged.
    return in_window(conflict.address, kSharedWindow) &&
           !probe.warp.cluster().launch().config.hand_written;
  }
  if (conflict.problem == Conflict::Problem::kStale && later.signs.collects) return true;
  // A replay cannot foresee that a later load of tensor memory will be used first.
  if (earlier.tensor == TensorAction::kLoad &&
      probe.cluster.tensors().use_of_load(earlier.warp, earlier.done.epoch).epoch !=
          earlier.done.epoch) {
    return false;
  }
  // A replay cannot foresee that a warp will overwrite its own product's tile; see compare_word().
  if (earlier.queue && !earlier.writes() && earlier.cluster == later.cluster &&
      earlier.warp == later.warp) {
    return false;
  }
  return conflict.puts_load_in_doubt() &&
         (is_followed_load(probe, earlier) || is_followed_load(probe, later));
}

std::pair<RaceId, bool> OpenRaces::race_of(const Probe& probe, const Record& earlier,
                                           Conflict::Problem problem) {
  const Record& later = probe.record;
  const Record& write = earlier.writes() ? earlier : later;
  const Exchange exchange =
      morally_strong(earlier, later) ? exchange_of(probe, earlier) : Exchange::kNone;
  Age age = Age::kUnknown;
  if (exchange != Exchange::kNone && !write.signs.changes_nothing && !earlier.signs.sees_news)
    age = earlier.writes() ? Age::kNew : Age::kOld;
  const auto [entry, is_new] = ids_.try_emplace(
      {earlier.place_in_code(), later.place_in_code(), problem, exchange, age}, races_.size());
  if (is_new) {
    races_.push_back({.load = !earlier.writes()                                ? earlier.op
                              : !later.writes() || exchange != Exchange::kNone ? later.op
                                                                               : nullptr,
                      .exchange = exchange,
                      .age = age,
                      .follows_fence = write.follows_fence});
  }
  return {entry->second, is_new};
}

bool OpenRaces::add(const Probe& probe, const Conflict& conflict, ByteMask bytes, bool counts) {
  const Record& later = probe.record;
  const std::uint64_t word = conflict.address / kWordBytes;
  if (!waits_for_use(probe, conflict)) {
    if (counts) report(findings_, probe, conflict);
    if (is_replay() && conflict.problem == Conflict::Problem::kSameValue)
      suspicions_.push_back({word, bytes, conflict.lanes, std::nullopt});
    return false;
  }
  const RaceId id = race_of(probe, conflict.earlier, conflict.problem).first;
  Race& race = races_[id];
  if (counts || race.findings.all().empty()) report(race.findings, probe, conflict);
  if (!is_replay()) {
    // An earlier store has replaced the reads before it.
    if (later.writes()) late_writes_.add(probe, word, bytes, conflict.earlier.writes());
  } else if (conflict.earlier.writes() && !race.is_settled()) {
    suspicions_.push_back({word, bytes, conflict.lanes, id});
  }
  return true;
}

void OpenRaces::met_forgotten_reads(const Probe& probe, std::uint64_t word, ByteMask bytes) {
  forgot_reads_ = true;
  if (!is_replay()) late_writes_.add(probe, word, bytes, true);
}

void OpenRaces::compare_with_later(const Probe& probe, std::uint64_t base,
                                   std::span<const Run> runs) {
  if (probe.record.writes()) {
    const auto [first, end] = awaited_.equal_range(probe.record.serial);
    for (auto entry = first; entry != end; ++entry) {
      const Awaited& one = entry->second;
      Findings& findings = races_[one.race].findings;
      if (!findings.all().empty()) continue;
      report(findings, probe,
             {one.problem, one.read, one.read_lanes, one.write_lanes, one.address});
    }
    return;
  }
  for (const Run& run : runs) {
    std::span<const LateWrites::Series> line;
    for (std::uint32_t done = 0; done < run.count; ++done) {
      const std::uint64_t word = base / kWordBytes + run.word + done;
      if (done == 0 || word % LateWrites::kLineWords == 0)
        line = first_run_->around(probe.record, word);
      if (!line.empty()) compare_word(probe, line, word, run.bytes);
    }
  }
}

void OpenRaces::compare_word(const Probe& probe, std::span<const LateWrites::Series> all,
                             std::uint64_t word, ByteMask bytes) {
  // A counter may have a racing write from every warp, and a few of them say as much as all.
  constexpr unsigned kEnough = 16;
  const Record& read = probe.record;
  const bool is_followed = is_followed_load(probe, read);
  unsigned found = 0;
  for (auto series = all.rbegin(); series != all.rend() && found < kEnough; ++series) {
    const ByteMask overlap = bytes & series->bytes[word % LateWrites::kLineWords];
    const LateWrites::Write* write =
        overlap != 0 ? first_run_->first_after(*series, read) : nullptr;
    // The first run has reported the races of any other read that it remembered.
    if (write == nullptr || (!is_followed && !write->met_forgotten_reads)) continue;
    // A warp's waits for its own copies are not in its clock, and are still to come in the replay.
    if (read.queue && read.cluster == write->record.cluster && read.warp == write->record.warp)
      continue;
    const View view{write->lanes, write->known};
    const Probe writer{probe.warp, probe.cluster, probe.order,
                       view,       write->record, write->meetings};
    if (!needs_order(writer, read)) continue;
    Pairing open = unordered_lanes(writer, read, word, overlap, plane_for(read, write->record));
    const auto misuse = open.earlier == 0 ? misuse_of(writer, read, word, overlap) : std::nullopt;
    if (misuse && misuse->problem == Conflict::Problem::kNoncoherent) open = misuse->lanes;
    if (open.earlier == 0) continue;

    const Conflict::Problem problem = misuse ? misuse->problem : problem_of(writer, read, open);
    if (read.tensor == TensorAction::kLoad && problem == Conflict::Problem::kOnlyUsed) continue;
    const auto [id, is_new] = race_of(writer, read, problem);
    if (is_new) {
      awaited_.emplace(write->record.serial,
                       Awaited{id, problem, read, open.earlier, open.later,
                               word * kWordBytes + std::countr_zero(open.bytes)});
    }
    if (!is_followed) ++races_[id].uses;
    if (!races_[id].is_settled()) suspicions_.push_back({word, open.bytes, open.earlier, id});
    const bool whole = open.bytes == bytes && open.earlier == read.lanes_touching(word, bytes);
    if (whole && problem != Conflict::Problem::kInStep) ++found;
  }
}

std::span<const Suspicion> OpenRaces::suspicions() {
  if (suspicions_.size() > 1) {
    std::sort(suspicions_.begin(), suspicions_.end(),
              [](const Suspicion& a, const Suspicion& b) { return a.word < b.word; });
  }
  return suspicions_;
}

bool OpenRaces::are_settled_in(const OpenRaces& replay) const {
  const auto is_settled = [&](const auto& entry) {
    const auto found = replay.ids_.find(entry.first);
    return found != replay.ids_.end() && replay.races_[found->second].is_settled();
  };
  return !forgot_reads_ && std::all_of(ids_.begin(), ids_.end(), is_settled);
}

void OpenRaces::publish(const OpenRaces* replay, Findings& findings, std::size_t position) const {
  if (replay == nullptr) {
    for (const Race& race : races_) findings.absorb(race.findings, position, std::nullopt);
    return;
  }
  // A replay may stop early, so only the first run has counted every occurrence.
  std::vector<const Findings*> described(replay->races_.size());
  for (const auto& [key, id] : replay->ids_) {
    const auto own = ids_.find(key);
    described[id] = &(own != ids_.end() ? races_[own->second] : replay->races_[id]).findings;
  }
  for (RaceId id = 0; id < described.size(); ++id) {
    const Race& race = replay->races_[id];
    if (race.uses != 0 && !race.is_flag) findings.absorb(*described[id], position, race.first_use);
  }
}

}  // namespace gpusim::check
