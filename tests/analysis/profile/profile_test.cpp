// What is counted, under which line, and how reports show it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Counts = std::pair<std::uint64_t, std::uint64_t>;

/// %r0 is the address of `tile`. The body starts on line 2.
Snippet profiled(const std::string& body) {
  return {.body = "mov.u32 %r0, tile;\n" + body,
          .buffers = {zeros<std::uint32_t>("data", 4096)},
          .declarations = ".shared .align 1024 .b8 tile[16384]; .const .u32 scale = 1;",
          .options = {.check = false, .profile = true}};
}

Report run_cleanly(const Snippet& snippet) {
  Report report = run_snippet(snippet);
  EXPECT_TRUE(report.clean()) << to_text(report);
  return report;
}

Profile profile_of(const std::string& body) { return run_cleanly(profiled(body)).profile.value(); }

std::uint64_t wavefronts_of(const std::string& body) {
  return run_cleanly(profiled(body)).stats.shared_wavefronts;
}

/// Touched and needed, by an instruction whose %rd0 advances by `stride` bytes a lane.
Counts sectors_of(unsigned stride, const std::string& instruction) {
  const Profile profile = profile_of(
      fmt::format("mad.wide.u32 %rd0, %thread, {}, %data; mad.lo.u32 %r1, %thread, 16, %r0; {}",
                  stride, instruction));
  return profile.empty() ? Counts{} : Counts{profile[0].sectors, profile[0].needed_sectors};
}

constexpr const char* kColumnStore = "mad.lo.u32 %r1, %thread, 128, %r0; st.shared.u32 [%r1], 1;";

TEST(Wavefronts, AreCountedWithChecksOrAProfile) {
  Snippet snippet = profiled(kColumnStore);
  snippet.options = {.check = true};
  const Report checked = run_cleanly(snippet);
  EXPECT_EQ(checked.stats.shared_wavefronts, 32);
  EXPECT_FALSE(checked.profile);
  EXPECT_THAT(to_json(checked), Not(HasSubstr("\"profile\"")));
  snippet.options = {.check = false};
  EXPECT_EQ(run_cleanly(snippet).stats.shared_wavefronts, 0);
}

TEST(Wavefronts, ChangeWhenAPatternMovesByLessThanAWord) {
  // Bytes 0 and 129 are in one bank, and so are 2 and 131, but 3 and 132 are not.
  EXPECT_EQ(wavefronts_of(R"(and.b32 %r1, %thread, 1; mad.lo.u32 %r1, %r1, 129, %r0; mov.u32 %r2, 0;
                             next: ld.shared.u8 %r3, [%r1];
                             add.u32 %r1, %r1, 1; add.u32 %r2, %r2, 1;
                             setp.lt.u32 %p0, %r2, 4; @%p0 bra next;)"),
            2 + 2 + 2 + 1);
}

TEST(Wavefronts, ChangeWhenOnlyTheActiveLanesDo) {
  EXPECT_EQ(wavefronts_of(R"(mad.lo.u32 %r1, %thread, 128, %r0; mov.u32 %r2, 3;
                             next: setp.lt.u32 %p0, %thread, %r2; @%p0 st.shared.u32 [%r1], 1;
                             sub.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra next;)"),
            3 + 2 + 1);
}

TEST(Wavefronts, LeaveOutAtomicsAndOtherBlocks) {
  EXPECT_EQ(wavefronts_of("red.shared.add.u32 [%r0], 1;"), 0);
  Snippet snippet = profiled(R"(mapa.shared::cluster.u32 %r1, %r0, 1;
                                barrier.cluster.arrive; barrier.cluster.wait;
                                ld.shared::cluster.u32 %r2, [%r1];
                                barrier.cluster.arrive; barrier.cluster.wait;)");
  snippet.grid = *(snippet.cluster = Dim3{2});
  EXPECT_EQ(run_cleanly(snippet).stats.shared_wavefronts, 1);  // Block 1 reads its own.
}

TEST(Wavefronts, OfWmmaOperandsAreThoseOfAnH200) {
  const std::string halves = "f16 {%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}";
  const auto load = [](const char* form, const std::string& data, unsigned stride) {
    return wavefronts_of(fmt::format("wmma.load.{}.shared.{}, [%r0], {};", form, data, stride));
  };
  EXPECT_EQ(load("a.sync.aligned.row.m16n16k16", halves, 32), 16);
  EXPECT_EQ(load("a.sync.aligned.row.m16n16k16", halves, 40), 4);
  EXPECT_EQ(load("a.sync.aligned.col.m8n32k16", halves, 48), 4);
  EXPECT_EQ(load("b.sync.aligned.row.m8n32k16", halves, 64), 64);
  EXPECT_EQ(load("b.sync.aligned.col.m16n16k16", "s8 {%r1, %r2}", 128), 16);
}

TEST(Sectors, AreTouchedWholeAndNeededByTheByte) {
  EXPECT_EQ(sectors_of(4, "ld.global.u32 %r2, [%rd0];"), Counts(4, 4));
  EXPECT_EQ(sectors_of(4, "ld.global.u32 %r2, [%rd0+4];"), Counts(5, 4));
  EXPECT_EQ(sectors_of(0, "ld.global.u32 %r2, [%rd0];"), Counts(1, 1));
  EXPECT_EQ(sectors_of(128, "st.u32 [%rd0], 1;"), Counts(32, 4));
  EXPECT_EQ(sectors_of(8, "red.global.add.u32 [%rd0], 1;"), Counts(8, 4));
  EXPECT_EQ(sectors_of(64, "setp.lt.u32 %p0, %thread, 3; @%p0 st.global.u8 [%rd0], 1;"),
            Counts(3, 1));
  EXPECT_EQ(sectors_of(4, "xor.b64 %rd0, %rd0, 84; ld.global.u32 %r2, [%rd0];"), Counts(4, 4));
}

TEST(Sectors, OfCpAsyncAreThoseOfTheBytesThatItReads) {
  const auto copy = [](unsigned stride, unsigned source_bytes) {
    return sectors_of(stride, fmt::format("cp.async.ca.shared.global [%r1], [%rd0], 16, {}; "
                                          "cp.async.wait_all;",
                                          source_bytes));
  };
  EXPECT_EQ(copy(16, 16), Counts(16, 16));
  EXPECT_EQ(copy(64, 16), Counts(32, 16));
  EXPECT_EQ(copy(16, 4), Counts(16, 4));
  EXPECT_EQ(copy(16, 0), Counts(0, 0));
}

TEST(Sectors, LeaveOutParametersAndConstants) {
  EXPECT_TRUE(profile_of("ld.const.u32 %r1, [scale];").empty());
}

TEST(Profile, GathersInstructionsAndLaunchesUnderTheSourceLine) {
  Snippet snippet = profiled(R"(.loc 1 7 0
                                mad.lo.u32 %r1, %thread, 8, %r0; st.shared.u32 [%r1], 1;
                                mad.lo.u32 %r1, %thread, 16, %r0; st.shared.u32 [%r1], 1;
                                ld.global.u32 %r2, [%data];)");
  snippet.declarations += " .file 1 \"k.cu\"";
  Trace trace = to_trace(snippet);
  trace.launches.push_back(trace.launches[0]);
  const Profile profile = run(trace, snippet.options).profile.value();
  ASSERT_EQ(profile.size(), 1);
  EXPECT_THAT(profile[0], testing::FieldsAre("k.cu", 7, 2 * (2 + 4), 4, 2, 2, testing::_));
  EXPECT_EQ(profile[0].worst_access.value().site.line, 4);
}

TEST(Profile, KeepsTheWorstWarpAndItsTrueBanks) {
  // Only warp 1 has a stride. Its lanes 0 and 4 collide, but lane 8 is in the next group.
  Snippet snippet = profiled(R"(shr.u32 %r1, %thread, 5; mul.lo.u32 %r1, %r1, 32;
                                mad.lo.u32 %r1, %r1, %thread, %r0;
                                st.shared.v4.u32 [%r1+16], {1, 2, 3, 4};)");
  snippet.block = {64};
  const ConflictingAccess worst = run_cleanly(snippet).profile.value().at(0).worst_access.value();
  EXPECT_EQ(worst.site.warp, 1);
  EXPECT_EQ(Counts(worst.wavefronts, worst.ideal_wavefronts), Counts(8, 4));
  ASSERT_EQ(worst.collisions.size(), 16);
  EXPECT_THAT(worst.collisions[0], testing::FieldsAre(4, 7, 0x11));
  EXPECT_THAT(worst.collisions[5], testing::FieldsAre(12, 15, 0x2200));
}

TEST(Profile, CoversWhatRanBeforeAFault) {
  const Report report = run_snippet(profiled(std::string(kColumnStore) + "trap;"));
  EXPECT_EQ(error_kinds(report), "trap");
  EXPECT_EQ(report.profile.value().at(0).wavefronts, 32);
}

constexpr const char* kThreeLines = R"(mad.lo.u32 %r1, %thread, 8, %r0;
st.shared.u32 [%r1], 1;
st.shared.v2.u32 [%r1], {1, 2};
mad.wide.u32 %rd0, %thread, 8, %data; st.global.u32 [%rd0], 1;)";

TEST(Profile, AsText) {
  EXPECT_THAT(to_text(run_cleanly(profiled(kThreeLines))),
              testing::StartsWith(
                  R"(profile: shared-memory wavefronts and global 32-byte sectors, worst first
  wavefronts      ideal     sectors     needed  line
           0          0           8          4  snippet.ptx:5
           2          1           0          0  snippet.ptx:3
           2          2           0          0  snippet.ptx:4
           4          3           8          4  total

bank conflict: an access takes 2 wavefronts where 1 would do
 --> snippet.ptx:3
3 | st.shared.u32 [%r1], 1;
  |   in block (0, 0, 0), warp 0, lanes 0-31
  |
  = colliding: lanes 0, 16 in bank 0; lanes 1, 17 in bank 2; lanes 2, 18 in bank 4; lanes 3, 19 in
               bank 6; and 12 more

)"));
}

TEST(Profile, AsTextSumsUpWhatItLeavesOut) {
  std::string body;
  for (int line = 0; line < 23; ++line) body += std::string(kColumnStore) + "\n";
  const std::string text = to_text(run_cleanly(profiled(body)));
  EXPECT_THAT(text, HasSubstr("96          3           0          0  3 more lines; --json has"));
  EXPECT_THAT(text, HasSubstr("736         23           0          0  total"));
  EXPECT_THAT(text, HasSubstr("and bank conflicts on 18 more lines; --json has all"));
}

TEST(Profile, AsJson) {
  const std::string json = to_json(run_cleanly(profiled(kThreeLines)));
  EXPECT_THAT(json, HasSubstr(R"("profile":[{"file":"snippet.ptx","line":5,"wavefronts":0,)"
                              R"("ideal_wavefronts":0,"sectors":8,"needed_sectors":4,)"
                              R"("worst_access":null},{"file":"snippet.ptx","line":3,)"));
  EXPECT_THAT(json, HasSubstr(R"("worst_access":{"site":{"module":"snippet.ptx","line":3,)"));
  EXPECT_THAT(json, HasSubstr(R"("wavefronts":2,"ideal_wavefronts":1,"collisions":[)"
                              R"({"first_bank":0,"last_bank":0,"lanes":[0,16]},)"));
}

}  // namespace
}  // namespace gpusim::test
