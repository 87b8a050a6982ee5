// The device code in the host's object files and archives, as `nvcc -dc` and `nvcc -lib` make them.
// Any bytes at all may be passed to these functions.
#pragma once

#include <string_view>
#include <vector>

namespace gpusim::cuda {

bool is_archive(std::string_view bytes);
/// Whether it is an archive, or an ELF file that is no cubin.
bool is_host_code(std::string_view bytes);
/// The fat binaries that were compiled for linking. Throws InputError if the file is damaged.
std::vector<std::string_view> linkable_binaries_in(std::string_view host_code);

}  // namespace gpusim::cuda
