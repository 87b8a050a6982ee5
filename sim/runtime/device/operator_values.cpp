#include "sim/runtime/device/operator_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/check/values/suspect_allocations.h"

namespace gpusim {

bool has_suspect_bytes(Device& device, const StridedView& view) {
  const Allocation& allocation = *device.memory().find(view.address());
  check::SuspectBytes& bytes = device.suspects().of(allocation);
  if (!bytes.any(view.address(), view.extent())) return false;
  bytes.catch_up(view.address(), view.extent());
  bool found = false;
  view.each_run([&](std::uint64_t run) { found = found || bytes.any(run, view.run_bytes()); });
  return found;
}

check::Causes read_suspect_bits(Device& device, const StridedView& view, const Site& call,
                                std::byte* mask) {
  const Allocation& allocation = *device.memory().find(view.address());
  check::Sources& sources = device.suspects().sources();
  check::Causes causes = check::kNoCauses;
  bool has_unread = false;
  view.each_run([&](std::uint64_t run) {
    for (const auto& [address, bytes, mark] :
         device.suspects().read(allocation, run, view.run_bytes())) {
      std::fill_n(mask + (address - view.address()), bytes, static_cast<std::byte>(mark.bits));
      causes = sources.sets.join(causes, mark.causes);
      if (mark.causes != check::kNoCauses || std::exchange(has_unread, true)) continue;
      const check::SourceId source = sources.find(call);
      sources[source].what =
          fmt::format("byte {} of {}", address - allocation.address, allocation.name);
      causes = sources.sets.join(causes, sources.sets.of(source));
    }
  });
  return causes;
}

void mark_suspect_bits(Device& device, const StridedView& view, const std::byte* mask,
                       check::Causes causes) {
  check::SuspectBytes& bytes = device.suspects().of(*device.memory().find(view.address()));
  view.each_run([&](std::uint64_t run) {
    const std::byte* const end = mask + (run - view.address()) + view.run_bytes();
    for (const std::byte* at = end - view.run_bytes(); at != end;) {
      const std::byte* const next =
          std::find_if(at, end, [&](std::byte one) { return one != *at; });
      const check::Mark mark{std::to_integer<std::uint32_t>(*at), causes};
      if (mark.bits != 0)
        bytes.set({view.address() + (at - mask), static_cast<std::uint64_t>(next - at), mark},
                  device.suspects().sources().sets);
      at = next;
    }
  });
}

std::vector<Finding> describe_suspect_use(Device& device, check::Causes causes, const Site& call,
                                          std::string_view use) {
  check::Sources& sources = device.suspects().sources();
  std::vector<Finding> findings;
  for (const check::SourceId id : sources.sets[causes].sources) {
    const check::Source& source = sources[id];
    if (source.is_explained) continue;
    Finding& finding = findings.emplace_back(Finding{.kind = source.rule().kind,
                                                     .kernel = source.kernel,
                                                     .sites = {call},
                                                     .code = std::string(source.rule().code)});
    finding.sites.front().label = "it is used here";
    source.describe(finding, use);
  }
  return findings;
}

}  // namespace gpusim
