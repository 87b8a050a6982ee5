// --allow and --deny.
#include "sim/formats/report/policy.h"

#include <gmock/gmock.h>

#include "tests/formats/findings/examples.h"

namespace gpusim::test {
namespace {

using testing::Contains;
using Rules = std::vector<std::string>;

/// What becomes of a warning between k.cu:12 and line 90 of a module, which has no source there.
std::string fate(const Rules& allow, const Rules& deny = {}) {
  Report report{
      .findings = {{.severity = Severity::kWarning,
                    .sites = {{"out/k.ptx", 57, "", "/home/a:b/src/k.cu", 12}, {"out/k.ptx", 90}},
                    .code = "same-value-stores"}}};
  Policy(allow, deny).apply(report);
  return report.findings.empty() ? "gone" : std::string(to_string(report.findings[0].severity));
}

std::string refusal(const std::string& rule) {
  try {
    return fate({rule});
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Policy, ARuleNamesACodeAndMayNameALineOfEitherSite) {
  for (const std::string place : {"", ":12", ":90", ":k.cu:12", ":src/k.cu:12", ":./k.cu:12",
                                  ":/home/a:b/src/k.cu:12", ":k.ptx:90", ":out/k.ptx:90"}) {
    EXPECT_EQ(fate({"same-value-stores" + place}), "gone") << place;
    EXPECT_EQ(fate({}, {"same-value-stores" + place}), "error") << place;
  }
  for (const std::string place : {":13", ":57", ":k.cu:90", ":.cu:12", ":rc/k.cu:12", ":j.cu:12"}) {
    EXPECT_EQ(fate({"same-value-stores" + place}), "warning") << place;
  }
  EXPECT_EQ(fate({"data-race", "data-race:12"}), "warning");
}

TEST(Policy, ARuleWithALineWinsAndOtherwiseDenyDoes) {
  EXPECT_EQ(fate({"same-value-stores:12"}, {"same-value-stores"}), "gone");
  EXPECT_EQ(fate({"same-value-stores"}, {"same-value-stores:12"}), "error");
  EXPECT_EQ(fate({"same-value-stores"}, {"same-value-stores"}), "error");
  EXPECT_EQ(fate({"same-value-stores:12"}, {"same-value-stores:90"}), "error");
}

TEST(Policy, RefusesWhatIsNoRule) {
  EXPECT_EQ(refusal("datarace:3"), "unknown code 'datarace'; did you mean 'data-race'?");
  EXPECT_EQ(refusal("uninitialized"),
            "'uninitialized' is a kind of finding, not a code; its codes are: uninitialized-use, "
            "absent-lane, failed-answer, unwritten-output");
  for (const std::string place : {":", ":0", ":-1", ":1x", ":k.cu", "::4", ":99999999999"}) {
    EXPECT_EQ(refusal("trap" + place),
              "expected CODE, CODE:LINE or CODE:FILE:LINE, found 'trap" + place + "'");
  }
}

TEST(Policy, AnAllowedErrorLeavesACleanRunAndANote) {
  Snippet snippet = broken_example("data-race");
  snippet.options.allow = {"data-race"};
  snippet.options.seeds = 3;
  const Report report = run_snippet(snippet);
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.seed, 2);
  EXPECT_THAT(report.notes, Contains("1 finding allowed and not shown: 1 data-race"));
}

TEST(Policy, ADeniedWarningFailsTheRun) {
  Snippet snippet = broken_example("exit-during-cp-async");
  EXPECT_TRUE(run_snippet(snippet).clean());
  snippet.options.deny = {"exit-during-cp-async"};
  EXPECT_EQ(error_kinds(run_snippet(snippet)), "early-exit");
}

TEST(Policy, AFaultCannotBeAllowed) {
  Snippet snippet = broken_example("trap");
  snippet.options.allow = {"trap"};
  const Report report = run_snippet(snippet);
  EXPECT_EQ(error_kinds(report), "trap");
  EXPECT_THAT(report.notes, Contains("'trap' stops a run, so it cannot be allowed"));
}

}  // namespace
}  // namespace gpusim::test
