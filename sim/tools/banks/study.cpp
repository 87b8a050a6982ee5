#include "sim/tools/banks/study.h"

#include <fmt/core.h>

#include "sim/formats/trace/spellings.h"
#include "sim/tools/banks/argument.h"

namespace gpusim::banks {
namespace {

LaneMask active_lanes(const Question& question, const Instruction& instruction) {
  if (question.active.empty()) return first_lanes(instruction.lanes);
  if (instruction.op == SharedOp::kMatrix)
    throw InputError("all lanes take part in " + question.instruction);
  const std::vector<std::int64_t> values = lane_values(question.active, instruction.lanes);
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
    if (values[lane] != 0) lanes |= lane_bit(lane);
  }
  if (lanes == 0) throw InputError("no lane is active");
  return lanes;
}

void add_access(Study& study, const Instruction& instruction, const LaneAccess& access) {
  if (access.lanes == 0) return;
  const Wavefronts cost = instruction.cost_of(access);
  study.total.actual += cost.actual;
  study.total.ideal += cost.ideal;
  if (study.accesses++ == 0 ||
      cost.actual - cost.ideal > study.worst_cost.actual - study.worst_cost.ideal) {
    study.worst = access;
    study.worst_cost = cost;
  }
}

Study study_address(const Question& question, const Instruction& instruction, LaneMask active) {
  LaneAccess access{instruction.bytes, active};
  reading("address", [&] {
    const std::vector<std::int64_t> values = lane_values(question.address, instruction.lanes);
    for (const unsigned lane : EachLane(active))
      access.addresses[lane] = checked_address(values[lane], lane, instruction);
  });
  Study result{fmt::format("{} at byte {}", question.instruction, question.address)};
  add_access(result, instruction, access);
  if (result.has_conflict()) result.repairs = find_repairs(instruction, access, question.address);
  return result;
}

Study study_tile(const Question& question, const Instruction& instruction, LaneMask active) {
  const Tile tile = read_tile(question, instruction.element_bytes);
  const Walk walk = read_walk(question.walk, tile, instruction, active);
  Study result{fmt::format("{} on a {}x{} tile of {}-byte elements; lanes {}", question.instruction,
                           tile.shape[0], tile.shape[1], tile.element_bytes, walk.description),
               tile.element_bytes};
  for (const Step& step : walk.steps)
    add_access(result, instruction, access_of(step, tile, instruction));
  if (result.accesses == 0) throw InputError("--active: none of these lanes is on the tile");
  if (result.has_conflict()) result.repairs = find_repairs(instruction, tile, walk);
  return result;
}

std::vector<std::string> notes_on(const Question& question, const Instruction& instruction) {
  if (!instruction.lds_rule) {
    if (question.arch.empty() || question.arch.starts_with("sm_90")) return {};
    return {"the bank rule is Hopper's"};
  }
  std::vector<std::string> notes{
      "this bank rule is from published sources, and gpusim has not verified it on hardware"};
  if (!instruction.lds_rule->confirmed)
    notes.emplace_back("the size of the lane groups is unconfirmed on " + question.arch);
  return notes;
}

}  // namespace

Study study(Question question) {
  question.arch = usual_arch(question.arch);
  const Instruction instruction = find_instruction(question.instruction, question.arch);
  const bool has_tile = !question.tile.empty() || !question.layout.empty();
  if (has_tile == !question.address.empty()) {
    throw InputError(
        "give either an address in bytes, such as 'lane * 128', or a --tile or --layout");
  }
  const LaneMask active = reading("--active", [&] { return active_lanes(question, instruction); });
  Study result = (has_tile ? study_tile : study_address)(question, instruction, active);
  result.groups = draw_banks(instruction.rule_for(result.worst), result.worst);
  result.notes = notes_on(question, instruction);
  return result;
}

std::string answer(const Question& question, bool json) {
  return json ? to_json(study(question)) : to_text(study(question));
}

}  // namespace gpusim::banks
