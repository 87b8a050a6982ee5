#include "sim/formats/snippet/ptx/draft.h"

#include <charconv>

#include "sim/formats/snippet/ptx/assembly.h"

namespace gpusim::snippet {
namespace {

constexpr std::string_view kSumPrefix = "%$sum";

std::string draft_of(const Statements& statements) {
  std::string text;
  for (const Statement& statement : statements) {
    std::vector<std::string> operands;
    for (const Sum* sum : statement.sums) {
      operands.push_back(fmt::format("{}{}", kSumPrefix, sum->index));
    }
    text += marked(statement, statement.spelled_with(operands));
  }
  return text;
}

}  // namespace

std::string draft_of(const Request& request, const Outline& outline) {
  std::string text = module_header(request);
  // Only the functions that the kernel names are decoded.
  std::string mentions;
  for (const Definition& definition : outline.definitions) {
    text += marked(definition.head, definition.head.written);
    if (definition.function.empty()) continue;
    text += "{\n" + draft_of(definition.body) + "}\n";
    mentions += fmt::format("mov.u64 _, {};\n", definition.function);
  }
  return text + fmt::format(".entry {} {{\n{}{}{}}}\n", kDraftKernel, mentions,
                            draft_of(outline.declarations), draft_of(outline.body));
}

const Sum* sum_named(std::string_view name, const Outline& outline) {
  if (!name.starts_with(kSumPrefix)) return nullptr;
  std::size_t index = outline.sums.size();
  std::from_chars(name.data() + kSumPrefix.size(), name.data() + name.size(), index);
  return index < outline.sums.size() ? &outline.sums[index] : nullptr;
}

std::string as_written(std::string message, const Outline& outline) {
  for (std::size_t at = message.find(kSumPrefix); at != std::string::npos;) {
    const std::string name = message.substr(at, message.find('\'', at) - at);
    const Sum* sum = sum_named(name, outline);
    const std::string& written = sum != nullptr ? sum->written : name;
    at = message.replace(at, name.size(), written).find(kSumPrefix, at + written.size());
  }
  return message;
}

}  // namespace gpusim::snippet
