// What a real driver and GPU did, from the files in data/.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpusim/tensor_map.h"

namespace gpusim::test {

using MapWords = std::array<std::uint32_t, 32>;

struct RecordedMap {
  std::string line;
  TensorMapSpec spec;
  bool accepted = false;
  std::optional<MapWords> words;
};

struct RecordedReplacement {
  std::string line;
  std::string field;     ///< With the modifiers that follow it.
  std::string operands;  ///< Those after the address.
  MapWords before{};
  MapWords after{};
};

/// One instruction on a tensor and a tile that held initial_words().
struct RecordedCopy {
  /// Made to the encoded map before it was used.
  struct Edit {
    std::uint32_t word = 0;
    std::uint32_t clear = 0;
    std::uint32_t set = 0;
  };

  std::string line;
  std::string instruction;  ///< It names %map, and the shared variables `tile` and `bar`.
  TensorMapSpec spec;
  std::vector<Edit> edits;
  bool special_values = false;
  std::string fault;          ///< The driver's error; empty if there was none.
  std::uint32_t bytes = 0;    ///< What the mbarrier received.
  std::uint32_t changes = 0;  ///< digest_of_changes() of whichever memory it wrote.
};

enum class Memory { kGlobal, kShared };

/// Words that tell where they came from, or else random ones mixed with NaNs, subnormals and such.
std::vector<std::uint32_t> initial_words(Memory memory, bool special_values);

std::uint32_t digest_of_changes(std::span<const std::uint32_t> before,
                                std::span<const std::byte> after);

std::vector<RecordedMap> recorded_maps(const std::string& file);
std::vector<RecordedReplacement> recorded_replacements();
std::vector<RecordedCopy> recorded_copies();

}  // namespace gpusim::test
