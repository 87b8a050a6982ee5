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

RegisterId RegisterAllocator::add(unsigned bits, std::uint32_t function, Life life) {
  registers_.push_back({bits, function, life, count(), bits != 1 && function != kNoFunction});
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
  return entry.second ? add(bits, kNoFunction, Life::kFixed) : entry.first->second;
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

void RegisterAllocator::set_life(RegisterId id, Life life) {
  registers_[id].life = life;
  if (life == Life::kFixed) registers_[id].pooled = false;
}

void RegisterAllocator::pool(RegisterId id, Pc first, Pc last) {
  Register& one = registers_[id];
  one.pooled = one.seen && one.bits != 1 && one.function != kNoFunction;
  one.first = std::min(one.first, first);
  one.last = std::max(one.last, last);
}

void RegisterAllocator::share(RegisterId copy, RegisterId original) {
  const RegisterId owner = owner_of(original);
  if (owner == copy) return;  // Copies can form a ring in code that is never reached.
  Register& kept = registers_[owner];
  Register& merged = registers_[copy];
  kept.pooled = kept.pooled && merged.pooled;
  kept.first = std::min(kept.first, merged.first);
  kept.last = std::max(kept.last, merged.last);
  merged.owner = owner;
  merged.pooled = false;
}

RegisterId RegisterAllocator::owner_of(RegisterId id) const {
  while (registers_[id].owner != id) id = registers_[id].owner;
  return id;
}

unsigned RegisterAllocator::rows(RegisterId id) const { return rows_for(registers_[id].bits); }

Slot RegisterAllocator::grow(const Register& owner) {
  const Slot slot = end_;
  Footprint& footprint = footprints_[owner.life == Life::kFixed ? kNoFunction : owner.function];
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

void RegisterAllocator::allocate_own(bool predicates, Life life) {
  for (RegisterId id = 0; id < count(); ++id) {
    Register& one = registers_[id];
    if ((one.bits == 1) == predicates && one.life == life && !one.pooled && one.owner == id)
      one.slot = grow(one);
  }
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

void RegisterAllocator::allocate(Kernel& kernel) {
  end_ = kAlwaysSlot + kPredicateWords;
  allocate_own(true, Life::kFixed);
  const Slot varying_begin = end_;
  allocate_own(true, Life::kWrittenFirst);
  kernel.restored_begin = end_;
  allocate_own(true, Life::kFresh);
  const Slot first_row = end_ = round_up(end_, kWarpSize);
  allocate_own(false, Life::kFresh);
  kernel.restored_end = end_;
  allocate_own(false, Life::kWrittenFirst);
  allocate_pooled();
  kernel.varying_end = end_;
  allocate_own(false, Life::kFixed);
  // The stall detector compares whole register files. What an earlier block left there depends on
  // the number of host threads, and must not decide when a wait is given up.
  if (kernel.may_wait()) {
    kernel.restored_begin = varying_begin;
    kernel.restored_end = kernel.varying_end;
  }
  for (RegisterId id = 0; id < count(); ++id) registers_[id].slot = registers_[owner_of(id)].slot;
  kernel.initial_registers = initial_file(first_row);
}

std::vector<std::uint32_t> RegisterAllocator::initial_file(Slot first_row) const {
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
