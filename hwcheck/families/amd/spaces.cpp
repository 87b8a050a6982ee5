// The windows into LDS, scratch and global memory, and the flat one into all three.
#include <bit>

#include "hwcheck/families/amd/window.h"
#include "sim/core/base/bytes.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

using model::Mode;

/// Gives each lane the 64 bits of `value(slot)`.
template <class Value>
void set_vector(Case& drawn, const std::vector<unsigned>& slots, Value value) {
  const ref::Place vector{drawn["vector"]};
  for (unsigned lane = 0; lane < slots.size(); ++lane) {
    vector.set(ref::kB64, lane, value(std::int64_t{slots[lane]}));
  }
}

/// Of global and scratch instructions.
std::int64_t most_immediate(const Wave& wave) { return wave.is_gfx9() ? 0xFFF : 0x7FFFFF; }

class LdsWindow : public Window {
 public:
  LdsWindow(Wave& wave, Dice& dice, const Mnemonic& op, const Access& access)
      : Window(wave, access) {
    slot_bytes_ = std::bit_ceil(slot_bytes_);
    if (addresses_of(op) == 2) {
      choose_pair(dice, op.has_any({"stride64", "read2st64", "write2st64", "wrxchg2st64"}));
    } else {
      draw_immediate(dice, 0, 0xFFFF, 1);
      lowest_ = immediate();
    }
    Array array = memory();
    if (distance_ != 0) array.count = 2 * round_up(4 * array.count, distance_) / 4;
    wave.lds(array);
  }

  /// The first addresses of pairs fill every other stretch of the memory, and the second the rest.
  void aim(Dice& dice, Case& drawn, unsigned sharers) const override {
    set_vector(drawn, draw_slots(dice, sharers), [&](std::int64_t slot) {
      return (distance_ == 0 ? slot : slot + slot / distance_ * distance_) - lowest_;
    });
  }

 private:
  void choose_pair(Dice& dice, bool by_64) {
    const unsigned unit = access_.bytes * (by_64 ? 64 : 1);
    const std::int64_t gap = dice.between(1, by_64 ? 2 : 40);
    const std::int64_t low = dice.between(0, 255 - gap);
    const bool descends = dice.one_in(3);
    addressing_.mode = by_64 ? Mode::kLdsPair64 : Mode::kLdsPair;
    addressing_.immediate = descends ? low + gap : low;
    addressing_.second_immediate = descends ? low : low + gap;
    modifiers_ = fmt::format(" offset0:{} offset1:{}", immediate(), addressing_.second_immediate);
    lowest_ = low * unit;
    distance_ = gap * unit;
  }

  std::int64_t lowest_ = 0;    ///< What the instruction adds, in bytes.
  std::int64_t distance_ = 0;  ///< Between a pair's addresses.
};

/// The `addtid` forms, whose lanes have consecutive dwords.
class ByLaneWindow : public Window {
 public:
  ByLaneWindow(Wave& wave, Dice& dice, bool is_lds, const Access& access) : Window(wave, access) {
    addressing_.mode = is_lds ? Mode::kLdsByLane : Mode::kScalarByLane;
    vector_text_ = "";
    draw_immediate(dice, 0, 256, 4);
    lead_ = immediate();
    if (is_lds) {
      wave.lds(memory());
      wave.emit("s_mov_b32 m0, {}", scalars_[4].name());
    } else {
      addressing_.origin = kOrigin;
      scalar_text_ = slice(scalars_, 0, 2).name();
      wave.relocate(scalars_, wave.global(memory()));
    }
  }

  void aim(Dice& dice, Case& drawn, unsigned /*sharers*/) const override {
    const std::uint64_t start = 4 * dice.between(0, slots_ - lanes_of(addressing_.chip));
    model::kScalarOffset.set({drawn["scalars"]}, start);
    model::kScalarAddress.set({drawn["scalars"]}, kOrigin + start);
  }
};

class ScratchWindow : public Window {
 public:
  ScratchWindow(Wave& wave, Dice& dice, const Access& access) : Window(wave, access) {
    addressing_.mode = Mode::kScratch;
    addressing_.has_vector_offset = !dice.one_in(4);
    if (!addressing_.has_vector_offset) vector_text_ = "off";
    const bool has_scalar = dice.one_in(2);
    // The scalar and the immediate add up to the lead.
    lead_ = dice.pick({0U, 16U});
    scalar_ = has_scalar ? 4 * dice.between(0, 64) : 0;
    scalar_text_ = has_scalar ? scalars_[4].name() : "off";
    addressing_.immediate = lead_ - scalar_;
    addressing_.scales_offset = !is_gfx9() && addressing_.has_vector_offset && dice.one_in(2);
    modifiers_ =
        fmt::format(" offset:{}{}", immediate(), addressing_.scales_offset ? " scale_offset" : "");
    use_scratch(wave);
  }

  void aim(Dice& dice, Case& drawn, unsigned sharers) const override {
    model::kScalarOffset.set({drawn["scalars"]}, scalar_);
    const unsigned scale = addressing_.scales_offset ? access_.bytes : 1;
    set_vector(drawn, draw_slots(dice, sharers), [&](std::int64_t slot) { return slot / scale; });
  }

 private:
  std::int64_t scalar_ = 0;
};

/// Global memory, by a global or a flat instruction.
class PointerWindow : public Window {
 public:
  PointerWindow(Wave& wave, Dice& dice, bool is_flat, const Access& access) : Window(wave, access) {
    const bool has_scalar = !(is_flat && is_gfx9()) && dice.one_in(2);
    addressing_.mode = has_scalar ? Mode::kScalarAndVector : Mode::kVector;
    addressing_.origin = kOrigin;
    const std::int64_t most = most_immediate(wave);
    draw_immediate(dice, is_flat && is_gfx9() ? 0 : -most - 1, most, 1);
    if (access.kind == Access::kPlain) lead_ = 4 * dice.below(4);
    addressing_.scales_offset =
        has_scalar && !is_gfx9() && slot_bytes_ == access.bytes && dice.one_in(2);
    if (addressing_.scales_offset) modifiers_ += " scale_offset";
    if (!has_scalar) vector_text_ = vector_.name();
    scalar_text_ = has_scalar ? slice(scalars_, 0, 2).name() : is_flat ? "" : "off";
    wave.relocate(has_scalar ? scalars_ : vector_, wave.global(memory()));
  }

  void aim(Dice& dice, Case& drawn, unsigned sharers) const override {
    const std::int64_t start = static_cast<std::int64_t>(kOrigin) + lead_ - immediate();
    if (addressing_.mode == Mode::kVector) {
      return set_vector(drawn, draw_slots(dice, sharers),
                        [&](std::int64_t slot) { return start + slot; });
    }
    // Only gfx1250 takes an offset with its top bit set as negative.
    const std::int64_t far = is_gfx9() ? 0xC000'0000 : -0x4000'0000LL;
    const auto shift = dice.pick<std::int64_t>({0, 0, 0x1000, far});
    const unsigned scale = addressing_.scales_offset ? access_.bytes : 1;
    model::kScalarAddress.set({drawn["scalars"]}, start - shift * scale);
    set_vector(drawn, draw_slots(dice, sharers),
               [&](std::int64_t slot) { return shift + slot / scale; });
  }
};

/// A flat instruction that reaches scratch, or LDS in some or all of its lanes.
class ApertureWindow : public Window {
 public:
  ApertureWindow(Wave& wave, Dice& dice, const Access& access) : Window(wave, access) {
    addressing_.mode = Mode::kVector;
    addressing_.origin = kOrigin;
    vector_text_ = vector_.name();
    // The address must lie in the aperture without the immediate too.
    draw_immediate(dice, 0, 16, 16);
    lead_ = immediate();
    if (access.kind == Access::kPlain && dice.one_in(2)) {
      reach_scratch(wave);
    } else {
      reach_lds(wave, dice);
    }
  }

  void aim(Dice& dice, Case& drawn, unsigned sharers) const override {
    set_vector(drawn, draw_slots(dice, sharers), [](std::int64_t slot) { return kOrigin + slot; });
  }

 private:
  /// Moves the addresses from kOrigin to `base`.
  void relocate_to(Wave& wave, std::string_view base) const {
    const Range pair = wave.take('s', 2);
    if (base == "flat_scratch") {
      wave.emit("s_mov_b32 {}, src_flat_scratch_base_lo", pair[0].name());
      wave.emit("s_mov_b32 {}, src_flat_scratch_base_hi", pair[1].name());
    } else {
      wave.emit("s_mov_b64 {}, src_{}_base\ns_mov_b32 {}, 0", pair.name(), base, pair[0].name());
    }
    wave.emit("s_sub_u32 {0}, {0}, {1}", pair[1].name(), kOrigin >> 32);
    wave.relocate(vector_, pair);
  }

  void reach_scratch(Wave& wave) {
    use_scratch(wave);
    relocate_to(wave, wave.spell("private", "flat_scratch"));
    // gfx1250 has the lane in the address, from bit 52 on.
    if (!is_gfx9()) wave.emit("v_add_nc_u32 {0}, {0}, $(lane << 20)", vector_[1].name());
  }

  void reach_lds(Wave& wave, Dice& dice) {
    const model::Exec all = all_lanes(wave.chip());
    lds_lanes_ = dice.one_in(2) ? (dice.bits() | 1) & all : all;
    slot_bytes_ = std::bit_ceil(slot_bytes_);
    Array array = memory();
    const Range global = wave.global(array);
    array.name = "lds";
    wave.lds(array);
    wave.set_exec(all & ~lds_lanes_);
    wave.relocate(vector_, global);
    wave.set_exec(lds_lanes_);
    relocate_to(wave, "shared");
    wave.set_exec(all);
  }
};

}  // namespace

std::shared_ptr<const Window> open_window(Wave& wave, Dice& dice, const Mnemonic& op,
                                          const Access& access) {
  if (op.has("addtid")) return std::make_shared<ByLaneWindow>(wave, dice, op.has("ds"), access);
  if (op.has("ds")) return std::make_shared<LdsWindow>(wave, dice, op, access);
  if (op.has("buffer")) return open_buffer(wave, dice, access);
  if (op.has("scratch")) return std::make_shared<ScratchWindow>(wave, dice, access);
  // LDS does not have every flat atomic on f64, and only global memory can be monitored.
  const bool has_apertures = op.has("flat") && !op.has_any({"f64", "monitor"});
  if (has_apertures && dice.below(3) != 0)
    return std::make_shared<ApertureWindow>(wave, dice, access);
  return std::make_shared<PointerWindow>(wave, dice, op.has("flat"), access);
}

}  // namespace gpusim::hwcheck::amdgcn
