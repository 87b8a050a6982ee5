#include "tests/analysis/check/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "tests/helpers/passes.h"

namespace gpusim::test {
namespace {

constexpr const char* kPrologue =
    ".reg .pred %first, %leader, %block0, %warp0; "
    "setp.eq.u32 %first, %thread, 0; setp.lt.u32 %warp0, %thread, 32; "
    "mov.u32 %r0, %laneid; setp.eq.u32 %leader, %r0, 0; "
    "mov.u32 %r0, %ctaid.x; setp.eq.u32 %block0, %r0, 0; ";

/// In `expansion`, {0} and {1} are the arguments.
void expand(std::string& body, const std::string& macro, const char* expansion) {
  for (std::size_t at = 0; (at = body.find(macro + "(")) != std::string::npos;) {
    const std::size_t open = at + macro.size() + 1;
    const std::string arguments = body.substr(open, body.find(')', at) - open);
    const std::size_t comma = arguments.find(',');
    body.replace(at, open - at + arguments.size() + 1,
                 fmt::format(fmt::runtime(expansion), arguments.substr(0, comma),
                             arguments.substr(comma + 1)));
  }
}

template <class Describe>
std::string findings_under_seeds(Snippet snippet, Describe describe) {
  expand(snippet.body, "WAIT",
         "{{ .reg .pred ok; spin: mbarrier.try_wait.parity.shared.b64 ok, [{0}], {1}; "
         "@!ok bra spin; }}");
  expand(snippet.body, "CLUSTER_SYNC", "barrier.cluster.arrive; barrier.cluster.wait;");
  snippet.body.insert(0, kPrologue);
  snippet.declarations += " .shared .align 1024 .b8 tile[1024]; .shared .b64 full, empty;";
  for (const char* name : {"out", "flags", "in"})
    snippet.buffers.push_back(zeros<std::uint32_t>(name, 1024));
  snippet.buffers.back().init = Iota{};

  std::set<std::string> codes;
  for (snippet.options.seed = 0; snippet.options.seed < 4; ++snippet.options.seed) {
    const Report report = snippet.options.seed == 0
                              ? report_of_all_passes(to_trace(snippet), snippet.options)
                              : run_snippet(snippet);
    for (const Finding& finding : report.findings)
      codes.insert((finding.severity == Severity::kWarning ? "warning:" : "") + finding.code +
                   describe(finding));
  }
  return fmt::format("{}", fmt::join(codes, ", "));
}

}  // namespace

std::string verdict(Snippet snippet) {
  return findings_under_seeds(std::move(snippet), [](const Finding& /*finding*/) { return ""; });
}

Snippet without_lines(Snippet diff, char mark) {
  std::string& body = diff.body;
  for (std::size_t at = 0; (at = body.find('\n', at)) != std::string::npos;) {
    if (body[++at] == mark) body.erase(at, body.find('\n', at) - at);
    if (body[at] == '+' || body[at] == '-') body[at] = ' ';
  }
  return diff;
}

std::string marked_lines(Snippet snippet) {
  std::vector<std::string> marks{"?"};  // By line.
  std::istringstream body(snippet.body);
  for (std::string line; std::getline(body, line);) {
    const std::size_t comment = line.rfind("// ");
    marks.push_back(comment != std::string::npos ? line.substr(comment + 3) : "?");
  }
  snippet.hand_written = false;
  return findings_under_seeds(std::move(snippet), [&](const Finding& finding) {
    std::vector<std::string> found;
    for (const Site& site : finding.sites) found.push_back(marks.at(site.line));
    // Which access of a race comes first depends on the seed.
    if (finding.kind != FindingKind::kUninitialized && found.size() > 1)
      std::sort(found.begin(), found.begin() + 2);
    return fmt::format(": {}", fmt::join(found, " "));
  });
}

}  // namespace gpusim::test
