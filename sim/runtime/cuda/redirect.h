// What the files of the dynamic linker's auditor share.
#pragma once

#include <climits>
#include <cstddef>

namespace gpusim::cuda {

/// Whether a file lies beside the auditor whose name is the first `length` bytes of `name`.
bool find_beside_auditor(const char* name, std::size_t length, char (&path)[PATH_MAX]);

}  // namespace gpusim::cuda
