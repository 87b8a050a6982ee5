#include "hwcheck/fuzz/coverage.h"

#include <ostream>
#include <span>

#include "hwcheck/fuzz/rows.h"
#include "hwcheck/fuzz/schedule.h"
#include "sim/core/base/digest.h"
#include "sim/isa/amd/target.h"
#include "sim/tools/support_table/gaps.h"

namespace gpusim::hwcheck {
namespace {

template <class Range>
std::uint64_t fold(const Range& values, std::uint64_t digest) {
  return digest_bytes(std::as_bytes(std::span(values)), digest);
}

std::uint64_t fold_map(const TensorMapSpec& map, std::uint64_t digest) {
  const Im2colSpec im2col = map.im2col.value_or(Im2colSpec{});
  const std::array<std::uint64_t, 7> scalars{
      map.address,
      static_cast<unsigned>(map.dtype),
      static_cast<unsigned>(map.interleave),
      im2col.channels,
      static_cast<unsigned>(map.swizzle),
      static_cast<unsigned>(map.oob_fill),
      im2col.pixels + (static_cast<std::uint64_t>(im2col.wide) << 32)};
  digest = fold(map.dims, fold(map.strides, fold(map.box, fold(map.element_strides, digest))));
  return fold(scalars, fold(im2col.lower, fold(im2col.upper, digest)));
}

}  // namespace

std::set<std::uint64_t> distinct_cases(const Batch& batch) {
  const std::uint64_t of_probe = fold(batch.probe().code(), 0);
  std::set<std::uint64_t> digests;
  for (const Case& each : batch.cases()) {
    if (each.idle) continue;
    std::uint64_t digest = fold(each.code, of_probe);
    for (const Array& array : batch.probe().arrays()) digest = fold(each[array.name], digest);
    digests.insert(each.map ? fold_map(*each.map, digest) : digest);
  }
  return digests;
}

Coverage::Coverage(std::string arch, const std::vector<const Family*>& families)
    : arch_(std::move(arch)) {
  for (const Family* family : families) {
    families_[family];
    for (const Assignment& assignment : assignments_of(*family)) forms_[assignment.row()];
  }
}

void Coverage::add(const Batch& batch, const std::set<std::uint64_t>& cases) {
  constexpr std::size_t kRemembered = 4096;
  FormTally& form = forms_.at(batch.assignment().row());
  std::uint64_t fresh = 0;
  for (const std::uint64_t digest : cases) {
    fresh += form.first_cases.contains(digest) ? 0 : 1;
    if (form.first_cases.size() < kRemembered) form.first_cases.insert(digest);
  }
  form.cases += fresh;
  form.spellings.insert(batch.mnemonic().text());
  FamilyTally& family = families_.at(batch.assignment().family);
  family.cases += fresh;
  ++family.kernels;
}

std::uint64_t Coverage::cases() const {
  std::uint64_t sum = 0;
  for (const auto& [family, tally] : families_) sum += tally.cases;
  return sum;
}

std::uint64_t Coverage::mismatches() const {
  std::uint64_t sum = 0;
  for (const auto& [family, tally] : families_) sum += tally.mismatches;
  return sum;
}

void Coverage::print_forms(std::ostream& out, bool all) const {
  std::string uncovered;
  const auto add_uncovered = [&](std::string_view what, std::string_view why) {
    uncovered += fmt::format("  {}\n      {}\n", what, why);
  };
  out << "Forms covered\n     cases  spellings  form\n";
  for (const Row& row : rows_of(arch_)) {
    const auto found = forms_.find(row.name);
    if (found == forms_.end()) {
      if (all) add_uncovered(row.name, row.why_not_fuzzed);
    } else if (found->second.cases == 0) {
      add_uncovered(row.name, "This run did not get to it, or found a mismatch.");
    } else {
      out << fmt::format("{:>10}  {:>9}  {}\n", found->second.cases, found->second.spellings.size(),
                         row.name);
    }
  }
  if (all && !amd::parse_target(arch_)) {
    for (const Gap& gap : unmodelled_instructions()) add_uncovered(gap.what, gap.why);
  }
  if (!uncovered.empty()) out << "\nForms not covered\n" << uncovered;
}

void Coverage::print(std::ostream& out, bool all) const {
  print_forms(out, all);
  out << "\nFamily              kernels       cases  mismatches\n";
  for (const auto& [family, tally] : families_) {
    out << fmt::format("{:<17}{:>10}{:>12}{:>12}\n", family->name, tally.kernels, tally.cases,
                       tally.mismatches);
  }
}

}  // namespace gpusim::hwcheck
