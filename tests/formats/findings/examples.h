// The catalogue's examples, as kernels that can be run.
#pragma once

#include <string_view>

#include "tests/helpers/snippet.h"

namespace gpusim::test {

/// The kernel that has the finding with this code.
Snippet broken_example(std::string_view code);
Snippet repaired_example(std::string_view code);

}  // namespace gpusim::test
