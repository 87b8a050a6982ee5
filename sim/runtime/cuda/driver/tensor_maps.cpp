// cuTensorMapEncodeTiled and its kin.
#include "sim/core/base/bytes.h"
#include "sim/isa/tensor_map/descriptor.h"
#include "sim/isa/tensor_map/encode.h"
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kLastPromotion = 3;

/// What tiled and im2col maps have in common.
struct MapArguments {
  unsigned type;
  unsigned rank;
  const void* tensor;
  const std::uint64_t* dims;
  const std::uint64_t* strides;
  const std::uint32_t* element_strides;
  unsigned interleave;
  unsigned swizzle;
  unsigned promotion;  ///< Which only tunes the cache.
  unsigned fill;
};

template <class T>
std::vector<T> list_of(const T* first, unsigned count) {
  require(first != nullptr || count == 0);
  return {first, first + count};
}

template <class Enum>
Enum enum_up_to(Enum last, unsigned value) {
  require(value <= static_cast<unsigned>(last));
  return static_cast<Enum>(value);
}

TensorMapSpec spec_from(const MapArguments& given) {
  require(given.rank >= 1 && given.rank <= tensor_map::kMaxRank &&
          given.promotion <= kLastPromotion);
  return {.dtype = enum_up_to(TensorType::kB6x16P32, given.type),
          .address = address_of(given.tensor),
          .dims = list_of(given.dims, given.rank),
          .strides = list_of(given.strides, given.rank - 1),
          .element_strides = list_of(given.element_strides, given.rank),
          .interleave = enum_up_to(Interleave::k32B, given.interleave),
          .swizzle = enum_up_to(Swizzle::k128BAtom64B, given.swizzle),
          .oob_fill = enum_up_to(OobFill::kNan, given.fill)};
}

Result encode_map(void* map, const std::function<TensorMapSpec()>& describe,
                  ptx::Target needs = ptx::kSm90) {
  return after_init([&](Driver& driver) {
    require(driver.target.runs(needs), kNotSupported);
    require(map != nullptr);  // CUDA documents an alignment of 64 here, but the driver takes any.
    const TensorMapSpec spec = describe();
    if (const std::optional<TensorMapRejection> rejection =
            validate_tensor_map(spec, driver.target.name())) {
      driver.remark("a tensor map was refused: " + rejection->message());
      throw Refusal{kInvalidValue};
    }
    store_as(static_cast<std::byte*>(map), tensor_map::encode(spec));
  });
}

}  // namespace

extern "C" {

Result cuTensorMapEncodeTiled(void* map, unsigned type, unsigned rank, void* tensor,
                              const std::uint64_t* dims, const std::uint64_t* strides,
                              const std::uint32_t* box, const std::uint32_t* element_strides,
                              unsigned interleave, unsigned swizzle, unsigned promotion,
                              unsigned fill) {
  return encode_map(map, [&] {
    TensorMapSpec spec = spec_from(
        {type, rank, tensor, dims, strides, element_strides, interleave, swizzle, promotion, fill});
    spec.box = list_of(box, rank);
    return spec;
  });
}

Result cuTensorMapEncodeIm2col(void* map, unsigned type, unsigned rank, void* tensor,
                               const std::uint64_t* dims, const std::uint64_t* strides,
                               const std::int32_t* lower, const std::int32_t* upper,
                               unsigned channels, unsigned pixels,
                               const std::uint32_t* element_strides, unsigned interleave,
                               unsigned swizzle, unsigned promotion, unsigned fill) {
  return encode_map(map, [&] {
    TensorMapSpec spec = spec_from(
        {type, rank, tensor, dims, strides, element_strides, interleave, swizzle, promotion, fill});
    require(rank > 2);
    spec.im2col = {list_of(lower, rank - 2), list_of(upper, rank - 2), channels, pixels};
    return spec;
  });
}

Result cuTensorMapEncodeIm2colWide(void* map, unsigned type, unsigned rank, void* tensor,
                                   const std::uint64_t* dims, const std::uint64_t* strides,
                                   std::int32_t lower, std::int32_t upper, unsigned channels,
                                   unsigned pixels, const std::uint32_t* element_strides,
                                   unsigned interleave, unsigned mode, unsigned swizzle,
                                   unsigned promotion, unsigned fill) {
  const auto describe = [&] {
    TensorMapSpec spec = spec_from(
        {type, rank, tensor, dims, strides, element_strides, interleave, swizzle, promotion, fill});
    require(mode <= 1);
    spec.im2col = {
        {lower}, {upper}, channels, pixels, mode == 0 ? Im2colWide::kW : Im2colWide::kW128};
    return spec;
  };
  return encode_map(map, describe, ptx::kSm100);
}

Result cuTensorMapReplaceAddress(void* map, void* tensor) {
  return after_init([&](Driver&) {
    require(map != nullptr && address_of(tensor) % tensor_map::kChunkBytes == 0);
    tensor_map::replace(static_cast<std::byte*>(map), tensor_map::Field::kAddress, 0,
                        address_of(tensor));
  });
}
}

}  // namespace gpusim::cuda
