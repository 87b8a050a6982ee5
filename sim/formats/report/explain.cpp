#include "sim/formats/report/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sim/formats/report/prose.h"

namespace gpusim {
namespace {

struct Given {
  std::string_view name;
  std::string_view meaning;
};

/// The registers that an example may read without setting them.
constexpr std::array kGivens{
    Given{"%thread", "the thread's index in its block"},
    Given{"%data", "the address of 4096 bytes of global memory"},
    Given{"v0", "the thread's index in its block"},
    Given{"s[0:1]", "the address of 4096 bytes of global memory"},
    Given{"%map", "the address of a tensor map of 32 words in one dimension"},
    Given{"%ragged_map", "the address of a tensor map of 30 words, with a box of 32"},
    Given{"%swizzled_map", "the address of a tensor map of 8 rows in the 128B swizzle"}};

std::string describe_setting(const Example& example) {
  if (example.is_host_code) return "In a whole program, not in a trace.";
  std::string text =
      fmt::format("For {}{} of {}{}{}.", example.is_cluster ? "a cluster of " : "",
                  counted(example.blocks, "block"), counted(example.threads, "thread"),
                  example.arch.empty() ? "" : " on ", example.arch);
  for (const Given& given : kGivens) {
    if (example.diff.find(given.name) == std::string_view::npos) continue;
    text += fmt::format(" {} is {}.", given.name, given.meaning);
  }
  return text + " The repair removes the lines marked - and adds those marked +.";
}

std::string_view consequence(const CodeEntry& entry) {
  return entry.stops_the_run() ? ", stops the run" : "";
}

std::string section(std::string_view title, std::string_view text) {
  return fmt::format("\n{}\n{}", title, wrapped("  ", text));
}

}  // namespace

std::string list_codes() {
  std::size_t width = 0;
  for (const CodeEntry& entry : catalogue()) width = std::max(width, entry.code.size());
  std::string text;
  std::optional<FindingKind> kind;
  for (const CodeEntry& entry : catalogue()) {
    if (kind != entry.kind) text += fmt::format("{}:\n", to_string(entry.kind));
    kind = entry.kind;
    text += fmt::format("  {:{}}  {:7}  {}\n", entry.code, width, to_string(entry.severity),
                        entry.summary);
  }
  return text + "\n`gpusim explain CODE` describes one, with an example.\n";
}

std::string explain(const CodeEntry& entry) {
  return fmt::format("{} ({} of kind {}{})\n{}.\n", entry.code, to_string(entry.severity),
                     to_string(entry.kind), consequence(entry), entry.summary) +
         section("Meaning", entry.meaning) + section("On a GPU", entry.on_hardware) +
         section("Repair", entry.repair) + section("Example", describe_setting(entry.example)) +
         std::string(entry.example.diff);
}

}  // namespace gpusim
