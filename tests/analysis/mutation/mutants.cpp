#include "tests/analysis/mutation/mutants.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

/// `mnemonic` with `replacement` for whichever of `parts` it has.
std::string with_part(std::string mnemonic, Parts parts, std::string_view replacement) {
  for (const std::string_view part : parts) {
    const std::size_t at = (mnemonic + ".").find("." + std::string(part) + ".");
    if (at != std::string::npos) return mnemonic.replace(at + 1, part.size(), replacement);
  }
  return mnemonic;
}

class Mutator {
 public:
  explicit Mutator(std::string_view module)
      : module_(module),
        may_relax_(module.find(".target sm_90") != std::string_view::npos ||
                   module.find(".target sm_1") != std::string_view::npos) {}

  std::vector<Mutant> mutate_all() && {
    const std::vector<Statement> statements = statements_of(module_);
    for (std::span rest(statements); !rest.empty(); rest = rest.subspan(1)) {
      const Statement& statement = rest.front();
      const std::string& name = statement.mnemonic;
      const std::string opcode = name.substr(0, name.find('.'));
      if (name.starts_with("barrier.cluster")) {
        cluster_barrier(statement, rest);
      } else if (opcode == "bar" || opcode == "barrier") {
        // The kernel needs a reducing barrier's result.
        if (!has_part(name, "red")) remove(Target::kBarrier, statement);
      } else if (opcode == "mbarrier") {
        mbarrier(statement);
      } else if (opcode == "tcgen05") {
        tensor_core(statement);
      } else if (has_any(name, {"wait_group", "wait_all"})) {
        group_wait(statement);
      } else if (has_any(name, {"fence", "membar", "cp_fenceproxy"})) {
        fence(statement);
      } else if (has_any(opcode, {"ld", "st", "atom", "red"}) && !has_part(name, "async")) {
        relax(Target::kAccess, statement);
        narrow(Target::kAccess, statement);
      }
    }
    return std::move(mutants_);
  }

 private:
  void cluster_barrier(const Statement& statement, std::span<const Statement> rest) {
    if (!has_part(statement.mnemonic, "arrive")) return;
    // A wait with no arrival merely hangs, so both halves go.
    remove(Target::kBarrier, statement);
    const auto wait = std::find_if(rest.begin(), rest.end(), [](const Statement& later) {
      return later.mnemonic.starts_with("barrier.cluster.wait");
    });
    if (wait != rest.end()) mutants_.back().edits.push_back(edit(*wait, wait->guard, ""));
    if (has_any(statement.mnemonic, {"release", "relaxed"}))
      return relax(Target::kBarrier, statement);
    rename(Target::kBarrier, Change::kRelaxed, statement,
           with_part(statement.mnemonic, {"arrive"}, "arrive.relaxed"));
  }

  void mbarrier(const Statement& statement) {
    const std::string& name = statement.mnemonic;
    if (has_any(name, {"try_wait", "test_wait"})) {
      const std::string passed = statement.operands.substr(0, statement.operands.find(','));
      add(Target::kMbarrier, Change::kDeleted, statement, "setp.eq.u32" + passed + ", 0, 0;");
    } else if (!has_any(name, {"arrive", "arrive_drop"})) {
      return;
    }
    narrow(Target::kMbarrier, statement);
    if (!may_relax_ || has_part(name, "noComplete")) return;
    if (has_any(name, {"acquire", "release", "relaxed"}))
      return relax(Target::kMbarrier, statement);
    const std::size_t space = std::min(name.find(".shared"), name.find(".b64"));
    rename(Target::kMbarrier, Change::kRelaxed, statement,
           std::string(name).insert(space, ".relaxed.cta"));
  }

  void tensor_core(const Statement& statement) {
    const std::string& name = statement.mnemonic;
    if (name.starts_with("tcgen05.wait")) return remove(Target::kTensorWait, statement);
    if (name.starts_with("tcgen05.fence")) return remove(Target::kTensorFence, statement);
    if (!has_part(name, "commit")) return;
    remove(Target::kTensorCommit, statement);
    const std::string barrier = statement.operands.substr(0, statement.operands.find(']') + 1);
    add(Target::kTensorCommit, Change::kPlainArrival, statement,
        "mbarrier.arrive.shared::cluster.b64 _," + barrier + ";");
  }

  void group_wait(const Statement& statement) {
    const std::string& name = statement.mnemonic;
    remove(Target::kGroupWait, statement);
    if (has_part(name, "wait_all")) return;
    const unsigned long count = std::stoul(statement.operands, nullptr, 0);
    add(Target::kGroupWait, Change::kCountRaised, statement,
        name + " " + std::to_string(count + 1) + ";");
    if (has_part(name, "bulk") && !has_part(name, "read"))
      rename(Target::kGroupWait, Change::kReadOnly, statement, name + ".read");
  }

  void fence(const Statement& statement) {
    const std::string& name = statement.mnemonic;
    const Target target = has_part(name, "wgmma")                ? Target::kWgmmaFence
                          : has_part(name, "mbarrier_init")      ? Target::kInitFence
                          : has_part(name, "tensormap::generic") ? Target::kTensorMapFence
                          : has_part(name, "proxy")              ? Target::kProxyFence
                                                                 : Target::kThreadFence;
    remove(target, statement);
    if (target == Target::kThreadFence || target == Target::kTensorMapFence)
      narrow(target, statement);
  }

  void relax(Target target, const Statement& statement) {
    rename(target, Change::kRelaxed, statement,
           with_part(statement.mnemonic, {"acquire", "release", "acq_rel"}, "relaxed"));
  }

  void narrow(Target target, const Statement& statement) {
    rename(target, Change::kScopeNarrowed, statement,
           with_part(statement.mnemonic, {"cluster", "gpu", "gl", "sys"}, "cta"));
  }

  void rename(Target target, Change change, const Statement& statement, const std::string& name) {
    if (name != statement.mnemonic) add(target, change, statement, name + statement.operands + ";");
  }

  void remove(Target target, const Statement& statement) {
    add(target, Change::kDeleted, statement, "");
  }

  void add(Target target, Change change, const Statement& statement, std::string text) {
    const std::size_t from = text.empty() ? statement.guard : statement.begin;
    mutants_.push_back({target,
                        change,
                        statement.line,
                        statement.mnemonic,
                        {edit(statement, from, std::move(text))}});
  }

  Mutant::Edit edit(const Statement& statement, std::size_t from, std::string text) const {
    const std::string_view old = module_.substr(from, statement.end - from);
    text.append(
        std::count(old.begin(), old.end(), '\n') - std::count(text.begin(), text.end(), '\n'),
        '\n');
    return {from, old.size(), std::move(text)};
  }

  std::string_view module_;
  bool may_relax_;  // Only from Hopper on can an mbarrier operation be relaxed.
  std::vector<Mutant> mutants_;
};

}  // namespace

std::string Mutant::applied_to(std::string module) const {
  std::for_each(edits.rbegin(), edits.rend(),
                [&](const Edit& edit) { module.replace(edit.offset, edit.length, edit.text); });
  return module;
}

std::vector<Mutant> mutants_of(std::string_view module) { return Mutator(module).mutate_all(); }

std::string_view to_string(Target target) {
  constexpr std::array kNames{
      "barrier",       "mbarrier",        "group wait",     "thread fence",
      "proxy fence",   "tensormap fence", "wgmma fence",    "mbarrier init fence",
      "strong access", "tcgen05 wait",    "tcgen05 commit", "tcgen05 fence"};
  return kNames.at(static_cast<std::size_t>(target));
}

std::string_view to_string(Change change) {
  constexpr std::array kNames{"deleted", "count raised",   ".read added",
                              "relaxed", "scope narrowed", "made a plain arrival"};
  return kNames.at(static_cast<std::size_t>(change));
}

}  // namespace gpusim::test
