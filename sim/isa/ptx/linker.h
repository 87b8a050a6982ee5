// Builds one kernel's Program. This holds what its functions share; FunctionScope decodes each.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/isa/ptx/dataflow.h"
#include "sim/isa/ptx/form.h"
#include "sim/isa/ptx/module_image.h"
#include "sim/isa/ptx/open_use.h"
#include "sim/isa/ptx/program.h"
#include "sim/isa/ptx/register_allocator.h"
#include "sim/isa/ptx/special_registers.h"

namespace gpusim::ptx {

/// A variable's address within its own space: a 64-bit register plus a constant.
struct VariableAddress {
  RegisterId base = 0;
  std::uint64_t offset = 0;
  Space space = Space::kGlobal;
};

class Linker {
 public:
  /// Throws InputError if the code of the kernel, or of anything it calls, is malformed.
  /// With `open_uses`, undeclared registers are noted there, and the program must not be run.
  static std::unique_ptr<Program> link(const ModuleImage& image, std::uint32_t kernel, Target arch,
                                       std::vector<OpenUse>* open_uses = nullptr);

  const ModuleImage& image() const { return image_; }
  std::vector<OpenUse>* open_uses() const { return open_uses_; }
  Program& program() { return *program_; }
  RegisterAllocator& registers() { return registers_; }
  /// What the module was written for. It decides which instructions are legal.
  Target target() const;
  const FormMatch& match(std::string_view mnemonic);

  RegisterId special(const SpecialRegister& special, unsigned axis);
  RegisterId sink(unsigned bits) const { return bits == 1 ? predicate_sink_ : sink_; }
  RegisterId carry() const { return carry_; }
  /// For anything but a register or a variable in a frame. Nothing if the module does not define
  /// it.
  std::optional<VariableAddress> address_of(const Variable& variable);

  /// Appends to the slots of the operation that is being decoded, and returns the index there.
  unsigned bind(RegisterId id, RegisterUse use);
  /// Says that the slot just bound is the base of an address in `space`.
  void mark_address(Space space);
  /// Says that the slot just bound stands for the address of `variable`, which lies at `place`.
  void mark_symbol(const Variable& variable, const VariableAddress& place);
  /// Says that the next operation forms the address of `size` bytes at `place`, within `depot`.
  void mark_array_start(const Variable& depot, const VariableAddress& place, std::uint32_t size);
  RegisterNumber number_of(const Variable& variable);
  /// Ends an operation. Until the link ends, `guard` and the slots are register numbers.
  void append(const Op& op, RegisterId guard, Traits traits, const Origin& origin);

 private:
  Linker(const ModuleImage& image, Target arch);

  void describe_kernel(const Function& kernel);
  void place_parameters(const Function& kernel);
  void place_shared(const std::vector<const Variable*>& variables);
  AddressOrigin add_array(const Variable& variable, const VariableAddress& place,
                          std::uint32_t size);
  void place_dynamic_shared(const std::vector<const Variable*>& variables);
  void describe_registers();
  void allocate_registers(const Routine& kernel);
  void resolve_slots();
  void set_warp_start(const Routine& kernel);

  const ModuleImage& image_;
  std::vector<OpenUse>* open_uses_ = nullptr;
  std::unique_ptr<Program> program_;
  RegisterAllocator registers_;
  RegisterId sink_;
  RegisterId predicate_sink_;
  RegisterId carry_;
  RegisterId stack_pointer_;
  std::map<std::pair<const SpecialRegister*, unsigned>, RegisterId> specials_;
  std::unordered_map<const Variable*, std::uint32_t> offsets_;  // Parameters and shared variables.
  std::unordered_map<const Variable*, std::int32_t>
      shared_numbers_;  // In Kernel::shared_variables.
  std::unordered_map<std::string_view, FormMatch> matches_;
  std::map<std::pair<const Variable*, std::uint64_t>, AddressOrigin> depot_arrays_;  // By offset.
  AddressOperands address_operands_;
  std::uint32_t first_use_ = 0;  // Of the operation that is being decoded.
};

}  // namespace gpusim::ptx
