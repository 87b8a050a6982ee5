#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/runtime/cuda/compilers/arguments.h"

namespace gpusim::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStaticRuntime = "libcudart_static.a";

/// With the contents of each @FILE, and with -l and -L joined to their values.
Words plain_words(const Words& arguments) {
  Words expanded;
  for (const std::string& word : arguments) {
    const Words inner = word.starts_with('@') ? words_in_file(word.substr(1)) : Words();
    expanded.insert(expanded.end(), inner.begin(), inner.end());
    if (inner.empty()) expanded.push_back(word);
  }
  Words words;
  for (const std::string& word : expanded) {
    const bool is_value = !words.empty() && (words.back() == "-l" || words.back() == "-L");
    (is_value ? words.back() : words.emplace_back()) += word;
  }
  return words;
}

bool is_static_runtime(const std::string& word) {
  return word == "-lcudart_static" || word == fmt::format("-l:{}", kStaticRuntime) ||
         (!word.starts_with('-') && fs::path(word).filename() == kStaticRuntime);
}

/// The runtime of the same toolkit as the static one. Empty if it lies in the linker's own folders.
fs::path shared_runtime_for(const std::string& word, const Words& words) {
  std::vector<fs::path> archives;
  for (const std::string& each : words) {
    if (each.starts_with("-L")) archives.push_back(fs::path(each.substr(2)) / kStaticRuntime);
  }
  if (!word.starts_with('-')) archives = {word};
  std::error_code ignored;
  for (const fs::path& archive : archives) {
    if (!fs::exists(archive, ignored)) continue;
    const fs::path folder = fs::canonical(archive).parent_path();
    // NVIDIA's Python packages lack the name with no version.
    for (const char* name : {"libcudart.so", "libcudart.so.13", "libcudart.so.12"}) {
      if (fs::exists(folder / name, ignored)) return folder / name;
    }
    throw InputError(archive, 0,
                     "gpusim needs the shared runtime, but no libcudart.so is beside it");
  }
  return {};
}

}  // namespace

Words adapt_linker(const Words& arguments) {
  const Words words = plain_words(arguments);
  const auto has = [&](const char* option) { return std::ranges::count(words, option) != 0; };
  if (std::ranges::none_of(words, is_static_runtime)) return arguments;
  if (has("-static") && !has("-dynamic-linker") && !has("-shared"))
    throw InputError("gpusim needs the shared CUDA runtime, so link the program without -static");
  Words adapted;
  for (const std::string& word : words) {
    if (!is_static_runtime(word)) {
      adapted.push_back(word);
    } else if (!has("-r") && !has("--relocatable")) {  // That leaves the runtime to the last link.
      const fs::path shared = shared_runtime_for(word, words);
      adapted.insert(adapted.end(), {"--push-state", "-Bdynamic",
                                     shared.empty() ? "-lcudart" : shared.string(), "--pop-state"});
      // The result still runs without gpusim, as it would have with the static runtime.
      if (!shared.empty()) adapted.insert(adapted.end(), {"-rpath", shared.parent_path()});
    }
  }
  return adapted;
}

}  // namespace gpusim::cuda
