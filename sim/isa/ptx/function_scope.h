// Decodes one function: resolves its names, and lays out its frame.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/isa/ptx/linker.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {

/// Thrown while decoding an instruction that gpusim does not model. It stops the run only if the
/// instruction is executed.
struct Unmodelled {
  std::string what;
};

class FunctionScope {
 public:
  FunctionScope(Linker& linker, std::uint32_t function);

  /// Appends the function's operations to the program.
  Routine decode();

  // For the instruction that is being decoded.

  Linker& linker() const { return linker_; }
  const Function& function() const { return function_; }
  std::uint32_t function_index() const { return index_; }
  Traits& traits() { return traits_; }
  RegisterId frame_pointer() const { return frame_pointer_; }

  const Variable* variable(std::string_view name) const;
  /// One register of a declaration; `component` counts within a vector register.
  RegisterId register_of(const Variable& variable, std::string_view name, unsigned component);
  VariableAddress address_of(const Variable& variable);
  std::optional<std::uint32_t> frame_offset(const Variable& variable) const;
  std::optional<std::uint32_t> function_named(std::string_view name) const;

  /// Each also notes the edges of the flow graph, and rejects a name that is not defined.
  Pc branch_to(std::string_view label);
  std::vector<Pc> branch_table(std::string_view name);
  /// No lane that executes this instruction goes on to the next.
  void leaves();

  /// False unless the linker collects open uses, and this is one.
  bool note_open(OpenUse use);
  /// Says that the instruction would take a predicate in the place of `name`, too.
  void allow_predicate(std::string_view name) { may_be_predicate_ = name; }

  unsigned bind(RegisterId id, Use use, unsigned bits);
  void append(const Op& op);
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  void lay_out_frame(Routine& routine);
  Signature signature();
  void decode_instruction(const Instruction& instruction);
  RegisterId bind_guard();
  Origin origin() const;
  void rank_operations() const;

  Linker& linker_;
  std::uint32_t index_;
  const Function& function_;
  Pc entry_;
  RegisterId frame_pointer_;
  std::unordered_map<const Variable*, std::uint32_t> frame_offsets_;

  struct BasicBlock {
    std::uint32_t first = 0;  // An instruction number, as are the targets.
    std::vector<std::uint32_t> targets;
    bool falls_through = true;
  };
  std::vector<BasicBlock> blocks_;
  std::string_view may_be_predicate_;
  bool block_ended_ = true;
  const Instruction* instruction_ = nullptr;
  Traits traits_;
};

}  // namespace gpusim::ptx
