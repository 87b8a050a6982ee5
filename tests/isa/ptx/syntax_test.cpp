#include <fmt/core.h>

#include "tests/helpers/repeated.h"
#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

template <class Error>
std::string error_of(const Snippet& snippet) {
  try {
    run_with_out(snippet);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Syntax, MalformedCodeIsBadInputWithItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mov.u32 %r0, 1\nret;", "expected ';' after '1', found 'ret'"},
      {"mov.u32 %r0, %nope;", "'%nope' is not declared"},
      {"mov.u32 %r256, 1;", "'%r256' is not declared"},
      {"mov.u32 %rd0, 1;", "mov.u32 needs 32 bits, but '%rd0' is .b64"},
      {"mov.u32 %r0, 09;", "'09' is not a valid number"},
      {"mov.u32 %r0, 1/0;", "division by zero in a constant"},
      {"add.u32 %r0, %r1;", "add.u32 needs more than 2 operands"},
      {"add.u32 %r0, %r1, %r2, %r3;", "add.u32 takes 3 operands, not 4"},
      {"ld.global.v2.u32 {%r0}, [%out];", "operand 1 of ld.global.v2.u32 needs 2 elements, not 1"},
      {"ld.global.u32 %r0, %out;", "operand 2 of ld.global.u32 must be an address in brackets"},
      {".shared .b32 s; ld.global.u32 %r0, [s];",
       "ld.global.u32 needs a global address, but 's' is in shared memory"},
      {"bra nowhere;", "label 'nowhere' is not defined"},
      {"a: a: ret;", "label 'a' is already defined"},
      {".reg .b32 x, x;", "'x' is already declared on line 2"},
      {"@%r0 ret;", "the guard '%r0' is not a declared predicate register"},
      {".reg .b33 x;", "expected a type, found '.b33'"},
      {".reg .u4 x;", "expected a type, found '.u4'"},
      {"add.s32 %r0, -%r1, 1;", "operand 2 of add.s32 cannot have a minus sign"},
      {"vadd.s32.s32.s32 %r0, %r1.b1, -%r2;",
       "operand 3 of vadd.s32.s32.s32 cannot have a minus sign"},
      {"ld.u32 %r0, [-%out];", "operand 2 of ld.u32 cannot have a minus sign"},
      {"setp.eq.u32 !%p0, 1, 1;", "operand 1 of setp.eq.u32 cannot have a '!'"},
      {"mov.b64 %rd0, {%r0, %r1.h1};", "operand 2 of mov.b64 cannot have a selector"},
      {"add.u32 %r0|%p0, 1, 1;", "operand 1 of add.u32 cannot have a second result after '|'"},
      {"ld.u32 %r0, [%out, 4];", "operand 2 of ld.u32 cannot have a ',' in its brackets"},
      {".shared .align 3 .b8 s;", "alignment 3 is not a power of two"},
      {"/* open", "this comment never ends"},
      {"mov.u32 %r0, \xC3\xA9;", "byte 0xc3 is not PTX text"},
      {"mov.u32 %r0, " + std::string(1000, '(') + "1;", "nested more than 256 deep"},
  };
  for (const auto& bad : cases) {
    EXPECT_EQ(error_of<InputError>({.body = "\n" + bad.first}), "snippet.ptx:2: " + bad.second);
  }
}

TEST(Syntax, AnAliasNamesAFunctionButCannotReplaceOne) {
  EXPECT_THAT(out_of({.body = "call (%r0), g; st.global.u32 [%out], %r0;",
                      .declarations = ".func (.reg .b32 r) f() { mov.u32 r, 7; }"
                                      ".func (.reg .b32 r) g(); .alias g, f;"},
                     1),
              ElementsAre(7));
  EXPECT_THAT(error_of<InputError>({.declarations = ".func f() { ret; } .alias snippet, f;"}),
              HasSubstr("'snippet' has a body, so it cannot be an alias"));
}

TEST(Syntax, AKernelMayKeep262144Registers) {
  // Each line reads eight registers that no line writes, each of them as large as four of 32 bits.
  const auto keeping = [](unsigned registers) {
    std::string body = "ret; .reg .b128 %q<70000>;";
    for (unsigned next = 0; next < registers / 4;) {
      body += "st.local.v8.b8 [0], {%q" + std::to_string(next++);
      while (next % 8 != 0) body += ", %q" + std::to_string(next++);
      body += "};";
    }
    return error_of<UnsupportedError>({.body = body, .block = {1}});
  };
  EXPECT_EQ(keeping(262'000), "no error");
  EXPECT_THAT(keeping(262'144), HasSubstr("keeps over 262144 registers and constants"));
}

TEST(Syntax, BranchTargetsHaveALimit) {
  const std::string body = "l: list: .branchtargets l" + repeated(", l", 4095) + "; bra last;" +
                           repeated("brx.idx 0, list;", 1024);
  EXPECT_THAT(error_of<UnsupportedError>({.body = body + "last: brx.idx 0, list;"}),
              HasSubstr("kernels with over 4194304 branch targets"));
}

TEST(Syntax, AnAddressIsFollowedThroughCodeInAnyOrder) {
  constexpr int kCopies = 20'000;
  std::string body =
      ".reg .b32 %c<20001>; .shared .b32 first, second; bra start;"
      "use: st.shared.u32 [%c0 + 4], 1; ld.shared.u32 %r0, [second]; ret;";
  for (int i = 0; i < kCopies; ++i) {
    body += fmt::format("c{0}: mov.u32 %c{0}, %c{1}; bra {2};", i, i + 1,
                        i == 0 ? "use" : fmt::format("c{}", i - 1));
  }
  const Report report =
      run_with_out({.body = body + "start: mov.u32 %c20000, first; bra c19999;", .block = {1}}, 1,
                   {.threads = 1});
  EXPECT_THAT(to_text(report), HasSubstr("'first'"));
}

TEST(Syntax, TheTargetDecidesWhatIsLegal) {
  EXPECT_THAT(error_of<InputError>({.body = "elect.sync _|%p0, -1;", .arch = "sm_80"}),
              HasSubstr("elect.sync needs sm_90, but the module's .target is sm_80"));
  EXPECT_THAT(error_of<InputError>({.body = "fence.acq_rel.cluster;", .arch = "sm_89"}),
              HasSubstr("needs sm_90"));
  EXPECT_THAT(error_of<InputError>({.body = "wgmma.fence.sync.aligned;", .arch = "sm_90"}),
              HasSubstr("needs sm_90a"));
}

TEST(Syntax, WhatIsNotModelledStopsTheRunOnlyIfItIsExecuted) {
  for (const std::string code : {"tex.1d.v4.s32.s32 {%r0,%r1,%r2,%r3}, [%rd0, {%r4}];",
                                 "ld.global.sideways.u32 %r0, [%out];", "mov.u32 %r0, %pm0;"}) {
    EXPECT_THAT(error_of<UnsupportedError>({.body = "\n" + code}),
                HasSubstr("snippet.ptx:2: gpusim does not model"));
    EXPECT_THAT(r0_of("setp.eq.u32 %p0, %thread, 99; @%p0 " + code + "mov.u32 %r0, 1;"), Each(1));
  }
}

TEST(Syntax, ConstantsFollowTheRulesOfC) {
  const std::vector<std::pair<std::string, std::uint32_t>> cases{
      {"1 + 2 * 3", 7},
      {"(1 + 2) << 3 | 1", 25},
      {"-8 >> 1", -4},
      {"-1 < 0 ? 5 : 6", 5},
      {"-1 < 0U", 0},
      {"0b101 + 017 + 0x1F", 51},
      {"~0 & WARP_SZ", 32},
      {"1.5e-1 * 10.0", 0x3FC00000},
      {"-0f3F800000", 0xBF800000},
      {"0d4000000000000000", 0x40000000},
  };
  for (const auto& constant : cases) {
    EXPECT_THAT(r0_of("mov.b32 %r0, " + constant.first + ";"), Each(constant.second))
        << constant.first;
  }
}

TEST(Syntax, BracesScopeRegistersAndLabels) {
  EXPECT_THAT(r0_of(R"(mov.u32 %r0, 1;
                       { .reg .b32 %r0; bra l; trap; l: mov.u32 %r0, 2; }
                       { .reg.b32 t; bra l; trap; l: mov.u32 t, 10; add.u32 %r0, %r0, t; })"),
              Each(11));
}

TEST(Syntax, VectorRegistersHaveElements) {
  EXPECT_THAT(out_of({.body = R"(.reg .v4 .b32 v;
                                 mov.v4.b32 v, {1, 2, 3, 4};
                                 add.u32 v.y, v.w, v.b;
                                 st.global.v4.b32 [%out], v;)"},
                     4),
              ElementsAre(1, 7, 3, 4));
}

TEST(Syntax, InitialValuesMayBePartialOrHoldAddresses) {
  EXPECT_THAT(out_of({.body = R"(ld.global.v4.u32 {%r0,%r1,%r2,%r3}, [table];
                                 ld.global.u64 %rd0, [pointer];
                                 ld.u32 %r4, [%rd0];
                                 ld.const.u32 %r5, numbers[0];
                                 ld.global.u8 %r6, [low_byte];
                                 st.global.v4.u32 [%out], {%r0,%r1,%r2,%r3};
                                 st.global.v4.u32 [%out+16], {%r4,%r5,%r6,0};)",
                      .declarations = ".global .align 16 .u32 table[][2] = {{1}, {3, 4}};"
                                      ".const .u32 numbers[] = {7, 8};"
                                      ".global .u64 pointer = generic(numbers) + 4;"
                                      ".global .u8 low_byte[] = {0xFF(generic(table) + 12)};"},
                     8),
              ElementsAre(1, 0, 3, 4, 8, 7, 12, 0));
}

TEST(Syntax, AFindingNamesTheUsersOwnLineOfInlinedCode) {
  const Report report = run_with_out(
      {.body = R"(.loc 1 12 3
                  .loc 2 40 1, function_name $L__name, inlined_at 1 12 3
                  .loc 2 77 1, function_name $L__name, inlined_at 2 40 1
                  trap;)",
       .declarations = R"(.file 1 "mine.cu" .file 2 "/opt/cuda/include/cuda/barrier")"});
  const Site& site = report.findings.at(0).sites.at(0);
  EXPECT_EQ(site.source_file + ":" + std::to_string(site.source_line), "mine.cu:12");
  EXPECT_EQ(site.line, 4);
}

TEST(Syntax, AFindingInALongInlinedFunctionNamesItsOwnLine) {
  const auto line_named = [](int lines, const std::string& file) {
    std::string body = ".loc 1 12 3\n";
    for (int line = 41; line <= 40 + lines; ++line) {
      body += ".loc 2 " + std::to_string(line) + " 1, function_name $L__name, inlined_at 1 12 3\n";
    }
    const Report report = run_with_out(
        {.body = body + "trap;", .declarations = R"(.file 1 "mine.cu" .file 2 ")" + file + '"'});
    return report.findings.at(0).sites.at(0).source_line;
  };
  EXPECT_EQ(line_named(6, "helpers.cuh"), 46);
  EXPECT_EQ(line_named(5, "helpers.cuh"), 12);
  EXPECT_EQ(line_named(6, "/opt/cuda/include/cub/block.cuh"), 12);
}

TEST(Syntax, AFindingInALibrarysKernelSkipsTheInstructionsWrapper) {
  const Report report = run_with_out(
      {.body = R"(.loc 1 12 3
                  .loc 1 40 1, function_name $L__name, inlined_at 1 12 3
                  .loc 2 77 1, function_name $L__name, inlined_at 1 40 1
                  trap;)",
       .declarations = R"(.file 1 "/include/cutlass/gemm.h" .file 2 "/include/cute/copy.hpp")"});
  EXPECT_EQ(report.findings.at(0).sites.at(0).source_line, 40);
}

TEST(Syntax, ASpecialRegisterOrASinkMayStandForAWholeVector) {
  EXPECT_THAT(out_of({.body = R"(mov.v4.u32 {%r0,%r1,%r2,%r3}, %ntid;
                                 st.global.v4.u32 [%out], {%r0,%r1,%r2,%r3};
                                 atom.global.v2.f32.add _, [%out+16], {1.0, 2.0};)",
                      .block = {1, 2, 3}},
                     6),
              ElementsAre(1, 2, 3, 0, 0x40C00000, 0x41400000));
}

TEST(Syntax, WhatPtxasAcceptsBeyondTheManualRuns) {
  EXPECT_EQ(
      error_of<InputError>({.body = "fence.acquire.gpu; fence.release.cta;", .arch = "sm_75"}),
      "no error");
  EXPECT_THAT(r0_of(R"(.shared .b64 cell, done;
                       mbarrier.init.shared.b64 [done], 1;
                       mbarrier.arrive.expect_tx.shared.b64 _, [done], 16;
                       st.async.shared::cta.mbarrier::complete_tx::bytes.b64 [cell], 9, [done];
                       red.async.relaxed.cluster.mbarrier::complete_tx::bytes.add.s64 [cell], -2, [done];
                       wait: mbarrier.try_wait.parity.shared.b64 %p0, [done], 0;
                       @!%p0 bra wait;
                       ld.shared.u32 %r0, [cell];)",
                    1),
              Each(7));
}

}  // namespace
}  // namespace gpusim::test
