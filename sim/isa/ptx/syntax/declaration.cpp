#include "sim/isa/ptx/syntax/declaration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "gpusim/error.h"
#include "sim/isa/ptx/syntax/expression.h"
#include "sim/isa/ptx/syntax/instruction.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 40;
constexpr std::uint32_t kMaxAlignment = 1 << 23;

constexpr std::array<std::pair<std::string_view, std::optional<Space>>, 6> kSpaces{{
    {".reg", std::nullopt},
    {".global", Space::kGlobal},
    {".shared", Space::kShared},
    {".local", Space::kLocal},
    {".const", Space::kConstant},
    {".param", Space::kParameter},
}};

auto find_space(const Lexer& lexer) {
  return std::find_if(kSpaces.begin(), kSpaces.end(),
                      [&](const auto& entry) { return lexer.at(entry.first); });
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const std::uint32_t alignment = parse_count(lexer, kMaxAlignment);
  if (!std::has_single_bit(alignment)) {
    lexer.fail(fmt::format("alignment {} is not a power of two", alignment));
  }
  return alignment;
}

// Types narrower than a byte are only modifiers, except for .pred. So are Blackwell's packed ones.
bool is_declarable(std::string_view word) {
  const std::optional<Type> type = parse_type(word);
  return type && type < Type::kF32x2 && (type == Type::kPred || bit_width(*type) >= 8);
}

// Everything before the name.
Variable parse_qualifiers(Lexer& lexer) {
  if (!at_declaration(lexer)) lexer.fail_expecting("a state space such as .param");
  Variable variable{.space = find_space(lexer)->second};
  lexer.take();
  bool opaque = false;
  const auto attribute = [&] { variable.is_managed |= skip_attribute(lexer); };
  for (attribute(); lexer.at(Token::Kind::kDotted); attribute()) {
    const std::string_view word = lexer.peek().text.substr(1);
    if (lexer.accept(".align")) {
      variable.alignment = std::max(variable.alignment, parse_alignment(lexer));
    } else if (lexer.accept(".ptr")) {  // What follows describes the pointee.
      if (at_declaration(lexer)) lexer.take();
      if (lexer.accept(".align")) parse_alignment(lexer);
    } else if (word == "v2" || word == "v4") {
      variable.vector_length = lexer.take().text[2] - '0';
    } else if (word == "texref" || word == "samplerref" || word == "surfref") {
      opaque = true;
      lexer.take();
    } else if (is_declarable(word) && !variable.type) {
      variable.type = parse_type(lexer.take().text.substr(1));
    } else {
      lexer.fail_expecting("a type");
    }
  }
  if (!variable.type && !opaque) lexer.fail_expecting("a type");
  variable.alignment =
      std::max(variable.alignment, variable.scalar_bytes() * variable.vector_length);
  return variable;
}

InitialValue parse_initial_value(Lexer& lexer) {
  const Lexer::Nesting nesting(lexer);
  InitialValue initial{.value = parse_scalar(lexer)};
  if (!lexer.accept("(")) return initial;
  const Operand function = std::move(initial.value);
  initial = parse_initial_value(lexer);
  if (function.name == "generic") {
    initial.generic = true;
  } else if (function.kind == Operand::Kind::kInteger && function.value != 0) {
    initial.mask = function.value;
  } else {
    lexer.fail("an initial value may only use generic() or a byte mask");
  }
  lexer.expect(")");
  if (lexer.at("+") || lexer.at("-")) initial.value.value += parse_integer(lexer);
  return initial;
}

// Returns how many entries the outermost braces hold. An extent of 0 is open.
std::uint64_t parse_initializer(Lexer& lexer, Variable& variable,
                                std::span<const std::uint64_t> extents, std::uint64_t first) {
  if (extents.empty()) {
    variable.initial.push_back(parse_initial_value(lexer));
    variable.initial.back().element = first;
    return 1;
  }
  const Lexer::Nesting nesting(lexer);
  std::uint64_t stride = 1;
  for (const std::uint64_t extent : extents.subspan(1)) stride *= extent;
  lexer.expect("{");
  std::uint64_t count = 0;
  while (!lexer.accept("}")) {
    if (count != 0) lexer.expect(",");
    if (count == (extents[0] != 0 ? extents[0] : kMaxElements / stride)) {
      lexer.fail(fmt::format("too many initial values for '{}'", variable.name));
    }
    parse_initializer(lexer, variable, extents.subspan(1), first + count++ * stride);
  }
  return count;
}

std::vector<std::uint64_t> parse_extents(Lexer& lexer, const Variable& variable) {
  std::vector<std::uint64_t> extents;
  std::uint64_t elements = variable.vector_length;
  while (lexer.accept("[")) {
    const std::uint64_t extent = lexer.at("]") ? 0 : parse_integer(lexer);
    if (extent == 0 && !extents.empty()) lexer.fail("only an array's first size may be left open");
    if (extent > kMaxElements / elements)
      lexer.fail(fmt::format("'{}' is too large", variable.name));
    elements *= std::max<std::uint64_t>(extent, 1);
    extents.push_back(extent);
    lexer.expect("]");
  }
  if (!extents.empty() && !variable.space) lexer.fail("a register cannot be an array");
  if (variable.vector_length > 1) extents.push_back(variable.vector_length);
  return extents;
}

// The name and everything after it.
Variable parse_declarator(Lexer& lexer, Variable variable) {
  variable.line = lexer.peek().line;
  variable.name = lexer.expect(Token::Kind::kName, "a name");
  if (lexer.accept("<")) {
    if (variable.space) {
      throw UnsupportedError(lexer.file(), variable.line,
                             "gpusim models name<N> declarations only for registers");
    }
    variable.family_size = parse_count(lexer);
    lexer.expect(">");
  }
  std::vector<std::uint64_t> extents = parse_extents(lexer, variable);
  if (lexer.accept("=")) {
    if (variable.space != Space::kGlobal && variable.space != Space::kConstant) {
      lexer.fail("only .global and .const variables can be initialised");
    }
    if (!variable.type) {  // A sampler's settings.
      while (!lexer.at(";") && !lexer.at(Token::Kind::kEnd)) lexer.take();
    } else {
      const std::uint64_t count = parse_initializer(lexer, variable, extents, 0);
      if (!extents.empty() && extents[0] == 0) extents[0] = count;
    }
  }
  for (const std::uint64_t extent : extents) variable.elements *= extent;
  return variable;
}

void declare(const Lexer& lexer, LexicalScope& scope, Variable variable) {
  auto& index = variable.family_size != 0 ? scope.family_index : scope.variable_index;
  const auto entry = index.emplace(variable.name, scope.variables.size());
  if (entry.second || variable.name == "_") return scope.variables.push_back(std::move(variable));
  Variable& earlier = scope.variables[entry.first->second];
  if (!earlier.is_extern && !variable.is_extern) {
    throw InputError(
        lexer.file(), variable.line,
        fmt::format("'{}' is already declared on line {}", variable.name, earlier.line));
  }
  if (earlier.is_extern) earlier = std::move(variable);
}

}  // namespace

bool at_declaration(const Lexer& lexer) { return find_space(lexer) != kSpaces.end(); }

void parse_declarations(Lexer& lexer, LexicalScope& scope, bool is_extern) {
  Variable common = parse_qualifiers(lexer);
  common.is_extern = is_extern;
  do {
    declare(lexer, scope, parse_declarator(lexer, common));
  } while (lexer.accept(","));
  lexer.expect(";");
}

unsigned parse_parameters(Lexer& lexer, LexicalScope& scope) {
  lexer.expect("(");
  unsigned count = 0;
  for (; !lexer.accept(")"); ++count) {
    if (count != 0) lexer.expect(",");
    if (!lexer.at(".param") && !lexer.at(".reg")) lexer.fail_expecting(".param or .reg");
    declare(lexer, scope, parse_declarator(lexer, parse_qualifiers(lexer)));
  }
  return count;
}

bool skip_attribute(Lexer& lexer) {
  if (!lexer.accept(".attribute")) return false;
  lexer.expect("(");
  const bool managed = lexer.at(".managed");
  for (int depth = 1; depth != 0; lexer.take()) {
    if (lexer.at(Token::Kind::kEnd)) lexer.fail_expecting("')'");
    depth += lexer.at("(") ? 1 : lexer.at(")") ? -1 : 0;
  }
  return managed;
}

}  // namespace gpusim::ptx
