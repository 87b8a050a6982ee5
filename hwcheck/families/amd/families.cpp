#include "hwcheck/families/amd/families.h"

#include <map>

#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "hwcheck/fuzz/rows.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

using Op = const Mnemonic&;

bool transposes(Op op) { return op.has_prefix("tr"); }

bool is_plain(Op op) {
  return op.has_any(
             {"load", "store", "read", "read2", "read2st64", "write", "write2", "write2st64"}) &&
         !op.has("lds") && !transposes(op);
}

bool is_exchange(Op op) { return op.has_any({"permute", "bpermute", "swizzle"}); }

bool exchanges_pair(Op op) { return op.has("rtn") && addresses_of(op) == 2; }

bool counts_lanes(Op op) { return op.has_any({"append", "consume"}); }

bool is_product(Op op) { return op.has_any({"mfma", "wmma"}); }

bool is_atomic(Op op) {
  if (op.has("barrier") || exchanges_pair(op) || counts_lanes(op)) return false;
  return op.has("atomic") || (op.has("ds") && !is_plain(op) && !transposes(op) && !is_exchange(op));
}

/// A buffer load takes `lds` as a modifier, in the widths that a global load has names for.
bool loads_directly(Chip chip, Op op) {
  if (chip == Chip::kGfx1250 || !op.has("load") || op.has_any({"s", "d16"})) return false;
  if (!op.has("buffer")) return op.has("lds");
  const unsigned bytes = payload_of(op).bytes;
  return bytes <= 4 || (bytes > 8 && chip == Chip::kGfx950);
}

struct Generator {
  std::string_view family;
  std::function<bool(Op)> takes;
  Probe (*write)(Dice& dice, Chip chip, Op op);
};

std::vector<Generator> generators_of(Chip chip) {
  return {
      {"load-store", [](Op op) { return is_plain(op) && !op.has("s"); }, load_or_store},
      {"scalar-load", [](Op op) { return op.text().starts_with("s_load"); }, scalar_load},
      {"scalar-load", [](Op op) { return op.text().starts_with("s_buffer_load"); },
       scalar_buffer_load},
      {"transpose", transposes, transposing_load},
      {"permute", is_exchange, lane_exchange},
      {"atomic", is_atomic, lone_atomic},
      {"atomic", exchanges_pair, pair_exchange},
      {"atomic", counts_lanes, lane_count},
      {"contended", is_atomic, contended_atomic},
      {"lds-barrier", [](Op op) { return op.has("barrier"); }, barrier_arrival},
      {"lds-copy", [chip](Op op) { return loads_directly(chip, op); }, direct_load},
      {"lds-copy", [](Op op) { return op.has("async") && op.has("lds"); }, async_copy},
      {"tensor", [](Op op) { return op.has("tensor"); }, tensor_copy},
      {"cluster", [](Op op) { return op.has("cluster") && op.has("lds"); }, async_multicast},
      {"cluster", [](Op op) { return op.text() == "tensor_load_to_lds"; }, tensor_multicast},
      {"mma", is_product, matrix_product},
  };
}

std::vector<Family> list_families(Chip chip) {
  const std::vector<Row> rows = rows_of(arch_of(chip));
  std::vector<Family> families;
  for (const Generator& generator : generators_of(chip)) {
    Subject subject{.make = [chip, write = generator.write](Dice& dice, Op op) {
      return write(dice, chip, op);
    }};
    for (const Row& row : rows) {
      if (row.why_not_fuzzed.empty() && generator.takes(Mnemonic(row.name, '_'))) {
        subject.selection.amd_instructions.push_back(row.name);
      }
    }
    if (subject.selection.amd_instructions.empty()) continue;
    if (families.empty() || families.back().name != generator.family) {
      families.push_back({generator.family});
    }
    families.back().subjects.push_back(std::move(subject));
  }
  return families;
}

}  // namespace

const std::vector<Family>& families_of(amd::Target target) {
  static const std::map<amd::Target, std::vector<Family>> families{
      {amd::kGfx942, list_families(Chip::kGfx942)},
      {amd::kGfx950, list_families(Chip::kGfx950)},
      {amd::kGfx1250, list_families(Chip::kGfx1250)}};
  return families.at(target);
}

}  // namespace gpusim::hwcheck::amdgcn
