#include "sim/core/machine/tensor_operation.h"

#include <algorithm>

#include "sim/core/machine/observer.h"
#include "sim/core/machine/warp.h"

namespace gpusim {
namespace {

void sort_and_merge(std::vector<TensorSpan>& spans) {
  const auto address = [](const TensorSpan& span) { return span.start.address; };
  if (!std::ranges::is_sorted(spans, {}, address)) std::ranges::sort(spans, {}, address);
  std::size_t kept = 0;
  for (const TensorSpan span : spans) {
    TensorSpan* last = kept != 0 ? &spans[kept - 1] : nullptr;
    const std::uint64_t end = last != nullptr ? address(*last) + last->bytes : 0;
    if (address(span) < end || (address(span) == end && span.operand == last->operand)) {
      last->bytes = std::max(end, address(span) + span.bytes) - address(*last);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

}  // namespace

void announce(const Warp& warp, const Op& op, TensorOperation operation) {
  sort_and_merge(operation.reads);
  sort_and_merge(operation.writes);
  for (Observer* observer : warp.observers()) observer->used_tensor_memory(warp, op, operation);
}

}  // namespace gpusim
