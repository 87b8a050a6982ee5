// The wavefront rule against the GPU's counts: by itself, and as kernels meet it.
#include "gpusim/layout/banks.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "sim/analysis/profile/bank_picture.h"
#include "tests/analysis/profile/measurements.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

constexpr SharedAccess strided(SharedOp op, unsigned bytes, unsigned stride, unsigned sharing = 1) {
  SharedAccess access{op, bytes};
  for (unsigned lane = 0; lane < 32; ++lane) access.addresses[lane] = lane / sharing * stride;
  return access;
}

// The header's examples.
static_assert(shared_wavefronts(strided(SharedOp::kLoad, 4, 8)) == Wavefronts{2, 1});
static_assert(shared_wavefronts(strided(SharedOp::kLoad, 16, 16)) == Wavefronts{4, 4});
static_assert(shared_wavefronts(strided(SharedOp::kLoad, 16, 16, 2)) == Wavefronts{2, 2});
static_assert(shared_wavefronts({.lanes = 0}) == Wavefronts{0, 0});

std::string instruction_of(const std::string& mnemonic) {
  const char* file = mnemonic.ends_with("u64") ? "%rd" : mnemonic.ends_with("v4.u16") ? "%h" : "%r";
  std::string data;
  for (unsigned i = 0; i < register_count(mnemonic); ++i) {
    data += fmt::format("{}{}{}", i == 0 ? "" : ", ", file, 10 + i);
  }
  const char* address = mnemonic.find("shared") == std::string::npos ? "[%rd1]" : "[%r1]";
  return mnemonic.starts_with("ld") ? fmt::format("{} {{{}}}, {};", mnemonic, data, address)
                                    : fmt::format("{} {}, {{{}}};", mnemonic, address, data);
}

/// Runs the measurements, which share a mnemonic, in turn through one instruction.
std::uint64_t simulated_wavefronts(const std::vector<Measurement>& measurements) {
  std::vector<std::uint32_t> offsets;
  for (const Measurement& each : measurements) {
    offsets.insert(offsets.end(), each.access.addresses.begin(), each.access.addresses.end());
  }
  const bool whole_warp = measurements.front().access.op == SharedOp::kMatrix;
  const Report report = run_snippet({
      .body = fmt::format(R"(mov.u32 %r2, %thread;
          next: mad.wide.u32 %rd0, %r2, 4, %offsets;
          ld.global.u32 %r0, [%rd0];
          setp.ge.s32 %p0, %r0, 0;
          mov.u32 %r1, tile; add.u32 %r1, %r1, %r0;
          cvt.u64.u32 %rd1, %r1; cvta.shared.u64 %rd1, %rd1;
          {} {}
          add.u32 %r2, %r2, 32; setp.lt.u32 %p1, %r2, {}; @%p1 bra next;)",
                          whole_warp ? "" : "@%p0", instruction_of(measurements.front().mnemonic),
                          offsets.size()),
      .buffers = {holding("offsets", offsets)},
      .declarations = ".shared .align 1024 .b8 tile[32768];",
      .options = {.check = false, .profile = true},
  });
  EXPECT_TRUE(report.clean()) << to_text(report);
  return report.stats.shared_wavefronts;
}

class Measured : public testing::TestWithParam<std::pair<const char*, std::size_t>> {
 protected:
  void SetUp() override { ASSERT_EQ(measurements.size(), GetParam().second); }

  std::vector<Measurement> measurements = read_measurements(GetParam().first);
};

TEST_P(Measured, MatchesTheRule) {
  for (const Measurement& each : measurements) {
    EXPECT_EQ(shared_wavefronts(each.access).actual, each.wavefronts) << each.text;
  }
}

TEST_P(Measured, HasCollidingLanesExactlyIfItIsNotIdeal) {
  for (const Measurement& each : measurements) {
    LaneAccess lanes{each.access.bytes, each.access.lanes};
    std::copy(each.access.addresses.begin(), each.access.addresses.end(), lanes.addresses.begin());
    LaneMask colliding = 0;
    for (const BankPicture& picture : draw_banks(shared_bank_rule(each.access), lanes)) {
      for (const BankCollision& collision : picture.collisions()) colliding |= collision.lanes;
    }
    EXPECT_EQ(colliding != 0, each.wavefronts > shared_wavefronts(each.access).ideal) << each.text;
    EXPECT_EQ(colliding & ~lanes.lanes, 0) << each.text;
  }
}

TEST_P(Measured, MatchesAKernelThatMakesTheAccess) {
  for (const Measurement& each : measurements) {
    EXPECT_EQ(simulated_wavefronts({each}), each.wavefronts) << each.text;
  }
}

TEST_P(Measured, AddsUpWhenOneInstructionChangesItsPattern) {
  std::map<std::string, std::vector<Measurement>> by_mnemonic;
  for (const Measurement& each : measurements) {
    by_mnemonic[each.mnemonic].insert(by_mnemonic[each.mnemonic].end(), 2, each);
  }
  for (const auto& [mnemonic, turns] : by_mnemonic) {
    std::uint64_t total = 0;
    for (const Measurement& each : turns) total += each.wavefronts;
    EXPECT_EQ(simulated_wavefronts(turns), total) << mnemonic;
  }
}

INSTANTIATE_TEST_SUITE_P(Banks, Measured,
                         testing::Values(std::pair{"regular.jsonl", 383},
                                         std::pair{"random.jsonl", 600}));

}  // namespace
}  // namespace gpusim::test
