// Suspect values in lockstep code, where they pass through masks, EXEC and scalar registers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

/// Each finding's code and lines.
std::string findings_of(const std::string& body, unsigned threads) {
  std::string text;
  const Report report = run_snippet({.body = body,
                                     .buffers = {zeros<std::uint32_t>("data", 256)},
                                     .arch = "gfx942",
                                     .block = {threads},
                                     .shared_bytes = 1024,
                                     .hand_written = false});
  for (const Finding& finding : report.findings) {
    text += finding.code;
    for (const Site& site : finding.sites) text += fmt::format(" {}", site.line);
  }
  return text;
}

// Five lanes write their word of LDS, and on line 6 every lane loads its own into v3. The first
// `users` lanes then store what `code` leaves in v4, three lines after it.
std::string storing_from(unsigned users, const std::string& code) {
  return findings_of(fmt::format(R"(v_lshlrev_b32 v1, 2, v0
                                    s_mov_b64 exec, 31
                                    ds_write_b32 v1, v0
                                    s_mov_b64 exec, -1
                                    s_waitcnt 0
                                    ds_read_b32 v3, v1
                                    s_waitcnt 0
                                    {}
                                    v_cmp_gt_u32 vcc, {}, v0
                                    s_and_saveexec_b64 s[8:9], vcc
                                    global_store_dword v1, v4, s[0:1])",
                                 code, users),
                     64);
}

void expect_use_only_in_sixth_lane(const std::string& code) {
  const auto lines = std::count(code.begin(), code.end(), '\n');
  EXPECT_EQ(storing_from(5, code), "") << code;
  EXPECT_EQ(storing_from(6, code), fmt::format("uninitialized-use {} 6", 11 + lines)) << code;
}

TEST(AmdSuspectValues, PassThroughAScan) {
  expect_use_only_in_sixth_lane("v_add_u32_dpp v4, v3, v3 row_shr:1 bound_ctrl:1");
}

TEST(AmdSuspectValues, CancelInASum) {
  const std::string code = "v_add_u32 v5, v3, v0\nv_sub_u32 v4, v5, v3";
  EXPECT_EQ(storing_from(64, code), "");
}

TEST(AmdSuspectValues, PassThroughALookupThatCannotLeaveItsTable) {
  expect_use_only_in_sixth_lane(
      "v_min_u32 v5, 4, v3\nv_lshlrev_b32 v5, 2, v5\nds_read_b32 v4, v5\ns_waitcnt 0");
}

TEST(AmdSuspectValues, EndInTheBitsThatAnAtomicSets) {
  const std::string code =
      "v_mov_b32 v5, 6\nds_or_b32 v1, v5\nds_read_b32 v4, v1\ns_waitcnt 0\nv_and_b32 v4, 6, v4";
  EXPECT_EQ(storing_from(64, code), "");
}

// Two waves swap their words as LLVM compiles volatile accesses. The load is on line 6.
std::string swapping(const std::string& between, const std::string& after_load) {
  return findings_of(fmt::format(R"(v_lshlrev_b32 v1, 2, v0
                                    global_store_dword v1, v0, s[0:1] offset:512 sc0 sc1
                                    s_waitcnt vmcnt(0)
                                    {}
                                    v_xor_b32 v2, 256, v1
                                    global_load_dword v3, v2, s[0:1] offset:512 sc0 sc1
                                    s_waitcnt vmcnt(0)
                                    {}
                                    global_store_dword v1, v3, s[0:1])",
                                 between, after_load),
                     128);
}

TEST(AmdSuspectValues, ComeOfVolatileDataWithNoBarrier) {
  EXPECT_EQ(swapping("s_nop 0", "s_nop 0"), "stale-read 2 6 9");
  EXPECT_EQ(swapping("s_barrier", "s_nop 0"), "");
  EXPECT_EQ(swapping("s_nop 0", "buffer_inv sc0 sc1"), "");
}

TEST(AmdSuspectValues, PassThroughMasks) {
  expect_use_only_in_sixth_lane(
      "v_cmp_eq_u32 vcc, 9, v3\ns_not_b64 vcc, vcc\nv_cndmask_b32 v4, 0, v0, vcc");
}

TEST(AmdSuspectValues, PassThroughExecUntilTheLanesRejoin) {
  expect_use_only_in_sixth_lane(R"(v_mov_b32 v4, 1
                                   v_cmp_eq_u32 vcc, 60, v3
                                   s_and_saveexec_b64 s[6:7], vcc
                                   s_cbranch_execz joined
                                   v_mov_b32 v4, 2
                           joined: s_or_b64 exec, exec, s[6:7])");
}

TEST(AmdSuspectValues, PassThroughScalars) {
  const auto reading = [](const std::string& lane) {
    return storing_from(
        1, "v_readlane_b32 s6, v3, " + lane + "\ns_add_u32 s6, s6, 1\nv_mov_b32 v4, s6");
  };
  EXPECT_EQ(reading("4"), "");
  EXPECT_EQ(reading("5"), "uninitialized-use 13 6");
}

TEST(AmdSuspectValues, ComeFromRegistersThatOnlySomeLanesWrote) {
  const std::string code =
      "s_mov_b64 exec, 31\nv_mov_b32 v5, 1\ns_mov_b64 exec, -1\nv_add_u32 v4, 1, v5";
  EXPECT_EQ(storing_from(5, code), "");
  EXPECT_EQ(storing_from(6, code), "uninitialized-use 14 11");
}

TEST(AmdSuspectValues, ASpareWaveMayLoadInARace) {
  const auto storing = [](unsigned users) {
    return findings_of(fmt::format(R"(v_and_b32 v1, 63, v0
                                      v_lshlrev_b32 v1, 2, v1
                                      global_load_dword v3, v1, s[0:1]
                                      s_waitcnt 0
                                      v_add_u32 v3, 1, v3
                                      v_lshlrev_b32 v1, 2, v0
                                      v_cmpx_gt_u32 vcc, {}, v0
                                      global_store_dword v1, v3, s[0:1])",
                                   users),
                       128);
  };
  EXPECT_EQ(storing(64), "");
  EXPECT_EQ(storing(65), "data-race 3 8 8");
}

}  // namespace
}  // namespace gpusim::test
