// ldmatrix and stmatrix for a GPU that has neither, from shuffles and plain loads and stores.
//
// A Group is a sub-group of 32 lanes, all of which must make the call:
//
//                                  SYCL                              HIP
//   group.lane()                   sg.get_local_linear_id()          __lane_id() % 32
//   group.shuffle(value, lane)     select_from_group(sg, value, l)   __shfl(value, lane, 32)
//
// As with the instructions, the caller puts a barrier between these and other lanes' accesses.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define PORT_FUNCTION __device__
#else
#define PORT_FUNCTION
#endif

namespace port {

/// The index in shared memory of the low (0) or high (1) half of this lane's register `matrix`.
/// Lane 8 i + r knows where row r of matrix i starts, so the others have to ask it.
template <bool kTrans, class Group>
PORT_FUNCTION std::uint32_t locate(Group& group, std::uint32_t row_byte, unsigned matrix,
                                   unsigned half) {
  const unsigned down = group.lane() / 4;
  const unsigned across = group.lane() % 4 * 2 + half;
  const unsigned row = kTrans ? across : down;
  const unsigned column = kTrans ? down : across;
  return group.shuffle(row_byte, 8 * matrix + row) / 2 + column;
}

/// `row_byte` is the address that this lane gives, from the start of `shared`.
template <unsigned kCount, bool kTrans, class Group>
PORT_FUNCTION void ldmatrix(Group& group, const std::uint16_t* shared, std::uint32_t row_byte,
                            std::uint32_t* registers) {
  for (unsigned i = 0; i < kCount; ++i) {
    const std::uint32_t low = shared[locate<kTrans>(group, row_byte, i, 0)];
    const std::uint32_t high = shared[locate<kTrans>(group, row_byte, i, 1)];
    registers[i] = high << 16 | low;
  }
}

template <unsigned kCount, bool kTrans, class Group>
PORT_FUNCTION void stmatrix(Group& group, std::uint16_t* shared, std::uint32_t row_byte,
                            const std::uint32_t* registers) {
  for (unsigned i = 0; i < kCount; ++i) {
    shared[locate<kTrans>(group, row_byte, i, 0)] = static_cast<std::uint16_t>(registers[i]);
    shared[locate<kTrans>(group, row_byte, i, 1)] = static_cast<std::uint16_t>(registers[i] >> 16);
  }
}

}  // namespace port
