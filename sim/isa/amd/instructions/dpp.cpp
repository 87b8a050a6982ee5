#include "sim/isa/amd/instructions/dpp.h"

#include <fmt/core.h>

namespace gpusim::amd::alu {
namespace {

constexpr unsigned kRow = 16;
constexpr unsigned kNoLane = Dpp::kNoLane;

struct Control {
  std::string_view name;
  Targets targets;
  unsigned least;  ///< Of its argument.
  unsigned most;   ///< 0 if it has none.
  unsigned (*source)(unsigned lane, unsigned argument);
};

constexpr unsigned in_row_of(unsigned lane, unsigned position) {
  return lane / kRow * kRow + position % kRow;
}

constexpr std::array<Control, 13> kControls{{
    {"row_shl", kAll, 1, 15,
     [](unsigned lane, unsigned by) { return lane % kRow + by < kRow ? lane + by : kNoLane; }},
    {"row_shr", kAll, 1, 15,
     [](unsigned lane, unsigned by) { return lane % kRow >= by ? lane - by : kNoLane; }},
    {"row_ror", kAll, 1, 15, [](unsigned lane, unsigned by) { return in_row_of(lane, lane - by); }},
    {"row_mirror", kAll, 0, 0, [](unsigned lane, unsigned) { return lane ^ 15; }},
    {"row_half_mirror", kAll, 0, 0, [](unsigned lane, unsigned) { return lane ^ 7; }},
    {"row_newbcast", kGfx9, 0, 15, in_row_of},
    {"row_share", kGfx1250, 0, 15, in_row_of},
    {"row_xmask", kGfx1250, 0, 15, [](unsigned lane, unsigned mask) { return lane ^ mask; }},
    {"row_bcast", kGfx9, 15, 31,
     [](unsigned lane, unsigned last) { return lane > last ? (lane & ~last) - 1 : kNoLane; }},
    {"wave_shl", kGfx9, 1, 1,
     [](unsigned lane, unsigned) { return lane < 63 ? lane + 1 : kNoLane; }},
    {"wave_shr", kGfx9, 1, 1,
     [](unsigned lane, unsigned) { return lane > 0 ? lane - 1 : kNoLane; }},
    {"wave_rol", kGfx9, 1, 1, [](unsigned lane, unsigned) { return (lane + 1) % 64; }},
    {"wave_ror", kGfx9, 1, 1, [](unsigned lane, unsigned) { return (lane - 1) % 64; }},
}};

bool read_control(Decoder& in, const Control& control, Dpp& dpp) {
  if ((control.targets & in.target()) == 0) return false;
  if (control.most == 0 ? !in.has(control.name) : !in.modifier(control.name)) return false;
  const std::int64_t argument = in.number(control.name);
  const bool is_between_broadcasts = control.name == "row_bcast" && argument % kRow != kRow - 1;
  if (argument < control.least || argument > control.most || is_between_broadcasts)
    in.reject(fmt::format("there is no {}:{}", control.name, argument));
  for (unsigned lane = 0; lane < in.width(); ++lane)
    dpp.source[lane] = control.source(lane, argument);
  return true;
}

/// A list with a source for each lane of a group, as in "quad_perm:[1,0,3,2]".
bool read_permutation(Decoder& in, std::string_view name, unsigned group, Dpp& dpp) {
  const std::optional<std::string_view> text = in.modifier(name);
  if (!text) return false;
  const bool is_list = text->starts_with('[') && text->ends_with(']');
  const std::vector<std::string_view> items =
      split_list(is_list ? text->substr(1, text->size() - 2) : "");
  if (items.size() != group) in.reject(fmt::format("{} needs a list of {} lanes", name, group));
  for (unsigned lane = 0; lane < in.width(); ++lane) {
    const U64 source = in.evaluate(items[lane % group]);
    if (source >= group) in.reject(fmt::format("{} takes lanes from 0 to {}", name, group - 1));
    dpp.source[lane] = lane / group * group + source;
  }
  return true;
}

}  // namespace

std::optional<Dpp> decode_dpp(Decoder& in) {
  if (in.instruction().modifiers.empty()) return std::nullopt;
  Dpp dpp;
  const bool by_eights = !in.is_gfx9() && read_permutation(in, "dpp8", 8, dpp);
  bool found = by_eights || read_permutation(in, "quad_perm", 4, dpp);
  for (const Control& control : kControls) found = found || read_control(in, control, dpp);
  if (!found) return std::nullopt;
  dpp.reads_inactive = !in.is_gfx9() && in.number("fi") != 0;
  // The assembler sets the bit for bound_ctrl:0 too.
  dpp.zero_fills = by_eights || in.modifier("bound_ctrl");
  const LaneMask rows = in.number("row_mask", 15);
  const LaneMask banks = in.number("bank_mask", 15);
  for (unsigned lane = 0; lane < in.width(); ++lane) {
    if (!has_lane(rows, lane / kRow) || !has_lane(banks, lane / 4 % 4))
      dpp.written &= ~lane_bit(lane);
  }
  return dpp;
}

}  // namespace gpusim::amd::alu
