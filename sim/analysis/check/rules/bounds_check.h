// The machine stops an access that leaves shared memory, the stack or the constant bank. This finds
// the ones that stay inside, but leave the variable that their address was derived from.
#pragma once

#include <cstdint>
#include <span>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/address_source.h"
#include "sim/core/machine/tensor_operation.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

/// The variable that one lane's pointer was derived from.
struct Pointee {
  AddressSource source = address_source::kNumber;
  std::uint32_t frame = 0;  ///< For a local array, that of the call which it belongs to.
};

/// A local array must be one of the running function's.
Pointee pointee_of(const Warp& warp, AddressSource source, unsigned lane);

void check_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                  const Access& access, Hull hull);
void check_bounds(Findings& findings, const InFlight& flight);
void check_bounds(Findings& findings, const Warp& warp, const Op& op,
                  const TensorOperation& operation);
/// For an operation that has a Traits::array.
void check_array_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                        const Access& access);
/// `pointees` goes by lane.
void check_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                  const Access& access, std::span<const Pointee> pointees);

/// Whether the lane's access would be in bounds anywhere in the `bytes` bytes from a generic
/// address on.
bool lies_in_one_variable(const Warp& warp, const Op& op, const Access& access, unsigned lane,
                          std::uint64_t address, std::uint64_t bytes);

}  // namespace gpusim::check
