#include "sim/tools/banks/repairs.h"

#include <fmt/core.h>

#include <set>

#include "sim/tools/banks/argument.h"

namespace gpusim::banks {
namespace {

/// Padding by a whole row of banks changes nothing.
constexpr std::int64_t kMaxPadding = kMaxBanks * kBankBytes;

/// The modes that tensor copies have, if the instruction is NVIDIA's.
std::vector<Swizzle> tma_modes(const Instruction& instruction) {
  if (instruction.lds_rule) return {};
  return {Swizzle::k128B, Swizzle::k64B, Swizzle::k32B};
}

/// Those that keep a lane's bytes together and aligned. Larger pieces come first, as they leave
/// other accesses of the same memory free to be wide; then fewer bits.
std::vector<XorSwizzle> candidate_swizzles(const Instruction& instruction) {
  constexpr int kBankBits = std::countr_zero<std::uint64_t>(kMaxPadding);
  constexpr int kAddressBits = std::countr_zero<std::uint64_t>(kMaxSharedBytes);
  const int least_base = std::countr_zero(std::max(instruction.alignment(), kBankBytes));
  std::vector<XorSwizzle> swizzles;
  for (int base = kBankBits - 1; base >= least_base; --base) {
    for (int bits = 1; base + bits <= kBankBits; ++bits) {
      for (int shift = bits; base + bits + shift <= kAddressBits; ++shift) {
        swizzles.push_back({bits, base, shift});
      }
    }
  }
  return swizzles;
}

std::string swizzled_text(const std::string& address, XorSwizzle swizzle) {
  return fmt::format("({0}) ^ ((({0}) >> {1}) & {2:#x})", address, swizzle.shift,
                     ((1U << swizzle.bits) - 1) << swizzle.base);
}

bool is_free(const Instruction& instruction, const LaneAccess& access) {
  const Wavefronts cost = instruction.cost_of(access);
  return cost.actual == cost.ideal;
}

template <class Move>
bool is_free_after(const Instruction& instruction, LaneAccess access, Move move) {
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::int64_t moved = move(access.addresses[lane]);
    if (moved >= kMaxSharedBytes || moved % instruction.alignment() != 0) return false;
    access.addresses[lane] = static_cast<std::uint32_t>(moved);
  }
  return is_free(instruction, access);
}

std::optional<Repair> swizzle_for(const Instruction& instruction, const LaneAccess& access,
                                  const std::string& address) {
  std::vector<Repair> candidates;
  for (const Swizzle mode : tma_modes(instruction))
    candidates.insert(candidates.begin(), {xor_swizzle_of(mode), mode});
  for (const XorSwizzle swizzle : candidate_swizzles(instruction)) candidates.push_back({swizzle});
  for (Repair& repair : candidates) {
    if (!is_free_after(instruction, access, repair.swizzle)) continue;
    repair.address = swizzled_text(address, repair.swizzle);
    return repair;
  }
  return std::nullopt;
}

/// Powers of two, and the distances between lanes, among which is the pitch of the user's rows.
std::set<std::int64_t> candidate_pitches(const Instruction& instruction, const LaneAccess& access) {
  std::set<std::int64_t> pitches;
  for (std::int64_t pitch = instruction.alignment(); pitch < kMaxSharedBytes; pitch *= 2)
    pitches.insert(pitch);
  const std::int64_t first = access.addresses[lowest_lane(access.lanes)];
  for (const unsigned lane : EachLane(access.lanes))
    pitches.insert(std::abs(access.addresses[lane] - first));
  pitches.erase(0);
  return pitches;
}

/// The one that wastes the smallest share of memory.
std::optional<Repair> padding_for(const Instruction& instruction, const LaneAccess& access,
                                  const std::string& address) {
  const std::int64_t unit = instruction.alignment();
  std::optional<Repair> best;
  for (const std::int64_t pitch : candidate_pitches(instruction, access)) {
    for (std::int64_t padding = unit; padding < kMaxPadding; padding += unit) {
      if (best && padding * best->pitch >= best->padding * pitch) break;
      const auto pad = [&](std::int64_t byte) { return byte + byte / pitch * padding; };
      if (!is_free_after(instruction, access, pad)) continue;
      best = Repair{.padding = padding,
                    .pitch = pitch,
                    .address = fmt::format("({0}) + ({0}) / {1} * {2}", address, pitch, padding)};
    }
  }
  return best;
}

class TileSearch {
 public:
  TileSearch(const Instruction& instruction, const Tile& tile, const Walk& walk)
      : instruction_(instruction), tile_(tile), walk_(walk) {}

  std::optional<Repair> padding() const {
    for (std::int64_t bytes = 0; bytes < kMaxPadding; bytes += tile_.element_bytes) {
      const std::int64_t pitch = tile_.line_bytes();
      Repair repair{.padding = bytes,
                    .pitch = pitch,
                    .address = plain_text(pitch + bytes),
                    .layout = tile_.in_lines(bytes / tile_.element_bytes)};
      if ((pitch + bytes) % instruction_.alignment() == 0 && works(*repair.layout)) return repair;
    }
    return std::nullopt;
  }

  std::optional<Repair> tma_mode() const {
    constexpr std::int64_t kPatternLines = 8;  // Each box must start where the pattern does.
    for (const Swizzle mode : tma_modes(instruction_)) {
      const std::int64_t span = swizzle_span(mode);
      const bool one_box = tile_.line_bytes() == span;
      if (tile_.line_bytes() % span != 0 || (!one_box && lines() % kPatternLines != 0)) continue;
      if (!works(tile_.in_boxes(mode))) continue;
      const std::string address = one_box ? plain_text(span) : boxed_text(span);
      return Repair{xor_swizzle_of(mode), mode, 0, 0, swizzled_text(address, xor_swizzle_of(mode)),
                    tile_.in_boxes(mode)};
    }
    return std::nullopt;
  }

  std::optional<Repair> swizzle() const {
    CuteLayout layout = tile_.in_lines();
    for (const XorSwizzle swizzle : candidate_swizzles(instruction_)) {
      const bool stays_inside =
          lines() * tile_.line_bytes() % (1 << (swizzle.base + swizzle.bits)) == 0;
      layout.swizzle = on_elements(swizzle, tile_.element_bytes);
      if (!stays_inside || !works(layout)) continue;
      return Repair{.swizzle = swizzle,
                    .address = swizzled_text(plain_text(tile_.line_bytes()), swizzle),
                    .layout = layout};
    }
    return std::nullopt;
  }

 private:
  std::int64_t lines() const { return tile_.shape[tile_.across()]; }

  bool works(const CuteLayout& layout) const {
    const Tile repaired = tile_.laid_out(layout);
    try {
      return std::all_of(walk_.steps.begin(), walk_.steps.end(), [&](const Step& step) {
        return is_free(instruction_, access_of(step, repaired, instruction_));
      });
    } catch (const InputError&) {
      return false;  // It splits or misaligns a lane's bytes.
    }
  }

  std::string plain_text(std::int64_t pitch) const {
    return fmt::format("{} * {} + {} * {}", kAxisNames[tile_.across()], pitch,
                       kAxisNames[tile_.along], tile_.element_bytes);
  }

  std::string boxed_text(std::int64_t span) const {
    return fmt::format("{0} / {1} * {2} + {3} * {4} + {0} % {1} * {5}", kAxisNames[tile_.along],
                       span / tile_.element_bytes, span * lines(), kAxisNames[tile_.across()], span,
                       tile_.element_bytes);
  }

  const Instruction& instruction_;
  const Tile& tile_;
  const Walk& walk_;
};

std::vector<Repair> those_found(std::initializer_list<std::optional<Repair>> searches) {
  std::vector<Repair> repairs;
  for (const std::optional<Repair>& repair : searches) {
    if (repair) repairs.push_back(*repair);
  }
  return repairs;
}

}  // namespace

std::vector<Repair> find_repairs(const Instruction& instruction, const LaneAccess& access,
                                 const std::string& address) {
  return those_found(
      {swizzle_for(instruction, access, address), padding_for(instruction, access, address)});
}

std::vector<Repair> find_repairs(const Instruction& instruction, const Tile& tile,
                                 const Walk& walk) {
  const TileSearch search(instruction, tile, walk);
  const std::optional<Repair> padding = search.padding();
  if (padding && padding->padding == 0) return {*padding};
  const std::optional<Repair> tma_mode = search.tma_mode();
  std::optional<Repair> swizzle = search.swizzle();
  if (swizzle && tma_mode && swizzle->address == tma_mode->address) swizzle.reset();
  return those_found({swizzle, tma_mode, padding});
}

}  // namespace gpusim::banks
