#include "sim/runtime/queue/freed_memory.h"

#include <fmt/format.h>

#include <cstdlib>

#include "sim/analysis/check/program/task_conflict.h"

namespace gpusim {
namespace {

void add_call(Finding& finding, const std::function<Site()>& call, std::string label) {
  if (call) finding.sites.emplace_back(call()).label = std::move(label);
}

void add_free(Finding& finding, const FreedMemory::Entry* freed,
              const check::TaskDescription& user) {
  if (freed != nullptr && !freed->was_allocated) {
    add_call(finding, freed->call,
             std::string(freed->name) + " is allocated by this node, which has not run");
    finding.help = "order the use after that node: by an edge, or after its graph's launch";
    return;
  }
  if (freed != nullptr) add_call(finding, freed->call, std::string(freed->name) + " is freed here");
  finding.help = user.is_node ? "a graph keeps the addresses that it was made with: free the "
                                "memory after its last use there, or update the node"
                              : "free the memory after its last use, and order the two";
}

}  // namespace

void FreedMemory::note(std::string_view name, std::uint64_t address, std::uint64_t size,
                       std::function<Site()> call, bool was_allocated) {
  entries_.push_front(
      {std::pmr::string(name, &names_), address, size, std::move(call), was_allocated});
}

const FreedMemory::Entry* FreedMemory::find(std::uint64_t address, std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (address - entry.address < entry.size && (name.empty() || name == entry.name)) return &entry;
  }
  return nullptr;
}

// describe_address() spells out an address only if no allocation holds it.
void FreedMemory::explain(Finding& fault, const check::TaskDescription& launch) const {
  const std::size_t at = fault.message.find("address 0x");
  if (fault.kind != FindingKind::kOutOfBounds || at == std::string::npos) return;
  const Entry* freed = find(std::strtoull(&fault.message[fault.message.find('0', at)], nullptr, 0));
  if (freed == nullptr) return;
  add_free(fault, freed, launch);
  add_call(fault, launch.call, check::subject_of(launch) + " is launched here");
}

Finding FreedMemory::describe_use(const check::TaskDescription& task, std::uint64_t address,
                                  const std::string& name, bool writes) const {
  const Entry* freed = find(address, name);
  const std::string use = check::subject_of(task) + (writes ? " writes" : " reads");
  Finding finding{
      .kind = FindingKind::kOutOfBounds,
      .message = fmt::format(
          "{} {}, which {}", use, name,
          freed == nullptr || freed->was_allocated ? "has been freed" : "is not there yet"),
      .code = std::string(to_string(FindingKind::kOutOfBounds))};
  add_call(finding, task.call, use + " it here");
  add_free(finding, freed, task);
  return finding;
}

}  // namespace gpusim
