#include "sim/runtime/queue/host_call.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "sim/core/base/process.h"
#include "sim/core/base/symbols.h"
#include "sim/core/base/words.h"

namespace gpusim {
namespace {

struct HostPlace {
  std::string function;
  Site site;
};

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// The functions around a return address, innermost first. None in gpusim's or the system's code.
std::vector<HostPlace> look_up_places(const void* next_instruction) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(next_instruction, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return {};
  std::error_code ignored;
  const std::filesystem::path file = *object->l_name != '\0'
                                         ? object->l_name
                                         : std::filesystem::read_symlink("/proc/self/exe", ignored);
  if (has_any(file.string(), {"/lib/gpusim/", "/libc.so", "/libstdc++", "san.so"})) return {};
  const std::string offset =
      fmt::format("{:#x}", reinterpret_cast<std::uintptr_t>(next_instruction) - object->l_addr - 1);
  const Site unknown{.module = fmt::format("{}+{}", file.filename().string(), offset),
                     .warp = Site::kNoWarp};

  const std::string addr2line = find_program("addr2line");
  if (addr2line.empty()) return {{"", unknown}};
  std::istringstream lines(run_process({addr2line, "-f", "-i", "-e", file, offset}).out);
  std::vector<HostPlace> places;
  for (std::string function, place; std::getline(lines, function) && std::getline(lines, place);) {
    Site& site = places.emplace_back(HostPlace{function, unknown}).site;
    if (function != "??") site.instruction = brief_kernel_name(function) + "()";
    place = place.substr(0, place.find(" (discriminator"));
    const std::size_t colon = place.rfind(':');
    site.source_line = parse_integer<int>(place.substr(colon + 1)).value_or(0);
    if (site.source_line != 0) site.source_file = place.substr(0, colon);
  }
  return places;
}

// Debug information may give a name with no scope, or with other template arguments.
std::string bare_name(const std::string& symbol) {
  std::string name = brief_kernel_name(symbol);
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

// The compiler's and the toolkit's functions stand between a launch and its call.
bool is_glue(const HostPlace& place, std::string_view kernel) {
  return has_any(place.function, {"__device_stub_", "cudaLaunch"}) ||
         has_any(place.site.source_file,
                 {"/cuda_runtime", "/usr/include/", "tmpxft_", ".stub.c"}) ||
         (!kernel.empty() && bare_name(place.function) == bare_name(std::string(kernel)));
}

Site first_own_place(std::span<void* const> frames, std::string_view kernel) {
  static std::map<const void*, std::vector<HostPlace>> known;
  for (const void* frame : frames) {
    const auto [entry, is_new] = known.try_emplace(frame);
    if (is_new) entry->second = look_up_places(frame);
    for (const HostPlace& place : entry->second) {
      if (!is_glue(place, kernel)) return place.site;
    }
  }
  return {.module = "the host's code", .warp = Site::kNoWarp};
}

}  // namespace

std::function<Site()> host_call_here(std::string_view kernel, const void* instruction) {
  std::array<void*, 40> stack{};
  auto* const end = stack.begin() + backtrace(stack.data(), stack.size());
  std::vector<void*> frames(stack.begin(), end);
  // The others are return addresses, which lie just past their calls.
  for (void*& frame : frames) {
    if (frame == instruction) frame = static_cast<char*>(frame) + 1;
  }
  // Tasks, nodes and the list of frees share one copy, which outlives the kernel.
  static std::set<std::pair<std::vector<void*>, std::string>> calls;
  const auto* call = &*calls.emplace(std::move(frames), kernel).first;
  return [call] { return first_own_place(call->first, call->second); };
}

std::string place_of_call(const Site& call) {
  return call.source_file.empty() ? call.module
                                  : fmt::format("{}:{}", call.source_file, call.source_line);
}

}  // namespace gpusim
