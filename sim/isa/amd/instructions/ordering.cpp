#include "sim/isa/amd/instructions/ordering.h"

namespace gpusim::amd {

bool has_sc0(Decoder& in) {
  const bool by_old_name = in.has("glc");  // Asked in any case, so that it counts as understood.
  return in.has("sc0") || by_old_name;
}

std::optional<Scope> decode_scope(Decoder& in) {
  if (in.is_gfx9()) {
    in.has("nt");
    const bool past_l1 = has_sc0(in);
    return in.has("sc1") ? Scope::kDevice : past_l1 ? std::optional(Scope::kBlock) : std::nullopt;
  }
  in.has("nv");
  in.modifier("th");
  const std::string_view scope = in.modifier("scope").value_or("SCOPE_CU");
  if (scope == "SCOPE_DEV" || scope == "SCOPE_SYS") return Scope::kDevice;
  if (scope == "SCOPE_SE") return Scope::kCluster;
  if (scope != "SCOPE_CU") in.reject("there is no scope " + std::string(scope));
  return std::nullopt;
}

void announce_fence(const Warp& warp, const Op& op, Ordering ordering, WaitQueues follows) {
  for (Observer* observer : warp.observers()) {
    observer->fenced(warp, op, warp.live(), {.ordering = ordering, .follows = follows});
  }
}

void before_strong_access(const Warp& warp, const Op& op, const Request& request) {
  if (request.kind == AccessKind::kRead) return;
  const bool is_gfx9 = warp.width() == wave_size(kGfx942);
  // One wave's LDS operations take effect in order.
  const WaitQueues follows = request.space == Space::kShared ? kLds : 0;
  announce_fence(warp, op, {Semantics::kRelease, is_gfx9 ? Scope::kBlock : request.ordering.scope},
                 follows);
}

void after_strong_access(const Warp& warp, const Op& op, const Request& request) {
  if (request.kind != AccessKind::kWrite)
    announce_fence(warp, op, {Semantics::kAcquire, Scope::kBlock});
}

void warn_unverified(const Warp& warp, const Op& op, LaneMask lanes, const std::string& rule) {
  caution(warp, op, lanes,
          {"unverified-rule", FindingKind::kUnverified,
           "the result rests on a rule that is unknown or disputed: " + rule,
           "avoid depending on it, or run `gpusim-hwcheck survey` on an AMD GPU"});
}

}  // namespace gpusim::amd
