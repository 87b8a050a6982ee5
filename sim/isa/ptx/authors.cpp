#include "sim/isa/ptx/authors.h"

#include <algorithm>

#include "sim/core/base/contains.h"

namespace gpusim::ptx {
namespace {

/// Whether a mangled name is that of a toolkit's kernel which does more than call the user's
/// function for each element.
bool is_toolkit_algorithm(std::string_view name) {
  const auto leads = [&](std::string_view space) { return name.starts_with(space); };
  return std::ranges::any_of(std::array{"_ZN3cub", "_ZN6thrust", "_ZN4cuda"}, leads) &&
         !contains_any(name, {"for_each", "parallel_for", "transform_kernel"});
}

bool names_shared(std::string_view mnemonic) { return contains_any(mnemonic, {".shared"}); }

}  // namespace

void credit_authors(Kernel& kernel, TileLanguage language) {
  const auto has_source = [](const Origin& origin) { return !origin.source_file.empty(); };
  const bool all_toolkit =
      is_toolkit_algorithm(kernel.name) && std::ranges::none_of(kernel.origins, has_source);
  for (Pc pc = 0; pc < kernel.origins.size(); ++pc) {
    Origin& origin = kernel.origins[pc];
    if (all_toolkit) origin.author = Author::kToolkit;
    // The caller of a function such as cub::StoreDirectBlocked chooses where its results go.
    const bool stores_result =
        kernel.traits[pc].effect == Effect::kStores && kernel.traits[pc].space == Space::kGlobal;
    if (origin.author == Author::kToolkitCall && stores_result) origin.author = Author::kUser;
  }
  credit_compiler(kernel, language, names_shared);
}

}  // namespace gpusim::ptx
