// The .amdgpu_metadata block, which alone says what a kernel's arguments are.
#include <fmt/core.h>
#include <yaml.h>

#include <span>

#include "gpusim/error.h"
#include "sim/core/base/words.h"
#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::amd {
namespace {

struct YamlParser : yaml_parser_t {
  explicit YamlParser(std::string_view yaml) : yaml_parser_t{} {
    yaml_parser_initialize(this);
    yaml_parser_set_input_string(this, reinterpret_cast<const unsigned char*>(yaml.data()),
                                 yaml.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() { yaml_parser_delete(this); }
};

class Metadata {
 public:
  Metadata(std::string_view yaml, const std::string& file, int line) : file_(file), line_(line) {
    refuse_costly_forms(yaml);
    YamlParser parser(yaml);
    if (yaml_parser_load(&parser, &document_) != 0) return;
    fail(parser.problem_mark,
         fmt::format("is not valid YAML: {}",
                     parser.problem != nullptr ? parser.problem : "no memory"));
  }
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;
  ~Metadata() { yaml_document_delete(&document_); }

  std::map<std::string, KernelMetadata> kernels() {
    std::map<std::string, KernelMetadata> all;
    for (const Node* kernel :
         items(find(yaml_document_get_root_node(&document_), "amdhsa.kernels"))) {
      KernelMetadata& described = all[text(require(kernel, ".name"))];
      for (const Node* argument : items(find(kernel, ".args"))) {
        const Node* name = find(argument, ".name");
        described.arguments.push_back(
            {name != nullptr ? text(name) : "", text(require(argument, ".value_kind")),
             number(require(argument, ".offset")), number(require(argument, ".size"))});
      }
      if (const Node* most = find(kernel, ".max_flat_workgroup_size"))
        described.max_block_threads = number(most);
      described.required_block = extent(find(kernel, ".reqd_workgroup_size"));
      described.cluster = extent(find(kernel, ".cluster_dims"));
    }
    return all;
  }

 private:
  using Node = yaml_node_t;

  [[noreturn]] void fail(yaml_mark_t mark, const std::string& problem) const {
    throw InputError(file_, line_ + static_cast<int>(mark.line), "the metadata " + problem);
  }

  /// libyaml takes quadratic time over anchors and over nested brackets. LLVM writes no anchor.
  void refuse_costly_forms(std::string_view yaml) const {
    constexpr int kDeepest = 200;
    YamlParser scanner(yaml);
    for (yaml_token_t token;
         yaml_parser_scan(&scanner, &token) != 0 && token.type != YAML_NO_TOKEN;) {
      const bool is_anchor = token.type == YAML_ANCHOR_TOKEN;
      const yaml_mark_t mark = token.start_mark;
      yaml_token_delete(&token);
      if (is_anchor) fail(mark, "may not have anchors");
      if (scanner.flow_level > kDeepest)
        fail(mark, fmt::format("is nested more than {} deep", kDeepest));
    }
  }

  const Node* find(const Node* map, std::string_view key) {
    if (map == nullptr || map->type != YAML_MAPPING_NODE) return nullptr;
    for (const yaml_node_pair_t& pair :
         std::span(map->data.mapping.pairs.start, map->data.mapping.pairs.top)) {
      if (text(yaml_document_get_node(&document_, pair.key)) == key)
        return yaml_document_get_node(&document_, pair.value);
    }
    return nullptr;
  }

  const Node* require(const Node* map, std::string_view key) {
    const Node* found = find(map, key);
    if (found == nullptr) fail(map->start_mark, fmt::format("lacks {} here", key));
    return found;
  }

  std::vector<const Node*> items(const Node* list) {
    if (list == nullptr) return {};
    if (list->type != YAML_SEQUENCE_NODE) fail(list->start_mark, "needs a list here");
    std::vector<const Node*> all;
    for (const int item :
         std::span(list->data.sequence.items.start, list->data.sequence.items.top)) {
      all.push_back(yaml_document_get_node(&document_, item));
    }
    return all;
  }

  std::string text(const Node* node) const {
    if (node->type != YAML_SCALAR_NODE) fail(node->start_mark, "needs a single value here");
    return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
  }

  std::uint32_t number(const Node* node) const {
    const std::string digits = text(node);
    const bool is_hexadecimal = digits.starts_with("0x");
    const auto value = parse_integer<std::uint32_t>(digits.substr(is_hexadecimal ? 2 : 0),
                                                    is_hexadecimal ? 16 : 10);
    if (!value) fail(node->start_mark, "needs a number here");
    return *value;
  }

  std::optional<Dim3> extent(const Node* list) {
    if (list == nullptr) return std::nullopt;
    const std::vector<const Node*> sides = items(list);
    if (sides.size() != 3) fail(list->start_mark, "needs three numbers here");
    return Dim3{number(sides[0]), number(sides[1]), number(sides[2])};
  }

  const std::string& file_;
  int line_;
  yaml_document_t document_{};
};

}  // namespace

std::map<std::string, KernelMetadata> parse_metadata(std::string_view yaml, const std::string& file,
                                                     int line) {
  return Metadata(yaml, file, line).kernels();
}

}  // namespace gpusim::amd
