// The algebra of layouts, and its text forms.
#include <gtest/gtest.h>

#include <set>

#include "gpusim/layout/cute.h"
#include "gpusim/layout/swizzle.h"
#include "gpusim/layout/triton.h"

namespace gpusim {
namespace {

constexpr LinearLayout kTile({{"register", {{0, 1}}}, {"lane", {{0, 2}, {1, 2}}}},
                             {{"row", 2}, {"column", 4}});
static_assert(kTile({{"lane", 3}, {"register", 1}}) == NamedValues{{"row", 1}, {"column", 1}});
static_assert((*invert(kTile))({{"row", 1}, {"column", 1}})["lane"] == 3);
static_assert(compose(kTile, compose(*invert(kTile), kTile)) == kTile);
static_assert(LinearLayout::from_function(kTile.inputs(), kTile.outputs(), kTile) == kTile);

/// Each of the 512 layouts from 3 bits to 3 bits.
std::vector<LinearLayout> all_layouts(std::string_view input, std::string_view output) {
  std::vector<LinearLayout> all;
  for (std::uint32_t n = 0; n < 512; ++n) {
    all.push_back(LinearLayout({{input, {{n % 8}, {n / 8 % 8}, {n / 64}}}}, {{output, 8}}));
  }
  return all;
}

std::vector<std::uint32_t> table_of(const LinearLayout& layout) {
  std::vector<std::uint32_t> table(layout.inputs().value(0));
  for (std::uint32_t x = 0; x < table.size(); ++x) {
    table[x] = layout({{layout.inputs().name(0), x}}).value(0);
  }
  return table;
}

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const LayoutError& error) {
    return error.what();
  }
  return "no error";
}

TEST(LinearLayout, ComposingIsApplyingInTurn) {
  const std::vector<LinearLayout> outers = all_layouts("y", "z");
  std::size_t turn = 0;
  for (const LinearLayout& inner : all_layouts("x", "y")) {
    for (int i = 0; i < 5; ++i) {
      const LinearLayout& outer = outers[turn++ * 37 % outers.size()];
      std::vector<std::uint32_t> expected = table_of(inner);
      for (std::uint32_t& value : expected) value = outer({{"y", value}})["z"];
      ASSERT_EQ(table_of(compose(outer, inner)), expected);
    }
  }
}

TEST(LinearLayout, ExactlyThePermutationsHaveInverses) {
  const LinearLayout identity({{"x", {{1}, {2}, {4}}}}, {{"x", 8}});
  int invertible = 0;
  for (const LinearLayout& layout : all_layouts("x", "y")) {
    const std::vector<std::uint32_t> table = table_of(layout);
    const bool permutes = std::set(table.begin(), table.end()).size() == 8;
    ASSERT_EQ(layout.is_injective(), permutes);
    ASSERT_EQ(invert(layout).has_value(), permutes);
    if (!permutes) continue;
    ++invertible;
    ASSERT_TRUE(compose(*invert(layout), layout) == identity);
    ASSERT_TRUE(invert(*invert(layout)) == layout);
  }
  EXPECT_EQ(invertible, 7 * 6 * 4);
}

TEST(LinearLayout, TheInverseOfABroadcastPicksTheLowestInput) {
  for (std::uint32_t n = 0; n < 256; ++n) {
    const LinearLayout layout({{"x", {{n % 4}, {n / 4 % 4}, {n / 16 % 4}, {n / 64}}}}, {{"y", 4}});
    if (!layout.is_surjective()) continue;
    const std::vector<std::uint32_t> table = table_of(layout);
    for (std::uint32_t y = 0; y < 4; ++y) {
      ASSERT_EQ(table_of(*invert(layout))[y],
                std::find(table.begin(), table.end(), y) - table.begin());
    }
  }
}

TEST(LinearLayout, TellsWhichFunctionsAreLinear) {
  for (unsigned table = 0; table < 256; ++table) {
    const auto at = [&](unsigned x) { return table >> 2 * x & 3; };
    const auto layout = LinearLayout::from_function(
        {{"x", 4}}, {{"y", 4}}, [&](const NamedValues& in) { return std::array{at(in["x"])}; });
    ASSERT_EQ(layout.has_value(), at(0) == 0 && at(3) == (at(1) ^ at(2))) << table;
  }
}

TEST(LinearLayout, ComparesByName) {
  const LinearLayout reordered({{"warp", {}}, {"lane", {{2, 0}, {2, 1}}}, {"register", {{1, 0}}}},
                               {{"column", 4}, {"row", 2}});
  EXPECT_TRUE(reordered == kTile);
  EXPECT_FALSE(kTile.renamed("lane", "warp") == kTile);
  const LinearLayout plain({{"register", {{0, 1}}}, {"lane", {{0, 2}, {1, 0}}}}, kTile.outputs());
  EXPECT_EQ(to_string(*first_difference(plain, kTile)), "register=0, lane=2");
  EXPECT_EQ(error_of([] { compose(kTile, kTile); }),
            "(row=0, column=1) lies outside the sizes (register=2, lane=4)");
}

TEST(TritonText, ReadsAndPrintsEachForm) {
  const LinearLayout tile = kTile.renamed("row", "dim0").renamed("column", "dim1");
  const std::string ttgir =
      "#ttg.linear<{register = [[0, 1]], lane = [[0, 2], [1, 2]], warp = [], block = []}>";
  const std::string gluon =
      "DistributedLinearLayout(reg_bases=[[0, 1]], lane_bases=[[0, 2], [1, 2]], warp_bases=[], "
      "block_bases=[], shape=[2, 4])";
  const std::string listing =
      " - register=1 -> (0, 1)\n - lane=1 -> (0, 2)\n   lane=2 -> (1, 2)\n"
      " - warp is a size 1 dimension\n - block is a size 1 dimension\n"
      "where out dims are: [dim0 (size 2), dim1 (size 4)]";
  for (const std::string& text : {ttgir, "#linear1 = " + ttgir, gluon, "gl." + gluon, listing}) {
    const LinearLayout read = parse_triton(text);
    EXPECT_TRUE(read == tile) << text;
    EXPECT_EQ(to_ttgir(read), ttgir);
    EXPECT_EQ(to_gluon(read), gluon);
    EXPECT_EQ(to_string(read), listing);
  }
}

TEST(LayoutText, EverySmallLayoutSurvivesPrinting) {
  int in_cute = 0;
  for (const LinearLayout& layout : all_layouts("offset", "dim0")) {
    for (const std::string& text : {to_ttgir(layout), to_gluon(layout), to_string(layout)}) {
      ASSERT_TRUE(parse_triton(text) == layout) << text;
    }
    const std::optional<CuteLayout> cute = to_cute(layout);
    if (!cute) continue;
    ++in_cute;
    ASSERT_EQ(table_of(to_linear(parse_cute(to_string(*cute))).value()), table_of(layout));
  }
  EXPECT_GT(in_cute, 4 * 4 * 4);  // Those need no swizzle.
}

TEST(CuteText, EvaluatesNestedModes) {
  const std::string text = "Sw<1,2,1> o _0 o (_2,(_4,_2)):(_8,(_1,_4))";
  EXPECT_EQ(parse_cute(text)({1, 6}), 10);
  EXPECT_EQ(to_string(parse_cute(text)), text);
  EXPECT_EQ(parse_cute("(3, 5) : (7, 1)")({2, 4}), 18);
  EXPECT_EQ(parse_cute("Swizzle<1,0,-2> o 1 o 8:2")({0}), 5);
  for (const char* carries : {"(8,8):(9,1)", "(3,4):(4,1)", "(2,2):(1,1)", "4:-1", "1 o 4:2"}) {
    EXPECT_FALSE(to_linear(parse_cute(carries))) << carries;
  }
}

TEST(CuteText, ASwizzleOnAPointerActsOnBytes) {
  const std::string plain = "Sw<3,3,3> o _0 o (_8,_64):(_64,_1)";
  for (const std::string prefix :
       {"Sw<3,4,3> o smem_ptr[16b](unset)", "Sw<3,4,3>_smem_ptr[16b](0x7f00)", "S<3,3,3> o 0"}) {
    const CuteLayout atom = parse_cute(prefix + " o (_8,_64):(_64,_1)");
    for (std::uint32_t i = 0; i < 512; ++i) {
      ASSERT_EQ(2 * atom({i / 64, i % 64}), swizzle_address(Swizzle::k128B, 2 * i));
    }
    EXPECT_EQ(to_string(to_cute(to_linear(atom).value()).value()), plain);
  }
}

TEST(CuteText, EachSwizzleUndoesItself) {
  for (int n = 0; n < 4 * 4 * 4; ++n) {
    for (const int sign : {1, -1}) {
      const XorSwizzle swizzle{n % 4, n / 4 % 4, sign * (n % 4 + n / 16)};
      ASSERT_TRUE(parse_swizzle(to_string(swizzle)) == swizzle);
      for (int x = 0; x < 4096; ++x) ASSERT_EQ(swizzle(swizzle(x)), x);
    }
  }
}

TEST(LayoutText, BadTextIsExplained) {
  const auto cute = [](const std::string& text) { return error_of([&] { parse_cute(text); }); };
  const auto triton = [](const char* text) { return error_of([&] { parse_triton(text); }); };
  EXPECT_EQ(cute("(8,8)"), "expected ':' at character 6, found the end");
  EXPECT_EQ(cute("(8,(2,4)):(1,8)"), "expected '(' at character 14, found '8)'");
  EXPECT_EQ(cute("0:1"), "expected a number from 1 to 2147483647 at character 1, found '0:1'");
  EXPECT_EQ(cute("Sw<3,4,2> o 8:1"), "Swizzle<B,M,S> needs |S| >= B");
  EXPECT_EQ(cute("Sw<1,0,1> o smem_ptr[16b](unset) o 8:1"), "the swizzle would split an element");
  EXPECT_EQ(cute("(65536,65536):(1,1)"), "the shape has 2^31 elements or more");
  EXPECT_EQ(cute(std::string(100000, '(')), "the shape is nested more than 16 deep");
  EXPECT_EQ(triton("#ttg.linear<{lane = [[1], [0, 1]]}>"), "expected 2 coordinates, found 1");
  EXPECT_EQ(triton("#ttg.linear<{lane = [], lane = []}>"), "dimension 'lane' appears twice");
  EXPECT_EQ(triton("DistributedLinearLayout(lane_bases=[[4]], shape=[4])"),
            "(dim0=4) lies outside the sizes (dim0=4)");
  EXPECT_EQ(triton("DistributedLinearLayout(shape=[6])"),
            "the size of 'dim0' is 6, which is not a power of two");
  EXPECT_EQ(triton("- x=1 -> (1) x=4 -> (2)"), "expected '2' at character 16, found '4 -> (2)'");
}

}  // namespace
}  // namespace gpusim
