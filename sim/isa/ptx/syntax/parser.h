// Modules, functions and their bodies.
#pragma once

#include "sim/isa/ptx/syntax/instruction.h"
#include "sim/isa/ptx/syntax/source_locations.h"

namespace gpusim::ptx {

class Parser {
 public:
  Parser(std::string_view text, const std::string& file);
  virtual ~Parser() = default;

  ModuleSyntax parse() &&;

 protected:
  void parse_top_level();
  /// Starts after the opening brace, and takes the closing one.
  virtual void parse_block(Function& function, std::uint32_t scope);
  /// One instruction, label, declaration, directive or inner block.
  virtual void parse_item(Function& function, std::uint32_t scope);
  void define(Function function);
  ModuleSyntax finish();

  Lexer lexer_;
  ModuleSyntax module_;
  OperandExtension extension_;

 private:
  struct Alias {
    Token name;
    std::string_view function;
  };

  void skip_cuobjdump_headings();
  void parse_header();
  bool parse_annotation();
  void skip_past(std::string_view symbol);
  void parse_alias();
  void resolve(const Alias& alias);
  void parse_function();
  Dim3 parse_dim3();
  bool parse_function_directive(Function& function);
  void parse_statement(Function& function, std::uint32_t scope);
  void parse_labelled(Function& function, std::uint32_t scope, const Token& label);

  SourceLocations locations_;
  std::vector<Alias> aliases_;
};

}  // namespace gpusim::ptx
