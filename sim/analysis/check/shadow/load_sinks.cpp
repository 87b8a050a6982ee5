#include "sim/analysis/check/shadow/load_sinks.h"

#include <map>
#include <set>

namespace gpusim::check {
namespace {

/// Follows the registers that depend on one load.
class SinkSearch {
 public:
  explicit SinkSearch(const Kernel& kernel) : kernel_(kernel) {}

  std::optional<LoadSinks> from(const Op& load) {
    Rows rows;
    assign_results(load, true, rows);
    if (rows.empty() || kernel_.has_calls) return std::nullopt;
    pass_on(kernel_.pc_of(load), rows);
    while (!pending_.empty()) {
      const Pc pc = pending_.extract(pending_.begin()).value();
      rows = before_[pc];
      if (!step(kernel_.ops[pc], rows)) return std::nullopt;
      pass_on(pc, rows);
    }
    if (stores_.empty()) return std::nullopt;
    return LoadSinks{{stores_.begin(), stores_.end()}, exchange_};
  }

 private:
  using Rows = std::set<Slot>;

  /// Calls `visit(use, slot)` for each row of each operand.
  template <class Visit>
  void each_row(const Op& op, Visit visit) const {
    const std::span<const RegisterUse> uses = kernel_.uses_of(op);
    for (std::size_t i = 0; i < uses.size(); ++i) {
      for (unsigned row = 0; row == 0 || 32 * row < uses[i].bits; ++row) {
        visit(uses[i], op.slots[i] + row * kernel_.hardware.warp_size);
      }
    }
  }

  void assign_results(const Op& op, bool depend, Rows& rows) const {
    each_row(op, [&](const RegisterUse& use, Slot slot) {
      if (use.writes && depend) rows.insert(slot);
      if (use.writes && !depend && !kernel_.traits_of(op).guarded) rows.erase(slot);
    });
  }

  /// False if the value gets out by another way than as the data of a global store.
  bool step(const Op& op, Rows& rows) {
    bool depends = rows.contains(op.guard);
    bool only_as_data = !depends;
    bool has_address = false;
    bool has_result = false;
    each_row(op, [&](const RegisterUse& use, Slot slot) {
      has_address |= use.is_address;
      has_result |= use.writes;
      if (!use.reads || !rows.contains(slot)) return;
      depends = true;
      only_as_data &= !use.is_address && use.bits > 1;
    });
    assign_results(op, depends, rows);
    if (!depends) return true;

    const Origin& origin = kernel_.origin_of(op);
    const auto mentions = [&](std::string_view part) {
      return origin.mnemonic.find(part) != std::string_view::npos;
    };
    if (has_address) {
      stores_.insert(&op);
      return only_as_data && kernel_.traits_of(op).effect == Effect::kCarries && !has_result &&
             (mentions("global") || mentions("buffer"));
    }
    if (exchange_ == nullptr && mentions(".sync")) exchange_ = &op;
    // A barrier may reduce over the block, and what writes the mask of lanes steers them.
    const bool steers =
        kernel_.traits_of(op).effect == Effect::kSteers || mentions("cmpx") ||
        (kernel_.hardware.lockstep && origin.text.find("exec") != std::string::npos);
    return has_result && !steers && !origin.mnemonic.starts_with("bar");
  }

  void pass_on(Pc pc, const Rows& rows) {
    const auto reach = [&](Pc next) {
      if (next >= kernel_.ops.size()) return;
      Rows& known = before_[next];
      const std::size_t count = known.size();
      known.insert(rows.begin(), rows.end());
      if (known.size() != count) pending_.insert(next);
    };
    const Traits& traits = kernel_.traits[pc];
    if (traits.effect != Effect::kSteers || traits.guarded) reach(pc + 1);
    if (traits.effect != Effect::kSteers) return;
    for (const Jump& jump : kernel_.jumps) {
      if (jump.from == pc) reach(jump.to);
    }
  }

  const Kernel& kernel_;
  std::map<Pc, Rows> before_;
  std::set<Pc> pending_;
  std::set<const Op*> stores_;
  const Op* exchange_ = nullptr;
};

}  // namespace

std::optional<LoadSinks> sinks_of(const Kernel& kernel, const Op& load) {
  return SinkSearch(kernel).from(load);
}

}  // namespace gpusim::check
