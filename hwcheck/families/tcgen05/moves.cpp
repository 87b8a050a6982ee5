// tcgen05's instructions that move data, and those that only surround others.
#include <algorithm>

#include "hwcheck/families/families.h"
#include "hwcheck/families/numbers.h"
#include "hwcheck/families/tcgen05/described.h"
#include "hwcheck/families/tcgen05/issuer.h"

namespace gpusim::hwcheck::tcgen05 {
namespace {

using ref::tcgen05::Transfer;

constexpr unsigned kWarps = kThreads / ref::kWarpSize;

Transfer transfer_in(const Mnemonic& op) {
  Transfer transfer{.is_packed = op.has_any({"pack::16b", "unpack::16b"})};
  for (const std::string_view shape : {"32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"}) {
    if (op.has(shape)) transfer.shape = shape;
  }
  for (const std::string& word : op.words()) {
    if (word.starts_with('x')) transfer.repeats = std::stoul(word.substr(1));
  }
  return transfer;
}

unsigned columns_of(const Transfer& transfer) {
  return transfer.cell(ref::kWarpSize - 1, transfer.registers() - 1).column +
         (transfer.is_packed ? 2 : 1);
}

/// Equal values, zeros of both signs and NaNs, for a reduction to choose among.
void fill_with_hard_floats(Dice& dice, Case& drawn, unsigned columns) {
  const unsigned odds = dice.pick({1, 2, 16});
  const auto any = [&]() -> Filling {
    const std::uint32_t mask = dice.pick({0U, 0x80000000U, 0x80000001U});
    return {mask, 1, static_cast<std::uint32_t>(hard_element(dice, NumberType("f32"))) & ~mask};
  };
  Allocation::fill(drawn, 0, columns, dice.one_in(2) ? any() : Filling{});
  for (unsigned column = 0; column < columns; ++column) {
    if (dice.one_in(odds)) Allocation::fill(drawn, column, 1, any());
  }
}

void model_transfer(const Mnemonic& op, const Transfer& transfer, State& state,
                    Memories& memories) {
  const ref::tcgen05::Extreme extreme{op.has("f32")   ? ref::kF32
                                      : op.has("s32") ? ref::kS32
                                                      : ref::kU32,
                                      op.has("max"), op.has("abs"), op.has("NaN")};
  std::vector<ref::Memory> threads = state.lanes("r");
  for (unsigned warp = 0; warp < kWarps * memories.size(); ++warp) {
    const unsigned first = warp * ref::kWarpSize;
    const std::uint32_t address = state.of("offset", first).get(ref::kB32);
    ref::WarpRegisters own(&threads[first], &threads[first] + ref::kWarpSize);
    if (op.has("st")) {
      store(transfer, memories[warp / kWarps], warp, address, own);
      continue;
    }
    load(transfer, memories[warp / kWarps], warp, address, own);
    std::copy(own.begin(), own.end(), &threads[first]);
    for (unsigned lane = 0; op.has("red") && lane < ref::kWarpSize; ++lane)
      state.of("extreme", first + lane)
          .set(ref::kB32, 0, extreme.of({own[lane]}, transfer.registers()));
  }
  state.set_lanes("r", threads);
}

Probe load_or_store(Dice& dice, const Mnemonic& op) {
  Transfer transfer = transfer_in(op);
  const bool stores = op.has("st");
  std::string split;
  if (op.has("16x32bx2")) {
    const unsigned half = columns_of(transfer);
    transfer.split = dice.between(stores ? half : 0, std::min(half + 9, 256U));
    split = fmt::format(", {}", transfer.split);
  }
  const Allocation allocation(dice, op, columns_of(transfer));
  Probe probe = allocation.start(dice);
  const Registers registers = probe.per_thread({"r", DType::kU32, transfer.registers(),
                                                stores ? Input::kNoise : Input::kZeros,
                                                stores ? Output::kIgnored : Output::kExact});
  const std::string address = Allocation::address(probe, probe.per_thread({"offset"})[0]);
  Allocation::hand_over(probe);
  if (stores) {
    probe.emit("{} {}{}, {};", op.text(), address, split, registers.braced());
  } else {
    const Array extreme{.name = "extreme", .input = Input::kZeros, .output = Output::kExact};
    probe.emit("{} {}{}, {}{};", op.text(), registers.braced(),
               op.has("red") ? ", " + probe.per_thread(extreme)[0] : "", address, split);
  }
  probe.emit("tcgen05.wait::{}.sync.aligned;", stores ? "st" : "ld");
  allocation.finish(probe, dice);

  probe.draw = [=](Dice& dice, Case& drawn) {
    allocation.draw(drawn);
    if (op.has("f32")) fill_with_hard_floats(dice, drawn, allocation.columns());
    std::vector<unsigned> offsets;
    for (unsigned warp = 0; warp < kWarps * allocation.blocks(); ++warp) {
      const unsigned quarter = dice.one_in(4) ? 0 : warp % kWarps;
      const unsigned lane = 32 * quarter + (op.has("32x32b") ? 0 : dice.pick({0, 16}));
      offsets.insert(offsets.end(), ref::kWarpSize,
                     lane << 16 | dice.between(0, allocation.columns() - columns_of(transfer)));
    }
    drawn.set("offset", offsets);
    drawn.model = allocation.model(
        [=](State& state, Memories& memories) { model_transfer(op, transfer, state, memories); });
  };
  return probe;
}

ref::tcgen05::Copy copy_in(const Mnemonic& op) {
  return {.rows = op.has("4x256b")    ? 4U
                  : op.has("32x128b") ? 32U
                  : op.has("64x128b") ? 64U
                                      : 128U,
          .row_bytes = op.has_any({"4x256b", "128x256b"}) ? 32U : 16U,
          .pairs_neighbours = op.has("warpx2::01_23"),
          .source_bits = op.has("b4x16_p64")   ? 4U
                         : op.has("b6x16_p32") ? 6U
                                               : 8U};
}

/// It also tests whichever of alloc, commit and the like is `op`.
Probe copy(Dice& dice, const Mnemonic& op) {
  const Allocation allocation(dice, op, dice.pick({32, 32, 32, 64}));
  const Mnemonic instruction = allocation.spelling(dice, "tcgen05.cp");
  const ref::tcgen05::Copy how = copy_in(instruction);
  const Described source{"source", dice.pick({4096U, 4096U, 20480U})};
  Probe probe = allocation.start(dice);
  probe.shared({source.name, DType::kU32, source.bytes / 4, Input::kNoise});
  const std::string descriptor = source.descriptor(probe);
  const std::string address = Allocation::address(probe, probe.per_case({"offset"})[0]);
  const Issuer issuer(probe, dice, allocation,
                      {fmt::format("{} {}, {}", instruction.text(), address, descriptor)});
  allocation.finish(probe, dice);

  probe.draw = [=](Dice& dice, Case& drawn) {
    allocation.draw(drawn);
    const unsigned first = issuer.draw(dice, drawn);
    const unsigned columns = how.row_bytes / 4;
    const unsigned offset = columns * dice.below(allocation.columns() / columns);
    drawn.set("offset", {offset});
    const ref::tcgen05::SharedMatrix matrix(source.draw(dice, drawn, {{}, how.rows, how.row_bytes}),
                                            false);
    drawn.model = allocation.model([=](State& state, Memories& memories) {
      for (unsigned block = first; block < first + allocation.group(); ++block) {
        ref::Memory shared = source.in_block(state, block);
        ref::tcgen05::copy(how, shared, matrix, memories[block], offset);
      }
      issuer.model(state);
    });
  };
  return probe;
}

Probe shift(Dice& dice, const Mnemonic& op) {
  const Allocation allocation(dice, op, dice.pick({32, 32, 32, 64}));
  Probe probe = allocation.start(dice);
  const std::string address = Allocation::address(probe, probe.per_case({"offset"})[0]);
  const Issuer issuer(probe, dice, allocation, {op.text() + ' ' + address});
  allocation.finish(probe, dice);

  probe.draw = [=](Dice& dice, Case& drawn) {
    allocation.draw(drawn);
    const unsigned first = issuer.draw(dice, drawn);
    const unsigned offset = 8 * dice.below(allocation.columns() / 8);
    drawn.set("offset", {offset | dice.pick({0U, 32U}) << 16});
    drawn.model = allocation.model([=](State& state, Memories& memories) {
      for (unsigned block = first; block < first + allocation.group(); ++block)
        shift_down(memories[block], offset);
      issuer.model(state);
    });
  };
  return probe;
}

}  // namespace
}  // namespace gpusim::hwcheck::tcgen05

namespace gpusim::hwcheck {

Family tensor_memory_family() {
  return {"tmem",
          {{{{"tcgen05.ld", "tcgen05.ld.red", "tcgen05.st"}}, tcgen05::load_or_store},
           {{{"tcgen05.cp", "tcgen05.alloc", "tcgen05.dealloc", "tcgen05.relinquish_alloc_permit",
              "tcgen05.commit", "tcgen05.wait::ld", "tcgen05.wait::st",
              "tcgen05.fence::before_thread_sync", "tcgen05.fence::after_thread_sync"}},
            tcgen05::copy},
           {{{"tcgen05.shift"}}, tcgen05::shift}},
          128};
}

}  // namespace gpusim::hwcheck
