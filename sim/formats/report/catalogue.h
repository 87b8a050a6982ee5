// Every code that a finding can have, with what `gpusim explain` says about it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "gpusim/finding.h"

namespace gpusim {

/// A kernel's body, before and after its repair. tests/formats/findings runs both.
struct Example {
  std::uint32_t threads = 1;  ///< In each block.
  std::uint32_t blocks = 1;
  bool is_cluster = false;   ///< Whether the blocks form one.
  std::string_view arch;     ///< A target that it needs. With none, it is PTX for Hopper.
  bool is_compiled = false;  ///< It is judged as a compiled kernel, not as a hand-written launch.
  /// A line that starts with '-' is in the broken kernel only, one with '+' in the repaired one.
  std::string_view diff;
  bool is_host_code = false;  ///< It is CUDA C++ or Python, for a finding in a whole program.
};

struct CodeEntry {
  std::string_view code;
  FindingKind kind;
  Severity severity = Severity::kError;
  std::string_view summary;  ///< A phrase, for lists.
  std::string_view meaning;
  std::string_view on_hardware;  ///< Why a GPU hides it, or how it shows there.
  std::string_view repair;
  Example example;
  /// The cause lies in the launch's data, so the user can mend it whoever wrote the instruction.
  bool blames_data = false;

  /// Such a fault is the machine's to find, and is named after its kind.
  bool stops_the_run() const { return code == to_string(kind); }
};

/// In the order of the kinds, errors first.
const std::vector<CodeEntry>& catalogue();

/// Throws InputError, which suggests what may have been meant, if there is no such code.
const CodeEntry& require_code(std::string_view code);

/// The parts of the catalogue, a file each under codes/.
std::span<const CodeEntry> race_codes();
std::span<const CodeEntry> program_codes();
std::span<const CodeEntry> async_codes();
std::span<const CodeEntry> launch_control_codes();
std::span<const CodeEntry> proxy_codes();
std::span<const CodeEntry> barrier_codes();
std::span<const CodeEntry> memory_codes();
std::span<const CodeEntry> ending_codes();
std::span<const CodeEntry> tensor_memory_codes();
std::span<const CodeEntry> amd_codes();

}  // namespace gpusim
