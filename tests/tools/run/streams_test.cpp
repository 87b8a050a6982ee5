// Launches that name a stream, a device, and what they wait for.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/formats/trace/toml.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

class TraceStreams : public TraceFiles {
 protected:
  /// The first launch's code is on line 13, and the second's on line 19.
  static std::string two_launches(const std::string& first, const std::string& keys,
                                  const std::string& second) {
    return fmt::format(R"([buffers.data]
dtype = "u32"
shape = [1]
[buffers.flag]
dtype = "u32"
shape = [1]
[[launch]]
name = "one"
stream = "a"
block = [1]
code = "{}"
[buffers.out]
dtype = "u32"
shape = [1]
[[launch]]
block = [1]
code = "{}"
{})",
                       first, second, keys);
  }

  /// Each error's code and lines, and then what `out` holds.
  std::string outcome(const std::string& first, const std::string& keys,
                      const std::string& second) const {
    const Report report = run_trace(two_launches(first, keys, second));
    std::string text;
    for (const Finding& finding : report.findings) {
      text += finding.code;
      for (const Site& site : finding.sites) text += fmt::format(" {}", site.line);
      text += ", ";
    }
    return text + std::to_string(report.buffer("out").as<std::uint32_t>()[0]);
  }

  const std::string store = "st.global.u32 [data], 7;";
  const std::string load = "ld.global.u32 %r1, [data]; st.global.u32 [out], %r1;";
};

TEST_F(TraceStreams, RaceUnlessOneWaits) {
  EXPECT_EQ(outcome(store, "stream = 'a'", load), "7");
  EXPECT_EQ(outcome(store, "stream = 'b'", load), "stream-race 19 13, 7");
  EXPECT_EQ(outcome(store, "stream = 'a'\ndevice = 1", load), "stream-race 19 13, 7");
  EXPECT_EQ(outcome(store, "stream = 'b'\nafter = ['one']", load), "7");
}

TEST_F(TraceStreams, ADependentLaunchMustWait) {
  const std::string keys = "stream = 'a'\ndependent = true";
  const std::string wait = "griddepcontrol.wait;";
  const std::string trigger = "griddepcontrol.launch_dependents;";
  EXPECT_EQ(outcome(store, keys, wait + load), "7");
  EXPECT_EQ(outcome(store, keys, load + wait), "early-dependent 19 13, 7");
  EXPECT_EQ(outcome(load + trigger, keys, store), "0");
  EXPECT_EQ(outcome(trigger + load, keys, store), "early-dependent 19 13, 0");
}

TEST_F(TraceStreams, AFlagOrdersLaunchesWhicheverStartsFirst) {
  const auto send = [&](const std::string& kind) {
    return store + "st." + kind + ".global.u32 [flag], 1;";
  };
  const auto receive = [&](const std::string& kind) {
    return "again: ld." + kind +
           ".global.u32 %r2, [flag]; setp.eq.u32 %p1, %r2, 0; @%p1 bra again;" + load;
  };
  EXPECT_EQ(outcome(send("release.gpu"), "", receive("acquire.gpu")), "7");
  EXPECT_EQ(outcome(receive("acquire.gpu"), "", send("release.gpu")), "7");
  EXPECT_EQ(outcome(send("relaxed.gpu"), "", receive("acquire.gpu")), "stream-race 19 13, 7");
  EXPECT_EQ(outcome(receive("relaxed.gpu"), "", send("release.gpu")), "stream-race 13 19, 7");
  EXPECT_EQ(outcome(receive("acquire.sys"), "device = 1", send("release.sys")), "7");
  EXPECT_EQ(outcome(receive("acquire.gpu"), "device = 1", send("release.gpu")),
            "narrow-scope 13 19, stream-race 13 19, 7");
  EXPECT_EQ(outcome(receive("acquire.gpu"), "after = ['one']", send("release.gpu")),
            "deadlock 13, 0");
}

TEST_F(TraceStreams, BadPlacesAreRefused) {
  for (const auto& [keys, said] :
       {std::pair("after = ['two']", "no earlier launch has the name 'two'"),
        std::pair("name = 'one'", "'one' already names another launch"),
        std::pair("device = 16", "the last device is 15")})
    EXPECT_THAT(refusal(two_launches(store, keys, load)), testing::HasSubstr(said));
}

TEST_F(TraceStreams, AreWrittenAsTheyWereRead) {
  const std::string keys = "stream = 2\ndevice = 3\nafter = ['one']\ndependent = true";
  const Trace read = read_trace(write_trace(two_launches(store, keys, load)));
  const LaunchPlace place = parse_trace(to_toml(read), "again.toml").launches.at(1).place;
  EXPECT_EQ(place.stream, "2");
  EXPECT_EQ(place.device, 3);
  EXPECT_THAT(place.after, testing::ElementsAre("one"));
  EXPECT_TRUE(place.dependent);
}

}  // namespace
}  // namespace gpusim::test
