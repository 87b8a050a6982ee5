// The instructions for atomics in LDS and memory.
#include <fmt/core.h>

#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/numeric/float_format.h"
#include "sim/isa/amd/instructions/atomic_update.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

using numeric::FloatFormat;
using Use = Decoder::Use;

void apply(Warp& warp, const Op& op, const Atomic& atomic) {
  const unsigned bytes = atomic.kind.bytes;
  count_among_copies(warp, op);
  const Addresses at(warp, op, atomic.address, exec(warp), bytes);
  // Whatever its scope bits say, an atomic in memory is done where the whole device sees it.
  const Ordering ordering{Semantics::kRelaxed,
                          at.space == Space::kShared ? Scope::kBlock : Scope::kDevice};
  perform(warp, op, at.lanes, at.whole, {at.space, AccessKind::kAtomic, ordering, bytes, bytes},
          [&](const Access& access) {
            if (update_atomically(warp, op, atomic, access)) {
              warp.cluster().note_write(access.space);
              warp.wrote_strongly(access.space);
            } else if (atomic.result) {
              note_poll(warp, op, access, bytes);
            }
          });
  for (const unsigned lane : EachLane(atomic.result ? exec(warp) & ~at.whole : 0)) {
    for (unsigned i = 0; i < bytes / 4; ++i) row(warp, *atomic.result, i)[lane] = 0;
  }
}

void execute_atomic(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  apply(warp, op, *op.detail<const Atomic*>());
}

void emit(Decoder& in, const Atomic& atomic) {
  in.traits().effect = Effect::kUpdates;
  in.traits().overwrites = atomic.kind.operation == kSwap;
  in.traits().bitwise = atomic.kind.operation == kAnd   ? Bitwise::kAnd
                        : atomic.kind.operation == kOr  ? Bitwise::kOr
                        : atomic.kind.operation == kXor ? Bitwise::kXor
                                                        : Bitwise::kNo;
  in.traits().wait_queues = wait_queues_of(in, atomic.result.has_value());
  if (atomic.kind.operation == kCompareSwap || atomic.kind.operation == kFloatCompareSwap)
    in.traits().guess = static_cast<std::int8_t>(in.use_of(atomic.second, &RegisterUse::reads));
  in.emit(execute_atomic, in.keep(atomic));
}

/// [result,] address, value [, second]
void decode_in_lds(Decoder& in, AtomicKind kind, bool returns) {
  const unsigned dwords = kind.bytes / 4;
  const unsigned first = returns ? 1 : 0;
  Atomic atomic{kind, decode_address(in, first, 0, kind.bytes), in.read_vector(first + 1, dwords)};
  atomic.second = kind.has_second() ? in.read_vector(first + 2, dwords) : atomic.value;
  if (in.name().starts_with("ds_cmpst_")) std::swap(atomic.value, atomic.second);
  if (returns) atomic.result = in.write_vector(0, dwords);
  emit(in, atomic);
}

/// [result,] address, data, base. A buffer has its data first, and its result replaces that.
void decode_in_memory(Decoder& in, AtomicKind kind) {
  const unsigned dwords = kind.bytes / 4;
  const bool returns =
      in.is_gfx9() ? has_sc0(in)
                   : in.modifier("th").value_or("").find("RETURN") != std::string_view::npos;
  decode_scope(in);
  const bool is_buffer = segment_of(in) == Segment::kBuffer;
  const unsigned first = returns && !is_buffer ? 1 : 0;
  Atomic atomic{kind, decode_address(in, is_buffer ? 1 : first, first + 2, kind.bytes),
                in.read_vector(is_buffer ? 0 : first + 1, kind.has_second() ? 2 * dwords : dwords)};
  atomic.second = atomic.value + (kind.has_second() ? dwords * in.width() : 0);
  if (returns) {
    Operand result = in.operand(0);
    result.dwords = dwords;
    atomic.result = is_buffer ? in.bind(result, Use::kWrite) : in.write_vector(0, dwords);
  }
  emit(in, atomic);
}

void exchange_pair(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  for (const Atomic& each : *op.detail<const std::array<Atomic, 2>*>()) apply(warp, op, each);
}

/// result, address, first value, second value
void decode_exchange_pair(Decoder& in, std::uint8_t bytes) {
  const unsigned dwords = bytes / 4;
  const unsigned unit = bytes * (in.name().find("64_rtn") != std::string::npos ? 64 : 1);
  const Slot result = in.write_vector(0, 2 * dwords);
  const unsigned size = dwords * in.width();
  std::array<Atomic, 2> pair{};
  for (const unsigned i : {0, 1}) {
    const Slot value = in.read_vector(2 + i, dwords);
    pair[i] = {{kSwap, bytes}, decode_address(in, 1, 0, bytes), value, value, result + i * size};
    pair[i].address.offset = unit * (in.number(i == 0 ? "offset0" : "offset1") & 255);
  }
  if (pair[1].address.low - result < size ||
      (pair[1].value < result + size && result < pair[1].value + size))
    Decoder::unsupported(in.name() +
                         " with its first result in a register that its second exchange reads");
  in.traits().effect = Effect::kUpdates;
  in.traits().overwrites = true;
  in.traits().wait_queues = kLds;
  in.emit(exchange_pair, in.keep(pair));
}

struct Append {
  AddressOperands address;
  Slot result;
  int sign;
};

/// One atomic counts all the active lanes, and each of them gets the counter as it was.
void count_lanes(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const LaneMask lanes = exec(warp);
  if (lanes == 0) return;
  const Append& append = *op.detail<const Append*>();
  if (scalar(warp, kM0) != 0) {
    warn_unverified(
        warp, op, lanes,
        "M0 is added to the counter's address, as LLVM assumes; AMD's manuals leave it out");
  }
  const unsigned first = lowest_lane(lanes);
  const Addresses at(warp, op, append.address, lanes, 4, -4 * static_cast<std::int32_t>(first));
  const Request request{at.space, AccessKind::kAtomic, {Semantics::kRelaxed, Scope::kBlock}, 4, 4};
  perform(warp, op, at.lanes, lane_bit(first), request, [&](const Access& access) {
    const auto old = load_as<std::uint32_t>(access.host(first));
    store_as<std::uint32_t>(access.host(first), old + append.sign * lane_count(lanes));
    for (const unsigned lane : EachLane(lanes)) warp.row(append.result)[lane] = old;
    warp.cluster().note_write(access.space);
    warp.wrote_strongly(access.space);
  });
}

void decode_append(Decoder& in) {
  in.traits().effect = Effect::kUpdates;
  in.traits().wait_queues = kLds;
  in.emit(count_lanes, in.keep(Append{decode_lane_address(in), in.write_vector(0),
                                      in.name() == "ds_append" ? 1 : -1}));
}

class AtomicTable {
 public:
  /// Each name is an operation, and each is followed by `type`.
  void add_in_lds(std::initializer_list<std::string_view> names, std::string_view type,
                  AtomicKind kind, Targets targets = kAll) {
    for (const bool returns : {false, true}) {
      if (!returns && kind.operation == kSwap) continue;
      forms.push_back({joined("ds_", names, fmt::format("{}_{}", returns ? "_rtn" : "", type)),
                       targets, [=](Decoder& in) { decode_in_lds(in, kind, returns); }});
    }
  }

  void add_in_memory(std::initializer_list<std::string_view> names, AtomicKind kind,
                     Targets targets = kAll) {
    for (const std::string_view segment : {"global_atomic_", "flat_atomic_", "buffer_atomic_"}) {
      forms.push_back(
          {joined(segment, names, ""), targets, [=](Decoder& in) { decode_in_memory(in, kind); }});
    }
  }

  /// `letter` is that of its types, and `gfx9` its name in memory there.
  void add_integer(AtomicOperation operation, char letter,
                   std::initializer_list<std::string_view> in_lds, std::string_view gfx9,
                   std::string_view gfx1250) {
    for (const std::uint8_t bytes : {4, 8}) {
      const std::string type = fmt::format("{}{}", letter, 8 * bytes);
      add_in_lds(in_lds, type, {operation, bytes});
      if (gfx9.empty()) continue;
      add_in_memory(
          {fmt::format("{}{}", gfx9, bytes == 8 ? "_x2" : ""), fmt::format("{}_{}", gfx1250, type)},
          {operation, bytes});
    }
  }

  Forms forms;

 private:
  static std::string joined(std::string_view before, std::initializer_list<std::string_view> names,
                            std::string_view after) {
    std::string all;
    for (const std::string_view name : names)
      all += fmt::format("{}{}{}{}", all.empty() ? "" : "|", before, name, after);
    return all;
  }
};

}  // namespace

Forms atomic_forms() {
  AtomicTable table;
  table.add_integer(kSwap, 'b', {"wrxchg", "storexchg"}, "swap", "swap");
  table.add_integer(kCompareSwap, 'b', {"cmpst", "cmpstore"}, "cmpswap", "cmpswap");
  table.add_integer(kAdd, 'u', {"add"}, "add", "add");
  table.add_integer(kSubtract, 'u', {"sub"}, "sub", "sub");
  table.add_integer(kReverseSubtract, 'u', {"rsub"}, "", "");
  table.add_integer(kSignedMin, 'i', {"min"}, "smin", "min");
  table.add_integer(kSignedMax, 'i', {"max"}, "smax", "max");
  table.add_integer(kMin, 'u', {"min"}, "umin", "min");
  table.add_integer(kMax, 'u', {"max"}, "umax", "max");
  table.add_integer(kAnd, 'b', {"and"}, "and", "and");
  table.add_integer(kOr, 'b', {"or"}, "or", "or");
  table.add_integer(kXor, 'b', {"xor"}, "xor", "xor");
  table.add_integer(kMaskOr, 'b', {"mskor"}, "", "");
  table.add_integer(kIncrement, 'u', {"inc"}, "inc", "inc");
  table.add_integer(kDecrement, 'u', {"dec"}, "dec", "dec");
  table.add_in_lds({"cond_sub"}, "u32", {kConditionalSubtract}, kGfx1250);
  table.add_in_lds({"sub_clamp"}, "u32", {kClampedSubtract}, kGfx1250);
  table.add_in_memory({"cond_sub_u32"}, {kConditionalSubtract}, kGfx1250);
  table.add_in_memory({"sub_clamp_u32"}, {kClampedSubtract}, kGfx1250);
  for (const FloatFormat format : {numeric::kF32, numeric::kF64}) {
    const auto bytes = static_cast<std::uint8_t>(format.width() / 8);
    const std::string type = fmt::format("f{}", format.width());
    table.add_in_lds({"add"}, type, {kFloatAdd, bytes, format});
    table.add_in_lds({"min", "min_num"}, type, {kFloatMin, bytes, format});
    table.add_in_lds({"max", "max_num"}, type, {kFloatMax, bytes, format});
    table.add_in_lds({"cmpst"}, type, {kFloatCompareSwap, bytes, format}, kGfx9);
    table.add_in_memory({"add_" + type}, {kFloatAdd, bytes, format});
    table.add_in_memory({"min_" + type, "min_num_" + type}, {kFloatMin, bytes, format},
                        bytes == 8 ? kAll : Targets{kGfx1250});
    table.add_in_memory({"max_" + type, "max_num_" + type}, {kFloatMax, bytes, format},
                        bytes == 8 ? kAll : Targets{kGfx1250});
  }
  table.add_in_lds({"pk_add"}, "f16", {kFloatAdd, 4, numeric::kF16});
  table.add_in_lds({"pk_add"}, "bf16", {kFloatAdd, 4, numeric::kBf16});
  table.add_in_memory({"pk_add_f16"}, {kFloatAdd, 4, numeric::kF16});
  table.add_in_memory({"pk_add_bf16"}, {kFloatAdd, 4, numeric::kBf16});
  table.forms.back().targets = kGfx950 | kGfx1250;  // The form for buffers.
  for (const std::uint8_t bytes : {4, 8}) {
    for (const char* names : {"ds_wrxchg2_rtn_b{0}|ds_storexchg_2addr_rtn_b{0}",
                              "ds_wrxchg2st64_rtn_b{0}|ds_storexchg_2addr_stride64_rtn_b{0}"}) {
      table.forms.push_back({fmt::format(fmt::runtime(names), 8 * bytes), kAll,
                             [=](Decoder& in) { decode_exchange_pair(in, bytes); }});
    }
  }
  for (const char* name : {"ds_append", "ds_consume"})
    table.forms.push_back({name, kAll, decode_append});
  return std::move(table.forms);
}

}  // namespace gpusim::amd
