// The window of buffer instructions: raw and structured resources, whose end may cut through it.
//
// The sources disagree on whether gfx9's check counts the scalar offset and the access's size, and
// on whether gfx1250 passes an access that ends just at the end. No case depends on either.
#include "hwcheck/families/amd/window.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

/// An offset or an index that compilers use to mask a lane.
constexpr unsigned kFarOut = 0x8000'0000;

class BufferWindow : public Window {
 public:
  BufferWindow(Wave& wave, Dice& dice, const Access& access)
      : Window(wave, access), fields_(resource_of(wave.chip())) {
    addressing_.mode = model::Mode::kBuffer;
    addressing_.origin = kOrigin;
    if (!is_gfx9()) slot_bytes_ = std::max(slot_bytes_, 2U);
    adds_lane_ = is_gfx9() && dice.one_in(8);
    addressing_.has_index = !adds_lane_ && dice.one_in(2);
    addressing_.has_vector_offset = !adds_lane_ && !(addressing_.has_index && dice.one_in(2));
    if (addressing_.has_index) modifiers_ += " idxen";
    if (addressing_.has_vector_offset) modifiers_ += " offen";
    if (addressing_.has_index && addressing_.has_vector_offset) vector_text_ = vector_.name();
    if (adds_lane_) vector_text_ = "off";
    // Nobody says whether a load into LDS adds the immediate there too.
    if (access.kind != Access::kCopy) {
      draw_immediate(dice, 0, dice.one_in(2) ? 16 : is_gfx9() ? 0xFFF : 0x7FFFFF, 8);
    }
    scalar_text_ = slice(scalars_, 0, 4).name() + ", " + scalars_[4].name();
    wave.relocate(scalars_, wave.global(memory()));
  }

  void aim(Dice& dice, Case& drawn, unsigned sharers) const override {
    const ref::Place scalars{drawn["scalars"]};
    const bool is_cut = dice.one_in(2);
    const bool is_gfx9_raw = is_gfx9() && !addressing_.has_index;
    const unsigned offset = (is_cut && is_gfx9_raw) || dice.one_in(2) ? 0 : 8 * dice.between(0, 40);
    const unsigned stride = draw_stride(dice, scalars);
    const unsigned extent = slots_ * slot_bytes_;
    const unsigned end = is_cut ? dice.between(0, extent) : dice.pick({extent + 16, 0x7000'0000U});
    // On gfx9 a negative vector offset can cancel the immediate. Otherwise the base does.
    const unsigned cancelled = is_gfx9_raw && !adds_lane_ && dice.one_in(4) ? immediate() : 0;
    const unsigned start = offset + immediate() - cancelled;
    model::kScalarOffset.set(scalars, offset);
    fields_.base.set(scalars, kOrigin - start);
    fields_.records.set(scalars, records_up_to(end, stride, start));
    fields_.adds_lane.set(scalars, adds_lane_);
    fields_.checks_stride.set(scalars, addressing_.has_index && dice.one_in(3));
    // A resource with no format is unbound. One that adds the lane has more of its stride there.
    if (is_gfx9() && !adds_lane_) model::Field{111, 4}.set(scalars, 4);
    aim_lanes(dice, drawn, stride, cancelled, sharers);
  }

 private:
  unsigned draw_stride(Dice& dice, ref::Place resource) const {
    if (!addressing_.has_index && !adds_lane_) return 0;
    if (adds_lane_ && access_.output == kIgnored && dice.one_in(4)) return 0;
    const unsigned stride =
        slot_bytes_ * (addressing_.has_vector_offset ? dice.pick({1, 3, 16}) : 1);
    const unsigned choice = is_gfx9() ? 0 : dice.below(4);
    const unsigned scale = std::array{1, 4, 8, 32}[choice];
    const bool is_scaled = stride % scale == 0;
    fields_.stride.set(resource, is_scaled ? stride / scale : stride);
    fields_.stride_scale.set(resource, is_scaled ? choice : 0);
    return stride;
  }

  /// For a buffer that ends about `end` bytes into the memory, which is `start` bytes into it.
  std::uint64_t records_up_to(unsigned end, unsigned stride, unsigned start) const {
    if (is_gfx9() && addressing_.has_index) return end / stride;
    const std::uint64_t bytes = std::uint64_t{start} + end;
    if (!is_gfx9()) return access_.bytes == 1 ? bytes / 2 * 2 : bytes | 1;
    const unsigned checked = addressing_.is_atomic ? access_.bytes : std::min(access_.bytes, 4U);
    return bytes / checked * checked;
  }

  void aim_lanes(Dice& dice, Case& drawn, unsigned stride, unsigned cancelled,
                 unsigned sharers) const {
    const std::vector<unsigned> slots = draw_slots(dice, sharers);
    const model::Exec masked = dice.one_in(4) ? dice.bits() : 0;
    const ref::Place vector{drawn["vector"]};
    for (unsigned lane = 0; lane < slots.size(); ++lane) {
      const std::uint64_t first = stride == 0 ? slots[lane] - cancelled : slots[lane] / stride;
      const std::uint64_t second = stride == 0 ? 0 : slots[lane] % stride;
      vector.set(ref::kB64, lane, second << 32 | (model::is_on(masked, lane) ? kFarOut : first));
    }
  }

  model::Resource fields_;
  bool adds_lane_ = false;
};

}  // namespace

std::shared_ptr<const Window> open_buffer(Wave& wave, Dice& dice, const Access& access) {
  return std::make_shared<BufferWindow>(wave, dice, access);
}

}  // namespace gpusim::hwcheck::amdgcn
