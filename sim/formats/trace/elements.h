// The elements of buffers: their sizes, and numbers into their bits and out again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/trace.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim {

struct DTypeInfo {
  std::string_view name;
  unsigned bytes;
  std::string_view npy_descr;  ///< How a .npy file names the type that stores it.
  TensorType tensor_type;
  bool is_signed;
  std::optional<numeric::FloatFormat> format;  ///< Nothing for an integer.
};

/// In the order of DType.
std::span<const DTypeInfo> all_dtypes();
std::vector<std::string_view> dtype_names();
/// Null unless `name` is one of those.
const DTypeInfo* find_dtype(std::string_view name);
inline const DTypeInfo& info_of(DType dtype) { return all_dtypes()[static_cast<unsigned>(dtype)]; }

/// f16, f32 or f64, if one has that many bytes.
std::optional<DType> float_of_size(std::size_t bytes);

/// Stops at the largest 64-bit number, rather than wrap.
std::uint64_t element_count(std::span<const std::uint64_t> shape);
/// The indices of element number `flat`, in C order.
std::vector<std::uint64_t> index_in(std::span<const std::uint64_t> shape, std::uint64_t flat);
/// Of a validated buffer.
std::uint64_t byte_size(const Buffer& buffer);

/// Whether `bytes` bytes hold `value`, read as signed or as unsigned.
bool fits_in(std::int64_t value, unsigned bytes);
/// False if `dtype` is an integer type and `number` has a fraction or too many bits for it.
bool can_hold(DType dtype, const Number& number);
/// Integers wrap, and floats round to nearest even. A double must pass can_hold().
std::uint64_t element_bits(DType dtype, const Number& number);

std::uint64_t load_element(DType dtype, const std::byte* from);
void store_element(DType dtype, std::byte* to, std::uint64_t bits);

/// Exact for every type where long double has a 64-bit significand.
long double element_value(DType dtype, std::uint64_t bits);
/// "-7", or "1.5 (0x3e00)".
std::string describe_element(DType dtype, std::uint64_t bits);
std::string describe(const Number& number);

}  // namespace gpusim
