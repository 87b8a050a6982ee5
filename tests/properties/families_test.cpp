// The fuzzer's families without a GPU: the simulator against the reference model and against ptxas.
// To search further: GPUSIM_SEED=7 GPUSIM_CASES=500 build/properties_tests
#include "hwcheck/families/families.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include "hwcheck/fuzz/campaign.h"
#include "hwcheck/fuzz/schedule.h"
#include "sim/code/expand.h"
#include "sim/support/gaps.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace gpusim::hwcheck {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

class EachFamily : public testing::TestWithParam<std::size_t> {
 protected:
  const Family& family = all_families()[GetParam()];
  const std::uint64_t seed = setting("GPUSIM_SEED", 1);
};

TEST_P(EachFamily, IsFreeOfErrorsAndAgreesWithTheModel) {
  std::ostringstream out;
  const CampaignOptions options{.families = {std::string(family.name)},
                                .seconds = HUGE_VAL,
                                .rounds = 1,
                                .seed = seed,
                                .most_cases = setting("GPUSIM_CASES", 6),
                                .mismatches = test::built_program("mismatches")};
  EXPECT_TRUE(run_campaign(
      all_families(), options, [] { return nullptr; }, out))
      << out.str();
}

TEST_P(EachFamily, Assembles) {
  const std::string ptxas = test::find_program("ptxas");
  if (ptxas.empty()) GTEST_SKIP() << "ptxas is not installed";
  const test::Scratch scratch;
  for (const Assignment& assignment : assignments_of(family)) {
    const Batch batch(assignment, rc::Random(seed), 2);
    const std::string module = expand_code(batch.trace()).launches[0].module_text.value_or("");
    const test::ProcessResult result =
        test::run_process({ptxas, "-arch=sm_90a", "-O0", "-o", scratch.path("cubin"),
                           scratch.write("probe.ptx", module)});
    EXPECT_EQ(result.status, 0) << batch.mnemonic().text() << '\n' << result.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Properties, EachFamily,
                         testing::Range<std::size_t>(0, all_families().size()),
                         [](const auto& info) {
                           std::string name(all_families()[info.param].name);
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

TEST(Families, HaveEveryFormButThoseWithAReason) {
  std::set<const ptx::Form*> fuzzed;
  for (const Family& family : all_families()) {
    for (const Assignment& assignment : assignments_of(family)) fuzzed.insert(assignment.form);
  }
  for (const ptx::Form& form : ptx::all_forms()) {
    EXPECT_EQ(fuzzed.contains(&form), why_not_fuzzed(form).empty()) << form.pattern;
  }
}

}  // namespace
}  // namespace gpusim::hwcheck
