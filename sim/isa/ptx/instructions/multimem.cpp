// multimem.ld_reduce, multimem.st and multimem.red. No GPU has confirmed their values: each does
// the arithmetic of a global atomic, on the members in the order of their GPUs.
#include "sim/isa/ptx/instructions/multimem.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "sim/core/base/bytes.h"
#include "sim/core/base/digest.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/core/numeric/float_format.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/float_formats.h"
#include "sim/isa/ptx/instructions/reduction.h"

namespace gpusim::ptx {
namespace {

struct Multimem {
  Combine combine = nullptr;    // Null for a store.
  numeric::FloatFormat format;  // Of an element, if it is a float.
  bool adds_bytes = false;
  bool widens = false;  // Sums of halves are kept as f32, and those of bytes as f16.
  AddressOperand address;
  Ordering ordering;
  Elements data;

  Request request(AccessKind kind) const {
    return {Space::kGlobal, kind, ordering, data.total_bytes(), data.total_bytes()};
  }
};

/// One lane's reduction over the members.
class TeamTotal {
 public:
  void add(const Multimem& load, const std::byte* value, bool is_first) {
    const std::uint32_t bytes = load.data.total_bytes();
    if (!load.widens) {
      if (is_first) return void(std::memcpy(total_.data(), value, bytes));
      return load.combine(total_.data(), value, bytes);
    }
    using namespace numeric;
    const unsigned size = load.format.width() / 8;
    const FloatFormat wider = size == 1 ? kF16 : kF32;
    const Overflow overflow = size == 1 ? Overflow::kSaturate : Overflow::kIeee;
    for (std::uint32_t at = 0; at < bytes; at += size) {
      std::uint16_t bits = 0;
      std::memcpy(&bits, value + at, size);
      const double term = widen(load.format, bits);
      sums_[at] = is_first ? term : widen(wider, narrow(wider, sums_[at] + term));
      bits = narrow(load.format, sums_[at], Rounding::kNearestEven, overflow);
      std::memcpy(&total_[at], &bits, size);
    }
  }
  const ValueBytes& bytes() const { return total_; }

 private:
  ValueBytes total_{};
  std::array<double, sizeof(ValueBytes)> sums_{};  // By offset.
};

[[gnu::noinline]] void warn_of_saturation(const Warp& warp, const Op& op, unsigned lane,
                                          const ValueBytes& sums) {
  const numeric::FloatFormat format = op.detail<Multimem>().format;
  const auto is_largest = [&](std::byte sum) {
    return format.magnitude(std::to_integer<unsigned>(sum)) == format.max_finite();
  };
  if (std::ranges::none_of(sums, is_largest)) return;
  caution(warp, op, lane_bit(lane),
          {"unverified-rule", FindingKind::kUnverified,
           "a sum of 8-bit floats reaches the largest one; gpusim saturates, and the manual does "
           "not say what a GPU does",
           "scale the values down, or reduce in a wider type"});
}

void multimem_load(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& load = op.detail<Multimem>();
  const LaneAddresses addresses = load.address.of(warp, op);
  std::array<TeamTotal, kWarpSize> totals;
  Poll poll{PollTarget::kGlobalMemory, lanes, addresses[lowest_lane(lanes)]};
  access_team(warp, op, addresses, lanes, load.request(AccessKind::kRead),
              [&](const Access& access, unsigned member) {
                for (const unsigned lane : EachLane(access.lanes))
                  totals[lane].add(load, access.host(lane), member == 0);
              });
  for (const unsigned lane : EachLane(lanes)) {
    load.data.write(warp, op, lane, totals[lane].bytes().data());
    if (load.adds_bytes) warn_of_saturation(warp, op, lane, totals[lane].bytes());
    poll.observation = digest_bytes(totals[lane].bytes(), poll.observation);
  }
  if (load.ordering.semantics != Semantics::kWeak) warp.polled(op, poll);
}

void multimem_store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& store = op.detail<Multimem>();
  access_team(warp, op, store.address.of(warp, op), lanes, store.request(AccessKind::kWrite),
              [&](const Access& access, unsigned /*member*/) {
                for (const unsigned lane : EachLane(access.lanes))
                  store.data.read(warp, op, lane, access.host(lane));
              });
}

void multimem_reduce(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& reduce = op.detail<Multimem>();
  access_team(warp, op, reduce.address.of(warp, op), lanes, reduce.request(AccessKind::kAtomic),
              [&](const Access& access, unsigned /*member*/) {
                for (const unsigned lane : EachLane(access.lanes)) {
                  ValueBytes value;
                  reduce.data.read(warp, op, lane, value.data());
                  reduce.combine(access.host(lane), value.data(), reduce.data.total_bytes());
                }
                warp.cluster().note_write(access.space);
                warp.wrote_strongly(access.space);
              });
}

Routes multimem_store_routes(const Op& op) { return op.detail<Multimem>().data.routes(); }

// Each member's bytes go into the same registers.
Routes multimem_load_routes(const Op& op) {
  const Routes routes = op.detail<Multimem>().data.routes();
  Routes all;
  for (unsigned member = 0; member < kMaxTeam; ++member) {
    for (const Route& route : routes) all.emplace_back(route).part = member;
  }
  return all;
}

template <AccessKind kKind>
void decode_multimem(Decoder& in) {
  constexpr bool kLoads = kKind == AccessKind::kRead;
  Multimem effect;
  effect.data = bind_elements(in, kLoads ? 0 : 1, kLoads ? Use::kWrite : Use::kRead);
  effect.address = in.address(kLoads ? 1 : 0, Space::kGlobal);
  effect.ordering = in.ordering(
      {kKind == AccessKind::kAtomic ? Semantics::kRelaxed : Semantics::kWeak, Scope::kSystem});
  if (kKind != AccessKind::kWrite)
    effect.combine = reduction(reduce_op_of(in), in.type(), ReduceUnit::kGlobalAtomic);
  effect.format = format_of(in.type());
  effect.adds_bytes = effect.format.width() == 8 && in.has("add");
  effect.widens = in.has("acc::f32") || in.has("acc::f16");
  in.traits().space = Space::kGlobal;
  in.traits().is_strong = effect.ordering.semantics != Semantics::kWeak;
  in.scope().linker().program().has_strong_loads |= kLoads;
  in.scope().linker().program().may_poll |= kLoads;
  in.emit(kLoads                        ? multimem_load
          : kKind == AccessKind::kWrite ? multimem_store
                                        : multimem_reduce,
          effect);
}

}  // namespace

void warn_of_plain_multicast(const Warp& warp, const Op& op, LaneMask lanes) {
  caution(
      warp, op, lanes,
      {"plain-multicast-write", FindingKind::kOutOfBounds,
       "an ordinary instruction writes to a multicast address, which the manual leaves undefined",
       "use multimem.st or multimem.red, which ptxas turns into the same kind of instruction"});
}

Forms multimem_forms() {
  // ptxas gives a weak multimem.ld_reduce the machine code of a relaxed one.
  constexpr Traits kLoads{
      .effect = Effect::kLoads, .skips_cache = true, .routes = multimem_load_routes};
  constexpr Traits kStores{.effect = Effect::kStores, .routes = multimem_store_routes};
  constexpr Traits kUpdates{.effect = Effect::kUpdates};
  const std::string scope = " cta|cluster|gpu|sys";
  Forms forms;
  const auto add_load = [&](const std::string& rest, const Targets& needs = kSm90) {
    for (const std::string& ordering : {std::string("{weak}"), "relaxed|acquire" + scope}) {
      forms.push_back({fmt::format("multimem.ld_reduce {} {{global}} {}", ordering, rest), needs,
                       decode_multimem<AccessKind::kRead>, kLoads});
    }
  };
  const auto add_reduce = [&](const std::string& rest) {
    for (const std::string& ordering : {std::string(), " relaxed|release" + scope}) {
      forms.push_back({fmt::format("multimem.red{} {{global}} {}", ordering, rest), kSm90,
                       decode_multimem<AccessKind::kAtomic>, kUpdates});
    }
  };
  for (const char* rest : {"and|or|xor b32|b64", "add u32|s32|u64|f64", "min|max u32|s32|u64|s64",
                           "add {v2|v4} f32", "min|max v2|v4|v8 f16|bf16"}) {
    add_load(rest);
    add_reduce(rest);
  }
  add_load("add {acc::f32} v2|v4|v8 f16|bf16");
  add_load("add {acc::f32} {v2|v4} f16x2|bf16x2");
  add_load("min|max {v2|v4} f16x2|bf16x2");
  add_reduce("add v2|v4|v8 f16|bf16");
  add_reduce("add {v2|v4} f16x2|bf16x2");
  add_reduce("min|max v2|v4 f16x2|bf16x2");
  const auto add_store = [&](const std::string& rest, const Targets& needs = kSm90) {
    for (const std::string& ordering : {std::string("{weak}"), "relaxed|release" + scope}) {
      forms.push_back({fmt::format("multimem.st {} {{global}} {}", ordering, rest), needs,
                       decode_multimem<AccessKind::kWrite>, kStores});
    }
  };
  for (const char* rest :
       {"b32|b64|u32|u64|s32|s64|f64", "v2|v4|v8 f16|bf16", "{v2|v4} f16x2|bf16x2|f32"})
    add_store(rest);
  const Targets with_fp8 = Targets::parse("100f+101f+110f+120a+121a");
  for (const std::string data :
       {"v4|v8 e4m3|e5m2", "v2|v4|v8 e4m3x2|e5m2x2", "{v2|v4} e4m3x4|e5m2x4"}) {
    add_load("add {acc::f16} " + data, with_fp8);
    add_load("min|max " + data, with_fp8);
    add_store(data, with_fp8);
  }
  return forms;
}

}  // namespace gpusim::ptx
