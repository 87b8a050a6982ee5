// A PTX kernel with the functions that it calls, and the tables that their operations refer to.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "sim/core/machine/kernel.h"
#include "sim/core/machine/warp.h"
#include "sim/isa/ptx/register_allocator.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {

/// Where an argument, parameter or result lives.
struct CallValue {
  std::uint32_t bytes = 0;  ///< 0 for a predicate.
  bool in_frame = false;
  /// An offset in the function's frame. For a register: its slot, or at a call site its index in
  /// Op::slots.
  std::uint32_t position = 0;
  RegisterNumber number = 0;  ///< Of a register.
};

struct Signature {
  std::vector<CallValue> results;
  std::vector<CallValue> parameters;
};

/// Every function has registers of its own, and a frame in local memory for its variables.
struct Routine {
  std::string_view name;
  std::uint32_t function = 0;  ///< Its number in the module.
  bool has_body = false;
  Pc entry = 0;
  Signature signature;
  std::uint32_t frame_bytes = 0;
  std::uint32_t frame_alignment = 1;
  Slot frame_pointer = 0;
  Slot entered = 0;  ///< A predicate: the lanes that are inside it.
  RegisterAllocator::Footprint registers;
};

struct CallSite {
  Signature values;
  Slot frame_pointer = 0;  ///< The caller's.
};

struct Program : Kernel {
  const ModuleSyntax* syntax = nullptr;
  /// The number of each register, by its declaration, name and vector component. A variable in
  /// memory has one too, which stands for its address.
  std::map<std::tuple<const Variable*, std::string_view, unsigned>, RegisterNumber> numbers;
  std::map<std::uint64_t, Routine> routines;  ///< By function address.
  std::vector<CallSite> call_sites;
  std::vector<std::vector<Pc>> branch_tables;
  std::vector<std::string> unmodelled;  ///< What the operations that stop with status 3 name.
  std::uint64_t grid_workspace = 0;
  Slot stack_pointer = 0;  ///< The stack grows upwards.
};

inline const Program& program_of(const Warp& warp) {
  return static_cast<const Program&>(warp.kernel());
}

}  // namespace gpusim::ptx
