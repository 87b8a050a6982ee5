// gfx1250's tensor copies, each through a descriptor of its own.
#include <algorithm>
#include <bit>

#include "hwcheck/families/amd/barrier.h"
#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "ref/amd/tensor.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

namespace tensor = model::tensor;

constexpr std::uint64_t kTileRoom = 1024;  ///< Bytes of LDS, after the lead.
constexpr std::uint64_t kTensorRoom = 2048;
constexpr std::uint64_t kUnbounded = 0xFFFF'FFFF;

/// Draws the fields that say which elements go where.
class Tile {
 public:
  /// `is_short` keeps to groups 0 and 1.
  Tile(Dice& dice, bool loads, bool is_short);

  bool fits() const { return lds_bytes_ <= kTileRoom && span_ * element_bytes_ <= kTensorRoom; }
  /// The descriptor, with the tile somewhere in the room.
  ref::Memory placed(Dice& dice);

 private:
  void set(model::Field field, std::uint64_t value) { field.set({descriptor_}, value); }
  std::uint64_t draw_step(Dice& dice) const;
  void add_dimension(Dice& dice, unsigned dimension, unsigned most, bool may_be_cut);
  void add_gather(Dice& dice);
  void add_repeats(Dice& dice);
  void add_padding(Dice& dice);

  bool loads_;
  unsigned element_bytes_;
  std::uint64_t row_bytes_ = 0;
  std::uint64_t lds_bytes_;
  std::uint64_t span_ = 1;  ///< Elements of the tensor, from the first that is copied to the last.
  ref::Memory descriptor_ = ref::Memory(std::size_t{4} * tensor::kDwords);
};

Tile::Tile(Dice& dice, bool loads, bool is_short)
    : loads_(loads), element_bytes_(1U << dice.below(4)), lds_bytes_(element_bytes_) {
  enum Kind { kPlain, kGather, kRepeated };
  const Kind kind = is_short ? kPlain : dice.pick({kPlain, kPlain, kGather, kRepeated});
  const unsigned rank = kind == kGather ? 1
                        : kind == kRepeated
                            ? dice.between(2, 3)
                            : 1 + dice.below(is_short ? 2 : tensor::kMostDimensions);
  set(tensor::kCount, 1);
  set(tensor::kType, 2);
  set(tensor::kLogElementBytes, std::countr_zero(element_bytes_));
  // What bounds and padding do across repeats is open.
  for (unsigned dimension = 0; dimension < rank; ++dimension) {
    const unsigned most = (dimension == 0 ? 64 : 16) / (kind == kPlain ? rank : 3);
    add_dimension(dice, dimension, most, kind != kRepeated);
  }
  if (kind == kGather) add_gather(dice);
  if (kind == kRepeated) add_repeats(dice);
  if (kind != kRepeated && row_bytes_ % 4 == 0 && dice.one_in(2)) add_padding(dice);
}

/// From one copy of all that there is so far to the next. Only a load's may overlap.
std::uint64_t Tile::draw_step(Dice& dice) const {
  if (loads_ && dice.one_in(6)) return dice.below(span_ + 1);
  return span_ + (dice.one_in(2) ? dice.below(8) : 0);
}

void Tile::add_dimension(Dice& dice, unsigned dimension, unsigned most, bool may_be_cut) {
  const std::uint64_t size = dice.between(1, most);
  const std::uint64_t bound = !may_be_cut      ? kUnbounded
                              : dice.one_in(3) ? dice.between(0, static_cast<std::int64_t>(size))
                                               : dice.pick({size, size + 1, kUnbounded});
  const std::uint64_t steps = std::clamp<std::uint64_t>(bound, 1, size) - 1;
  // A stride that is never taken may have any bits.
  const std::uint64_t stride = dimension == 0             ? 1
                               : steps == 0 && may_be_cut ? dice.below(std::uint64_t{1} << 48)
                                                          : draw_step(dice);
  set(tensor::kTileSize.at(dimension), size);
  set(tensor::kTensorSize.at(dimension), bound);
  set(tensor::kStride.at(dimension), stride);
  span_ += steps * stride;
  lds_bytes_ *= size;
  if (dimension == 0) row_bytes_ = lds_bytes_;
}

void Tile::add_gather(Dice& dice) {
  const bool is_wide = dice.one_in(2);
  std::vector<std::uint64_t> rows(dice.between(1, is_wide ? 8 : 16));
  // A store names no row twice.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = i == 0 ? dice.below(3) : rows[i - 1] + dice.between(loads_ ? 0 : 1, 2);
  }
  const std::uint64_t last = rows.back();
  // Bounds hold only for a list that never decreases.
  const bool is_cut = dice.one_in(2);
  if (is_cut && dice.one_in(2)) rows.back() = is_wide ? 0x8001'0000 : 0xFF00;
  for (std::size_t i = 1; !is_cut && i < rows.size(); ++i)
    std::swap(rows[i], rows[dice.below(i + 1)]);
  const std::uint64_t stride = draw_step(dice);
  set(tensor::kGathers, 1);
  set(tensor::kHasWideIndices, is_wide);
  set(tensor::kTileSize[1], rows.size());
  set(tensor::kTensorSize[1], is_cut ? dice.below(last + 2) : last + 1);
  set(tensor::kStride[1], stride);
  for (unsigned i = 0; i < rows.size(); ++i) set(tensor::row_index(i, is_wide), rows[i]);
  span_ += last * stride;
  lds_bytes_ *= rows.size();
}

void Tile::add_repeats(Dice& dice) {
  const std::uint64_t last = dice.between(0, 5);
  const std::uint64_t in_tensor = draw_step(dice);
  const std::uint64_t in_lds = lds_bytes_ / element_bytes_ + (dice.one_in(2) ? dice.below(9) : 0);
  set(tensor::kIterates, 1);
  set(tensor::kLastRepeat, last);
  set(tensor::kGlobalIncrement, in_tensor);
  set(tensor::kLdsIncrement, in_lds);
  span_ += last * in_tensor;
  lds_bytes_ += last * in_lds * element_bytes_;
}

/// The two fields are both zero or both not. A store ignores them.
void Tile::add_padding(Dice& dice) {
  const std::uint64_t interval = dice.below(8);
  const std::uint64_t amount = interval == 0 ? 0 : dice.between(1, dice.one_in(4) ? 127 : 8);
  set(tensor::kPads, 1);
  set(tensor::kPadInterval, interval);
  set(tensor::kPadAmount, amount);
  if (loads_) lds_bytes_ += (lds_bytes_ - 1) / (8 << interval) * 4 * (amount + 1);
}

ref::Memory Tile::placed(Dice& dice) {
  const unsigned step = std::max(element_bytes_, 4U);
  const std::uint64_t spare = std::min<std::uint64_t>(kTileRoom - lds_bytes_, 64);
  set(tensor::kLdsAddress, kLdsLead + step * dice.below(spare / step + 1));
  set(tensor::kGlobalAddress,
      kOrigin + element_bytes_ * dice.below(kTensorRoom / element_bytes_ - span_ + 1));
  return descriptor_;
}

class TensorProbe {
 public:
  TensorProbe(const Mnemonic& op, unsigned blocks) : loads_(op.has("load")), blocks_(blocks) {}

  Probe write(Dice& dice, const Mnemonic& op);

 private:
  void draw(Dice& dice, Case& drawn) const;
  void model_all(State& state) const;

  bool loads_;
  unsigned blocks_;
  bool is_short_ = false;
  std::shared_ptr<const CopyBarrier> barrier_;
};

Probe TensorProbe::write(Dice& dice, const Mnemonic& op) {
  is_short_ = dice.one_in(5);
  Wave wave(Chip::kGfx1250, blocks_);
  const Range groups = wave.scalar_operand("descriptor", tensor::kDwords);
  wave.relocate(slice(groups, 2, 2), wave.global({"memory", DType::kU32, kTensorRoom / 4, kNoise,
                                                  loads_ ? kIgnored : kExact}));
  wave.lds({"lds", DType::kU32, (kLdsLead + kTileRoom) / 4, kNoise, kExact});
  barrier_ = std::make_shared<CopyBarrier>(wave, dice.one_in(3));
  wave.leave_unless_in(groups[4]);
  std::string operands = slice(groups, 0, 4).name() + ", " + slice(groups, 4, 8).name();
  if (!is_short_)
    operands += ", " + slice(groups, 12, 4).name() + ", " + slice(groups, 16, 4).name();
  wave.issue(op.text() + ' ' + operands);
  barrier_->await(wave);
  return wave.finish([self = *this](Dice& dice, Case& drawn) { self.draw(dice, drawn); });
}

void TensorProbe::draw(Dice& dice, Case& drawn) const {
  draw_exec(dice, Chip::kGfx1250, drawn);
  drawn["descriptor"] = dice.until([&] { return Tile(dice, loads_, is_short_); },
                                   [](const Tile& tile) { return tile.fits(); })
                            .placed(dice);
  const ref::Place descriptor{drawn["descriptor"]};
  const bool arrives = barrier_->is_polled() || dice.one_in(2);
  const unsigned barrier = barrier_->draw(dice, drawn);
  tensor::kHasBarrier.set(descriptor, arrives);
  if (arrives) tensor::kBarrierAddress.set(descriptor, barrier / 8);
  if (blocks_ > 1) {
    tensor::kWorkgroupMask.set(descriptor, dice.between(1, (1 << blocks_) - 1));
    tensor::kEarlyTimeout.set(descriptor, dice.below(2));
  }
  // Two ways to copy nothing. Whether an empty tile arrives is open.
  drawn.idle = !barrier_->is_polled() && dice.one_in(32);
  if (drawn.idle) (arrives ? tensor::kCount : tensor::kTileSize[0]).set(descriptor, 0);
  drawn.model = [this](State& state) { model_all(state); };
}

void TensorProbe::model_all(State& state) const {
  const std::uint64_t mask = tensor::kWorkgroupMask.get({state["descriptor"]});
  for (unsigned block = 0; block < blocks_; ++block) {
    barrier_->model_setup(state, block);
    if (mask != 0 && !model::is_on(mask, block)) continue;
    (loads_ ? tensor::load : tensor::store)(state["descriptor"], state["memory"], kOrigin,
                                            state.of("lds", block));
    barrier_->model_await(state, block);
  }
}

}  // namespace

Probe tensor_copy(Dice& dice, Chip /*chip*/, const Mnemonic& op) {
  return TensorProbe(op, 1).write(dice, op);
}

Probe tensor_multicast(Dice& dice, Chip /*chip*/, const Mnemonic& op) {
  return TensorProbe(op, dice.pick({2U, 4U})).write(dice, op);
}

}  // namespace gpusim::hwcheck::amdgcn
