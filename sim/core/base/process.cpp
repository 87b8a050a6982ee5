#include "sim/core/base/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "gpusim/error.h"

namespace gpusim {
namespace {

/// Unlike a pipe it never fills up, and unlike a temporary file it is never left behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {}) : id_(memfd_create("gpusim", MFD_CLOEXEC)) {
    if (id_ < 0 ||
        pwrite(id_, contents.data(), contents.size(), 0) != static_cast<ssize_t>(contents.size())) {
      throw InputError(std::string("cannot make a file in memory: ") + std::strerror(errno));
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(id_); }

  int id() const { return id_; }

  std::string contents() const {
    std::string all(lseek(id_, 0, SEEK_END), '\0');
    all.resize(std::max<ssize_t>(pread(id_, all.data(), all.size(), 0), 0));
    return all;
  }

 private:
  int id_;
};

bool is_program(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? name : "";
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "");
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty() && is_program(path.append("/").append(name))) return path;
  }
  return "";
}

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.id(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.id(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.id(), STDERR_FILENO);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError(command[0], 0, std::string("cannot run the program: ") + std::strerror(error));
  }
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.contents(),
          err.contents(), elapsed.count(), static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

}  // namespace gpusim
