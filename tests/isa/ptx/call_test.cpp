#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

// A PTX byte array that holds `text` and its terminator.
std::string string_variable(const std::string& name, const std::string& text) {
  std::string bytes;
  for (const char c : text) bytes += std::to_string(static_cast<unsigned char>(c)) + ",";
  return ".global .u8 " + name + "[] = {" + bytes + "0};";
}

TEST(Call, RecursionKeepsEachCallsRegistersAndLocals) {
  constexpr const char* kFibonacci = R"(
      .func (.param .b32 result) fib(.param .b32 n) {
        .reg .b32 %n, %a, %b; .reg .pred %odd, %small; .local .b32 kept;
        ld.param.b32 %n, [n];
        setp.lt.u32 %small, %n, 2;
        @%small st.param.b32 [result], %n;
        @%small ret;
        sub.u32 %a, %n, 1; call (%a), fib, (%a);
        st.local.b32 [kept], %a;
        { .param .b32 in; .param .b32 back;
          sub.u32 %b, %n, 2; st.param.b32 [in], %b;
          call.uni (back), fib, (in);
          ld.param.b32 %b, [back]; }
        ld.local.b32 %a, [kept];
        @!%small add.u32 %a, %a, %b;
        st.param.b32 [result], %a;
      })";
  const Words numbers{0, 1, 1, 2, 3, 5, 8, 13};
  EXPECT_EQ(r0_of("and.b32 %r1, %thread, 7; call (%r0), fib, (%r1);", 32, kFibonacci),
            tabulate(32, [&](unsigned lane) { return numbers[lane % 8]; }));
}

TEST(Call, LanesMayCallDifferentFunctionsAndMeetAfterwards) {
  EXPECT_EQ(r0_of(R"(and.b32 %r1, %thread, 1;
                     mov.u64 %rd0, table;
                     mad.wide.u32 %rd0, %r1, 8, %rd0;
                     ld.global.u64 %rd1, [%rd0];
                     prototype: .callprototype (.reg .b32 _) _ (.reg .b32 _);
                     call (%r0), %rd1, (%thread), prototype;
                     activemask.b32 %r1;
                     and.b32 %r0, %r0, %r1;)",
                  32,
                  ".func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; ret; }"
                  ".func (.reg .b32 y) flip(.reg .b32 x) { not.b32 y, x; ret; }"
                  ".global .u64 table[2] = {twice, flip};"),
            tabulate(32, [](unsigned lane) { return lane % 2 == 0 ? 2 * lane : ~lane; }));
}

TEST(Call, AWildPointerOrEndlessRecursionIsATrap) {
  const Report wild =
      run_with_out({.body = "p: .callprototype _ (); mov.u64 %rd0, 8; call %rd0, p;"});
  ASSERT_EQ(error_kinds(wild), "trap");
  EXPECT_THAT(wild.findings[0].message, HasSubstr("not a function"));
  const Report deep =
      run_with_out({.body = "call f;", .declarations = ".func f { call f; }", .block = {1}});
  ASSERT_EQ(error_kinds(deep), "trap");
  EXPECT_THAT(deep.findings[0].message, HasSubstr("stack overflows"));
}

TEST(Call, ALargeBlockHasLessStackForRecursion) {
  const Snippet snippet{.body = "call f, (10);",
                        .declarations =
                            ".func f(.reg .b32 n) { .local .b8 frame[4096]; .reg .pred more;"
                            "setp.ne.u32 more, n, 0; sub.u32 n, n, 1; @more call f, (n); }"};
  Trace trace = to_trace(snippet);
  trace.launches[0].stack_bytes = 64 << 10;
  EXPECT_EQ(error_kinds(run(trace, kUnchecked)), "");
  trace.launches[0].block = {1024};
  EXPECT_EQ(error_kinds(run(trace, kUnchecked)), "trap");
}

TEST(Call, StackrestoreFreesWhatAllocaTook) {
  EXPECT_THAT(r0_of(R"(stacksave.u64 %rd0;
                       alloca.u64 %rd1, 100, 64;
                       st.local.u32 [%rd1+96], 9;
                       stackrestore.u64 %rd0;
                       alloca.u64 %rd2, 100, 64;
                       ld.local.u32 %r0, [%rd2+96];)"),
              Each(9));
}

TEST(Call, PrintfFormatsItsPackedArguments) {
  const Report report = run_with_out(
      {.body = R"(.local .align 8 .b8 values[48];
                  st.local.u32 [values], %thread;
                  st.local.f64 [values+8], 1.5;
                  cvta.global.u64 %rd0, word; st.local.u64 [values+16], %rd0;
                  st.local.u32 [values+24], 300;
                  st.local.u64 [values+32], 0x10000000000;
                  cvta.global.u64 %rd0, format; cvta.local.u64 %rd1, values;
                  call (%r0), vprintf, (%rd0, %rd1);
                  st.global.u32 [%out], %r0;)",
       .declarations = ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);" +
                       string_variable("format", "%-3d|%5.2f|%.2s|%hhd|%llx|%%|%n\n") +
                       string_variable("word", "high"),
       .block = {2}});
  EXPECT_EQ(report.printed,
            "0  | 1.50|hi|44|10000000000|%|%n\n"
            "1  | 1.50|hi|44|10000000000|%|%n\n");
  EXPECT_EQ(report.buffer("out").as<std::uint32_t>()[0], 5);
}

TEST(Call, AFailedAssertIsATrapWithItsText) {
  const Report report = run_with_out(
      {.body = R"(cvta.global.u64 %rd0, condition; cvta.global.u64 %rd1, file;
                  cvta.global.u64 %rd2, function;
                  call __assertfail, (%rd0, %rd1, 12, %rd2, 1);)",
       .declarations = ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c,"
                       ".param .b64 d, .param .b64 e);" +
                       string_variable("condition", "i < n") + string_variable("file", "k.cu") +
                       string_variable("function", "void k()")});
  ASSERT_EQ(error_kinds(report), "trap");
  EXPECT_EQ(report.findings[0].message, "assertion `i < n` failed in void k() at k.cu:12");
}

TEST(Call, AFunctionOfAnotherModuleIsUnsupported) {
  EXPECT_THROW(
      run_with_out({.body = "call (%rd0), other, (8);",
                    .declarations = ".extern .func (.param .b64 p) other(.param .b64 n);"}),
      UnsupportedError);
}

}  // namespace
}  // namespace gpusim::test
