#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>

#include "sim/formats/report/policy.h"
#include "sim/formats/report/problems.h"
#include "sim/runtime/session/child.h"
#include "sim/runtime/session/session.h"

namespace gpusim::exec {

/// Makes one report of a journal's entries, and prints each finding when it first comes up.
class Tally {
 public:
  /// Throws InputError for a bad `allow` or `deny`.
  Tally(const Settings& settings, std::ostream& out);

  void add(Entry entry);
  /// Call it when the program has ended.
  void add(const Counts& counts);
  /// The program starts again. The report keeps its findings and notes, and counts afresh.
  void start_again(std::uint64_t seed);
  /// The program has ended. Returns whether there is an error finding.
  bool end_run();
  /// Whether a launch so far has depended on its schedule.
  bool was_steered() const;
  bool is_partial() const { return report_.partial(); }
  /// Names the run that the report is about, if that is not the latest.
  void set_seed(std::uint64_t seed) { report_.seed = seed; }
  /// Ends with the notes and a summary, unless there was nothing to say and `terse` is set.
  Report finish(const Child::Ending& ending, bool terse);
  /// The kind of the first entry on which a process ended.
  std::optional<Entry::Kind> stop() const { return stop_; }

 private:
  void add_report(Report& report, const std::optional<Site>& launch);
  void add_finding(Finding finding, const std::optional<Site>& launch = {});
  void add_stop(const Entry& entry, const std::string& message);
  /// Adds a note that does not wait for the end: if it is new, `message` is printed now.
  void announce(const std::string& note, const std::string& message);
  /// False if it is not new.
  bool add_note(const std::string& note);
  void add_closing_notes(const Child::Ending& ending);
  void print(const std::string& text);

  const Settings& settings_;
  std::ostream& out_;
  Policy policy_;
  Report report_;  ///< Before the policy.
  std::map<std::string, std::size_t> finding_index_;
  std::size_t earlier_findings_ = 0;  ///< Those of earlier runs, which are counted already.
  Problems printed_findings_;
  std::map<std::string, std::vector<Finding>> unread_;  ///< By their entries' text.
  std::uint64_t selected_launches_ = 0;
  std::uint64_t other_launches_ = 0;
  std::vector<std::string> printed_notes_;
  std::optional<Entry::Kind> stop_;
  bool spoke_ = false;
};

}  // namespace gpusim::exec
