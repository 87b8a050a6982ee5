#include <cctype>

#include "gpusim/error.h"
#include "sim/core/base/files.h"
#include "sim/runtime/cuda/compilers/arguments.h"

namespace gpusim::cuda {

Words split_words(std::string_view text) {
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(next)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (next == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote != 0 ? next == quote : next == '"' || next == '\'') {
      quote = quote != 0 ? '\0' : next;
    } else {
      words.back() += next;
    }
  }
  return words;
}

Words words_in_file(const std::filesystem::path& file) {
  try {
    return split_words(read_file(file));
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace gpusim::cuda
