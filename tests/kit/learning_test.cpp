// What a new user starts from: `gpusim init`, and the traces of examples and mistakes.
#include <gmock/gmock.h>

#include <filesystem>
#include <sstream>

#include "sim/core/base/files.h"
#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/toml.h"
#include "tests/helpers/process.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const fs::path kTraces = GPUSIM_SOURCE_DIR "/traces";

/// Does as the comments "missing: LINE" and "should be: LINE" say.
std::string repaired(const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    for (const std::string_view mark : {"// missing: ", "// should be: ", "# should be: "}) {
      const std::size_t at = line.find(mark);
      if (at != std::string::npos) line.erase(0, at + mark.size());
    }
    result += line + '\n';
  }
  return result;
}

/// Its row in traces/README.md.
std::string index_row(const fs::path& trace) {
  const std::string index = read_file(kTraces / "README.md");
  const std::size_t at = index.find("(" + trace.lexically_relative(kTraces).string() + ")");
  return at == std::string::npos ? "" : index.substr(at, index.find('\n', at) - at);
}

TEST(Mistakes, EachGivesTheIndexedFindingAndItsRepairNone) {
  for (const fs::path& file : find_traces(kTraces / "mistakes")) {
    SCOPED_TRACE(file);
    const Report broken = run(read_trace(file));
    ASSERT_FALSE(broken.findings.empty());
    EXPECT_THAT(index_row(file), HasSubstr("`" + broken.findings[0].code + "`"));
    const Report mended = run(parse_trace(repaired(read_file(file)), file), {.seeds = 3});
    EXPECT_TRUE(mended.findings.empty()) << to_text(mended);
  }
}

TEST(Examples, AreIndexedAndGiveNoWarning) {
  for (const fs::path& file : find_traces(kTraces / "examples")) {
    EXPECT_NE(index_row(file), "") << file;
    const Report report = run(read_trace(file));
    EXPECT_TRUE(report.findings.empty()) << to_text(report);
  }
}

TEST(Examples, Assemble) {
  const std::string ptxas = find_program("ptxas");
  if (ptxas.empty()) GTEST_SKIP() << "no ptxas";
  const Scratch scratch;
  for (const fs::path& file : find_traces(kTraces / "examples")) {
    const Trace trace = expand_code(read_trace(file));
    if (!trace.launches[0].module_text) continue;
    const std::string module = scratch.write("k.ptx", *trace.launches[0].module_text);
    const ProcessResult result =
        run_process({ptxas, "-O0", "-arch=" + trace.arch, module, "-o", scratch.path("k.cubin")});
    EXPECT_EQ(result.status, 0) << file << result.err;
  }
}

class Init : public TraceFiles {
 protected:
  ProcessResult init(const std::string& module, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {built_program("gpusim"), "init", module, "-o", output});
    return run_process(options);
  }
  /// Which must run clean, at the first guess.
  Trace starter(const std::string& module) const {
    const ProcessResult result = init(module, {"--force"});
    EXPECT_EQ(result.err, "");
    EXPECT_EQ(test_trace(output).explanation, "");
    return read_trace(output);
  }
  Trace starter_for(const std::string& text) const { return starter(scratch.write("k.ptx", text)); }

  const std::string output = scratch.path("starter.toml");
};

TEST_F(Init, TellsPointersAndTheirElementsFromNumbers) {
  const Trace trace = starter_for(module_with(
      ".param .u64 src, .param .u64 stride, .param .f32 scale, .param .u64 dst, .param .u64 spare",
      R"(
      ld.param.u64 %rd0, [src];  ld.param.u64 %rd1, [stride];  ld.param.u64 %rd2, [dst];
      ld.param.f32 %r0, [scale];
      cvta.to.global.u64 %rd0, %rd0;
      add.u64 %rd3, %rd1, %rd0;
      ld.global.b32 %r1, [%rd3];
      mul.f32 %r1, %r1, %r0;
      cvt.rzi.s32.f32 %r2, %r1;
      mov.u32 %r3, %tid.x;
      mad.wide.u32 %rd2, %r3, 4, %rd2;
      st.global.b32 [%rd2], %r2;)"));
  ASSERT_EQ(trace.buffers.size(), 2);
  EXPECT_EQ(trace.buffers[0].dtype, DType::kF32);
  EXPECT_TRUE(std::holds_alternative<Random>(trace.buffers[0].init));
  EXPECT_EQ(trace.buffers[1].dtype, DType::kI32);
  EXPECT_THAT(to_toml(trace), HasSubstr(R"(args = ["arg0", 64, 1.0, "arg3", 0])"));
}

TEST_F(Init, FollowsAStructsFieldsAndCalls) {
  const Trace trace = starter_for(R"(.version 8.0
      .target sm_52
      .address_size 64
      .func count(.param .b64 where) {
        .reg .b64 %a;
        ld.param.b64 %a, [where];
        red.add.u64 [%a], 1;
      }
      .entry k(.param .align 8 .b8 view[16]) .maxntid 8, 4 {
        .reg .b64 %p;  .reg .b32 %n;  .param .b64 passed;
        ld.param.s32 %n, [view];
        ld.param.u64 %p, [view + 8];
        st.param.b64 [passed], %p;
        call count, (passed);
      })");
  EXPECT_EQ(trace.arch, "sm_75");
  EXPECT_EQ(trace.launches.at(0).shared_bytes, 0);
  EXPECT_EQ(trace.launches.at(0).block, (Dim3{8, 4}));
  EXPECT_EQ(trace.buffers.at(0).dtype, DType::kU64);
  EXPECT_THAT(to_toml(trace), HasSubstr(R"({ at = 0, dtype = "i32", value = 64 })"));
  EXPECT_THAT(to_toml(trace), HasSubstr(R"({ at = 8, value = "arg0_8" })"));
}

TEST_F(Init, FindsTensorMapsAndDynamicSharedMemory) {
  const Trace trace = starter(kTraces / "compiled/sm90_tma_reduce_integer/kernel.ptx");
  ASSERT_EQ(trace.tensor_maps.size(), 7);
  EXPECT_THAT(trace.tensor_maps[0].spec.box, testing::ElementsAre(32, 16, 1));
  EXPECT_EQ(trace.launches[0].shared_bytes, 227 * 1024);
}

TEST_F(Init, LaunchesEveryKernelOrTheNamedOne) {
  const std::string module = scratch.write("two.ptx", R"(.version 8.0
      .target sm_90
      .address_size 64
      .entry k() { ret; }
      .entry $other() .reqntid 96 .reqnctapercluster 2, 2 { ret; })");
  const Trace trace = starter(module);
  ASSERT_EQ(trace.launches.size(), 2);
  EXPECT_EQ(trace.launches[1].block, Dim3{96});
  EXPECT_EQ(trace.launches[1].cluster, (Dim3{2, 2}));
  EXPECT_EQ(init(module, {"--force", "--kernel", "$other"}).status, 0);
  EXPECT_EQ(read_trace(output).launches.size(), 1);
  EXPECT_THAT(init(module, {"--force", "--kernel", "$othre"}).err,
              HasSubstr("did you mean '$other'?"));
}

TEST_F(Init, TellsWhatALaterGuessMayHide) {
  const ProcessResult result = init(scratch.write(
      "k.ptx", module_with("", "mov.u32 %r0, %tid.x; setp.ge.u32 %p0, %r0, 64; @%p0 trap;")));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err,
              HasSubstr("warning: The first guesses for kernel 'k' gave trap at line 6"));
  EXPECT_THAT(read_file(output), HasSubstr("# The first guesses for kernel 'k' gave trap"));
  EXPECT_EQ(read_trace(output).launches[0].block, Dim3{64});
}

TEST_F(Init, LosesNoFile) {
  const std::string module = scratch.write("k.ptx", module_with("", ""));
  scratch.write("starter.toml", "mine");
  EXPECT_THAT(init(module).err, HasSubstr("the file exists; --force replaces it"));
  EXPECT_EQ(init(scratch.write("bad.ptx", "no PTX"), {"--force"}).status, 2);
  EXPECT_THAT(init(output, {"--force"}).err, HasSubstr("would replace the module"));
  EXPECT_EQ(read_file(output), "mine");
}

TEST_F(Init, KeepsNamesAsText) {
  const std::string name = "a\"\n[buffers.x] # {}\\.ptx";
  const Trace trace = starter(scratch.write(name, module_with("", "")));
  EXPECT_EQ(trace.launches.at(0).module.filename(), name);
  EXPECT_TRUE(trace.buffers.empty());
}

}  // namespace
}  // namespace gpusim::test
