#include "sim/formats/snippet/amd/operands.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::snippet {
namespace {

constexpr auto kNone = std::string_view::npos;

/// `text` starts with "$(". Returns that up to its ")".
std::string_view leading_expression(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    depth += (text[at] == '(') - (text[at] == ')');
    if (depth == 0) return text.substr(0, at + 1);
  }
  throw InputError("this $( has no closing )");
}

bool takes_scalar(const amd::Instruction& instruction, std::size_t index) {
  const std::string_view name = instruction.mnemonic;
  if (name.starts_with("s_") || name.starts_with("tensor_")) return true;
  const bool is_last = index + 1 == instruction.operands.size();
  return is_last && (name.starts_with("global_") || name.starts_with("buffer_") ||
                     name.starts_with("v_readlane") || name.starts_with("v_writelane"));
}

/// On gfx9, most vector instructions have room for no larger constant.
bool takes_constant(std::string_view mnemonic, bool is_scalar, std::int64_t value) {
  if (mnemonic.starts_with("s_")) return true;
  return (mnemonic.starts_with("v_") || (is_scalar && mnemonic.starts_with("buffer_"))) &&
         value >= -16 && value <= 64;
}

}  // namespace

// The dispatcher fills v0 and the first few scalars.
FreeRegisters::FreeRegisters(const std::vector<RegisterRange>& named)
    : ends_{{'v', 1}, {'s', 5}, {'a', 0}} {
  for (const RegisterRange& range : named) {
    ends_[range.file] = std::max(ends_[range.file], range.end());
  }
}

RegisterRange FreeRegisters::take(char file, unsigned count) {
  const RegisterRange range{file, static_cast<unsigned>(round_up(ends_[file], count)), count};
  const unsigned limit = file == 's' ? 102 : 256;
  if (range.end() > limit) {
    throw InputError(fmt::format("gpusim needs more registers between the code's highest and {}{}",
                                 file, limit - 1));
  }
  ends_[file] = range.end();
  return range;
}

const Symbol* Operands::symbol_at(std::string_view text) const {
  const std::string_view word = amd::leading_word(text);
  const auto found = request_.symbols.find(word);
  // A buffer may be called `a`, like the start of a[0:3], or `offset`.
  const bool goes_on = text.substr(word.size(), 1).find_first_of("[:(") == 0;
  return found == request_.symbols.end() || goes_on ? nullptr : &found->second;
}

bool Operands::is_sum(std::string_view operand) const {
  while (symbol_at(operand) == nullptr && !operand.starts_with("$(")) {
    const std::size_t sign = operand.find_first_of("+-(");
    if (sign == kNone || operand[sign] == '(') return false;
    operand = amd::trim(operand.substr(sign + 1));
  }
  return true;
}

std::uint64_t Operands::lds_address(const Symbol& symbol) {
  for (const auto& [known, address] : shared_) {
    if (known == &symbol) return address;
  }
  const std::uint64_t bytes = block_bytes(*symbol.shared);
  shared_.emplace_back(&symbol, round_up(lds_bytes_, bytes >= 1024 ? 1024 : 128));
  lds_bytes_ = shared_.back().second + bytes;
  return shared_.back().second;
}

std::string Operands::substitute(std::string_view text, bool must_fold) {
  std::string out;
  while (!text.empty()) {
    std::string_view piece =
        text.substr(0, std::max<std::size_t>(1, amd::leading_word(text).size()));
    // Even if a buffer has its name.
    const bool is_modifier = must_fold && piece == "lds" && out.ends_with(' ');
    if (text.starts_with("$(")) {
      piece = leading_expression(text);
      const Expression value = parse_expression(piece.substr(1));
      if (must_fold && !value.is_constant()) {
        throw InputError(fmt::format("only a constant can stand where {} does", piece));
      }
      out += must_fold ? std::to_string(value.value) : std::string(piece.substr(1));
    } else if (const Symbol* symbol = is_modifier ? nullptr : symbol_at(text)) {
      if (symbol->shared == nullptr) {
        throw InputError(fmt::format("the address of '{}' must start an operand", symbol->name));
      }
      out += std::to_string(lds_address(*symbol));
    } else {
      out += piece;
    }
    text.remove_prefix(piece.size());
  }
  return out;
}

std::string Operands::prepare(std::string_view operand, bool is_scalar, std::string_view mnemonic,
                              int line) {
  const Symbol* first = symbol_at(operand);
  const std::string_view buffer = first != nullptr && first->shared == nullptr ? first->name : "";
  const std::string sum = substitute(operand.substr(buffer.size()), false);
  Expression value = parse_expression(buffer.empty() ? sum : "0" + sum);
  if (buffer.empty() && value.is_constant() && takes_constant(mnemonic, is_scalar, value.value)) {
    return std::to_string(value.value);
  }
  std::string& name = registers_[{std::string(operand), is_scalar}];
  if (!name.empty()) return name;
  check_divisors(value, request_.shape);
  PreparedOperand prepared{std::string(buffer), std::move(value), free_.take('v', 2), {}, line};
  if (is_scalar) prepared.scalar = free_.take('s', 2);
  const RegisterRange pair = prepared.scalar.value_or(prepared.vector);
  prepared_.push_back(std::move(prepared));
  return name = (buffer.empty() ? pair[0] : pair).name();
}

std::string Operands::rewrite_instruction(std::string_view text, int line) {
  const amd::Instruction instruction = amd::split_instruction(text);
  std::string out(instruction.mnemonic);
  const char* done = text.data() + instruction.mnemonic.size();
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const std::string_view operand = instruction.operands[i];
    if (!is_sum(operand)) continue;
    out += substitute({done, operand.data()}, true);
    out += prepare(operand, takes_scalar(instruction, i), instruction.mnemonic, line);
    done = operand.data() + operand.size();
  }
  return out + substitute({done, text.data() + text.size()}, true);
}

std::string Operands::rewrite(const SourceLine& line) {
  std::string_view text = line.written;
  std::string out;
  for (auto label = amd::take_label(text); !label.empty(); label = amd::take_label(text)) {
    out += fmt::format("{}: ", label);
  }
  try {
    const std::vector<std::string_view> parts = amd::split_pair(text);
    out += rewrite_instruction(parts[0], line.line);
    return parts.size() == 1 ? out : out + " :: " + rewrite_instruction(parts[1], line.line);
  } catch (const InputError& error) {
    throw InputError(request_.file, line.line, error.cause());
  }
}

}  // namespace gpusim::snippet
