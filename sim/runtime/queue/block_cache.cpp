#include "sim/runtime/queue/block_cache.h"

#include <algorithm>

#include "sim/core/base/bytes.h"

namespace gpusim {
namespace {

// torch rounds blocks up to the first size, and keeps those beyond the second in another pool.
constexpr std::uint64_t kBlockUnit = 512;
constexpr std::uint64_t kLargestSmallBlock = 1 << 20;

bool fits_block(std::uint64_t bytes, std::uint64_t block_bytes) {
  return bytes <= block_bytes &&
         (bytes <= kLargestSmallBlock) == (block_bytes <= kLargestSmallBlock);
}

}  // namespace

bool BlockCache::Use::stands_for(const Use& other) const {
  return fits_block(other.block_bytes, block_bytes) &&
         touch->over.chain == other.touch->over.chain &&
         touch->over.number >= other.touch->over.number;
}

void BlockCache::add(const Allocation& freed, const check::Ledger& ledger,
                     const check::Past& over) {
  for (const check::Ledger::Layer* layer : ledger.rivals(freed, over)) {
    const check::Touch* latest = nullptr;
    for (const check::Span& span : layer->spans.all()) {
      if (latest == nullptr || span.touch->over.number > latest->over.number) latest = span.touch;
    }
    if (latest == nullptr || latest->is_inherited || over.knows(latest->over)) continue;
    const boost::intrusive_ptr touch(new check::Touch(*latest));
    touch->is_inherited = true;
    touch->is_rough = false;
    touch->manner = {latest->manner.writes() ? check::Manner::Kind::kWrite
                                             : check::Manner::Kind::kRead};
    const Use use{round_up(freed.bytes.size(), kBlockUnit), touch};
    if (std::ranges::any_of(uses_, [&](const Use& old) { return old.stands_for(use); })) continue;
    std::erase_if(uses_, [&](const Use& old) { return use.stands_for(old); });
    uses_.push_back(use);
  }
}

void BlockCache::hand_on(const Allocation& fresh, check::Ledger& ledger) {
  std::erase_if(uses_, [&](const Use& use) {
    return use.touch->is_reported || ledger.host().knows(use.touch->over);
  });
  // The ledger takes the accesses of one chain in their order.
  std::ranges::sort(uses_, {}, [](const Use& use) { return use.touch->over.number; });
  for (const Use& use : uses_) {
    if (!fits_block(fresh.bytes.size(), use.block_bytes)) continue;
    check::Spans spans;
    spans.append_bytes(fresh.address, fresh.bytes.size(), use.touch);
    ledger.add(fresh, *use.touch->task, std::move(spans));
  }
}

}  // namespace gpusim
