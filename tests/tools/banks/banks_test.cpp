// AMD's bank rules, `gpusim banks`, and the page of `gpusim run --html`.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "sim/core/base/files.h"
#include "sim/tools/banks/argument.h"
#include "sim/tools/banks/study.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim::banks {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr LaneAccess strided(unsigned bytes, unsigned stride) {
  LaneAccess access{bytes};
  for (unsigned lane = 0; lane < LaneAccess::kLanes; ++lane) access.addresses[lane] = lane * stride;
  return access;
}

static_assert(count_wavefronts(*lds_bank_rule(LdsTarget::kGfx942, LdsOp::kRead, 16),
                               strided(16, 64)) == Wavefronts{32, 8});

std::string lds_groups(const char* instruction, const char* arch) {
  const BankRule rule = find_instruction(instruction, arch).lds_rule.value();
  std::string text = std::to_string(rule.banks);
  for (const LaneMask group : rule.groups) {
    if (group != 0) text += "|" + describe_lanes(group).substr(std::size("lanes"));
  }
  return text;
}

TEST(BankRules, AmdGroupsAreThePublishedOnes) {
  const std::string crossed =
      "32|0-3, 20-23|4-7, 16-19|8-11, 28-31|12-15, 24-27"
      "|32-35, 52-55|36-39, 48-51|40-43, 60-63|44-47, 56-59";
  EXPECT_EQ(lds_groups("ds_read_b128", "gfx942"), crossed);
  EXPECT_EQ(lds_groups("ds_read_b96", "gfx950"), crossed);
  EXPECT_EQ(lds_groups("ds_write_b128", "gfx942"),
            "32|0-7|8-15|16-23|24-31|32-39|40-47|48-55|56-63");
  EXPECT_EQ(lds_groups("ds_read_b128", "gfx950"),
            "64|0-3, 12-15, 20-27|4-11, 16-19, 28-31|32-35, 44-47, 52-59|36-43, 48-51, 60-63");
  EXPECT_EQ(lds_groups("ds_read_b64", "gfx950"), "64|0-31|32-63");
  EXPECT_EQ(lds_groups("ds_write_b64", "gfx950"), "32|0-15|16-31|32-47|48-63");
  EXPECT_EQ(lds_groups("ds_load_b128", "gfx1250"), "64|0-7|8-15|16-23|24-31");
  EXPECT_THROW(find_instruction("ds_read_b32", "gfx942"), UnsupportedError);
  EXPECT_THROW(find_instruction("ds_read_b64_tr_b16", "gfx950"), UnsupportedError);
}

TEST(BankRules, TheGeneralCountAndThePictureAgreeWithHoppersRule) {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 1000; ++round) {
    SharedAccess shared{round % 3 == 0 ? SharedOp::kStore : SharedOp::kLoad, 1U << round % 5};
    shared.lanes = round % 7 == 0 ? ~0U : random();
    LaneAccess access{shared.bytes, shared.lanes};
    for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
      const bool paired = round % 2 == 0 && lane % 2 == 1;
      shared.addresses[lane] = paired ? shared.addresses[lane - 1] : random() % 300 * shared.bytes;
      access.addresses[lane] = shared.addresses[lane];
    }
    const BankRule rule = shared_bank_rule(shared);
    ASSERT_TRUE(count_wavefronts(rule, access) == shared_wavefronts(shared)) << round;
    std::size_t drawn = 0;
    for (const BankPicture& picture : draw_banks(rule, access)) drawn += picture.passes();
    ASSERT_EQ(drawn, shared_wavefronts(shared).actual) << round;
  }
}

const std::vector<Question> kInstructions{{"ld.shared.f32"},          {"st.shared.b16"},
                                          {"ld.shared.v2.f32"},       {"ldmatrix.x4"},
                                          {"ds_read_b128", "gfx942"}, {"ds_read_b96", "gfx950"},
                                          {"ds_write_b64", "gfx950"}};

TEST(BanksCommand, ProposedAddressesAreFreeOfConflictsWhenPastedBack) {
  int pasted = 0;
  for (Question question : kInstructions) {
    for (const int stride : {32, 64, 96, 128, 192, 512}) {
      question.address = "lane * " + std::to_string(stride);
      const Study before = study(question);
      EXPECT_EQ(before.repairs.empty(), !before.has_conflict()) << before.subject;
      for (const Repair& repair : before.repairs) {
        const Study after = study({question.instruction, question.arch, repair.address});
        EXPECT_FALSE(after.has_conflict()) << after.subject;
        const auto* first = after.worst.addresses.begin();
        EXPECT_EQ(std::set(first, first + 32).size(), 32) << after.subject;
        ++pasted;
      }
    }
  }
  EXPECT_GT(pasted, kInstructions.size());
}

/// The address that an expression over `row` and `column` gives.
std::int64_t address_at(std::string text, Cell cell) {
  for (const unsigned axis : {0, 1}) {
    const std::string name = kAxisNames[axis];
    for (std::size_t at = 0; (at = text.find(name)) != std::string::npos;) {
      text.replace(at, name.size(), std::to_string(cell[axis]));
    }
  }
  return lane_values(text, 1)[0];
}

TEST(BanksCommand, TakesTheSpellingsOfATrace) {
  const auto answer_for = [](const char* arch, const char* dtype) {
    Question question{.instruction = "ds_read_b128", .arch = arch};
    question.tile = "64x64";
    question.dtype = dtype;
    return answer(question, true);
  };
  EXPECT_EQ(answer_for("GFX950", "Float16"), answer_for("gfx950", "f16"));
}

TEST(BanksCommand, ProposedLayoutsAreFreeOfConflictsAndMatchTheirAddresses) {
  int pasted = 0;
  for (Question question : kInstructions) {
    question.dtype = "f16";
    for (const char* layout : {"(16,32):(32,1)", "(16,128):(128,1)", "(64,24):(1,64)"}) {
      question.layout = layout;
      const Study before = study(question);
      EXPECT_EQ(before.repairs.empty(), !before.has_conflict()) << before.subject;
      for (const Repair& repair : before.repairs) {
        question.layout = to_string(repair.layout.value());
        EXPECT_FALSE(study(question).has_conflict()) << question.instruction << question.layout;
        for (std::int64_t i = 0; i < 16; ++i) {
          const Cell cell{i, i * 37 % repair.layout->modes[1].size};
          ASSERT_EQ(address_at(repair.address, cell), 2 * (*repair.layout)({cell[0], cell[1]}));
        }
        ++pasted;
      }
    }
  }
  EXPECT_GT(pasted, kInstructions.size());
}

TEST(BanksCommand, FindsTheWellKnownRepairs) {
  const std::string text = answer({.instruction = "ldmatrix.x4", .tile = "64x64"}, false);
  EXPECT_THAT(text, HasSubstr("32 passes where 4 would do"));
  EXPECT_THAT(text, HasSubstr("Swizzle<3,3,3> on elements\n  TMA:     swizzle mode 128B"));
  EXPECT_THAT(text, HasSubstr("padding: 16 bytes (8 elements) after every 128 bytes"));
  EXPECT_THAT(answer({"ld.shared.f32", "", "lane * 128"}, true),
              HasSubstr(R"("padding":{"bytes":4,"every":128})"));
  EXPECT_THAT(answer({"ld.shared.f32", "", "lane * lane * lane * 4"}, false),
              HasSubstr("no single swizzle or padding"));
  EXPECT_THAT(answer({.instruction = "ld.shared.f32", .tile = "32x33", .pad = 1}, false),
              HasSubstr("the plain layout"));
}

TEST(BanksCommand, TakesEachWayToGiveATileAndAWalk) {
  const auto passes = [](Question question) {
    question.instruction = "ld.shared.v4.f32";
    if (question.layout.empty()) question.tile = "32x32";
    return study(question).worst_cost.actual;
  };
  EXPECT_EQ(passes({}), 32);
  EXPECT_EQ(passes({.active = "lane % 8 < 3"}), 12);
  EXPECT_EQ(passes({.pad = 4}), 4);
  EXPECT_EQ(passes({.swizzle = "128B"}), 4);
  EXPECT_EQ(passes({.swizzle = "Swizzle<2,2,3>"}), 8);
  EXPECT_EQ(passes({.walk = "row"}), 4);
  EXPECT_EQ(passes({.walk = "lane / 2, lane % 2 * 4"}), 16);
  EXPECT_EQ(passes({.walk = "#ttg.linear<{register = [[0, 1], [0, 2], [8, 0]], "
                            "lane = [[0, 4], [0, 8], [1, 0], [2, 0], [4, 0]]}>"}),
            8);
  EXPECT_EQ(passes({.layout = "SharedLinearLayout(offset_bases=[[0, 1], [0, 2], [0, 4], [0, 8], "
                              "[0, 16], [1, 4], [2, 0], [4, 0]])"}),
            16);
}

TEST(BanksCommand, BadQuestionsAreExplained) {
  const std::string load = "ld.shared.v2.f32";
  const std::vector<std::pair<Question, std::string>> cases{
      {{load}, "give either an address"},
      {{"."}, "the instruction is missing"},
      {{"ld.global.f32"}, "only shared memory has banks"},
      {{"ldmatrx.x4"}, "did you mean 'ldmatrix'"},
      {{"ds_read_b128"}, "needs --arch"},
      {{load, "", "lane * 4"}, "lane 1 is at byte 4, but the instruction needs a multiple of 8"},
      {{load, "", "0 - lane * 8"}, "outside shared memory"},
      {{load, "", "8 / lane"}, "address: lane 0 divides by zero"},
      {{.instruction = load, .active = "lane > 5", .tile = "2x2"}, "none of these lanes"},
      {{.instruction = load, .tile = "8"}, "--tile: expected 'x'"},
      {{.instruction = load, .tile = "9999x9999"}, "over 1 MiB"},
      {{.instruction = load, .tile = "8x8", .walk = "lane, 0"}, "lane 8 leaves the tile"},
      {{.instruction = load, .layout = "(8,8):(16,2)"}, "the layout splits the 8 bytes of lane 0"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { study(each.first); },
                testing::ThrowsMessage<InputError>(HasSubstr(each.second)));
  }
  EXPECT_THROW(study({"ds_", "gfx942", "lane * 16"}), UnsupportedError);
}

/// A run with a bank conflict, a race, a mismatch and printed output. Markup stands in the names of
/// its files, its source, a comment, its description and what it prints.
class HtmlPage : public testing::Test {
 protected:
  test::ProcessResult run(const std::string& page) const {
    scratch.write("<i>.cu", "tile[2 * lane] = 1;  // </td><script>document.title = 1</script>\n");
    scratch.write("'\"><u>.ptx", R"(.version 8.0
.target sm_90a
.address_size 64
.file 1 "<i>.cu"
.extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);
.global .b8 text[6] = {60, 98, 114, 62, 10, 0};
.entry k() {
.shared .align 4 .b8 tile[256];
.reg .b32 %r<2>; .reg .b64 %text; .reg .pred %wrong;
.param .b64 format; .param .b64 values; .param .b32 status;
.loc 1 1 0
mov.u32 %r0, %laneid; mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 8, %r1;
mov.u32 %r0, %tid.x;
st.shared.u32 [%r1], %r0; // <img src=x onerror=alert(1)> &amp;
.loc 1 2 0
ld.shared.u32 %r0, [%r1]; setp.eq.u32 %wrong, %r0, 99; @%wrong trap; ld.shared.u32 %r0, [%r1];
cvta.global.u64 %text, text; st.param.b64 [format], %text; st.param.b64 [values], 0;
call (status), vprintf, (format, values);
}
)");
    const std::string trace = scratch.write("<em>.toml", R"(version = 1
arch = "sm_90a"
about = "</title><!-- \u001b"
buffers.out = {dtype = "u32", shape = [1], expect = [7]}
launch = [{module = "'\"><u>.ptx", block = [64]}]
)");
    return test::run_process({test::built_program("gpusim"), "run", trace, "--html", page});
  }

  test::Scratch scratch;
};

TEST_F(HtmlPage, HasTheProfileThatTheTerminalWasNotAskedFor) {
  const test::ProcessResult result = run(scratch.path("page.html"));
  ASSERT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out, Not(HasSubstr("profile")));
  const std::string page = read_file(scratch.path("page.html"));
  EXPECT_THAT(page, HasSubstr("<td class='waste'>4</td><td>2</td>"));
  EXPECT_THAT(page,
              testing::ContainsRegex("<td class='collides' title='lane 16 at byte [0-9]+'>16<"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_EQ(run(scratch.path("no/such/folder.html")).status, 2);
}

/// Ubuntu's Chromium is a snap, which cannot read a temporary folder.
std::string find_browser() {
  for (const char* name : {"chromium", "google-chrome"}) {
    std::string path = test::find_program(name);
    if (!path.empty() && !path.starts_with("/snap/")) return path;
  }
  return "";
}

TEST_F(HtmlPage, UsersTextStaysTextInABrowser) {
  const std::string browser = find_browser();
  if (browser.empty()) GTEST_SKIP() << "there is no chromium or google-chrome, other than a snap";
  ASSERT_EQ(run(scratch.path("page.html")).status, 1);
  const test::ProcessResult shown = test::run_process(
      {browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
       "--no-first-run", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
       "--user-data-dir=" + scratch.path("browser"), "--dump-dom",
       "file://" + scratch.path("page.html")});
  ASSERT_EQ(shown.status, 0) << shown.err;
  // The DOM is printed with its elements as tags, and with < and > in its text as entities.
  for (const char* tag : {"<script", "<img", "<i>", "<u>", "<em>", "<br>", "<!--", "\x1b"}) {
    EXPECT_THAT(shown.out, Not(HasSubstr(tag)));
  }
  for (const char* text :
       {"&lt;/td&gt;&lt;script&gt;document.title = 1",
        "&lt;img src=x onerror=alert(1)&gt; &amp;amp;", "/&lt;i&gt;.cu", "/'\"&gt;&lt;u&gt;.ptx",
        "&lt;em&gt;.toml</title>", "&lt;/title&gt;&lt;!-- \\x1b", "<pre>&lt;br&gt;\n",
        "[data-race]", "mismatch: buffer 'out'", "<table class=\"banks\">"}) {
    EXPECT_THAT(shown.out, HasSubstr(text));
  }
}

}  // namespace
}  // namespace gpusim::banks
