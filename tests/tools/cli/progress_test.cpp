// The status line, on a pseudo-terminal. Each test holds its run up until it has seen the line.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <iostream>
#include <set>

#include "sim/tools/cli/run_command.h"
#include "sim/tools/cli/status_line.h"
#include "sim/tools/cli/test_command.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

/// What is left on the screen.
std::string screen_after(const std::string& output) {
  const std::string erase = "\r\x1b[K";
  std::string screen;
  for (std::size_t at = 0; at < output.size(); ++at) {
    if (output.compare(at, erase.size(), erase) == 0) {
      screen.resize(screen.rfind('\n') + 1);
      at += erase.size() - 1;
    } else if (output[at] != '\r') {
      screen += output[at];
    }
  }
  return screen;
}

/// Standard output and standard error, until it is closed.
class Terminal {
 public:
  explicit Terminal(unsigned short columns = 80) : master_(posix_openpt(O_RDWR | O_NOCTTY)) {
    if (unlockpt(master_) != 0) throw std::runtime_error("there is no pseudo-terminal");
    const winsize size{.ws_row = 24, .ws_col = columns};
    ioctl(master_, TIOCSWINSZ, &size);
    std::cout.flush();
    const int slave = open(ptsname(master_), O_RDWR | O_NOCTTY);
    dup2(slave, STDOUT_FILENO);
    dup2(slave, STDERR_FILENO);
    close(slave);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    restore();
    for (const int file : {master_, out_, err_}) close(file);
  }

  /// Reads until the screen ends with `text`, or gives up after a minute. Returns the screen.
  std::string await(const std::string& text) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    pollfd input{master_, POLLIN};
    while (!screen_after(output_).ends_with(text) && std::chrono::steady_clock::now() < limit) {
      char letter = 0;
      if (poll(&input, 1, 100) == 1 && read(master_, &letter, 1) == 1) output_ += letter;
    }
    return screen_after(output_);
  }

  /// Returns the screen.
  std::string finish() {
    const std::string mark = "<end>";
    std::cout << mark << std::flush;
    const std::string screen = await(mark);
    restore();
    return screen.substr(0, screen.rfind(mark));
  }

 private:
  void restore() const {
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
  }

  int master_;
  int out_ = dup(STDOUT_FILENO);
  int err_ = dup(STDERR_FILENO);
  std::string output_;
};

using Progress = TraceFiles;
using testing::MatchesRegex;

TEST_F(Progress, ARunShowsItsBlocksAndLeavesOnlyItsReport) {
  scratch.write("stores.ptx", module_with("", R"(.shared .b32 s; mov.u32 %r0, 0;
      again: st.shared.u32 [s], %r0; add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 9000; @%p0 bra again;)"));
  const std::string trace = write_trace("[[launch]]\nmodule = 'stores.ptx'\nblock = 1\ngrid = 4");
  // The log of the third block is more than a pipe holds.
  const std::string pipe = scratch.path("log");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int log = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);

  Terminal terminal;
  auto command = std::async(std::launch::async, [&] {
    return cli::run_command({.trace = trace, .log_file = pipe}, {.log_filter = {.blocks = {2}}});
  });
  const std::string meanwhile = terminal.await("50% of its blocks");
  fcntl(log, F_SETFL, 0);
  for (std::array<char, 4096> piece{}; read(log, piece.data(), piece.size()) > 0;) {
  }
  close(log);
  command.get();
  EXPECT_THAT(terminal.finish(), MatchesRegex("ok: 0 errors[^\n]*\n"));
  EXPECT_THAT(meanwhile, MatchesRegex("[0-9]+ s  launch 1 of 1: 50% of its blocks"));
}

TEST_F(Progress, TestsAreCountedBelowTheirVerdicts) {
  for (const char* name : {"a.toml", "b.toml"}) scratch.write(name, "");
  Terminal terminal;
  std::string meanwhile;
  cli::test_command({.paths = {scratch.path("")}}, 1,
                    [&](const std::filesystem::path& trace, unsigned) {
                      if (trace.stem() == "b") meanwhile = terminal.await("1 of 2 traces");
                      return TestResult{true};
                    });
  EXPECT_EQ(scratch.relative(terminal.finish()),
            "ok    a.toml\nok    b.toml\n2 passed, 0 failed\n");
  EXPECT_THAT(scratch.relative(meanwhile), MatchesRegex("ok    a.toml\n[0-9]+ s  1 of 2 traces"));
}

TEST_F(Progress, TheLineNeverWraps) {
  Terminal terminal(20);
  {
    cli::StatusLine line;
    line.show(std::string(100, 'x'));
    terminal.await("x");
    std::cout << std::endl;  // Keeps it on the screen.
  }
  const std::string screen = terminal.finish();
  EXPECT_THAT(screen, MatchesRegex("[0-9 sx]{19}\n"));
}

TEST_F(Progress, TheLineIsLeftOutIfNoThreadCanStart) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  Terminal terminal;
  pthread_setattr_default_np(&impossible);
  const bool is_on = cli::StatusLine().is_on();
  pthread_setattr_default_np(&usual);
  EXPECT_EQ(terminal.finish(), "");
  EXPECT_FALSE(is_on);
}

TEST_F(Progress, EachBlockIsAnnouncedOnce) {
  std::mutex mutex;
  std::multiset<std::pair<std::uint64_t, std::uint64_t>> calls;
  const auto note = [&](std::uint64_t started, std::uint64_t total) {
    const std::lock_guard lock(mutex);
    calls.emplace(started, total);
  };
  run_trace(std::string(kIdleLaunch) + "grid = 3",
            {.check = false, .threads = 2, .progress = note});
  EXPECT_EQ(calls, (decltype(calls){{1, 3}, {2, 3}, {3, 3}}));
}

}  // namespace
}  // namespace gpusim::test
