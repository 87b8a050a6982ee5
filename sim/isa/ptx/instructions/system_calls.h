// The functions that the driver provides to kernels: printf, assert, malloc and free.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <string_view>

#include "sim/core/machine/warp.h"

namespace gpusim::ptx {

using CallArgument = boost::container::small_vector<std::byte, 16>;
using CallArguments = boost::container::small_vector<CallArgument, 8>;

bool is_heap_function(std::string_view name);

/// Runs a function that the module only declares, for one thread. Any unknown one is unsupported.
CallArgument system_call(Warp& warp, const Op& op, unsigned lane, std::string_view name,
                         const CallArguments& arguments);

}  // namespace gpusim::ptx
