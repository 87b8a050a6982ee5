// Each code's example against its exact report. After a change of wording, run these tests with
// GPUSIM_BLESS=1 to rewrite expected/, and review the difference.
#include "sim/formats/report/catalogue.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>
#include <set>

#include "sim/core/base/files.h"
#include "sim/formats/report/finding_text.h"
#include "tests/formats/findings/examples.h"

namespace gpusim::test {
namespace {

namespace fs = std::filesystem;

const fs::path kExpected = GPUSIM_SOURCE_DIR "/tests/formats/findings/expected";

std::set<std::string> all_codes() {
  std::set<std::string> codes;
  for (const CodeEntry& entry : catalogue()) codes.emplace(entry.code);
  return codes;
}

/// tests/programs/cuda has the others.
std::set<std::string> codes_of_kernels() {
  std::set<std::string> codes = all_codes();
  std::erase_if(codes, [](const auto& code) { return require_code(code).example.is_host_code; });
  return codes;
}

std::string findings_of(const Snippet& snippet) {
  std::string text;
  for (const Finding& finding : run_snippet(snippet).findings) {
    text += (text.empty() ? "" : "\n") + describe_finding(finding);
  }
  return text;
}

class EachCode : public testing::TestWithParam<std::string> {};

TEST_P(EachCode, IsWhatItsBrokenExampleGets) {
  const CodeEntry& entry = require_code(GetParam());
  const Report report = run_snippet(broken_example(entry.code));
  ASSERT_FALSE(report.findings.empty());
  const Finding& finding = report.findings.front();
  EXPECT_EQ(finding.code, entry.code);
  EXPECT_EQ(finding.kind, entry.kind);
  EXPECT_EQ(finding.severity, entry.severity);
  EXPECT_NE(finding.help, "");
}

TEST_P(EachCode, HasItsExpectedText) {
  const fs::path file = kExpected / (GetParam() + ".txt");
  const std::string text = findings_of(broken_example(GetParam()));
  if (std::getenv("GPUSIM_BLESS") != nullptr) std::ofstream(file) << text;
  EXPECT_EQ(text, read_file(file));
}

TEST_P(EachCode, IsGoneAfterTheRepair) {
  Snippet snippet = repaired_example(GetParam());
  for (; snippet.options.seed < 4; ++snippet.options.seed) EXPECT_EQ(findings_of(snippet), "");
}

INSTANTIATE_TEST_SUITE_P(, EachCode, testing::ValuesIn(codes_of_kernels()), [](const auto& info) {
  std::string name = info.param;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
});

TEST(Catalogue, IsInTheManual) {
  const std::string manual = read_file(GPUSIM_SOURCE_DIR "/docs/findings.md");
  for (const CodeEntry& entry : catalogue()) {
    const std::string row = "| `" + std::string(entry.code) + "` | `" +
                            std::string(to_string(entry.kind)) + "` | " +
                            std::string(to_string(entry.severity));
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

// Wherever a code is given to a finding, it stands right before its kind.
TEST(Catalogue, HasEveryCodeThatTheSimulatorNames) {
  const std::regex naming(R"re("([a-z0-9-]+)",\s*(Finding)?Kind::k)re");
  std::set<std::string> named;
  for (const auto& file : fs::recursive_directory_iterator(GPUSIM_SOURCE_DIR "/sim")) {
    const std::string text = file.is_regular_file() ? read_file(file) : "";
    if (text.find("FindingKind") == std::string::npos) continue;
    for (std::sregex_iterator match(text.begin(), text.end(), naming), end; match != end; ++match) {
      named.insert(match->str(1));
    }
  }
  for (const CodeEntry& entry : catalogue()) {
    if (entry.stops_the_run()) named.emplace(entry.code);
  }
  EXPECT_EQ(named, all_codes());
}

TEST(Catalogue, HasEachCodeOnceAndNoReportIsLeftOver) {
  std::set<std::string> reports;
  for (const auto& file : fs::directory_iterator(kExpected)) reports.insert(file.path().stem());
  EXPECT_EQ(reports, codes_of_kernels());
  EXPECT_EQ(catalogue().size(), all_codes().size());
}

}  // namespace
}  // namespace gpusim::test
