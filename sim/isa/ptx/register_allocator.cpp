#include "sim/isa/ptx/register_allocator.h"

#include <algorithm>
#include <utility>

#include "sim/core/base/bytes.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kPredicateWords = 2;

unsigned rows_for(unsigned bits) { return (bits + 31) / 32; }

}  // namespace

RegisterId RegisterAllocator::add(unsigned bits, std::uint32_t function) {
  registers_.push_back({bits, function, bits != 1 && function != kNoFunction});
  return registers_.size() - 1;
}

RegisterId RegisterAllocator::constant(std::uint64_t value, unsigned bits) {
  if (bits == 1) {
    value = value != 0 ? ~std::uint64_t{0} : 0;
  } else if (bits <= 32) {
    value = static_cast<std::uint32_t>(value);
    bits = 32;
  }
  const auto entry = constants_.emplace(std::pair(bits, value), registers_.size());
  return entry.second ? add(bits) : entry.first->second;
}

void RegisterAllocator::note(RegisterId id, Pc pc, std::uint32_t basic_block, Use use) {
  Register& used = registers_[id];
  if (!std::exchange(used.seen, true)) {
    used.first = pc;
    used.basic_block = basic_block;
  }
  used.last = pc;
  const bool needs_old_value = pc == used.first && use != Use::kWrite;
  if (needs_old_value || basic_block != used.basic_block) used.pooled = false;
}

Slot RegisterAllocator::grow(const Register& owner) {
  const Slot slot = end_;
  Footprint& footprint = footprints_[owner.function];
  if (owner.bits == 1) {
    footprint.predicates.push_back(slot);
    end_ += kPredicateWords;
    return slot;
  }
  for (unsigned row = 0; row < rows_for(owner.bits); ++row, end_ += kWarpSize) {
    footprint.rows.push_back(end_);
  }
  return slot;
}

void RegisterAllocator::allocate_pooled() {
  std::vector<Register*> by_start;
  for (Register& one : registers_) {
    if (one.pooled) by_start.push_back(&one);
  }
  std::stable_sort(by_start.begin(), by_start.end(),
                   [](const Register* a, const Register* b) { return a->first < b->first; });
  // A function's temporaries may be live across a call, so each function has pools of its own.
  std::map<std::pair<std::uint32_t, unsigned>, std::vector<Slot>> pools;
  const auto pool_of = [&](const Register& one) -> auto& {
    return pools[{one.function, rows_for(one.bits)}];
  };
  std::multimap<Pc, const Register*> live;
  for (Register* one : by_start) {
    while (!live.empty() && live.begin()->first < one->first) {
      pool_of(*live.begin()->second).push_back(live.begin()->second->slot);
      live.erase(live.begin());
    }
    std::vector<Slot>& pool = pool_of(*one);
    if (pool.empty()) pool.push_back(grow(*one));
    one->slot = pool.back();
    pool.pop_back();
    live.emplace(one->last, one);
  }
}

std::vector<std::uint32_t> RegisterAllocator::allocate() {
  end_ = kAlwaysSlot + kPredicateWords;
  for (Register& one : registers_) {
    if (one.bits == 1) one.slot = grow(one);
  }
  const Slot first_row = end_ = round_up(end_, kWarpSize);
  for (Register& one : registers_) {
    if (one.bits != 1 && !one.pooled) one.slot = grow(one);
  }
  allocate_pooled();

  std::vector<std::uint32_t> file(first_row, 0);
  file.resize(end_, 0x01010101U * kUninitializedByte);
  std::fill_n(&file[kAlwaysSlot], kPredicateWords, ~0U);
  for (const auto& entry : constants_) {
    const unsigned bits = entry.first.first;
    std::uint64_t value = entry.first.second;
    std::uint32_t* words = &file[slot(entry.second)];
    for (unsigned row = 0; row < rows_for(bits); ++row, value >>= 32) {
      std::fill_n(words + row * kWarpSize, bits == 1 ? kPredicateWords : kWarpSize, value);
    }
  }
  return file;
}

}  // namespace gpusim::ptx
