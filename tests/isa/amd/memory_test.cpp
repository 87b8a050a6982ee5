// The rarer memory instructions, gfx1250's barriers, and flags that look like ordinary accesses.
#include <gtest/gtest.h>

#include <numeric>

#include "gpusim/error.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

/// s[0:1] points to 256 words that hold their own numbers.
Report run_on_numbers(Snippet snippet) {
  std::vector<std::uint32_t> numbers(256);
  std::iota(numbers.begin(), numbers.end(), 0);
  snippet.buffers = {holding("data", numbers)};
  snippet.shared_bytes = 1024;
  return run_snippet(snippet);
}

/// What lane 5 of a wave has in v1 after `code`, which finds its lane times four in v2.
std::uint32_t fifth_lane_after(const std::string& arch, const std::string& code) {
  const bool is_gfx9 = arch != "gfx1250";
  const Report report = run_on_numbers({.body = "v_lshlrev_b32 v2, 2, v0\n" + code +
                                                (is_gfx9 ? "\ns_waitcnt 0" : "\ns_wait_idle") +
                                                "\nglobal_store_dword v2, v1, s[0:1]",
                                        .arch = arch});
  // Some lanes may load LDS that no lane has written.
  for (const Finding& finding : report.findings) EXPECT_EQ(finding.code, "unwritten-output");
  return report.buffer("data").as<std::uint32_t>()[5];
}

TEST(AmdMemory, ScalarBufferLoadsAreCheckedDwordByDword) {
  const std::string gfx9 =
      "s_mov_b32 s2, 24\ns_mov_b32 s3, 0\ns_buffer_load_dwordx4 s[4:7], s[0:3], 16\ns_waitcnt 0\n";
  EXPECT_EQ(fifth_lane_after("gfx942", gfx9 + "v_mov_b32 v1, s5"), 5);
  EXPECT_EQ(fifth_lane_after("gfx942", gfx9 + "v_mov_b32 v1, s6"), 0);
  const auto byte_at = [](const std::string& offset) {
    return fifth_lane_after("gfx1250",
                            "s_or_b32 s5, s1, 9 << 25\ns_mov_b32 s4, s0\ns_mov_b64 s[6:7], 0\n"
                            "s_buffer_load_u8 s8, s[4:7], " +
                                offset + "\ns_wait_kmcnt 0\nv_mov_b32 v1, s8");
  };
  EXPECT_EQ(byte_at("8"), 2);
  EXPECT_EQ(byte_at("12"), 0);
}

TEST(AmdMemory, LanesFindTheirOwnAddresses) {
  EXPECT_EQ(fifth_lane_after("gfx942",
                             "s_mov_b32 m0, 8\nds_write_addtid_b32 v0 offset:4\n"
                             "ds_read_b32 v1, v2"),
            2);
  EXPECT_EQ(fifth_lane_after(
                "gfx1250", "s_mov_b32 m0, 0\nds_store_b32 v2, v0\nds_load_addtid_b32 v1 offset:8"),
            7);
  EXPECT_EQ(fifth_lane_after("gfx1250", "global_load_addtid_b32 v1, s[0:1] offset:8"), 7);
  EXPECT_EQ(fifth_lane_after("gfx1250",
                             "global_store_addtid_b32 v2, s[0:1] offset:8\n"
                             "global_load_monitor_b32 v1, v2, s[0:1]"),
            12);
  EXPECT_EQ(fifth_lane_after("gfx1250", "s_mov_b32 m0, 0\ncluster_load_b64 v[0:1], v2, s[0:1]"), 6);
}

TEST(AmdMemory, AppendAndConsumeCountActiveLanes) {
  EXPECT_EQ(fifth_lane_after("gfx942", R"(ds_write_b32 v2, v2
                                          s_mov_b32 m0, 0
                                          s_mov_b64 exec, 0x7C
                                          ds_append v1 offset:40
                                          s_mov_b64 exec, 0x30
                                          ds_consume v1 offset:40
                                          ds_append v1 offset:40)"),
            40 + 5 - 2);
}

TEST(AmdMemory, TwoWordsAreExchangedAtOnce) {
  const std::string swap =
      "ds_write2_b32 v2, v0, v2 offset1:64\nds_wrxchg2st64_rtn_b32 v[4:5], v2, v2, v0 offset1:1\n"
      "s_waitcnt 0\n";
  EXPECT_EQ(fifth_lane_after("gfx950", swap + "v_lshl_or_b32 v1, v4, 8, v5"), 5 << 8 | 20);
  EXPECT_EQ(fifth_lane_after("gfx950", swap + "ds_read_b32 v1, v2 offset:256"), 5);
}

TEST(AmdMemory, SwizzlesRotateAndCallsReturn) {
  EXPECT_EQ(fifth_lane_after("gfx1250", "ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,1,7)"), 30);
  EXPECT_EQ(fifth_lane_after("gfx1250", "ds_swizzle_b32 v1, v0 offset:0xC020"), 6);
  EXPECT_EQ(fifth_lane_after("gfx942", R"(s_call_b64 s[4:5], callee
                                          v_add_u32 v1, 1, v1
                                          s_branch done
                                  callee: v_mov_b32 v1, 8
                                          s_setpc_b64 s[4:5]
                                    done:)"),
            9);
}

/// Each of two workgroups of two waves stores its words, and after `between` reads the other's.
std::string errors_in_cluster(const std::string& between) {
  return error_kinds(run_on_numbers({.body = R"(s_and_b32 s4, ttmp6, 1
                                                v_lshl_or_b32 v1, s4, 6, v0
                                                global_store_b32 v1, v0, s[0:1] scale_offset
                                                s_wait_storecnt 0
                                                )" +
                                             between + R"(
                                                v_xor_b32 v1, 127, v1
                                                global_load_b32 v2, v1, s[0:1] scale_offset)",
                                     .arch = "gfx1250",
                                     .grid = {2},
                                     .block = {64},
                                     .cluster = Dim3{2}}));
}

TEST(AmdBarriers, OneWaveSignalsTheClusterForItsWorkgroup) {
  const std::string meet = "s_barrier_signal_isfirst -1\ns_barrier_wait -1\n";
  const std::string first_wave = "v_readfirstlane_b32 s5, v0\ns_cmp_eq_u32 s5, 0\n";
  const std::string signal = "s_cbranch_scc0 wait\ns_barrier_signal -3\nwait: s_barrier_wait -3";
  EXPECT_EQ(errors_in_cluster(meet + signal), "");
  EXPECT_EQ(errors_in_cluster(first_wave + signal), "race");
  EXPECT_EQ(errors_in_cluster(meet + "s_barrier_wait -3"), "deadlock");
}

/// Wave 0 writes LDS that wave 1 reads, and wave 2 takes no part.
std::string errors_with_members(int members, const std::string& producer,
                                const std::string& barrier = "m0") {
  return error_kinds(
      run_on_numbers({.body = "s_mov_b32 m0, " + std::to_string(members << 16 | 3) + R"(
                                             v_readfirstlane_b32 s4, v0
                                             v_mov_b32 v1, 0
                                             s_cmp_eq_u32 s4, 64
                                             s_cbranch_scc1 done
                                             s_barrier_join m0
                                             s_cmp_eq_u32 s4, 0
                                             s_cbranch_scc1 producer
                                             s_barrier_signal )" +
                              barrier + R"(
                                             s_barrier_wait 1
                                             ds_load_b32 v2, v1
                                             s_endpgm
                                   producer: ds_store_b32 v1, v1
                                             s_wait_dscnt 0
                                             )" +
                              producer + "\ndone:",
                      .arch = "gfx1250",
                      .block = {96}}));
}

TEST(AmdBarriers, NamedOnesCountTheirMembers) {
  EXPECT_EQ(errors_with_members(2, "s_barrier_signal m0"), "");
  EXPECT_EQ(errors_with_members(4, "s_barrier_signal m0"), "deadlock");
  EXPECT_EQ(errors_with_members(0, "s_barrier_signal m0"), "deadlock");
  EXPECT_EQ(errors_with_members(2, "s_barrier_init m0\ns_barrier_signal 3", "3"), "");
  EXPECT_EQ(errors_with_members(2, "s_barrier_init m0\ns_barrier_leave", "3"), "race");
  EXPECT_THROW(errors_with_members(2, "s_barrier_signal -2"), UnsupportedError);
}

/// The last of two workgroups to take a ticket reads what the other stored. Only its first lane
/// touches the ticket, while each wave has fences of its own.
std::string errors_of_last_workgroup(const std::string& release, const std::string& acquire) {
  return error_kinds(run_on_numbers({.body = R"(v_lshlrev_b32 v1, 2, v0
                                                v_mov_b32 v2, 0
                                                v_mov_b32 v3, 1
                                                s_cmp_eq_u32 s2, 0
                                                s_cbranch_scc0 ticket
                                                global_store_dword v1, v0, s[0:1] offset:4
                                        ticket: )" +
                                             release + R"(
                                                s_waitcnt 0
                                                s_barrier
                                                v_cmpx_eq_u32 vcc, 0, v0
                                                global_atomic_add v3, v2, v3, s[0:1] sc0
                                                s_waitcnt 0
                                                ds_write_b32 v2, v3
                                                s_waitcnt 0
                                                s_mov_b64 exec, -1
                                                s_barrier
                                                ds_read_b32 v3, v2
                                                s_waitcnt 0
                                                v_cmpx_eq_u32 vcc, 1, v3
                                                )" +
                                             acquire + R"(
                                                global_load_dword v3, v1, s[0:1] offset:4)",
                                     .arch = "gfx942",
                                     .grid = {2},
                                     .block = {128}}));
}

TEST(AmdFlags, PastABarrierOneWavesFenceServesAnothersFlag) {
  EXPECT_EQ(errors_of_last_workgroup("buffer_wbl2 sc1", "buffer_inv sc1"), "");
  EXPECT_EQ(errors_of_last_workgroup("", "buffer_inv sc1"), "race");
  EXPECT_EQ(errors_of_last_workgroup("buffer_wbl2 sc1", ""), "race");
}

/// One lane of each of two waves runs its code, with v1 = 0 and v2 = 1.
std::string errors_of_two_waves(const std::string& first, const std::string& second) {
  return error_kinds(run_on_numbers({.body = R"(v_mov_b32 v1, 0
                                                v_mov_b32 v2, 1
                                                v_mov_b64 v[4:5], 0
                                                v_readfirstlane_b32 s4, v0
                                                s_mov_b32 exec_lo, 1
                                                ds_store_b64 v1, v[4:5]
                                                s_wait_dscnt 0
                                                s_barrier_signal -1
                                                s_barrier_wait -1
                                                s_cmp_eq_u32 s4, 0
                                                s_cbranch_scc0 second
                                                )" +
                                             first + "\ns_endpgm\nsecond: " + second,
                                     .arch = "gfx1250",
                                     .block = {64}}));
}

TEST(AmdFlags, OrdinaryStoresEndSpinLoops) {
  const std::string poll = "global_load_b32 v3, v1, s[0:1]\ns_wait_loadcnt 0\nv_cmp_eq_u32 0, v3\n";
  const std::string loop = "\ns_cbranch_vccnz again\ndone: global_load_b32 v3, v1, s[0:1] offset:4";
  const std::string data = "global_store_b32 v1, v1, s[0:1] offset:4\ns_wait_storecnt 0\n";
  const std::string flag = "global_store_b32 v1, v2, s[0:1]\n";
  const std::string peeled = poll + "s_cbranch_vccz done\nagain: " + poll + loop;
  const std::string unoptimized = "again: v_writelane_b32 v9, s4, 0\n" + poll + loop;
  for (const std::string& reader : {peeled, unoptimized}) {
    EXPECT_EQ(errors_of_two_waves(reader, data + flag), "");
    EXPECT_EQ(errors_of_two_waves(reader, flag + data), "race");
  }
}

TEST(AmdFlags, AnOrdinaryStoreFreesALockInLds) {
  const auto turn = [](const std::string& label, const std::string& last) {
    return label + ": ds_storexchg_rtn_b32 v3, v1, v2\ns_wait_dscnt 0\nv_cmp_ne_u32 0, v3\n" +
           "s_cbranch_vccnz " + label + "\n" + last;
  };
  const std::string work = "ds_store_b8 v1, v0 offset:4\n";
  const std::string unlock = "ds_store_b32 v1, v1\n";
  EXPECT_EQ(errors_of_two_waves(turn("a", work + unlock), turn("b", work + unlock)), "");
  EXPECT_EQ(errors_of_two_waves(turn("a", unlock + work), turn("b", unlock + work)), "race");
}

}  // namespace
}  // namespace gpusim::test
