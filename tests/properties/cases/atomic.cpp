#include "tests/properties/cases/atomic.h"

#include "tests/properties/cases/reductions.h"

namespace gpusim::cases {
namespace {

using namespace ref;

constexpr unsigned kBlocks = 2;
constexpr unsigned kThreads = kBlocks * kWarpSize;

void choose_form(Dice& dice, Atomic& atomic) {
  Reduction& reduction = atomic.reduction;
  const bool is_vector = dice.one_in(5);
  if (is_vector) {
    reduction.type = dice.pick({kF32, kF16, kBf16});
    reduction.op = reduction.type == kF32 ? Op::kAdd : dice.pick({Op::kAdd, Op::kMin, Op::kMax});
  } else if (atomic.returns && dice.one_in(4)) {
    reduction.type = dice.pick({kB16, kB32, kB64, kB128});
    reduction.op = reduction.type == kB16 ? Op::kCas : dice.pick({Op::kExch, Op::kCas});
  } else {
    reduction = random_reduction(dice, Repertoire::kRed);
  }
  if (reduction.type == kF16 || reduction.type == kBf16) atomic.packing = dice.pick({1U, 2U});
  if (is_vector)
    atomic.count = std::min(dice.pick({2U, 4U, 8U}), 128 / (reduction.type.bits * atomic.packing));
}

}  // namespace

Atomic random_atomic(Dice& dice, bool returns) {
  Atomic atomic{.returns = returns};
  choose_form(dice, atomic);
  Reduction& reduction = atomic.reduction;
  const Space space = atomic.count > 1
                          ? Space::kGlobal
                          : dice.pick({Space::kGlobal, Space::kShared, Space::kCluster});
  reduction.unit = space == Space::kGlobal ? Unit::kGlobalAtomic : Unit::kSharedAtomic;
  atomic.addressing = random_addressing(dice, space, kBlocks);
  atomic.semantics = dice.pick<std::string_view>({"", ".relaxed", ".release"});
  if (returns && dice.one_in(3))
    atomic.semantics = dice.pick<std::string_view>({".acquire", ".acq_rel"});
  atomic.scope = dice.pick<std::string_view>(
      {"", space == Space::kShared ? ".cta" : ".cluster", ".gpu", ".sys"});

  // Where order matters, a checker may have to try every order of those that share an address.
  const unsigned crowd = commutes(reduction.op, reduction.type) ? kWarpSize : 4;
  const unsigned size = atomic.elements() * reduction.type.bytes();
  atomic.offsets = slot_offsets(dice, kThreads, kThreads, size, dice.pick({1U, 2U, crowd}));
  atomic.active = thread_mask(dice, kThreads);
  atomic.initial = random_state(dice, {kBlocks, kWarpSize, kThreads * size, kThreads * size});
  fill_with_edges(dice, reduction.type, atomic.initial);
  return atomic;
}

Trace to_trace(const Atomic& atomic) {
  const auto& [op, type, unit] = atomic.reduction;
  Kernel kernel(atomic.initial);
  const Type held_as = register_type(type.bits * atomic.packing);
  std::string operands = kernel.load(held_as, atomic.count).operand();
  if (op == Op::kCas) operands += ", " + kernel.load(held_as, 1, Atomic::kSwapAt).operand();
  const Registers returned = kernel.load(held_as, atomic.count, Atomic::kReturnedAt);
  const std::string address = kernel.address(atomic.addressing, atomic.offsets);
  const std::string active = kernel.predicate(atomic.active);
  const std::string form = fmt::format(
      "{}{}{}.{}{}{}.{}{}", atomic.semantics, atomic.scope, atomic.addressing.qualifier(),
      op_name(op), type.is_float() && type.bits == 16 ? ".noftz" : "",
      vector_qualifier(atomic.count), type.name, atomic.packing == 2 ? "x2" : "");
  if (atomic.returns) {
    kernel.emit("@{} atom{} {}, [{}], {};", active, form, returned.operand(), address, operands);
  } else {
    kernel.emit("@{} red{} [{}], {};", active, form, address, operands);
  }
  kernel.save(returned);
  return kernel.finish();
}

}  // namespace gpusim::cases
