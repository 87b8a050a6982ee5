#include "sim/runtime/session/tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ostream>

#include "sim/core/base/symbols.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/text.h"
#include "sim/runtime/session/kernel_names.h"

namespace gpusim::exec {
namespace {

constexpr std::size_t kMostRemarks = 20;
constexpr std::size_t kMostPrintedBytes = 32 << 20;

bool lacks_source(const Finding& finding) {
  return !finding.sites.empty() && finding.sites.front().source_file.empty() &&
         finding.sites.front().line != 0;
}

bool lacks_host_source(const Finding& finding) {
  return std::ranges::any_of(
      finding.sites, [](const Site& site) { return site.line == 0 && site.source_file.empty(); });
}

std::string note_line(const std::string& note) {
  return fmt::format("note: {}\n", printable(note));
}

}  // namespace

Tally::Tally(const Settings& settings, std::ostream& out)
    : settings_(settings),
      out_(out),
      policy_(settings.options.allow, settings.options.deny, settings.options.all_warnings),
      report_{.seed = settings.options.seed} {}

void Tally::print(const std::string& text) {
  out_ << text << std::flush;
  spoke_ = true;
}

void Tally::add(Entry entry) {
  switch (entry.kind) {
    case Entry::Kind::kFindings:
      return add_report(entry.report, entry.launch);
    case Entry::Kind::kUnread:
      for (Finding& each : entry.report.findings) unread_[entry.text].push_back(std::move(each));
      return;
    case Entry::Kind::kRead:
      unread_.erase(entry.text);
      return;
    case Entry::Kind::kRemark:
      if (printed_notes_.size() < kMostRemarks) announce(entry.text, note_line(entry.text));
      return;
    case Entry::Kind::kUnsupported:
      return add_stop(entry, describe_error(UnsupportedError(entry.text)));
    case Entry::Kind::kBadInput:
      return add_stop(entry, describe_error(InputError(entry.text)));
  }
}

void Tally::add(const Counts& counts) {
  selected_launches_ = counts.selected_launches;
  other_launches_ = counts.other_launches;
  report_.skipped_blocks = counts.skipped_blocks;
  report_.stats = counts.stats;
}

void Tally::add_report(Report& report, const std::optional<Site>& launch) {
  for (const std::string& note : report.notes) add_note(note);
  for (Finding& finding : report.findings) add_finding(std::move(finding), launch);
  if (report_.printed.size() < kMostPrintedBytes) report_.printed += report.printed;
}

void Tally::add_stop(const Entry& entry, const std::string& message) {
  if (!stop_) stop_ = entry.kind;
  announce("the run stopped early: " + entry.text, message);
}

void Tally::announce(const std::string& note, const std::string& message) {
  if (!add_note(note)) return;
  printed_notes_.push_back(note);
  print(message);
}

void Tally::add_finding(Finding finding, const std::optional<Site>& launch) {
  const auto [known, is_new] =
      finding_index_.try_emplace(identity_of(finding), report_.findings.size());
  if (!is_new) {
    if (known->second >= earlier_findings_) report_.findings[known->second].count += finding.count;
    return;
  }
  Report alone{.findings = {finding}};
  report_.findings.push_back(std::move(finding));
  policy_.apply(alone);
  for (Finding& kept : alone.findings) {
    if (!printed_findings_.add(kept)) continue;
    kept.kernel = brief_kernel_name(kept.kernel);
    if (launch) kept.sites.push_back(*launch);
    print(describe_finding(kept) + "\n");
  }
}

bool Tally::add_note(const std::string& note) {
  std::vector<std::string>& notes = report_.notes;
  if (std::find(notes.begin(), notes.end(), note) != notes.end()) return false;
  notes.push_back(note);
  return true;
}

void Tally::add_closing_notes(const Child::Ending& ending) {
  if (std::any_of(report_.findings.begin(), report_.findings.end(), lacks_source)) {
    add_note("for source lines in place of lines of PTX, compile with -lineinfo");
  }
  if (std::ranges::any_of(report_.findings, lacks_host_source))
    add_note("for the lines of the host's code, compile with -g, and have addr2line on PATH");
  if (report_.partial()) {
    add_note(std::string(kPartialNote));
    spoke_ = true;
  }
  if (other_launches_ != 0) {
    add_note(fmt::format("--kernel '{}' matched {} of {} launches; the others were not checked",
                         settings_.kernels, selected_launches_,
                         selected_launches_ + other_launches_));
    spoke_ |= selected_launches_ == 0;
  } else if (selected_launches_ == 0 && !stop_) {
    // A launch is counted when it ends, which a signal may have kept it from.
    add_note(ending.signal == 0 ? "the program launched no kernel" : "no launch had finished");
  }
  if (ending.signal != 0) {
    add_note(
        fmt::format("signal {} ({}) ended the program", ending.signal, strsignal(ending.signal)));
    spoke_ |= ending.signal != SIGPIPE;
  }
}

void Tally::start_again(std::uint64_t seed) {
  report_.seed = seed;
  report_.printed.clear();
  earlier_findings_ = report_.findings.size();
}

bool Tally::was_steered() const {
  return std::count(report_.notes.begin(), report_.notes.end(), kScheduleNote) != 0;
}

bool Tally::end_run() {
  // A process that gpusim stopped might yet have read its error.
  if (stop_) unread_.clear();
  for (auto& entry : unread_) {
    for (Finding& finding : entry.second) add_finding(std::move(finding));
  }
  unread_.clear();
  Report judged{.findings = report_.findings};
  policy_.apply(judged);
  return judged.has_errors();
}

Report Tally::finish(const Child::Ending& ending, bool terse) {
  if (end_run()) std::erase(report_.notes, kScheduleNote);
  policy_.apply(report_);
  add_closing_notes(ending);
  if (spoke_ || !terse) {
    for (const std::string& note : report_.notes) {
      if (std::count(printed_notes_.begin(), printed_notes_.end(), note) == 0)
        print(note_line(note));
    }
    // What was cut short is not "ok".
    if (report_.has_errors() || (!stop_ && ending.signal == 0)) print(summarize(report_));
  }
  return std::move(report_);
}

}  // namespace gpusim::exec
