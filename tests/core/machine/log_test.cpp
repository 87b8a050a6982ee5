#include <sstream>

#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> log_of(const Snippet& snippet, LogFilter filter) {
  std::stringstream log;
  RunOptions options = kUnchecked;
  options.log = &log;
  options.log_filter = std::move(filter);
  run_with_out(snippet, 32, options);
  std::vector<std::string> lines;
  for (std::string line; std::getline(log, line);) lines.push_back(line);
  return lines;
}

TEST(Log, AnAccessHasItsLanesAddressesAndValues) {
  const Snippet snippet{
      .body = R"(.shared .b16 s[2]; mov.u32 %r0, s; mad.lo.u32 %r0, %thread, 2, %r0;
                                   st.shared.u16 [%r0], %thread;
                                   red.global.add.u32 [%out+4], 258;)",
      .block = {2}};
  EXPECT_THAT(
      log_of(snippet, {.lines = {2, 3}}),
      ElementsAre(R"({"event":"store","kernel":"snippet","line":2,"instruction":"st.shared.u16",)"
                  R"("block":[0,0,0],"warp":0,"lanes":[0,1],"space":"shared","bytes":2,)"
                  R"("addresses":[1024,1026],"values":["0000","0100"]})",
                  AllOf(HasSubstr(R"("event":"atomic")"),
                        HasSubstr(R"("allocation":"buffer 'out'","offsets":[4,4],)"
                                  R"("before":["00000000","00000000"],)"
                                  R"("values":["04020000","04020000"]})"))));
}

TEST(Log, ACopyCompletesAtItsWait) {
  const Snippet snippet{.body = R"(.shared .b32 s; st.global.u32 [%out], 0x0A0B0C0D;
                                   cp.async.ca.shared.global [s], [%out], 4;
                                   cp.async.commit_group;
                                   cp.async.wait_group 0;)",
                        .block = {1}};
  EXPECT_THAT(log_of(snippet, {.lines = {2, 3, 4}}),
              ElementsAre(HasSubstr(R"("event":"issue")"), HasSubstr(R"("event":"commit")"),
                          AllOf(HasSubstr(R"("event":"complete")"),
                                HasSubstr(R"("address":1024},"value":"0d0c0b0a")")),
                          HasSubstr(R"("event":"wait")")));
}

TEST(Log, FiltersByBlockAndWarp) {
  const auto lines = log_of({.body = "\nld.global.u32 %r0, [%out];", .grid = {2, 2}, .block = {96}},
                            {.blocks = {2}, .warps = {1}});
  EXPECT_EQ(lines.size(), 2);  // The parameter, and the load.
  EXPECT_THAT(lines, Each(HasSubstr(R"("block":[0,1,0],"warp":1,)")));
}

}  // namespace
}  // namespace gpusim::test
