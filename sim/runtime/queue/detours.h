// Leads the program's calls to shared libraries elsewhere, by rewriting the slots in which the
// dynamic linker has put their addresses.
#pragma once

#include <string_view>

namespace gpusim {

/// The function to call in place of the one of this name, or null.
using DetourFor = void* (*)(std::string_view name);

/// Covers all loaded files but gpusim's own. It is quick if none has been loaded since last time.
void install_detours(DetourFor detour_for);

}  // namespace gpusim
