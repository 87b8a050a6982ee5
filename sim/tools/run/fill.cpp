#include "sim/tools/run/fill.h"

#include <algorithm>
#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/base/cores.h"
#include "sim/core/base/simd.h"
#include "sim/core/base/splitmix.h"
#include "sim/core/numeric/half.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/value_reader.h"

namespace gpusim {
namespace {

/// The elements from `first` up to `end` of the buffer at `base`.
struct Stretch {
  std::byte* base;
  std::uint64_t first;
  std::uint64_t end;
};

template <class T, class Element>
void generate_as(Stretch stretch, Element element) {
  for (std::uint64_t i = stretch.first; i < stretch.end; ++i) {
    store_as(stretch.base + i * sizeof(T), static_cast<T>(element(i)));
  }
}

/// Element i gets the low bits of `bits(i)`.
template <class Bits>
void generate(DType dtype, Stretch stretch, Bits bits) {
  switch (info_of(dtype).bytes) {
    case 1:
      return generate_as<std::uint8_t>(stretch, bits);
    case 2:
      return generate_as<std::uint16_t>(stretch, bits);
    case 4:
      return generate_as<std::uint32_t>(stretch, bits);
    default:
      return generate_as<std::uint64_t>(stretch, bits);
  }
}

/// Element i gets the signed integer `value(i)`, converted.
template <class Value>
void generate_converted(DType dtype, Stretch stretch, Value value) {
  if (!info_of(dtype).format) return generate(dtype, stretch, value);
  generate(dtype, stretch, [&](std::uint64_t i) {
    return element_bits(dtype, static_cast<std::int64_t>(value(i)));
  });
}

void fill_random(DType dtype, Stretch stretch, std::uint64_t seed) {
  const auto hash = [seed](std::uint64_t i) { return splitmix64(seed, i); };
  const auto real = [hash](std::uint64_t i) {  // Exact: it has 24 bits.
    return static_cast<float>(static_cast<std::int32_t>(hash(i) >> 40)) * 0x1p-23F - 1;
  };
  if (dtype == DType::kF32) {
    generate_as<float>(stretch, real);
  } else if (dtype == DType::kF16) {
    generate_as<std::uint16_t>(stretch, [=](auto i) { return numeric::f16_from_float(real(i)); });
  } else if (dtype == DType::kBf16) {
    generate_as<std::uint16_t>(stretch, [=](auto i) { return numeric::bf16_from_float(real(i)); });
  } else if (info_of(dtype).format) {
    generate(dtype, stretch, [=](auto i) { return element_bits(dtype, double{real(i)}); });
  } else {
    generate(dtype, stretch, hash);
  }
}

void fill_random_range(DType dtype, Stretch stretch, std::uint64_t seed, Random::Range range) {
  const auto min = static_cast<std::uint64_t>(range.min);
  const std::uint64_t choices = static_cast<std::uint64_t>(range.max) - min + 1;  // 0 for 2^64.
  generate_converted(dtype, stretch, [=](std::uint64_t i) {
    return min + (choices == 0 ? splitmix64(seed, i) : splitmix64(seed, i) % choices);
  });
}

void fill_pattern(const Buffer& buffer, Stretch stretch) {
  if (const auto* random = std::get_if<Random>(&buffer.init)) {
    if (random->range)
      return fill_random_range(buffer.dtype, stretch, random->seed, *random->range);
    widest<fill_random>()(buffer.dtype, stretch, random->seed);
  } else if (std::holds_alternative<Iota>(buffer.init)) {
    generate_converted(buffer.dtype, stretch, [](std::uint64_t i) { return i; });
  } else {
    const unsigned size = info_of(buffer.dtype).bytes;
    std::memset(stretch.base + stretch.first * size, kUninitializedByte,
                (stretch.end - stretch.first) * size);
  }
}

void fill_pattern_in_parallel(const Buffer& buffer, std::byte* base, unsigned threads) {
  constexpr std::uint64_t kWorthAThread = 1 << 18;
  const std::uint64_t count = element_count(buffer.shape);
  const std::uint64_t parts = std::clamp<std::uint64_t>(count / kWorthAThread, 1, threads);
  in_parallel(parts, threads, [&](std::uint64_t part) {
    fill_pattern(buffer, {base, count * part / parts, count * (part + 1) / parts});
  });
}

}  // namespace

void fill_buffer(const Trace& trace, const Buffer& buffer, const Bindings& bindings,
                 std::span<std::byte> bytes, unsigned threads) {
  if (const auto* values = std::get_if<Values>(&buffer.init)) {
    ValueReader(*values, buffer, key_of(trace, buffer)["init"]).read(bytes);
  } else if (!std::holds_alternative<Zeros>(buffer.init)) {
    fill_pattern_in_parallel(buffer, bytes.data(), threads);
  }
  store_references(buffer, bindings, [&](std::uint64_t at, std::uint64_t) { return &bytes[at]; });
}

bool has_pattern(const Buffer& buffer) {
  return std::holds_alternative<Random>(buffer.init) || std::holds_alternative<Iota>(buffer.init);
}

Bytes start_of_pattern(const Buffer& buffer, std::size_t size) {
  Bytes bytes(size);
  fill_pattern(buffer, {bytes.data(), 0, size / info_of(buffer.dtype).bytes});
  return bytes;
}

void store_references(const Buffer& buffer, const Bindings& bindings,
                      const std::function<std::byte*(std::uint64_t, std::uint64_t)>& place) {
  for (const Pointer& pointer : buffer.pointers) {
    store_as(place(pointer.at, sizeof(std::uint64_t)), bindings.address_of(pointer.target));
  }
  for (const StoredMap& stored : buffer.tensor_maps) {
    store_as(place(stored.at, sizeof(tensor_map::MapBytes)), bindings.maps.at(stored.map));
  }
}

}  // namespace gpusim
