#include "sim/formats/report/profile_json.h"

#include "sim/formats/report/json_parts.h"

namespace gpusim {
namespace {

namespace json = boost::json;

json::value access_json(const std::optional<ConflictingAccess>& access) {
  if (!access) return nullptr;
  return {{"site", site_json(access->site)},
          {"wavefronts", access->wavefronts},
          {"ideal_wavefronts", access->ideal_wavefronts},
          {"collisions", array_of(access->collisions, collision_json)}};
}

json::value line_json(const LineProfile& line) {
  return {{"file", json_text(line.file)},
          {"line", line.line},
          {"wavefronts", line.wavefronts},
          {"ideal_wavefronts", line.ideal_wavefronts},
          {"sectors", line.sectors},
          {"needed_sectors", line.needed_sectors},
          {"worst_access", access_json(line.worst_access)}};
}

}  // namespace

json::value collision_json(const BankCollision& collision) {
  return {{"first_bank", collision.first_bank},
          {"last_bank", collision.last_bank},
          {"lanes", lanes_json(collision.lanes)}};
}

json::array profile_json(const Profile& profile) { return array_of(profile, line_json); }

}  // namespace gpusim
