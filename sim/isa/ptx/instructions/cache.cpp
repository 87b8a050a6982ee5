// Prefetches and cache policies. gpusim has no caches, and a prefetch never faults, so these only
// have their operands checked.
#include <string>

#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

void decode_prefetch(Decoder& in) {
  in.address(0, in.space());
  in.emit_no_effect();
}

void decode_line_hint(Decoder& in) {
  if (in.immediate(1) != 128) in.reject("the size must be 128");
  decode_prefetch(in);
}

void decode_bulk_prefetch(Decoder& in) {
  in.read(1, Type::kU32);
  in.skip_cache_policy();
  decode_prefetch(in);
}

// A policy is opaque, so any value will do.
void create_policy(Warp& warp, const Op& op, LaneMask lanes) {
  for (const unsigned lane : EachLane(lanes))
    write_lane(warp.row(op.slots[0]), lane, std::uint64_t{1} << 60);
}

void decode_create_policy(Decoder& in) {
  in.write(0, Type::kB64);
  if (in.has("range")) {
    in.address(1, in.space());
    in.read(2, Type::kU32);
    in.read(3, Type::kU32);
  } else if (in.has("cvt") || in.operand_count() > 1) {
    in.read(1, in.has("cvt") ? Type::kB64 : Type::kF32);
  }
  in.emit(create_policy);
}

}  // namespace

Forms cache_forms() {
  const std::string priorities =
      " L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"
      " {L2::evict_first|L2::evict_unchanged} b64";
  Forms forms{
      {"prefetch {global|local} L1|L2", kSm75, decode_prefetch},
      {"prefetch {global} L2::evict_last|L2::evict_normal", kSm80, decode_prefetch},
      {"prefetch {const|param} tensormap", kSm90, decode_prefetch},
      {"prefetchu L1", kSm75, decode_prefetch},
      {"cp.async.bulk.prefetch L2 global {L2::cache_hint}", kSm90, decode_bulk_prefetch},
      {"applypriority {global} L2::evict_normal", kSm80, decode_line_hint},
      // Discarded bytes are indeterminate, and keeping them is one legal outcome.
      {"discard {global} L2", kSm80, decode_line_hint},
      {"createpolicy range {global}" + priorities, kSm80, decode_create_policy},
      {"createpolicy fractional" + priorities, kSm80, decode_create_policy},
      {"createpolicy cvt L2 b64", kSm80, decode_create_policy},
  };
  return all_with(kHints, std::move(forms));
}

}  // namespace gpusim::ptx
