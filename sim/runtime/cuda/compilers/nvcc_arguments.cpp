#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <set>
#include <sstream>

#include "sim/runtime/cuda/compilers/arguments.h"

namespace gpusim::cuda {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Spellings spellings) {
  return std::ranges::count(spellings, word) != 0;
}

/// All that nvcc will read: its arguments, its files of options and its variables.
class NvccOptions {
 public:
  explicit NvccOptions(const Words& arguments) {
    for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
      if (const char* flags = std::getenv(variable)) read(split_words(flags));
    }
    read(arguments);
  }

  bool has(Spellings option) const { return !values(option).empty(); }
  Words values(Spellings option) const {
    Words found;
    for (const auto& [name, value] : options_) {
      if (is_one_of(name, option)) found.push_back(value);
    }
    return found;
  }

 private:
  /// Those that matter here, and those whose value is another tool's option.
  static bool takes_value(std::string_view name) {
    return name.starts_with("-X") || name.ends_with("-options") ||
           is_one_of(name, {"-gencode", "--generate-code", "-arch", "--gpu-architecture", "-optf",
                            "--options-file"});
  }

  void read(const Words& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::size_t equals = words[i].find('=');
      const std::string name = words[i].substr(0, equals);
      std::string value;
      if (equals != std::string::npos) {
        value = words[i].substr(equals + 1);
      } else if (takes_value(name) && i + 1 < words.size()) {
        value = words[++i];
      }
      if (is_one_of(name, {"-optf", "--options-file"})) read_files(value);
      options_.emplace_back(name, value);
    }
  }

  void read_files(const std::string& list) {
    std::istringstream names(list);
    for (std::string file; std::getline(names, file, ',');) {
      if (files_.insert(file).second) read(words_in_file(file));
    }
  }

  std::vector<std::pair<std::string, std::string>> options_;
  std::set<std::string> files_;
};

/// The "compute_80" of "arch=compute_80,code=sm_80", or nothing.
std::string virtual_arch_in(const std::string& gencode) {
  constexpr std::string_view kKey = "arch=";
  const std::size_t key = gencode.find(kKey);
  if (key == std::string::npos) return "";
  const std::string rest = gencode.substr(key + kKey.size());
  return rest.substr(0, rest.find_first_of(",\"' "));
}

/// A plain -arch=sm_80 has its PTX already. A lone cubin has no room for any, and -arch=native and
/// -arch=all name no virtual target; -lineinfo keeps their PTX within the machine code.
Words flags_for_ptx(const NvccOptions& options) {
  if (options.has(
          {"-cubin", "--cubin", "-ptx", "--ptx", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir"})) {
    return {};
  }
  std::set<std::string> targets;
  for (const std::string& gencode : options.values({"-gencode", "--generate-code"}))
    targets.insert(virtual_arch_in(gencode));
  const Words archs = options.values({"-arch", "--gpu-architecture"});
  if (!archs.empty() && options.has({"-code", "--gpu-code"})) targets.insert(archs.back());
  Words flags;
  for (const std::string& target : targets) {
    if (target.starts_with("compute_"))
      flags.push_back(fmt::format("-gencode=arch={0},code={0}", target));
  }
  return flags;
}

}  // namespace

Words adapt_nvcc(const Words& arguments) {
  const NvccOptions options(arguments);
  Words adapted = flags_for_ptx(options);
  // Beside -G, which has the lines too, -lineinfo would be a warning.
  if (!options.has({"-G", "--device-debug"})) adapted.emplace_back("-lineinfo");
  // The host's line tables. It comes first, so that the project may ask for more.
  if (!options.has({"-g", "--debug"})) adapted.emplace_back("-Xcompiler=-g1");
  adapted.insert(adapted.end(), arguments.begin(), arguments.end());
  return adapted;
}

Words adapt_ptxas(const Words& arguments) {
  Words adapted = arguments;
  std::erase_if(adapted, [](const std::string& word) {
    return is_one_of(word, {"-suppress-debug-info", "--suppress-debug-info"});
  });
  const auto keeps_ptx = [](const std::string& word) {
    return is_one_of(word, {"-lineinfo", "--generate-line-info", "-g", "--device-debug"});
  };
  if (std::ranges::none_of(adapted, keeps_ptx)) adapted.insert(adapted.begin(), "-lineinfo");
  return adapted;
}

}  // namespace gpusim::cuda
