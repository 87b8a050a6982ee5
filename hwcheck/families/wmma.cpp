// The loads and stores of wmma.
#include <array>

#include "hwcheck/families/matrices.h"
#include "hwcheck/families/mma.h"
#include "hwcheck/families/window.h"
#include "ref/matrix.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::Space;

constexpr unsigned kRoom = 3072;  ///< Bytes for a matrix with its padding.

ref::Type element_type(const Mnemonic& op) {
  for (const ref::Type type : {ref::kF16, ref::kBf16, ref::kTf32, ref::kF32, ref::kF64, ref::kS32,
                               ref::kS8, ref::kU8, ref::kS4, ref::kU4}) {
    if (op.has(type.name)) return type;
  }
  return ref::kB1;
}

/// A wmma.load or wmma.store of the array `name`, at an offset and a stride that each case draws.
class Transfer {
 public:
  Transfer(Probe& probe, Dice& dice, const Mnemonic& op, std::string name, bool has_small_numbers)
      : op_(op), name_(std::move(name)), has_stride_(!dice.one_in(4)) {
    const MatrixIndex extent = matrix_extent(shape_in(op), operand());
    tile_ = {element_type(op), extent.row, extent.column, op.has("row")};
    const Array array = memory(has_small_numbers);
    const Space space = choose_space(dice, op, {Space::kGlobal, Space::kShared});
    const std::string start = space == Space::kGlobal ? probe.global(array) : probe.shared(array);
    const Registers place = probe.per_case({name_ + "_place", DType::kU32, 2});
    const std::string at = "%" + name_ + "_at";
    probe.emit("mov.u64 {0}, {1}; mad.wide.u32 {0}, {2}, 1, {0};", at, start, place[0]);
    if (!space_of(op)) probe.emit("cvta.{0}.u64 {1}, {1};", to_string(space), at);
    address_ = "[" + at + "]";
    if (has_stride_) stride_ = ", " + place[1];
  }

  Registers declare_fragment(Probe& probe, Input input, Output output) const {
    const NumberType type(tile_.type.name);
    return probe.per_thread({name_ + "_fragment", unsigned_dtype(register_bits(type)),
                             fragment_registers(op_, operand(), type), input, output});
  }

  void emit(Probe& probe, const Registers& fragment) const {
    const bool loads = op_.has("load");
    probe.emit("{} {}, {}{};", op_.text(), loads ? fragment.braced() : address_,
               loads ? address_ : fragment.braced(), stride_);
  }

  /// The manual wants the start on a multiple of 32 bytes, and the stride one of 16.
  ref::Tile draw(Dice& dice, Case& drawn) const {
    ref::Tile tile = tile_;
    tile.offset = 32 * dice.below(8);
    tile.stride = tile.row_major ? tile.columns : tile.rows;
    const unsigned unit = 8 * 16 / tile.type.bits;
    if (has_stride_) tile.stride = ((tile.stride + unit - 1) / unit + dice.below(4)) * unit;
    drawn.set(name_ + "_place", {static_cast<std::int64_t>(tile.offset), tile.stride});
    return tile;
  }

 private:
  MmaOperand operand() const {
    return op_.has("a") ? MmaOperand::kA : op_.has("b") ? MmaOperand::kB : MmaOperand::kAccumulator;
  }

  /// With small numbers nothing rounds or overflows, and no sum is a zero of either sign.
  Array memory(bool has_small_numbers) const {
    Array array{name_, DType::kU32, kRoom / 4, kNoise, op_.has("store") ? kExact : kIgnored};
    if (!has_small_numbers || tile_.type.bits <= 8) return array;
    array.dtype = NumberType(tile_.type.name).dtype;
    array.count = kRoom / tile_.type.bytes();
    array.range = {1, 10};
    return array;
  }

  Mnemonic op_;
  std::string name_;
  bool has_stride_;
  ref::Tile tile_;
  std::string address_;
  std::string stride_;
};

/// The loads of A, B and C and the store of D that go with a wmma.mma.
std::array<Mnemonic, 4> transfers_for(Dice& dice, const Mnemonic& product) {
  std::vector<std::string> layouts;
  std::vector<std::string> types;
  for (const std::string& word : product.words()) {
    if (word == "row" || word == "col") layouts.push_back(word);
    if (!types_in(Mnemonic(word)).empty()) types.push_back(word);
  }
  const std::string multiplicand = types.size() == 2 ? "f16" : types[1];
  const MmaShape shape = shape_in(product);
  const auto spelled = [&](std::string_view start, std::string_view layout, std::string_view type) {
    return Mnemonic(fmt::format("wmma.{}.sync.aligned.{}.m{}n{}k{}{}.{}", start, layout, shape.m,
                                shape.n, shape.k, dice.pick({".global", ".shared", ""}), type));
  };
  return {spelled("load.a", layouts[0], multiplicand), spelled("load.b", layouts[1], multiplicand),
          spelled("load.c", dice.pick({"row", "col"}), types.back()),
          spelled("store.d", dice.pick({"row", "col"}), types.front())};
}

constexpr std::array kNames{"a", "b", "c", "d"};

/// The model wants all four matrices in one memory.
void multiply_in_model(std::array<ref::Tile, 4> tiles, State& state) {
  ref::Memory all;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    tiles[i].offset += all.size();
    all.insert(all.end(), state[kNames[i]].begin(), state[kNames[i]].end());
  }
  ref::wmma(all, tiles[0], tiles[1], tiles[2], tiles[3]);
  state["d"].assign(all.end() - kRoom, all.end());
}

}  // namespace

Probe wmma_transfer(Dice& dice, const Mnemonic& op) {
  const bool loads = op.has("load");
  Probe probe;
  const Transfer transfer(probe, dice, op, "matrix", false);
  transfer.emit(
      probe, transfer.declare_fragment(probe, loads ? kZeros : kNoise, loads ? kExact : kIgnored));
  probe.capacity = 512;
  probe.draw = [=](Dice& dice, Case& drawn) { transfer.draw(dice, drawn); };
  return probe;
}

Probe wmma_through_memory(Dice& dice, const Mnemonic& op) {
  Probe probe;
  std::vector<Transfer> transfers;
  std::vector<Registers> fragments;
  for (const Mnemonic& each : transfers_for(dice, op)) {
    const Transfer& transfer =
        transfers.emplace_back(probe, dice, each, kNames[fragments.size()], true);
    fragments.push_back(transfer.declare_fragment(probe, kZeros, kIgnored));
    if (each.has("store")) {
      probe.emit("{} {}, {}, {}, {};", op.text(), fragments[3].braced(), fragments[0].braced(),
                 fragments[1].braced(), fragments[2].braced());
    }
    transfer.emit(probe, fragments.back());
  }
  probe.capacity = 128;
  probe.draw = [=](Dice& dice, Case& drawn) {
    std::array<ref::Tile, 4> tiles;
    for (std::size_t i = 0; i < tiles.size(); ++i) tiles[i] = transfers[i].draw(dice, drawn);
    drawn.model = std::bind_front(multiply_in_model, tiles);
  };
  return probe;
}

}  // namespace gpusim::hwcheck
