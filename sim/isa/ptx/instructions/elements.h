// Moving values between registers and the bytes that they are in memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/ptx/decoder.h"

namespace gpusim::ptx {

struct alignas(64) Row : std::array<std::uint32_t, kWarpSize> {};

template <Handler kHandler>
void execute_and_go_on(Warp& warp, const Op& op, LaneMask lanes) {
  kHandler(warp, op, lanes);
  warp.go_on(op, lanes);
}

/// `kHandler` for the widest vectors, followed by Warp::go_on(), which it must not call itself.
template <Handler kHandler>
Handler chained() {
  return widest<execute_and_go_on<kHandler>>();
}

/// Copies the words of `lanes` only. The rows are the same or disjoint.
inline void copy_row(std::uint32_t* to, const std::uint32_t* from, LaneMask lanes) {
  Row whole;
  if (lanes == kFullWarp) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) whole[lane] = from[lane];
  } else {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const bool is_kept = (static_cast<std::uint32_t>(lanes) & kLaneBits[lane]) == 0;
      whole[lane] = numeric::blend(is_kept, to[lane], from[lane]);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = whole[lane];
}

/// The lanes of `among` whose word is the same as that of the lowest.
inline LaneMask lanes_like_first(const std::uint32_t* row, LaneMask among) {
  const std::uint32_t first = row[lowest_lane(among)];
  return among & lanes_where([&](std::size_t lane) { return row[lane] == first; });
}

/// One lane's value of the widest operand: .b128, or a vector of that size.
using ValueBytes = std::array<std::byte, 16>;

/// An operand of one or more registers, which lie side by side in memory.
struct Elements {
  std::uint8_t first = 0;  ///< In Op::slots.
  std::uint8_t count = 1;
  std::uint8_t bytes = 0;  ///< Of each.

  bool operator==(const Elements&) const = default;
  std::uint32_t total_bytes() const { return count * bytes; }

  /// Calls `visit(row, offset, size)` for each row, with where its part lies in memory.
  template <class Visit>
  void for_each_row(Warp& warp, const Op& op, Visit visit) const {
    for (unsigned element = 0; element < count; ++element) {
      std::uint32_t* row = warp.row(op.slots[first + element]);
      for (unsigned done = 0; done < bytes; done += 4, row += kWarpSize) {
        visit(row, element * bytes + done, std::min<unsigned>(bytes, 4));
      }
    }
  }

  Routes routes() const {
    Routes routes;
    for (unsigned at = 0, size = std::min<unsigned>(bytes, 4); at < total_bytes(); at += size) {
      add_routes(routes,
                 {.memory_bit = static_cast<std::uint16_t>(8 * at),
                  .use = static_cast<std::uint16_t>(first + at / bytes),
                  .word = static_cast<std::uint16_t>(at % bytes / 4 * kWarpSize)},
                 size, kWarpSize);
    }
    return routes;
  }

  void read(Warp& warp, const Op& op, unsigned lane, std::byte* to) const {
    for_each_row(warp, op, [&](const std::uint32_t* row, unsigned offset, unsigned size) {
      std::memcpy(to + offset, row + lane, size);
    });
  }

  void write(Warp& warp, const Op& op, unsigned lane, const std::byte* from) const {
    for_each_row(warp, op, [&](std::uint32_t* row, unsigned offset, unsigned size) {
      row[lane] = 0;
      std::memcpy(row + lane, from + offset, size);
    });
  }
};

/// Binds an operand of the instruction's type and vector length.
inline Elements bind_elements(Decoder& in, unsigned position, Use use,
                              Width width = Width::kExact) {
  const unsigned count = in.vector_length();
  const unsigned first = use == Use::kRead ? in.read_vector(position, count, in.type(), width)
                                           : in.write_vector(position, count, in.type(), width);
  return {static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(count),
          static_cast<std::uint8_t>(bit_width(in.type()) / 8)};
}

}  // namespace gpusim::ptx
