// Finding and quoting the user's source.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>

#include "sim/formats/report/finding_text.h"
#include "tests/helpers/scratch.h"

namespace gpusim::test {
namespace {

using testing::HasSubstr;

class Source : public testing::Test {
 protected:
  /// The report of a site that the module k.ptx traces to line 2 of `file`.
  std::string report_for(const std::string& file) const {
    const Site site{scratch.path("k.ptx"), 57, "trap;", file, 2};
    return scratch.relative(describe_finding({.sites = {site}}));
  }

  Scratch scratch;
};

TEST_F(Source, IsFoundAsWrittenOrBesideTheModule) {
  const std::string absolute = scratch.write("src/k.cu", "one\r\n\t  two  =  2;\r\n");
  EXPECT_THAT(report_for(absolute), HasSubstr("--> src/k.cu:2\n2 | two = 2;\n  | k.ptx:57: trap;"));
  EXPECT_THAT(report_for("src/k.cu"), HasSubstr("--> src/k.cu:2\n2 | two = 2;\n"));
  scratch.write("k.cu", "one\nmoved");
  EXPECT_THAT(report_for("/built/elsewhere/k.cu"), HasSubstr("--> k.cu:2\n2 | moved\n"));
}

TEST_F(Source, IsOnlyNamedIfItCannotBeQuoted) {
  scratch.write("short", "one\n");
  scratch.write("folder/file", "");
  std::filesystem::resize_file(scratch.write("huge", "one\ntwo\n"), 1 << 30);
  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  for (const std::string name : {"missing", "short", "folder", "huge", "pipe"}) {
    EXPECT_THAT(report_for(name), HasSubstr("--> " + name + ":2\n  | k.ptx:57: trap;\n"));
  }
}

TEST_F(Source, StaysOneLineOfText) {
  scratch.write("wild", "\n\x1B[2J {} \xFF");
  EXPECT_THAT(report_for("wild"), HasSubstr("\n2 | \\x1b[2J {} \uFFFD\n"));
  const std::string start(159, 'x');
  scratch.write("long", "\n" + start + "\u00E9 and more");
  EXPECT_THAT(report_for("long"), HasSubstr("\n2 | " + start + "...\n"));
}

}  // namespace
}  // namespace gpusim::test
