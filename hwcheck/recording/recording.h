// What a GPU made of a batch, in a form that needs no generator. docs/hwcheck.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "hwcheck/outcome.h"
#include "sim/core/base/files.h"

namespace gpusim::hwcheck {

struct Recording {
  GpuIdentity gpu;
  std::string date;
  std::string family;
  std::string instruction;  ///< Under test. Empty for programs and for encoded maps.
  std::uint64_t cases = 0;
  Trace trace;                     ///< It has one launch.
  std::vector<std::string> exact;  ///< The results that `digest` covers.
  std::uint64_t digest = 0;

  /// Adds a result to the digest, or one that is approximate to the trace's expectations.
  void keep(const std::string& result, const Outcome& measured);
  void keep_within(Tolerance tolerance, DType dtype, const std::string& result,
                   const Outcome& measured);
  bool has_digest_of(const Outcome& outcome) const;
  bool only_encodes() const { return exact.size() == 1 && exact[0] == kEncodings; }
};

/// Writes one file of recordings, which appears on commit(). Threads may share it.
class Recorder {
 public:
  /// The file is named after the GPU, today's date and `name`. It replaces none.
  Recorder(const std::filesystem::path& folder, GpuIdentity gpu, const std::string& name);

  /// Leaves out a recording that has nothing to compare.
  void add(Recording recording);
  void commit() { file_.commit(); }

 private:
  GpuIdentity gpu_;
  std::string date_;
  std::mutex mutex_;
  OutputFile file_;
};

/// A recording that is yet to be parsed, which threads can do side by side.
struct RecordingText {
  std::filesystem::path file;
  int line = 0;
  std::string json;
  std::string damage;  ///< If not empty, this stands for the rest of a file that cannot be read.

  /// Throws InputError, or UnsupportedError for a later version of the format.
  Recording parse() const;
};

/// Visits those in a file, or in the files under a folder. A batch comes once for each GPU
/// and result. Throws InputError if there is none.
void for_each_recording(const std::vector<std::string>& paths,
                        const std::function<void(RecordingText)>& visit);

}  // namespace gpusim::hwcheck
