// An assembly file, taken apart. Operands stay text until an instruction is decoded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/dim3.h"

namespace gpusim::amd {

/// A comment "MARK 12 text" gives all lines up to the next one that number and that text. It ties a
/// generated module to the hand-written code in a trace.
inline constexpr std::string_view kLineMark = ";gpusim:line ";

struct Instruction {
  int line = 0;
  std::string_view text;
  std::string_view mnemonic;
  std::string_view arguments;  ///< All after the mnemonic.
  std::vector<std::string_view> operands;
  std::vector<std::string_view> modifiers;  ///< Such as "sc1" and "offset:16".
  std::string_view source_file;
  int source_line = 0;
  bool pairs_with_next = false;  ///< They were joined by `::`, and both read before either writes.
};

/// The name or number at the start of `text`, which is empty if there is none.
std::string_view leading_word(std::string_view text);
/// Removes a label and its colon from the start of `text`. It is empty if there is none.
std::string_view take_label(std::string_view& text);
/// The one instruction of a line, or the two that `::` joins.
std::vector<std::string_view> split_pair(std::string_view text);
/// Splits `text`, which has no label and no comment.
Instruction split_instruction(std::string_view text);
std::string_view trim(std::string_view text);
/// At the commas outside brackets and strings.
std::vector<std::string_view> split_list(std::string_view text);

/// An expression, and where it was written.
struct Value {
  std::string_view text;
  int line = 0;
};

/// The variables of one section.
struct DataSection {
  struct Word {
    std::size_t at = 0;
    unsigned bytes = 0;
    Value value;
  };

  std::string_view name;
  std::size_t size = 0;
  std::vector<Word> words;
  std::vector<std::pair<std::size_t, std::string>> strings;
};

struct Label {
  std::optional<std::size_t> section;  ///< Nothing for code.
  std::size_t position = 0;            ///< The index of an instruction, or an offset in bytes.
};

struct KernelArgument {
  std::string name;
  std::string kind;  ///< Such as "by_value" or "hidden_block_count_x".
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct KernelMetadata {
  std::vector<KernelArgument> arguments;
  std::optional<std::uint64_t> max_block_threads;
  std::optional<Dim3> required_block;
  std::optional<Dim3> cluster;
};

struct KernelText {
  int line = 0;
  std::map<std::string_view, Value> descriptor;  ///< By directive, less its ".amdhsa_".
  std::optional<KernelMetadata> metadata;
};

struct Assembly {
  std::string file;
  std::string text;
  std::deque<std::string> edited_lines;  ///< Views point into these two.
  Value target;
  std::vector<Instruction> instructions;
  std::map<std::string_view, Label> labels;
  std::vector<std::string_view> functions;  ///< Kernels included.
  std::map<std::string_view, Value> symbols;
  std::vector<DataSection> sections;
  std::map<std::string, KernelText> kernels;
  /// Only for a code object: where in the one section each instruction starts, and then an end.
  std::vector<std::uint64_t> code_offsets;

  /// The first instruction with that one of `code_offsets`.
  std::optional<std::size_t> instruction_at(std::uint64_t offset) const {
    const auto found = std::lower_bound(code_offsets.begin(), code_offsets.end(), offset);
    if (found == code_offsets.end() || *found != offset) return std::nullopt;
    return found - code_offsets.begin();
  }
};

/// Reads `assembly.text` into the rest. Throws InputError or UnsupportedError.
void parse(Assembly& assembly);

/// From the YAML that starts on `line`, by kernel. Throws InputError.
std::map<std::string, KernelMetadata> parse_metadata(std::string_view yaml, const std::string& file,
                                                     int line);

}  // namespace gpusim::amd
