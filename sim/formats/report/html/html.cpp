#include "sim/formats/report/html/html.h"

#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/html/profile_sections.h"
#include "sim/formats/report/shown.h"
#include "sim/formats/report/text.h"

namespace gpusim::html {
namespace {

Markup aside(const Markup& text) { return element("p class='aside'", text); }

/// Nothing if it has no content.
Markup section(const char* title, const Markup& content, const Markup& legend = {}) {
  if (content.html().empty()) return {};
  return element("section", element("h2", title) + legend + content);
}

Markup preformatted(const std::string& text) {
  return text.empty() ? Markup() : element("pre", text);
}

Markup header(const Report& report, const Trace& trace) {
  Markup all = element("h1", trace.source.file);
  if (!trace.about.empty()) all += aside(trace.about);
  const char* verdict = !report.clean()    ? "p class='error'"
                        : report.partial() ? "p class='warning'"
                                           : "p class='ok'";
  all += element(verdict, element("b", summarize(report)));
  for (const std::string& note : report.notes) all += aside("note: " + note);
  return element("header", all);
}

Markup finding_article(const Finding& finding, Listings& listings) {
  const char* tag =
      finding.severity == Severity::kError ? "span class='error'" : "span class='warning'";
  const Markup kind = element(tag, Markup(to_string(finding.severity)) + "[" + finding.code + "]");
  Markup all = element("h3", kind + ": " + finding.message);
  for (const Site& site : finding.sites) all += listings.site(site);
  if (!finding.help.empty()) all += element("p", element("b", "help: ") + finding.help);
  return element("article", all + aside(describe_context(finding)));
}

Markup body(const Report& report, const Trace& trace) {
  Listings listings;
  Markup findings;
  for (const Finding& finding : report.findings) findings += finding_article(finding, listings);
  Markup mismatches;
  for (const Mismatch& mismatch : report.mismatches)
    mismatches += preformatted(describe_mismatch(mismatch, "got", "expected"));
  const Profile profile = report.profile.value_or(Profile());
  return header(report, trace) + section("Findings", findings) + section("Mismatches", mismatches) +
         section("Memory profile", profile_listings(profile, trace, listings),
                 aside("Passes through shared memory, and 32-byte sectors of global memory, over "
                       "all launches. Red is more than needed.")) +
         section(
             "Bank conflicts", bank_conflicts(profile, listings),
             aside("The worst access of each line. A grid is a group of lanes that are served "
                   "together, and a cell is a lane; + stands for more lanes at the same word.")) +
         section("Shown values", preformatted(describe_shown(report.shown))) +
         section("Printed by the kernels", preformatted(report.printed));
}

}  // namespace
}  // namespace gpusim::html

namespace gpusim {

std::string to_html(const Report& report, const Trace& trace) {
  return html::page("gpusim: " + trace.source.file, html::body(report, trace));
}

}  // namespace gpusim
