#include "sim/analysis/profile/bank_picture.h"

#include <fmt/core.h>

namespace gpusim {

std::string BankPicture::Cell::label() const {
  return std::to_string(lowest_lane(lanes)) + (lane_count(lanes) > 1 ? "+" : "");
}

std::string BankPicture::heading(unsigned column) const {
  if (banks_per_column == 1) return std::to_string(column);
  return fmt::format("{}-{}", column * banks_per_column, (column + 1) * banks_per_column - 1);
}

std::size_t BankPicture::passes() const {
  std::size_t most = 0;
  for (const auto& column : columns) most = std::max(most, column.size());
  return most;
}

std::vector<BankCollision> BankPicture::collisions() const {
  std::vector<BankCollision> found;
  for (unsigned i = 0; i < columns.size(); ++i) {
    if (columns[i].size() < 2) continue;
    found.push_back({i * banks_per_column, (i + 1) * banks_per_column - 1});
    for (const Cell& cell : columns[i]) found.back().lanes |= cell.lanes;
  }
  return found;
}

std::vector<BankPicture> draw_banks(const BankRule& rule, const LaneAccess& access) {
  const unsigned width = std::bit_ceil(std::max(access.bytes, kBankBytes)) / kBankBytes;
  std::vector<BankPicture> pictures;
  for (const LaneMask group : rule.groups) {
    if ((group & access.lanes) == 0) continue;
    BankPicture picture{group & access.lanes, width};
    picture.columns.resize(rule.banks / width);
    banks_detail::for_each_word(access, group, [&](std::uint32_t word, LaneMask lanes) {
      if (word % width != 0) return;
      picture.columns[word % rule.banks / width].push_back({word * kBankBytes, lanes});
    });
    pictures.push_back(std::move(picture));
  }
  return pictures;
}

std::vector<BankPicture> draw_banks(const ConflictingAccess& conflict) {
  LaneAccess access{conflict.bytes, conflict.site.lanes};
  std::copy(conflict.addresses.begin(), conflict.addresses.end(), access.addresses.begin());
  BankRule rule{conflict.banks};
  std::copy(conflict.groups.begin(), conflict.groups.end(), rule.groups.begin());
  return draw_banks(rule, access);
}

std::string to_text(const BankPicture& picture) {
  constexpr std::size_t kMaxRows = 8;
  std::size_t width = picture.heading(picture.columns.size() - 1).size();
  for (const auto& column : picture.columns) {
    for (const auto& cell : column) width = std::max(width, cell.label().size());
  }
  std::string text = "bank";
  for (unsigned i = 0; i < picture.columns.size(); ++i) {
    text += fmt::format(" {:>{}}", picture.heading(i), width);
  }
  for (std::size_t pass = 0; pass < std::min(picture.passes(), kMaxRows); ++pass) {
    text += pass == 0 ? "\nlane" : "\n    ";
    for (const auto& column : picture.columns) {
      text += fmt::format(" {:>{}}", pass < column.size() ? column[pass].label() : ".", width);
    }
  }
  if (picture.passes() > kMaxRows)
    text += fmt::format("\n     and {} more", picture.passes() - kMaxRows);
  return text + "\n";
}

}  // namespace gpusim
