#include "sim/isa/ptx/function_scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/path_order.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/system_calls.h"
#include "sim/isa/ptx/local_depot.h"
#include "sim/isa/ptx/reach.h"
#include "sim/isa/ptx/typo.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint32_t kUnreachable = ~std::uint32_t{0} - 1;

void stop_unmodelled(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const std::string& what = program_of(warp).unmodelled[op.detail<std::size_t>()];
  const auto has_form = [](std::string_view name) { return match_form(name).form != nullptr; };
  warp.unsupported(op, what + suggest_mnemonic(what, has_form));
}

// Looks `name` up in one of the tables of a scope and its parents.
template <class Table>
const typename Table::mapped_type* find_outwards(const Function& function, std::uint32_t scope,
                                                 Table LexicalScope::*table,
                                                 std::string_view name) {
  for (std::optional<std::uint32_t> at = scope; at; at = function.scopes[*at].parent) {
    const Table& names = function.scopes[*at].*table;
    if (const auto found = names.find(name); found != names.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace

FunctionScope::FunctionScope(Linker& linker, std::uint32_t function)
    : linker_(linker),
      index_(function),
      function_(linker.image().syntax().functions[function]),
      entry_(linker.program().ops.size()),
      frame_pointer_(linker.registers().add(64, function)) {
  linker.registers().pin(frame_pointer_);
}

Routine FunctionScope::decode() {
  Routine routine{.name = function_.name,
                  .function = index_,
                  .has_body = function_.has_body,
                  .entry = entry_,
                  .frame_pointer = frame_pointer_,
                  .entered = linker_.registers().add(1)};
  lay_out_frame(routine);
  if (!function_.is_kernel) routine.signature = signature();
  linker_.program().uses_heap |= !function_.has_body && is_heap_function(function_.name);
  if (!function_.has_body) return routine;
  linker_.program().functions.push_back(entry_);

  std::vector<bool> labelled(function_.instructions.size() + 1);
  for (const LexicalScope& scope : function_.scopes) {
    for (const auto& label : scope.labels) labelled[label.second] = true;
  }
  // Running off the end of a function returns from it.
  static const Instruction final_return{.mnemonic = "ret", .text = "}"};
  const LocalDepot depot(function_);
  for (std::uint32_t i = 0; i < labelled.size(); ++i) {
    if (std::exchange(block_ended_, false) || labelled[i]) blocks_.push_back({i});
    const Instruction& instruction =
        i < function_.instructions.size() ? function_.instructions[i] : final_return;
    if (const auto array = depot.array_of(instruction)) {
      VariableAddress place = address_of(*depot.variable());
      place.offset += array->offset;
      linker_.mark_array_start(*depot.variable(), place, array->size);
    }
    decode_instruction(instruction);
  }
  rank_operations();
  return routine;
}

// Scopes that do not nest share their space, as the arguments of successive calls do.
void FunctionScope::lay_out_frame(Routine& routine) {
  std::vector<std::uint64_t> ends;
  for (const LexicalScope& scope : function_.scopes) {
    std::uint64_t end = scope.parent ? ends[*scope.parent] : 0;
    const unsigned skipped = function_.is_kernel && !scope.parent ? function_.parameters : 0;
    for (const Variable& variable : std::span(scope.variables).subspan(skipped)) {
      if (variable.space != Space::kLocal && variable.space != Space::kParameter) continue;
      end = round_up(end, variable.alignment) + variable.bytes();
      if (end > LaneStacks::kMaxBytes) {
        throw InputError(linker_.image().file(), variable.line,
                         "a thread's local variables may not exceed 512 KiB");
      }
      frame_offsets_[&variable] = end - variable.bytes();
      routine.frame_alignment = std::max(routine.frame_alignment, variable.alignment);
      routine.frame_bytes = std::max<std::uint32_t>(routine.frame_bytes, end);
    }
    ends.push_back(end);
  }
}

Signature FunctionScope::signature() {
  Signature signature;
  for (unsigned i = 0; i < function_.results + function_.parameters; ++i) {
    const Variable& variable = function_.scopes[0].variables[i];
    CallValue value{static_cast<std::uint32_t>(variable.bytes()), variable.space.has_value()};
    if (value.in_frame) {
      value.position = frame_offsets_.at(&variable);
    } else if (!variable.type || variable.vector_length != 1) {
      throw UnsupportedError(linker_.image().file(), variable.line,
                             "gpusim models only scalar .reg parameters");
    } else {
      value.position = value.number = register_of(variable, variable.name, 0);
      linker_.registers().pin(value.position);
      if (variable.type == Type::kPred) value.bytes = 0;
    }
    (i < function_.results ? signature.results : signature.parameters).push_back(value);
  }
  return signature;
}

void FunctionScope::decode_instruction(const Instruction& instruction) {
  instruction_ = &instruction;
  may_be_predicate_ = {};
  const FormMatch& match = linker_.match(instruction.mnemonic);
  try {
    if (match.form == nullptr) throw Unmodelled{instruction.mnemonic};
    traits_ = match.form->traits;
    Decoder decoder(*this, instruction, match.modifiers);
    decoder.require(match.needs, instruction.mnemonic);
    match.form->decode(decoder);
  } catch (Unmodelled& unmodelled) {
    traits_ = kActs;
    Op op{.execute = stop_unmodelled};
    op.set_detail(linker_.program().unmodelled.size());
    linker_.program().unmodelled.push_back(std::move(unmodelled.what));
    append(op);
  }
}

const Variable* FunctionScope::variable(std::string_view name) const {
  return find_variable(linker_.image().syntax(), function_, instruction_->scope, name);
}

RegisterId FunctionScope::register_of(const Variable& variable, std::string_view name,
                                      unsigned component) {
  const auto entry = linker_.program().numbers.try_emplace({&variable, name, component});
  if (entry.second)
    entry.first->second = linker_.registers().add(bit_width(*variable.type), index_);
  return entry.first->second;
}

std::optional<std::uint32_t> FunctionScope::frame_offset(const Variable& variable) const {
  const auto found = frame_offsets_.find(&variable);
  return found == frame_offsets_.end() ? std::nullopt : std::optional(found->second);
}

VariableAddress FunctionScope::address_of(const Variable& variable) {
  if (const auto offset = frame_offset(variable)) return {frame_pointer_, *offset, Space::kLocal};
  if (const auto address = linker_.address_of(variable)) return *address;
  throw Unmodelled{
      variable.type ? fmt::format("linking, and '{}' is defined in another module", variable.name)
                    : "textures and surfaces"};
}

std::optional<std::uint32_t> FunctionScope::function_named(std::string_view name) const {
  const auto& index = linker_.image().syntax().function_index;
  const auto found = index.find(name);
  if (found == index.end() || variable(name) != nullptr) return std::nullopt;
  return found->second;
}

Pc FunctionScope::branch_to(std::string_view label) {
  const auto* target = find_outwards(function_, instruction_->scope, &LexicalScope::labels, label);
  if (target == nullptr) reject(fmt::format("label '{}' is not defined", label));
  blocks_.back().targets.push_back(*target);
  Program& program = linker_.program();
  program.jumps.push_back({static_cast<Pc>(program.ops.size()), entry_ + *target});
  leaves();
  return entry_ + *target;
}

std::vector<Pc> FunctionScope::branch_table(std::string_view name) {
  const auto* labels =
      find_outwards(function_, instruction_->scope, &LexicalScope::branch_targets, name);
  if (labels == nullptr) reject(fmt::format("'{}' is not a .branchtargets list", name));
  // Each instruction gets a copy of its list, so a small module could ask for very many.
  constexpr std::size_t kMaxJumps = 1 << 22;
  if (linker_.program().jumps.size() + labels->size() > kMaxJumps) {
    throw Unmodelled{fmt::format("kernels with over {} branch targets", kMaxJumps)};
  }
  std::vector<Pc> table;
  for (const std::string_view label : *labels) table.push_back(branch_to(label));
  return table;
}

void FunctionScope::leaves() {
  block_ended_ = true;
  blocks_.back().falls_through = instruction_->guard.has_value();
}

bool FunctionScope::note_open(OpenUse use) {
  if (linker_.open_uses() == nullptr || !may_be_open(use.name) || variable(use.name) != nullptr) {
    return false;
  }
  use.or_predicate = use.name == may_be_predicate_;
  use.function = &function_;
  use.instruction = instruction_;
  linker_.open_uses()->push_back(use);
  return true;
}

unsigned FunctionScope::bind(RegisterId id, Use use, unsigned bits) {
  const RegisterUse bound{static_cast<std::uint8_t>(bits), use != Use::kWrite, use != Use::kRead};
  if (use == Use::kWrite && instruction_->guard) use = Use::kUpdate;
  linker_.registers().note(id, linker_.program().ops.size(), blocks_.size(), use);
  return linker_.bind(id, bound);
}

RegisterId FunctionScope::bind_guard() {
  if (!instruction_->guard) return linker_.registers().constant(1, 1);
  const std::string_view name = instruction_->guard->name;
  if (note_open({name, Type::kPred})) return linker_.sink(1);
  const Variable* guard = variable(name);
  if (guard == nullptr || guard->space || guard->type != Type::kPred) {
    reject(fmt::format("the guard '{}' is not a declared predicate register", name));
  }
  return register_of(*guard, name, 0);
}

void FunctionScope::append(const Op& op) {
  Op guarded = op;
  guarded.guard_flip = instruction_->guard && instruction_->guard->negated ? -1 : 0;
  traits_.guarded = instruction_->guard.has_value();
  const RegisterId guard = bind_guard();
  if (traits_.guarded) traits_.guard = guard;
  linker_.append(guarded, guard, traits_, origin());
}

Origin FunctionScope::origin() const {
  const int at = instruction_->location;
  const SourceLocation source =
      at == kNoLocation ? SourceLocation{} : linker_.image().syntax().locations[at];
  return {instruction_->line != 0 ? instruction_->line : function_.last_line, instruction_->text,
          instruction_->mnemonic, source.file, source.line,
          // The helpers of the mathematical library have no source lines.
          function_.name.starts_with("__internal_") ? Author::kToolkit : source.author};
}

void FunctionScope::reject(const std::string& cause) const {
  throw InputError(linker_.image().file(), instruction_->line, cause);
}

void FunctionScope::rank_operations() const {
  const auto block_at = [&](std::uint32_t instruction) {
    return std::partition_point(
               blocks_.begin(), blocks_.end(),
               [&](const BasicBlock& block) { return block.first < instruction; }) -
           blocks_.begin();
  };
  FlowGraph successors(blocks_.size());
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    for (const std::uint32_t target : blocks_[i].targets) successors[i].push_back(block_at(target));
    if (blocks_[i].falls_through) successors[i].push_back(i + 1);
  }
  Program& program = linker_.program();
  program.ranks.resize(program.ops.size(), kUnreachable);
  std::uint32_t rank = entry_;
  for (const std::uint32_t block : order_blocks(successors)) {
    const Pc end =
        block + 1 < blocks_.size() ? entry_ + blocks_[block + 1].first : program.ops.size();
    for (Pc pc = entry_ + blocks_[block].first; pc < end; ++pc) program.ranks[pc] = rank++;
  }
}

}  // namespace gpusim::ptx
