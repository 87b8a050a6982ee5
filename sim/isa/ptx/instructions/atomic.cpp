// atom and red. Lanes take effect one after another, lowest first.
#include <cstring>
#include <string>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/multimem.h"
#include "sim/isa/ptx/instructions/reduction.h"

namespace gpusim::ptx {
namespace {

// What CUDA 13.0 assembles in an atomic's place, for another block's shared memory.
enum class Substitute : std::uint8_t { kNone, kIntegerAdd, kLoadAndStore };

struct Atomic {
  const Reducer* in_global = nullptr;  // Both null for compare-and-swap.
  const Reducer* in_shared = nullptr;
  AddressOperand address;
  Ordering ordering;
  Substitute remote_substitute = Substitute::kNone;
  Elements value;
  Elements replacement;  // What compare-and-swap stores.
  Elements result{.count = 0};

  const Reducer* reducer_for(const Access& access) const {
    return access.space == Space::kGlobal ? in_global : in_shared;
  }
};

// update() for all lanes of a compare-and-swap on 32 bits.
bool swap_words(Warp& warp, const Op& op, const Atomic& atomic, const Access& access) {
  const auto row = [&](const Elements& operand) { return warp.row(op.slots[operand.first]); };
  const std::uint32_t* guesses = row(atomic.value);
  const std::uint32_t* replacements = row(atomic.replacement);
  std::uint32_t* results = row(atomic.result);
  std::uint32_t changes = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    const auto before = load_as<std::uint32_t>(access.host(lane));
    if (before == guesses[lane]) {
      store_as(access.host(lane), replacements[lane]);
      changes |= before ^ replacements[lane];
    }
    results[lane] = before;
  }
  return changes != 0;
}

// update() for all lanes of a reduction on registers of 32 or 64 bits. The elements of a vector do
// not overlap those of another place in it, so they can go one after another.
bool reduce_rows(Warp& warp, const Op& op, const Atomic& atomic, const Access& access) {
  const CombineLanes combine = atomic.reducer_for(access)->lanes;
  const Elements& value = atomic.value;
  if (atomic.result.count == 1)
    return combine(access, 0, warp.row(op.slots[value.first]),
                   warp.row(op.slots[atomic.result.first]));
  alignas(64) std::array<std::uint32_t, sizeof(ValueBytes) / 4 * kWarpSize> before;
  bool changed = false;
  for (unsigned element = 0; element < value.count; ++element) {
    changed |= combine(access, element * value.bytes, warp.row(op.slots[value.first + element]),
                       &before[element * kWarpSize]);
  }
  atomic.result.for_each_row(warp, op, [&](std::uint32_t* row, unsigned offset, unsigned /*size*/) {
    copy_row(row, &before[offset / 4 * kWarpSize], access.lanes);
  });
  return changed;
}

// Returns whether memory changed.
[[gnu::noinline]] bool update(Warp& warp, const Op& op, const Atomic& atomic, const Access& access,
                              unsigned lane) {
  const std::uint32_t bytes = atomic.value.total_bytes();
  std::byte* memory = access.host(lane);
  ValueBytes before;
  ValueBytes value;
  std::memcpy(before.data(), memory, bytes);
  atomic.value.read(warp, op, lane, value.data());
  if (const Reducer* reducer = atomic.reducer_for(access)) {
    reducer->arrays(memory, value.data(), bytes);
  } else if (std::memcmp(memory, value.data(), bytes) == 0) {
    atomic.replacement.read(warp, op, lane, memory);
  }
  atomic.result.write(warp, op, lane, before.data());
  return std::memcmp(memory, before.data(), bytes) != 0;
}

bool update_all(Warp& warp, const Op& op, const Atomic& atomic, const Access& access) {
  const bool swaps = atomic.in_global == nullptr;
  const unsigned bytes = atomic.value.bytes;
  if (swaps && bytes == 4) return swap_words(warp, op, atomic, access);
  if (!swaps && (bytes == 4 || bytes == 8)) return reduce_rows(warp, op, atomic, access);
  bool changed = false;
  for (const unsigned lane : EachLane(access.lanes))
    changed |= update(warp, op, atomic, access, lane);
  return changed;
}

Substitute remote_substitute(const Decoder& in) {
  if (in.type() == Type::kF16x2 || in.type() == Type::kBf16x2) return Substitute::kIntegerAdd;
  const bool is_native = in.has("add") || in.has("exch") || in.has("cas");
  return bit_width(in.type()) == 64 && !is_native ? Substitute::kLoadAndStore : Substitute::kNone;
}

[[gnu::noinline]] void report_remote_substitute(const Warp& warp, const Op& op, LaneMask lanes,
                                                const Atomic& atomic) {
  caution(warp, op, lanes,
          {"remote-atomic", FindingKind::kRace,
           std::string("for another block's shared memory, CUDA 13.0 assembles this as ") +
               (atomic.remote_substitute == Substitute::kIntegerAdd ? "a non-atomic integer add"
                                                                    : "a plain load and store") +
               "; gpusim follows the manual",
           "use a compare-and-swap loop, or let the block that owns the memory do the update",
           Severity::kError});
}

void atomic(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& atomic = op.detail<Atomic>();
  const std::uint32_t bytes = atomic.value.total_bytes();
  const Request request{atomic.address.space, AccessKind::kAtomic, atomic.ordering, bytes, bytes};
  const auto perform = [&](const Access& access) {
    if (access.space == Space::kLocal) {
      warp.fault(FindingKind::kOutOfBounds, op, access.lanes, "atomics cannot reach local memory");
    }
    if (atomic.remote_substitute != Substitute::kNone && access.space == Space::kShared &&
        shared_rank(access.base.address) != warp.block().rank()) {
      report_remote_substitute(warp, op, access.lanes, atomic);
    }
    if (update_all(warp, op, atomic, access)) {
      warp.cluster().note_write(access.space);
      warp.wrote_strongly(access.space);
    } else if (atomic.result.count != 0) {
      note_poll(warp, op, access, bytes);
    }
  };
  const LaneAddresses addresses = atomic.address.of(warp, op);
  if (atomic.result.count == 0) return write_to_all(warp, op, addresses, lanes, request, perform);
  access_memory(warp, op, addresses, lanes, request, perform);
}

// [d,] [a], b [, c] [, cache policy]
template <bool kReturns>
void decode_atomic(Decoder& in) {
  constexpr unsigned kAddress = kReturns ? 1 : 0;
  Atomic effect{.address = in.address(kAddress, in.has("async") ? Space::kGlobal : in.space()),
                .ordering = in.ordering({Semantics::kRelaxed, Scope::kDevice}),
                .remote_substitute = remote_substitute(in),
                .value = bind_elements(in, kAddress + 1, Use::kRead)};
  in.scope().linker().program().may_poll |= kReturns;
  if (in.has("cas")) {
    in.traits().guess = static_cast<std::int8_t>(effect.value.first);
    effect.replacement = bind_elements(in, kAddress + 2, Use::kRead);
  } else {
    effect.in_global = reducer(reduce_op_of(in), in.type(), ReduceUnit::kGlobalAtomic);
    effect.in_shared = reducer(reduce_op_of(in), in.type(), ReduceUnit::kSharedAtomic);
  }
  in.traits().bitwise = in.has("and")   ? Bitwise::kAnd
                        : in.has("or")  ? Bitwise::kOr
                        : in.has("xor") ? Bitwise::kXor
                                        : Bitwise::kNo;
  if (kReturns) effect.result = bind_elements(in, 0, Use::kWrite);
  in.traits().space = effect.address.space;
  in.skip_cache_policy();
  in.emit(widest<atomic>(), effect);
}

}  // namespace

Forms atomic_forms() {
  static constexpr Traits kUpdates{.effect = Effect::kUpdates};
  const std::string scope = " {cta|cluster@90|gpu|sys}";
  const std::string anywhere = scope + " {global|shared|shared::cta|shared::cluster@90}";
  const std::string hint = " {L2::cache_hint@80}";
  const std::string atom = "atom {relaxed|acquire|release|acq_rel}";
  Forms forms{
      {atom + anywhere + " cas b16|b32|b64|b128@90", kSm75, decode_atomic<true>, kUpdates},
      {atom + anywhere + hint + " exch b32|b64|b128@90",
       kSm75,
       decode_atomic<true>,
       {.effect = Effect::kUpdates, .overwrites = true}},
  };
  const auto add_both = [&](const std::string& pattern, Target needs) {
    forms.push_back({atom + pattern, needs, decode_atomic<true>, kUpdates});
    forms.push_back({"red {relaxed|release}" + pattern, needs, decode_atomic<false>, kUpdates});
  };
  add_both(anywhere + hint + " and|or|xor b32|b64", kSm75);
  add_both(anywhere + hint + " add u32|s32|u64|f32|f64", kSm75);
  add_both(anywhere + hint + " inc|dec u32", kSm75);
  add_both(anywhere + hint + " min|max u32|s32|u64|s64", kSm75);
  add_both(anywhere + hint + " add noftz f16|f16x2|bf16@90|bf16x2@90", kSm75);
  add_both(scope + " {global}" + hint + " add v2|v4 f32", kSm90);
  add_both(scope + " {global}" + hint + " add|min|max noftz v2|v4|v8 f16|bf16", kSm90);
  add_both(scope + " {global}" + hint + " add|min|max noftz v2|v4 f16x2|bf16x2", kSm90);
  // Nothing can wait for it, and the earliest that it may land is at once.
  forms.push_back({"red.async {mmio} release gpu|sys {global} add u32|s32|u64|s64", kSm100,
                   decode_atomic<false>, kUpdates});
  return forms;
}

}  // namespace gpusim::ptx
