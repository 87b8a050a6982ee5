#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <vector>

namespace gpusim {

/// Storage that starts on a cache line, so that no vector access to a row straddles two.
template <class T>
using AlignedArray = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;

}  // namespace gpusim
