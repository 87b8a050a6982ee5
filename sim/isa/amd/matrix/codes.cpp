#include "sim/isa/amd/matrix/codes.h"

#include <cmath>

#include "sim/core/numeric/float_format.h"

namespace gpusim::amd {
namespace {

using enum Coding;

/// Takes even the top exponent for an ordinary one.
double finite_value(numeric::FloatFormat format, unsigned code) {
  const numeric::Unpacked parts = numeric::unpack(format, code);
  const double magnitude = std::ldexp(parts.significand, parts.exponent);
  return parts.negative ? -magnitude : magnitude;
}

double value_of(Coding coding, unsigned code) {
  switch (coding) {  // clang-format off
    case kFp8: return widen(numeric::kE4m3, code);
    case kBf8: return widen(numeric::kE5m2, code);
    case kFp6: return widen(numeric::kE2m3, code);
    case kBf6: return widen(numeric::kE3m2, code);
    case kFp4: return widen(numeric::kE2m1, code);
    case kFp8Fnuz: return code == 0x80 ? NAN : finite_value(numeric::kE4m3, code) / 2;
    case kBf8Fnuz: return code == 0x80 ? NAN : finite_value(numeric::kE5m2, code) / 2;
    case kE8m0: return code == 0xFF ? NAN : std::ldexp(1, static_cast<int>(code) - 127);
    case kSigned: return static_cast<std::int8_t>(code);
    default: return code;
  }  // clang-format on
}

}  // namespace

unsigned bits_of(Coding coding) {
  return coding == kFp4 ? 4 : coding == kFp6 || coding == kBf6 ? 6 : 8;
}

const Codes& codes_of(Coding coding) {
  static const auto tables = [] {
    std::array<Codes, static_cast<unsigned>(kUnsigned) + 1> all{};
    for (unsigned each = 0; each < all.size(); ++each) {
      for (unsigned code = 0; code < all[each].size(); ++code)
        all[each][code] = static_cast<float>(value_of(static_cast<Coding>(each), code));
    }
    return all;
  }();
  return tables[static_cast<unsigned>(coding)];
}

}  // namespace gpusim::amd
