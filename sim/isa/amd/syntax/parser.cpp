// Lines into labels, directives and instructions.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/syntax/assembly.h"
#include "sim/isa/amd/syntax/comments.h"
#include "sim/isa/amd/syntax/expression.h"

namespace gpusim::amd {
namespace {

constexpr std::size_t kMaxDataBytes = std::size_t{1} << 32;
constexpr auto kNone = std::string_view::npos;

template <std::size_t kCount>
bool is_among(std::string_view word, const std::array<std::string_view, kCount>& words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// 0 unless the directive emits words.
unsigned word_bytes(std::string_view directive) {
  if (directive == ".byte") return 1;
  if (is_among<3>(directive, {".short", ".hword", ".2byte"})) return 2;
  if (is_among<3>(directive, {".long", ".int", ".4byte"})) return 4;
  return is_among<2>(directive, {".quad", ".8byte"}) ? 8 : 0;
}

bool has_no_effect(std::string_view directive) {
  return directive.starts_with(".cfi_") ||
         is_among<14>(directive, {".amdhsa_code_object_version", ".globl", ".global", ".protected",
                                  ".hidden", ".weak", ".local", ".size", ".ident", ".addrsig",
                                  ".addrsig_sym", ".p2alignl", ".internal", ".end"});
}

std::string_view between_quotes(std::string_view text) {
  const std::size_t first = text.find('"');
  return first == kNone ? text : text.substr(first + 1, text.find('"', first + 1) - first - 1);
}

std::string unescaped(std::string_view quoted) {
  constexpr std::string_view kLetters = "ntrbf";
  constexpr std::string_view kControls = "\n\t\r\b\f";
  std::string text;
  const auto is_octal = [&](std::size_t at) { return quoted[at] >= '0' && quoted[at] <= '7'; };
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] != '\\') {
      text += quoted[at];
    } else if (is_octal(++at)) {
      int value = quoted[at] - '0';
      for (int more = 2; more > 0 && at + 1 < quoted.size() && is_octal(at + 1); --more)
        value = value * 8 + quoted[++at] - '0';
      text += static_cast<char>(value);
    } else {
      text +=
          kLetters.find(quoted[at]) != kNone ? kControls[kLetters.find(quoted[at])] : quoted[at];
    }
  }
  return text;
}

class Parser {
 public:
  explicit Parser(Assembly& assembly)
      : out_(assembly), rest_(assembly.text), comments_(assembly.edited_lines) {}

  void run() {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    while (rest_.ends_with('\0')) rest_.remove_suffix(1);
    try {
      while (!rest_.empty()) statement(comments_.strip(next_line()));
    } catch (const InputError& error) {
      if (error.line() != 0) throw;
      throw InputError(out_.file, line_, error.cause());
    }
    if (descriptor_ != nullptr)
      throw InputError(out_.file, descriptor_->line, ".amdhsa_kernel has no end");
    for (auto& [name, kernel] : out_.kernels) {
      if (const auto found = metadata_.find(name); found != metadata_.end())
        kernel.metadata = found->second;
    }
  }

 private:
  std::string_view next_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    if (line.starts_with(kLineMark)) {
      const char* const end = line.data() + line.size();
      marked_text_ = trim({std::from_chars(line.data() + kLineMark.size(), end, line_).ptr, end});
    } else if (!marked_text_) {
      ++line_;
    }
    return line;
  }

  void statement(std::string_view text) {
    for (auto label = take_label(text); !label.empty(); label = take_label(text)) add_label(label);
    if (text.empty()) return;
    const std::string_view name = leading_word(text);
    const std::string_view rest = trim(text.substr(name.size()));
    if (name.empty())
      throw InputError(
          fmt::format("expected a label, a directive or an instruction, found '{}'", text));
    if (rest.starts_with('=')) return define(name, rest.substr(1));
    name[0] == '.' ? directive(name, rest) : instructions(text);
  }

  void define(std::string_view name, std::string_view value) {
    const auto [entry, is_new] = out_.symbols.try_emplace(name, Value{trim(value), line_});
    if (!is_new && entry->second.text != trim(value))
      unsupported(fmt::format("a symbol that changes its value, '{}'", name));
  }

  void add_label(std::string_view name) {
    if (place_ == kIgnored) return;
    const Label label = place_ == kCode ? Label{std::nullopt, out_.instructions.size()}
                                        : Label{section_, data().size};
    if (!out_.labels.emplace(name, label).second)
      throw InputError(fmt::format("label '{}' is defined twice", name));
  }

  void instructions(std::string_view text) {
    if (place_ != kCode) throw InputError("an instruction stands outside the text section");
    const std::vector<std::string_view> parts = split_pair(text);
    add_instruction(parts[0], text).pairs_with_next = parts.size() == 2;
    if (parts.size() == 2) add_instruction(parts[1], text);
  }

  Instruction& add_instruction(std::string_view text, std::string_view whole_line) {
    Instruction& instruction = out_.instructions.emplace_back(split_instruction(text));
    instruction.text = marked_text_.value_or(whole_line);
    instruction.line = line_;
    instruction.source_file = source_file_;
    instruction.source_line = source_file_.empty() ? 0 : source_line_;
    return instruction;
  }

  void directive(std::string_view name, std::string_view rest) {
    if (descriptor_ != nullptr) return descriptor_field(name, rest);
    if (is_among<5>(name, {".section", ".text", ".data", ".bss", ".rodata"})) {
      return enter_section(name == ".section" ? between_quotes(rest.substr(0, rest.find(',')))
                                              : name);
    }
    if (name == ".amdgpu_metadata") return metadata();
    if (name == ".file") return name_source_file(rest);
    if (name == ".loc") return locate_source(rest);
    const std::vector<std::string_view> items = split_list(rest);
    if (name == ".amdgcn_target") {
      out_.target = {between_quotes(rest), line_};
    } else if (name == ".amdhsa_kernel") {
      descriptor_ = &(out_.kernels[std::string(rest)] = {line_});
      out_.functions.push_back(rest);
    } else if (is_among<2>(name, {".set", ".equ"}) && items.size() == 2) {
      define(items[0], items[1]);
    } else if (name == ".type") {
      if (items.size() == 2 && items[1] == "@function") out_.functions.push_back(items[0]);
    } else if (place_ != kIgnored && !has_no_effect(name)) {
      place_ == kCode ? code_directive(name, rest) : data_directive(name, items);
    }
  }

  void descriptor_field(std::string_view name, std::string_view value) {
    constexpr std::string_view kPrefix = ".amdhsa_";
    if (name == ".end_amdhsa_kernel") {
      descriptor_ = nullptr;
    } else if (name.starts_with(kPrefix)) {
      descriptor_->descriptor[name.substr(kPrefix.size())] = {value, line_};
    } else {
      throw InputError(fmt::format("'{}' does not belong in a kernel descriptor", name));
    }
  }

  void enter_section(std::string_view name) {
    const bool is_data =
        name.starts_with(".data") || name.starts_with(".bss") || name.starts_with(".rodata");
    place_ = name.starts_with(".text") ? kCode : is_data ? kData : kIgnored;
    if (!is_data) return;
    section_ = section_numbers_.try_emplace(name, out_.sections.size()).first->second;
    if (section_ == out_.sections.size()) out_.sections.push_back({name});
  }

  /// Padding is never executed. A raw word may be, and then has no form.
  void code_directive(std::string_view name, std::string_view rest) {
    if (word_bytes(name) != 0) {
      add_instruction(
          name, {name.data(),
                 rest.empty() ? name.size() : static_cast<std::size_t>(rest.end() - name.begin())});
    } else if (!is_among<5>(name, {".p2align", ".align", ".balign", ".fill", ".zero"})) {
      unsupported(fmt::format("the directive {}", name));
    }
  }

  void data_directive(std::string_view name, const std::vector<std::string_view>& items) {
    if (items.empty()) throw InputError(fmt::format("{} needs a value", name));
    if (const unsigned bytes = word_bytes(name); bytes != 0) {
      for (const std::string_view item : items)
        data().words.push_back({grow(bytes), bytes, {item, line_}});
    } else if (is_among<3>(name, {".ascii", ".asciz", ".string"})) {
      for (const std::string_view item : items) {
        const std::string text = unescaped(item);
        data().strings.emplace_back(grow(text.size() + (name == ".ascii" ? 0 : 1)), text);
      }
    } else if (is_among<2>(name, {".zero", ".space"})) {
      const std::size_t count = plain_number(items[0]);
      const std::size_t at = grow(count);
      if (items.size() > 1)
        data().strings.emplace_back(at,
                                    std::string(count, static_cast<char>(plain_number(items[1]))));
    } else if (name == ".p2align") {
      grow(round_up(data().size, std::uint64_t{1} << (plain_number(items[0]) & 31)) - data().size);
    } else {
      unsupported(fmt::format("the directive {}", name));
    }
  }

  DataSection& data() { return out_.sections[section_]; }

  /// Returns where the new bytes start.
  std::size_t grow(std::size_t bytes) {
    if (bytes > kMaxDataBytes - data_bytes_) throw InputError("the data takes more than 4 GiB");
    data_bytes_ += bytes;
    return std::exchange(data().size, data().size + bytes);
  }

  static std::int64_t plain_number(std::string_view text) {
    return evaluate(text, [&](std::string_view) -> std::int64_t {
      throw InputError(fmt::format("expected a number, found '{}'", text));
    });
  }

  /// .file NUMBER ["FOLDER"] "NAME"
  void name_source_file(std::string_view rest) {
    const std::size_t quote = rest.find('"');
    if (quote == 0 || quote == kNone) return;
    const std::string_view first = between_quotes(rest);
    const std::string_view after = rest.substr(std::min(quote + first.size() + 2, rest.size()));
    std::string_view& path = source_files_[plain_number(rest.substr(0, quote))] = first;
    if (!trim(after).starts_with('"')) return;
    path = between_quotes(after);
    if (!path.starts_with('/') && !first.empty())
      path = out_.edited_lines.emplace_back(fmt::format("{}/{}", first, path));
  }

  /// .loc FILE LINE ...
  void locate_source(std::string_view rest) {
    const std::string_view file = rest.substr(0, rest.find_first_of(" \t"));
    const std::string_view after = trim(rest.substr(file.size()));
    source_file_ = source_files_[plain_number(file)];
    source_line_ = static_cast<int>(plain_number(after.substr(0, after.find_first_of(" \t"))));
  }

  void metadata() {
    const std::size_t end = rest_.find(".end_amdgpu_metadata");
    if (end == kNone) throw InputError(".amdgpu_metadata has no end");
    const std::string_view yaml = rest_.substr(0, rest_.rfind('\n', end) + 1);
    metadata_.merge(parse_metadata(yaml, out_.file, line_ + 1));
    for (auto lines = std::count(yaml.begin(), yaml.end(), '\n'); lines >= 0; --lines) next_line();
  }

  [[noreturn]] void unsupported(const std::string& what) const {
    throw UnsupportedError(out_.file, line_, "gpusim does not model " + what);
  }

  Assembly& out_;
  std::string_view rest_;
  int line_ = 0;
  std::optional<std::string_view> marked_text_;
  Comments comments_;
  enum { kCode, kData, kIgnored } place_ = kCode;
  std::size_t section_ = 0;
  std::map<std::string_view, std::size_t> section_numbers_;
  std::size_t data_bytes_ = 0;  // Of all sections.
  KernelText* descriptor_ = nullptr;
  std::map<std::int64_t, std::string_view> source_files_;
  std::string_view source_file_;
  int source_line_ = 0;
  std::map<std::string, KernelMetadata> metadata_;
};

}  // namespace

void parse(Assembly& assembly) { Parser(assembly).run(); }

}  // namespace gpusim::amd
