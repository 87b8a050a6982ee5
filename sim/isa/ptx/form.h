// The table of instruction forms. One row, read beside the manual's syntax line:
//
//   cp.async.ca.shared{::cta}.global{.level::cache_hint} [dst], [src], cp-size;
//   {"cp.async ca shared|shared::cta global {L2::cache_hint}", kSm80, decode_cp_async}
//
// A pattern is the opcode, then groups of alternative modifiers; braces make a group optional, and
// "cluster@90" is an alternative that needs sm_90. As in ptxas, modifiers may come in any order,
// except that types, state spaces and row/col each keep the order of their groups.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/core/machine/kernel.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {

class Decoder;

struct Form {
  std::string pattern;
  Targets needs;
  /// Binds the operands and picks the handler.
  void (*decode)(Decoder& in);
  /// What the analyses and checks need to know of it. The default suits arithmetic.
  Traits traits{};
};

// The traits that many rows share.
inline constexpr Traits kMovesBits{.effect = Effect::kMovesBits};
inline constexpr Traits kKeepsAddress{.effect = Effect::kMovesBits, .offsets = Offsets::kAny};
inline constexpr Traits kAdds{.offsets = Offsets::kAny};
inline constexpr Traits kOffsetsFirst{.offsets = Offsets::kFirst};
inline constexpr Traits kMultipliesAndAdds{.offsets = Offsets::kAddend};
inline constexpr Traits kCompares{.effect = Effect::kCompares};
inline constexpr Traits kSteers{.effect = Effect::kSteers};
inline constexpr Traits kActs{.effect = Effect::kActs};
inline constexpr Traits kHints{.effect = Effect::kHints};
inline constexpr Traits kBulkCopy{.effect = Effect::kActs, .uses_async_proxy = true};

using Forms = std::vector<Form>;

/// For a family whose rows all have the same traits.
Forms all_with(const Traits& traits, Forms forms);

/// Every form of every family in instructions/. No instruction matches two.
const Forms& all_forms();

struct FormMatch {
  const Form* form = nullptr;               ///< Null if gpusim does not know the instruction.
  Targets needs;                            ///< Those that have the form and all these modifiers.
  std::vector<std::string_view> modifiers;  ///< As written, after the first word.
};

/// `mnemonic` is an opcode with its modifiers, such as "ld.global.v4.f32".
FormMatch match_form(std::string_view mnemonic);
/// Every form that matches. More than one is a mistake in the table, which a test looks for.
std::vector<FormMatch> match_forms(std::string_view mnemonic);

/// The pattern's first word, such as "cp.async".
std::string_view opcode_of(const Form& form);
/// The alternatives of each of the form's groups. An optional group's first is empty.
std::vector<std::vector<std::string_view>> modifier_groups(const Form& form);
/// Every mnemonic that a form stands for, with its modifiers in the pattern's order.
std::vector<std::string> spellings(const Form& form);

}  // namespace gpusim::ptx
