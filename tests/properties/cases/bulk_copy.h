// One bulk copy or reduction; and a warp's st.async or red.async.
#pragma once

#include <optional>

#include "ref/reduction.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

/// Who issues a copy into shared memory, and which blocks get it.
struct Delivery {
  enum Kind { kOwnBlock, kOneBlock, kMulticast };

  Kind kind = kOwnBlock;
  unsigned blocks = 1;
  unsigned issuer = 0;
  std::vector<unsigned> receivers;

  std::string_view space() const { return kind == kOwnBlock ? "shared::cta" : "shared::cluster"; }
  std::string_view multicast_qualifier() const {
    return kind == kMulticast ? ".multicast::cluster" : "";
  }
  /// The last operand of a multicast, with its comma.
  std::string mask_operand() const;
  /// Declares the operands for the start of the destination's shared memory, and for its mbarrier.
  std::pair<std::string, std::string> destination(Kernel& kernel) const;
  std::vector<unsigned> bytes_per_block(unsigned bytes) const;
};

Delivery random_delivery(Dice& dice);
/// Makes `issuer` wait for the bulk copies that it has issued into global memory.
void emit_bulk_wait(Kernel& kernel, const std::string& issuer);

struct BulkCopy {
  enum Direction { kGlobalToShared, kSharedToShared, kSharedToGlobal };

  ref::State initial;
  Direction direction = kGlobalToShared;
  Delivery delivery;
  std::optional<ref::Reduction> reduction;
  unsigned from = 0;
  unsigned to = 0;
  unsigned size = 16;
};

BulkCopy random_bulk_copy(Dice& dice);
Trace to_trace(const BulkCopy& copy);

/// From the registers of block 0 to the shared memory of block 1.
struct RemoteStore {
  ref::State initial;
  std::optional<ref::Reduction> reduction;
  ref::Type type;
  unsigned count = 1;
  std::vector<unsigned> offsets;
  std::vector<unsigned> active;
};

RemoteStore random_remote_store(Dice& dice);
Trace to_trace(const RemoteStore& store);

}  // namespace gpusim::cases
