// AMD's cache bits and cache instructions, in the checker's terms of scopes and fences.
#pragma once

#include <optional>
#include <string>

#include "sim/core/machine/observer.h"
#include "sim/isa/amd/decoder.h"

namespace gpusim::amd {

/// gfx9's first cache bit, by either of its names.
bool has_sc0(Decoder& in);
/// Reads all of an instruction's cache bits. Nothing if they make an ordinary access of it.
std::optional<Scope> decode_scope(Decoder& in);

void announce_fence(const Warp& warp, const Op& op, Ordering ordering, WaitQueues follows = 0);

/// Around a strong access. Within a workgroup no instruction marks a release or an acquire, and on
/// gfx1250 none need mark a release beyond it either; so every strong access counts as one.
void before_strong_access(const Warp& warp, const Op& op, const Request& request);
void after_strong_access(const Warp& warp, const Op& op, const Request& request);

/// Warns that a result rests on a rule that no source settles. `rule` says what gpusim does.
void warn_unverified(const Warp& warp, const Op& op, LaneMask lanes, const std::string& rule);

}  // namespace gpusim::amd
