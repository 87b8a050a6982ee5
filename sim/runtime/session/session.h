// What `gpusim exec` and the processes under it tell each other, through a folder: the settings one
// way, and a journal and the counts of launches the other. Both outlast a process that is killed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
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
};

/// Of the launches that have ended.
struct Counts {
  std::uint64_t selected_launches = 0;
  std::uint64_t other_launches = 0;  ///< Of kernels that do not match Settings::kernels.
  std::uint64_t skipped_blocks = 0;
  Stats stats;
};

/// A process's account of its launches. One that has nothing new to say makes no system call.
class LaunchLog {
 public:
  explicit LaunchLog(std::filesystem::path folder);

  void add(const Report& launch, bool is_selected);

 private:
  std::filesystem::path folder_;
  std::shared_ptr<Counts> counts_;  // The file that all processes have mapped.
  std::set<std::string> notes_;     // Those in the journal.
};

/// All of these throw InputError if a file cannot be read or written.
void write_settings(const std::filesystem::path& folder, Settings settings);
Settings read_settings(const std::filesystem::path& folder);
/// Any number of processes may do so at once.
void append_entry(const std::filesystem::path& folder, Entry entry);
Counts read_counts(const std::filesystem::path& folder);
/// The whole entries from byte `position` of the journal on, which it moves past them.
std::vector<Entry> read_entries(const std::filesystem::path& folder, std::uint64_t& position);

}  // namespace gpusim::exec
