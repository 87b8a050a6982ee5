#include "sim/isa/ptx/reach.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

namespace gpusim::ptx {
namespace {

// %r12 may be member 12 of %r<N>, or member 2 of %r1<N>.
const Variable* find_family(const LexicalScope& scope, std::string_view name) {
  if (scope.family_index.empty()) return nullptr;
  constexpr std::size_t kLongestNumber = 10;
  const std::size_t first = std::max(name.find_last_not_of("0123456789") + 1,
                                     name.size() - std::min(name.size(), kLongestNumber));
  for (std::size_t digits = first; digits < name.size(); ++digits) {
    const auto family = scope.family_index.find(name.substr(0, digits));
    if (family == scope.family_index.end()) continue;
    std::uint32_t member = ~std::uint32_t{0};
    std::from_chars(name.data() + digits, name.data() + name.size(), member);
    const Variable& variable = scope.variables[family->second];
    if (member < variable.family_size) return &variable;
  }
  return nullptr;
}

const Variable* find_in(const LexicalScope& scope, std::string_view name) {
  const auto found = scope.variable_index.find(name);
  return found != scope.variable_index.end() ? &scope.variables[found->second]
                                             : find_family(scope, name);
}

// Stands for all the functions that initial values point to, any of which an indirect call may
// reach.
constexpr std::uint32_t kAnyInTables = ~std::uint32_t{0};

class Scanner {
 public:
  explicit Scanner(const ModuleSyntax& module) : module_(module) {}

  // The functions that one function names.
  std::vector<std::uint32_t> scan(const Function& function) {
    named_.clear();
    for (const Instruction& instruction : function.instructions) {
      const std::size_t named_before = named_.size();
      for (const Operand& operand : instruction.operands)
        scan(function, instruction.scope, operand);
      if (instruction.mnemonic.starts_with("call") && named_.size() == named_before) {
        named_.push_back(kAnyInTables);
      }
    }
    return std::move(named_);
  }

  std::vector<const Variable*> shared_variables() const {
    std::vector<const Variable*> ordered(shared_.begin(), shared_.end());
    std::sort(ordered.begin(), ordered.end(), [](const Variable* a, const Variable* b) {
      // Names on one line point into the module's text.
      return a->line != b->line ? a->line < b->line : a->name.data() < b->name.data();
    });
    return ordered;
  }

 private:
  void scan(const Function& function, std::uint32_t scope, const Operand& operand) {
    for (const Operand& part : operand.parts) scan(function, scope, part);
    if (operand.name.empty()) return;
    if (const Variable* variable = find_variable(module_, function, scope, operand.name)) {
      if (variable->space == Space::kShared) shared_.insert(variable);
    } else if (const auto named = module_.function_index.find(operand.name);
               named != module_.function_index.end() &&
               !module_.functions[named->second].is_kernel) {
      named_.push_back(named->second);
    }
  }

  const ModuleSyntax& module_;
  std::vector<std::uint32_t> named_;
  std::set<const Variable*> shared_;
};

}  // namespace

const Variable* find_variable(const ModuleSyntax& module, const Function& function,
                              std::uint32_t scope, std::string_view name) {
  for (std::optional<std::uint32_t> at = scope; at; at = function.scopes[*at].parent) {
    if (const Variable* variable = find_in(function.scopes[*at], name)) return variable;
  }
  return find_in(module.globals, name);
}

Reach reach_of(const ModuleImage& image, std::uint32_t kernel) {
  const auto& functions = image.syntax().functions;
  Scanner scanner(image.syntax());
  std::vector<std::uint32_t> in_tables(image.functions_in_tables().begin(),
                                       image.functions_in_tables().end());
  Reach reach;
  std::vector<bool> seen(functions.size());
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> stack;
  const auto visit = [&](std::uint32_t function) {
    if (seen[function] || (functions[function].is_kernel && function != kernel)) return;
    seen[function] = true;
    stack.emplace_back(function, scanner.scan(functions[function]));
  };
  for (visit(kernel); !stack.empty();) {
    std::vector<std::uint32_t>& callees = stack.back().second;
    if (callees.empty()) {
      reach.functions.push_back(stack.back().first);
      stack.pop_back();
      continue;
    }
    std::vector<std::uint32_t>& from =
        callees.back() == kAnyInTables && !in_tables.empty() ? in_tables : callees;
    const std::uint32_t callee = from.back();
    from.pop_back();
    if (callee != kAnyInTables) visit(callee);
  }
  reach.shared_variables = scanner.shared_variables();
  return reach;
}

}  // namespace gpusim::ptx
