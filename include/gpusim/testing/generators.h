// rapidcheck generators of legal inputs for shared-memory instructions.
//
//   rc::check([] {
//     MatrixWarp warp = *arbitrary_warp(Rows::kDistinct);
//     ...
//   });
#pragma once

#include <rapidcheck.h>

#include <utility>

#include "gpusim/layout/banks.h"
#include "gpusim/testing/matrix_warp.h"

namespace gpusim {

/// Lanes may load the same row, but what stores to the same row leave there is not defined.
enum class Rows : std::uint8_t { kMayRepeat, kDistinct };

namespace testing_detail {

/// Numbers below `limit`, at any size of test. They shrink to 0.
inline rc::Gen<std::vector<std::uint32_t>> numbers(std::size_t count, std::uint32_t limit) {
  return rc::gen::container<std::vector<std::uint32_t>>(
      count, rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, limit)));
}

inline RowAddresses picked_rows(const std::vector<std::uint32_t>& picks, Rows rows) {
  std::array<std::uint32_t, MatrixWarp::kRows> deck{};
  for (unsigned i = 0; i < deck.size(); ++i) deck[i] = i * MatrixWarp::kRowBytes;
  return for_lanes([&](unsigned lane) {
    if (rows == Rows::kMayRepeat) return deck[(lane + picks[lane]) % deck.size()];
    std::swap(deck[lane], deck[lane + picks[lane] % (deck.size() - lane)]);
    return deck[lane];
  });
}

}  // namespace testing_detail

/// Aligned rows in the first MatrixWarp::kRows. They shrink towards row l for lane l.
inline rc::Gen<RowAddresses> arbitrary_rows(Rows rows) {
  return rc::gen::map(testing_detail::numbers(MatrixWarp::kLanes, MatrixWarp::kRows),
                      [rows](const std::vector<std::uint32_t>& picks) {
                        return testing_detail::picked_rows(picks, rows);
                      });
}

/// Such rows, and any bits in the registers and in shared memory. Only the rows shrink.
inline rc::Gen<MatrixWarp> arbitrary_warp(Rows rows) {
  return rc::gen::mapcat(rc::gen::noShrink(testing_detail::numbers(1, UINT32_MAX)),
                         [rows](const std::vector<std::uint32_t>& seed) {
                           rc::Random bits(seed[0]);
                           MatrixWarp filled;
                           for (std::uint16_t& element : filled.shared)
                             element = static_cast<std::uint16_t>(bits.next());
                           for (auto& registers : filled.registers) {
                             for (std::uint32_t& word : registers)
                               word = static_cast<std::uint32_t>(bits.next());
                           }
                           return rc::gen::map(
                               arbitrary_rows(rows), [filled](const RowAddresses& addresses) {
                                 return MatrixWarp{filled.shared, addresses, filled.registers};
                               });
                         });
}

/// A whole warp's access of `bytes` a lane, aligned, within the first `span` bytes.
inline rc::Gen<SharedAccess> arbitrary_access(SharedOp op, unsigned bytes,
                                              std::uint32_t span = 4096) {
  if (!std::has_single_bit(bytes) || bytes > 16 || span < bytes) {
    throw std::invalid_argument("an access has 1, 2, 4, 8 or 16 bytes, which its span must hold");
  }
  return rc::gen::map(testing_detail::numbers(SharedAccess::kLanes, span / bytes),
                      [=](const std::vector<std::uint32_t>& slots) {
                        return SharedAccess{
                            .op = op, .bytes = bytes, .addresses = for_lanes([&](unsigned lane) {
                                                        return slots[lane] * bytes;
                                                      })};
                      });
}

}  // namespace gpusim
