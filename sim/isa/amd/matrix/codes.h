// The number formats of up to 8 bits that matrix instructions take.
#pragma once

#include "sim/isa/amd/matrix/product.h"

namespace gpusim::amd {

/// The first five are in the order in which f8f6f4 numbers them.
enum class Coding : std::uint8_t {
  kFp8,      ///< e4m3
  kBf8,      ///< e5m2
  kFp6,      ///< e2m3, all finite
  kBf6,      ///< e3m2, all finite
  kFp4,      ///< e2m1, all finite
  kFp8Fnuz,  ///< gfx942's: a bias larger by one, and -0 is the only NaN.
  kBf8Fnuz,
  kE8m0,
  kSigned,
  kUnsigned,
};

unsigned bits_of(Coding coding);
const Codes& codes_of(Coding coding);

}  // namespace gpusim::amd
