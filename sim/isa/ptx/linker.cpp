#include "sim/isa/ptx/linker.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/geometry.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/reach.h"
#include "sim/isa/ptx/registers.h"
#include "sim/isa/ptx/settled_values.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint32_t kMaxParameterBytes = 32764;

bool is_dynamic_shared(const Variable& variable) {
  return variable.is_extern || variable.elements == 0;
}

Parameter::Kind kind_of_parameter(const Variable& variable) {
  using enum Type;
  const Type type = *variable.type;
  if (variable.elements != 1) return Parameter::Kind::kBits;
  if (type == kF16 || type == kF32 || type == kF64) return Parameter::Kind::kFloat;
  const bool is_integer = (type >= kU8 && type <= kU64) || (type >= kS8 && type <= kS64);
  return is_integer ? Parameter::Kind::kInteger : Parameter::Kind::kBits;
}

}  // namespace

Linker::Linker(const ModuleImage& image, Target arch)
    : image_(image),
      program_(std::make_unique<Program>()),
      sink_(registers_.add(128, RegisterAllocator::kNoFunction, Life::kWrittenFirst)),
      predicate_sink_(registers_.add(1, RegisterAllocator::kNoFunction, Life::kWrittenFirst)),
      carry_(registers_.add(1)),
      stack_pointer_(registers_.add(32)) {
  program_->syntax = &image.syntax();
  program_->module = image.file();
  program_->hardware = hardware_of(arch);
  program_->constant_base = image.constant_base();
  program_->grid_workspace = image.grid_workspace();
}

std::unique_ptr<Program> Linker::link(const ModuleImage& image, std::uint32_t kernel, Target arch,
                                      std::vector<OpenUse>* open_uses) {
  const auto& functions = image.syntax().functions;
  const Reach reach = reach_of(image, kernel);
  Linker linker(image, arch);
  linker.open_uses_ = open_uses;
  linker.describe_kernel(functions[kernel]);
  linker.place_parameters(functions[kernel]);
  linker.place_shared(reach.shared_variables);
  // Callees come first, and so rank first: lanes that have returned wait for those still inside.
  Program& program = *linker.program_;
  for (const std::uint32_t function : reach.functions) {
    program.routines[function_address(function)] = FunctionScope(linker, function).decode();
  }
  if (open_uses != nullptr) return std::move(linker.program_);
  program.registers = linker.registers_.count();
  DefUse graph(program);
  trace_variables(program, graph, linker.address_operands_);
  linker.describe_registers();
  const Routine& main = program.routines[function_address(kernel)];
  linker.allocate_registers(main);
  linker.resolve_slots();
  linker.set_warp_start(main);
  program.chain_ops();
  return std::move(linker.program_);
}

Target Linker::target() const {
  const Target written = image_.syntax().target;
  return written.runs(kSm75) ? written : kSm75;
}

const FormMatch& Linker::match(std::string_view mnemonic) {
  const auto entry = matches_.try_emplace(mnemonic);
  if (entry.second) entry.first->second = match_form(mnemonic);
  return entry.first->second;
}

void Linker::describe_kernel(const Function& kernel) {
  if (kernel.blocks_are_clusters && !(kernel.required_block && kernel.required_cluster)) {
    throw InputError(image_.file(), kernel.line,
                     ".blocksareclusters needs .reqntid and .reqnctapercluster");
  }
  program_->name = kernel.name;
  program_->required_block = kernel.required_block;
  if (kernel.max_block) program_->max_block_threads = volume(*kernel.max_block);
  program_->required_cluster = kernel.required_cluster;
  program_->grid_counts_clusters = kernel.blocks_are_clusters;
  program_->max_cluster_blocks = kernel.max_cluster_blocks;
  program_->needs_cluster = kernel.explicit_cluster;
}

void Linker::place_parameters(const Function& kernel) {
  for (const Variable& variable : std::span(kernel.scopes[0].variables).first(kernel.parameters)) {
    if (!variable.type) {
      throw UnsupportedError(image_.file(), variable.line,
                             "gpusim does not model texture, sampler and surface parameters");
    }
    if (variable.space != Space::kParameter) {
      throw InputError(image_.file(), variable.line, "a kernel's parameters must be .param");
    }
    const std::uint64_t offset = round_up(program_->parameter_bytes, variable.alignment);
    if (offset + variable.bytes() > kMaxParameterBytes) {
      throw InputError(
          image_.file(), variable.line,
          fmt::format("a kernel's parameters may not exceed {} bytes", kMaxParameterBytes));
    }
    offsets_[&variable] = offset;
    program_->parameter_bytes = offset + variable.bytes();
    program_->parameters.push_back({std::string(variable.name), static_cast<std::uint32_t>(offset),
                                    static_cast<std::uint32_t>(variable.bytes()),
                                    kind_of_parameter(variable)});
  }
}

void Linker::place_shared(const std::vector<const Variable*>& variables) {
  const Hardware& gpu = program_->hardware;
  std::uint64_t end = gpu.shared_start;
  for (const Variable* variable : variables) {
    if (is_dynamic_shared(*variable)) continue;
    // What is reserved lies just below the kernel's own variables, and does not count towards them.
    const std::uint64_t address = variable->name == kReservedShared
                                      ? end - kReservedSharedBytes
                                      : round_up(end, variable->alignment);
    end = address + variable->bytes();
    if (end - gpu.shared_start > gpu.max_shared_bytes) {
      throw InputError(image_.file(), variable->line,
                       fmt::format("shared variables exceed the arch's limit of {} bytes",
                                   gpu.max_shared_bytes));
    }
    offsets_[variable] = address;
    shared_numbers_[variable] = program_->shared_variables.size();
    program_->shared_variables.push_back({std::string(variable->name),
                                          static_cast<std::uint32_t>(address),
                                          static_cast<std::uint32_t>(variable->bytes())});
  }
  program_->static_shared_end = end;
  place_dynamic_shared(variables);
}

// ptxas goes through all the module's declarations, used or not, and aligns a running address for
// each. After 3 static bytes, one of alignment 4 starts at 16; if one of 64 precedes it, at 64.
void Linker::place_dynamic_shared(const std::vector<const Variable*>& variables) {
  constexpr std::uint32_t kLeastAlignment = 16;
  std::uint32_t address = program_->static_shared_end;
  const auto place = [&](const Variable& variable) {
    if (variable.space != Space::kShared || offsets_.contains(&variable)) return;
    if (!is_dynamic_shared(variable)) return;
    address = round_up(address, std::max(variable.alignment, kLeastAlignment));
    offsets_[&variable] = address;
  };
  for (const Variable& variable : image_.syntax().globals.variables) place(variable);
  std::vector<std::uint32_t> used;
  for (const Variable* variable : variables) {
    place(*variable);
    if (is_dynamic_shared(*variable)) used.push_back(offsets_.at(variable));
  }
  if (used.empty()) used.push_back(address);
  const auto [first, last] = std::minmax_element(used.begin(), used.end());
  program_->dynamic_shared_start = *first;
  program_->dynamic_shared_skew = *last - *first;
  program_->static_shared_padding = address - program_->static_shared_end;
}

RegisterId Linker::special(const SpecialRegister& special, unsigned axis) {
  const auto entry = specials_.try_emplace({&special, axis});
  if (entry.second)
    entry.first->second =
        registers_.add(special.bits, RegisterAllocator::kNoFunction, Life::kFixed);
  return entry.first->second;
}

std::optional<VariableAddress> Linker::address_of(const Variable& variable) {
  const Space space = *variable.space;
  if (space == Space::kShared) {
    return VariableAddress{special(kSharedBase, 0), offsets_.at(&variable), space};
  }
  const std::optional<std::uint64_t> address =
      space == Space::kParameter ? offsets_.at(&variable) : image_.address_of(variable);
  if (!address) return std::nullopt;
  if (space != Space::kGlobal) return VariableAddress{registers_.constant(0, 64), *address, space};
  program_->global_variables.push_back(*address);
  return VariableAddress{registers_.constant(*address, 64), 0, space};
}

unsigned Linker::bind(RegisterId id, RegisterUse use) {
  program_->slots.push_back(id);
  use.number = id;
  program_->uses.push_back(use);
  return program_->slots.size() - 1 - first_use_;
}

void Linker::mark_address(Space space) {
  program_->uses.back().is_address = true;
  if (space != Space::kGlobal && space != Space::kParameter)
    address_operands_.addresses[program_->uses.size() - 1] = space;
}

RegisterNumber Linker::number_of(const Variable& variable) {
  const auto entry = program_->numbers.try_emplace({&variable, variable.name, 0});
  if (entry.second) entry.first->second = registers_.add(0);
  return entry.first->second;
}

AddressOrigin Linker::add_array(const Variable& variable, const VariableAddress& place,
                                std::uint32_t size) {
  program_->arrays.push_back({std::string(variable.name), place.space,
                              static_cast<std::uint32_t>(place.offset), size, place.base});
  return {true, static_cast<std::int32_t>(program_->arrays.size() - 1)};
}

void Linker::mark_symbol(const Variable& variable, const VariableAddress& place) {
  const RegisterNumber number = program_->uses.back().number = number_of(variable);
  auto& symbols = address_operands_.symbols;
  if (symbols.contains(number)) return;
  if (variable.space == Space::kShared) {
    symbols[number].number =
        is_dynamic_shared(variable) ? Traits::kDynamicShared : shared_numbers_.at(&variable);
  } else if (variable.space == Space::kLocal || variable.space == Space::kConstant) {
    symbols[number] = add_array(variable, place, variable.bytes());
  }
}

void Linker::mark_array_start(const Variable& depot, const VariableAddress& place,
                              std::uint32_t size) {
  // All operations that name one array must have the same origin, or their results could not merge.
  const auto [entry, is_new] = depot_arrays_.try_emplace({&depot, place.offset});
  if (is_new) entry->second = add_array(depot, place, size);
  address_operands_.starts[program_->ops.size()] = entry->second;
}

void Linker::append(const Op& op, RegisterId guard, Traits traits, const Origin& origin) {
  program_->ops.push_back(op);
  program_->ops.back().guard = guard;
  program_->origins.push_back(origin);
  traits.first_use = std::exchange(first_use_, program_->slots.size());
  traits.use_count = first_use_ - traits.first_use;
  program_->traits.push_back(traits);
  program_->has_async_writes |= traits.uses_async_proxy;
}

void Linker::describe_registers() {
  program_->starts_unwritten.resize(program_->registers);
  for (const auto& [name, number] : program_->numbers)
    program_->starts_unwritten[number] = !std::get<const Variable*>(name)->space;
  for (const auto& entry : program_->routines) {
    for (const CallValue& parameter : entry.second.signature.parameters) {
      if (!parameter.in_frame) program_->starts_unwritten[parameter.number] = false;
    }
  }
  program_->register_name = [&numbers = program_->numbers](RegisterNumber wanted) {
    const auto found = std::find_if(numbers.begin(), numbers.end(),
                                    [&](const auto& entry) { return entry.second == wanted; });
    return std::string(found != numbers.end() ? std::get<std::string_view>(found->first) : "_");
  };
}

void Linker::allocate_registers(const Routine& kernel) {
  program_->entry = kernel.entry;
  registers_.set_life(kernel.frame_pointer, Life::kFixed);
  std::vector<RegisterId> by_block;
  for (const auto& [special, id] : specials_) {
    if (special.first->differs_by_block) by_block.push_back(id);
  }
  settle_values(*program_, registers_, by_block);
  registers_.allocate(*program_);
}

void Linker::resolve_slots() {
  const auto resolve = [&](Slot& id) { id = registers_.slot(id); };
  std::for_each(program_->slots.begin(), program_->slots.end(), resolve);
  for (Op& op : program_->ops) {
    op.slots = program_->slots.data() + program_->traits_of(op).first_use;
    resolve(op.guard);
  }
  for (PackedArray& array : program_->arrays) resolve(array.frame_pointer);
  for (CallSite& site : program_->call_sites) resolve(site.frame_pointer);
  for (auto& entry : program_->routines) {
    Routine& routine = entry.second;
    resolve(routine.frame_pointer);
    resolve(routine.entered);
    for (auto* values : {&routine.signature.results, &routine.signature.parameters}) {
      for (CallValue& value : *values) {
        if (!value.in_frame) resolve(value.position);
      }
    }
    routine.registers = registers_.footprint(routine.function);
    std::fill_n(&program_->initial_registers[routine.frame_pointer], 2 * kWarpSize, 0);
  }
  program_->stack_pointer = registers_.slot(stack_pointer_);
}

void Linker::set_warp_start(const Routine& kernel) {
  struct Seeded {
    const SpecialRegister* special;
    unsigned axis;
    Slot slot;

    void fill(Warp& warp) const { special->fill(warp, axis, warp.row(slot)); }
  };
  std::vector<Seeded> once;
  std::vector<Seeded> by_block;
  for (const auto& [special, id] : specials_) {
    (special.first->differs_by_block ? by_block : once)
        .push_back({special.first, special.second, registers_.slot(id)});
  }
  std::fill_n(&program_->initial_registers[program_->stack_pointer], kWarpSize, kernel.frame_bytes);
  program_->prepare_warp = [once](Warp& warp) {
    for (const Seeded& one : once) one.fill(warp);
  };
  program_->start_warp = [by_block, frame_bytes = kernel.frame_bytes](Warp& warp) {
    warp.stacks().reserve_local(frame_bytes);
    for (const Seeded& one : by_block) one.fill(warp);
  };
}

}  // namespace gpusim::ptx
