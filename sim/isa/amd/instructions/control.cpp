// Branches, calls, the wave's own state, and what only steers the hardware's timing.
#include <fmt/core.h>

#include <algorithm>

#include "sim/core/machine/cluster.h"
#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/host_calls.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

using Use = Decoder::Use;

struct Branch {
  Pc target;
  Slot condition;
  unsigned dwords;
  bool if_zero;
};

void branch(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [target, condition, dwords, if_zero] = op.detail<Branch>();
  if ((read_scalar(warp, condition, dwords) == 0) == if_zero) warp.jump(lanes, target);
}

auto branch_on(Slot condition, bool if_zero) {
  return [=](Decoder& in) {
    const unsigned dwords = condition == kScc ? 1 : in.mask_dwords();
    if (condition != kAlwaysSlot) in.bind_scalar(condition, dwords, Use::kRead);
    in.traits().effect = Effect::kSteers;
    in.traits().guarded = condition != kAlwaysSlot;
    if (condition == kExec) in.traits().guard = kExec;
    in.note_jump(in.label(0));
    in.emit(branch, Branch{in.label(0), condition, dwords, if_zero});
  };
}

struct Call {
  const Program* program;
  std::uint64_t next;  ///< The address of the following instruction.
  Slot link = kSink;
  Slot target = kSink;
  bool is_relative = false;
};

void call(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [program, next, link, target, is_relative] = op.detail<Call>();
  const std::uint64_t address = scalar64(warp, target) + (is_relative ? next : 0);
  const std::optional<std::size_t> index = program->image.instruction_at(address);
  if (!index || program->pcs[*index] == Program::kNoPc) {
    warp.fault(FindingKind::kOutOfBounds, op, lanes,
               fmt::format("the wave jumps to {:#x}, where there is no code", address));
  }
  write_scalar(warp, link, 2, next);
  warp.jump(lanes, program->pcs[*index]);
}

void decode_call(Decoder& in) {
  Call detail{&in.program(), in.program().image.code_address(in.index() + 1)};
  if (in.operand_count() > 1) detail.link = in.write_scalar(0, 2);
  detail.target = in.read_scalar(in.operand_count() > 1 ? 1 : 0, 2);
  detail.is_relative = in.name() == "s_add_pc_i64";
  in.traits().effect = Effect::kSteers;
  in.note_indirect_jump();
  in.emit(call, detail);
}

void decode_call_of_label(Decoder& in) {
  const Image& image = in.program().image;
  in.label(1);  // Rejects what is no label of this kernel.
  const std::size_t callee = image.assembly().labels.at(in.operand_text(1)).position;
  in.traits().effect = Effect::kSteers;
  in.note_indirect_jump();
  in.emit(call, Call{&in.program(), image.code_address(in.index() + 1), in.write_scalar(0, 2),
                     in.scalar_constant(image.code_address(callee))});
}

void set_constant(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  write_scalar(warp, op.slots[0], 2, op.detail<std::uint64_t>());
}

void decode_getpc(Decoder& in) {
  if (in.write_scalar(0, 2) == kSink) return in.emit_no_effect();
  in.emit(set_constant, in.note_getpc());
}

/// The hardware lets all that is out finish first.
void end_program(Warp& warp, const Op& op, LaneMask lanes) {
  wait_for(warp, op, (1U << warp.kernel().wait_queues.size()) - 1, 0);
  warp.exit(lanes);
}

void decode_end(Decoder& in) {
  in.ignore_arguments();
  in.traits().effect = Effect::kSteers;
  in.emit(end_program);
}

void trap(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  warp.fault(FindingKind::kTrap, op, exec(warp), "the kernel traps");
}

void decode_trap(Decoder& in) {
  in.ignore_arguments();
  in.traits().effect = Effect::kActs;
  in.emit(trap);
}

/// Some bits of a hardware register.
struct Field {
  Slot other = kSink;   ///< Where they go, or come from.
  bool is_mode = true;  ///< Else it is gfx1250's IB_STS2, which tells of the cluster.
  unsigned offset = 0;
  unsigned size = 32;

  std::uint32_t mask() const { return first_lanes(size) << offset; }
};

void get_field(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& field = op.detail<Field>();
  const std::uint32_t cluster =
      (warp.cluster().launch().explicit_cluster ? 1 << 6 : 0) | warp.block().rank() << 21;
  scalar(warp, field.other) =
      ((field.is_mode ? scalar(warp, kMode) : cluster) & field.mask()) >> field.offset;
}

void set_field(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& field = op.detail<Field>();
  std::uint32_t& bits = scalar(warp, kMode);
  bits = (bits & ~field.mask()) | (scalar(warp, field.other) << field.offset & field.mask());
}

/// hwreg(NAME) or hwreg(NAME, OFFSET, SIZE)
Field decode_field(Decoder& in, unsigned index, Slot other) {
  const std::string_view text = in.operand_text(index);
  if (!text.starts_with("hwreg(") || !text.ends_with(')'))
    Decoder::unsupported("a hardware register given by number");
  const std::vector<std::string_view> parts = split_list(text.substr(6, text.size() - 7));
  if (parts.size() != 1 && parts.size() != 3)
    in.reject("hwreg takes a name, and perhaps an offset and a size");
  const bool is_mode = parts[0] == "HW_REG_MODE" || parts[0] == "HW_REG_WAVE_MODE";
  if (!is_mode && (parts[0] != "HW_REG_IB_STS2" || index == 0))
    Decoder::unsupported(std::string(parts[0]));
  if (parts.size() == 1) return {other, is_mode};
  return {other, is_mode, static_cast<unsigned>(in.evaluate(parts[1]) & 31),
          static_cast<unsigned>(in.evaluate(parts[2]) & 63)};
}

void decode_setreg(Decoder& in) {
  // It changes how the hardware tracks dependences between ALU instructions, which gpusim keeps.
  if (in.operand_text(0).starts_with("hwreg(HW_REG_WAVE_SCHED_MODE")) return in.emit_no_effect();
  in.traits().effect = Effect::kActs;
  in.emit(set_field, decode_field(in, 0, in.read_scalar(1)));
}

void read_clock(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  write_scalar(warp, op.detail<Slot>(), 2, warp.cluster().read_clock());
}

void decode_clock(Decoder& in) {
  in.traits().effect = Effect::kHints;
  if (in.is_gfx9()) in.traits().wait_queues = kScalarMemory;
  in.emit(read_clock, in.write_scalar(0, 2));
}

void decode_message(Decoder& in) {
  in.traits().effect = Effect::kActs;
  if (in.operand_text(0) == "sendmsg(MSG_INTERRUPT)") return in.emit(interrupt_host);
  if (in.is_gfx9() || in.operand_text(0) != "sendmsg(MSG_DEALLOC_VGPRS)")
    Decoder::unsupported(std::string(in.instruction().text));
  in.emit_no_effect();
}

/// The parser has taken the registers from the comments that LLVM writes beside them.
void decode_vgpr_msb(Decoder& in) {
  if (in.immediate(0) % 256 != 0 && in.program().vgprs <= 256) {
    Decoder::unsupported("s_set_vgpr_msb without LLVM's comments, which name the registers meant");
  }
  in.emit_no_effect();
}

}  // namespace

Forms control_forms() {
  return {
      {"s_branch", kAll, branch_on(kAlwaysSlot, false)},
      {"s_cbranch_scc0", kAll, branch_on(kScc, true)},
      {"s_cbranch_scc1", kAll, branch_on(kScc, false)},
      {"s_cbranch_vccz", kAll, branch_on(kVcc, true)},
      {"s_cbranch_vccnz", kAll, branch_on(kVcc, false)},
      {"s_cbranch_execz", kAll, branch_on(kExec, true)},
      {"s_cbranch_execnz", kAll, branch_on(kExec, false)},
      {"s_getpc_b64|s_get_pc_i64", kAll, decode_getpc},
      {"s_setpc_b64|s_set_pc_i64", kAll, decode_call},
      {"s_swappc_b64|s_swap_pc_i64", kAll, decode_call},
      {"s_add_pc_i64", kGfx1250, decode_call},
      {"s_call_b64|s_call_i64", kAll, decode_call_of_label},
      {"s_endpgm", kAll, decode_end},
      {"s_trap", kAll, decode_trap},
      {"s_getreg_b32", kAll,
       [](Decoder& in) { in.emit(get_field, decode_field(in, 1, in.write_scalar(0))); }},
      {"s_setreg_b32|s_setreg_imm32_b32", kAll, decode_setreg},
      {"s_round_mode", kGfx1250,
       [](Decoder& in) {
         in.emit(set_field, Field{in.read_scalar(0), true, 0, 4});
       }},
      {"s_denorm_mode", kGfx1250,
       [](Decoder& in) {
         in.emit(set_field, Field{in.read_scalar(0), true, 4, 4});
       }},
      {"s_memtime|s_memrealtime|s_get_shader_cycles_u64", kAll, decode_clock},
      {"s_monitor_sleep|s_sleep_var|s_buffer_prefetch_data|s_prefetch_data_pc_rel", kGfx1250,
       [](Decoder& in) { in.emit_no_effect(); }},
      {"s_sendmsg", kAll, decode_message},
      {"s_set_vgpr_msb", kGfx1250, decode_vgpr_msb},
      {"s_nop|v_nop|s_sleep|s_setprio|s_setprio_inc_wg|s_clause|s_delay_alu|s_wakeup|"
       "s_icache_inv|s_dcache_inv|s_dcache_wb|s_prefetch_inst|s_prefetch_inst_pc_rel|"
       "s_prefetch_data|global_prefetch_b8|flat_prefetch_b8",
       kAll, [](Decoder& in) { in.emit_no_effect(); }},
  };
}

}  // namespace gpusim::amd
