#include "sim/isa/tensor_map/descriptor.h"

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/isa/tensor_map/encode.h"
#include "sim/isa/tensor_map/spec.h"

namespace gpusim::tensor_map {
namespace {

/// A bit field of at most 32 bits, or the first of an array of them.
struct Bits {
  unsigned start;
  unsigned width;

  constexpr Bits operator[](unsigned index) const { return {start + index * width, width}; }
  constexpr std::uint64_t mask() const { return (std::uint64_t{1} << width) - 1; }

  std::uint32_t read(const std::byte* bytes) const {
    return load_as<std::uint64_t>(bytes + start / 8) >> start % 8 & mask();
  }
  std::int32_t read_signed(const std::byte* bytes) const {
    return static_cast<std::int32_t>(read(bytes) << (32 - width)) >> (32 - width);
  }
  void write(std::byte* bytes, std::uint64_t value) const {
    const auto others = load_as<std::uint64_t>(bytes + start / 8) & ~(mask() << start % 8);
    store_as(bytes + start / 8, others | (value & mask()) << start % 8);
  }
};

constexpr Bits at(unsigned word, unsigned bit, unsigned width) { return {word * 32 + bit, width}; }

// Words 0 and 1 are the address. Sizes and element strides are stored less one, strides in chunks.
constexpr Bits kIm2col = at(2, 0, 1);
constexpr Bits kWide = at(2, 1, 2);
constexpr Bits kRank = at(2, 4, 3);
constexpr Bits kType = at(2, 7, 4);
constexpr Bits kInterleave = at(2, 11, 2);
constexpr Bits kSwizzle = at(2, 13, 2);
constexpr Bits kFill = at(2, 15, 1);
constexpr Bits kRoundToTf32 = at(2, 16, 1);
constexpr Bits kAtoms = at(2, 19, 2);
constexpr Bits kAtomicity = at(2, 19, 3);  // ptxas also clears the bit above kAtoms.
constexpr Bits kSwizzleHigh = at(2, 22, 1);
constexpr Bits kStridesLow = at(3, 0, 32);
constexpr Bits kStridesHigh = at(7, 0, 4);
constexpr Bits kDims = at(8, 0, 32);
constexpr Bits kElementStrides = at(13, 0, 3);
constexpr Bits kBox = at(13, 24, 8);
// An im2col map keeps its corners where a tiled one has box[1] to box[4].
constexpr Bits lower_corner(unsigned corners) { return at(14, 0, corner_bits(corners)); }
constexpr Bits upper_corner(unsigned corners) { return at(14, 16, corner_bits(corners)); }
constexpr Bits kPixels = at(15, 0, 10);
// The driver writes these two, but the hardware does not read them.
constexpr Bits kNominalBytes = at(16, 0, 32);
constexpr Bits kPeriod = at(18, 0, 32);

/// In PTX's numbering. kType's leaves out the tf32 types: each is its f32 type plus kRoundToTf32.
constexpr std::array kTypes{
    TensorType::kU8,      TensorType::kU16,   TensorType::kU32,      TensorType::kI32,
    TensorType::kU64,     TensorType::kI64,   TensorType::kF16,      TensorType::kF32,
    TensorType::kF32Ftz,  TensorType::kF64,   TensorType::kBf16,     TensorType::kTf32,
    TensorType::kTf32Ftz, TensorType::kB4x16, TensorType::kB4x16P64, TensorType::kB6x16P32,
};

constexpr unsigned code_of(TensorType type) {
  return std::find(kTypes.begin(), kTypes.end(), type) - kTypes.begin();
}

constexpr unsigned kFirstTf32 = code_of(TensorType::kTf32);
constexpr unsigned kFirstPacked = code_of(TensorType::kB4x16);
constexpr unsigned kTf32Types = kFirstPacked - kFirstTf32;
constexpr unsigned kF32ToTf32 = kFirstTf32 - code_of(TensorType::kF32);

std::optional<TensorType> read_type(const std::byte* bytes) {
  const bool rounds = kRoundToTf32.read(bytes) != 0;
  const unsigned stored = kType.read(bytes);
  const unsigned code = stored + (rounds ? kF32ToTf32 : stored >= kFirstTf32 ? kTf32Types : 0);
  if (code >= kTypes.size() || rounds != is_tf32(kTypes[code])) return {};
  return kTypes[code];
}

/// As ptxas does it: nothing ever clears kRoundToTf32.
void write_type(std::byte* bytes, std::uint64_t code) {
  const bool rounds = code >= kFirstTf32 && code < kFirstPacked;
  kType.write(bytes, code - (rounds ? kF32ToTf32 : code >= kFirstPacked ? kTf32Types : 0));
  if (rounds) kRoundToTf32.write(bytes, 1);
}

void write_swizzle(std::byte* bytes, Swizzle swizzle) {
  const auto mode = static_cast<unsigned>(std::min(swizzle, Swizzle::k128B));
  kSwizzle.write(bytes, mode);
  kAtoms.write(bytes, static_cast<unsigned>(swizzle) - mode);
}

void read_swizzle(const std::byte* bytes, Map& map) {
  map.swizzle = static_cast<Swizzle>(kSwizzle.read(bytes));
  if (map.swizzle == Swizzle::k128B) {
    map.swizzle = static_cast<Swizzle>(kSwizzle.read(bytes) + kAtoms.read(bytes));
  } else if (map.swizzle != Swizzle::kNone) {
    map.has_stray_atoms = kAtoms.read(bytes) != 0;
  }
}

void write_stride(std::byte* bytes, unsigned index, std::uint64_t stride) {
  kStridesLow[index].write(bytes, stride / kChunkBytes);
  kStridesHigh[index].write(bytes, stride / kChunkBytes >> kStridesLow.width);
}

std::uint64_t read_stride(const std::byte* bytes, unsigned index) {
  const std::uint64_t high = kStridesHigh[index].read(bytes);
  return (high << kStridesLow.width | kStridesLow[index].read(bytes)) * kChunkBytes;
}

void write_im2col(std::byte* bytes, const Im2colSpec& im2col, unsigned rank) {
  kIm2col.write(bytes, 1);
  replace(bytes, Field::kBox, 0, im2col.channels);
  kWide.write(bytes, static_cast<unsigned>(im2col.wide));
  kPixels.write(bytes, pixel_count(im2col) - 1);
  const unsigned corners = corner_count(rank, im2col.wide);
  for (unsigned i = 0; i < corners; ++i) {
    lower_corner(corners)[i].write(bytes, im2col.lower[i]);
    upper_corner(corners)[i].write(bytes, im2col.upper[i]);
  }
}

void read_im2col(const std::byte* bytes, Map& map) {
  map.pixels = kPixels.read(bytes) + 1;
  map.wide = static_cast<Im2colWide>(kWide.read(bytes));
  if (map.rank < kMinImageRank || map.rank > kMaxRank) return;
  const unsigned corners = corner_count(map.rank, map.wide);
  for (unsigned i = 0; i < corners; ++i) {
    map.lower[i] = lower_corner(corners)[i].read_signed(bytes);
    map.upper[i] = upper_corner(corners)[i].read_signed(bytes);
  }
}

}  // namespace

void replace(std::byte* bytes, Field field, unsigned index, std::uint64_t value) {
  // clang-format off
  switch (field) {
    case Field::kAddress:       return store_as(bytes, value);
    case Field::kRankMinusOne:  return kRank.write(bytes, value);
    case Field::kBox:           return kBox[index].write(bytes, value - 1);
    case Field::kDim:           return kDims[index].write(bytes, value - 1);
    case Field::kStride:        return write_stride(bytes, index, value);
    case Field::kElementStride: return kElementStrides[index].write(bytes, value - 1);
    case Field::kElementType:   return write_type(bytes, value);
    case Field::kInterleave:    return kInterleave.write(bytes, value);
    case Field::kSwizzle:       return kSwizzle.write(bytes, value);
    case Field::kAtomicity:     return kAtomicity.write(bytes, value);
    case Field::kFill:          return kFill.write(bytes, value);
    case Field::kBlackwellSwizzle:
      kSwizzle.write(bytes, value);
      return kSwizzleHigh.write(bytes, value >> kSwizzle.width);
  }
  // clang-format on
}

MapBytes encode(const TensorMapSpec& spec) {
  MapBytes map{};
  std::byte* bytes = map.data();
  const unsigned rank = spec.dims.size();
  replace(bytes, Field::kAddress, 0, spec.address);
  replace(bytes, Field::kRankMinusOne, 0, rank - 1);
  replace(bytes, Field::kElementType, 0, code_of(spec.dtype));
  replace(bytes, Field::kInterleave, 0, static_cast<unsigned>(spec.interleave));
  write_swizzle(bytes, spec.swizzle);
  replace(bytes, Field::kFill, 0, static_cast<unsigned>(spec.oob_fill));
  for (unsigned dim = 0; dim < rank; ++dim) {
    replace(bytes, Field::kDim, dim, spec.dims[dim]);
    replace(bytes, Field::kElementStride, dim, element_stride(spec, dim));
    if (dim + 1 < rank) replace(bytes, Field::kStride, dim, spec.strides[dim]);
    if (!spec.im2col) replace(bytes, Field::kBox, dim, spec.box[dim]);
  }
  if (spec.im2col) write_im2col(bytes, *spec.im2col, rank);
  kNominalBytes.write(bytes, nominal_box_bytes(spec));
  kPeriod.write(bytes, spec.swizzle == Swizzle::kNone ? kChunkBytes : swizzle_period(spec.swizzle));
  return map;
}

Map decode(const std::byte* bytes) {
  Map map;
  map.address = load_as<std::uint64_t>(bytes);
  map.rank = kRank.read(bytes) + 1;
  map.im2col = kIm2col.read(bytes) != 0;
  map.dtype = read_type(bytes);
  map.interleave = static_cast<Interleave>(kInterleave.read(bytes));
  read_swizzle(bytes, map);
  map.fill = static_cast<OobFill>(kFill.read(bytes));
  for (unsigned dim = 0; dim < std::min(map.rank, kMaxRank); ++dim) {
    map.dims[dim] = std::int64_t{kDims[dim].read(bytes)} + 1;
    map.box[dim] = kBox[dim].read(bytes) + 1;
    map.element_strides[dim] = kElementStrides[dim].read(bytes) + 1;
    if (dim > 0) map.strides[dim - 1] = read_stride(bytes, dim - 1);
  }
  if (map.im2col) read_im2col(bytes, map);
  return map;
}

}  // namespace gpusim::tensor_map
