// mov, and the instructions that compute with addresses: cvta, isspacep, mapa and getctarank.
#include <string>

#include "sim/core/machine/cluster.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/module_image.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {
namespace {

template <unsigned kRows>
inline void move(Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned row = 0; row < kRows; ++row) {
    copy_row(warp.row(op.slots[0]) + row * kWarpSize, warp.row(op.slots[1]) + row * kWarpSize,
             lanes);
  }
}

void move_predicate(Warp& warp, const Op& op, LaneMask lanes) {
  warp.set_predicate(op.slots[0], warp.predicate(op.slots[1]) ^ op.detail<LaneMask>(), lanes);
}

// The same bits, cut into registers in two ways.
struct Regrouping {
  Elements to;
  Elements from;

  bool operator==(const Regrouping&) const = default;
};

inline void regroup_as(Warp& warp, const Op& op, LaneMask lanes, const Regrouping sides) {
  std::array<Row, sizeof(ValueBytes) / 4> words;
  sides.from.for_each_row(warp, op, [&](const std::uint32_t* row, unsigned offset, unsigned size) {
    const std::uint32_t mask = ~0U >> (32 - 8 * size);
    Row& word = words[offset / 4];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      word[lane] = (offset % 4 == 0 ? 0 : word[lane]) | (row[lane] & mask) << offset % 4 * 8;
    }
  });
  sides.to.for_each_row(warp, op, [&](std::uint32_t* row, unsigned offset, unsigned /*size*/) {
    Row part;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      part[lane] = words[offset / 4][lane] >> offset % 4 * 8;
    }
    copy_row(row, part.data(), lanes);
  });
}

inline void regroup(Warp& warp, const Op& op, LaneMask lanes) {
  regroup_as(warp, op, lanes, op.detail<Regrouping>());
}

// One register and its two halves are by far the commonest, and so get loops of their own.
template <std::uint8_t kBytes, bool kPacks>
constexpr Regrouping kHalving = kPacks ? Regrouping{{0, 1, kBytes}, {1, 2, kBytes / 2}}
                                       : Regrouping{{0, 2, kBytes / 2}, {2, 1, kBytes}};

template <std::uint8_t kBytes, bool kPacks>
inline void regroup_halves(Warp& warp, const Op& op, LaneMask lanes) {
  regroup_as(warp, op, lanes, kHalving<kBytes, kPacks>);
}

Handler regrouper_for(const Regrouping& sides) {
  if (sides == kHalving<4, true>) return chained<regroup_halves<4, true>>();
  if (sides == kHalving<4, false>) return chained<regroup_halves<4, false>>();
  if (sides == kHalving<8, true>) return chained<regroup_halves<8, true>>();
  return sides == kHalving<8, false> ? chained<regroup_halves<8, false>>() : chained<regroup>();
}

// Operand 0 becomes `change(address, lane)`, as wide as the address operand.
template <class Change>
void write_addresses(Warp& warp, const Op& op, LaneMask lanes, const AddressOperand& source,
                     Change change) {
  const LaneAddresses addresses = source.of(warp, op);
  std::uint32_t* result = warp.row(op.slots[0]);
  for (const unsigned lane : EachLane(lanes)) {
    const std::uint64_t value = change(addresses[lane], lane);
    source.wide ? write_lane(result, lane, value) : write_lane<std::uint32_t>(result, lane, value);
  }
}

inline void move_address(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& source = op.detail<AddressOperand>();
  const LaneAddresses addresses = source.of(warp, op);
  const auto offset = static_cast<std::uint64_t>(addresses.offset);
  const auto low_offset = static_cast<std::uint32_t>(offset);
  Row low;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) low[lane] = addresses.low[lane] + low_offset;
  if (source.wide) {
    Row high;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      high[lane] = addresses.high[lane] + (offset >> 32) + (low[lane] < low_offset ? 1 : 0);
    copy_row(warp.row(op.slots[0]) + kWarpSize, high.data(), lanes);
  }
  copy_row(warp.row(op.slots[0]), low.data(), lanes);
}

// The clocks all show simulated time. `_hi` is the upper half.
struct ClockReading {
  unsigned shift;
  bool wide;
};

void read_clock(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& reading = op.detail<ClockReading>();
  const std::uint64_t time = warp.cluster().read_clock() >> reading.shift;
  std::uint32_t* result = warp.row(op.slots[0]);
  for (const unsigned lane : EachLane(lanes)) {
    reading.wide ? write_lane(result, lane, time) : write_lane<std::uint32_t>(result, lane, time);
  }
}

void decode_regroup(Decoder& in) {
  const unsigned bits = bit_width(in.type()) * in.vector_length();
  if (in.length(1) > 1) in.traits().offsets = Offsets::kNone;  // What is packed is no address.
  const auto bind = [&](unsigned position) {
    const unsigned count = in.length(position);
    if (bits % (8 * count) != 0 || count > 4 || count == 3 || bits > 8 * sizeof(ValueBytes)) {
      in.reject("mov cannot split " + std::to_string(bits) + " bits into " + std::to_string(count));
    }
    const Type type = in.vector_length() == count ? in.type() : bits_type(bits / count);
    // LLVM keeps bytes in 16-bit registers.
    const Width width = bits / count == 8 ? Width::kAtLeast : Width::kExact;
    const unsigned first = position == 0 ? in.write_vector(0, count, type, width)
                                         : in.read_vector(1, count, type, width);
    return Elements{static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(count),
                    static_cast<std::uint8_t>(bits / count / 8)};
  };
  const Regrouping sides{bind(0), bind(1)};
  in.emit(regrouper_for(sides), sides);
}

void emit_move(Decoder& in, const AddressOperand& source) {
  if (source.offset != 0) return in.emit(chained<move_address>(), source);
  const unsigned bits = bit_width(in.type());
  in.traits().copies = true;
  in.emit(bits == 128 ? move<4> : bits == 64 ? chained<move<2>>() : chained<move<1>>());
}

void decode_move(Decoder& in) {
  if (in.length(0) > 1 || in.length(1) > 1) return decode_regroup(in);
  in.write(0, in.type());
  const std::string_view name = in.operand(1).name;
  for (const std::string_view clock :
       {"%clock", "%clock_hi", "%clock64", "%globaltimer", "%globaltimer_lo", "%globaltimer_hi"}) {
    if (name != clock) continue;
    return in.emit(read_clock,
                   ClockReading{name.ends_with("_hi") ? 32U : 0U, bit_width(in.type()) == 64});
  }
  emit_move(in, in.value_or_address(1, in.type()));
}

void decode_move_predicate(Decoder& in) {
  in.write(0, Type::kPred);
  in.emit(move_predicate, in.read_negatable(1));
}

// Operand 0 becomes `base` plus the low 32 bits of the source's address less `origin`.
inline void rebase(Warp& warp, const Op& op, LaneMask lanes, std::uint64_t origin,
                   std::uint64_t base) {
  const LaneAddresses addresses = op.detail<AddressOperand>().of(warp, op);
  const auto low_base = static_cast<std::uint32_t>(base);
  const auto shift = static_cast<std::uint32_t>(addresses.offset - origin + base);
  Row low;
  Row high;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    low[lane] = addresses.low[lane] + shift;
    high[lane] = static_cast<std::uint32_t>(base >> 32) + (low[lane] < low_base ? 1 : 0);
  }
  copy_row(warp.row(op.slots[0]), low.data(), lanes);
  copy_row(warp.row(op.slots[0]) + kWarpSize, high.data(), lanes);
}

inline void to_generic(Warp& warp, const Op& op, LaneMask lanes) {
  rebase(warp, op, lanes, 0, window_of(warp, op.detail<AddressOperand>().space));
}

inline void from_generic(Warp& warp, const Op& op, LaneMask lanes) {
  rebase(warp, op, lanes, window_of(warp, op.detail<AddressOperand>().space), 0);
}

void decode_cvta(Decoder& in) {
  if (in.type() != Type::kU64) in.emit_unsupported();
  in.write(0, in.type());
  AddressOperand source = in.value_or_address(1, in.type());
  if (source.space == Space::kGeneric) source.space = in.space();
  in.traits().space = source.space;
  if (source.space == Space::kGlobal) return emit_move(in, source);
  in.emit(in.has("to") ? chained<from_generic>() : chained<to_generic>(), source);
}

bool lies_in(const Warp& warp, std::uint64_t generic, Space space) {
  if (space == Space::kGlobal) {
    return !lies_in(warp, generic, Space::kClusterShared) &&
           !lies_in(warp, generic, Space::kLocal) && !lies_in(warp, generic, Space::kConstant);
  }
  // Constants are an allocation like any other, and the next may lie well within 4 GiB.
  if (space == Space::kConstant) return generic - window_of(warp, space) <= kMaxConstantBytes;
  return in_window(generic, window_of(warp, space)) &&
         (space != Space::kShared || shared_rank(generic) == warp.block().rank());
}

void isspacep(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& source = op.detail<AddressOperand>();
  const LaneAddresses addresses = source.of(warp, op);
  LaneMask inside = 0;
  for (const unsigned lane : EachLane(lanes)) {
    if (lies_in(warp, addresses[lane], source.space)) inside |= lane_bit(lane);
  }
  warp.set_predicate(op.slots[0], inside, lanes);
}

void decode_isspacep(Decoder& in) {
  in.write(0, Type::kPred);
  AddressOperand source =
      in.value_or_address(1, in.register_bits(1) == 32 ? Type::kU32 : Type::kU64);
  source.space = in.space();
  in.emit(isspacep, source);
}

void mapa(Warp& warp, const Op& op, LaneMask lanes) {
  write_addresses(
      warp, op, lanes, op.detail<AddressOperand>(), [&](std::uint64_t address, unsigned lane) {
        return address - address % kWindowBytes +
               shared_address(operand<std::uint32_t>(warp, op, 2, lane), shared_offset(address));
      });
}

void decode_mapa(Decoder& in) {
  in.write(0, in.type());
  const AddressOperand source = in.value_or_address(1, in.type());
  in.read(2, Type::kU32);
  in.emit(mapa, source);
}

void getctarank(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneAddresses addresses = op.detail<AddressOperand>().of(warp, op);
  for (const unsigned lane : EachLane(lanes)) {
    warp.row(op.slots[0])[lane] = shared_rank(addresses[lane]);
  }
}

void decode_getctarank(Decoder& in) {
  in.write(0, Type::kU32);
  in.emit(getctarank, in.value_or_address(1, in.type()));
}

}  // namespace

Forms move_forms() {
  const std::string types = "b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64";
  const std::string spaces =
      " const|global|local|shared|shared::cta|shared::cluster@90|param|param::entry";
  return {
      {"mov b128|" + types, kSm75, decode_move, kKeepsAddress},
      {"mov v2|v4 " + types, kSm75, decode_regroup, kMovesBits},
      {"mov pred", kSm75, decode_move_predicate, kMovesBits},
      {"cvta {to}" + spaces + " u32|u64", kSm75, decode_cvta, kKeepsAddress},
      {"isspacep" + spaces, kSm75, decode_isspacep, kCompares},
      {"mapa {shared::cluster} u32|u64", kSm90, decode_mapa, kOffsetsFirst},
      {"getctarank {shared::cluster} u32|u64", kSm90, decode_getctarank},
  };
}

}  // namespace gpusim::ptx
