#include "tests/formats/findings/examples.h"

#include <sstream>

#include "sim/formats/report/catalogue.h"

namespace gpusim::test {
namespace {

std::string without_lines(std::string_view diff, char mark) {
  std::istringstream lines{std::string(diff.substr(1))};
  std::string body;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(mark)) continue;
    body += line.substr(line.find_first_not_of("+-")) + '\n';
  }
  return body;
}

/// Provides what `gpusim explain` says that an example is given.
Snippet snippet_of(const Example& example, char mark_to_drop) {
  constexpr auto kWord = TensorType::kU32;
  Snippet snippet{
      .body = without_lines(example.diff, mark_to_drop),
      .buffers = {zeros<std::uint32_t>("data", 1024)},
      .tensor_maps = {{"map", "data", {.dtype = kWord, .dims = {32}, .box = {32}}},
                      {"ragged_map", "data", {.dtype = kWord, .dims = {30}, .box = {32}}},
                      {"swizzled_map",
                       "data",
                       {.dtype = kWord,
                        .dims = {32, 8},
                        .strides = {128},
                        .box = {32, 8},
                        .swizzle = Swizzle::k128B}}},
      .grid = {example.blocks},
      .block = {example.threads},
      .options = {.max_steps = 10'000},
      .hand_written = !example.is_compiled};
  if (example.is_cluster) snippet.cluster = snippet.grid;
  if (!example.arch.empty()) snippet.arch = example.arch;
  if (example.arch.starts_with("gfx")) {
    snippet.tensor_maps.clear();
    snippet.shared_bytes = 1024;
  }
  return snippet;
}

}  // namespace

Snippet broken_example(std::string_view code) {
  return snippet_of(require_code(code).example, '+');
}

Snippet repaired_example(std::string_view code) {
  return snippet_of(require_code(code).example, '-');
}

}  // namespace gpusim::test
