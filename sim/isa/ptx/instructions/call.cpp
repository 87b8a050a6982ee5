// Calls and the stack.
//
// A call copies its arguments into the callee's registers or frame, and a return copies the results
// back. Registers are saved only when a thread enters a function that it is already in.
#include <fmt/format.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <bit>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/system_calls.h"

namespace gpusim::ptx {
namespace {

using Kind = Operand::Kind;

// What the threads of a block share for recursion, so that an endless one cannot exhaust the host.
constexpr std::uint64_t kRecursionBytes = 32 << 20;

/// Lives until the end of the expression that announces it.
struct Places : boost::container::small_vector<Handover::Value, 8> {
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator std::span<const Handover::Value>() const { return {data(), size()}; }
};

void announce(const Warp& warp, const Op& op, unsigned lane, const Handover& handover) {
  for (Observer* observer : warp.observers()) observer->handed_over(warp, op, lane, handover);
}

// One thread's view of the values on one side of a call.
class Values {
 public:
  /// `site` is null on the callee's side.
  Values(Warp& warp, unsigned lane, Slot frame_pointer, const Op* site)
      : warp_(warp), lane_(lane), frame_(warp.row(frame_pointer)[lane]), site_(site) {}

  CallArguments read(const std::vector<CallValue>& values) const {
    CallArguments result;
    for (const CallValue& value : values) {
      CallArgument& bytes = result.emplace_back(std::max(value.bytes, 1U));
      if (value.bytes == 0 && !value.in_frame) {
        bytes[0] = std::byte{has_lane(warp_.predicate(slot(value)), lane_)};
      }
      for_each_part(value, [&](std::byte* part, unsigned offset, unsigned size) {
        std::copy_n(part, size, &bytes[offset]);
      });
    }
    return result;
  }

  void write(const std::vector<CallValue>& values, CallArguments from) const {
    from.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const CallValue& value = values[i];
      from[i].resize(std::max(value.bytes, 1U));
      if (value.bytes == 0 && !value.in_frame) {
        warp_.set_predicate(slot(value), from[i][0] != std::byte{0} ? kFullWarp : 0,
                            lane_bit(lane_));
      }
      for_each_part(value, [&](std::byte* part, unsigned offset, unsigned size) {
        std::copy_n(&from[i][offset], size, part);
      });
    }
  }

  /// Where the values lie, for the observers; nothing if there are none.
  Places places(const std::vector<CallValue>& values) const {
    Places places;
    for (const CallValue& value :
         std::span(values).first(warp_.observers().empty() ? 0 : values.size())) {
      places.push_back({value.in_frame,
                        value.in_frame ? kLocalWindow + frame_ + value.position : value.number,
                        value.bytes});
    }
    return places;
  }
  Handover::Value frame(const Routine& routine) const {
    return {true, kLocalWindow + frame_, routine.frame_bytes};
  }

 private:
  Slot slot(const CallValue& value) const {
    return site_ != nullptr ? site_->slots[value.position] : value.position;
  }

  template <class Visit>
  void for_each_part(const CallValue& value, Visit visit) const {
    if (value.in_frame)
      return visit(warp_.stacks().local(lane_) + frame_ + value.position, 0, value.bytes);
    std::uint32_t* word = warp_.row(slot(value)) + lane_;
    for (unsigned done = 0; done < value.bytes; done += 4, word += kWarpSize) {
      visit(reinterpret_cast<std::byte*>(word), done, std::min(value.bytes, 4U));
    }
  }

  Warp& warp_;
  unsigned lane_;
  std::uint32_t frame_;
  const Op* site_;
};

std::uint32_t& stack_pointer(Warp& warp, unsigned lane) {
  return warp.row(program_of(warp).stack_pointer)[lane];
}

[[noreturn]] void overflow(const Warp& warp, const Op& op, unsigned lane) {
  warp.fault(FindingKind::kTrap, op, lane_bit(lane), "the thread's stack overflows");
}

// Returns the address of `bytes` new bytes on the stack.
std::uint32_t push_frame(Warp& warp, const Op& op, unsigned lane, std::uint64_t bytes,
                         std::uint32_t alignment) {
  const std::uint64_t start = round_up(stack_pointer(warp, lane), alignment);
  if (bytes > LaneStacks::kMaxBytes || start + bytes > LaneStacks::kMaxBytes)
    overflow(warp, op, lane);
  stack_pointer(warp, lane) = start + bytes;
  warp.stacks().reserve_local(start + bytes);
  return start;
}

std::uint64_t recursion_limit(const Warp& warp) {
  const std::uint64_t threads = warp.block().warps().size() * kWarpSize;
  return std::min<std::uint64_t>(kRecursionBytes / threads, LaneStacks::kMaxBytes);
}

// The GPU's stack is laid out by ptxas, and is not the one here. The driver makes room for what the
// kernel needs without recursion and alloca. What those two add must stay within the host's limit.

/// What recursion has added to the GPU's stack. It is the last word that each call saves.
std::uint32_t recursion_bytes(Warp& warp, unsigned lane) {
  const std::vector<std::uint32_t>& calls = warp.stacks().calls(lane);
  return calls.empty() ? 0 : calls.back();
}

void check_stack_limit(const Warp& warp, const Op& op, unsigned lane, std::uint64_t added) {
  const Resources* resources = warp.kernel().resources();
  if (resources == nullptr) return;
  const std::uint64_t needed = resources->stack_bytes + added;
  const std::uint64_t limit =
      std::max<std::uint64_t>(warp.cluster().launch().config.stack_bytes, resources->stack_bytes);
  if (needed <= limit) return;
  Finding finding{FindingKind::kTrap,
                  Severity::kError,
                  fmt::format("the thread's stack overflows: it needs {} bytes here, and has {}",
                              needed, limit),
                  warp.kernel().name,
                  {warp.site(op, lane_bit(lane))}};
  finding.help = "raise cudaLimitStackSize, or the launch's stack_bytes in a trace or in Python";
  throw Fault{std::move(finding)};
}

/// What recursion_bytes() becomes when the thread enters `callee` once more.
std::uint32_t recurse(Warp& warp, const Op& op, unsigned lane, const Routine& callee) {
  const std::uint32_t before = recursion_bytes(warp, lane);
  const Resources* resources = warp.kernel().resources();
  if (resources == nullptr) return before;
  const auto frame = resources->frame_bytes.find(callee.name);
  if (frame == resources->frame_bytes.end()) return before;
  // The outermost call was not yet known to be recursive, so its frame is counted now.
  const std::uint64_t after = std::uint64_t{before != 0 ? before : frame->second} + frame->second;
  check_stack_limit(warp, op, lane, after);
  return after;
}

void enter(Warp& warp, const Op& op, unsigned lane, const Routine& callee) {
  std::vector<std::uint32_t>& calls = warp.stacks().calls(lane);
  const bool recursive = has_lane(warp.predicate(callee.entered), lane);
  const std::uint32_t added =
      recursive ? recurse(warp, op, lane, callee) : recursion_bytes(warp, lane);
  if (recursive) {
    if (std::span(calls).size_bytes() + stack_pointer(warp, lane) > recursion_limit(warp))
      overflow(warp, op, lane);
    for (const Slot row : callee.registers.rows) calls.push_back(warp.row(row)[lane]);
    for (const Slot mask : callee.registers.predicates)
      calls.push_back(warp.predicate(mask) >> lane);
  }
  calls.insert(calls.end(),
               {recursive ? 1U : 0U, stack_pointer(warp, lane), warp.kernel().pc_of(op), added});
  warp.set_predicate(callee.entered, kFullWarp, lane_bit(lane));
  warp.row(callee.frame_pointer)[lane] =
      push_frame(warp, op, lane, callee.frame_bytes, callee.frame_alignment);
}

// Undoes enter(), and returns the call.
const Op& leave(Warp& warp, unsigned lane, const Routine& callee) {
  std::vector<std::uint32_t>& calls = warp.stacks().calls(lane);
  const auto pop = [&] {
    const std::uint32_t top = calls.back();
    calls.pop_back();
    return top;
  };
  pop();  // recursion_bytes()
  const Op& call = warp.kernel().ops[pop()];
  stack_pointer(warp, lane) = pop();
  if (pop() == 0) {
    warp.set_predicate(callee.entered, 0, lane_bit(lane));
    return call;
  }
  const auto& saved = callee.registers;
  std::for_each(saved.predicates.rbegin(), saved.predicates.rend(), [&](Slot mask) {
    warp.set_predicate(mask, LaneMask{pop()} << lane, lane_bit(lane));
  });
  std::for_each(saved.rows.rbegin(), saved.rows.rend(),
                [&](Slot row) { warp.row(row)[lane] = pop(); });
  return call;
}

const CallSite& site_of(const Warp& warp, const Op& call) {
  return program_of(warp).call_sites[call.detail<std::size_t>()];
}

const Routine& callee_of(const Warp& warp, const Op& op, unsigned lane) {
  const auto address = operand<std::uint64_t>(warp, op, 0, lane);
  const auto& routines = program_of(warp).routines;
  const auto found = routines.find(address);
  if (found == routines.end() || found->second.name == warp.kernel().name) {
    warp.fault(FindingKind::kTrap, op, lane_bit(lane),
               fmt::format("a call through the pointer {:#x}, which is not a function", address));
  }
  const Routine& callee = found->second;
  if (callee.signature.parameters.size() != site_of(warp, op).values.parameters.size()) {
    warp.fault(FindingKind::kTrap, op, lane_bit(lane),
               fmt::format("the call reaches '{}', which has other parameters", callee.name));
  }
  return callee;
}

void call(Warp& warp, const Op& op, LaneMask lanes) {
  const CallSite& site = site_of(warp, op);
  for (const unsigned lane : EachLane(lanes)) {
    const Routine& callee = callee_of(warp, op, lane);
    const Values caller(warp, lane, site.frame_pointer, &op);
    CallArguments arguments = caller.read(site.values.parameters);
    if (!callee.has_body) {
      if (is_heap_function(callee.name))
        announce(warp, op, lane,
                 {Handover::Kind::kHeapCall, caller.places(site.values.parameters)});
      caller.write(site.values.results, {system_call(warp, op, lane, callee.name, arguments)});
      announce(warp, op, lane, {.to = caller.places(site.values.results)});
      continue;
    }
    const bool recursive = has_lane(warp.predicate(callee.entered), lane);
    enter(warp, op, lane, callee);
    const Values inside(warp, lane, callee.frame_pointer, nullptr);
    inside.write(callee.signature.parameters, std::move(arguments));
    announce(warp, op, lane,
             {Handover::Kind::kCall, caller.places(site.values.parameters),
              inside.places(callee.signature.parameters), recursive, callee.entry,
              inside.frame(callee)});
    warp.jump(lane_bit(lane), callee.entry);
  }
}

std::vector<CallValue> bind_values(Decoder& in, const Operand& list, Use use,
                                   std::span<const Variable> formals) {
  std::vector<CallValue> values;
  for (const Operand& actual : list.parts) {
    const Variable* variable = in.scope().variable(actual.name);
    if (const auto offset =
            variable != nullptr ? in.scope().frame_offset(*variable) : std::nullopt) {
      values.push_back({static_cast<std::uint32_t>(variable->bytes()), true, *offset});
      // The call's operation does not touch this slot, but the def-use graph needs the edge.
      in.scope().bind(in.scope().linker().sink(32), use, 0);
      in.scope().linker().mark_symbol(*variable, in.scope().address_of(*variable));
      continue;
    }
    if (variable != nullptr && variable->space) in.emit_unsupported();
    if (variable == nullptr && values.size() < formals.size()) variable = &formals[values.size()];
    const Type type = variable != nullptr && variable->type ? *variable->type : Type::kB64;
    const unsigned index =
        use == Use::kRead ? in.bind_read(actual, type) : in.bind_write(actual, type);
    values.push_back(
        {bit_width(type) / 8, false, index, in.scope().linker().program().uses.back().number});
  }
  return values;
}

// call (results), target, (arguments), prototype
void decode_call(Decoder& in) {
  const Operand nothing{.kind = Kind::kList};
  unsigned position = 0;
  const auto next_list = [&]() -> const Operand& {
    const bool given = position < in.operand_count() && in.operand(position).kind == Kind::kList;
    return given ? in.operand(position++) : nothing;
  };
  const Operand& results = next_list();
  const auto function = in.scope().function_named(in.operand(position).name);
  in.value_or_address(position++, Type::kU64);
  const Operand& arguments = next_list();

  std::span<const Variable> formal_results;
  std::span<const Variable> formals;
  if (function) {
    const Function& callee = in.scope().linker().image().syntax().functions[*function];
    if (callee.is_kernel) in.reject(fmt::format("'{}' is a kernel, not a function", callee.name));
    if (arguments.parts.size() != callee.parameters || results.parts.size() != callee.results) {
      in.reject(fmt::format("'{}' takes {} arguments and returns {} values", callee.name,
                            callee.parameters, callee.results));
    }
    Program& program = in.scope().linker().program();
    const auto linked = program.routines.find(function_address(*function));
    if (linked != program.routines.end() && linked->second.has_body)
      program.calls.push_back({static_cast<Pc>(program.ops.size()), linked->second.entry});
    formal_results = std::span(callee.scopes[0].variables).first(callee.results);
    formals = std::span(callee.scopes[0].variables).subspan(callee.results, callee.parameters);
  } else {
    in.operand(position);
  }
  auto& sites = in.scope().linker().program().call_sites;
  sites.push_back({{bind_values(in, results, Use::kWrite, formal_results),
                    bind_values(in, arguments, Use::kRead, formals)},
                   in.scope().frame_pointer()});
  in.emit(call, sites.size() - 1);
}

void return_to_caller(Warp& warp, const Op& op, LaneMask lanes) {
  const Routine& callee = program_of(warp).routines.at(op.detail<std::uint64_t>());
  for (const unsigned lane : EachLane(lanes)) {
    const Values inside(warp, lane, callee.frame_pointer, nullptr);
    CallArguments results = inside.read(callee.signature.results);
    const Op& call = leave(warp, lane, callee);
    const CallSite& site = site_of(warp, call);
    const Values caller(warp, lane, site.frame_pointer, &call);
    caller.write(site.values.results, std::move(results));
    announce(warp, op, lane,
             {Handover::Kind::kReturn, inside.places(callee.signature.results),
              caller.places(site.values.results), has_lane(warp.predicate(callee.entered), lane)});
    warp.jump(lane_bit(lane), warp.kernel().pc_of(call) + 1);
  }
}

void decode_exit(Decoder& in) {
  in.scope().leaves();
  in.emit([](Warp& warp, const Op& /*op*/, LaneMask lanes) { warp.exit(lanes); });
}

void decode_return(Decoder& in) {
  if (in.scope().function().is_kernel) return decode_exit(in);
  in.scope().leaves();
  in.emit(return_to_caller, function_address(in.scope().function_index()));
}

struct StackUse {
  bool wide;
  std::uint32_t alignment;
  std::uint64_t function = 0;  ///< The address of the one that allocates.
};

void allocate_on_stack(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& use = op.detail<StackUse>();
  for (const unsigned lane : EachLane(lanes)) {
    const std::uint64_t bytes = use.wide ? operand<std::uint64_t>(warp, op, 1, lane)
                                         : operand<std::uint32_t>(warp, op, 1, lane);
    const std::uint32_t address = push_frame(warp, op, lane, bytes, use.alignment);
    if (bytes != 0) {
      const Routine& routine = program_of(warp).routines.at(use.function);
      const std::uint64_t frame_end = warp.row(routine.frame_pointer)[lane] + routine.frame_bytes;
      const std::uint64_t allocated = std::max(address + bytes, frame_end) - frame_end;
      check_stack_limit(warp, op, lane, recursion_bytes(warp, lane) + allocated);
    }
    std::uint32_t* result = warp.row(op.slots[0]);
    use.wide ? write_lane<std::uint64_t>(result, lane, address) : write_lane(result, lane, address);
  }
}

void decode_alloca(Decoder& in) {
  in.write(0, in.type());
  in.read(1, in.type());
  const std::uint64_t alignment = in.operand_count() > 2 ? in.immediate(2) : 8;
  if (!std::has_single_bit(alignment) || alignment > 1 << 23) {
    in.reject("alloca's alignment must be a power of two, up to 2^23");
  }
  in.emit(allocate_on_stack,
          StackUse{in.type() == Type::kU64, std::max<std::uint32_t>(alignment, 8),
                   function_address(in.scope().function_index())});
}

void decode_stacksave(Decoder& in) {
  in.write(0, in.type());
  in.read_constant(0, in.type());
  in.emit(allocate_on_stack, StackUse{in.type() == Type::kU64, 1});
}

void decode_stackrestore(Decoder& in) {
  in.read(0, in.type());
  in.emit([](Warp& warp, const Op& op, LaneMask lanes) {
    copy_row(warp.row(program_of(warp).stack_pointer), warp.row(op.slots[0]), lanes);
  });
}

}  // namespace

Forms call_forms() {
  return {
      {"call {uni}", kSm75, decode_call, {.effect = Effect::kPasses}},
      {"ret {uni}", kSm75, decode_return, kSteers},
      {"exit", kSm75, decode_exit, kSteers},
      {"alloca u32|u64", kSm75, decode_alloca, kActs},
      {"stacksave u32|u64", kSm75, decode_stacksave, kActs},
      {"stackrestore u32|u64", kSm75, decode_stackrestore, kActs},
  };
}

}  // namespace gpusim::ptx
