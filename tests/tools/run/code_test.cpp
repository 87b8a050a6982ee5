// Hand-written launches, as users write them.
#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <sstream>

#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/toml.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::uint32_t>;

/// Five lines each.
constexpr const char* kTile =
    "[buffers.tile]\nspace = 'shared'\ndtype = 'u32'\nshape = [128]\ninit = 'iota'\n";
constexpr const char* kOut = "[buffers.out]\ndtype = 'u32'\nshape = [64]\ninit = 'iota'\n\n";

/// The code starts on the fourth line.
std::string launch(const std::string& code, const std::string& keys = "",
                   const std::string& block = "32") {
  return "[[launch]]\nblock = [" + block + "]\ncode = '''\n" + code + "'''\n" + keys + "\n";
}

Words words(unsigned count, const std::function<std::uint32_t(std::uint32_t)>& value) {
  Words all;
  for (unsigned i = 0; i < count; ++i) all.push_back(value(i));
  return all;
}

Words shown(const Report& report, std::size_t index = 0) {
  return report.shown.at(index).values.as<std::uint32_t>();
}

class Code : public TraceFiles {
 protected:
  Report run_clean(const std::string& rest, const RunOptions& options = {}) const {
    Report report = run_trace(rest, options);
    EXPECT_TRUE(report.clean() && report.findings.empty()) << to_text(report);
    return report;
  }
};

TEST_F(Code, OnlyTheCodeIsLoggedAndCounted) {
  std::ostringstream log;
  const Report report =
      run_clean(kTile + launch("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0,%r1,%r2,%r3}, "
                               "[tile + $(lane * 16)];",
                               "show = ['%r2', 'tile']"),
                {.log = &log, .profile = true});
  EXPECT_EQ(shown(report), words(32, [](auto lane) { return 64 + lane; }));
  EXPECT_EQ(shown(report, 1), words(128, [](auto i) { return i; }));
  EXPECT_EQ(report.stats.shared_wavefronts, 4);
  ASSERT_EQ(report.profile->size(), 1);
  EXPECT_EQ(report.profile->front().line, 11);
  EXPECT_EQ(log.str().find('\n'), log.str().size() - 1);
  EXPECT_THAT(report.buffers, IsEmpty());
  EXPECT_THAT(to_text(report), HasSubstr("  lane         %r2\n     0  0x00000040\n"));
  EXPECT_THAT(to_json(report), HasSubstr(R"("name":"%r2","kind":"register","dtype":"u32",)"
                                         R"("shape":[1,32],"values":[64,65,)"));
}

TEST_F(Code, ExpressionsAreThoseOfC) {
  using Value = std::int64_t;
  std::string code;
  std::string names;
  std::vector<std::function<Value(Value, Value, Value, Value)>> meanings;
#define CASE(expression)                                                              \
  code += "mov.b64 %v" + std::to_string(meanings.size()) + ", $(" #expression ");\n"; \
  names += "'%v" + std::to_string(meanings.size()) + "',";                            \
  meanings.emplace_back([]([[maybe_unused]] Value lane, [[maybe_unused]] Value warp,  \
                           [[maybe_unused]] Value tid,                                \
                           [[maybe_unused]] Value block) -> Value { return expression; })
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
  CASE(lane % 16 * 32 + lane / 16 * 16 - warp - 1);
  CASE((tid - 20) / 3 + (tid - 20) % 7 * 1000);
  CASE(tid << 33 | block ^ lane & 0x1F);
  CASE(-tid >> 2 + warp);
  CASE(~lane + !warp + -(-block) + 010);
  CASE(lane < 4 || lane >= 30 && block != 1 == warp <= 0);  // NOLINT(bugprone-chained-comparison)
  CASE(lane ? 64 / lane : warp > 0 ? -1 : 2);
  CASE(lane && 7 % lane);
  CASE(3 + 4 * 5);
#pragma GCC diagnostic pop
#undef CASE
  const Report report =
      run_clean(launch(code, "grid = [2, 1, 2]\nshow = [" + names + "]", "5,4,2"));
  for (std::size_t i = 0; i < meanings.size(); ++i) {
    std::vector<Value> expected;
    for (Value at = 0; at < 160; ++at) {
      expected.push_back(meanings[i](at % 40 % 32, at % 40 / 32, at % 40, at / 40));
    }
    EXPECT_EQ(report.shown[i].values.as<Value>(), expected) << "case " << i;
  }
}

TEST_F(Code, RegistersAreAsWideAsTheirUsesNeed) {
  const Report report = run_clean(
      kOut + launch("ld.global.u8 %byte, [out];\n ld.global.u8 %r1, [out];\n"
                    "ld.global.u8 %half, [out];\n add.u16 %r2, %half, 1;\n"
                    "ld.global.v2.u8 {%mate, %rs1}, [out];\n ld.global.f32 %real, [out];\n"
                    "mov.u64 %address, out;\n setp.eq.u32 %r3, %tid.x, 0;\n"
                    "add.f16 %sum, $(lane), $(2);\n mov.b128 %wide, {%address, $(-1)};",
                    "show = ['%byte', '%r1', '%half', '%r2', '%mate', '%real', '%address', "
                    "'%r3', '%sum', '%wide']"));
  std::vector<std::string_view> types;
  for (const Shown& one : report.shown) types.push_back(to_string(one.values.dtype));
  EXPECT_THAT(types,
              ElementsAre("u8", "u32", "u16", "u16", "u16", "f32", "u64", "u8", "f16", "u64"));
  EXPECT_EQ(report.shown[8].values.as<std::uint16_t>()[1], 0x4200);
  EXPECT_THAT(report.shown[9].values.shape, ElementsAre(1, 32, 2));
}

TEST_F(Code, NamesAreAddresses) {
  const Report report = run_clean(
      std::string(kTile) + kOut +
      launch("mov.u32 %offset, $(lane * 4);\n mov.u32 %a, tile + 8;\n add.u64 %p, out, 128;\n"
             "ld.shared.u32 %x, [%a + %offset - 4];\n ld.u32 %y, [tile + $(lane) * 8];\n"
             "{ .reg .b32 tile; add.u32 tile, %x, %y; st.global.u32 [%p + %offset], tile; }"));
  ASSERT_EQ(report.buffers.size(), 1);
  EXPECT_EQ(report.buffer("out").as<std::uint32_t>(),
            words(64, [](auto i) { return i < 32 ? i : 3 * (i - 32) + 1; }));
}

TEST_F(Code, EachBlockCopiesATileIntoItsOwnSlice) {
  const Report report = run_clean(
      kOut +
          ("[buffers.rows]\nspace = 'shared'\nper_block = true\ndtype = 'u32'\nshape = [4, 17]\n"
           "init = 'iota'\n[buffers.bar]\nspace = 'shared'\ndtype = 'u64'\nshape = [1]\n"
           "[tensor_maps.map]\nbuffer = 'out'\ndims = [8, 8]\nstrides = [32]\nbox = [8, 2]\n" +
           launch("@$(tid != 0) ret;\n mbarrier.init.shared.b64 [bar], 1;\n fence.proxy.async;\n"
                  "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 64;\n"
                  "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes\n"
                  "  [rows], [map, {0, $(6 - block * 2)}], [bar];\n"
                  "wait: mbarrier.try_wait.parity.shared.b64 %done, [bar], 0;\n @!%done bra wait;",
                  "grid = [4]\ncluster = [2]\nshow = ['rows', 'bar']", "70")),
      {.seeds = 4});
  EXPECT_EQ(shown(report),
            words(68, [](auto i) { return i % 17 == 16 ? i : 48 - i / 17 * 16 + i % 17; }));
}

TEST_F(Code, ThreadsThatLeaveEarlyKeepTheirResultsAndHoldUpNoBarrier) {
  const Report report = run_clean(
      kTile + launch("st.shared.u32 [tile + $(tid * 4)], $(block + 7);\n @$(tid >= 40) exit;\n"
                     "bar.sync 0;\n mov.u32 %r0, 1;",
                     "grid = [3]\nshow = ['tile', '%r0']", "96"),
      {.seeds = 4});
  EXPECT_EQ(shown(report), words(128, [](auto i) { return i < 96 ? 7 : i; }));
  EXPECT_EQ(shown(report, 1), words(288, [](auto i) { return i % 96 < 40 ? 1 : 0xCDCDCDCD; }));
}

TEST_F(Code, VariablesAndFunctionsMayStandAmongTheInstructions) {
  const Report report =
      run_clean(launch("mov.u32 %i, $(lane % 2 * 4);\n .const .u32 table[] = {5,\n 6};\n"
                       ".func (.reg .b32 r) plus_lane(.reg .b32 x) {\n"
                       "  add.u32 %t, x, $(lane); /* ; */ mov.u32 r, %t;\n ret;\n}\n"
                       ".reg .b32 k;\n ld.const.u32 k, [table + %i];\n"
                       "call (%sum), plus_lane, (k);",
                       "show = ['%sum', 'k']"));
  EXPECT_EQ(shown(report), words(32, [](auto lane) { return 5 + lane % 2 + lane; }));
  EXPECT_EQ(shown(report, 1)[1], 6);
}

TEST_F(Code, ADeclaredFamilyHidesOnlyItsMembers) {
  const Report report = run_clean(
      kTile + launch(".reg .b32 tile<2>;\n.loc 1 7 0\nld.shared.u32 tile1, [tile + $(lane * 4)];",
                     "show = ['tile1']"));
  EXPECT_EQ(shown(report), words(32, [](auto lane) { return lane; }));
}

TEST_F(Code, SharedBuffersMayExceedWhatCanBeStatic) {
  Trace trace{.arch = "sm_80"};
  for (const char* name : {"a", "b", "c"}) {
    trace.buffers.push_back({.name = name,
                             .dtype = DType::kU32,
                             .shape = {10000},
                             .init = Iota{},
                             .space = BufferSpace::kShared});
  }
  trace.launches.push_back({.block = {1},
                            .code = "st.shared.u32 [a], 0;\nst.shared.u32 [b + 39996], 0;\n"
                                    "ld.shared.u32 %r0, [c + 39996];\nmov.u32 %r1, c;",
                            .show = {"%r0", "%r1"}});
  const Report report = run(trace);
  EXPECT_EQ(shown(report)[0], 9999);
  EXPECT_EQ(shown(report, 1)[0] % 1024, 0);
  EXPECT_GT(expand_code(trace).launches[0].shared_bytes, 80000);
  trace.launches[0].code->append("\ntrap;");
  EXPECT_EQ(run(trace).findings.at(0).sites.at(0).line, 5);
}

TEST_F(Code, RegistersAreComparedLikeBuffers) {
  scratch.write("r.npy", npy_bytes("{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }",
                                   std::string("\0\0\xFF\xFF", 4)));
  const Report report = run_trace(
      kIdleLaunch + launch("mov.f32 %f0, $(lane);\n mov.b32 %r0, 0x3F800000;\n"
                           "mov.b16 %h0, $(-lane);\n mov.f32 %f1, 1.0;\n mov.u32 %r1, $(lane);",
                           "[launch.expect]\n'%f0' = [0, 1]\n'%r0' = [1.0, 1.0]\n'%h0' = 'r.npy'\n"
                           "'%f1' = { b32 = [0x3F800000, 0x3F800000] }\n'%r1' = [0, 2]",
                           "2"));
  ASSERT_EQ(report.mismatches.size(), 1);
  EXPECT_EQ(report.mismatches[0].buffer, "launch[1].%r1");
  EXPECT_THAT(report.mismatches[0].first.at(0).index, ElementsAre(0, 1));
  EXPECT_THAT(report.shown, IsEmpty());
}

TEST_F(Code, ExpectedBytesOfAFloatRegisterSurviveBeingWritten) {
  Trace trace{.arch = "sm_80"};
  trace.launches.push_back({.block = {1},
                            .code = "mov.f32 %f0, 0f01010101;",
                            .expect = {{"%f0", Bytes(4, std::byte{1})}}});
  EXPECT_TRUE(run(parse_trace(to_toml(trace), "t.toml")).clean());
}

TEST_F(Code, FindingsQuoteTheTraceAtItsOwnLine) {
  const std::string bad = "ld.shared.u32 %r0, [tile + $(lane * 4) + 388];";
  const std::string line_of_code = bad + " mov.u32 %r9, next;";
  const std::vector<std::pair<std::string, int>> spellings{
      {"'" + line_of_code + "'", 10},
      {R"("\n\n)" + line_of_code + '"', 10},
      {"'''" + line_of_code + "\n'''", 10},
      {"'''\r\n// \\\r\n\r\n" + line_of_code + "'''", 13},
      {"\"\"\"\n// \\u00e9 \xC3\xA9 \\\" \\n\\n\nmov.u32 \\\n\n  %r1, 1; \\\n" + line_of_code +
           "\"\"\"",
       15}};
  for (const auto& [code, line] : spellings) {
    const Report report =
        run_trace(kTile + ("[[launch]]\nblock = [32]\ncode = " + code) +
                  "\n[buffers.next]\nspace = 'shared'\ndtype = 'u8'\nshape = [64]");
    ASSERT_EQ(report.findings.size(), 1) << code;
    EXPECT_THAT(report.findings[0].message, HasSubstr("byte 512 of shared variable 'tile'"));
    const Site& site = report.findings[0].sites.at(0);
    EXPECT_THAT(site.module, testing::EndsWith("t.toml"));
    EXPECT_EQ(site.line, line) << code;
    EXPECT_EQ(site.instruction, bad);
  }
}

TEST_F(Code, ShowingABufferNeitherHidesNorAddsFindings) {
  for (const char* code :
       {"st.shared.u32 [tile + $(tid * 4)], 1;\nld.shared.u32 %r0, [tile + $((tid ^ 32) * 4)];",
        "cp.async.ca.shared.global [tile + $(tid * 4)], [out], 4;",
        "@$(lane < 4) ret;\nldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];"}) {
    const auto lines = [&](const std::string& keys) {
      std::vector<std::string> found;
      for (const Finding& finding : run_trace(kTile + (kOut + launch(code, keys, "64"))).findings) {
        found.push_back(finding.code + " at " + std::to_string(finding.sites.at(0).line));
      }
      return found;
    };
    EXPECT_EQ(lines("").size(), 1) << code;
    EXPECT_EQ(lines("show = ['tile']"), lines("")) << code;
  }
}

TEST_F(Code, BadCodeIsRefusedAtItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mov.u64 %x, 1;", "'%x' must be 64 bits here, but 32 bits on line 16"},
      {"ld.global.u32 %y, [%x];", "'%x' must be 64 bits here, but 32 bits on line 16"},
      {"mov.u32 %y, $(8 / (lane - 3));",
       "in '$(8 / (lane - 3))': division by zero where tid is 3 and block is 0"},
      {"mov.u32 %y, $(1 % 0);", "in '$(1 % 0)': division by zero where tid is 0 and block is 0"},
      {"mov.u32 %y, $(lnae);", "in '$(lnae)': unknown name 'lnae'; did you mean 'lane'?"},
      {"mov.u32 %y, $(lane 2);", "in '$(lane 2)': expected ')' at '2)'"},
      {"mov.u32 %y, $(lane;", "a '(' is never closed"},
      {"mov.u32 $(lane), 1;", "'$(lane)' cannot be written to"},
      {"ld.shared.u32 %y, [tiel];", "unknown name 'tiel'; did you mean 'tile'?"},
      {"ld.shared.u32 %y, [tile + %x * 4];",
       "'%x' can only be added or subtracted in 'tile + %x * 4'"},
      {"ld.shared.u32 %y, [out];",
       "ld.shared.u32 needs a shared address, but 'out' is in global memory"},
      {"mov.u32 %y, %tdi.x;",
       "'%tdi' is neither a special register nor a declared vector; did you mean '%tid'?"},
      {"mov.u32 %y, %laneId;", "'%laneId' is read, but nothing writes it; did you mean '%laneid'?"},
      {"add.u32 %r0, %rl, 1; mov.u32 %r1, 1;",
       "'%rl' is read, but nothing writes it; did you mean '%r1'?"},
      {"setp.eq.u32 %p, %x, 0; @%pp ret;",
       "'%pp' is read, but nothing writes it; did you mean '%p'?"},
      {"ld.shared.u32 %y, [tile + %offset];", "'%offset' is read, but nothing writes it"},
      {"ld.global.u32 %y, [%address];", "'%address' is read, but nothing writes it"},
      {"mov.u32 %y, 1", "expected ';' after '1'"},
      {"mov.u32 %y, $(lane)\nret;", "expected ';' after '$(lane)', found 'ret'"},
      {"mov.u32 %y, $(lane)4;", "expected ';' after '$(lane)', found '4'"},
      {"mov.u32 %$y, 1;", "names that start with %$ or $$ are gpusim's own"},
      {".section .debug { ret; }",
       "'code' is the inside of a kernel, so it has no .section; give a whole module as 'module'"},
      {"mov.u32 %y,\n%x %x;", "expected ';' after '%x', found '%x'"},
      {"ld.shared.u32 %y, tile[4];",
       "an array cannot be indexed in this way; add an offset in bytes, as in [name + 16]"},
      {"bra $( /* one */ 1);", "label '$( 1)' is not defined"},
      {"mov.u32 %y, $(lane)|2;",
       "mov.u32 needs a register of 32 bits where it has another kind of operand"},
      {"}", "this '}' closes nothing"},
      {"{ ret;", "this '{' is never closed"},
      {"/* ret;", "this comment never ends"}};
  for (const auto& [code, cause] : cases) {
    EXPECT_EQ(refusal(kTile + (kOut + launch("mov.u32 %x, 0;\n" + code))),
              "error: t.toml:17: " + cause);
  }
}

TEST_F(Code, WhatIsNotModelledMayWriteARegisterAndMayBeATypo) {
  for (const auto& [mnemonic, hint] :
       {std::pair<std::string, std::string>{"ld.shard.u32", "; did you mean 'ld.shared.u32'?"},
        {"dl.shared.u32", "; did you mean 'ld.shared.u32'?"},
        {"ld.shared.U32", "; did you mean 'ld.shared.u32'?"},
        {"ld.sideways.u32", ""}}) {
    EXPECT_EQ(refusal(kTile + launch(mnemonic + " %x, [tile]; add.u32 %y, %x, 1;")),
              ("unsupported: t.toml:11: gpusim does not model " + mnemonic).append(hint));
  }
}

TEST_F(Code, BadKeysAreRefused) {
  const std::string code = "mov.u32 %r0, tile;";
  const std::vector<std::pair<std::string, std::string>> cases{
      {launch(code, "show = ['%r9']"), "12: launch[0].show[0]: unknown register or buffer '%r9'"},
      {launch(code, "expect = { '%r0' = [1] }"),
       "12: launch[0].expect.%r0: the list has 1 numbers"},
      {launch(code, "args = [1]"), "12: launch[0].args: 'code' takes no arguments"},
      {launch(code, "module = 'idle.ptx'"), "12: launch[0].module: a launch has a 'module' or"},
      {launch(code, "", "0"), "8: launch[0]: block (0, 1, 1) is empty"},
      {"per_block = true\n" + launch(code), "6: buffers.tile.shape: with 'per_block' the first"},
      {launch(code) + kIdleLaunch + "args = ['tile']",
       "17: launch[1].args[0]: 'tile' is in shared"},
      {launch(code) + kIdleLaunch + "show = ['tile']", "17: launch[1].show: only a launch with"},
      {kIdleLaunch, "4: buffers.tile.space: only a launch's 'code' can use a shared buffer"}};
  for (const auto& [rest, start] : cases) {
    EXPECT_THAT(refusal(kTile + rest), testing::StartsWith("error: t.toml:" + start));
  }
}

TEST_F(Code, ExpansionLeavesAnOrdinaryTraceAlone) {
  const Trace expanded = expand_code(read_trace(write_trace(kTile + launch("mov.u32 %r0, tile;"))));
  EXPECT_FALSE(expanded.launches[0].code);
  EXPECT_EQ(to_toml(expand_code(expanded)), to_toml(expanded));
}

}  // namespace
}  // namespace gpusim::test
