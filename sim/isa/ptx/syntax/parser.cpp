#include "sim/isa/ptx/syntax/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpusim/error.h"
#include "sim/isa/ptx/syntax/declaration.h"
#include "sim/isa/ptx/syntax/expression.h"

namespace gpusim::ptx {
namespace {

/// Whether the next token starts one of the lines that cuobjdump puts around a module.
bool is_cuobjdump_heading(const Lexer& lexer) {
  constexpr std::array<std::string_view, 12> kStarts{
      "Fatbin ",        "====",        "arch = ",         "code version = ",
      "host = ",        "producer = ", "compile_size = ", "identifier = ",
      "ptxasOptions =", "compressed",  "has debug info",  "member "};
  if (lexer.peek().text.starts_with('.')) return false;  // A line may have many declarations.
  const std::string line = std::string(lexer.peek().text).append(lexer.rest_of_line());
  return line.find(';') == std::string::npos &&
         std::any_of(kStarts.begin(), kStarts.end(),
                     [&](std::string_view start) { return line.starts_with(start); });
}

}  // namespace

Parser::Parser(std::string_view text, const std::string& file) : lexer_(text, file) {
  module_.globals.variable_index[kReservedShared] = module_.globals.variables.size();
  module_.globals.variables.push_back({.name = kReservedShared,
                                       .space = Space::kShared,
                                       .type = Type::kB8,
                                       .elements = kReservedSharedBytes});
}

ModuleSyntax Parser::parse() && {
  skip_cuobjdump_headings();
  parse_header();
  for (skip_cuobjdump_headings(); !lexer_.at(Token::Kind::kEnd); skip_cuobjdump_headings()) {
    parse_top_level();
  }
  return finish();
}

ModuleSyntax Parser::finish() {
  for (const Alias& alias : aliases_) resolve(alias);
  module_.locations = std::move(locations_).resolve();
  return std::move(module_);
}

void Parser::skip_cuobjdump_headings() {
  while (is_cuobjdump_heading(lexer_)) lexer_.skip_line();
}

void Parser::parse_header() {
  if (lexer_.at(Token::Kind::kEnd)) lexer_.fail("the file holds no PTX");
  if (!lexer_.accept(".version")) lexer_.fail_expecting(".version, with which PTX starts");
  lexer_.expect(Token::Kind::kNumber, "a version such as 8.0");
  module_.target_line = lexer_.peek().line;
  if (!lexer_.accept(".target")) lexer_.fail_expecting(".target");
  const std::optional<Target> target = parse_target_name(lexer_.peek().text);
  if (!target) lexer_.fail_expecting("a target such as sm_80");
  module_.target = *target;
  lexer_.take();
  while (lexer_.accept(",")) lexer_.expect(Token::Kind::kName, "a target option");
  const int line = lexer_.peek().line;
  if (!lexer_.accept(".address_size")) return;
  const std::uint32_t bits = parse_count(lexer_);
  if (bits == 32)
    throw UnsupportedError(lexer_.file(), line, "gpusim does not model .address_size 32");
  if (bits != 64) throw InputError(lexer_.file(), line, ".address_size must be 32 or 64");
}

void Parser::parse_top_level() {
  if (parse_annotation()) return;
  if (lexer_.at(".version")) lexer_.fail("a second module starts here; keep one in each file");
  if (lexer_.accept(".alias")) return parse_alias();
  const bool is_extern = lexer_.accept(".extern");
  while (lexer_.accept(".visible") || lexer_.accept(".weak") || lexer_.accept(".common")) {
  }
  if (lexer_.at(".entry") || lexer_.at(".func")) return parse_function();
  if (!at_declaration(lexer_)) lexer_.fail_expecting("a kernel, a function or a variable");
  if (lexer_.at(".reg") || lexer_.at(".local") || lexer_.at(".param")) {
    lexer_.fail(fmt::format("{} can only be declared in a function", lexer_.peek().text));
  }
  parse_declarations(lexer_, module_.globals, is_extern);
}

// Directives that have no bearing on what the code does.
bool Parser::parse_annotation() {
  if (lexer_.accept(".loc")) {
    locations_.parse_loc(lexer_);
  } else if (lexer_.accept(".file")) {
    locations_.parse_file(lexer_);
  } else if (lexer_.accept(".pragma")) {
    skip_past(";");
  } else if (lexer_.accept(".section")) {
    skip_past("}");
  } else {
    return false;
  }
  return true;
}

void Parser::skip_past(std::string_view symbol) {
  while (!lexer_.at(symbol) && !lexer_.at(Token::Kind::kEnd)) lexer_.take();
  lexer_.expect(symbol);
}

void Parser::parse_alias() {
  const Token name = lexer_.peek();
  lexer_.expect(Token::Kind::kName, "a function");
  lexer_.expect(",");
  if (!module_.function_index.contains(lexer_.peek().text)) {
    lexer_.fail_expecting("a declared function");
  }
  aliases_.push_back({name, lexer_.take().text});
  lexer_.expect(";");
}

void Parser::resolve(const Alias& alias) {
  auto& index = module_.function_index;
  const auto declared = index.find(alias.name.text);
  if (declared != index.end() && module_.functions[declared->second].has_body &&
      module_.functions[declared->second].name == alias.name.text) {
    throw InputError(lexer_.file(), alias.name.line,
                     fmt::format("'{}' has a body, so it cannot be an alias", alias.name.text));
  }
  index[alias.name.text] = index.at(alias.function);
}

void Parser::parse_function() {
  Function function{.line = lexer_.peek().line, .is_kernel = lexer_.take().text == ".entry"};
  function.scopes.emplace_back();
  skip_attribute(lexer_);
  if (!function.is_kernel && lexer_.at("(")) {
    function.results = parse_parameters(lexer_, function.scopes[0]);
  }
  function.name = lexer_.expect(Token::Kind::kName, "a name");
  if (lexer_.at("(")) function.parameters = parse_parameters(lexer_, function.scopes[0]);
  while (parse_function_directive(function)) {
  }
  if (!lexer_.accept(";")) {
    lexer_.expect("{");
    locations_.start_function();
    function.has_body = true;
    parse_block(function, 0);
  }
  define(std::move(function));
}

Dim3 Parser::parse_dim3() {
  Dim3 extent{.x = parse_count(lexer_)};
  if (lexer_.accept(",")) extent.y = parse_count(lexer_);
  if (lexer_.accept(",")) extent.z = parse_count(lexer_);
  return extent;
}

bool Parser::parse_function_directive(Function& function) {
  if (lexer_.accept(".reqntid")) {
    function.required_block = parse_dim3();
  } else if (lexer_.accept(".maxntid")) {
    function.max_block = parse_dim3();
  } else if (lexer_.accept(".reqnctapercluster")) {
    function.required_cluster = parse_dim3();
  } else if (lexer_.accept(".maxclusterrank")) {
    function.max_cluster_blocks = parse_count(lexer_);
  } else if (lexer_.accept(".explicitcluster")) {
    function.explicit_cluster = true;
  } else if (lexer_.accept(".blocksareclusters")) {
    function.blocks_are_clusters = true;
  } else if (lexer_.accept(".maxnreg")) {
    function.max_registers = parse_count(lexer_);
  } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm") ||
             lexer_.accept(".abi_preserve") || lexer_.accept(".abi_preserve_control")) {
    parse_count(lexer_);
  } else {
    return lexer_.accept(".noreturn") || parse_annotation();
  }
  return true;
}

void Parser::define(Function function) {
  const auto entry = module_.function_index.emplace(function.name, module_.functions.size());
  if (entry.second) return module_.functions.push_back(std::move(function));
  Function& earlier = module_.functions[entry.first->second];
  if (earlier.has_body && function.has_body) {
    throw InputError(
        lexer_.file(), function.line,
        fmt::format("'{}' is already defined on line {}", function.name, earlier.line));
  }
  if (function.has_body) earlier = std::move(function);
}

void Parser::parse_block(Function& function, std::uint32_t scope) {
  const Lexer::Nesting nesting(lexer_);
  while (!lexer_.at("}")) parse_item(function, scope);
  function.last_line = lexer_.take().line;
}

void Parser::parse_item(Function& function, std::uint32_t scope) {
  if (lexer_.accept("{")) {
    function.scopes.push_back({.parent = scope});
    parse_block(function, function.scopes.size() - 1);
  } else if (const bool is_extern = lexer_.accept(".extern"); is_extern || at_declaration(lexer_)) {
    parse_declarations(lexer_, function.scopes[scope], is_extern);
  } else if (!lexer_.accept(";") && !parse_annotation()) {
    parse_statement(function, scope);
  }
}

void Parser::parse_statement(Function& function, std::uint32_t scope) {
  if (!lexer_.at(Token::Kind::kName) && !lexer_.at("@")) {
    lexer_.fail_expecting("an instruction or '}'");
  }
  const Token first = lexer_.take();
  if (first.text != "@" && lexer_.accept(":")) return parse_labelled(function, scope, first);
  Instruction& instruction =
      function.instructions.emplace_back(parse_instruction(lexer_, first, extension_));
  instruction.scope = scope;
  instruction.location = locations_.current();
}

void Parser::parse_labelled(Function& function, std::uint32_t scope, const Token& label) {
  LexicalScope& names = function.scopes[scope];
  if (lexer_.accept(".branchtargets")) {
    do {
      const std::string_view target = lexer_.expect(Token::Kind::kName, "a label");
      names.branch_targets[label.text].push_back(target);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  } else if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
    skip_past(";");  // An indirect call is checked against the function that it reaches.
  } else if (!names.labels.emplace(label.text, function.instructions.size()).second) {
    throw InputError(lexer_.file(), label.line,
                     fmt::format("label '{}' is already defined", label.text));
  }
}

ModuleSyntax parse_module(std::string_view text, const std::string& file) {
  if (text.starts_with("\177ELF") || text.starts_with("\x50\xED\x55\xBA")) {
    throw InputError(file, 0,
                     "this is a binary, not PTX; `nvcc -ptx` or `cuobjdump -ptx` gives that");
  }
  return Parser(text, file).parse();
}

}  // namespace gpusim::ptx
