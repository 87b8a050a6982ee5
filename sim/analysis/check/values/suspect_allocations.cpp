#include "sim/analysis/check/values/suspect_allocations.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace gpusim::check {
namespace {

using Stretch = SuspectBytes::Stretch;

constexpr Rule kUnwrittenOutput{"unwritten-output", FindingKind::kUninitialized,
                                Severity::kWarning};

// Padding is shorter than the alignment of the field that follows it. It comes with each struct,
// so a single gap in a long array is none. Spare bits of a byte are a bit field's.
std::vector<bool> find_padding(std::span<const Stretch> stretches, std::uint64_t size) {
  constexpr std::uint64_t kWidestField = 16;
  constexpr std::uint64_t kLargestStruct = 256;
  std::vector<bool> padding(stretches.size());
  for (std::size_t first = 0, next = 0; first < stretches.size(); first = next) {
    std::uint64_t end = stretches[first].address;
    for (; next < stretches.size() && stretches[next].address == end; ++next)
      end += stretches[next].bytes;
    const std::uint64_t gap = end - stretches[first].address;
    const bool is_alone = next - first == stretches.size();
    const bool fits = gap < kWidestField && gap < size && end % std::bit_ceil(gap + 1) == 0 &&
                      (!is_alone || size <= kLargestStruct);
    for (std::size_t i = first; i < next; ++i) padding[i] = fits || stretches[i].mark.bits != 0xFF;
  }
  return padding;
}

void add_once(std::vector<Finding>& findings, Finding finding) {
  const auto is_same = [&](const Finding& other) {
    return other.code == finding.code && other.sites.size() == finding.sites.size() &&
           (other.sites.empty() ? other.message == finding.message
                                : other.sites.back().line == finding.sites.back().line);
  };
  if (std::none_of(findings.begin(), findings.end(), is_same))
    findings.push_back(std::move(finding));
}

}  // namespace

SuspectBytes& SuspectAllocations::of(const Allocation& allocation) {
  const auto [entry, is_new] = allocations_.try_emplace(
      allocation.address, allocation.address, allocation.bytes.size(), !allocation.initialized);
  if (is_new && (all_written_unseen_ || allocation.is_mapped()))
    entry->second.expect_unseen_writes(allocation);
  return entry->second;
}

void SuspectAllocations::expect_unseen_writes(const GlobalMemory& memory) {
  all_written_unseen_ = true;
  for (auto& [address, bytes] : allocations_) {
    if (const Allocation* allocation = memory.find(address))
      bytes.expect_unseen_writes(*allocation);
  }
}

void SuspectAllocations::write(const Allocation& allocation, std::uint64_t address,
                               std::uint64_t size) {
  if (size != allocation.bytes.size()) return of(allocation).clear(address, size);
  SuspectBytes& bytes = allocations_[allocation.address] = {allocation.address, size, false};
  if (all_written_unseen_ || allocation.is_mapped()) bytes.expect_unseen_writes(allocation);
}

std::vector<Stretch> SuspectAllocations::read(const Allocation& allocation, std::uint64_t address,
                                              std::uint64_t size) {
  SuspectBytes& bytes = of(allocation);
  if (!bytes.any(address, size)) return {};
  bytes.catch_up(address, size);
  return bytes.stretches(address, size);
}

void SuspectAllocations::expose(const Allocation& allocation, std::uint64_t address,
                                std::uint64_t size, Exposure exposure,
                                std::vector<Finding>& findings) {
  SuspectBytes& bytes = of(allocation);
  if (exposure != Exposure::kCopied && !bytes.has_marks()) return;
  const std::vector<Stretch> stretches = read(allocation, address, size);
  const std::vector<bool> padding = find_padding(stretches, size);
  std::vector<Causes> reported;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Causes causes = stretches[i].mark.causes;
    const std::vector<SourceId>& sources = sources_.sets[causes].sources;
    // A copy of unwritten memory may be the unused part of a buffer, but a variable is a result.
    const bool is_variable = std::any_of(sources.begin(), sources.end(), [&](SourceId source) {
      return sources_[source].kind == Source::Kind::kRegister;
    });
    const bool is_seen = !padding[i] && exposure != Exposure::kUnchecked &&
                         (exposure == Exposure::kCopied || causes != kNoCauses);
    if (!is_computed(causes) && !is_seen) continue;
    if (is_computed(causes)) bytes.clear(stretches[i].address, stretches[i].bytes);
    if (std::find(reported.begin(), reported.end(), causes) != reported.end()) continue;
    reported.push_back(causes);
    report(allocation, stretches[i], is_computed(causes) || is_variable, findings);
  }
}

void SuspectAllocations::report(const Allocation& allocation, const Stretch& stretch, bool is_error,
                                std::vector<Finding>& findings) {
  const CauseSets::Set& causes = sources_.sets[stretch.mark.causes];
  const std::string place =
      fmt::format("byte {} of {}", stretch.address - allocation.address, allocation.name);
  Finding finding{kUnwrittenOutput.kind, kUnwrittenOutput.severity};
  if (causes.store) {
    const Source& store = sources_[*causes.store];
    finding.kernel = store.kernel;
    if (store.site.line != 0) finding.sites.emplace_back(store.site).label = "it is stored here";
  }
  if (causes.sources.empty()) {
    finding.code = kUnwrittenOutput.code;
    finding.message = fmt::format(
        "{} bytes from {} on are copied to the host, but nothing has "
        "written them",
        stretch.bytes, place);
    finding.help =
        "see that the launch covers the whole output, or copy only the part that it wrote";
    return add_once(findings, std::move(finding));
  }
  for (const SourceId id : causes.sources) {
    const Source& source = sources_[id];
    if (source.is_explained) continue;
    Finding one = finding;
    source.describe(one, "the result in " + place);
    const Rule& rule = is_error ? source.rule() : kUnwrittenOutput;
    one.code = rule.code;
    one.severity = rule.severity;
    if (one.kernel.empty()) one.kernel = source.kernel;
    add_once(findings, std::move(one));
  }
}

}  // namespace gpusim::check
