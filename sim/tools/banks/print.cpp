// docs/banks.md shows both forms.
#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "sim/formats/report/json_parts.h"
#include "sim/formats/report/profile_json.h"
#include "sim/formats/report/profile_text.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/trace/spellings.h"
#include "sim/tools/banks/study.h"

namespace gpusim::banks {
namespace {

namespace json = boost::json;

std::string passes(std::size_t count) {
  return fmt::format("{} pass{}", count, count == 1 ? "" : "es");
}

std::string_view mode_name(const Repair& repair) {
  return kSwizzleNames[static_cast<unsigned>(repair.tma_mode)];
}

std::string describe_cost(const Study& study) {
  const Wavefronts cost = study.worst_cost;
  std::string text =
      study.has_conflict()
          ? fmt::format("bank conflict: {} where {} would do\n", passes(cost.actual), cost.ideal)
          : fmt::format("no bank conflict: {}, which is ideal\n", passes(cost.actual));
  if (study.accesses == 1) return text;
  return text + fmt::format("the whole tile takes {} accesses and {}; the ideal is {}\n",
                            study.accesses, passes(study.total.actual), study.total.ideal);
}

/// Draws the slowest group, and lists the others.
std::string describe_groups(const std::vector<BankPicture>& groups) {
  const auto slowest = std::max_element(
      groups.begin(), groups.end(),
      [](const auto& left, const auto& right) { return left.passes() < right.passes(); });
  std::string text = fmt::format("{}: served together, in {}\n", describe_lanes(slowest->lanes),
                                 passes(slowest->passes())) +
                     to_text(*slowest);
  if (slowest->passes() > 1)
    text += wrapped("colliding: ", describe_collisions(slowest->collisions()));
  std::string others;
  for (const BankPicture& group : groups) {
    if (&group == &*slowest) continue;
    others += fmt::format("{}{} in {}", others.empty() ? "" : "; ", describe_lanes(group.lanes),
                          passes(group.passes()));
  }
  return others.empty() ? text : text + wrapped("other groups: ", others);
}

std::string repair_heading(const Repair& repair, unsigned element_bytes) {
  if (repair.swizzle.bits != 0) {
    std::string text = "swizzle: " + to_string(repair.swizzle) + " on bytes";
    if (element_bytes > 1)
      text += ", or " + to_string(on_elements(repair.swizzle, element_bytes)) + " on elements";
    if (repair.tma_mode == Swizzle::kNone) return text;
    return text +
           fmt::format("\n  TMA:     swizzle mode {}, in boxes {} bytes wide and aligned to {}",
                       mode_name(repair), swizzle_span(repair.tma_mode),
                       swizzle_period(repair.tma_mode));
  }
  if (repair.padding == 0) return "the plain layout, with no swizzle and no padding";
  const std::string elements =
      element_bytes > 1 ? " (" + counted(repair.padding / element_bytes, "element") + ")" : "";
  return fmt::format("padding: {}{} after every {} bytes", counted(repair.padding, "byte"),
                     elements, repair.pitch);
}

std::string describe_repairs(const Study& study) {
  if (study.repairs.empty())
    return "\nno single swizzle or padding removes the conflicts; change which lane takes which "
           "element\n";
  std::string text = "\neach of these removes the conflicts and keeps the alignment\n";
  for (const Repair& repair : study.repairs) {
    text += fmt::format("\n{}\n  address: {}\n", repair_heading(repair, study.element_bytes),
                        printable(repair.address));
    if (repair.layout) text += fmt::format("  CuTe:    {}\n", to_string(*repair.layout));
  }
  return text;
}

json::value group_json(const BankPicture& group) {
  return {{"lanes", lanes_json(group.lanes)},
          {"wavefronts", group.passes()},
          {"collisions", array_of(group.collisions(), collision_json)}};
}

json::value repair_json(const Repair& repair) {
  const XorSwizzle swizzle = repair.swizzle;
  json::object fields{{"kind", swizzle.bits != 0     ? "swizzle"
                               : repair.padding != 0 ? "padding"
                                                     : "plain"},
                      {"address", json_text(repair.address)}};
  if (swizzle.bits != 0)
    fields["swizzle"] = {{"bits", swizzle.bits}, {"base", swizzle.base}, {"shift", swizzle.shift}};
  if (repair.tma_mode != Swizzle::kNone) fields["tma_mode"] = json_text(mode_name(repair));
  if (repair.padding != 0) fields["padding"] = {{"bytes", repair.padding}, {"every", repair.pitch}};
  if (repair.layout) fields["layout"] = json_text(to_string(*repair.layout));
  return fields;
}

json::array addresses_json(const LaneAccess& access) {
  json::array addresses(std::bit_width(access.lanes));
  for (const unsigned lane : EachLane(access.lanes)) addresses[lane] = access.addresses[lane];
  return addresses;
}

}  // namespace

std::string to_text(const Study& study) {
  std::string text =
      printable(study.subject) + "\n" + describe_cost(study) + "\n" + describe_groups(study.groups);
  if (study.has_conflict()) text += describe_repairs(study);
  if (!study.notes.empty()) text += "\n";
  for (const std::string& note : study.notes) text += "note: " + note + "\n";
  return text;
}

std::string to_json(const Study& study) {
  const json::value total{{"accesses", study.accesses},
                          {"wavefronts", study.total.actual},
                          {"ideal_wavefronts", study.total.ideal}};
  const json::value all{{"wavefronts", study.worst_cost.actual},
                        {"ideal_wavefronts", study.worst_cost.ideal},
                        {"addresses", addresses_json(study.worst)},
                        {"groups", array_of(study.groups, group_json)},
                        {"total", total},
                        {"repairs", array_of(study.repairs, repair_json)},
                        {"notes", array_of(study.notes, json_text)}};
  return json::serialize(all) + "\n";
}

}  // namespace gpusim::banks
