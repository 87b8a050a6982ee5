// docs/banks.md shows the layout.
#include "sim/formats/report/profile_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/base/lanes.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/prose.h"

namespace gpusim {
namespace {

constexpr std::size_t kMaxRows = 20;
constexpr std::size_t kMaxConflicts = 5;
constexpr std::size_t kMaxCollisions = 4;

template <class Cell>
std::string row(Cell wavefronts, Cell ideal, Cell sectors, Cell needed, std::string_view place) {
  return fmt::format("  {:>10} {:>10}  {:>10} {:>10}  {}\n", wavefronts, ideal, sectors, needed,
                     place);
}

std::string row(const LineProfile& line, std::string_view place) {
  return row(line.wavefronts, line.ideal_wavefronts, line.sectors, line.needed_sectors, place);
}

LineProfile total_from(const Profile& profile, std::size_t first) {
  LineProfile total;
  for (std::size_t i = first; i < profile.size(); ++i) {
    total.wavefronts += profile[i].wavefronts;
    total.ideal_wavefronts += profile[i].ideal_wavefronts;
    total.sectors += profile[i].sectors;
    total.needed_sectors += profile[i].needed_sectors;
  }
  return total;
}

std::string table(const Profile& profile) {
  std::string text = "profile: shared-memory wavefronts and global 32-byte sectors, worst first\n" +
                     row("wavefronts", "ideal", "sectors", "needed", "line");
  for (std::size_t i = 0; i < std::min(profile.size(), kMaxRows); ++i) {
    text += row(profile[i], fmt::format("{}:{}", printable(profile[i].file), profile[i].line));
  }
  if (profile.size() > kMaxRows) {
    text += row(total_from(profile, kMaxRows),
                counted(profile.size() - kMaxRows, "more line") + "; --json has all");
  }
  return text + row(total_from(profile, 0), "total");
}

std::string describe_collision(const BankCollision& collision) {
  const std::string banks =
      collision.first_bank == collision.last_bank
          ? fmt::format("bank {}", collision.first_bank)
          : fmt::format("banks {}-{}", collision.first_bank, collision.last_bank);
  return fmt::format("{} in {}", describe_lanes(collision.lanes), banks);
}

std::string describe_conflict(const ConflictingAccess& access) {
  return summarize_conflict(access) + "\n" +
         describe_site(access.site, "colliding", describe_collisions(access.collisions));
}

}  // namespace

std::string describe_collisions(const std::vector<BankCollision>& collisions) {
  std::string text;
  for (std::size_t i = 0; i < collisions.size(); ++i) {
    if (i != 0) text += "; ";
    if (i == kMaxCollisions) return text + fmt::format("and {} more", collisions.size() - i);
    text += describe_collision(collisions[i]);
  }
  return text;
}

std::string summarize_conflict(const ConflictingAccess& access) {
  return fmt::format("bank conflict: an access takes {} wavefronts where {} would do",
                     access.wavefronts, access.ideal_wavefronts);
}

std::string describe_profile(const Profile& profile) {
  std::string text = table(profile);
  std::size_t conflicts = 0;
  for (const LineProfile& line : profile) {
    if (line.worst_access && ++conflicts <= kMaxConflicts) {
      text += "\n" + describe_conflict(*line.worst_access);
    }
  }
  if (conflicts > kMaxConflicts) {
    text += fmt::format("\nand bank conflicts on {}; --json has all\n",
                        counted(conflicts - kMaxConflicts, "more line"));
  }
  return text;
}

}  // namespace gpusim
