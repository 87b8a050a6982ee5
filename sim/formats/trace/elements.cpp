#include "sim/formats/trace/elements.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace gpusim {
namespace {

constexpr std::array<DTypeInfo, 14> kDTypes{{
    {"u8", 1, "|u1", TensorType::kU8, false},
    {"i8", 1, "|i1", TensorType::kU8, true},
    {"u16", 2, "<u2", TensorType::kU16, false},
    {"i16", 2, "<i2", TensorType::kU16, true},
    {"u32", 4, "<u4", TensorType::kU32, false},
    {"i32", 4, "<i4", TensorType::kI32, true},
    {"u64", 8, "<u8", TensorType::kU64, false},
    {"i64", 8, "<i8", TensorType::kI64, true},
    {"f16", 2, "<f2", TensorType::kF16, true, numeric::kF16},
    {"bf16", 2, "<u2", TensorType::kBf16, true, numeric::kBf16},
    {"f32", 4, "<f4", TensorType::kF32, true, numeric::kF32},
    {"f64", 8, "<f8", TensorType::kF64, true, numeric::kF64},
    {"e4m3", 1, "|u1", TensorType::kU8, true, numeric::kE4m3},
    {"e5m2", 1, "|u1", TensorType::kU8, true, numeric::kE5m2},
}};

std::int64_t sign_extended(std::uint64_t bits, unsigned bytes) {
  const unsigned unused = 64 - 8 * bytes;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::uint64_t float_bits(numeric::FloatFormat format, const Number& number) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    const auto bits = static_cast<std::uint64_t>(*integer);
    return numeric::pack(format, {*integer < 0, *integer < 0 ? -bits : bits, 0});
  }
  const double value = std::get<double>(number);
  if (!std::isnan(value)) return numeric::narrow(format, value);
  // The quiet NaN that NumPy and C write, not the GPU's own.
  const std::uint64_t nan =
      format.has_infinity ? format.infinity() | format.min_normal() >> 1 : format.nan();
  return std::signbit(value) ? nan | format.sign_bit() : nan;
}

}  // namespace

std::span<const DTypeInfo> all_dtypes() { return kDTypes; }
std::string_view to_string(DType dtype) { return info_of(dtype).name; }

std::vector<std::string_view> dtype_names() {
  std::vector<std::string_view> names;
  for (const DTypeInfo& info : all_dtypes()) names.push_back(info.name);
  return names;
}

const DTypeInfo* find_dtype(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

std::optional<DType> float_of_size(std::size_t bytes) {
  for (const DType dtype : {DType::kF16, DType::kF32, DType::kF64}) {
    if (info_of(dtype).bytes == bytes) return dtype;
  }
  return std::nullopt;
}

std::uint64_t element_count(std::span<const std::uint64_t> shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      count = std::numeric_limits<std::uint64_t>::max();
    }
  }
  return count;
}

std::vector<std::uint64_t> index_in(std::span<const std::uint64_t> shape, std::uint64_t flat) {
  std::vector<std::uint64_t> index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) {
    index[axis] = flat % shape[axis];
  }
  return index;
}

std::uint64_t byte_size(const Buffer& buffer) {
  return element_count(buffer.shape) * info_of(buffer.dtype).bytes;
}

bool fits_in(std::int64_t value, unsigned bytes) {
  return bytes >= 8 || value >> (8 * bytes) == 0 || value >> (8 * bytes - 1) == -1;
}

bool can_hold(DType dtype, const Number& number) {
  const DTypeInfo& info = info_of(dtype);
  if (info.format) return true;
  if (const auto* integer = std::get_if<std::int64_t>(&number))
    return fits_in(*integer, info.bytes);
  const double value = std::get<double>(number);
  return value == std::trunc(value) && std::abs(value) < 0x1p63 &&
         fits_in(static_cast<std::int64_t>(value), info.bytes);
}

std::uint64_t element_bits(DType dtype, const Number& number) {
  const DTypeInfo& info = info_of(dtype);
  if (info.format) return float_bits(*info.format, number);
  return std::visit([](auto value) { return static_cast<std::int64_t>(value); }, number);
}

std::uint64_t load_element(DType dtype, const std::byte* from) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, info_of(dtype).bytes);
  return bits;
}

void store_element(DType dtype, std::byte* to, std::uint64_t bits) {
  std::memcpy(to, &bits, info_of(dtype).bytes);
}

long double element_value(DType dtype, std::uint64_t bits) {
  const DTypeInfo& info = info_of(dtype);
  if (info.format) return numeric::widen(*info.format, bits);
  if (info.is_signed) return sign_extended(bits, info.bytes);
  return bits;
}

std::string describe_element(DType dtype, std::uint64_t bits) {
  const DTypeInfo& info = info_of(dtype);
  if (!info.format) {
    return info.is_signed ? std::to_string(sign_extended(bits, info.bytes)) : std::to_string(bits);
  }
  const double value = numeric::widen(*info.format, bits);
  const std::string digits = dtype == DType::kF64 ? fmt::format("{}", value)
                                                  : fmt::format("{}", static_cast<float>(value));
  return fmt::format("{} (0x{:0{}x})", digits, bits, 2 * info.bytes);
}

std::string describe(const Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

}  // namespace gpusim
