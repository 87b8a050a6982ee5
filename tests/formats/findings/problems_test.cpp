// Which warnings are only counted, and which findings are one mistake.
#include "sim/formats/report/problems.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/runtime/device/device.h"

namespace gpusim::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr std::string_view kHeaders = "/usr/local/cuda/include/";

/// Runs 64 threads on `body`, in which file 1 is the user's, and files 2 to 4 are the toolkit's.
Report run_authored(const std::string& body, const RunOptions& options = {},
                    const std::string& name = "k", const std::string& ending = "") {
  Device device("sm_90a");
  const std::string text = fmt::format(
      ".version 8.0\n.target sm_90a\n.address_size 64\n.global .u32 out, words[64];\n"
      ".extern .shared .align 16 .b8 tile[];\n"
      ".visible .entry {0}() {{\n.reg .u32 %r<3>;\nmov.u32 %r0, %tid.x;\n{1}\nret;\n}}\n"
      ".file 1 \"/src/k.cu\"\n.file 2 \"{2}cub/block/block_scan.cuh\"\n"
      ".file 3 \"{2}sm_32_intrinsics.hpp\"\n.file 4 \"{2}cooperative_groups.h\"\n{3}\n",
      name, body, kHeaders, ending);
  return device.launch(device.load(text, "k.ptx").kernel(name),
                       {.grid = {1, 1, 1}, .block = {64, 1, 1}, .dynamic_shared_bytes = 256},
                       options);
}

/// The findings as "severity line", and then the counted warnings as "counted line".
std::string outline(const Report& report) {
  std::string text;
  for (const Finding& each : report.findings)
    text += fmt::format("{} {};", to_string(each.severity), each.sites.at(0).source_line);
  for (const Finding& each : report.counted)
    text += fmt::format("counted {};", each.sites.at(0).source_line);
  return text;
}

/// Line `line` of `file`, inlined at the position `caller`.
std::string inlined(int file, int line, const std::string& caller) {
  return fmt::format(".loc {} {} 1, function_name f{}, inlined_at {}\n", file, line, file, caller);
}

const std::string kAllStoreOne = "st.shared.u32 [tile], 1;\n";
const std::string kAllStoreOwn = "st.shared.u32 [tile], %r0;\n";
const std::string kReadBack =
    "bar.sync 0;\nld.shared.u32 %r1, [tile];\nred.global.add.u32 [out], %r1;";

TEST(CountedWarnings, AreThoseWithinTheToolkitsCode) {
  const std::string call = ".loc 1 7 1\n";
  EXPECT_EQ(outline(run_authored(call + kAllStoreOne)), "warning 7;");
  EXPECT_EQ(outline(run_authored(".loc 2 30 1\n" + kAllStoreOne)), "counted 30;");
  EXPECT_EQ(outline(run_authored(call + inlined(2, 30, "1 7 1") + kAllStoreOne)), "counted 7;");
  EXPECT_EQ(outline(run_authored(call + inlined(4, 30, "1 7 1") + inlined(3, 9, "4 30 1") +
                                 kAllStoreOne)),
            "counted 7;");
}

TEST(CountedWarnings, LeaveOutWhatTheUserAskedTheToolkitFor) {
  const std::string call = ".loc 1 7 1\n";
  // An intrinsic, a function that the toolkit calls back, and a result's address.
  EXPECT_EQ(outline(run_authored(call + inlined(3, 9, "1 7 1") + kAllStoreOne)), "warning 7;");
  EXPECT_EQ(outline(run_authored(".loc 2 30 1\n" + inlined(1, 7, "2 30 1") + kAllStoreOne)),
            "warning 7;");
  EXPECT_EQ(outline(run_authored(call + inlined(2, 30, "1 7 1") + "st.global.u32 [out], 1;")),
            "warning 7;");
  // A barrier could stand between two calls.
  EXPECT_THAT(outline(run_authored(call + inlined(2, 30, "1 7 1") + kAllStoreOne + ".loc 1 8 1\n" +
                                   inlined(2, 30, "1 8 1") + kAllStoreOne)),
              HasSubstr("warning"));
}

TEST(CountedWarnings, WithoutLineInformationGoByTheKernelsName) {
  const auto in_kernel = [](const std::string& name) {
    return outline(run_authored(kAllStoreOne, {}, name));
  };
  EXPECT_EQ(in_kernel("_ZN3cub16DeviceScanKernelIiEEvv"), "counted 0;");
  EXPECT_EQ(in_kernel("_ZN3cub8for_each13static_kernelI4MineEEvv"), "warning 0;");
  EXPECT_EQ(in_kernel("_Z4mineIN3cub3SumEEvv"), "warning 0;");
}

TEST(CountedWarnings, HaveOneNoteAndCanBeShownOrDenied) {
  const std::string body = ".loc 2 30 1\n" + kAllStoreOne;
  EXPECT_THAT(run_authored(body).notes,
              Contains("1 warning in a compiler's or the toolkit's code not shown: "
                       "1 same-value-stores; see --all-warnings"));
  EXPECT_EQ(outline(run_authored(body, {.all_warnings = true})), "warning 30;");
  EXPECT_EQ(outline(run_authored(body, {.deny = {"same-value-stores"}})), "error 30;");
  EXPECT_EQ(outline(run_authored(body, {.allow = {"same-value-stores"}})), "");
}

TEST(CountedWarnings, NeverIncludeAnError) {
  EXPECT_EQ(outline(run_authored(".loc 2 30 1\n" + kAllStoreOwn + kReadBack)), "error 30;");
}

TEST(Replicas, MayDifferOnlyInATileProgramAndFromOneStore) {
  const std::string replicas = ".loc 1 7 1\n" + kAllStoreOwn + kReadBack;
  EXPECT_EQ(outline(run_authored(replicas)), "error 7;");
  for (const std::string comment : {"// gpusim: Triton", "// gpusim: Gluon"}) {
    EXPECT_EQ(outline(run_authored(replicas, {}, "k", comment)), "counted 7;");
    EXPECT_THAT(outline(run_authored(".loc 1 6 1\nst.shared.u32 [tile], 99;\n" + replicas, {}, "k",
                                     comment)),
                HasSubstr("error"));
    EXPECT_EQ(outline(run_authored(".loc 1 7 1\nst.global.u32 [out], %r0;", {}, "k", comment)),
              "error 7;");
  }
}

TEST(Replicas, OfALoadPrecedeTheirWarpsStoreUnlessTheAssemblerMaySwapThem) {
  const auto after_load = [](const std::string& load, const std::string& store,
                             const std::string& comment = "// gpusim: Triton") {
    return outline(run_authored(
        ".reg .u64 %a, %b; .reg .pred %p; setp.ge.u32 %p, %r0, 32; @%p ret;\n"
        "mov.u64 %b, words; mad.wide.u32 %a, %r0, 4, %b;\n.loc 1 6 1\nld.global.u32 %r1, " +
            load + ";\n.loc 1 7 1\nst.global.u32 " + store + ";\nred.global.add.u32 [out], %r1;",
        {}, "k", comment));
  };
  EXPECT_EQ(after_load("[%b + 8]", "[%a], 0"), "counted 7;");
  EXPECT_EQ(after_load("[%b + 8]", "[%a], 0", ""), "error 7;");
  EXPECT_EQ(after_load("[%a + 4]", "[%a], %r1"), "counted 7;");
  EXPECT_EQ(after_load("[%a + 4]", "[%a], 0"), "error 7;");
}

TEST(CountedWarnings, InTritonAreThoseOfSharedMemoryButInGluonOnlyReplicas) {
  const std::string two_stores = ".loc 1 7 1\n" + kAllStoreOne + ".loc 1 8 1\n" + kAllStoreOne;
  EXPECT_THAT(outline(run_authored(two_stores, {}, "k", "// gpusim: Triton")),
              testing::Not(HasSubstr("warning")));
  EXPECT_THAT(outline(run_authored(two_stores, {}, "k", "// gpusim: Gluon")), HasSubstr("warning"));
  const std::string one_line = ".loc 1 7 1\n" + kAllStoreOne + "st.global.u32 [out], 1;";
  EXPECT_EQ(outline(run_authored(one_line, {}, "k", "// gpusim: Triton")), "warning 7;counted 7;");
}

Finding race_in(const std::string& kernel, int line, int source_line = 0) {
  return {.kernel = kernel,
          .sites = {{"k.ptx", line, "@%p1 st.shared.u32 [%r1], %r2;",
                     source_line != 0 ? "k.cu" : "", source_line}},
          .code = "data-race"};
}

TEST(Problems, AreOneForEachSourceLineInWhicheverKernel) {
  Problems problems;
  EXPECT_TRUE(problems.add(race_in("a", 10, 7)));
  EXPECT_FALSE(problems.add(race_in("b", 90, 7)));
  EXPECT_TRUE(problems.add(race_in("b", 95, 8)));
  EXPECT_EQ(problems.all().at(0).count, 2U);
}

TEST(Problems, WithoutSourceLinesAreMatchedAcrossATemplatesInstancesOnly) {
  Problems problems;
  EXPECT_TRUE(problems.add(race_in("_Z3sumIiEvPT_", 10)));
  EXPECT_TRUE(problems.add(race_in("_Z3sumIiEvPT_", 20)));
  EXPECT_FALSE(problems.add(race_in("_Z3sumIiEvPT_", 20)));
  EXPECT_FALSE(problems.add(race_in("_Z3sumIfEvPT_", 110)));
  EXPECT_FALSE(problems.add(race_in("_Z3sumIfEvPT_", 120)));
  EXPECT_TRUE(problems.add(race_in("_Z3sumIfEvPT_", 130)));
  EXPECT_TRUE(problems.add(race_in("_Z3maxIfEvPT_", 210)));
  EXPECT_TRUE(problems.add(race_in("_Z3sumPf", 310)));
}

}  // namespace
}  // namespace gpusim::test
