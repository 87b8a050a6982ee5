// Where a kernel's parameters go, and what its registers hold. The def-use graph ignores the order
// of execution, so this is good for guesses only.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "sim/core/machine/def_use.h"
#include "sim/isa/ptx/program.h"
#include "sim/tools/init_trace/mnemonic.h"

namespace gpusim::init_trace {

/// Some bytes of a parameter of the kernel.
struct Origin {
  unsigned parameter = 0;
  std::uint64_t offset = 0;
  bool by_address = false;  ///< The address of those bytes, rather than their value.

  friend bool operator<(const Origin& a, const Origin& b) {
    return std::tie(a.parameter, a.offset, a.by_address) <
           std::tie(b.parameter, b.offset, b.by_address);
  }
};

/// An instruction of the kernel, or of a function that it calls.
struct Step {
  const ptx::Function& function;
  const ptx::Instruction& instruction;
  Mnemonic mnemonic;
  Pc pc;

  /// A sink if there are too few.
  const ptx::Operand& operand(std::size_t index) const;
};

class Flow {
 public:
  explicit Flow(const ptx::Program& program);

  const std::vector<Step>& steps() const { return steps_; }
  /// What the operand is, or differs from by an offset. For an address: what its base is.
  std::set<Origin> origins(const Step& step, const ptx::Operand& operand) const;
  /// The type that arithmetic gives to the operand, or to the parts that it is split into.
  std::optional<DType> type(const Step& step, const ptx::Operand& operand) const;
  std::optional<std::uint64_t> constant(const Step& step, const ptx::Operand& operand) const;
  /// How many warps the guard lets through, if it compares with whole warps of threads; else 1.
  unsigned issuing_warps(const Step& step) const;
  /// What an ld.param of the kernel's parameters reads, by the index of the element it gives.
  std::set<Origin> loaded(const Step& step, std::size_t element) const;

 private:
  struct Facts {
    std::set<Origin> origins;
    std::optional<DType> type;
    std::optional<std::uint64_t> constant;
    unsigned warps = 0;  // Of a predicate that picks the first few.
  };
  using Name = std::optional<RegisterNumber>;

  const ptx::Function* callee(const Step& step) const;
  Name name_of(const ptx::Variable* variable, std::string_view name) const;
  Name name_of(const Step& step, const ptx::Operand& operand) const;
  const Facts& facts(const Step& step, const ptx::Operand& operand) const;
  void note_arithmetic(const Step& step);
  void note_guard(const Step& step);
  void follow(const Step& step);
  void follow_call(const Step& step);
  void add_origins(Name name, const std::set<Origin>& origins);
  void add_type(const Step& step, const ptx::Operand& operand, std::optional<DType> type);

  const ptx::Program& program_;
  DefUse graph_;
  std::vector<Step> steps_;
  std::map<Name, Facts> facts_;
};

}  // namespace gpusim::init_trace
