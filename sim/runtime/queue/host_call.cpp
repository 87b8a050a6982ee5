#include "sim/runtime/queue/host_call.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <deque>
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

using HostCall = std::pair<std::vector<void*>, std::string>;  // The frames, and the kernel.

/// A walk of the stack, and where it found each return address.
struct StackWalk {
  static constexpr std::size_t kMostFrames = 40;

  const void* start = nullptr;
  std::vector<void*> frames;
  std::vector<void* const*> slots;
  const HostCall* call = nullptr;

  // A return address fixes the size of its function's frame, and so where the next one lies. So
  // each slot that this reads is in the live stack.
  [[gnu::no_sanitize("address", "thread")]] bool still_holds() const {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (*slots[i] != frames[i]) return false;
    }
    return true;
  }
};

// On x86-64, a return address lies just below the stack of the function that it returns to.
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& walk = *static_cast<StackWalk*>(data);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  auto* const frame = reinterpret_cast<void*>(_Unwind_GetIP(context));
  void* const* const slot = reinterpret_cast<void* const*>(_Unwind_GetCFA(context)) - 1;
  // NOLINTEND(performance-no-int-to-ptr)
  if (frame == nullptr) return _URC_END_OF_STACK;
  if (std::less<const void*>()(slot, walk.start)) return _URC_NO_REASON;  // The walk's own.
  walk.frames.push_back(frame);
  walk.slots.push_back(slot);
  return walk.frames.size() < StackWalk::kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Tasks, nodes and the list of frees share one copy, which outlives the kernel.
const HostCall* interned(std::vector<void*> frames, std::string_view kernel) {
  static std::set<HostCall> calls;
  return &*calls.emplace(std::move(frames), kernel).first;
}

const HostCall* call_in_handler(const void* instruction) {
  std::array<void*, StackWalk::kMostFrames> stack{};
  std::vector<void*> frames(stack.begin(), stack.begin() + backtrace(stack.data(), stack.size()));
  // The others are return addresses, which lie just past their calls.
  for (void*& frame : frames) {
    if (frame == instruction) frame = static_cast<char*>(frame) + 1;
  }
  return interned(std::move(frames), {});
}

// Unwinding costs more than a small launch, so the latest walks are tried first.
[[gnu::noinline]] const HostCall* current_call(std::string_view kernel) {
  constexpr std::size_t kWalksKept = 256;
  static std::deque<StackWalk> walks;
  const void* const start = __builtin_frame_address(0);
  for (const StackWalk& walk : walks) {
    if (walk.start == start && walk.still_holds() && walk.call->second == kernel) return walk.call;
  }
  StackWalk walk{start};
  _Unwind_Backtrace(add_frame, &walk);
  const HostCall* call = walk.call = interned(walk.frames, kernel);
  if (!walk.slots.empty() && walk.still_holds()) walks.push_front(std::move(walk));
  if (walks.size() > kWalksKept) walks.pop_back();
  return call;
}

}  // namespace

std::function<Site()> host_call_here(std::string_view kernel, const void* instruction) {
  const HostCall* call =
      instruction != nullptr ? call_in_handler(instruction) : current_call(kernel);
  return [call] { return first_own_place(call->first, call->second); };
}

std::string place_of_call(const Site& call) {
  return call.source_file.empty() ? call.module
                                  : fmt::format("{}:{}", call.source_file, call.source_line);
}

}  // namespace gpusim
