// Gives PTX's unlimited registers their slots.
//
// Compilers use most registers briefly. Those share a small pool of rows, which keeps a warp's
// registers in the host's cache; one that may be read before it is written has rows of its own.
// They lie in the order of their lives, so that a new block restores one short stretch:
//
//   predicates: fixed, written first, fresh | rows: fresh, written first, pooled, fixed
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim::ptx {

using RegisterId = RegisterNumber;

enum class Use : std::uint8_t { kRead, kWrite, kUpdate };

/// What a register needs when a warp goes on to its next block.
enum class Life : std::uint8_t {
  kFresh,         ///< Its initial value, since that may be read.
  kWrittenFirst,  ///< Nothing: every read comes after a write.
  kFixed,         ///< To be left alone. It does not change while a block runs.
};

class RegisterAllocator {
 public:
  /// The owner of the registers that outlive calls: constants, special registers and the like.
  static constexpr std::uint32_t kNoFunction = ~std::uint32_t{0};

  /// `bits` is 1 for a predicate.
  RegisterId add(unsigned bits, std::uint32_t function = kNoFunction, Life life = Life::kFresh);
  RegisterId constant(std::uint64_t value, unsigned bits);
  /// Keeps a register out of the pool, because something uses it without note().
  void pin(RegisterId id) {
    registers_[id].pooled = false;
    registers_[id].pinned = true;
  }
  bool is_pinned(RegisterId id) const { return registers_[id].pinned; }
  Life life(RegisterId id) const { return registers_[owner_of(id)].life; }
  void set_life(RegisterId id, Life life);
  /// Lets other registers have its rows, outside a stretch of code that holds its uses, `first` and
  /// `last`. Must come after the last note().
  void pool(RegisterId id, Pc first, Pc last);
  /// Gives `copy` the rows of `original`. Must come after the last note().
  void share(RegisterId copy, RegisterId original);
  /// The register whose rows `id` has: itself, unless it shares them.
  RegisterId owner_of(RegisterId id) const;
  unsigned rows(RegisterId id) const;
  /// Must be called in the order of the code. A guarded write counts as kUpdate.
  void note(RegisterId id, Pc pc, std::uint32_t basic_block, Use use);

  /// Assigns the slots, and describes the register file in `kernel`.
  void allocate(Kernel& kernel);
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
    Life life = Life::kFresh;
    RegisterId owner = 0;
    bool pooled = false;
    bool pinned = false;
    bool seen = false;
    std::uint32_t basic_block = 0;
    Pc first = 0;
    Pc last = 0;
    Slot slot = 0;
  };

  Slot grow(const Register& owner);
  void allocate_own(bool predicates, Life life);
  void allocate_pooled();
  std::vector<std::uint32_t> initial_file(Slot first_row) const;

  std::vector<Register> registers_;
  std::map<std::pair<unsigned, std::uint64_t>, RegisterId> constants_;
  std::map<std::uint32_t, Footprint> footprints_;
  Slot end_ = 0;
};

}  // namespace gpusim::ptx
