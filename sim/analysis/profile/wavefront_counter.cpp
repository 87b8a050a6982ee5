#include "sim/analysis/profile/wavefront_counter.h"

#include <string_view>

#include "gpusim/layout/matrix_descriptor.h"
#include "sim/analysis/profile/conflicting_access.h"
#include "sim/core/base/simd.h"
#include "sim/core/machine/block.h"

namespace gpusim {
namespace {

/// What the GPU does for an instruction: `repeats` accesses that all cost the same.
struct Lowering {
  SharedOp op = SharedOp::kStore;
  unsigned bytes = kBankBytes;
  unsigned repeats = 0;
};

Lowering lowering_of(std::string_view mnemonic, const Request& request) {
  const bool generic = request.space == Space::kGeneric;
  if (mnemonic.starts_with("ld.")) {
    return {generic ? SharedOp::kGenericLoad : SharedOp::kLoad, request.bytes, 1};
  }
  if (mnemonic.starts_with("st.") && !mnemonic.starts_with("st.bulk"))
    return {SharedOp::kStore, request.bytes, 1};
  // Those wmma loads that need the alignment of an ldmatrix become one for each column of tiles.
  const bool wmma_tiles =
      (mnemonic.starts_with("wmma.load.a") || mnemonic.starts_with("wmma.load.b")) &&
      request.alignment == kTileLineBytes;
  if (wmma_tiles || mnemonic.starts_with("ldmatrix") || mnemonic.starts_with("stmatrix")) {
    return {SharedOp::kMatrix, kTileLineBytes, request.bytes / kTileLineBytes};
  }
  return {};
}

/// What to add to the offsets of `access` to put its first lane into word 0.
std::uint32_t shift_to_word_0(const Access& access) {
  const std::uint32_t first = access.offsets[lowest_lane(access.lanes)];
  return (access.base.address + first) % kBankBytes - first;
}

inline bool has_pattern(const Access& access, const SharedAccess& pattern) {
  const std::uint32_t shift = shift_to_word_0(access);
  std::uint32_t difference = 0;
  for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
    difference |= (access.offsets[lane] + shift) ^ pattern.addresses[lane];
  }
  return difference == 0 && access.lanes == pattern.lanes;
}

const auto kHasPattern = widest<has_pattern>();

}  // namespace

void WavefrontCounter::count(const Warp& warp, const Op& op, const Request& request,
                             const Access& access) {
  // The GPU's counter leaves out what goes to another block.
  if (request.space != Space::kShared && shared_rank(access.base.address) != warp.block().rank()) {
    return;
  }
  Tally& tally = tallies_.at(warp.kernel(), op);
  const std::uint64_t number = access.pattern * kBankBytes + access.base.address % kBankBytes;
  if (access.pattern == 0 || number != tally.number) {
    tally.number = number;
    if (!kHasPattern(access, tally.pattern)) study(tally, warp, op, request, access);
  }
  tally.add_pattern();
}

[[gnu::noinline]] void WavefrontCounter::study(Tally& tally, const Warp& warp, const Op& op,
                                               const Request& request, const Access& access) const {
  SharedAccess& pattern = tally.pattern;
  if (!tally.repeats) {
    const Lowering lowering = lowering_of(warp.kernel().origin_of(op).mnemonic, request);
    pattern.op = lowering.op;
    pattern.bytes = lowering.bytes;
    tally.repeats = lowering.repeats;
  }
  if (*tally.repeats == 0) return;

  const std::uint32_t shift = shift_to_word_0(access);
  pattern.lanes = access.lanes;
  for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
    pattern.addresses[lane] = access.offsets[lane] + shift;
  }
  const Wavefronts each = shared_wavefronts(pattern);
  const Wavefronts cost{each.actual * *tally.repeats, each.ideal * *tally.repeats};
  tally.pattern_cost = cost;
  if (keeps_worst_ && tally.pattern_is_worst()) {
    tally.set_worst(warp, conflict_of(warp, op, lanes_of(access, pattern.bytes),
                                      shared_bank_rule(pattern), cost));
  }
}

}  // namespace gpusim
