// One of several machines' shares of a job.
#pragma once

#include <charconv>
#include <string>

#include "gpusim/error.h"

namespace gpusim {

struct Shard {
  unsigned index = 0;
  unsigned count = 1;
};

/// From "I/N". Some CI systems count from 0 and some from 1, so N/N is 0/N. Throws InputError.
inline Shard parse_shard(const std::string& text) {
  Shard shard;
  const char* const end = text.data() + text.size();
  const auto index = std::from_chars(text.data(), end, shard.index);
  if (index.ec == std::errc() && index.ptr != end && *index.ptr == '/') {
    const auto count = std::from_chars(index.ptr + 1, end, shard.count);
    if (count.ec == std::errc() && count.ptr == end && shard.count != 0 &&
        shard.index <= shard.count) {
      return {shard.index % shard.count, shard.count};
    }
  }
  throw InputError("--shard: expected I/N, with I no larger than N, found '" + text + "'");
}

}  // namespace gpusim
