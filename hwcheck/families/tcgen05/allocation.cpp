#include "hwcheck/families/tcgen05/allocation.h"

#include <algorithm>
#include <bit>

#include "hwcheck/families/sync.h"

namespace gpusim::hwcheck::tcgen05 {
namespace {

constexpr unsigned kMostColumns = 512;
constexpr unsigned kFillingWords = 4;
constexpr unsigned kColumnBytes = 4 * kThreads;

std::string next_column(std::string_view label, unsigned columns) {
  return fmt::format(
      "add.u32 %column, %column, 1; add.u64 %cells, %cells, {};\n"
      "setp.lt.u32 %more, %column, {}; @%more bra.uni {};",
      kColumnBytes, columns, label);
}

}  // namespace

Allocation::Allocation(Dice& dice, const Mnemonic& op, unsigned columns)
    : op_(op),
      columns_(std::bit_ceil(std::max(columns, kFewestColumns))),
      group_(op.digit("cta_group::#", dice.pick({1, 1, 2}))),
      blocks_(columns_ == kFewestColumns && dice.one_in(3) ? 2 * group_ : group_) {}

Mnemonic Allocation::spelling(Dice& dice, const std::string& opcode) const {
  if (op_.text().starts_with(opcode + '.')) return op_;
  return spell(dice, {{opcode}, nullptr, {group_ == 1 ? "cta_group::1" : "cta_group::2"}});
}

void Allocation::hand_over(Probe& probe) {
  probe.emit("tcgen05.fence::before_thread_sync; {} tcgen05.fence::after_thread_sync;",
             barrier_code(probe.blocks()));
}

std::string Allocation::address(Probe& probe, const std::string& offset) {
  probe.emit("add.u32 {0}, {0}, %base;", offset);
  return '[' + offset + ']';
}

void Allocation::allocate(Probe& probe, Dice& dice, unsigned columns) const {
  probe.emit("@$(warp == {}) {} [slot], {};", dice.below(4), spelling(dice, "tcgen05.alloc").text(),
             columns);
  hand_over(probe);
  probe.emit("ld.shared.u32 %base, [slot];");
}

void Allocation::free(Probe& probe, Dice& dice, unsigned columns) const {
  hand_over(probe);
  probe.emit("@$(warp == {}) {} %base, {};", dice.below(4),
             spelling(dice, "tcgen05.dealloc").text(), columns);
}

std::string Allocation::cells_of_block(const std::string& array, Probe& probe) const {
  return fmt::format("mov.u32 %column, 0; add.u64 %cells, {}, $({} * {});", array, probe.rank(),
                     columns_ * kColumnBytes);
}

Probe Allocation::start(Dice& dice) const {
  Probe probe(kThreads, blocks_);
  probe.capacity = 8192 / columns_ / blocks_;
  probe.shared({"slot", DType::kU32, 1, Input::kZeros});
  if (group_ == 2) synchronize(probe);  // The peer must have started.
  if (blocks_ == group_ && dice.one_in(4)) {
    const unsigned earlier = std::min(columns_ << dice.below(3), kMostColumns);
    allocate(probe, dice, earlier);
    free(probe, dice, earlier);
    hand_over(probe);
  }
  allocate(probe, dice, columns_);
  probe.emit("@$(warp == {}) {};", dice.below(4),
             spelling(dice, "tcgen05.relinquish_alloc_permit").text());
  probe.emit("add.u32 %quarter, %base, $(warp * 32 << 16);");

  const std::size_t cells = std::size_t{blocks_} * columns_ * kThreads;
  const std::string noise = probe.global({"noise", DType::kU32, cells, Input::kNoise});
  const std::string fillings =
      probe.global({"fillings", DType::kU32, std::size_t{kFillingWords} * columns_});
  probe.emit("{}\nFILL: mad.wide.u32 %from, %column, 16, {};", cells_of_block(noise, probe),
             fillings);
  probe.emit("ld.global.v4.u32 {{%mask, %factor, %pattern, %lanes}}, [%from];");
  probe.emit("and.b32 %lanes, %lanes, $(tid); mad.wide.u32 %from, %lanes, 4, %cells;");
  probe.emit("ld.global.u32 %cell, [%from];");
  probe.emit("and.b32 %cell, %cell, %mask; mad.lo.u32 %cell, %cell, %factor, %pattern;");
  probe.emit("add.u32 %at, %quarter, %column;");
  probe.emit("tcgen05.st.sync.aligned.32x32b.x1.b32 [%at], {{%cell}};");
  probe.emit("tcgen05.wait::st.sync.aligned;\n{}", next_column("FILL", columns_));
  return probe;
}

void Allocation::finish(Probe& probe, Dice& dice) const {
  hand_over(probe);
  const std::string result =
      probe.global({"tensor_memory", DType::kU32, std::size_t{blocks_} * columns_ * kThreads,
                    Input::kZeros, Output::kExact});
  probe.emit("{}\nREAD: add.u32 %at, %quarter, %column;", cells_of_block(result, probe));
  probe.emit("tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%cell}}, [%at];");
  probe.emit("tcgen05.wait::ld.sync.aligned;");
  probe.emit("st.global.u32 [%cells + $(tid * 4)], %cell;\n{}", next_column("READ", columns_));
  free(probe, dice, columns_);
  if (group_ == 2) synchronize(probe);  // The peer must still be there.
}

void Allocation::fill(Case& drawn, unsigned first, unsigned count, const Filling& filling) {
  const ref::Place words{drawn["fillings"]};
  std::size_t index = std::size_t{kFillingWords} * first;
  for (unsigned column = 0; column < count; ++column) {
    for (const std::uint32_t word : {filling.mask, filling.factor, filling.pattern, filling.lanes})
      words.set(ref::kB32, index++, word);
  }
}

std::function<void(State&)> Allocation::model(std::function<void(State&, Memories&)> act) const {
  return [columns = columns_, blocks = blocks_, act = std::move(act)](State& state) {
    // This runs for every cell, so it takes the arrays as words.
    const auto words = [&](std::string_view array) {
      return reinterpret_cast<std::uint32_t*>(state[array].data());
    };
    Memories memories(blocks, ref::tcgen05::TensorMemory(columns));
    const std::uint32_t* fillings = words("fillings");
    const std::uint32_t* noise = words("noise");
    for (unsigned i = 0; i < blocks * columns; ++i, noise += kThreads) {
      const std::uint32_t* word = fillings + std::size_t{i % columns} * kFillingWords;
      const Filling filling{word[0], word[1], word[2], word[3]};
      std::uint32_t* cells = &memories[i / columns].at({0, i % columns});
      for (unsigned lane = 0; lane < kThreads; ++lane)
        cells[lane] =
            (noise[lane & filling.lanes] & filling.mask) * filling.factor + filling.pattern;
    }
    act(state, memories);
    std::uint32_t* result = words("tensor_memory");
    for (unsigned i = 0; i < blocks * columns; ++i)
      result = std::copy_n(&memories[i / columns].at({0, i % columns}), kThreads, result);
  };
}

}  // namespace gpusim::hwcheck::tcgen05
