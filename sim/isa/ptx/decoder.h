// What a form's decode function works with: one instruction's modifiers and operands.
//
//   void decode_popc(Decoder& in) {
//     in.write(0, Type::kU32);  // becomes op.slots[0]
//     in.read(1, in.type());    // becomes op.slots[1]
//     in.emit(popc);
//   }
//
// Every binding appends to Op::slots and returns the index of the first slot it added. An operand
// that is missing, left over, or of the wrong kind or width throws InputError. So does one with a
// sign, a selector or a second part that nothing has asked about.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/core/machine/access.h"
#include "sim/core/machine/kernel.h"
#include "sim/isa/ptx/register_allocator.h"
#include "sim/isa/ptx/registers.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::ptx {

class FunctionScope;
struct Instruction;
struct Operand;
struct Variable;

/// ld, st and cvt accept a register that is wider than their type.
enum class Width : std::uint8_t { kExact, kAtLeast };

class Decoder {
 public:
  Decoder(FunctionScope& scope, const Instruction& instruction,
          std::span<const std::string_view> modifiers);

  // Modifiers, without their dots.

  std::span<const std::string_view> modifiers() const { return modifiers_; }
  bool has(std::string_view modifier) const;
  /// The value beside whichever of the listed modifiers is present, else `otherwise`.
  template <class T>
  T choose(std::initializer_list<std::pair<std::string_view, T>> choices, T otherwise = {}) const {
    for (const auto& choice : choices) {
      if (has(choice.first)) return choice.second;
    }
    return otherwise;
  }
  /// Type modifier number `position`, as written.
  Type type(unsigned position = 0) const;
  /// State space number `position`; generic if there is none.
  Space space(unsigned position = 0) const;
  /// 2, 4 or 8 for .v2, .v4 or .v8, else 1.
  unsigned vector_length() const;
  /// From .sem and .scope, with `implied` for the parts that are not written.
  Ordering ordering(Ordering implied) const;
  Target target() const;
  /// Rejects `feature`, which the operands ask for, unless the module's target has it.
  void require(const Targets& targets, std::string_view feature) const;

  // Questions about operand number `position`.

  unsigned operand_count() const;
  bool is_vector(unsigned position) const;     ///< {a, b}, or a vector register.
  unsigned length(unsigned position) const;    ///< Of a vector; 1 for anything else.
  bool is_pair(unsigned position) const;       ///< d|p
  bool is_immediate(unsigned position) const;  ///< An integer or float constant.
  bool is_predicate(unsigned position) const;
  /// The declared width of a register, or of a vector's first register; 0 for anything else.
  unsigned register_bits(unsigned position) const;
  /// For the video instructions: whether it is written -a, and the "b0" of a.b0.
  bool has_minus(unsigned position);
  std::string_view selector(unsigned position);

  // Bindings.

  /// A register, special register or immediate. Not a negated predicate.
  unsigned read(unsigned position, Type type, Width width = Width::kExact);
  /// A register or the sink `_`. Of a pair d|p, this is d.
  unsigned write(unsigned position, Type type, Width width = Width::kExact);
  /// The p of a pair d|p; a sink if the operand is no pair.
  unsigned write_paired_predicate(unsigned position);
  /// A predicate that may be written !p. Returns what to xor its mask with: nothing or all lanes.
  LaneMask read_negatable(unsigned position);
  /// One slot for each of `count` elements. A single element needs no braces.
  unsigned read_vector(unsigned position, unsigned count, Type type, Width width = Width::kExact);
  unsigned write_vector(unsigned position, unsigned count, Type type, Width width = Width::kExact);
  /// Registers that are read and then written, such as wgmma's accumulators.
  unsigned update_vector(unsigned position, unsigned count, Type type);
  /// A constant in place of an operand that was left out.
  unsigned read_constant(std::uint64_t value, Type type);
  /// The thread's carry flag, as a predicate that is both read and written.
  unsigned update_carry();
  /// Says of the slot just bound that it is no data; see RegisterUse::is_address.
  void mark_as_address();
  /// An integer constant that the decoder needs itself. Binds no slot.
  std::int64_t immediate(unsigned position);
  /// [base + offset], where base is a register, a variable or nothing. Use the space of the
  /// result: a variable has its own, also in a generic instruction.
  AddressOperand address(unsigned position, Space space);
  /// The {x, y, ...} of [map, {x, y, ...}], as s32. address() binds the map.
  unsigned read_coordinates(unsigned position, unsigned count);
  /// The trailing 64-bit cache policy that goes with .L2::cache_hint, if that is present.
  void skip_cache_policy();
  /// operand_count() without that policy.
  unsigned operands_before_cache_policy() const;

  /// Those of the row, for a decode function to refine by the operands.
  Traits& traits();

  // The result: exactly one of these ends a decode function.

  void emit(Handler handler);
  template <class Detail>
  void emit(Handler handler, const Detail& detail) {
    op_.set_detail(detail);
    emit(handler);
  }
  /// For hints, which change nothing that gpusim simulates.
  void emit_no_effect();
  /// Valid PTX that gpusim does not model: status 3, if it is ever executed.
  [[noreturn]] void emit_unsupported() const;
  /// Invalid PTX: throws InputError with the file and line.
  [[noreturn]] void reject(const std::string& cause) const;

  // For the instructions that deal in labels, functions and variables.

  FunctionScope& scope() const { return *scope_; }
  /// The operand's syntax. It counts as used.
  const Operand& operand(unsigned position);
  /// A register, an immediate, or a variable's address within its own space.
  AddressOperand value_or_address(unsigned position, Type type);
  unsigned bind_read(const Operand& operand, Type type, Width width = Width::kExact);
  unsigned bind_write(const Operand& operand, Type type, Width width = Width::kExact);

 private:
  static constexpr unsigned kMaxOperands = 32;
  /// What may stand around an operand, but only where the instruction gives it a meaning.
  enum Decoration : std::uint8_t {
    kMinus = 1,
    kNot = 2,
    kSelector = 4,
    kPair = 8,
    kCoordinates = 16
  };

  const Operand& peek(unsigned position) const;
  /// As operand(), and allows it the decoration.
  const Operand& decorated(unsigned position, Decoration decoration);
  unsigned decorations_of(const Operand& operand) const;
  void check_decorations(unsigned position) const;
  const Variable* declared_register(const Operand& operand) const;
  unsigned bind_special(const Operand& operand, Type type);
  AddressOperand bind_address(const Operand& operand, Space space);
  unsigned bind_register(const Operand& operand, Type type, Width width, Use use);
  unsigned bind_vector(unsigned position, unsigned count, Type type, Width width, Use use);

  FunctionScope* scope_;
  const Instruction* instruction_;
  std::span<const std::string_view> modifiers_;
  std::uint64_t used_operands_ = 0;
  std::array<std::uint8_t, kMaxOperands> allowed_decorations_{};
  Op op_;
};

}  // namespace gpusim::ptx
