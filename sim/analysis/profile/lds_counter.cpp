#include "sim/analysis/profile/lds_counter.h"

#include <algorithm>

#include "sim/analysis/profile/conflicting_access.h"
#include "sim/core/machine/warp.h"

namespace gpusim {
namespace {

/// Only plain reads and writes of one address have a rule.
std::optional<BankRule> rule_of(LdsTarget target, std::string_view mnemonic, unsigned bytes) {
  if (mnemonic.starts_with("ds_read_b") || mnemonic.starts_with("ds_load_b")) {
    const bool transposes = mnemonic.find("_tr_") != std::string_view::npos;
    return lds_bank_rule(target, transposes ? LdsOp::kTransposingRead : LdsOp::kRead, bytes);
  }
  if (mnemonic.starts_with("ds_write_b") || mnemonic.starts_with("ds_store_b")) {
    return lds_bank_rule(target, LdsOp::kWrite, bytes);
  }
  return std::nullopt;
}

std::uint32_t lowest_word(const Access& access) {
  std::uint32_t lowest = ~0U;
  for (const unsigned lane : EachLane(access.lanes)) {
    lowest = std::min<std::uint32_t>(lowest, shared_offset(access.address(lane)));
  }
  return lowest - lowest % kBankBytes;
}

std::string with_list(std::string text, const std::set<std::string_view>& names) {
  for (const std::string_view& name : names) {
    text.append(&name == &*names.begin() ? ": " : ", ").append(name);
  }
  return text;
}

}  // namespace

void LdsCounter::start(Tally& tally, std::string_view mnemonic, unsigned bytes) {
  tally.is_started = true;
  tally.rule = rule_of(target_, mnemonic, bytes);
  if (!tally.rule) {
    left_out_.insert(mnemonic);
  } else if (!tally.rule->confirmed) {
    unconfirmed_.insert(mnemonic);
  }
}

void LdsCounter::count(const Warp& warp, const Op& op, const Request& request,
                       const Access& access) {
  Tally& tally = tallies_.at(warp.kernel(), op);
  if (!tally.is_started) start(tally, warp.kernel().origin_of(op).mnemonic, request.bytes);
  if (!tally.rule) return;
  const LaneAccess pattern = lanes_of(access, request.bytes, lowest_word(access));
  if (pattern.lanes != tally.pattern.lanes || pattern.addresses != tally.pattern.addresses) {
    tally.pattern = pattern;
    tally.pattern_cost = count_wavefronts(*tally.rule, pattern);
    if (tally.pattern_is_worst()) {
      tally.set_worst(warp, conflict_of(warp, op, lanes_of(access, request.bytes), *tally.rule,
                                        tally.pattern_cost));
    }
  }
  tally.add_pattern();
}

void LdsCounter::add(const LdsCounter& other, bool of_one_launch) {
  tallies_.add(other.tallies_,
               [&](Tally& mine, const Tally& theirs) { mine.add(theirs, of_one_launch); });
  left_out_.insert(other.left_out_.begin(), other.left_out_.end());
  unconfirmed_.insert(other.unconfirmed_.begin(), other.unconfirmed_.end());
}

std::vector<std::string> LdsCounter::caveats() const {
  std::vector<std::string> notes;
  if (!left_out_.empty()) {
    notes.push_back(
        with_list("no LDS passes are counted where lane groups are unknown", left_out_));
  }
  if (!unconfirmed_.empty()) {
    notes.push_back(with_list("LDS passes rest on an unconfirmed group size", unconfirmed_));
  }
  return notes;
}

}  // namespace gpusim
