// The manual needs no wgmma.fence between products of one shape that share their accumulators.
#pragma once

#include <map>
#include <set>
#include <string_view>

namespace gpusim::test {

/// By the line of a wgmma, those of the ones that warps issued just before it, or 0 for none.
using ProductOrder = std::map<int, std::set<int>>;

/// Whether the wgmma.fence on `line` stands amid such a chain. From the fence before it to the last
/// product that it guards, nothing else names those registers, and no warp has joined halfway.
bool is_amid_product_chain(std::string_view module, int line, const ProductOrder& order);

}  // namespace gpusim::test
