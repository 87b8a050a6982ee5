// Branches, traps, and the instructions that only concern timing or the hardware's resources.
#include <fmt/format.h>

#include <algorithm>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

void branch(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneMask taking = warp.lanes_of(op, lanes);
  taking != 0 ? warp.jump(taking, op.detail<Pc>()) : warp.go_on(op, lanes);
}

void decode_branch(Decoder& in) {
  in.traits().applies_guard = true;
  in.emit(branch, in.scope().branch_to(in.operand(0).name));
}

void branch_indexed(Warp& warp, const Op& op, LaneMask lanes) {
  const std::vector<Pc>& table = program_of(warp).branch_tables[op.detail<std::size_t>()];
  const std::uint32_t* indices = warp.row(op.slots[0]);
  for (LaneMask group = 0; lanes != 0; lanes &= ~group) {
    group = lanes_like_first(indices, lanes);
    const std::uint32_t index = indices[lowest_lane(group)];
    if (index >= table.size()) {
      warp.fault(FindingKind::kTrap, op, group,
                 fmt::format("brx.idx has index {}, but only {} targets", index, table.size()));
    }
    warp.jump(group, table[index]);
  }
}

void decode_branch_indexed(Decoder& in) {
  in.read(0, Type::kU32);
  auto& tables = in.scope().linker().program().branch_tables;
  tables.push_back(in.scope().branch_table(in.operand(1).name));
  in.emit(branch_indexed, tables.size() - 1);
}

void trap(Warp& warp, const Op& op, LaneMask lanes) {
  warp.fault(FindingKind::kTrap, op, lanes,
             fmt::format("the kernel executes {}", warp.kernel().origin_of(op).mnemonic));
}

void decode_trap(Decoder& in) {
  in.scope().leaves();
  in.emit(trap);
}

void nanosleep(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr std::uint32_t kLongestSleep = 1'000'000;
  warp.cluster().sleep(
      std::min(operand<std::uint32_t>(warp, op, 0, lowest_lane(lanes)), kLongestSleep));
}

void decode_nanosleep(Decoder& in) {
  in.read(0, Type::kU32);
  in.emit(nanosleep);
}

struct RegisterChange {
  unsigned registers;
  bool increases;
};

// ptxas drops the instruction from a kernel that does not fix how many registers it starts with.
void setmaxnreg(Warp& warp, const Op& op, LaneMask lanes) {
  const Resources* resources = warp.kernel().resources();
  if (resources == nullptr || !resources->moves_registers) return;
  const auto& change = op.detail<RegisterChange>();
  RegisterPool& pool = warp.block().register_pool();
  const unsigned held = pool.held_by(warp);
  if (change.increases ? change.registers < held : change.registers > held) {
    warp.fault(FindingKind::kTrap, op, lanes,
               fmt::format("setmaxnreg.{} cannot go from {} registers to {}",
                           change.increases ? "inc" : "dec", held, change.registers));
  }
  pool.resize(warp, op, lanes, change.registers);
}

void decode_setmaxnreg(Decoder& in) {
  const std::int64_t count = in.immediate(0);
  if (count < 24 || count > 256 || count % 8 != 0) {
    in.reject("setmaxnreg takes a multiple of 8 from 24 to 256");
  }
  in.emit(setmaxnreg, RegisterChange{static_cast<unsigned>(count), in.has("inc")});
}

// A dependent launch runs after its predecessor, so these matter only to those who listen.
template <auto kEvent>
void announce_dependency(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  for (Observer* observer : warp.observers()) (observer->*kEvent)(warp, lanes);
}

void decode_griddepcontrol(Decoder& in) {
  in.emit(in.has("wait") ? announce_dependency<&Observer::awaited_prerequisites>
                         : announce_dependency<&Observer::triggered_dependents>);
}

void decode_pmevent(Decoder& in) {
  in.immediate(0);
  in.emit_no_effect();
}

}  // namespace

Forms control_forms() {
  constexpr Traits kTraps{.effect = Effect::kSteers, .is_opaque = true};
  return {
      {"bra {uni}", kSm75, decode_branch, kSteers},
      {"brx.idx {uni}", kSm75, decode_branch_indexed, kSteers},
      {"trap", kSm75, decode_trap, kTraps},
      {"brkpt", kSm75, decode_trap, kTraps},
      {"nanosleep u32", kSm75, decode_nanosleep, kHints},
      {"pmevent {mask}", kSm75, decode_pmevent, kHints},
      {"setmaxnreg inc|dec sync aligned u32", kHopperAndBlackwell, decode_setmaxnreg, kActs},
      {"griddepcontrol launch_dependents|wait", kSm90, decode_griddepcontrol, kActs},
  };
}

}  // namespace gpusim::ptx
