// The matchers and generators for users' tests: above all, what a failure says.
#include "gpusim/testing/matchers.h"

#include <set>

namespace gpusim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using enum MmaOperand;

/// Empty if it matches.
template <class Value, class Matcher>
std::string failure(const Value& value, const Matcher& matcher) {
  std::ostringstream out;
  return matcher.MatchAndExplain(value, &out) ? "" : out.str();
}

std::uint32_t rows_of_32(unsigned row, unsigned column) { return row * 32 + column * 2; }
constexpr RowAddresses kARows = for_lanes([](unsigned l) { return l % 16 * 32 + l / 16 * 16; });
constexpr RowAddresses kInOrder = for_lanes([](unsigned l) { return l * 16; });
constexpr MmaShape kK16{16, 8, 16};

TEST(DeliversOperand, AcceptsTheUsualAddresses) {
  EXPECT_THAT(kARows, DeliversOperand({4}, kK16, kA, rows_of_32));
  const auto bytes = [](unsigned row, unsigned column) { return row * 32 + column; };
  EXPECT_THAT(kARows, DeliversOperand({4}, {16, 8, 32}, kA, bytes, 8));
  const auto floats = [](unsigned row, unsigned column) { return row * 32 + column * 4; };
  EXPECT_THAT(kARows, DeliversOperand({4}, {16, 8, 8}, kA, floats, 32));
  const auto n_contig = [](unsigned k, unsigned n) { return k * 16 + n * 2; };
  EXPECT_THAT(kInOrder, DeliversOperand({2, true}, kK16, kB, n_contig));
  EXPECT_THAT(kInOrder, Not(DeliversOperand({2}, kK16, kB, n_contig)));
}

TEST(DeliversOperand, NamesTheFirstWrongLaneAndDrawsBoth) {
  RowAddresses rows = kARows;
  rows[9] = 4096;
  EXPECT_THAT(
      failure(rows, DeliversOperand({4}, kK16, kA, rows_of_32)),
      AllOf(HasSubstr(
                "lane 4 is the first that is wrong: its element 2 is @4096, but should be (9,0)\n"),
            HasSubstr("   4 | (1,0) (1,1) *@4096 *@4098 "),
            HasSubstr("   4 | (1,0) (1,1) *(9,0) *(9,1) ")));
}

TEST(DeliversOperand, SaysWhyNoAddressesCouldDo) {
  EXPECT_THAT(failure(kARows, DeliversOperand({2}, kK16, kA, rows_of_32)),
              HasSubstr("the operand takes 4 registers, but ldmatrix.x2 fills 2"));
  EXPECT_THAT(failure(RowAddresses{0, 8}, DeliversOperand({4}, kK16, kA, rows_of_32)),
              HasSubstr("lane 1 gives 8, which is no multiple of 16 bytes"));
  EXPECT_THAT(
      failure(kARows, DeliversOperand({4}, kK16, kA, [](unsigned r, unsigned) { return r; })),
      HasSubstr("the tile has both (0,0) and (0,1) at byte 0"));
  EXPECT_THROW(DeliversOperand({3}, kK16, kA, rows_of_32), std::invalid_argument);
}

TEST(IsConflictFree, NamesTheLanesAndTheBank) {
  EXPECT_THAT(matrix_access({4}, kInOrder), IsConflictFree());
  EXPECT_THAT(
      failure(matrix_access({4}, kARows), IsConflictFree()),
      AllOf(
          HasSubstr(
              "lane 4 is the first that conflicts: it and lane 0 want different words of bank 0\n"),
          HasSubstr("takes 8 wavefronts, where 4 would do"),
          HasSubstr("   4 |  128    0   *2      1\n")));
  EXPECT_THAT(failure(SharedAccess{.addresses = {0, 2}}, IsConflictFree()),
              HasSubstr("lane 1 gives 2, which is no multiple of 4 bytes"));
}

TEST(IsConflictFree, TakesAnotherGpusRule) {
  LaneAccess access{.bytes = 16, .lanes = 1 | 1 << 20};
  access.addresses[20] = 128;
  EXPECT_THAT(failure(access, IsConflictFree(*lds_bank_rule(LdsTarget::kGfx942, LdsOp::kRead, 16))),
              HasSubstr("lane 20 is the first that conflicts: it and lane 0"));
}

TEST(IsConflictFree, AgreesWithTheCountOnGeneratedAccesses) {
  std::set<bool> verdicts;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const SharedAccess access =
        arbitrary_access(SharedOp::kLoad, 1U << seed % 5, 128 << seed % 2)(rc::Random(seed))
            .value();
    const Wavefronts count = shared_wavefronts(access);
    EXPECT_EQ(failure(access, IsConflictFree()).empty(), count.actual == count.ideal) << seed;
    verdicts.insert(count.actual == count.ideal);
  }
  EXPECT_EQ(verdicts.size(), 2);
}

TEST(EqualsLayout, ComparesEveryElement) {
  const auto rule = [](unsigned lane, unsigned half) {
    return ldmatrix_element(lane, half, false);
  };
  const auto nearly = [](unsigned lane, unsigned half) {
    return MatrixIndex{lane / 4, lane == 31 ? 6 : lane % 4 * 2 + half};
  };
  EXPECT_THAT(nearly, EqualsLayout(31, 2, rule));
  EXPECT_THAT(
      failure(nearly, EqualsLayout(32, 2, rule)),
      HasSubstr("lane 31 is the first that is wrong: its element 1 is (7,6), but should be (7,7)"));
}

using Port = std::function<void(MatrixWarp&)>;

TEST(EqualsInstruction, ShowsWhereAWrongElementCameFrom) {
  const Port load = [](MatrixWarp& warp) { run_ldmatrix({1}, warp); };
  EXPECT_THAT(load, EqualsLdmatrix({1}, 5));
  EXPECT_THAT(
      failure(load, EqualsLdmatrix({1, true})),
      AllOf(HasSubstr("lane 0 is the first that is wrong: its element 1 is [1], but should be [8]"),
            HasSubstr("got, with * where they differ:\nlane |"), HasSubstr("wanted:\nlane |")));
  const Port store = [](MatrixWarp& warp) { run_stmatrix({4}, warp); };
  EXPECT_THAT(
      failure(store, EqualsStmatrix({2})),
      HasSubstr(
          "row of lane 16 is the first that is wrong: its element 0 is T0.4, but should be [128]"));
}

TEST(EqualsInstruction, CatchesWhatPlainInputsHide) {
  const Port assumes_a_pitch = [](MatrixWarp& warp) {
    const RowAddresses rows = std::exchange(warp.rows, kInOrder);
    run_ldmatrix({4}, warp);
    warp.rows = rows;
  };
  EXPECT_THAT(assumes_a_pitch, EqualsLdmatrix({4}, 0));
  EXPECT_THAT(assumes_a_pitch, Not(EqualsLdmatrix({4})));
  const Port drops_signs = [](MatrixWarp& warp) {
    run_ldmatrix({4}, warp);
    for (auto& registers : warp.registers) registers[0] &= 0x7FFF'FFFF;
  };
  EXPECT_THAT(failure(drops_signs, EqualsLdmatrix({4})), HasSubstr("but not all bits"));
  const Port strays = [](MatrixWarp& warp) {
    run_stmatrix({4}, warp);
    warp.shared[300] = 7;
  };
  EXPECT_THAT(failure(strays, EqualsStmatrix({4})),
              HasSubstr("it writes [7] to byte 600, which is in no lane's row"));
}

TEST(Generators, RowsRepeatOnlyWhereTheyMay) {
  const auto different = [](Rows rows, unsigned seed) {
    const RowAddresses addresses = arbitrary_rows(rows)(rc::Random(seed), 0).value();
    return std::set(addresses.begin(), addresses.end()).size();
  };
  for (unsigned seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(different(Rows::kDistinct, seed), 32);
    EXPECT_THAT(different(Rows::kMayRepeat, seed), AllOf(testing::Gt(8), testing::Lt(32)));
  }
}

}  // namespace
}  // namespace gpusim::test
