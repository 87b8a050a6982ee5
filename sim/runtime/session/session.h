// What `gpusim exec` and the processes under it tell each other, through a folder: the settings one
// way, and a journal and the counts of launches the other. Both outlast a process that is killed.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpusim/run.h"

namespace gpusim::exec {

/// The environment variable that names the folder.
inline constexpr const char* kSessionVariable = "GPUSIM_EXEC_SESSION";

inline constexpr unsigned kMaxGpus = 16;

struct Settings {
  std::string arch;
  std::string kernels;         ///< The pattern of those to check; empty for all.
  std::string capture_folder;  ///< Absolute; empty for none.
  RunOptions options;          ///< Only what bears on a launch's execution gets across.
  unsigned gpus = 1;
};

struct Entry {
  enum class Kind : std::uint8_t {
    kFindings,  ///< With a launch's new notes and its printed text.
    kUnread,    ///< Findings that stand unless a kRead with the same text follows.
    kRead,
    kRemark,       ///< Why a call was refused, for instance.
    kUnsupported,  ///< The process has ended on this.
    kBadInput,     ///< Likewise.
  };

  Kind kind = Kind::kRemark;
  std::string text;
  Report report;
  std::optional<Site> launch;  ///< Where a script has launched the kernel that it is about.
};

/// Of the launches that have ended.
struct Counts {
  std::uint64_t selected_launches = 0;
  std::uint64_t other_launches = 0;    ///< Of kernels that do not match Settings::kernels.
  std::uint64_t steered_launches = 0;  ///< Those whose clean verdict depended on the schedule.
  std::uint64_t sampled_launches = 0;
  std::uint64_t skipped_blocks = 0;
  Stats stats;
};

/// A process's account of its launches. One that has nothing new to say makes no system call.
class LaunchLog {
 public:
  explicit LaunchLog(std::filesystem::path folder);

  void add(const Report& launch, bool is_selected, const Site* call);

 private:
  std::filesystem::path folder_;
  std::shared_ptr<Counts> counts_;  // The file that all processes have mapped.
  std::set<std::string> notes_;     // Those in the journal.
};

/// A new folder, which is removed with this.
class SessionFolder {
 public:
  explicit SessionFolder(Settings settings);
  /// Takes over one that this process made before it replaced its program.
  explicit SessionFolder(std::string path) : path_(std::move(path)) {}
  SessionFolder(const SessionFolder&) = delete;
  SessionFolder& operator=(const SessionFolder&) = delete;
  ~SessionFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  pid_t owner_ = getpid();  // A forked process must leave it there.
};

/// A GPU runs the code that is specific to it, so "sm_90" stands for "sm_90a".
std::string whole_chip(const std::string& arch);

/// Counts the entries that this process has appended.
const std::atomic<std::uint64_t>& own_entries();

/// All of these throw InputError if a file cannot be read or written.
void write_settings(const std::filesystem::path& folder, Settings settings);
Settings read_settings(const std::filesystem::path& folder);
/// Any number of processes may do so at once.
void append_entry(const std::filesystem::path& folder, Entry entry);
Counts read_counts(const std::filesystem::path& folder);
/// The whole entries from byte `position` of the journal on, which it moves past them.
std::vector<Entry> read_entries(const std::filesystem::path& folder, std::uint64_t& position);

}  // namespace gpusim::exec
