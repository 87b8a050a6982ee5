// Runs on a smaller GPU, and runs that skip blocks.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bitset>
#include <random>

#include "sim/core/base/files.h"
#include "sim/runtime/device/byte_set.h"
#include "sim/runtime/device/repeat.h"
#include "sim/runtime/device/snapshot.h"
#include "tests/helpers/process.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class Sampled : public TraceFiles {
 protected:
  /// Its kernel has `from` in %rd0, `to` in %rd1 and the thread's number in %r0. `body` starts on
  /// line 7.
  std::string launch(const std::string& name, const std::string& body, const std::string& from,
                     const std::string& to, std::uint64_t grid = 1000) const {
    scratch.write(name + ".ptx", module_with(".param .u64 from, .param .u64 to",
                                             "ld.param.u64 %rd0, [from]; ld.param.u64 %rd1, [to];"
                                             "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x;"
                                             "mad.lo.u32 %r0, %r0, 32, %r1;\n" +
                                                 body));
    return fmt::format(
        "[[launch]]\nmodule = '{}.ptx'\ngrid = {}\nblock = 32\nargs = ['{}', '{}']\n", name, grid,
        from, to);
  }

  static std::string buffer(const std::string& name, std::uint64_t words = 32'000,
                            const std::string& rest = "init = 'uninitialized'") {
    return fmt::format("buffers.{} = {{ dtype = 'u32', shape = {}, {} }}\n", name, words, rest);
  }

  static constexpr const char* kNumber =
      "mad.wide.u32 %rd1, %r0, 4, %rd1; st.global.u32 [%rd1], %r0;";
  static constexpr const char* kLoad =
      "mad.wide.u32 %rd0, %r0, 4, %rd0; ld.global.u32 %r2, [%rd0];";
};

TEST_F(Sampled, RunsTheFirstTheLastAndSeededBlocks) {
  const std::string trace = buffer("a", 32'000, "init = 'zeros'") + launch("k", kNumber, "a", "a");
  const auto blocks_run = [&](std::uint64_t seed) {
    const Report report = run_trace(trace, {.seed = seed, .sample = 8});
    EXPECT_EQ(report.skipped_blocks, 992U);
    std::vector<unsigned> blocks;
    for (const unsigned number : report.buffer("a").as<unsigned>()) {
      if (number % 32 == 1) blocks.push_back(number / 32);
    }
    return blocks;
  };
  const std::vector<unsigned> blocks = blocks_run(0);
  ASSERT_EQ(blocks.size(), 8U);
  EXPECT_EQ(blocks.front(), 0U);
  EXPECT_EQ(blocks.back(), 999U);
  EXPECT_NE(blocks_run(1), blocks);
  EXPECT_FALSE(run_trace(trace, {.sample = 1000}).partial());
}

TEST_F(Sampled, EveryFormatSaysThatItIsPartial) {
  const std::string trace = write_trace(
      buffer("a", 64, "expect = [" + fmt::format("{}", fmt::join(std::vector(64, 7), ",")) + "]") +
      buffer("b") + launch("k", kNumber, "a", "b"));
  const std::string other = scratch.write("other", "");
  const auto output = [&](std::vector<std::string> words) {
    words.insert(words.begin(), built_program("gpusim"));
    words.insert(words.end(), {"--sample", "4", trace});
    const ProcessResult result = run_process(words);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    return result.out;
  };
  EXPECT_THAT(output({"run"}), HasSubstr("\npartial: 0 errors, 0 warnings, 996 blocks skipped; "));
  EXPECT_THAT(output({"run"}), HasSubstr("no buffer was compared"));
  EXPECT_THAT(output({"run", "--json"}), HasSubstr(R"("partial":true,"skipped_blocks":996)"));
  EXPECT_THAT(output({"test"}), HasSubstr("(partial)\n1 passed, 0 failed; 1 partial"));
  for (const auto& [command, option] :
       {std::pair("run", "--sarif"), std::pair("run", "--html"), std::pair("test", "--junit")}) {
    output({command, option, other});
    EXPECT_THAT(read_file(other), HasSubstr("this report is partial")) << option;
  }
}

TEST_F(Sampled, FindsAnOverflowInHugeBuffersThatItHardlyTouches) {
  const auto copy = [&](const std::string& offset) {
    const std::string body = offset +
                             "add.u64 %rd0, %rd0, %rd2; add.u64 %rd1, %rd1, %rd2;\n"
                             "ld.global.u32 %r2, [%rd0];\nst.global.u32 [%rd1], %r2;";
    const std::string trace =
        write_trace(buffer("a", 1 << 30, "init = { random = 1 }") + buffer("b", 1 << 30) +
                    launch("k", body, "a", "b", 1 << 25));
    return run_process({built_program("gpusim"), "run", "--sample", "64", trace});
  };
  const ProcessResult right = copy("mul.wide.u32 %rd2, %r0, 4;");
  EXPECT_EQ(right.status, 0) << right.out << right.err;
  EXPECT_LT(right.peak_bytes, 1U << 30);  // Sanitizers need room.
  const ProcessResult wrong = copy("shl.b32 %r1, %r0, 2; cvt.s64.s32 %rd2, %r1;");
  EXPECT_THAT(wrong.out, StartsWith("error[out-of-bounds]"));
  EXPECT_THAT(wrong.out, HasSubstr("k.ptx:8"));
  EXPECT_THAT(wrong.out, HasSubstr("\nfailed, partial: 1 error"));
}

TEST_F(Sampled, WhatDependsOnSkippedBlocksIsNoFinding) {
  const std::string numbers =
      buffer("a") + buffer("b") + buffer("c") + launch("fill", kNumber, "a", "a");
  const std::string load = kLoad;
  for (const std::string& body : {
           // A scatter, which races at index 0.
           load + "mad.wide.u32 %rd1, %r2, 4, %rd1; st.global.u32 [%rd1], %r0;",
           // An index that is relative to the thread's own.
           load + "sub.u32 %r2, %r2, %r0; mad.wide.u32 %rd1, %r2, 4, %rd1; red.global.add.u32 "
                  "[%rd1], 1;",
           load + "setp.ne.u32 %p0, %r2, %r0; @%p0 trap;",
           load + "setp.eq.u32 %p0, %r2, %r0; @%p0 bra end; st.global.u32 [%rd1+-4], 0; end: ret;",
       }) {
    // A copy lies in between, and the launch is too small to be sampled.
    std::string trace = numbers;
    trace += launch("copy", load + "mad.wide.u32 %rd1, %r0, 4, %rd1; st.global.u32 [%rd1], %r2;",
                    "a", "b", 4) +
             launch("clear", kNumber, "c", "c", 4) + launch("use", body, "b", "c", 4);
    EXPECT_THAT(run_trace(trace).findings, IsEmpty()) << body;
    const Report report = run_trace(trace, {.sample = 4});
    EXPECT_THAT(report.findings, IsEmpty()) << body << to_text(report);
    EXPECT_THAT(report.notes, Contains(HasSubstr("use.ptx:7 was not judged"))) << body;
    EXPECT_THAT(run_trace(trace, {.check = false, .sample = 4}).findings, IsEmpty()) << body;
  }
}

TEST_F(Sampled, WhatDoesNotDependOnThemIsStillFound) {
  const std::string numbers =
      buffer("a") + buffer("b", 100) + buffer("never") + launch("fill", kNumber, "a", "a");
  const std::string load = kLoad;
  const std::string scatter = load + "\nmad.wide.u32 %rd1, %r2, 4, %rd1; st.global.u32 [%rd1], 1;";
  const auto first_finding = [&](const std::string& second) {
    const Report report = run_trace(numbers + second, {.sample = 4});
    EXPECT_THAT(report.notes, Not(Contains(HasSubstr("not judged"))));
    if (report.findings.empty()) return std::string("none");
    return fmt::format("{}:{}", report.findings[0].code, report.findings[0].sites[0].line);
  };
  // It stores made-up values, but at addresses of its own.
  EXPECT_EQ(first_finding(
                launch("k", load + "\nmad.wide.u32 %rd1, %r0, 4, %rd1; st.global.u32 [%rd1], %r2;",
                       "a", "b", 4)),
            "out-of-bounds:8");
  // The same blocks run again, so their indices are real.
  EXPECT_EQ(first_finding(launch("k", scatter, "a", "b")), "out-of-bounds:8");
  EXPECT_EQ(first_finding(launch("k", scatter, "never", "b", 1)), "uninitialized-use:8");
}

TEST_F(Sampled, AWithheldRaceHidesNoLaterOneAtItsLine) {
  const std::string scatter =
      std::string(kLoad) + "\nmad.wide.u32 %rd1, %r2, 4, %rd1; st.global.u32 [%rd1], %r0;";
  std::string trace = buffer("gap") + buffer("zeros", 64, "init = 'zeros'") + buffer("out") +
                      launch("fill", kNumber, "gap", "gap") + launch("k", scatter, "gap", "out", 2);
  EXPECT_THAT(run_trace(trace, {.sample = 2}).findings, IsEmpty());
  trace += launch("k", scatter, "zeros", "out", 2);
  EXPECT_THAT(run_trace(trace, {.sample = 2}).findings,
              Contains(testing::Field(&Finding::code, "data-race")));
}

TEST_F(Sampled, SmsShrinksTheGpu) {
  const std::string trace = buffer("a", 3, "init = 'zeros'") +
                            launch("k",
                                   "mov.u32 %r2, %nsmid; red.global.max.u32 [%rd0], %r2; mov.u32 "
                                   "%r2, %smid; red.global.max.u32 [%rd0+4], %r2;",
                                   "a", "a", 200);
  const auto seen = [&](const std::string& head, unsigned sms) {
    return run_trace(head + trace, {.sms = sms}).buffer("a").as<unsigned>();
  };
  EXPECT_THAT(seen("", 0), ElementsAre(132, 131, 0));
  EXPECT_THAT(seen("", 3), ElementsAre(3, 2, 0));
  EXPECT_THAT(seen("sms = 5\n", 0), ElementsAre(5, 4, 0));
  EXPECT_THAT(seen("sms = 5\n", 3), ElementsAre(3, 2, 0));
  EXPECT_THAT(refusal("sms = 133\n" + trace),
              HasSubstr("t.toml:3: sms: 'sms' is 133, but sm_90a has only 132 multiprocessors"));
  EXPECT_THAT(refusal("sample = 0\n" + trace), HasSubstr("t.toml:3: sample: "));
}

TEST(Snapshots, PutBackWhatHasChanged) {
  std::vector<std::byte> bytes(2 * kLongestPattern + 5);
  bytes[kLongestPattern + 1] = bytes.back() = std::byte{1};
  const std::vector before = bytes;
  const Snapshot snapshot(bytes);
  for (std::size_t at = 1; at < bytes.size(); at += kLongestPattern / 2) bytes[at] = std::byte{2};
  snapshot.restore();
  EXPECT_TRUE(bytes == before);
}

TEST(ByteSets, AgreeWithASetOfBits) {
  constexpr unsigned kBytes = 64;
  std::mt19937 random(1);
  ByteSet set;
  std::bitset<2 * kBytes> bits;
  for (int step = 0; step < 2000; ++step) {
    const unsigned to = random() % kBytes;
    const unsigned from = random() % kBytes;
    const unsigned size = random() % 20;
    const unsigned action = random() % 3;
    if (action == 0) set.add(to, size);
    if (action == 1) set.remove(to, size);
    if (action == 2) set.copy(to, set, from, size);
    const auto before = bits;
    for (unsigned i = 0; i < size; ++i) bits[to + i] = action == 2 ? before[from + i] : action == 0;
    for (unsigned at = 0; at + 1 < bits.size(); ++at)
      ASSERT_EQ(set.has_any(at, 2), bits[at] || bits[at + 1]) << step;
  }
}

}  // namespace
}  // namespace gpusim::test
