// GoogleTest matchers for layouts. A failure names the first wrong lane, and draws both layouts.
//
//   const auto tile = [](unsigned row, unsigned column) { return row * 32 + column * 2; };
//   const RowAddresses rows = for_lanes([&](unsigned l) { return tile(l % 16, l / 16 * 8); });
//   EXPECT_THAT(rows, DeliversOperand({.count = 4}, {16, 8, 16}, MmaOperand::kA, tile));
//   EXPECT_THAT(matrix_access({.count = 4}, rows), IsConflictFree());  // Fails: lanes 0 and 4.
#pragma once

#include <gmock/gmock.h>

#include <utility>

#include "gpusim/testing/explanations.h"
#include "gpusim/testing/generators.h"

namespace gpusim {
namespace testing_detail {

/// Matches a value of any type in which `check` finds no failure.
template <class Check>
class Matcher {
 public:
  using is_gtest_matcher = void;  // NOLINT(readability-identifier-naming)

  Matcher(std::string claim, Check check) : claim_(std::move(claim)), check_(std::move(check)) {}

  // NOLINTBEGIN(readability-identifier-naming): GoogleTest calls these.
  template <class Value>
  bool MatchAndExplain(const Value& value, std::ostream* out) const {
    const Failure failure = check_(value);
    if (failure && out != nullptr) *out << "where\n" << *failure;
    return !failure;
  }
  void DescribeTo(std::ostream* out) const { *out << claim_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "anything but what " << claim_; }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::string claim_;
  Check check_;
};

/// The first input is the plainest. The others are the same on every run.
inline auto equals(const std::string& opcode, void (*run)(MatrixForm, MatrixWarp&), MatrixForm form,
                   Rows rows, unsigned inputs) {
  return Matcher("equals " + opcode + "." + form.name(), [=](const auto& function) {
    const auto instruction = [&](MatrixWarp& warp) { run(form, warp); };
    Failure failure = check_equal(function, instruction, MatrixWarp{});
    const rc::Gen<MatrixWarp> warps = arbitrary_warp(rows);
    for (unsigned seed = 0; seed < inputs && !failure; ++seed) {
      failure = check_equal(function, instruction, warps(rc::Random(seed)).value());
    }
    return failure;
  });
}

}  // namespace testing_detail

/// The access that an ldmatrix or stmatrix makes.
inline SharedAccess matrix_access(MatrixForm form, const RowAddresses& rows) {
  const std::uint32_t lanes = form.rows() >= 32 ? ~0U : (1U << form.rows()) - 1;
  return {SharedOp::kMatrix, MatrixWarp::kRowBytes, lanes, rows};
}

// NOLINTBEGIN(readability-identifier-naming): they are named as GoogleTest's own.

/// Of RowAddresses: ldmatrix gives every lane its fragment of `operand`, whose elements have `bits`
/// bits and lie at the bytes `address(row, column)`. The rows of B count k.
inline auto DeliversOperand(MatrixForm form, MmaShape shape, MmaOperand operand,
                            testing_detail::TileAddress address, unsigned bits = 16) {
  using namespace testing_detail;
  const std::string claim =
      text("makes ldmatrix.", form.name(), " deliver ", "ABC"[static_cast<unsigned>(operand)],
           " of mma.m", shape.m, 'n', shape.n, 'k', shape.k);
  return Matcher(claim, [load = OperandLoad{form, shape, operand, std::move(address), bits}](
                            const RowAddresses& rows) { return check_delivery(load, rows); });
}

/// Of a SharedAccess, on Hopper.
inline auto IsConflictFree() {
  return testing_detail::Matcher("is free of bank conflicts", [](const SharedAccess& access) {
    return testing_detail::check_banks(access);
  });
}

/// Of a LaneAccess, on any GPU.
inline auto IsConflictFree(const BankRule& rule) {
  return testing_detail::Matcher("is free of bank conflicts", [rule](const LaneAccess& access) {
    return testing_detail::check_banks(rule, access);
  });
}

/// Of a function of a lane and an element: it gives what `rule` gives, for all of them. That is a
/// MatrixIndex, a LaneSource or an integer.
template <class Rule>
auto EqualsLayout(unsigned lanes, unsigned elements, Rule rule) {
  using namespace testing_detail;
  return Matcher("equals the layout", [=](const auto& function) {
    return compare(
        lanes, elements, [&](unsigned lane, unsigned i) { return spell(function(lane, i)); },
        [&](unsigned lane, unsigned i) { return spell(rule(lane, i)); });
  });
}

/// Of a function that takes a MatrixWarp&: it does what the instruction does, and nothing else, to
/// consecutive rows and to so many generated inputs.
inline auto EqualsLdmatrix(MatrixForm form, unsigned inputs = 100) {
  return testing_detail::equals("ldmatrix", run_ldmatrix, form, Rows::kMayRepeat, inputs);
}
inline auto EqualsStmatrix(MatrixForm form, unsigned inputs = 100) {
  return testing_detail::equals("stmatrix", run_stmatrix, form, Rows::kDistinct, inputs);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gpusim
