// The fuzzer's families without a GPU: the simulator against the reference model, and the
// kernels against ptxas and llvm-mc.
// To search further: GPUSIM_SEED=7 GPUSIM_CASES=500 build/properties_tests
#include "hwcheck/families/families.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include "hwcheck/fuzz/campaign.h"
#include "hwcheck/fuzz/rows.h"
#include "hwcheck/fuzz/schedule.h"
#include "hwcheck/fuzz/verdict.h"
#include "sim/formats/snippet/expand.h"
#include "sim/isa/amd/llvm_tools.h"
#include "sim/isa/ptx/form_targets.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim::hwcheck {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

const std::vector<Family>& hopper() { return families_for("sm_90a"); }

void expect_to_assemble(const std::string& ptxas, const Batch& batch) {
  const test::Scratch scratch;
  const std::string module = expand_code(batch.trace()).launches[0].module_text.value_or("");
  const test::ProcessResult result =
      test::run_process({ptxas, "-arch=" + batch.probe().arch, "-O0", "-o", scratch.path("cubin"),
                         scratch.write("probe.ptx", module)});
  EXPECT_EQ(result.status, 0) << batch.mnemonic().text() << '\n' << result.err;
}

class EachFamily : public testing::TestWithParam<std::size_t> {
 protected:
  const Family& family = hopper()[GetParam()];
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
      hopper(), options, [] { return nullptr; }, out))
      << out.str();
}

TEST_P(EachFamily, Assembles) {
  const std::string ptxas = test::find_program("ptxas");
  if (ptxas.empty()) GTEST_SKIP() << "ptxas is not installed";
  for (const Assignment& assignment : assignments_of(family))
    expect_to_assemble(ptxas, Batch(assignment, rc::Random(seed), 2));
}

INSTANTIATE_TEST_SUITE_P(Properties, EachFamily, testing::Range<std::size_t>(0, hopper().size()),
                         [](const auto& info) {
                           std::string name(hopper()[info.param].name);
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

/// Hopper's tests have the rest, so these take what is new on a target, and one form of each
/// subject. GPUSIM_KERNELS=N takes N kernels of every form instead, and GPUSIM_FAMILY only that
/// family's.
class EachBlackwell : public testing::TestWithParam<const char*> {
 protected:
  static bool is_new(const Assignment& assignment) {
    const ptx::Form* form = assignment.form;
    return !assignment.subject->targets.has(ptx::kSm90a) ||
           (form != nullptr &&
            (!is_on(*form, ptx::kSm90a) || modifier_groups(*form, ptx::kSm90a) !=
                                               modifier_groups(*form, assignment.family->target)));
  }

  static void for_each_batch(std::size_t cases, const std::function<void(const Batch&)>& check) {
    const char* only = std::getenv("GPUSIM_FAMILY");
    const std::uint64_t seed = setting("GPUSIM_SEED", 1);
    const Subject* last = nullptr;
    for (const Family& family : families_for(GetParam())) {
      if (only != nullptr && family.name != only) continue;
      std::uint64_t index = 0;
      for (const Assignment& assignment : assignments_of(family)) {
        const bool is_first = std::exchange(last, assignment.subject) != assignment.subject;
        const std::uint64_t usual = is_first || is_new(assignment) ? 1 : 0;
        for (std::uint64_t left = setting("GPUSIM_KERNELS", usual); left > 0; --left)
          check(Batch(assignment, rc::Random({seed, index++, family.target.sm, 0}), cases));
      }
    }
  }
};

TEST_P(EachBlackwell, IsFreeOfErrorsAndAgreesWithTheModel) {
  for_each_batch(setting("GPUSIM_CASES", 4), [](const Batch& batch) {
    const Verdict verdict = judge(batch, nullptr);
    EXPECT_EQ(verdict.launched.arch, GetParam());
    EXPECT_EQ(verdict.kind, Verdict::kAgreed) << batch.mnemonic().text() << '\n'
                                              << verdict.explanation;
  });
}

TEST_P(EachBlackwell, Assembles) {
  const std::string ptxas = test::find_program("ptxas");
  if (ptxas.empty()) GTEST_SKIP() << "ptxas is not installed";
  for_each_batch(2, [&](const Batch& batch) { expect_to_assemble(ptxas, batch); });
}

INSTANTIATE_TEST_SUITE_P(Properties, EachBlackwell,
                         testing::Values("sm_100a", "sm_103a", "sm_120a"),
                         [](const auto& info) { return std::string(info.param); });

// A few rows stand for all kinds and shapes here, so one kernel of each would say little.
TEST(TensorMemoryFamilies, AgreeWithTheModelForARound) {
  for (const char* arch : {"sm_100a", "sm_103a"}) {
    std::ostringstream out;
    const CampaignOptions options{.arch = arch,
                                  .families = {"tmem", "tmem-mma"},
                                  .seconds = HUGE_VAL,
                                  .rounds = 1,
                                  .seed = setting("GPUSIM_SEED", 1),
                                  .most_cases = setting("GPUSIM_CASES", 1),
                                  .mismatches = test::built_program("mismatches")};
    EXPECT_TRUE(run_campaign(
        families_for(arch), options, [] { return nullptr; }, out))
        << out.str();
  }
}

TEST(AmdFamilies, AgreeWithTheModelOn100000Cases) {
  std::uint64_t cases = 0;
  for (const char* arch : {"gfx942", "gfx950", "gfx1250"}) {
    std::ostringstream out;
    const CampaignOptions options{.arch = arch,
                                  .seconds = HUGE_VAL,
                                  .rounds = 1,
                                  .seed = setting("GPUSIM_SEED", 1),
                                  .most_cases = setting("GPUSIM_CASES", 54),
                                  .mismatches = test::built_program("mismatches")};
    const bool agreed = run_campaign(
        families_for(arch), options, [] { return nullptr; }, out);
    const std::string printed = out.str();
    EXPECT_TRUE(agreed) << printed;
    cases += std::stoull(printed.substr(printed.rfind("\n\n")));
  }
  EXPECT_GE(cases, 100'000 * setting("GPUSIM_CASES", 54) / 54);
}

/// One module can hold many kernels once they, and their labels, have names of their own.
std::string renamed(std::string module, std::size_t index) {
  for (const std::string_view name : {"gpusim_", "POLL", "ARRIVED", "RECEIVES"}) {
    const std::string longer = fmt::format("{}{}_", name, index);
    for (std::size_t at = 0; (at = module.find(name, at)) != std::string::npos;
         at += longer.size()) {
      module.replace(at, name.size(), longer);
    }
  }
  return module;
}

TEST(AmdFamilies, Assemble) {
  for (const amd::Target target : {amd::kGfx942, amd::kGfx950, amd::kGfx1250}) {
    for (const char* tool : {"llvm-mc", "ld.lld"}) {
      if (find_llvm_tool(tool, target).empty())
        GTEST_SKIP() << "no " << tool << " for " << to_string(target);
    }
    // These are the kernels of the campaign above.
    const std::vector<Assignment> round =
        plan_round(find_families(families_for(to_string(target)), {}));
    std::string kernels;
    for (std::uint64_t index = 0; index < round.size(); ++index) {
      const Batch batch(round[index], rc::Random({setting("GPUSIM_SEED", 1), index, 0, 0}), 1);
      kernels += renamed(expand_code(batch.trace()).launches[0].module_text.value_or(""), index);
    }
    EXPECT_TRUE(amd::is_code_object(assemble(kernels, target)));
  }
}

// The generators draw matrices of 4-bit and single-bit elements with this.
TEST(ReferenceMemory, SetsElementsNarrowerThanAByte) {
  ref::Memory memory{0xFF, 0x00};
  ref::Place{memory}.set(ref::kU4, 1, 0x15);
  ref::Place{memory}.set(ref::kB1, 10, 1);
  EXPECT_EQ(memory, (ref::Memory{0x5F, 0x04}));
}

TEST(Families, HaveEveryFormButThoseWithAReason) {
  for (const std::string_view arch :
       {"sm_90a", "sm_100a", "sm_103a", "sm_120a", "gfx942", "gfx950", "gfx1250"}) {
    std::set<std::string_view> fuzzed;
    for (const Family& family : families_for(arch)) {
      for (const Assignment& assignment : assignments_of(family)) fuzzed.insert(assignment.row());
    }
    for (const Row& row : rows_of(arch)) {
      EXPECT_EQ(fuzzed.contains(row.name), row.why_not_fuzzed.empty()) << arch << ' ' << row.name;
    }
  }
}

}  // namespace
}  // namespace gpusim::hwcheck
