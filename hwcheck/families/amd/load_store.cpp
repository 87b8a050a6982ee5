// Loads and stores of every space and width, scalar and transposing loads, and lane exchanges.
#include <cstring>

#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

std::string_view cache_policy(Dice& dice, const Wave& wave, const Mnemonic& op) {
  if (op.has("ds") || !dice.one_in(4)) return "";
  return wave.is_gfx9() ? dice.pick({" nt", " sc0 sc1"}) : dice.pick({" nv", " scope:SCOPE_DEV"});
}

/// gfx9 also loads and stores its accumulation registers.
char data_file(Dice& dice, const Wave& wave) {
  return wave.is_gfx9() && dice.one_in(5) ? 'a' : 'v';
}

unsigned transposed_bits(const Mnemonic& op) {
  if (op.has_any({"tr16", "b16"})) return 16;
  return op.has("tr") ? op.digit("b#") : op.digit("tr#");
}

model::Dwords dwords_of(const ref::Memory& memory) {
  model::Dwords dwords(memory.size() / 4);
  std::memcpy(dwords.data(), memory.data(), memory.size());
  return dwords;
}

/// Any of its four modes: bit masks, quads, a rotation, or the order of an FFT.
unsigned swizzle_pattern(Dice& dice) {
  const unsigned bits = dice.below(0x8000);
  return dice.pick({bits, 0x8000 | (bits & 0xFF), 0xC000 | (bits & 0x7FF), 0xE000 | (bits & 0x1F)});
}

constexpr unsigned kScalarMemoryBytes = 128;

/// The address or resource with its offset, and the result.
std::pair<Range, Range> scalar_load_operands(Wave& wave, model::Payload payload) {
  const Range scalars = wave.scalar_operand("scalars", 5);
  wave.relocate(scalars, wave.global({"memory", DType::kU32, kScalarMemoryBytes / 4, kNoise}));
  return {scalars, wave.registers({"data", DType::kU32, payload.registers(), kZeros, kExact}, 's')};
}

/// All but the array "scalars". Returns where in the memory that should aim.
std::uint64_t draw_scalar_load(Dice& dice, Case& drawn, const model::Addressing& addressing,
                               model::Payload payload) {
  draw_exec(dice, addressing.chip, drawn);
  drawn.idle = false;  // It ignores EXEC.
  drawn.model = [=](State& state) {
    ref::Memory no_vector(std::size_t{8} * lanes_of(addressing.chip));
    load(payload, state["memory"],
         reach(addressing, all_lanes(addressing.chip), state["scalars"], no_vector), state["data"]);
  };
  const unsigned step = std::min(payload.bytes, 4U);
  return step * dice.between(0, (kScalarMemoryBytes - payload.bytes) / step);
}

}  // namespace

Probe load_or_store(Dice& dice, Chip chip, const Mnemonic& op) {
  const bool loads = op.has("load") || op.has_prefix("read");
  const model::Payload payload = payload_of(op);
  Wave wave(chip);
  const auto window =
      open_window(wave, dice, op, {.bytes = payload.bytes, .output = loads ? kIgnored : kExact});
  // Whether a d16 load keeps the register's other half or clears it depends on the GPU's ECC.
  const bool is_half = loads && payload.part != model::Payload::kWhole;
  const unsigned each = payload.registers();
  const Range data = wave.registers({"data", DType::kU32, std::size_t{each} * addresses_of(op),
                                     is_half ? kZeros : kNoise, loads ? kExact : kIgnored},
                                    data_file(dice, wave));
  std::string stored = slice(data, 0, each).name();
  if (addresses_of(op) == 2) stored += ", " + slice(data, each, each).name();
  window->issue(wave, op, loads ? data.name() : "", loads ? "" : stored,
                cache_policy(dice, wave, op));
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    window->aim(dice, drawn, loads ? dice.pick({1U, 1U, 1U, 3U, 64U}) : 1);
    drawn.model = [=](State& state) {
      for (const Part& part : window->parts(state, exec_of(state))) {
        (loads ? model::load : model::store)(payload, state[part.array], part.reaches,
                                             state["data"]);
      }
    };
  });
}

Probe scalar_load(Dice& dice, Chip chip, const Mnemonic& op) {
  const model::Payload payload = payload_of(op);
  const unsigned step = std::min(payload.bytes, 4U);
  Wave wave(chip);
  const bool has_offset = dice.one_in(2);
  const std::int64_t most = (wave.is_gfx9() ? 0xFFFFF : 0x7FFFFF) / step;
  const model::Addressing addressing{
      .chip = chip,
      .mode = model::Mode::kScalar,
      .bytes = payload.bytes,
      .immediate = step * dice.between(wave.is_gfx9() ? 0 : -most, most),
      .scales_offset = has_offset && !wave.is_gfx9() && dice.one_in(2),
      .origin = kOrigin};
  const auto [scalars, data] = scalar_load_operands(wave, payload);
  wave.issue(fmt::format("{} {}, {}, {}{}{}", op.text(), data.name(), slice(scalars, 0, 2).name(),
                         has_offset ? scalars[4].name() + " offset:" : "", addressing.immediate,
                         addressing.scales_offset ? " scale_offset" : ""));
  return wave.finish([=](Dice& dice, Case& drawn) {
    const std::uint64_t target = draw_scalar_load(dice, drawn, addressing, payload);
    const std::uint64_t offset = has_offset ? step * dice.between(0, 1000) : 0;
    const std::uint64_t added =
        offset * (addressing.scales_offset ? payload.bytes : 1) + addressing.immediate;
    model::kScalarOffset.set({drawn["scalars"]}, offset);
    model::kScalarAddress.set({drawn["scalars"]}, kOrigin + target - added);
  });
}

Probe scalar_buffer_load(Dice& dice, Chip chip, const Mnemonic& op) {
  const model::Payload payload = payload_of(op);
  const unsigned step = std::min(payload.bytes, 4U);
  const model::Addressing addressing{.chip = chip,
                                     .mode = model::Mode::kBuffer,
                                     .bytes = payload.bytes,
                                     .immediate = step * dice.between(0, 1000),
                                     .has_vector_offset = false,
                                     .origin = kOrigin};
  Wave wave(chip);
  const auto [scalars, data] = scalar_load_operands(wave, payload);
  wave.issue(fmt::format("{} {}, {}, {} offset:{}", op.text(), data.name(),
                         slice(scalars, 0, 4).name(), scalars[4].name(), addressing.immediate));
  return wave.finish([=](Dice& dice, Case& drawn) {
    const std::uint64_t target = draw_scalar_load(dice, drawn, addressing, payload);
    const std::uint64_t offset = step * dice.between(0, 1000);
    const std::uint64_t start = offset + addressing.immediate;
    const model::Resource fields = resource_of(chip);
    const ref::Place resource{drawn["scalars"]};
    model::kScalarOffset.set(resource, offset);
    fields.base.set(resource, kOrigin + target - start);
    fields.records.set(resource, start + step * dice.between(0, payload.registers() + 1));
  });
}

Probe transposing_load(Dice& dice, Chip chip, const Mnemonic& op) {
  const model::Payload payload = payload_of(op);
  Wave wave(chip);
  const auto window = open_window(wave, dice, op, {Access::kTransposing, payload.bytes});
  const Range data = wave.registers({"data", DType::kU32, payload.registers(), kNoise, kExact},
                                    data_file(dice, wave));
  window->issue(wave, op, data.name(), "");
  // gfx1250's LDS takes any EXEC but an empty one as full. Elsewhere a partial one is undefined.
  const bool takes_any_exec = chip == Chip::kGfx1250 && op.has("ds");
  return wave.finish([=, bits = transposed_bits(op)](Dice& dice, Case& drawn) {
    if (chip == Chip::kGfx1250) draw_exec(dice, chip, drawn);
    if (!takes_any_exec && !drawn.idle) set_exec(drawn, all_lanes(chip));
    window->aim(dice, drawn, dice.pick({1U, 1U, 1U, 3U}));
    drawn.model = [=](State& state) {
      if (exec_of(state) == 0) return;
      load_transposed(chip, bits, state["memory"], window->parts(state, all_lanes(chip))[0].reaches,
                      state["data"]);
    };
  });
}

Probe lane_exchange(Dice& dice, Chip chip, const Mnemonic& op) {
  const bool swizzles = op.has("swizzle");
  const bool scatters = op.has("permute");
  const bool reads_all_lanes = op.has("fi");
  const unsigned immediate = swizzles ? swizzle_pattern(dice) : 4 * dice.between(0, 63);
  Wave wave(chip);
  const Range data = wave.registers({.name = "data", .input = kNoise});
  const Range result = wave.registers({.name = "result", .input = kNoise, .output = kExact});
  const std::string address = swizzles ? "" : wave.vector_operand("address", 1).name() + ", ";
  wave.issue(fmt::format("{} {}, {}{} offset:{}", op.text(), result.name(), address, data.name(),
                         immediate));
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    // It is open which of two lanes wins a third. The bits above a lane's number are ignored.
    const unsigned lanes = lanes_of(chip);
    model::Dwords addresses =
        slot_offsets(dice, lanes, lanes, 4, scatters ? 1 : dice.pick({1U, 3U}));
    const unsigned high = dice.one_in(2) ? 4 * lanes * dice.below(1 << 20) : 0;
    for (std::uint32_t& each : addresses) each += high;
    if (!swizzles) drawn.set("address", addresses);
    drawn.model = [=](State& state) {
      const model::Exchange exchange{exec_of(state), dwords_of(state["data"]),
                                     dwords_of(state["result"]), immediate};
      state.set("result", swizzles   ? swizzle(exchange)
                          : scatters ? permute(exchange, addresses)
                                     : permute_backwards(exchange, addresses, reads_all_lanes));
    };
  });
}

}  // namespace gpusim::hwcheck::amdgcn
