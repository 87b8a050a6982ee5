#include "sim/formats/report/sarif.h"

#include <gtest/gtest.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

namespace json = boost::json;

/// What the log has at a JSON pointer into its one run.
std::string part(const Report& report, const std::string& pointer) {
  return json::serialize(json::parse(to_sarif(report, "t.toml")).at_pointer("/runs/0" + pointer));
}

std::string compact(const char* text) { return json::serialize(json::parse(text)); }

TEST(Sarif, AResultHasBothSitesAndTheRepair) {
  const Report report{
      .findings = {{.message = "a race",
                    .kernel = "k",
                    .sites = {{"k.ptx", 57, "ld;", "/my src/k#.cu", 12, {1, 0, 0}, 3, 1, "reads"},
                              {std::filesystem::absolute("k.ptx"), 40, "st;"}},
                    .code = "data-race",
                    .help = "wait",
                    .count = 5}}};
  EXPECT_EQ(part(report, "/results/0/ruleId"), R"("data-race")");
  EXPECT_EQ(part(report, "/results/0/level"), R"("error")");
  EXPECT_EQ(part(report, "/results/0/message/text"), R"("a race\nhelp: wait")");
  EXPECT_EQ(part(report, "/results/0/occurrenceCount"), "5");
  EXPECT_EQ(part(report, "/results/0/locations"), compact(R"j([{
    "physicalLocation": {"artifactLocation": {"uri": "file:///my%20src/k%23.cu"},
                         "region": {"startLine": 12}},
    "id": 0,
    "message": {"text": "reads, in block (1, 0, 0), warp 3, lane 0 (k.ptx:57: ld;)"}}])j"));
  EXPECT_EQ(part(report, "/results/0/relatedLocations/0/physicalLocation"),
            compact(R"({"artifactLocation": {"uri": "k.ptx"}, "region": {"startLine": 40}})"));
}

TEST(Sarif, AFindingWithNoSiteIsPlacedInTheTrace) {
  EXPECT_EQ(part({.findings = {{.code = "tensor-map"}}}, "/results/0/locations"),
            compact(R"([{"physicalLocation": {"artifactLocation": {"uri": "t.toml"}}}])"));
}

TEST(Sarif, UsersTextIsNeitherPlaceholderNorLink) {
  EXPECT_EQ(part({.findings = {{.message = "{0} [a](b) \xFF"}}}, "/results/0/message/text"),
            "\"{{0}} [a] (b) \uFFFD\"");
}

TEST(Sarif, ACleanRunHasEveryRuleAndNoResult) {
  EXPECT_EQ(part({}, "/results"), "[]");
  EXPECT_EQ(json::parse(part({}, "/tool/driver/rules")).as_array().size(), catalogue().size());
  EXPECT_EQ(part({}, "/tool/driver/rules/0/id"), R"("data-race")");
}

TEST(Sarif, MismatchesAndNotesAreNotifications) {
  const Report report{.mismatches = {{.buffer = "c"}}, .notes = {"a note"}};
  const std::string notifications = "/invocations/0/toolExecutionNotifications";
  EXPECT_EQ(part(report, notifications + "/0/level"), R"("error")");
  EXPECT_EQ(part(report, notifications + "/1/message/text"), R"("a note")");
}

}  // namespace
}  // namespace gpusim
