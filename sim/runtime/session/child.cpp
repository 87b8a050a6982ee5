#include "sim/runtime/session/child.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "gpusim/error.h"

namespace gpusim::exec {

Child::Child(std::vector<std::string> command, const Streams& streams) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the status is lost.
  sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE}) {
    sigaddset(&awaited_, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited_, &blocked_before_);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked_before_);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int own : kOwnStreams) {
    if (streams[own] != own) posix_spawn_file_actions_adddup2(&actions, streams[own], own);
  }
  const int error = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return;
  sigprocmask(SIG_SETMASK, &blocked_before_, nullptr);
  const bool is_here =
      error == ENOENT && command[0].find('/') == std::string::npos && access(words[0], X_OK) == 0;
  throw InputError(fmt::format("cannot run '{}': {}{}", command[0], std::strerror(error),
                               is_here ? "; for the one in this folder, put ./ before it" : ""));
}

Child::~Child() {
  if (id_ != 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  // One that came after the program's end must not cost the report.
  const timespec none{};
  while (sigtimedwait(&awaited_, nullptr, &none) > 0) {
  }
  sigprocmask(SIG_SETMASK, &blocked_before_, nullptr);
}

std::optional<Child::Ending> Child::poll() {
  constexpr timespec kMoment{0, 100'000'000};
  constexpr int kSignalled = 128;
  siginfo_t details{};
  const int signal = sigtimedwait(&awaited_, &details, &kMoment);
  // What the terminal sends has reached the program too.
  if (signal > 0 && signal != SIGCHLD && signal != SIGPIPE && details.si_code != SI_KERNEL) {
    kill(id_, signal);
  }
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) != id_) return std::nullopt;
  id_ = 0;
  if (WIFSIGNALED(status)) return Ending{kSignalled + WTERMSIG(status), WTERMSIG(status)};
  return Ending{WEXITSTATUS(status)};
}

}  // namespace gpusim::exec
