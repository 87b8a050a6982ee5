// One element of a product on Blackwell's tensor cores, bit for bit.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpusim::ref {

/// Types have PTX's names, and values are bit patterns. Bits above a type's own are ignored.
struct DotProduct {
  std::string_view a_type;  ///< f16, bf16, tf32, e4m3, e5m2, e2m3, e3m2, e2m1, u8 or s8.
  std::string_view b_type;
  std::string_view d_type = "f32";  ///< Or f16 or s32. C has it too.
  std::vector<std::uint32_t> a;     ///< A row of A. If it is sparse, what is stored of it.
  std::vector<std::uint32_t> b;     ///< For each of those, the element of B that it meets.
  std::uint32_t c = 0;
  unsigned c_shift = 0;                 ///< scale-input-d.
  bool negate = false;                  ///< One of A and B, but not both.
  bool saturate = false;                ///< For integers.
  bool four_bit_kind = false;           ///< kind::mxf4 or kind::mxf4nvf4.
  std::string_view scale_type;          ///< ue8m0 or ue4m3; empty if there are no scales.
  std::vector<std::uint32_t> a_scales;  ///< Each covers an equal share of `a`.
  std::vector<std::uint32_t> b_scales;
};

/// tcgen05.mma, and every mma.sync that is one instruction of the tensor core.
std::uint32_t native_dot(const DotProduct& dot);

/// mma.sync on 8-bit floats where the assembler expands it, as on sm_90 and sm_100.
std::uint32_t expanded_dot(const DotProduct& dot);

}  // namespace gpusim::ref
