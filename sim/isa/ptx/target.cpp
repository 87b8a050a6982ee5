#include "sim/isa/ptx/target.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "sim/core/base/words.h"

namespace gpusim::ptx {
namespace {

struct Chip {
  unsigned sm;
  std::uint32_t shared_kib;  // The most that one block may use.
  std::uint32_t multiprocessor_threads;
  std::uint32_t multiprocessor_blocks;
  std::uint32_t multiprocessor_barriers;
};

constexpr std::array<Chip, 13> kChips{{{75, 64, 1024, 16, 0},
                                       {80, 163, 2048, 32, 0},
                                       {86, 99, 1536, 16, 0},
                                       {87, 163, 1536, 16, 0},
                                       {88, 99, 1536, 16, 0},
                                       {89, 99, 1536, 24, 0},
                                       {90, 227, 2048, 32, 64},
                                       {100, 227, 2048, 32, 64},
                                       {101, 227, 1536, 24, 24},
                                       {103, 227, 2048, 32, 64},
                                       {110, 227, 1536, 24, 24},
                                       {120, 99, 1536, 24, 24},
                                       {121, 99, 1536, 24, 24}}};

constexpr unsigned kOldNameOfSm110 = 101;

const Chip* find_chip(unsigned sm) {
  const auto* chip =
      std::find_if(kChips.begin(), kChips.end(), [&](const Chip& one) { return one.sm == sm; });
  return chip == kChips.end() ? nullptr : chip;
}

}  // namespace

bool Target::runs(Target needed) const {
  if (needed.suffix == 'a') return sm == needed.sm && suffix == 'a';
  if (needed.suffix == 'f') return sm / 10 == needed.sm / 10 && sm >= needed.sm && suffix != 0;
  return sm >= needed.sm;
}

std::string Target::name() const {
  return "sm_" + std::to_string(sm) + (suffix != 0 ? std::string(1, suffix) : "");
}

Targets Targets::parse(std::string_view text) {
  if (text == "blackwell") return kBlackwell;
  if (text == "tmem") return kWithTensorMemory;
  Targets targets;
  for (const std::string_view name : split(text, '+'))
    targets.oldest_.at(targets.count_++) = parse_target_name("sm_" + std::string(name)).value();
  return targets;
}

bool Targets::has(Target target) const {
  return std::ranges::any_of(oldest(), [&](Target first) { return target.runs(first); });
}

Targets Targets::operator&(const Targets& other) const {
  Targets both;
  for (const Target first : oldest()) {
    if (other.has(first)) both.oldest_.at(both.count_++) = first;
  }
  for (const Target first : other.oldest()) {
    if (has(first) && !both.has(first)) both.oldest_.at(both.count_++) = first;
  }
  return both;
}

std::string Targets::name() const {
  std::vector<std::string> names;
  for (const Target first : oldest()) {
    if (first.sm != kOldNameOfSm110) names.push_back(first.name());
  }
  std::string text = names.empty() ? "two different targets" : names.front();
  for (std::size_t i = 1; i < names.size(); ++i)
    text += (i + 1 == names.size() ? " or " : ", ") + names[i];
  return text;
}

std::optional<Target> parse_target_name(std::string_view name) {
  if (!name.starts_with("sm_")) return std::nullopt;
  Target target;
  if (name.ends_with('a') || name.ends_with('f')) {
    target.suffix = name.back();
    name.remove_suffix(1);
  }
  const auto parsed = std::from_chars(name.data() + 3, name.data() + name.size(), target.sm);
  if (parsed.ec != std::errc{} || parsed.ptr != name.data() + name.size()) return std::nullopt;
  return target;
}

std::optional<Target> parse_target(std::string_view name) {
  const std::optional<Target> target = parse_target_name(name);
  if (!target || find_chip(target->sm) == nullptr) return std::nullopt;
  const unsigned first_with_suffix = target->suffix == 'a' ? 90 : target->suffix == 'f' ? 100 : 0;
  return target->sm >= first_with_suffix ? target : std::nullopt;
}

Hardware hardware_of(Target target) {
  const Chip& chip = *find_chip(target.sm);
  return {.warp_size = kWarpSize,
          .max_block_threads = 1024,
          .max_block = {1024, 1024, 64},
          .max_grid = {0x7FFFFFFF, 65535, 65535},
          .max_cluster_blocks = target.sm >= 90 ? 16U : 1U,
          .shared_start = 1024,  // As on Hopper, whose driver has the first kilobyte.
          .max_shared_bytes = chip.shared_kib * 1024,
          .reserved_shared_bytes = target.sm >= 80 ? 1024U : 0U,
          .shared_unit = target.sm >= 80 ? 128U : 256U,
          .multiprocessors = 132,
          .multiprocessor_threads = chip.multiprocessor_threads,
          .multiprocessor_blocks = chip.multiprocessor_blocks,
          .multiprocessor_registers = 65536,
          .multiprocessor_barriers = chip.multiprocessor_barriers};
}

}  // namespace gpusim::ptx
