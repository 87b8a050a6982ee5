// Races that are errors only if the value which they put in doubt decides a result.
//
// Such a race is that of a load or a wgmma, or of two plain stores to shared memory. A launch's
// first run only collects them. If there are any, the launch is replayed: this class then says
// which bytes of each access are suspect, values/ follows them, and a race is reported if it comes
// to a use.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "sim/analysis/check/shadow/late_writes.h"
#include "sim/analysis/check/shadow/pairing.h"

namespace gpusim::check {

using RaceId = std::uint32_t;

/// Bytes that the current access loads or leaves behind, and that a race puts in doubt.
struct Suspicion {
  std::uint64_t word = 0;
  ByteMask bytes = 0;
  LaneMask lanes = 0;
  /// None for a store that repeats an unordered one, and so leaves the bytes as suspect as before.
  std::optional<RaceId> race;
};

/// Those of the word at `address`, among some that are sorted by word.
inline std::span<const Suspicion> suspicions_of(std::span<const Suspicion> all,
                                                std::uint64_t address) {
  const auto [first, end] =
      std::equal_range(all.begin(), all.end(), Suspicion{address / kWordBytes},
                       [](const Suspicion& a, const Suspicion& b) { return a.word < b.word; });
  return {first, end};
}

class OpenRaces {
 public:
  /// Which value a strong load has got in this run.
  enum class Age : std::uint8_t {
    kOld,      ///< That from before any of the unordered writes.
    kNew,      ///< That of the write, or a later one.
    kUnknown,  ///< The write changes nothing, or others have come before it.
  };
  /// The most demanding test that a stale value has been put to.
  enum class Test : std::uint8_t { kEquality, kAgainstConstant, kAgainstValue };

  /// All the conflicts of one pair of operations.
  struct Race {
    Findings findings;
    const Op* load = nullptr;  ///< Null for two stores.
    /// For strong accesses, whose value can only be stale. The next four are for those too.
    Exchange exchange = Exchange::kNone;
    Age age = Age::kUnknown;
    Test test = Test::kEquality;
    bool follows_fence = false;  ///< The write does.
    bool is_flag = false;        ///< A stale value is retried.
    std::uint64_t uses = 0;
    std::optional<Site> first_use;

    bool is_strong() const { return exchange != Exchange::kNone; }
    /// Whether following its values can no longer change the report. A strong one stays open for a
    /// while after a use, since its retry may come later.
    bool is_settled() const { return is_flag || uses > (is_strong() ? 256 : 0); }
  };

  /// `first_run` is null unless this is the replay.
  OpenRaces(Findings& findings, const LateWrites* first_run)
      : findings_(findings), first_run_(first_run) {}

  /// Takes every conflict, in `bytes` of one word. Returns whether its report waits for a use.
  /// `counts` is false if the probe has had the same problem with the same operation already.
  bool add(const Probe& probe, const Conflict& conflict, ByteMask bytes, bool counts);
  void met_forgotten_reads(const Probe& probe, std::uint64_t word, ByteMask bytes);

  bool forgot_reads() const { return forgot_reads_; }
  bool needs_replay() const { return !races_.empty() || !late_writes_.empty(); }
  const LateWrites& late_writes() const { return late_writes_; }

  // For the replay.

  bool is_replay() const { return first_run_ != nullptr; }
  /// Call it for each access, once it has been compared with the earlier ones.
  void compare_with_later(const Probe& probe, std::uint64_t base, std::span<const Run> runs);
  /// What has been found since clear_suspicions(), by word.
  std::span<const Suspicion> suspicions();
  void clear_suspicions() { suspicions_.clear(); }
  Race& operator[](RaceId id) { return races_[id]; }

  // For the first run, about its replay.

  /// Whether the rest of the replay can change nothing.
  bool are_settled_in(const OpenRaces& replay) const;
  /// Adds the races that `replay` saw used to `findings`, from `position` on. With none, adds all.
  void publish(const OpenRaces* replay, Findings& findings, std::size_t position) const;

 private:
  /// A conflict that only the replay has found. Its write will describe it.
  struct Awaited {
    RaceId race;
    Conflict::Problem problem;
    Record read;
    LaneMask read_lanes;
    LaneMask write_lanes;
    std::uint64_t address;
  };

  bool is_followed_load(const Probe& probe, const Record& record);
  bool waits_for_use(const Probe& probe, const Conflict& conflict);
  /// The second result says whether the race is new.
  std::pair<RaceId, bool> race_of(const Probe& probe, const Record& earlier,
                                  Conflict::Problem problem);
  void compare_word(const Probe& probe, std::span<const LateWrites::Series> all, std::uint64_t word,
                    ByteMask bytes);

  Findings& findings_;
  const LateWrites* first_run_;
  LateWrites late_writes_;
  bool forgot_reads_ = false;
  std::deque<Race> races_;
  std::map<std::tuple<PlaceInCode, PlaceInCode, Conflict::Problem, Exchange, Age>, RaceId> ids_;
  std::multimap<std::uint64_t, Awaited> awaited_;  // By the write's serial number.
  std::vector<Suspicion> suspicions_;
  std::map<const Op*, bool> followed_products_;
};

}  // namespace gpusim::check
