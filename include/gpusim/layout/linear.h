// Layouts as maps between named dimensions, which can be composed, inverted and compared.
//
// Four lanes with two registers each hold this tile of 2 rows and 4 columns:
//
//              column 0    column 1    column 2    column 3
//     row 0    lane 0 r0   lane 0 r1   lane 1 r0   lane 1 r1
//     row 1    lane 3 r0   lane 3 r1   lane 2 r0   lane 2 r1
//
// Write down only where each single bit of an input leads. These are the bases:
//
//     register 1 -> (0, 1)      lane 1 -> (0, 2)      lane 2 -> (1, 2)
//
// All else follows by xor. Register 1 of lane 3 is at (0, 1) ^ (0, 2) ^ (1, 2) = (1, 1):
//
//     constexpr LinearLayout kTile({{"register", {{0, 1}}}, {"lane", {{0, 2}, {1, 2}}}},
//                                  {{"row", 2}, {"column", 4}});
//     static_assert(kTile({{"lane", 3}, {"register", 1}})["column"] == 1);
//     static_assert((*invert(kTile))({{"row", 1}, {"column", 1}})["lane"] == 3);
//
// Fragments and swizzles are of this kind. Whatever needs a carry is not: padding, a size that is
// no power of two, a rotation, or a constant offset.
#pragma once

#include <bit>
#include <optional>

#include "gpusim/layout/named_values.h"

namespace gpusim {
namespace linear_detail {

/// A point as one number, with the first dimension in the lowest bits.
using Packed = std::uint32_t;
inline constexpr unsigned kMaxBits = 31;

constexpr unsigned count_bits(const NamedValues& sizes) {
  unsigned bits = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!std::has_single_bit(sizes.value(i))) {
      throw LayoutError("the size of '" + std::string(sizes.name(i)) + "' is " +
                        std::to_string(sizes.value(i)) + ", which is not a power of two");
    }
    bits += std::countr_zero(sizes.value(i));
  }
  if (bits > kMaxBits) throw LayoutError("a layout has at most 2^31 inputs and 2^31 outputs");
  return bits;
}

constexpr Packed pack(const NamedValues& point, const NamedValues& sizes) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point.value(i) >= sizes.value_or(point.name(i), 1)) {
      throw LayoutError("(" + to_string(point) + ") lies outside the sizes (" + to_string(sizes) +
                        ")");
    }
  }
  Packed packed = 0;
  for (std::size_t i = sizes.size(); i-- > 0;) {
    packed = packed * sizes.value(i) + point.value_or(sizes.name(i), 0);
  }
  return packed;
}

constexpr NamedValues unpack(Packed packed, const NamedValues& sizes) {
  NamedValues point = sizes;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    point.value(i) = packed % sizes.value(i);
    packed /= sizes.value(i);
  }
  return point;
}

/// Gives the names of `sizes` to a list of coordinates.
template <class List>
constexpr NamedValues named_like(const NamedValues& sizes, const List& coordinates) {
  if (coordinates.size() != sizes.size()) {
    throw LayoutError("expected " + std::to_string(sizes.size()) + " coordinates, found " +
                      std::to_string(coordinates.size()));
  }
  NamedValues point = sizes;
  std::size_t index = 0;
  for (const auto coordinate : coordinates) {
    point.value(index++) = static_cast<std::uint32_t>(coordinate);
  }
  return point;
}

template <class List>
constexpr Packed pack(const List& coordinates, const NamedValues& sizes) {
  return pack(named_like(sizes, coordinates), sizes);
}

}  // namespace linear_detail

class LinearLayout {
 public:
  /// An input dimension, and the outputs for its values 1, 2, 4 and so on.
  struct Bases {
    std::string_view name;
    std::initializer_list<std::initializer_list<std::uint32_t>> images;
  };

  // Clang cannot evaluate a member template that is defined after its first use.
  /// Appends an input dimension. `images` is a list of lists, as in Bases.
  template <class Lists>
  constexpr void add_input(std::string_view name, const Lists& images) {
    if (input_bits_ + images.size() > linear_detail::kMaxBits) {
      throw LayoutError("a layout has at most 31 bases");
    }
    inputs_.add(name, std::uint32_t{1} << images.size());
    for (const auto& image : images) bases_[input_bits_++] = linear_detail::pack(image, outputs_);
  }

  constexpr LinearLayout() = default;
  constexpr LinearLayout(std::initializer_list<Bases> inputs, const NamedValues& output_sizes)
      : outputs_(output_sizes) {
    linear_detail::count_bits(outputs_);
    for (const Bases& input : inputs) add_input(input.name, input.images);
  }

  /// The layout that agrees with `function` wherever a single input bit is set. The function takes
  /// NamedValues, and returns those or a std::array in the order of the outputs.
  template <class Function>
  static constexpr LinearLayout from_bases(const NamedValues& input_sizes,
                                           const NamedValues& output_sizes, Function function) {
    LinearLayout layout({}, output_sizes);
    layout.inputs_ = input_sizes;
    layout.input_bits_ = linear_detail::count_bits(input_sizes);
    for (unsigned bit = 0; bit < layout.input_bits_; ++bit) {
      layout.bases_[bit] = linear_detail::pack(function(layout.input_of_bit(bit)), output_sizes);
    }
    return layout;
  }

  /// The same, but tried on every input. Nothing if `function` is not linear.
  template <class Function>
  static constexpr std::optional<LinearLayout> from_function(const NamedValues& input_sizes,
                                                             const NamedValues& output_sizes,
                                                             Function function) {
    const LinearLayout layout = from_bases(input_sizes, output_sizes, function);
    for (Packed input = 0; input >> layout.input_bits_ == 0; ++input) {
      const Packed output =
          linear_detail::pack(function(linear_detail::unpack(input, input_sizes)), output_sizes);
      if (output != layout.apply(input)) return std::nullopt;
    }
    return layout;
  }

  /// The sizes of the dimensions.
  constexpr const NamedValues& inputs() const { return inputs_; }
  constexpr const NamedValues& outputs() const { return outputs_; }

  /// Coordinates that are left out are 0.
  constexpr NamedValues operator()(const NamedValues& point) const {
    return linear_detail::unpack(apply(linear_detail::pack(point, inputs_)), outputs_);
  }

  /// No two inputs have the same output.
  constexpr bool is_injective() const { return eliminate().rank == input_bits_; }
  /// Every output is reached.
  constexpr bool is_surjective() const {
    return eliminate().rank == linear_detail::count_bits(outputs_);
  }

  /// With the input or output `from` called `to`.
  constexpr LinearLayout renamed(std::string_view from, std::string_view to) const {
    if (!inputs_.has(from) && !outputs_.has(from)) {
      throw LayoutError("there is no dimension '" + std::string(from) + "'");
    }
    LinearLayout layout = *this;
    for (NamedValues* sizes : {&layout.inputs_, &layout.outputs_}) {
      const NamedValues old = *sizes;
      *sizes = {};
      for (std::size_t i = 0; i < old.size(); ++i) {
        sizes->add(old.name(i) == from ? to : old.name(i), old.value(i));
      }
    }
    return layout;
  }

  /// The same function, whatever the order of dimensions and the room left in the outputs.
  constexpr bool operator==(const LinearLayout& other) const {
    return has_inputs_of(other) && !first_difference(*this, other);
  }

  friend constexpr std::optional<LinearLayout> invert(const LinearLayout& layout);
  friend constexpr std::optional<NamedValues> first_difference(const LinearLayout& left,
                                                               const LinearLayout& right);

 private:
  using Packed = linear_detail::Packed;
  using PerBit = std::array<Packed, linear_detail::kMaxBits>;

  /// Gaussian elimination: `inputs[b]` leads to `outputs[b]`, which is 0 or has highest bit b.
  struct Echelon {
    PerBit inputs{};
    PerBit outputs{};
    unsigned rank = 0;

    /// Moves all that it can from `output` to `input`.
    constexpr void reduce(Packed& input, Packed& output) const {
      for (unsigned bit = linear_detail::kMaxBits; bit-- > 0;) {
        if ((output >> bit & 1) == 0) continue;
        input ^= inputs[bit];
        output ^= outputs[bit];
      }
    }
  };

  constexpr Echelon eliminate() const {
    Echelon echelon;
    for (unsigned bit = 0; bit < input_bits_; ++bit) {
      Packed input = Packed{1} << bit;
      Packed output = bases_[bit];
      echelon.reduce(input, output);
      if (output == 0) continue;
      echelon.inputs[std::bit_width(output) - 1] = input;
      echelon.outputs[std::bit_width(output) - 1] = output;
      ++echelon.rank;
    }
    return echelon;
  }

  constexpr Packed apply(Packed input) const {
    Packed output = 0;
    for (; input != 0; input &= input - 1) output ^= bases_[std::countr_zero(input)];
    return output;
  }

  constexpr NamedValues input_of_bit(unsigned bit) const {
    return linear_detail::unpack(Packed{1} << bit, inputs_);
  }

  constexpr bool has_inputs_of(const LinearLayout& other) const {
    return inputs_.agrees_with(other.inputs_, 1) && other.inputs_.agrees_with(inputs_, 1);
  }

  NamedValues inputs_;
  NamedValues outputs_;
  unsigned input_bits_ = 0;
  PerBit bases_{};
};

/// x -> outer(inner(x)). The outputs of `inner` are matched with the inputs of `outer` by name.
constexpr LinearLayout compose(const LinearLayout& outer, const LinearLayout& inner) {
  return LinearLayout::from_bases(inner.inputs(), outer.outputs(),
                                  [&](const NamedValues& point) { return outer(inner(point)); });
}

/// Leads from each output back to an input that gives it: of several the lowest, where the last
/// dimension weighs most. Nothing if some output is never reached.
constexpr std::optional<LinearLayout> invert(const LinearLayout& layout) {
  if (!layout.is_surjective()) return std::nullopt;
  const LinearLayout::Echelon echelon = layout.eliminate();
  return LinearLayout::from_bases(layout.outputs_, layout.inputs_, [&](const NamedValues& point) {
    linear_detail::Packed input = 0;
    linear_detail::Packed output = linear_detail::pack(point, layout.outputs_);
    echelon.reduce(input, output);
    return linear_detail::unpack(input, layout.inputs_);
  });
}

/// The lowest input on which two layouts of the same inputs differ.
constexpr std::optional<NamedValues> first_difference(const LinearLayout& left,
                                                      const LinearLayout& right) {
  if (!left.has_inputs_of(right)) {
    throw LayoutError("the layouts have different inputs: (" + to_string(left.inputs_) + ") and (" +
                      to_string(right.inputs_) + ")");
  }
  for (unsigned bit = 0; bit < left.input_bits_; ++bit) {
    const NamedValues point = left.input_of_bit(bit);
    if (left(point) != right(point)) return point;
  }
  return std::nullopt;
}

}  // namespace gpusim
