// How a trace spells the values of enums, each in the order of its enum.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/isa/tensor_map/names.h"

namespace gpusim {

template <std::size_t kCount>
using Names = std::array<std::string_view, kCount>;

inline constexpr Names<16> kTensorTypeNames{
    "u8",  "u16",  "u32",     "i32",  "u64",      "i64",   "f16",       "f32",
    "f64", "bf16", "f32_ftz", "tf32", "tf32_ftz", "b4x16", "b4x16_p64", "b6x16_p32"};
inline constexpr Names<3> kInterleaveNames{"none", "16B", "32B"};
inline constexpr Names<2> kOobFillNames{"zero", "nan"};

/// In lower case, and with underscores for hyphens.
std::string folded(std::string_view word);
/// Each turns what other tools call it into gpusim's name: "f16" for "float16", "sm_90a" for
/// "SM90A".
std::string usual_dtype(std::string_view given);
std::string usual_arch(std::string_view given);
/// The index of the name that is `word` when folded.
std::optional<std::size_t> find_folded(std::span<const std::string_view> names,
                                       std::string_view word);

/// The keys of a list of bit patterns, whose elements take 1, 2, 4 and 8 bytes.
inline constexpr Names<4> kBitTypeNames{"b8", "b16", "b32", "b64"};
inline std::string_view bit_type_name(unsigned bytes) {
  return kBitTypeNames.at(std::countr_zero(bytes));
}
inline unsigned width_of_bit_type(std::string_view name) {
  return 1U << (std::find(kBitTypeNames.begin(), kBitTypeNames.end(), name) -
                kBitTypeNames.begin());
}

}  // namespace gpusim
