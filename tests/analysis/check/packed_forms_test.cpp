// What the checks make of Blackwell's forms outside the tensor core.
#include <gtest/gtest.h>

#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

/// %r1 is the start of `tile`, and %rd1 the thread's word of the output.
std::string marked_on_blackwell(const std::string& body, Dim3 block = {32}) {
  return marked_lines({.body = "mov.u32 %r1, tile; mad.wide.u32 %rd1, %thread, 4, %out;\n" + body,
                       .arch = "sm_100a",
                       .block = block});
}

TEST(PackedForms, KeepADoubtWithinItsFloat) {
  const std::string sum = R"(
  ld.shared.b32 %r2, [%r1];  // read
  mov.b64 %rd2, {%thread, %r2}; add.f32x2 %rd2, %rd2, %rd2; mov.b64 {%r3, %r4}, %rd2;
)";
  EXPECT_EQ(marked_on_blackwell(sum + "st.global.b32 [%rd1], %r3;"), "");
  EXPECT_EQ(marked_on_blackwell(sum + "st.global.b32 [%rd1], %r4;  // use"),
            "uninitialized-use: use read");
}

TEST(PackedForms, ReadNoPaddingOfAMatrixRow) {
  const auto after_writing = [](unsigned words, const std::string& format) {
    std::string body = "mad.lo.u32 %r1, %thread, 16, %r1;";
    for (unsigned i = 0; i < words; ++i)
      body += "st.shared.b32 [%r1+" + std::to_string(4 * i) + "], %thread;";
    return marked_on_blackwell(body + R"(bar.warp.sync -1;
    ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8x16.)" +
                               format + R"( {%r2, %r3}, [%r1];  // read
    add.u32 %r2, %r2, %r3; st.global.b32 [%rd1], %r2;  // use)");
  };
  EXPECT_EQ(after_writing(2, "b4x16_p64"), "");
  EXPECT_EQ(after_writing(1, "b4x16_p64"), "uninitialized-use: use read");
  EXPECT_EQ(after_writing(3, "b6x16_p32"), "");
  EXPECT_EQ(after_writing(2, "b6x16_p32"), "uninitialized-use: use read");
}

TEST(PackedForms, RaceOverAllOfAWideVectorButItsSinks) {
  const auto beside = [](const std::string& data) {
    return marked_on_blackwell("@%first st.global.v4.b64 [%out], " + data + R"(;  // wide
    setp.eq.u32 %p0, %thread, 32; @%p0 st.global.b32 [%out+20], 9;  // narrow)",
                               {64});
  };
  EXPECT_EQ(beside("{1, 2, _, 4}"), "");
  for (const char* data : {"{1, 2, 3, 4}", "{1, _, 3, 4}"})
    EXPECT_TRUE(beside(data).starts_with("data-race")) << beside(data);
}

TEST(PackedForms, TakeABulkStoreForAPlainOne) {
  const auto with = [](const std::string& size, const std::string& barrier) {
    return marked_on_blackwell("@%first st.bulk.shared::cta [%r1], " + size + ", 0;  // zero\n" +
                                   barrier + R"(mad.lo.u32 %r1, %thread, 4, %r1;
    ld.shared.b32 %r2, [%r1];  // read
    add.u32 %r2, %r2, 1; st.global.b32 [%rd1], %r2;  // use)",
                               {64});
  };
  EXPECT_EQ(with("256", "bar.sync 0;"), "");
  EXPECT_EQ(with("248", "bar.sync 0;"), "uninitialized-use: use read");
  EXPECT_NE(with("256", "").find("data-race"), std::string::npos) << with("256", "");
}

TEST(PackedForms, CopyOnlyTheBytesOfAMask) {
  const auto with_masks = [](const std::string& first, const std::string& second) {
    return marked_on_blackwell(R"(
    @%first st.bulk.shared::cta [%r1], 64, 0; @%first fence.proxy.async; bar.sync 0;
    selp.b16 %h0, )" + first + ", " +
                                   second + R"(, %warp0;
    @%leader cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%out], [%r1], 64, %h0;  // copy
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                               {64});
  };
  EXPECT_EQ(with_masks("0x5555", "0xAAAA"), "");
  EXPECT_NE(with_masks("0x5555", "0xAAAB").find("copy"), std::string::npos);
}

TEST(PackedForms, ReleaseWithAnAsynchronousStore) {
  const auto after = [](const std::string& signal) {
    return marked_on_blackwell(R"(@%first st.global.b32 [%out+512], 7;  // write
    @%first )" + signal + R"( [%flags], 1;
    @%warp0 ret;
    POLL: ld.acquire.gpu.b32 %r2, [%flags]; setp.eq.u32 %p0, %r2, 0; @%p0 bra POLL;
    ld.global.b32 %r2, [%out+512];  // read
    st.global.b32 [%rd1], %r2;)",
                               {64});
  };
  EXPECT_EQ(after("st.async.release.gpu.b32"), "");
  EXPECT_EQ(after("red.async.release.gpu.global.add.u32"), "");
  EXPECT_NE(after("st.relaxed.gpu.b32"), "");
}

}  // namespace
}  // namespace gpusim::test
