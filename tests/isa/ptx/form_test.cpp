#include "sim/isa/ptx/form.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gpusim::ptx {
namespace {

TEST(Forms, EachSpellingMatchesItsOwnFormAndNoOther) {
  constexpr std::size_t kSamples = 25;  // A form of ld has tens of thousands of spellings.
  for (const Form& form : all_forms()) {
    const std::vector<std::string> all = spellings(form);
    for (std::size_t i = 0; i < all.size(); i += (all.size() / kSamples) | 1) {
      const std::vector<FormMatch> matches = match_forms(all[i]);
      ASSERT_EQ(matches.size(), 1) << all[i];
      ASSERT_EQ(matches[0].form, &form) << all[i];
    }
  }
}

TEST(Forms, ModifiersMayMoveButTypesAndSpacesKeepTheirOrder) {
  EXPECT_EQ(match_form("atom.global.gpu.acquire.add.u32").form,
            match_form("atom.acquire.gpu.global.add.u32").form);
  EXPECT_NE(match_form("cp.async.ca.shared.global").form, nullptr);
  EXPECT_EQ(match_form("cp.async.ca.global.shared").form, nullptr);
  EXPECT_EQ(match_form("ld.global.global.u32").form, nullptr);
  EXPECT_EQ(match_form("ld.acquire.global.u32").form, nullptr);
}

TEST(Forms, AModifierMayRaiseTheTarget) {
  EXPECT_EQ(match_form("ld.relaxed.gpu.u32").needs.name(), "sm_75");
  EXPECT_EQ(match_form("ld.relaxed.cluster.L2::256B.u32").needs.name(), "sm_90");
}

TEST(Forms, SpellingsListEveryCombination) {
  EXPECT_THAT(spellings({"op.x {a} b|c@90", kSm75, nullptr}),
              testing::ElementsAre("op.x.b", "op.x.c", "op.x.a.b", "op.x.a.c"));
}

}  // namespace
}  // namespace gpusim::ptx
