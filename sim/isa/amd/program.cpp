// Laying out a kernel's code and registers, and decoding it.
#include "sim/isa/amd/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/polling.h"

namespace gpusim::amd {
namespace {

/// Nothing if it is no plain operand. Decoding reports what is wrong with it.
std::optional<Operand> try_operand(const Program& program, std::string_view text) {
  if (text.find_first_of("va") == std::string_view::npos) return std::nullopt;
  try {
    return parse_operand(text, program.target, program.image, 0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// False for the instructions of the module's other kernels.
std::vector<bool> own_instructions(const Assembly& assembly, std::string_view kernel) {
  std::map<std::size_t, bool> starts;
  for (const std::string_view function : assembly.functions) {
    const auto label = assembly.labels.find(function);
    if (label == assembly.labels.end() || label->second.section) continue;
    starts[label->second.position] |=
        function == kernel || !assembly.kernels.contains(std::string(function));
  }
  std::vector<bool> own(assembly.instructions.size(), true);
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    const std::size_t end = std::next(start) != starts.end() ? std::next(start)->first : own.size();
    std::fill(own.begin() + start->first, own.begin() + end, start->second);
  }
  return own;
}

void count_registers(Program& program, const Instruction& instruction) {
  for (const std::string_view text : instruction.operands) {
    const std::optional<Operand> operand = try_operand(program, text);
    if (!operand || operand->kind != Operand::Kind::kVector) continue;
    const unsigned end = operand->end();
    if (program.target != kGfx1250 && operand->number >= kFirstAgprNumber) {
      program.agprs = std::max(program.agprs, end - kFirstAgprNumber);
    } else {
      program.vgprs = std::max(program.vgprs, end - kFirstVgprNumber);
    }
  }
}

/// What the first half of a dual instruction writes, if the second reads it.
std::optional<Operand> overwritten_too_soon(const Program& program, std::size_t index) {
  const std::vector<Instruction>& all = program.image.assembly().instructions;
  if (!all[index].pairs_with_next || all[index].operands.empty()) return std::nullopt;
  const std::optional<Operand> written = try_operand(program, all[index].operands[0]);
  if (!written || written->kind != Operand::Kind::kVector || written->dwords > 2)
    return std::nullopt;
  for (std::size_t i = 1; i < all[index + 1].operands.size(); ++i) {
    const std::optional<Operand> read = try_operand(program, all[index + 1].operands[i]);
    if (read && read->overlaps(*written)) return written;
  }
  return std::nullopt;
}

struct Spare {
  Slot from;
  Slot to;
  unsigned dwords;
};

void spare(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& [from, to, dwords] = op.detail<Spare>();
  std::copy_n(warp.row(from), dwords * warp.width(), warp.row(to));
}

void run_off_the_end(Warp& warp, const Op& op, LaneMask lanes) {
  warp.fault(FindingKind::kTrap, op, lanes,
             "the wave runs past the end of its code, which lacks an s_endpgm");
}

/// An operation that is no instruction of its own.
Op& add_op(Kernel& kernel, Handler handler, const Origin& origin) {
  kernel.origins.push_back(origin);
  kernel.traits.push_back(
      {.effect = Effect::kHints, .first_use = static_cast<std::uint32_t>(kernel.uses.size())});
  return kernel.ops.emplace_back(Op{handler});
}

/// Finds each instruction's place among the operations, and the size of the register file.
void lay_out(Program& program, const std::vector<bool>& own) {
  const std::vector<Instruction>& all = program.image.assembly().instructions;
  Pc next = 0;
  program.vgprs = 1;
  for (std::size_t i = 0; i < all.size(); ++i) {
    program.pcs.push_back(own[i] ? next : Program::kNoPc);
    if (!own[i]) continue;
    count_registers(program, all[i]);
    next += overwritten_too_soon(program, i) ? 2 : 1;
  }
  program.pcs.push_back(next);
  std::vector<std::uint32_t>& file = program.kernel.initial_registers;
  file.assign(program.spare_rows() + 2 * program.width(), 0x01010101U * kUninitializedByte);
  std::fill(file.begin(), file.begin() + kFirstSgpr, ~0U);
  std::fill(file.begin() + kFirstTtmp, file.begin() + kFirstRow, 0);
  program.kernel.registers =
      program.agprs != 0 ? kFirstAgprNumber + program.agprs : kFirstVgprNumber + program.vgprs;
  program.kernel.implicit_words = kFirstRow;
  // Up to three vector registers start with the thread's index. Compilers read scalar registers
  // that nothing wrote, as the lanes of a mask that are yet to be set.
  program.kernel.starts_unwritten.assign(program.kernel.registers, true);
  std::fill_n(program.kernel.starts_unwritten.begin(),
              kFirstVgprNumber + std::min(program.vgprs, 3U), false);
}

}  // namespace

void decode_kernel(Program& program, std::string_view name) {
  const Assembly& assembly = program.image.assembly();
  Kernel& kernel = program.kernel;
  const auto entry = assembly.labels.find(name);
  if (entry == assembly.labels.end() || entry->second.section) {
    throw InputError(assembly.file, assembly.kernels.at(std::string(name)).line,
                     fmt::format("kernel '{}' has a descriptor, but no code", name));
  }
  const std::vector<bool> own = own_instructions(assembly, name);
  lay_out(program, own);
  program.flag_accesses = find_flag_accesses(program);
  kernel.entry = program.pcs[entry->second.position];
  std::optional<Operand> spared;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!own[i]) continue;
    Decoder decoder(program, i);
    if (spared) decoder.read_spare_for(*spared);
    spared = overwritten_too_soon(program, i);
    if (spared) {
      add_op(kernel, spare, {})
          .set_detail(Spare{program.slot_of(spared->number), program.spare_rows(), spared->dwords});
    }
    decoder.decode();
  }
  add_op(kernel, run_off_the_end,
         kernel.origins.empty() ? Origin{} : Origin{kernel.origins.back()});
  for (Op& op : kernel.ops) op.slots = kernel.slots.data() + kernel.traits_of(op).first_use;
  kernel.functions = {kernel.entry};
  kernel.has_strong_loads = kernel.may_poll =
      true;  // Any load may be one, by its cache bits or as a poll.
  // A wave has one path, so ranks only have to tell loops, which the order of the text does.
  kernel.ranks.resize(kernel.ops.size() + 1);
  std::iota(kernel.ranks.begin(), kernel.ranks.end(), 0);
  kernel.restored_end = kernel.varying_end = kernel.initial_registers.size();
}

}  // namespace gpusim::amd
