// Loads and stores in every space, the conversions of their addresses, and cache hints.
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/window.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::Space;

constexpr unsigned kMemoryBytes = 2048;

bool is_wide(const Mnemonic& op) {
  return op.digit("v#") * find_type(op).value_or(ref::kB8).bits == 256;
}

bool needs_global_space(const Mnemonic& op) {
  return op.has_prefix("L1::") || op.has_prefix("L2::") || op.has_any({"ldu", "mmio", "async"}) ||
         is_wide(op);
}

bool is_strong(const Mnemonic& op) {
  return op.has_any({"volatile", "relaxed", "acquire", "release"});
}

bool vector_fits(const Mnemonic& op) {
  return op.digit("v#") * find_type(op).value_or(ref::kB8).bits <= 128 && !op.has("v8");
}

bool has_clashing_hints(const Mnemonic& op) {
  return op.has("L2::cache_hint") && op.has_any({"cv", "lu"});
}

bool is_wide_access(const Mnemonic& op) {
  return space_of(op).value_or(Space::kGlobal) == Space::kGlobal && !op.has_prefix("param") &&
         !op.has("mmio") && !has_clashing_hints(op) && !op.has("v2") &&
         (!find_type(op) || is_wide(op));
}

/// st.async takes no wider register, and a probe has none of 8 bits.
bool has_whole_registers(const Mnemonic& op) { return !op.has_any({"b8", "u8", "s8"}); }

bool is_access(const Mnemonic& op) {
  if (op.has_prefix("param") || (op.has("volatile") && op.has("local"))) return false;
  if (has_clashing_hints(op) || op.has_prefix("L2::evict")) return false;
  return vector_fits(op) &&
         !(needs_global_space(op) && space_of(op).value_or(Space::kGlobal) != Space::kGlobal);
}

Space space_for_access(Dice& dice, const Mnemonic& op) {
  if (needs_global_space(op)) return Space::kGlobal;
  if (is_strong(op))
    return choose_space(dice, op, {Space::kGlobal, Space::kShared, Space::kCluster});
  return choose_space(dice, op,
                      {Space::kGlobal, Space::kShared, Space::kCluster, Space::kLocal,
                       op.has("st") ? Space::kLocal : Space::kConst});
}

/// Integers may be wider in registers than in memory.
ref::Type register_type(Dice& dice, ref::Type type) {
  if (type.is_float() || type.bits > 32) return {"b", type.bits};
  return {"b", std::max(type.bits, dice.pick({16U, 32U, 64U}))};
}

Probe access(Dice& dice, const Mnemonic& op) {
  const bool stores = op.has("st");
  const ref::Type type = type_of(op);
  const ref::Type held_as =
      op.has("async") || is_wide(op) ? ref::Type{"b", type.bits} : register_type(dice, type);
  const unsigned count = op.digit("v#");
  const unsigned size = count * type.bytes();
  const Space space = space_for_access(dice, op);
  Probe probe(dice.pick({32U, 32U, 1U, 31U, 33U}), space == Space::kCluster ? 2 : 1);
  const Window window(
      probe, dice, space,
      {.count = kMemoryBytes, .input = kNoise, .output = stores ? kExact : kIgnored});
  const Vector values(probe, {.name = "v", .input = kNoise, .output = stores ? kIgnored : kExact},
                      held_as.bits, count);
  const std::string active = probe.predicate("active");
  const std::string address = window.address_for(probe, dice, op);
  const std::string policy = cache_policy(probe, op);
  const std::int64_t immediate = dice.pick({0, 1, -1, 2}) * std::int64_t{size};
  const int address_bits = address == "%narrow" ? 32 : 64;
  if (immediate != 0) probe.emit("sub.s{0} {1}, {1}, {2};", address_bits, address, immediate);
  // A lane that is switched off may hold any address.
  if (dice.one_in(2)) probe.emit("@!{} mov.u{} {}, 1;", active, address_bits, address);
  const unsigned sinks = is_wide(op) && dice.one_in(3) ? dice.below((1U << count) - 1) : 0;
  const std::string data = values.operand_with_sinks(sinks);
  if (stores) {
    probe.emit("@{} {} [{}+{}], {}{};", active, op.text(), address, immediate, data, policy);
  } else {
    probe.emit("@{} {} {}, [{}+{}]{};", active, op.text(), data, address, immediate, policy);
    values.written(probe);
  }
  window.close(probe);

  probe.draw = [=, threads = probe.threads()](Dice& dice, Case& drawn) {
    const unsigned sharers = stores ? 1 : op.has("ldu") ? threads : dice.pick({1U, 2U, threads});
    window.aim(dice, drawn, slot_offsets(dice, threads, window.bytes() / size, size, sharers));
    drawn.set("active", thread_mask(dice, threads));
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < threads; ++thread) {
        if (state["active"][thread] == 0) continue;
        for (std::size_t i = 0; i < count; ++i) {
          if ((sinks >> i & 1) != 0) continue;
          (stores ? ref::store : ref::load)(type, 1, window.place(state, thread) + i * type.bytes(),
                                            held_as, state.of("v", thread) + i * held_as.bytes());
        }
      }
    };
  };
  return probe;
}

/// Each thread zeroes the start of a slot of its own.
Probe bulk_store(Dice& dice, const Mnemonic& op) {
  constexpr unsigned kUnit = 8;
  const unsigned threads = dice.pick({1U, 4U, 32U});
  const unsigned room = kMemoryBytes / threads;
  Probe probe(threads);
  const Window window(probe, dice, Space::kShared,
                      {.count = kMemoryBytes, .input = kNoise, .output = kExact});
  const std::string size = probe.per_thread({"size", DType::kU64})[0];
  probe.emit("{} [{}], {}, 0;", op.text(), window.address_for(probe, dice, op), size);
  probe.draw = [=](Dice& dice, Case& drawn) {
    std::vector<unsigned> offsets = slot_offsets(dice, threads, threads, room);
    for (unsigned thread = 0; thread < threads; ++thread) {
      const std::int64_t units = dice.between(0, room / kUnit);
      drawn.of("size", thread).set(ref::kU64, 0, kUnit * units);
      offsets[thread] += kUnit * dice.between(0, room / kUnit - std::max<std::int64_t>(units, 1));
    }
    window.aim(dice, drawn, offsets);
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < threads; ++thread)
        ref::store_zeros(window.place(state, thread), state.of("size", thread).get(ref::kU64));
    };
  };
  return probe;
}

/// Loads a word from `source`, which must still point into `window` after what was emitted.
void expect_to_reach(Probe& probe, const Window& window, const std::string& load,
                     const std::string& source, unsigned alignment = 4) {
  probe.emit("{}.b32 {}, {};", load, probe.per_thread({"v", DType::kU32, 1, kZeros, kExact})[0],
             source);
  window.close(probe);
  probe.draw = [=, threads = probe.threads()](Dice& dice, Case& drawn) {
    window.aim(dice, drawn, slot_offsets(dice, threads, window.bytes() / alignment, alignment));
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < threads; ++thread) {
        ref::load(ref::kB32, 1, window.place(state, thread), ref::kB32, state.of("v", thread));
      }
    };
  };
}

bool is_conversion(const Mnemonic& op) { return !op.has_prefix("param") && !op.has("u32"); }

Probe conversion(Dice& dice, const Mnemonic& op) {
  const Space space = choose_space(dice, op, {Space::kGlobal});
  Probe probe(ref::kWarpSize, space == Space::kCluster ? 2 : 1);
  const Window window(probe, dice, space, {.count = kMemoryBytes, .input = kNoise});
  const bool to_space = op.has("to");
  probe.emit("{} %converted, {};", op.text(), to_space ? window.generic_address(probe) : "%at");
  expect_to_reach(probe, window, to_space ? fmt::format("ld.{}", to_string(space)) : "ld",
                  "[%converted]");
  return probe;
}

/// Each lane asks about its own kind of address, which the assembler cannot work out for it.
Probe space_test(Dice& dice, const Mnemonic& op) {
  const Space space = op.has("const") && !dice.one_in(4)
                          ? Space::kConst
                          : dice.pick({Space::kShared, Space::kCluster, Space::kLocal});
  Probe probe(ref::kWarpSize, space == Space::kCluster ? 2 : 1);
  const Window window(probe, dice, space, {.count = kMemoryBytes, .input = kZeros});
  const std::string elsewhere = probe.global({"elsewhere", DType::kU32, 1, kZeros});
  const std::string inside = probe.predicate("inside");
  probe.emit("selp.b64 %asked, {}, {}, {};", window.generic_address(probe), elsewhere, inside);
  probe.emit("{} {}, %asked;", op.text(),
             probe.per_thread({"answer", DType::kU8, 1, kZeros, kExact})[0]);
  probe.draw = [=, threads = probe.threads()](Dice& dice, Case& drawn) {
    window.aim(dice, drawn, slot_offsets(dice, threads, window.bytes(), 1));
    drawn.set("inside", thread_mask(dice, threads));
  };
  return probe;
}

bool is_hint(const Mnemonic& op) { return !op.has("tensormap"); }

/// These must leave memory as it is.
Probe hint(Dice& dice, const Mnemonic& op) {
  constexpr unsigned kLineBytes = 128;
  Probe probe;
  const Window window(probe, dice, choose_space(dice, op, {Space::kGlobal}),
                      {.count = kLineBytes * ref::kWarpSize, .input = kNoise});
  const std::string address = window.address_for(probe, dice, op);
  std::string operands = fmt::format("[{}]", address);
  if (op.has("bulk"))
    operands += fmt::format(", {}{}", 16 * dice.between(1, 8), cache_policy(probe, op));
  if (op.has_any({"applypriority", "discard"})) operands += fmt::format(", {}", kLineBytes);
  if (op.has("discard")) probe.emit("ld.global.b32 %kept, [%at];");
  probe.emit("{} {};", op.text(), operands);
  // What was discarded is anything until it is written again.
  if (op.has("discard")) probe.emit("st.global.b32 [%at], %kept;");
  expect_to_reach(probe, window, fmt::format("ld.{}", to_string(window.space())), "[%at]",
                  std::min(kLineBytes, window.bytes() / 4));
  return probe;
}

Probe policy(Dice& dice, const Mnemonic& op) {
  Probe probe;
  const Window window(probe, dice, Space::kGlobal, {.count = kMemoryBytes, .input = kNoise});
  std::string operands = dice.pick<std::string>({"", ", 0.25", ", 1.0"});
  if (op.has("range"))
    operands = fmt::format(", [%memory], {}, {}", 256 * dice.between(1, 8), kMemoryBytes);
  if (op.has("cvt")) operands = ", 0x10F0000000000000";  // cuda::access_property's global default.
  probe.emit("{} %policy{};", op.text(), operands);
  expect_to_reach(probe, window, "ld.global.L2::cache_hint", "[%at], %policy");
  return probe;
}

}  // namespace

Family load_store_family() {
  return {
      "load-store",
      {{{{"ld", "ldu", "st"}, is_access}, access},
       {{{"cvta"}, is_conversion}, conversion},
       {{{"isspacep"}}, space_test},
       {{{"prefetch", "prefetchu", "cp.async.bulk.prefetch", "applypriority", "discard"}, is_hint},
        hint},
       {{{"createpolicy"}}, policy},
       {{{"ld", "st"}, is_wide_access, {"v4", "v8"}}, access, ptx::kSm100},
       {{{"st.async"}, has_whole_registers, {"release"}}, access},
       {{{"st.bulk"}}, bulk_store}}};
}

}  // namespace gpusim::hwcheck
