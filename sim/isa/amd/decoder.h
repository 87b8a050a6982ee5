// What a form's `decode` function works with. It binds operands, which also tells the checks what
// the instruction reads and writes, and then emits one operation:
//
//   void decode_not(Decoder& in) {
//     const Slot to = in.write_vector(0), from = in.read_vector(1);
//     in.emit_masked(complement, std::array{to, from});
//   }
//
// An operand or a modifier that nothing has asked about makes the instruction unsupported.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/amd/operand.h"
#include "sim/isa/amd/program.h"

namespace gpusim::amd {

class Decoder {
 public:
  enum class Use : std::uint8_t { kRead, kWrite, kUpdate, kAddress };

  /// `index` is the instruction's in the module.
  Decoder(Program& program, std::size_t index);

  Target target() const { return program_.target; }
  bool is_gfx9() const { return target() != kGfx1250; }
  unsigned width() const { return program_.width(); }
  unsigned mask_dwords() const { return width() / 32; }
  const Instruction& instruction() const { return instruction_; }
  const std::string& name() const { return name_; }  ///< See plain_name().
  const Program& program() const { return program_; }
  std::size_t index() const { return index_; }

  // Operands.

  unsigned operand_count() const { return instruction_.operands.size(); }
  /// Binds nothing.
  Operand operand(unsigned index);
  std::string_view operand_text(unsigned index);
  /// Binds registers, and returns the first one's slot. `bits` of each matter to the instruction.
  Slot bind(const Operand& operand, Use use, unsigned bits = 32);
  /// For registers that the instruction does not name, such as M0.
  Slot bind_scalar(Slot slot, unsigned dwords, Use use);

  /// Each insists on that many registers, and on no modifier. A scalar that is read may be a
  /// constant, and any scalar may be `null`.
  Slot vector(unsigned index, unsigned dwords, Use use, unsigned bits = 32);
  Slot read_vector(unsigned index, unsigned dwords = 1) {
    return vector(index, dwords, Use::kRead);
  }
  Slot write_vector(unsigned index, unsigned dwords = 1) {
    return vector(index, dwords, Use::kWrite);
  }
  Slot read_scalar(unsigned index, unsigned dwords = 1);
  Slot write_scalar(unsigned index, unsigned dwords = 1, Use use = Use::kWrite);
  std::int64_t immediate(unsigned index);
  Pc label(unsigned index);

  /// Two words, and two rows, with the low and then the high half.
  Slot scalar_constant(std::uint64_t bits);
  Slot row_constant(std::uint64_t bits);

  // Modifiers.

  bool has(std::string_view flag);
  /// What follows "name:".
  std::optional<std::string_view> modifier(std::string_view name);
  std::int64_t number(std::string_view name, std::int64_t otherwise = 0);
  /// "op_sel:[1,0,1]" as 0b101.
  unsigned bit_list(std::string_view name, unsigned otherwise = 0);
  std::int64_t evaluate(std::string_view expression) const;
  /// For an instruction whose arguments change nothing.
  void ignore_arguments();

  // The result.

  Traits& traits() { return traits_; }
  /// Those bound so far, for a decode function to refine.
  std::span<RegisterUse> uses();
  /// The index among uses() of a slot that has been bound in the way `how`.
  unsigned use_of(Slot slot, bool RegisterUse::*how);
  /// Without this, EXEC masks an instruction that names a vector register.
  void ignore_exec() { ignores_exec_ = true; }
  /// The handler always runs, and reads EXEC itself.
  void emit(Handler handler) { op_.execute = handler; }
  template <class Detail>
  void emit(Handler handler, const Detail& detail) {
    emit(handler);
    op_.set_detail(detail);
  }
  /// The handler gets the lanes of EXEC, and does not run if there are none.
  template <class Detail>
  void emit_masked(Handler handler, const Detail& detail) {
    emit(handler, detail);
    op_.guard = kExec;
  }
  void emit_no_effect();
  /// For a detail that is too large for an Op: the copy lasts as long as the kernel.
  template <class T>
  const T* keep(T value) {
    return static_cast<const T*>(
        program_.kept.emplace_back(std::make_shared<const T>(std::move(value))).get());
  }
  void note_indirect_jump() { traits_.is_opaque = program_.kernel.has_indirect_jumps = true; }
  void note_jump(Pc target) { program_.kernel.jumps.push_back({program_.pcs[index_], target}); }
  /// Returns what s_getpc gives here, from which later relocations count.
  std::uint64_t note_getpc() {
    return program_.latest_getpc = program_.image.code_address(index_ + 1);
  }

  /// The instruction is malformed.
  [[noreturn]] void reject(const std::string& why) const;
  /// It stops the run, if it is executed.
  [[noreturn]] static void unsupported(const std::string& what);

  // For decode_kernel().

  /// Makes reads of `overwritten` go to Program::spare_rows().
  void read_spare_for(const Operand& overwritten) { spared_ = overwritten; }
  /// Appends the operation to the kernel.
  void decode();

 private:
  void decode_form();
  Operand plain_operand(unsigned index);
  Slot slot_to_read(const Operand& operand) const;
  void require(unsigned index, const Operand& found, Operand::Kind kind, unsigned dwords) const;

  Program& program_;
  std::size_t index_;
  const Instruction& instruction_;
  std::string name_;
  std::vector<bool> operands_seen_;
  std::vector<bool> modifiers_seen_;
  std::optional<Operand> spared_;
  std::size_t first_use_ = 0;
  bool ignores_exec_ = false;
  Op op_;
  Traits traits_;
};

}  // namespace gpusim::amd
