// What `gpusim support` and docs/support.md say must be what the recordings hold. After a change to
// either the recordings or the table of forms, run this with GPUSIM_BLESS=1 to write both anew.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "hwcheck/families/families.h"
#include "hwcheck/recording/recording.h"
#include "sim/core/base/files.h"
#include "sim/isa/ptx/form_targets.h"
#include "sim/tools/support_table/gaps.h"
#include "sim/tools/support_table/support.h"

namespace gpusim::hwcheck {
namespace {

const std::filesystem::path kRoot = GPUSIM_SOURCE_DIR;

class Recorded : public testing::Test {
 protected:
  struct Tally {
    std::uint64_t cases = 0;
    std::set<std::string> gpus;
    std::string listed;
    std::set<std::string> spellings;
    std::string untested;
  };

  static void SetUpTestSuite() {
    for_each_recording({kRoot / "traces/recorded"}, [](const RecordingText& text) {
      const Recording recording = text.parse();
      EXPECT_THAT(recording.gpu.name, testing::Not(testing::ContainsRegex("Stand-in|gpusim")))
          << text.file;
      families[recording.family] += recording.cases;
      if (recording.instruction.empty()) return;
      Tally& tally = forms[ptx::match_form(recording.instruction).form];
      tally.cases += recording.cases;
      if (recording.cases > 0) tally.spellings.insert(recording.instruction);
      if (tally.gpus.insert(recording.gpu.name).second) {
        tally.listed += (tally.listed.empty() ? "" : ", ") + recording.gpu.name;
      }
    });
    for (auto& [form, tally] : forms) tally.untested = untested_in(*form, tally.spellings);
  }

  static std::string untested_in(const ptx::Form& form, const std::set<std::string>& spellings) {
    std::set<std::string_view> seen{""};
    for (const std::string& spelling : spellings) {
      for (const std::string_view word : ptx::match_form(spelling).modifiers) seen.insert(word);
    }
    std::string list;
    for (const auto& group : modifier_groups(form)) {
      for (const std::string_view modifier : group) {
        if (seen.insert(modifier).second) list.append(list.empty() ? "" : ".").append(modifier);
      }
    }
    return list;
  }

  static std::vector<Evidence> evidence() {
    std::vector<Evidence> rows;
    for (const ptx::Form& form : ptx::all_forms()) {
      if (!forms.contains(&form)) continue;
      const Tally& tally = forms[&form];
      rows.push_back(
          {form.pattern, tally.cases, tally.listed, tally.spellings.size(), tally.untested});
    }
    return rows;
  }

  static void expect_file(const std::string& name, const std::string& text) {
    if (std::getenv("GPUSIM_BLESS") != nullptr) write_file(kRoot / name, text);
    EXPECT_TRUE(read_file(kRoot / name) == text) << name << " is out of date";
  }

  static inline std::map<const ptx::Form*, Tally> forms;
  static inline std::map<std::string, std::uint64_t> families;
};

TEST_F(Recorded, HasEveryFamilyAndEveryFormThatIsFuzzed) {
  for (const Family& family : families_for("sm_90a")) {
    EXPECT_GE(families[std::string(family.name)], 500) << family.name;
  }
  for (const ptx::Form& form : ptx::all_forms()) {
    EXPECT_EQ(forms.contains(&form), is_on(form, ptx::kSm90a) && why_not_fuzzed(form).empty())
        << form.pattern;
  }
}

TEST_F(Recorded, IsWhatTheSimulatorKnows) {
  std::string text = "// Generated from traces/recorded by tests/hwcheck/evidence_test.cpp.\n";
  for (const Evidence& row : evidence()) {
    text += fmt::format("{{\"{}\", {}, \"{}\", {}, \"{}\"}},\n", row.form, row.cases, row.gpus,
                        row.spellings, row.untested);
  }
  expect_file("sim/tools/support_table/evidence.inc", text);
}

TEST_F(Recorded, IsWhatTheManualSays) {
  std::string text = R"(# Supported instructions

<!-- Generated from traces/recorded by tests/hwcheck/evidence_test.cpp. -->

Each form that gpusim models, as `gpusim support [NAME]` lists it. A form is an opcode and groups of
modifiers: `/` separates alternatives, braces make a group optional, and `@90` needs `sm_90`.

The evidence is *hardware* if [recordings](hwcheck.md#recordings) of a GPU test the form, in some of its
spellings, and *manual* if only the PTX manual speaks for it. A fence, a prefetch or a cache hint has no
result: its cases show that it leaves results alone, and [litmus tests](litmus.md) show what fences order.
No Blackwell form or modifier has met hardware. It is *cross-checked* if a second implementation agrees with it.

| Form | Needs | Evidence |
| --- | --- | --- |
)";
  const std::vector<Evidence> rows = evidence();
  for (const FormSupport& each : find_support("", rows)) {
    if (each.needs.starts_with("gfx")) continue;
    std::string pattern = each.form;
    std::replace(pattern.begin(), pattern.end(), '|', '/');
    text += fmt::format("| `{}` | {} | {}: {} |\n", pattern, each.needs, each.level, each.details);
  }
  text += "\n## What Hopper has, but gpusim does not\n\nThese stop a run with status 3.\n\n";
  for (const Gap& gap : unmodelled_instructions())
    text += fmt::format("- `{}`. {}\n", gap.what, gap.why);
  text += R"(
## AMD

No AMD form has met hardware, and `gpusim support NAME` takes their mnemonics, or the start of one such as
`ds_read`. These are *cross-checked*; all others are *manual*.

| Form | Needs | What was cross-checked |
| --- | --- | --- |
)";
  for (const FormSupport& each : find_amd_support("")) {
    if (each.level == "manual") continue;
    text += fmt::format("| `{}` | {} | {} |\n", each.form.substr(0, each.form.find('|')),
                        each.needs, each.details);
  }
  expect_file("docs/support.md", text);
}

TEST(Support, ClaimsNothingOfAModifierThatNeverRan) {
  const std::vector<Evidence> rows{
      {ptx::match_form("ldu.u32").form->pattern, 64, "H200", 3, "v4.f64"}};
  EXPECT_THAT(
      support_text(find_support("ldu.v2", rows)),
      testing::EndsWith("hardware: 64 cases in 3 of its spellings, on H200\n"
                        "1 of 1 forms were tested on hardware in some of their spellings\n"));
  EXPECT_THAT(
      support_text(find_support("ldu.v4.f64", rows)),
      testing::EndsWith("manual: No recording tests .v4 or .f64. The form has 64 cases in 3 of its "
                        "spellings, on H200.\n"
                        "0 of 1 forms were tested on hardware with each of these modifiers\n"));
}

TEST(Support, ClaimsNoHardwareForBlackwell) {
  for (const ptx::Form& form : ptx::all_forms()) {
    const std::vector<Evidence> rows{{form.pattern, 64, "H200", 3}};
    const auto on_hopper = modifier_groups(form, ptx::kSm90a);
    const auto groups = modifier_groups(form);
    std::vector<std::string> names;
    if (!is_on(form, ptx::kSm90a)) names.emplace_back(opcode_of(form));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (const std::string_view modifier : groups[i]) {
        if (std::ranges::count(on_hopper[i], modifier) == 0)
          names.push_back(fmt::format("{}.{}", opcode_of(form), modifier));
      }
    }
    for (const std::string& name : names) {
      for (const FormSupport& each : find_support(name, rows))
        EXPECT_NE(each.level, "hardware") << name;
    }
  }
}

}  // namespace
}  // namespace gpusim::hwcheck
