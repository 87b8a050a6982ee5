#include "sim/formats/snippet/ptx/inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/snippet/ptx/assembly.h"
#include "sim/formats/snippet/ptx/widths.h"
#include "sim/isa/ptx/open_use.h"
#include "sim/isa/ptx/reach.h"
#include "sim/isa/ptx/special_registers.h"

namespace gpusim::snippet {
namespace {

using ptx::Addend;
using ptx::Operand;
using ptx::Sum;
using ptx::Type;

constexpr Widths kAddressWidths = 32 | 64;

Widths widths_of(const ptx::OpenUse& use) {
  if (use.address) return is_wide_address(*use.address) ? 64 : kAddressWidths;
  const unsigned bits = bit_width(use.type);
  // The assembler is stricter about these than the decoder is.
  const bool exact = use.instruction->mnemonic.starts_with("mov") || bits > 64 ||
                     (is_float(use.type) && use.type != Type::kF32 && use.type != Type::kF16);
  return (use.or_wider && !exact ? 128 - bits : bits) | (use.or_predicate ? 1 : 0);
}

std::string suggestion(std::string_view name, const std::vector<std::string_view>& known) {
  const std::vector<std::string_view> near = near_spellings(name, known);
  return near.empty() ? "" : did_you_mean(near[0]);
}

Expression offset_of(const Sum& sum, const Request& request) {
  const auto explain = [&](const Error& error) {
    return fmt::format("in '{:.80}': {}", sum.written(), error.cause());
  };
  try {
    Expression offset = parse_expression(sum.offset);
    check_divisors(offset, request.shape);
    return offset;
  } catch (const UnsupportedError& error) {
    throw UnsupportedError(request.file, sum.line, explain(error));
  } catch (const InputError& error) {
    throw InputError(request.file, sum.line, explain(error));
  }
}

class Inference {
 public:
  Inference(const Request& request, ptx::Fragment& fragment)
      : request_(request), fragment_(fragment), module_(fragment.module), solver_(request.file) {
    for (const Sum& sum : fragment.sums) {
      Expression offset = offset_of(sum, request);
      const bool is_constant = sum.addends.empty() && offset.is_constant() && !sum.in_brackets;
      sums_[sum.stand_in] = {&sum, {std::move(offset), is_constant}};
    }
  }

  Inferred run() && {
    name_all_functions();
    for (ptx::Function& function : module_.functions) {
      for (ptx::Instruction& instruction : function.instructions) {
        const Place place{&function, &instruction};
        if (instruction.guard) visit(*instruction.guard, place);
        for (Operand& operand : instruction.operands) visit(operand, place);
      }
    }
    const std::uint32_t kernel = module_.functions.size() - 1;
    for (const ptx::OpenUse& use : ptx::find_open_uses(module_, kernel, request_.file)) apply(use);
    check_all_written();
    for (const Sum& sum : fragment_.sums) constrain_addends(sum);
    for (const auto& vector : vectors_) equalize(*vector.first, vector.second);

    Inferred inferred;
    for (const auto& entry : registers_) {
      const ptx::Function& function = *entry.first.first;
      inferred.registers[function.is_kernel ? "" : std::string(function.name)][entry.first.second] =
          {.type = solver_.type_of(entry.second.id),
           .may_be_unwritten = !entry.second.starts_written};
    }
    for (const Sum& sum : fragment_.sums) inferred.sums[&sum] = type_of(sum);
    for (const RegisterRequest& wanted : request_.registers) {
      add_wanted(wanted, module_.functions.back(), inferred.registers[""]);
    }
    return inferred;
  }

 private:
  struct Place {
    const ptx::Function* function = nullptr;
    const ptx::Instruction* instruction = nullptr;

    auto operator<=>(const Place&) const = default;
  };
  struct OpenRegister {
    WidthSolver::Id id = 0;
    const ptx::Instruction* first_mention = nullptr;
    bool starts_written = false;  // By the first mention, in every lane.
    bool is_written = false;
    std::set<const ptx::Instruction*> undecoded;  // What is not modelled may write it.

    bool may_be_written() const { return is_written || !undecoded.empty(); }
  };
  struct OpenSum {
    const Sum* sum = nullptr;
    SumType type;
    WidthSolver::Id id = 0;
    Place place;
    std::optional<ptx::OpenUse> use;
  };

  [[noreturn]] void fail(Place place, const std::string& cause) const {
    throw InputError(request_.file, place.instruction->line, cause);
  }

  /// Only the functions that the kernel names are decoded.
  void name_all_functions() {
    for (const ptx::Definition& definition : fragment_.definitions) {
      if (definition.function.empty()) continue;
      const Operand function{.kind = Operand::Kind::kName, .name = definition.function};
      module_.functions.back().instructions.push_back(
          {.mnemonic = "mov.u64", .operands = {{.kind = Operand::Kind::kSink}, function}});
    }
  }

  OpenSum* sum_named(std::string_view stand_in) {
    const auto found = sums_.find(stand_in);
    return found == sums_.end() ? nullptr : &found->second;
  }

  const ptx::Variable* variable_named(std::string_view name, Place place) const {
    return find_variable(module_, *place.function, place.instruction->scope, name);
  }

  /// Null unless `name` is a register that nothing declares.
  OpenRegister* open_register(std::string_view name, Place place) {
    if (!ptx::may_be_open(name) || variable_named(name, place) != nullptr) return nullptr;
    const auto entry = registers_.try_emplace({place.function, std::string(name)});
    if (entry.second) entry.first->second = {solver_.add(std::string(name)), place.instruction};
    return &entry.first->second;
  }

  void visit(Operand& operand, Place place) {
    for (Operand& part : operand.parts) visit(part, place);
    if (operand.kind == Operand::Kind::kVector) vectors_.emplace_back(&operand, place);
    if (OpenSum* sum = sum_named(operand.name)) return visit_sum(*sum, operand, place);
    if (operand.kind == Operand::Kind::kAddress) check_known(operand.parts[0].name, place);
    OpenRegister* open = open_register(operand.name, place);
    if (open == nullptr) return;
    open->undecoded.insert(place.instruction);
    // A video instruction's selectors are longer than .x and its like.
    if (operand.suffix.size() != 1) return;
    fail(place, fmt::format("'{}' is neither a special register nor a declared vector{}",
                            operand.name, suggestion(operand.name, ptx::special_register_names())));
  }

  void check_known(std::string_view name, Place place) const {
    if (name.empty() || name.starts_with('%') || variable_named(name, place) != nullptr) return;
    fail(place, describe_unknown_symbol(name));
  }

  void visit_sum(OpenSum& open, Operand& operand, Place place) {
    open.id = solver_.add(open.sum->written());
    open.place = place;
    for (const Addend& addend : open.sum->addends) open_register(base_name(addend), place);
    if (!open.type.is_constant) return;
    // It keeps its name, so that the decoder still reports the use.
    operand.kind = Operand::Kind::kInteger;
    operand.value = open.type.offset.value;
  }

  static std::string_view base_name(const Addend& addend) {
    return std::string_view(addend.name).substr(0, addend.name.find('.'));
  }

  void apply(const ptx::OpenUse& use) {
    const Place place{use.function, use.instruction};
    const int line = use.instruction->line;
    if (OpenSum* open = sum_named(use.name)) {
      if (use.writes) fail(place, fmt::format("'{}' cannot be written to", open->sum->written()));
      open->use = use;
      if (use.or_predicate && open->type.offset.is_condition()) open->use->type = Type::kPred;
      open->use->or_predicate = false;
      return solver_.require(open->id, widths_of(*open->use), line);
    }
    OpenRegister& open = *open_register(use.name, place);
    open.undecoded.erase(use.instruction);
    open.is_written |= use.writes;
    solver_.require(open.id, widths_of(use), line);
    if (!use.address) solver_.suggest(open.id, use.type);
    if (open.first_mention == use.instruction) {
      open.starts_written = !use.reads && !use.instruction->guard;
    }
  }

  /// A register that is read but written nowhere can only be a slip.
  void check_all_written() const {
    std::map<Place, std::string_view> unwritten;
    for (const auto& [key, open] : registers_) {
      if (!open.may_be_written())
        unwritten.emplace(Place{key.first, open.first_mention}, key.second);
    }
    if (unwritten.empty()) return;
    const auto [place, name] = *unwritten.begin();
    std::vector<std::string_view> known = ptx::special_register_names();
    for (const auto& [key, open] : registers_) {
      if (key.first == place.function && open.may_be_written()) known.push_back(key.second);
    }
    fail(place,
         fmt::format("'{}' is read, but nothing writes it{}", name, suggestion(name, known)));
  }

  /// Of a 64-bit address that has no other base, the first register is the base.
  void constrain_addends(const Sum& sum) {
    const OpenSum& open = sums_.at(sum.stand_in);
    const bool wide = open.use && open.use->address && is_wide_address(*open.use->address);
    for (const Addend& addend : sum.addends) {
      if (OpenRegister* known = open_register(base_name(addend), open.place)) {
        const bool is_base = wide && sum.addends.size() == 1;
        solver_.require(known->id, is_base ? 64 : kAddressWidths, open.place.instruction->line);
      }
    }
  }

  void equalize(const Operand& vector, Place place) {
    const int line = place.instruction->line;
    std::optional<WidthSolver::Id> previous;
    for (const Operand& part : vector.parts) {
      if (part.kind != Operand::Kind::kName) continue;
      WidthSolver::Id id = 0;
      if (const OpenSum* sum = sum_named(part.name)) {
        id = sum->id;
      } else if (const OpenRegister* open = open_register(part.name, place)) {
        id = open->id;
      } else if (const auto* variable = variable_named(part.name, place);
                 variable && variable->type) {
        id = solver_.add(std::string(part.name));
        solver_.require(id, bit_width(*variable->type), variable->line);
      } else {
        continue;
      }
      if (previous) solver_.require_equal(*previous, id, line);
      previous = id;
    }
  }

  AddendType type_of(const Addend& addend, Place place) {
    if (addend.is_external) {
      const Symbol& symbol = request_.symbols.at(addend.name);
      return {.space = symbol.shared != nullptr ? Space::kShared : Space::kGlobal,
              .symbol = &symbol};
    }
    const std::string_view name = base_name(addend);
    if (const OpenRegister* open = open_register(name, place)) {
      return {bit_width(solver_.type_of(open->id))};
    }
    const ptx::Variable* variable = variable_named(name, place);
    if (variable != nullptr && variable->space) return {.space = variable->space};
    const ptx::SpecialRegister* special = ptx::find_special_register(name);
    if (variable == nullptr && special == nullptr) fail(place, describe_unknown_symbol(name));
    const unsigned bits =
        variable != nullptr ? bit_width(variable->type.value_or(Type::kPred)) : special->bits;
    if ((bits & kAddressWidths) == 0) {
      fail(place, fmt::format("'{}' must be 32 or 64 bits to be added to an address", name));
    }
    return {bits};
  }

  std::string describe_unknown_symbol(std::string_view name) const {
    std::vector<std::string_view> known;
    for (const auto& entry : request_.symbols) known.push_back(entry.first);
    std::sort(known.begin(), known.end());
    return describe_unknown("name", name, known);
  }

  SumType type_of(const Sum& sum) {
    const OpenSum& open = sums_.at(sum.stand_in);
    SumType type = open.type;
    for (const Addend& addend : sum.addends) type.addends.push_back(type_of(addend, open.place));
    if (!open.use) {
      if (!type.is_constant) type.type = sum.in_brackets ? Type::kB64 : Type::kB32;
      return type;
    }
    type.address = open.use->address;
    type.type = is_float(open.use->type) ? open.use->type : solver_.type_of(open.id);
    if (!sum.addends.empty() && (is_float(*type.type) || bit_width(*type.type) == 1) &&
        type.addends[0].space) {
      fail(open.place, fmt::format("'{}' is an address, but {} needs a .{} there", sum.written(),
                                   open.place.instruction->mnemonic, to_string(*type.type)));
    }
    return type;
  }

  void add_wanted(const RegisterRequest& wanted, const ptx::Function& kernel,
                  Registers& registers) const {
    if (registers.contains(wanted.name)) return;
    const ptx::Variable* variable = find_variable(module_, kernel, 0, wanted.name);
    if (variable == nullptr || variable->space || !variable->type) {
      std::vector<std::string_view> known;
      for (const auto& entry : registers) known.push_back(entry.first);
      for (const Buffer& buffer : request_.trace.buffers) known.push_back(buffer.name);
      wanted.key.fail(describe_unknown("register or buffer", wanted.name, known));
    }
    if (variable->vector_length != 1) wanted.key.fail("move a vector's elements into registers");
    const Type type = *variable->type;
    const Type hint = conventional_type(wanted.name).value_or(type);
    const bool takes_hint = is_float(hint) && type == ptx::bits_type(bit_width(hint));
    registers[wanted.name] = {.type = takes_hint ? hint : type, .declared = true};
  }

  const Request& request_;
  const ptx::Fragment& fragment_;
  ptx::ModuleSyntax& module_;
  WidthSolver solver_;
  std::map<std::pair<const ptx::Function*, std::string>, OpenRegister> registers_;
  std::map<std::string_view, OpenSum> sums_;  // By stand-in.
  std::vector<std::pair<const Operand*, Place>> vectors_;
};

}  // namespace

Inferred infer_types(const Request& request, ptx::Fragment& fragment) {
  try {
    return Inference(request, fragment).run();
  } catch (const InputError& error) {
    // The decoder quotes a sum by its stand-in.
    std::string cause = error.cause();
    for (const Sum& sum : fragment.sums) {
      const std::size_t at = cause.find(sum.stand_in + '\'');
      if (at != std::string::npos) cause.replace(at, sum.stand_in.size(), sum.written());
    }
    throw InputError(error.file(), error.line(), cause);
  }
}

}  // namespace gpusim::snippet
