// The exact wording of reports.
#include "gpusim/report.h"

#include <gtest/gtest.h>

#include "sim/formats/report/escape.h"

namespace gpusim {
namespace {

Report example() {
  const Site site{"k.ptx", 57,    "st.global.f32\t[%rd4], %f1;", "k.cu", 12, {1, 0, 0}, 3,
                  0b1011,  "here"};
  return {.findings = {{FindingKind::kOutOfBounds,
                        Severity::kError,
                        "past \"a\"",
                        "scale",
                        {site},
                        "shared-overrun",
                        "mend it",
                        5}},
          .mismatches = {{"c", DType::kF16, 3, 64, {{{0, 10}, 0x3E00, 0xFC00}}}},
          .notes = {"a note"},
          .stats = {10, 320, 0},
          .seed = 4,
          .printed = "hi\xFF\n"};
}

TEST(Report, AsText) {
  EXPECT_EQ(to_text(example()), R"(error[shared-overrun]: past "a"
  --> k.cu:12
   | k.ptx:57: st.global.f32 [%rd4], %f1;
   | ^ here
   |   in block (1, 0, 0), warp 3, lanes 0-1, 3
   |
   = help: mend it
   = note: 5 times in kernel 'scale'; see `gpusim explain shared-overrun`

mismatch: buffer 'c' differs in 3 of 64 elements
  index    got           expected
  [0, 10]  1.5 (0x3e00)  -inf (0xfc00)
  and 2 more

note: a note
failed: 1 error, 0 warnings, 1 mismatched buffer; 10 warp instructions with seed 4
)");
}

TEST(Report, AsJson) {
  EXPECT_EQ(to_json(example()),
            R"({"findings":[{"kind":"out-of-bounds","severity":"error","code":"shared-overrun",)"
            R"("message":"past \"a\"","help":"mend it","count":5,"line":57,)"
            R"("kernel":"scale","sites":[{"module":"k.ptx","line":57,)"
            R"("instruction":"st.global.f32\t[%rd4], %f1;","source_file":"k.cu","source_line":12,)"
            R"("block":[1,0,0],"warp":3,"lanes":[0,1,3],"label":"here"}]}],)"
            R"("mismatches":[{"buffer":"c","differing":3,"elements":64,)"
            R"j("first":[{"index":[0,10],"got":"1.5 (0x3e00)","want":"-inf (0xfc00)"}]}],)j"
            R"("notes":["a note"],)"
            R"("stats":{"warp_instructions":10,"thread_instructions":320,"shared_wavefronts":0},)"
            "\"seed\":4,\"printed\":\"hi\uFFFD\\n\"}\n");
}

TEST(Report, IsCleanDespiteWarnings) {
  const Report report{
      .findings = {{.severity = Severity::kWarning, .message = "suspect", .code = "odd"}}};
  EXPECT_EQ(to_text(report),
            "warning[odd]: suspect\n  = note: see `gpusim explain odd`\n\n"
            "ok: 0 errors, 1 warning, 0 mismatched buffers; 0 warp instructions\n");
}

TEST(Report, KeepsUsersTextAsText) {
  EXPECT_EQ(printable("a\x1B[2J\nb\u00E9"), "a\\x1b[2J\\x0ab\u00E9");
  EXPECT_EQ(printable("\u009B2J \u202Eba\u202C"), "\\x9b2J \\u202eba\\u202c");
  EXPECT_EQ(valid_utf8("\U0001F600 \xC0\x80 \xED\xA0\x80 \xE2\x82"),
            "\U0001F600 \uFFFD\uFFFD \uFFFD\uFFFD\uFFFD \uFFFD\uFFFD");
}

}  // namespace
}  // namespace gpusim
