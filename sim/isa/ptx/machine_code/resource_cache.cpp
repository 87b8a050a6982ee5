#include "sim/isa/ptx/machine_code/resource_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "gpusim/error.h"
#include "sim/core/base/digest.h"
#include "sim/core/base/files.h"

namespace gpusim::ptx {
namespace {

// An answer replaces the one in its file, so the folder stays small.
constexpr std::uint64_t kCacheFiles = 4096;

std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != 0) return std::filesystem::path(cache) / "gpusim";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != 0 ? std::filesystem::path(home) / ".cache/gpusim" : "";
}

std::uint64_t key_of(std::span<const std::string> command, std::string_view input) {
  std::error_code ignored;
  const std::string question = fmt::format(
      "{} {} {} {}", fmt::join(command, " "), std::filesystem::file_size(command[0], ignored),
      std::filesystem::last_write_time(command[0], ignored).time_since_epoch().count(), input);
  return digest_bytes(std::as_bytes(std::span(question)), 0);
}

std::string entry_for(std::uint64_t key, const Resources& found) {
  std::string text = fmt::format("{} {} {} {} {:d}", key, found.registers, found.barriers,
                                 found.stack_bytes, found.moves_registers);
  for (const auto& [function, bytes] : found.frame_bytes)
    text += fmt::format(" {} {}", bytes, function);
  return text + "\nend\n";
}

std::optional<Resources> read_entry(const std::filesystem::path& file, std::uint64_t key) {
  std::ifstream in(file);
  std::uint64_t its_key = 0;
  Resources known;
  in >> its_key >> known.registers >> known.barriers >> known.stack_bytes >> known.moves_registers;
  std::string word;
  for (std::uint32_t bytes = 0; in >> bytes >> word;) known.frame_bytes[word] = bytes;
  in.clear();
  return in >> word && word == "end" && its_key == key ? std::optional(known) : std::nullopt;
}

}  // namespace

std::optional<Resources> remembered_resources(
    std::span<const std::string> command, std::string_view input,
    const std::function<std::optional<Resources>()>& run) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return run();
  const std::uint64_t key = key_of(command, input);
  const std::filesystem::path file = folder / fmt::format("resources-{}", key % kCacheFiles);
  if (std::optional<Resources> known = read_entry(file, key)) return known;
  std::optional<Resources> found = run();
  if (!found) return found;
  try {
    make_folder(folder);
    write_file(file, entry_for(key, *found));
  } catch (const InputError&) {
    return found;
  }
  return found;
}

}  // namespace gpusim::ptx
