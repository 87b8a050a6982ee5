// What gpusim has to say about a kernel.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/dim3.h"

namespace gpusim {

enum class FindingKind {
  kRace,
  kAsyncHazard,
  kProxyFence,
  kMbarrier,
  kDeadlock,
  kDivergence,
  kEarlyExit,
  kOutOfBounds,
  kMisaligned,
  kUninitialized,
  kTrap,
  kStepLimit,
  kTensorMap,
  kUnverified,
  kTensorMemory,
  kInvalidDescriptor,
};

enum class Severity { kError, kWarning };

/// Who decided that an instruction is there.
enum class Author : std::uint8_t {
  kUser,
  kToolkitCall,  ///< A header of the CUDA toolkit, within a call from the user's code.
  kToolkit,      ///< Such a header, in a function that is all its own.
  kCompiler,     ///< Triton, for its scratch memory, its pipelines or its replicas of a value.
};

/// The spelling in traces and reports, such as "out-of-bounds".
std::string_view to_string(FindingKind kind);
std::string_view to_string(Severity severity);

/// An instruction, and the threads that were executing it. In the host's code, `line` is 0,
/// `module` is a file and an offset, and `instruction` names the function.
struct Site {
  static constexpr std::uint32_t kNoWarp = ~std::uint32_t{0};  ///< The threads are not known.

  std::string module;       ///< The file that holds the instruction.
  int line = 0;             ///< Its line there.
  std::string instruction;  ///< Its text.
  std::string source_file;  ///< What the compiler made it from; empty without line information.
  int source_line = 0;
  Dim3 block{0, 0, 0};
  std::uint32_t warp = 0;   ///< Within the block.
  std::uint64_t lanes = 0;  ///< Bit i stands for lane i.
  std::string label;        ///< This site's part in the finding; may be empty.
  Author author = Author::kUser;
};

struct Finding {
  FindingKind kind = FindingKind::kTrap;
  Severity severity = Severity::kError;
  std::string message;
  std::string kernel;       ///< Empty if no launch is concerned.
  std::vector<Site> sites;  ///< The main one first. Empty for a map that the driver would reject.
  /// Names the rule that was broken, and never changes. For a fault that stops the run it is the
  /// name of the kind.
  std::string code;
  std::string help;         ///< The likely repair; may be empty.
  std::uint64_t count = 1;  ///< How often it happened at these sites.
};

struct Stats {
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  std::uint64_t shared_wavefronts = 0;  ///< Counted only with checks or a profile.
};

}  // namespace gpusim
