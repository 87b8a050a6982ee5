// Gives PTX's unlimited registers their slots.
//
// Compilers use most registers once, within one basic block. Those share a small pool of rows,
// which keeps a warp's registers in the host's cache; every other register has rows of its own.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim::ptx {

using RegisterId = RegisterNumber;

enum class Use : std::uint8_t { kRead, kWrite, kUpdate };

class RegisterAllocator {
 public:
  /// The owner of the registers that outlive calls: constants, special registers and the like.
  static constexpr std::uint32_t kNoFunction = ~std::uint32_t{0};

  /// `bits` is 1 for a predicate.
  RegisterId add(unsigned bits, std::uint32_t function = kNoFunction);
  RegisterId constant(std::uint64_t value, unsigned bits);
  /// Keeps a register out of the pool, because something uses it without note().
  void pin(RegisterId id) { registers_[id].pooled = false; }
  /// Must be called in the order of the code. A guarded write counts as kUpdate.
  void note(RegisterId id, Pc pc, std::uint32_t basic_block, Use use);

  /// Assigns the slots, and returns a new warp's register file.
  std::vector<std::uint32_t> allocate();
  unsigned count() const { return registers_.size(); }
  Slot slot(RegisterId id) const { return registers_[id].slot; }

  /// What a recursive call has to save.
  struct Footprint {
    std::vector<Slot> rows;
    std::vector<Slot> predicates;
  };
  const Footprint& footprint(std::uint32_t function) { return footprints_[function]; }

 private:
  struct Register {
    unsigned bits = 0;
    std::uint32_t function = kNoFunction;
    bool pooled = false;
    bool seen = false;
    std::uint32_t basic_block = 0;
    Pc first = 0;
    Pc last = 0;
    Slot slot = 0;
  };

  Slot grow(const Register& owner);
  void allocate_pooled();

  std::vector<Register> registers_;
  std::map<std::pair<unsigned, std::uint64_t>, RegisterId> constants_;
  std::map<std::uint32_t, Footprint> footprints_;
  Slot end_ = 0;
};

}  // namespace gpusim::ptx
