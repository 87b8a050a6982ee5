// The memory that an instruction works on, and the operands by which its lanes reach into it. The
// instruction's name decides the space, and the dice decide among that space's ways of addressing.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hwcheck/families/amd/wave.h"
#include "hwcheck/fuzz/mnemonic.h"
#include "ref/amd/transfer.h"

namespace gpusim::hwcheck::amdgcn {

/// What a load's or a store's name says.
model::Payload payload_of(const Mnemonic& op);
/// 2 for `ds_read2_b32` and its like.
unsigned addresses_of(const Mnemonic& op);

/// A copy adds its immediate to its LDS address too, so that is at most this.
inline constexpr unsigned kLdsLead = 64;

struct Access {
  enum Kind { kPlain, kTransposing, kAtomic, kCopy };

  Kind kind = kPlain;
  unsigned bytes = 4;
  Input input = kNoise;  ///< Of the memory.
  Output output = kIgnored;
};

/// One array of a window, and the lanes that reach it. Only a flat access has two.
struct Part {
  std::string_view array;
  bool is_lds = false;
  model::Reaches reaches;
};

class Window {
 public:
  virtual ~Window() = default;

  std::int64_t immediate() const { return addressing_.immediate; }
  /// Issues `op`. Any of the others may be empty.
  void issue(Wave& wave, const Mnemonic& op, const std::string& result, const std::string& data,
             std::string_view modifiers = "") const;
  /// Draws the addresses. Up to `sharers` lanes get the same.
  virtual void aim(Dice& dice, Case& drawn, unsigned sharers) const = 0;
  std::vector<Part> parts(State& state, model::Exec exec) const;

 protected:
  Window(Wave& wave, const Access& access);

  /// The array "memory", with room for all slots.
  Array memory() const;
  /// Makes it each lane's scratch.
  void use_scratch(Wave& wave);
  /// For each lane, where its slot starts after the lead.
  std::vector<unsigned> draw_slots(Dice& dice, unsigned sharers) const;
  /// A multiple of `step`, which is often zero.
  void draw_immediate(Dice& dice, std::int64_t low, std::int64_t high, unsigned step);
  bool is_gfx9() const { return addressing_.chip != Chip::kGfx1250; }

  Access access_;
  model::Addressing addressing_;
  Range vector_;   ///< The array "vector", as model::reach() takes it.
  Range scalars_;  ///< Likewise "scalars".
  std::string vector_text_, scalar_text_, modifiers_;
  unsigned lead_ = 0;  ///< Bytes before the first slot.
  unsigned slot_bytes_;
  unsigned slots_;
  model::Exec lds_lanes_ = 0;  ///< Those of a flat access that reach the array "lds" instead.

 private:
  void move_scratch(Wave& wave, bool fills) const;

  Range scratch_;
};

std::shared_ptr<const Window> open_window(Wave& wave, Dice& dice, const Mnemonic& op,
                                          const Access& access);
std::shared_ptr<const Window> open_buffer(Wave& wave, Dice& dice, const Access& access);

}  // namespace gpusim::hwcheck::amdgcn
