// The GPU's wavefront counts, from the files in data/.
#pragma once

#include <string>
#include <vector>

#include "gpusim/layout/banks.h"

namespace gpusim::test {

struct Measurement {
  std::string mnemonic;
  SharedAccess access;
  unsigned wavefronts = 0;
  std::string text;  ///< The line of the file.
};

std::vector<Measurement> read_measurements(const std::string& file);

/// 4 for "ld.v4.u32" and for "ldmatrix.sync.aligned.m8n8.x4.b16".
unsigned register_count(const std::string& mnemonic);

}  // namespace gpusim::test
