// The programs as a user runs them: output, files and exit statuses.
#include <gmock/gmock.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <filesystem>

#include "sim/core/base/files.h"
#include "tests/helpers/process.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kStore = "st.global.u32 [%rd0], 7;";

class Cli : public TraceFiles {
 protected:
  /// A trace whose kernel has the address of `out` in %rd0, and `body` on line 7.
  std::string trace(const std::string& name, const std::string& body,
                    const std::string& rest = "") const {
    scratch.write(name + ".ptx",
                  module_with(".param .u64 out", "ld.param.u64 %rd0, [out];\n" + body));
    const std::string module = std::filesystem::path(name).filename().string() + ".ptx";
    return scratch.write(name + ".toml",
                         std::string(kTraceHead) +
                             "[buffers.out]\ndtype = 'u32'\nshape = [1]\nexpect = [7]\n"
                             "[[launch]]\nblock = [1]\nargs = ['out']\nmodule = '" +
                             module + "'\n" + rest);
  }

  ProcessResult gpusim(std::vector<std::string> words) const {
    words.insert(words.begin(), built_program("gpusim"));
    ProcessResult result = run_process(words);
    result.out = scratch.relative(result.out);
    result.err = scratch.relative(result.err);
    return result;
  }
};

TEST_F(Cli, ACleanRunGives0) {
  const ProcessResult result = gpusim({"run", trace("t", kStore)});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, StartsWith("ok: 0 errors"));
  EXPECT_EQ(result.err, "");
}

TEST_F(Cli, AnUncheckedRunSaysWhatWasLookedFor) {
  EXPECT_THAT(gpusim({"run", "--no-check", trace("t", kStore)}).out,
              StartsWith("note: only faults that stop a run were looked for"));
}

TEST_F(Cli, AMismatchGives1) {
  const ProcessResult result = gpusim({"run", trace("t", "")});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, StartsWith("mismatch: buffer 'out' differs in 1 of 1 element\n"));
}

TEST_F(Cli, AFindingGives1AndItsLine) {
  const ProcessResult result =
      gpusim({"run", "--json", "--no-check", trace("t", "st.global.u32 [%rd0+4096], 7;")});
  EXPECT_EQ(result.status, 1);
  const boost::json::value finding = boost::json::parse(result.out).at("findings").at(0);
  EXPECT_EQ(finding.at("kind").as_string(), "out-of-bounds");
  EXPECT_EQ(finding.at("line").as_int64(), 7);
}

TEST_F(Cli, BadInputGives2) {
  const ProcessResult result = gpusim({"run", "--json", trace("t", kStore, "gird = [2]")});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(result.err,
            "error: t.toml:11: launch[0].gird: unknown key 'gird'; did you mean 'grid'?\n");
}

TEST_F(Cli, BadUsageGives2) {
  const std::string file = trace("t", kStore);
  const std::vector<std::vector<std::string>> mistakes{
      {},
      {"run"},
      {"walk", file},
      {"run", file, "--threads", "0"},
      {"run", file, "--seed", "-1"},
      {"run", file, "--seeds", "2x"},
      {"run", file, "--log-warp", "0"},
      {"run", file, "--dump", file},
      {"run", file, "--allow", "nothing"},
      {"test", file, "--deny", "data-race:x"},
      {"run", file, "--sarif", scratch.path("none/log.sarif")},
      {"test", scratch.path("none")}};
  for (const std::vector<std::string>& words : mistakes) {
    const ProcessResult result = gpusim(words);
    EXPECT_EQ(result.status, 2) << testing::PrintToString(words);
    EXPECT_NE(result.err, "");
  }
  EXPECT_EQ(gpusim({"--help"}).status, 0);
}

TEST_F(Cli, ShardsShareOutTheTracesHoweverTheyAreCounted) {
  for (const char* name : {"a", "b", "c"}) trace(name, kStore);
  const auto shard = [&](const char* part) {
    return gpusim({"test", "--threads", "3", "--shard", part, scratch.path("")});
  };
  EXPECT_EQ(shard("0/2").out, "ok    a.toml\nok    c.toml\n2 passed, 0 failed\n");
  EXPECT_EQ(shard("1/2").out, "ok    b.toml\n1 passed, 0 failed\n");
  EXPECT_EQ(shard("2/2").out, shard("0/2").out);
  EXPECT_EQ(shard("3/2").status, 2);
  EXPECT_EQ(shard("0/0").status, 2);
}

TEST_F(Cli, JunitKeepsNamesAsText) {
  trace("good", kStore);
  trace("<a&\"b>", "");
  EXPECT_EQ(gpusim({"test", "--junit", scratch.path("r.xml"), scratch.path("")}).status, 1);
  const char* const parse =
      "import sys, xml.etree.ElementTree as tree\n"
      "suite = tree.parse(sys.argv[1]).find('testsuite')\n"
      "print(suite.get('tests'), suite.get('failures'))\n"
      "for case in suite: print(case.get('name'), len(case))";
  const ProcessResult parsed =
      run_process({find_program("python3"), "-c", parse, scratch.path("r.xml")});
  EXPECT_EQ(scratch.relative(parsed.out), "2 1\n<a&\"b>.toml 1\ngood.toml 0\n") << parsed.err;
}

TEST_F(Cli, AnOutputThatIsCutShortLeavesNothing) {
  const std::string endless = "again: red.global.add.u32 [%rd0], 1; bra again;";
  std::filesystem::create_directory(scratch.path("out"));
  const auto log_under = [&](const std::string& limit, const char* steps) {
    return run_process({"/bin/sh", "-c", limit + R"( "$@")", "sh", built_program("gpusim"), "run",
                        "--max-steps", steps, "--log", scratch.path("out/log"),
                        trace("t", endless)});
  };
  const ProcessResult full = log_under("ulimit -f 1;", "1000");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("cannot write the file"));
  EXPECT_EQ(log_under("timeout -s INT 0.2", "1000000000000").status, 124);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path("out")));
}

TEST_F(Cli, ARunMakesDoWithTheThreadsThatItGets) {
  const auto under_limits = [](std::vector<std::string> words) {
    // No thread's stack fits.
    words.insert(words.begin(),
                 {"/bin/sh", "-c", R"(ulimit -s 4000000 && ulimit -v 2000000 && "$@")", "sh",
                  built_program("gpusim")});
    return run_process(words);
  };
  if (under_limits({"--version"}).status != 0) GTEST_SKIP() << "it cannot start, as under ASan";
  const ProcessResult result =
      under_limits({"run", "--no-check", "--threads", "4", trace("t", kStore, "grid = [8]")});
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(Cli, UnsupportedCodeGives3) {
  const ProcessResult result = gpusim({"run", trace("t", "txq.width.b32 %r0, [%rd0];")});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, StartsWith("unsupported: t.ptx:7: "));
  EXPECT_THAT(result.err, HasSubstr("txq"));
}

TEST_F(Cli, MaxStepsEndsALongLoop) {
  const std::string loop = "again: add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;";
  const ProcessResult result = gpusim({"run", "--max-steps", "1000", trace("t", loop)});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, StartsWith("error[step-limit]"));
}

TEST_F(Cli, ShowsAProfileOnlyIfAsked) {
  const std::string file = trace("t", "");
  EXPECT_THAT(gpusim({"run", "--profile", file}).out, HasSubstr("profile: shared-memory"));
  EXPECT_THAT(gpusim({"run", "--profile", "--json", file}).out, HasSubstr("\"profile\":["));
  EXPECT_THAT(gpusim({"run", file}).out, testing::Not(HasSubstr("profile: ")));
}

TEST_F(Cli, PrintfGoesToStandardOutputOrIntoTheJson) {
  const std::string file = trace("t", "");
  scratch.write("t.ptx", R"(.version 8.0
      .target sm_80
      .address_size 64
      .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
      .global .b8 text[3] = {104, 105, 0};
      .visible .entry k(.param .u64 out) {
        .reg .b64 %text;
        .param .b64 format; .param .b64 values; .param .b32 count;
        cvta.global.u64 %text, text;
        st.param.b64 [format], %text;
        st.param.b64 [values], 0;
        call (count), vprintf, (format, values);
        ret;
      })");
  EXPECT_THAT(gpusim({"run", file}).out, StartsWith("hi\nmismatch"));
  EXPECT_EQ(boost::json::parse(gpusim({"run", "--json", file}).out).at("printed").as_string(),
            "hi");
}

TEST_F(Cli, DumpWritesWhatNumpyWould) {
  ASSERT_EQ(gpusim({"run", trace("t", kStore), "--dump", scratch.path("new/folder")}).status, 0);
  std::string header = "{'descr': '<u4', 'fortran_order': False, 'shape': (1,), }";
  header.resize(117, ' ');
  EXPECT_EQ(read_file(scratch.path("new/folder/out.npy")),
            npy_bytes(header + "\n", std::string("\7\0\0\0", 4)));
}

TEST_F(Cli, DumpTakesTheLongestNameAndFailsBeforeTheRun) {
  const std::string name(251, 'x');
  const std::string file = trace("t", kStore, "[buffers." + name + "]\ndtype = 'u8'\nshape = 1");
  EXPECT_EQ(gpusim({"run", file, "--dump", scratch.path("d")}).status, 0);
  EXPECT_TRUE(std::filesystem::exists(scratch.path("d/" + name + ".npy")));
  EXPECT_EQ(gpusim({"run", file, "--dump", file + "/d", "--log", scratch.path("log")}).status, 2);
  EXPECT_FALSE(std::filesystem::exists(scratch.path("log")));
}

TEST_F(Cli, DumpReplacesEarlierDumpsButNoInput) {
  const std::string buffer = "[buffers.a]\ndtype = 'u8'\nshape = 1\n";
  const std::string source = trace("source", kStore, buffer + "init = [5]");
  for (int i = 0; i < 2; ++i) {
    ASSERT_EQ(gpusim({"run", source, "--dump", scratch.path("d")}).status, 0);
  }
  const std::string before = read_file(scratch.path("d/a.npy"));
  std::filesystem::create_directory_symlink(scratch.path("d"), scratch.path("link"));
  for (const std::string key : {"init", "expect"}) {
    const std::string file = trace("t", kStore, buffer + key + " = 'd/a.npy'");
    for (const std::string folder : {"d", "d/../d/", "link"}) {
      const ProcessResult result = gpusim({"run", file, "--dump", scratch.path(folder)});
      EXPECT_EQ(result.status, 2) << key << ' ' << folder;
      EXPECT_THAT(result.err, HasSubstr("a.npy: the trace reads this file"));
      EXPECT_EQ(read_file(scratch.path("d/a.npy")), before);
    }
  }
}

TEST_F(Cli, NoReportReplacesAnInput) {
  const std::string file = trace("t", kStore);
  for (const auto& [command, option, input] :
       {std::tuple{"run", "--log", file},
        {"run", "--html", scratch.path("t.ptx")},
        {"run", "--sarif", scratch.write("a.NPY", "an array")},
        {"exec", "--report", file},
        {"test", "--junit", trace("other", kStore)}}) {
    const std::string before = read_file(input);
    EXPECT_THAT(gpusim({command, option, input, file}).err, HasSubstr("must not replace"));
    EXPECT_EQ(read_file(input), before);
  }
}

TEST_F(Cli, ANulInANameDoesNotCutTheErrorShort) {
  const std::string file = trace("t", kStore, "[buffers.\"a\\u0000b\"]\ndtype = 'u8'\nshape = 1");
  EXPECT_THAT(gpusim({"run", file}).err, HasSubstr("buffers.a\\x00b: "));
}

TEST_F(Cli, TheLogIsFiltered) {
  const std::string file = trace("t", kStore, "grid = [4]");
  const std::string log = scratch.path("log");
  const auto lines_logged = [&](const std::string& warps) {
    EXPECT_EQ(gpusim({"run", "--log", log, "--log-line", "7", "--log-block", "1,3", "--log-warp",
                      warps, file})
                  .status,
              0);
    const std::string text = read_file(log);
    return std::count(text.begin(), text.end(), '\n');
  };
  EXPECT_EQ(lines_logged("0"), 2);
  EXPECT_EQ(lines_logged("1"), 0);
}

TEST_F(Cli, ARunThatIsRefusedLeavesAnOlderLogAlone) {
  const std::string log = scratch.write("logs/log", "older");
  EXPECT_EQ(gpusim({"run", "--log", log, trace("t", kStore, "grid = [0]")}).status, 2);
  EXPECT_EQ(read_file(log), "older");
  const std::filesystem::directory_iterator files(scratch.path("logs"));
  EXPECT_EQ(std::distance(begin(files), end(files)), 1);
}

TEST_F(Cli, AllowAndDenyDecideTheStatus) {
  const std::string file = trace("t", kStore, "grid = [2]");
  EXPECT_EQ(gpusim({"run", file}).status, 0);
  for (const char* command : {"run", "test"}) {
    EXPECT_EQ(gpusim({command, "--deny", "same-value-stores", "--deny", "trap", file}).status, 1);
    EXPECT_EQ(gpusim({command, "--deny", "same-value-stores", "--allow",
                      "same-value-stores:t.ptx:7", file})
                  .status,
              0);
  }
}

TEST_F(Cli, SarifIsWrittenOnlyForARunWithAVerdict) {
  const std::string log = scratch.write("log.sarif", "older");
  EXPECT_EQ(gpusim({"run", "--sarif", log, trace("t", kStore, "grid = [0]")}).status, 2);
  EXPECT_EQ(read_file(log), "older");
  const ProcessResult result = gpusim({"run", "--sarif", log, trace("t", "trap;")});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, StartsWith("error[trap]"));
  const boost::json::value sarif = boost::json::parse(read_file(log));
  EXPECT_EQ(sarif.at("version").as_string(), "2.1.0");
  EXPECT_EQ(sarif.at_pointer("/runs/0/results/0/ruleId").as_string(), "trap");
}

TEST_F(Cli, ExplainListsDescribesAndSuggestsCodes) {
  EXPECT_THAT(gpusim({"explain"}).out, StartsWith("race:\n  data-race  "));
  const ProcessResult known = gpusim({"explain", "trap"});
  EXPECT_EQ(known.status, 0);
  EXPECT_THAT(known.out, StartsWith("trap (error of kind trap, stops the run)\n"));
  EXPECT_THAT(known.out, HasSubstr("For 1 block of 32 threads. %thread is the thread's index"));
  EXPECT_THAT(known.out, EndsWith("+ setp.ge.u32 %p0, %thread, 32;\n  @%p0 trap;\n"));
  const ProcessResult unknown = gpusim({"explain", "unwaited-cp"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_EQ(unknown.err, "error: unknown code 'unwaited-cp'; did you mean 'unwaited-copy'?\n");
}

TEST_F(Cli, TestHoldsEveryTraceToItsExpectations) {
  trace("good/a", kStore);
  trace("good/deeper/b", "trap;", "[expect]\nfindings = ['trap']");
  trace("bad/c", kStore, "[expect]\nfindings = ['race', 'deadlock']");
  trace("bad/d", "");
  scratch.write("bad/e.toml", "?");

  const ProcessResult good =
      gpusim({"test", "--threads", "2", "--seeds", "2", scratch.path("good")});
  EXPECT_EQ(good.status, 0);
  EXPECT_EQ(good.out, "ok    good/a.toml\nok    good/deeper/b.toml\n2 passed, 0 failed\n");

  const ProcessResult mixed = gpusim({"test", scratch.path("bad"), scratch.path("good/a.toml")});
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.out, StartsWith("FAIL  bad/c.toml\n      expected an error of kind race or "
                                    "deadlock, but found none\n"));
  EXPECT_THAT(mixed.out, EndsWith("1 passed, 3 failed\n"));
}

TEST_F(Cli, SupportSaysWhyItHasNoForm) {
  for (const auto& [name, ending] : {std::pair{"mma.sp", "only dense products are.\n"},
                                     {"mma.sp::ordered_metadata.sync", "dense products are.\n"},
                                     {"multimem.cp", "a multicast address.\n"},
                                     {"ldmatirx.x4", "; did you mean 'ldmatrix.x4'?\n"},
                                     {"tcgen99.frob", "no form of 'tcgen99.frob'\n"}}) {
    const ProcessResult result = gpusim({"support", name});
    EXPECT_EQ(result.status, 3);
    EXPECT_THAT(result.err, EndsWith(ending));
  }
}

TEST_F(Cli, BadUsageNamesTheWord) {
  const std::string hwcheck = built_program("gpusim-hwcheck");
  EXPECT_EQ(gpusim({"rnu"}).err, "error: unknown command 'rnu'; did you mean 'run'?\n");
  EXPECT_EQ(run_process({hwcheck, "fuz"}).err,
            "error: unknown command 'fuz'; did you mean 'fuzz'?\n");
  EXPECT_THAT(run_process({hwcheck, "fuzz", "--seconds", "nan"}).err, HasSubstr("found 'nan'"));
}

TEST_F(Cli, HwcheckSaysWhenThereIsNoGpu) {
  const ProcessResult result =
      run_process({"/usr/bin/env", "CUDA_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=-1",
                   built_program("gpusim-hwcheck"), "run", trace("t", kStore)});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, StartsWith("error: there is no GPU to check against: "));
}

}  // namespace
}  // namespace gpusim::test
