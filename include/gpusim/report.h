// What came of running a trace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/dtype.h"
#include "gpusim/finding.h"
#include "gpusim/profile.h"

namespace gpusim {

/// A buffer as the run left it. This is the simulated memory itself, not a copy.
struct BufferContents {
  std::string name;
  DType dtype = DType::kU8;
  std::vector<std::uint64_t> shape;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> storage;  ///< Keeps `bytes` alive.

  /// A copy of the bytes, as however many whole T they hold.
  template <class T>
  std::vector<T> as() const {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }
};

/// A register or a buffer that a launch's `show` names.
struct Shown {
  std::size_t launch = 0;
  bool is_register = false;  ///< Then its shape is [blocks, threads], or [.., parts] if wide.
  BufferContents values;
  unsigned warp_size = 32;
};

/// A buffer that is not what the trace expects.
struct Mismatch {
  struct Element {
    std::vector<std::uint64_t> index;
    std::uint64_t got = 0;  ///< As bits.
    std::uint64_t want = 0;
  };

  std::string buffer;
  DType dtype = DType::kU8;
  std::uint64_t differing = 0;
  std::uint64_t elements = 0;
  std::vector<Element> first;  ///< The first few that differ.
};

struct Report {
  std::vector<Finding> findings;
  std::vector<Mismatch>
      mismatches;                  ///< Empty if a fault stopped the run: nothing is compared then.
  std::vector<std::string> notes;  ///< The limits of this verdict.
  Stats stats;
  std::uint64_t seed = 0;               ///< Of the schedule that this report is about.
  std::string printed;                  ///< What the kernels' printf calls wrote.
  std::vector<BufferContents> buffers;  ///< Those in global memory.
  std::vector<Shown> shown;             ///< Empty if a fault stopped the run.
  std::optional<Profile> profile;       ///< If RunOptions::profile asked for it.
  /// Warnings in code that the user cannot change. One of `notes` counts them.
  std::vector<Finding> counted;
  std::uint64_t skipped_blocks = 0;  ///< See RunOptions::sample.

  bool has_errors() const;
  bool clean() const { return !has_errors() && mismatches.empty(); }
  /// Whether blocks were skipped. clean() then speaks only of the others, and of no buffer.
  bool partial() const { return skipped_blocks != 0; }
  /// Throws std::out_of_range if the trace has no such buffer.
  const BufferContents& buffer(std::string_view name) const;
};

/// What `gpusim run` prints after the kernels' own output. Reads source files, to quote them.
std::string to_text(const Report& report);
/// What `gpusim run --json` prints.
std::string to_json(const Report& report);

}  // namespace gpusim
