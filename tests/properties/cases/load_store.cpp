#include "tests/properties/cases/load_store.h"

namespace gpusim::cases {
namespace {

using namespace ref;

constexpr unsigned kBlocks = 2;

std::string_view random_ordering(Dice& dice, Space space, bool is_store) {
  if (space == Space::kLocal || space == Space::kConst || space == Space::kParam) return "";
  return dice.pick<std::string_view>({"", "", ".weak", ".volatile", ".relaxed.gpu",
                                      is_store ? ".release.cluster" : ".acquire.cta"});
}

}  // namespace

LoadStore random_load_store(Dice& dice, bool is_store) {
  LoadStore access{.is_store = is_store};
  const Type type = dice.pick(
      {kB8, kU8, kS8, kB16, kU16, kS16, kB32, kU32, kS32, kF32, kB64, kU64, kS64, kF64, kB128});
  access.type = type;
  access.count = std::min(dice.pick({1U, 2U, 4U}), 128 / type.bits);
  access.register_type =
      register_type(type.is_float() ? type.bits : std::max(type.bits, dice.pick({16U, 32U, 64U})));

  Space space = dice.pick({Space::kGlobal, Space::kShared, Space::kCluster, Space::kLocal});
  if (!is_store && dice.one_in(4)) space = dice.pick({Space::kConst, Space::kParam});
  access.addressing = random_addressing(dice, space, kBlocks);
  access.ordering = random_ordering(dice, space, is_store);

  const unsigned block_threads = dice.pick({32U, 1U, 31U, 33U});
  const unsigned threads = kBlocks * block_threads;
  const unsigned size = access.count * type.bytes();
  access.initial = random_state(dice, {kBlocks, block_threads, 4096, 4096});
  const unsigned slots = access.initial.origin(space, 0, 0).memory.size() / size;
  access.offsets =
      slot_offsets(dice, threads, slots, size, is_store ? 1 : dice.pick({1U, 2U, threads}));
  access.immediate = dice.between(-2, 2) * static_cast<int>(size);
  access.active = thread_mask(dice, threads);
  return access;
}

Trace to_trace(const LoadStore& access) {
  Kernel kernel(access.initial);
  const Registers values = kernel.load(access.register_type, access.count);
  const std::string address = kernel.address(access.addressing, access.offsets);
  const std::string active = kernel.predicate(access.active);
  const std::string form = fmt::format("{}{}{}.{}", access.ordering, access.addressing.qualifier(),
                                       vector_qualifier(access.count), access.type.name);
  const int bits = access.addressing.narrow ? 32 : 64;
  kernel.emit("sub.s{0} {1}, {1}, {2};", bits, address, access.immediate);
  // A lane that is switched off may hold any address.
  kernel.emit("@!{} mov.u{} {}, 1;", active, bits, address);
  if (access.is_store) {
    kernel.emit("@{} st{} [{}+{}], {};", active, form, address, access.immediate, values.operand());
  } else {
    kernel.emit("@{} ld{} {}, [{}+{}];", active, form, values.operand(), address, access.immediate);
  }
  kernel.save(values);
  return kernel.finish();
}

}  // namespace gpusim::cases
