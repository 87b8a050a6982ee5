// What `gpusim exec` and the processes under it tell each other, through a folder: the settings one
// way, and a journal of launches the other. The journal outlasts a process that is killed.
#pragma once

#include <cstdint>
#include <filesystem>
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
  RunOptions options;          ///< Only `check`, `threads`, `seed` and `max_steps` get across.
  unsigned gpus = 1;
};

struct Entry {
  enum class Kind : std::uint8_t {
    kSelectedLaunch,
    kOtherLaunch,  ///< Of a kernel that does not match Settings::kernels.
    kFindings,     ///< Of a call other than a launch.
    kUnread,       ///< Findings that stand unless a kRead with the same text follows.
    kRead,
    kRemark,       ///< Why a call was refused, for instance.
    kUnsupported,  ///< The process has ended on this.
    kBadInput,     ///< Likewise.
  };

  Kind kind = Kind::kRemark;
  std::string text;  ///< Of all but launches.
  Report report;     ///< Of a launch: its findings, notes, statistics and printed text.
};

/// All of these throw InputError if a file cannot be read or written.
void write_settings(const std::filesystem::path& folder, Settings settings);
Settings read_settings(const std::filesystem::path& folder);
/// Any number of processes may do so at once.
void append_entry(const std::filesystem::path& folder, Entry entry);
/// The whole entries from byte `position` of the journal on, which it moves past them.
std::vector<Entry> read_entries(const std::filesystem::path& folder, std::uint64_t& position);

}  // namespace gpusim::exec
