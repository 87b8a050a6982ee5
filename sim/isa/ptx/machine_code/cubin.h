// Reads facts from a cubin, the ELF file that ptxas makes. Any bytes at all may be passed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/machine/resources.h"

namespace gpusim::ptx {

/// Nothing if the cubin lacks that kernel, or is damaged.
std::optional<Resources> resources_in_cubin(std::string_view cubin, std::string_view kernel);

/// The 80 of a cubin that was assembled from PTX for compute_80. Nothing if it does not say.
std::optional<unsigned> source_sm_of_cubin(std::string_view cubin);

/// The 86 of machine code for sm_86. Nothing if it is damaged, or no cubin.
std::optional<unsigned> sm_of_cubin(std::string_view cubin);

/// Whether it has a function or a variable of that name.
bool cubin_defines(std::string_view cubin, std::string_view name);

/// None if it is damaged.
std::vector<std::string> kernels_in_cubin(std::string_view cubin);

/// The bytes of a cubin in memory, of which only its own header gives the size.
std::string_view cubin_at(const char* start);

}  // namespace gpusim::ptx
