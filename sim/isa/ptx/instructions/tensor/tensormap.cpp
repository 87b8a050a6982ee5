// tensormap.replace and tensormap.cp_fenceproxy.
#include <fmt/format.h>

#include <array>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/access_memory.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/tensor_map/descriptor.h"

namespace gpusim::ptx {
namespace {

using tensor_map::Field;
using tensor_map::kMapBytes;
using tensor_map::kMaxRank;

struct Replace {
  AddressOperand map;
  Field field;
  std::uint8_t index = 0;
  std::uint8_t value = 0;  ///< Its place in Op::slots.
  bool wide = false;
};

void replace(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& form = op.detail<Replace>();
  // The hardware does this with plain loads and stores, none wider than the address field.
  const Request request{.space = form.map.space,
                        .kind = AccessKind::kWrite,
                        .bytes = kMapBytes,
                        .alignment = sizeof(std::uint64_t)};
  access_memory(warp, op, form.map.of(warp, op), lanes, request, [&](const Access& access) {
    for (const unsigned lane : EachLane(access.lanes)) {
      const std::uint64_t value = form.wide ? operand<std::uint64_t>(warp, op, form.value, lane)
                                            : operand<std::uint32_t>(warp, op, form.value, lane);
      tensor_map::replace(access.host(lane), form.field, form.index, value);
    }
  });
}

std::uint8_t immediate_up_to(Decoder& in, unsigned position, std::string_view what, unsigned last) {
  const std::int64_t value = in.immediate(position);
  if (value < 0 || value > last) {
    in.reject(fmt::format("{} is {}, but must be from 0 to {}", what, value, last));
  }
  return value;
}

Replace bind_field(Decoder& in) {
  const bool is_hopper = in.target().sm < kSm100.sm;
  const auto field =
      in.choose<Field>({{"global_address", Field::kAddress},
                        {"rank", Field::kRankMinusOne},
                        {"box_dim", Field::kBox},
                        {"global_dim", Field::kDim},
                        {"global_stride", Field::kStride},
                        {"element_stride", Field::kElementStride},
                        {"elemtype", Field::kElementType},
                        {"interleave_layout", Field::kInterleave},
                        {"swizzle_mode", is_hopper ? Field::kSwizzle : Field::kBlackwellSwizzle},
                        {"swizzle_atomicity", Field::kAtomicity},
                        {"fill_mode", Field::kFill}});
  return {.map = in.address(0, in.space()), .field = field, .wide = in.has("b64")};
}

void emit_replace(Decoder& in, Replace form, unsigned position) {
  form.value = in.read(position, form.wide ? Type::kB64 : Type::kB32);
  in.emit(replace, form);
}

void decode_replace(Decoder& in) { emit_replace(in, bind_field(in), 1); }

void decode_replace_entry(Decoder& in) {
  Replace form = bind_field(in);
  form.index = immediate_up_to(in, 1, "the ordinal", kMaxRank - 1);
  emit_replace(in, form, 2);
}

void decode_replace_choice(Decoder& in) {
  constexpr unsigned k96B = 4;
  const bool has_96b = in.target().runs({103, 'a'});
  const auto last = in.choose<unsigned>({{"elemtype", in.target().sm < kSm100.sm ? 12 : 15},
                                         {"interleave_layout", 2},
                                         {"swizzle_mode", has_96b ? k96B : 3},
                                         {"swizzle_atomicity", 3},
                                         {"fill_mode", 1}});
  // The manual does not say how far apart the rows of a 96B swizzle lie.
  if (immediate_up_to(in, 1, "the new value", last) == k96B && in.has("swizzle_mode"))
    return in.emit_unsupported();
  decode_replace(in);
}

struct Publish {
  AddressOperand to;
  AddressOperand from;
  Ordering ordering;
};

/// The lanes of a warp each take one word of the map that `map` addresses.
template <class Body>
void access_words(Warp& warp, const Op& op, const AddressOperand& map, AccessKind kind, Body body) {
  constexpr std::uint32_t kWordBytes = kMapBytes / kWarpSize;
  std::array<std::uint32_t, 2 * kWarpSize> addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    write_lane(addresses.data(), lane, map.of(warp, op)[lane] + lane * kWordBytes);
  }
  access_memory(warp, op, {addresses.data(), addresses.data() + kWarpSize}, kFullWarp,
                {.space = map.space, .kind = kind, .bytes = kWordBytes, .alignment = kWordBytes},
                [&](const Access& access) {
                  for (const unsigned lane : EachLane(access.lanes)) body(lane, access.host(lane));
                });
}

void publish(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<Publish>();
  std::array<std::uint32_t, kWarpSize> words;
  // The copy is the work of the whole warp, whichever lane moves which word.
  const auto synchronize = [&] {
    for (Observer* observer : warp.observers()) observer->lanes_synchronized(warp, op, kFullWarp);
  };
  synchronize();
  access_words(warp, op, form.from, AccessKind::kRead, [&](unsigned lane, const std::byte* word) {
    words[lane] = load_as<std::uint32_t>(word);
  });
  access_words(warp, op, form.to, AccessKind::kWrite,
               [&](unsigned lane, std::byte* word) { store_as(word, words[lane]); });
  synchronize();
  for (Observer* observer : warp.observers()) {
    observer->fenced(warp, op, kFullWarp, {form.ordering, Proxy::kTensorMap});
  }
}

void decode_publish(Decoder& in) {
  const Publish form{in.address(0, Space::kGlobal), in.address(1, Space::kShared), in.ordering({})};
  if (in.immediate(2) != kMapBytes) in.reject(fmt::format("the size must be {}", kMapBytes));
  in.emit(publish, form);
}

}  // namespace

Forms tensormap_forms() {
  const std::string replace = "tensormap.replace tile {global|shared::cta} b1024 ";
  Forms forms{
      {replace + "global_address b64", kHopperAndBlackwell, decode_replace},
      {replace + "rank b32", kHopperAndBlackwell, decode_replace},
      {replace + "box_dim|global_dim|element_stride b32", kHopperAndBlackwell,
       decode_replace_entry},
      {replace + "global_stride b64", kHopperAndBlackwell, decode_replace_entry},
      {replace + "elemtype|interleave_layout|swizzle_mode|fill_mode b32", kHopperAndBlackwell,
       decode_replace_choice},
      {replace + "swizzle_atomicity b32", kBlackwell, decode_replace_choice},
      {"tensormap.cp_fenceproxy global shared::cta tensormap::generic release cta|cluster|gpu|sys "
       "sync aligned",
       kSm90, decode_publish},
  };
  return all_with(kActs, std::move(forms));
}

}  // namespace gpusim::ptx
