// One operand of an instruction, read from its text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/isa/amd/image.h"
#include "sim/isa/amd/registers.h"
#include "sim/isa/amd/target.h"

namespace gpusim::amd {

/// How an instruction takes a constant that is written as a float, or has fewer bits than it needs.
enum class Reading : std::uint8_t { kBits32, kBits64, kF16, kBf16, kF64 };

struct Operand {
  enum class Kind : std::uint8_t { kVector, kScalar, kConstant, kOff, kNull };
  enum class Half : std::uint8_t { kWhole, kLow, kHigh };  ///< v1, v1.l or v1.h

  Kind kind = Kind::kConstant;
  unsigned number = 0;  ///< Of its first register, as in RegisterUse.
  unsigned dwords = 0;  ///< Its registers.
  std::int64_t integer = 0;
  std::optional<double> real;  ///< In place of `integer`.
  bool is_whole = false;       ///< `integer` has all 64 bits, however small it is.
  bool negates = false;
  bool absolute = false;
  bool sign_extends = false;
  Half half = Half::kWhole;

  unsigned end() const { return number + dwords; }
  bool overlaps(const Operand& other) const { return number < other.end() && other.number < end(); }
  bool has_modifiers() const { return negates || absolute || sign_extends || half != Half::kWhole; }
  /// Of a constant.
  std::uint64_t bits(Reading reading) const;
};

/// Throws what Image::evaluate() throws.
Operand parse_operand(std::string_view text, Target target, const Image& image, std::uint64_t pc);

/// The reverse of Operand::number.
std::string register_name_gfx9(unsigned number);
std::string register_name_gfx1250(unsigned number);

/// What src_flat_scratch_base holds on gfx1250. A lane's number goes into bits 52 and up.
inline constexpr std::uint64_t kFlatScratchBase = std::uint64_t{1} << 62;

}  // namespace gpusim::amd
