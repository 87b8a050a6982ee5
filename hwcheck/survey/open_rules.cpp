#include "hwcheck/survey/open_rules.h"

#include <filesystem>
#include <map>

#include "sim/formats/trace/toml.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::hwcheck {
namespace {

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

const std::vector<EmbeddedFile> kProbeFiles{
#include GPUSIM_PROBE_FILES
};

std::string_view oldest_relative(std::string_view target) {
  const std::optional<ptx::Target> chip = ptx::parse_target(target);
  if (!chip) return target == "gfx950" ? "gfx942" : target;
  if (ptx::kWithTensorMemory.has(*chip)) return "sm_100a";
  return ptx::kBlackwell.has(*chip) ? "sm_120a" : target;
}

}  // namespace

std::vector<RuleProbe> probes_for(std::string_view target) {
  std::map<std::string, EmbeddedFile> files;
  for (const EmbeddedFile& file : kProbeFiles) {
    const std::filesystem::path path = file.path;
    const std::string folder = path.parent_path().filename();
    if (folder == target) files[path.stem()] = file;
    if (folder == oldest_relative(target)) files.try_emplace(path.stem(), file);
  }
  std::vector<RuleProbe> probes;
  for (const auto& [name, file] : files) {
    probes.push_back({name, std::string(file.text.substr(0, file.text.find("\nversion") + 1)),
                      parse_trace(file.text, file.path)});
    probes.back().trace.arch = target;
  }
  return probes;
}

}  // namespace gpusim::hwcheck
