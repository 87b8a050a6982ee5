// One of several machines' shares of a job.
#pragma once

#include <string>

#include "gpusim/error.h"
#include "sim/core/base/words.h"

namespace gpusim {

struct Shard {
  unsigned index = 0;
  unsigned count = 1;
};

/// From "I/N". Some CI systems count from 0 and some from 1, so N/N is 0/N. Throws InputError.
inline Shard parse_shard(const std::string& text) {
  if (const std::size_t slash = text.find('/'); slash != std::string::npos) {
    const auto index = parse_integer<unsigned>(text.substr(0, slash));
    const auto count = parse_integer<unsigned>(text.substr(slash + 1));
    if (index && count && *count != 0 && *index <= *count) return {*index % *count, *count};
  }
  throw InputError("--shard: expected I/N, with I no larger than N, found '" + text + "'");
}

}  // namespace gpusim
