// The traces under traces/hardware: the page that lists them, and how they are recorded.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "hwcheck/check.h"
#include "sim/base/files.h"
#include "tests/support/simulated_gpu.h"
#include "tests/support/trace_files.h"

namespace gpusim::hwcheck {
namespace {

namespace fs = std::filesystem;

const fs::path kDocs = GPUSIM_SOURCE_DIR "/docs";

struct Link {
  fs::path file;
  std::string anchor;
};

std::vector<Link> links_of(const fs::path& page) {
  const std::string text = read_file(page);
  std::vector<Link> links;
  for (std::size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at)) {
    at += 2;
    const std::string target = text.substr(at, text.find(')', at) - at);
    const std::size_t hash = std::min(target.find('#'), target.size());
    links.push_back(
        {hash == 0 ? page : page.parent_path() / target.substr(0, hash), target.substr(hash)});
  }
  return links;
}

/// As GitHub derives them from the headings, each with its '#'.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  std::istringstream lines(read_file(page));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("##")) continue;
    std::string anchor = "#";
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(letter) != 0) anchor += static_cast<char>(std::tolower(letter));
      if (letter == ' ' || letter == '-') anchor += '-';
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(HardwarePage, EveryLinkLeadsSomewhere) {
  for (const Link& link : links_of(kDocs / "hardware.md")) {
    ASSERT_TRUE(fs::is_regular_file(link.file)) << link.file;
    if (link.anchor.empty()) continue;
    EXPECT_THAT(anchors_of(link.file), testing::Contains(link.anchor)) << link.file;
  }
}

TEST(HardwarePage, LinksEveryTrace) {
  std::set<fs::path> linked;
  for (const Link& link : links_of(kDocs / "hardware.md"))
    linked.insert(link.file.lexically_normal());
  const std::vector<fs::path> traces = find_traces(GPUSIM_SOURCE_DIR "/traces/hardware");
  EXPECT_FALSE(traces.empty());
  for (const fs::path& trace : traces)
    EXPECT_TRUE(linked.contains(trace.lexically_normal())) << trace;
}

class RecordingOnAGpu : public test::TraceFiles {
 protected:
  std::string recorded(const std::string& rest) {
    const std::string file = write_trace(rest);
    test::SimulatedGpu gpu;
    const auto [passed, text] = check_trace(file, gpu, Expectations::kRecord);
    EXPECT_TRUE(passed) << text;
    return read_file(file);
  }
};

TEST_F(RecordingOnAGpu, TakesASharedBufferButNotWhatServesTheExpansion) {
  EXPECT_THAT(recorded("[buffers.tile]\nspace = 'shared'\ndtype = 'u8'\nshape = [2]\n"
                       "[[launch]]\nblock = [1]\ncode = 'st.shared.u8 [tile + 1], 7;'\n"
                       "show = ['tile']\n"),
              testing::HasSubstr("shape = [2]\nexpect = [0, 7]\n"));
}

TEST_F(RecordingOnAGpu, LeavesATraceOfTensorMapsAlone) {
  const std::string maps =
      "[buffers.x]\ndtype = 'u8'\nshape = [16]\n"
      "[tensor_maps.map]\nbuffer = 'x'\ndims = [16]\nstrides = []\nbox = [16]\n";
  EXPECT_EQ(recorded(maps), test::kTraceHead + maps);
}

}  // namespace
}  // namespace gpusim::hwcheck
