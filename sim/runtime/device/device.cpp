#include "sim/runtime/device/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/analysis/check/checker.h"
#include "sim/analysis/check/program/ledger.h"
#include "sim/analysis/check/values/suspect_allocations.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/pages.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/validate.h"
#include "sim/isa/amd/module.h"
#include "sim/isa/ptx/module.h"
#include "sim/runtime/device/launches.h"
#include "sim/runtime/device/repeat.h"

namespace gpusim {
namespace {

using Exposure = check::SuspectAllocations::Exposure;

/// Programs take most of a GPU for a pool, and touch little of it. Filler would touch all of it.
constexpr std::uint64_t kLargestFilled = std::uint64_t{1} << 30;
/// A sampled run touches little of anything that is larger.
constexpr std::uint64_t kLargestEagerInSample = 16 << 20;
/// The host's writes to mapped memory show only in the bytes, so no memset may look like these.
constexpr std::uint64_t kMappedFiller = 0xCDCD'CDCF'CDCD'CDCE;

Hardware hardware_named(const std::string& arch) {
  const std::optional<amd::Target> amd_target = amd::parse_target(arch);
  return amd_target ? amd::hardware_of(*amd_target) : ptx::hardware_of(target_of({.arch = arch}));
}

std::uint64_t host_address(const std::byte* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

const Kernel& LoadedModule::kernel(const std::string& name) const {
  auto found = decoded.find(name);
  if (found == decoded.end()) {
    const std::vector<std::string> names = code->kernel_names();
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      const std::vector<std::string_view> known(names.begin(), names.end());
      throw InputError(describe_unknown("kernel", name, known));
    }
    // A front end knows only the arch, so the size of this GPU is filled in here.
    found = decoded.emplace(name, const_cast<Kernel*>(&code->kernel(name))).first;
  }
  Hardware& hardware = found->second->hardware;
  if (hardware.multiprocessors != gpu->multiprocessors)
    hardware.multiprocessors = gpu->multiprocessors;
  return *found->second;
}

Device::Device(const std::string& arch)
    : arch_(usual_arch(arch)),
      hardware_(hardware_named(arch_)),
      suspects_(std::make_unique<check::SuspectAllocations>()),
      ledger_(std::make_unique<check::Ledger>()),
      checker_(std::make_unique<check::Checker>()) {}

Device::~Device() = default;

void Device::configure(const RunOptions& options) {
  if (options.sms > all_multiprocessors_) {
    throw InputError(fmt::format("'sms' is {}, but {} has only {} multiprocessors", options.sms,
                                 arch_, all_multiprocessors_));
  }
  hardware_.multiprocessors = options.sms != 0 ? options.sms : all_multiprocessors_;
  sample_ = options.sample;
  if (sample_ != 0) memory_.commit_lazily();
}

// ---- Allocations ----

bool Device::is_lazy(std::uint64_t size) const {
  return sample_ != 0 && size > kLargestEagerInSample;
}

void Device::make_unwritten(Allocation& allocation) const {
  const std::uint64_t size = allocation.bytes.size();
  allocation.initialized = false;
  if (size <= kLargestFilled && !is_lazy(size)) fill_as_uninitialized(allocation.bytes);
}

const Allocation& Device::allocate(std::string name, std::uint64_t size, Contents contents) {
  Allocation& allocation = memory_.allocate(std::move(name), size);
  if (contents != Contents::kWritten) make_unwritten(allocation);
  return allocation;
}

const Allocation& Device::adopt(std::string name, std::span<std::byte> bytes,
                                std::shared_ptr<void> owner, Contents contents) {
  Allocation& allocation =
      memory_.adopt({.name = std::move(name), .bytes = bytes, .storage = std::move(owner)});
  if (contents != Contents::kWritten) make_unwritten(allocation);
  return allocation;
}

void Device::allocate_at(std::string name, std::uint64_t address, std::uint64_t size) {
  std::erase(kept_for_paused_, address);
  if (memory_.allocations().contains(address)) return;
  const std::shared_ptr<void> storage = map_zeroed(size, is_lazy(size));
  if (!storage) throw std::bad_alloc();
  const std::span bytes(static_cast<std::byte*>(storage.get()), size);
  make_unwritten(memory_.insert(
      {.name = std::move(name), .address = address, .bytes = bytes, .storage = storage}));
}

const Allocation& Device::allocate_mapped(std::string name, std::uint64_t size) {
  Allocation& allocation = memory_.allocate_mapped(std::move(name), size);
  if (size > kLargestFilled || is_lazy(size)) return allocation;
  allocation.initialized = false;
  allocation.filler = kMappedFiller;
  for (std::uint64_t at = 0; at < size; at += sizeof kMappedFiller)
    std::memcpy(&allocation.bytes[at], &kMappedFiller,
                std::min<std::uint64_t>(sizeof kMappedFiller, size - at));
  return allocation;
}

void Device::free(std::uint64_t address) {
  const auto found = memory_.allocations().find(address);
  if (found == memory_.allocations().end() || !found->second.storage) {
    throw InputError(fmt::format("no allocation of the device starts at {:#x}", address));
  }
  release(address);
}

void Device::place(std::uint64_t address, unsigned gpu, GpuSet reachable_from) {
  Allocation allocation = memory_.allocations().at(address);
  allocation.device = gpu;
  allocation.reachable_from = reachable_from;
  memory_.insert(std::move(allocation));
}

void Device::amend(std::uint64_t address, std::string_view name, std::uint64_t size) {
  const Allocation& old = memory_.allocations().at(address);
  if (old.name == name && old.bytes.size() == size) return;
  Allocation allocation = old;
  allocation.name = name;
  allocation.bytes = {old.bytes.data(), size};
  memory_.insert(std::move(allocation));
}

void Device::release(std::uint64_t address) {
  const auto found = memory_.allocations().find(address);
  if (found == memory_.allocations().end()) return;
  if (has_paused_launches_ && found->second.storage) return kept_for_paused_.push_back(address);
  ledger_->forget(found->second);
  if (found->second.storage) gaps_.remove(address, found->second.bytes.size());
  memory_.release(address);
  suspects_->forget(address);
}

void Device::tidy_heap() {
  for (const std::uint64_t address : heap_.take_freed()) release(address);
}

void Device::set_has_paused_launches(bool has_paused) {
  has_paused_launches_ = has_paused;
  if (has_paused) return;
  for (const std::uint64_t address : std::exchange(kept_for_paused_, {})) release(address);
}

// ---- The caller's own memory ----

std::uint64_t Device::wrap(std::string name, std::span<std::byte> bytes, Contents contents) {
  const std::uint64_t start = host_address(bytes.data());
  for (const Allocation* allocation : memory_.overlapping(start, bytes.size())) {
    if (allocation->storage)
      throw InputError(fmt::format("{} overlaps {}", name, allocation->name));
  }
  loans_.emplace(start, Loan{std::move(name), bytes, contents});
  place_loans(start, bytes.size());
  return start;
}

void Device::unwrap(std::span<const std::byte> bytes) {
  const std::uint64_t start = host_address(bytes.data());
  auto [first, loan] = loans_.equal_range(start);
  do {
    if (loan == first) throw InputError("this memory was not lent to the device");
    --loan;
  } while (loan->second.bytes.size() != bytes.size());
  loans_.erase(loan);
  place_loans(start, bytes.size());
}

// Loans that overlap make one allocation, so only those around these bytes can change.
void Device::place_loans(std::uint64_t address, std::uint64_t size) {
  const std::vector<const Allocation*> olds = memory_.overlapping(address, size);
  const std::uint64_t from = olds.empty() ? address : std::min(address, olds.front()->address);
  const std::uint64_t to = std::max(address + size, olds.empty() ? 0 : olds.back()->end());
  std::map<std::uint64_t, Allocation> wanted;
  Allocation* latest = nullptr;
  for (auto entry = loans_.lower_bound(from); entry != loans_.end() && entry->first < to; ++entry) {
    const auto& [start, loan] = *entry;
    if (loan.bytes.empty()) continue;
    if (latest == nullptr || start >= latest->end())
      latest = &(wanted[start] = {loan.name, start, loan.bytes, /*read_only=*/true});
    const std::uint64_t end = std::max(latest->end(), start + loan.bytes.size());
    latest->bytes = {latest->bytes.data(), end - latest->address};
    latest->initialized &= loan.contents != Contents::kFiller;
    latest->read_only &= loan.contents == Contents::kConstant;
  }
  // What stays the same stays in place, since tasks refer to it. Filler is looked for anew.
  for (const Allocation* old : olds) {
    const auto same = wanted.find(old->address);
    const bool stays = same != wanted.end() && same->second.end() == old->end() &&
                       same->second.name == old->name && same->second.read_only == old->read_only &&
                       same->second.initialized && old->initialized;
    stays ? void(wanted.erase(same)) : release(old->address);
  }
  for (auto& entry : wanted) memory_.insert(std::move(entry.second));
}

// ---- The host's accesses ----

const Allocation& Device::holder_of(std::uint64_t address, std::uint64_t size) const {
  const Allocation* allocation = memory_.find(address);
  if (allocation == nullptr) throw InputError(fmt::format("no allocation lies at {:#x}", address));
  if (size > allocation->end() - address) {
    throw InputError(fmt::format("{} bytes at byte {} of {} run past its end, which is at {}", size,
                                 address - allocation->address, allocation->name,
                                 allocation->bytes.size()));
  }
  return *allocation;
}

std::span<const std::byte> Device::readable(std::uint64_t address, std::uint64_t size) const {
  if (size == 0) return {};
  const Allocation& allocation = holder_of(address, size);
  return allocation.bytes.subspan(address - allocation.address, size);
}

std::span<std::byte> Device::writable(std::uint64_t address, std::uint64_t size) {
  if (size == 0) return {};
  const Allocation& allocation = holder_of(address, size);
  // Noting which of so many bytes are written would touch a quarter as many.
  is_lazy(size) ? suspects_->write(allocation, allocation.address, allocation.bytes.size())
                : suspects_->write(allocation, address, size);
  gaps_.remove(address, size);
  return allocation.bytes.subspan(address - allocation.address, size);
}

void Device::copy(std::uint64_t to, std::uint64_t from, std::uint64_t size) {
  if (size == 0) return;
  const auto suspect = suspects_->read(holder_of(from, size), from, size);
  ByteSet gaps;
  gaps.copy(to, gaps_, from, size);
  std::memmove(writable(to, size).data(), readable(from, size).data(), size);
  gaps_.copy(to, gaps, to, size);
  const Allocation& target = holder_of(to, size);
  for (check::SuspectBytes::Stretch stretch : suspect) {
    stretch.address += to - from;
    suspects_->of(target).set(stretch, suspects_->sources().sets);
  }
  if (target.is_mapped()) suspects_->of(target).expect_unseen_writes(target);
}

void Device::fill(std::uint64_t address, std::uint64_t size, std::span<const std::byte> pattern) {
  const std::span<std::byte> bytes = writable(address, size);
  std::copy_n(pattern.begin(), std::min(pattern.size(), bytes.size()), bytes.begin());
  const bool may_remap = is_lazy(size) && holder_of(address, size).storage;
  (may_remap ? repeat_lazily : repeat)(bytes, pattern.size());
}

std::vector<Finding> Device::check_copy_to_host(std::uint64_t address, std::uint64_t size) {
  std::vector<Finding> findings;
  const Allocation& source = holder_of(address, size);
  // A program may copy its own pinned memory about as it likes.
  if (!source.is_mapped()) suspects_->expose(source, address, size, Exposure::kCopied, findings);
  return findings;
}

// ---- Gaps ----

namespace {

// Data may equal a byte of filler, so a word counts only if all that no block has stored of it
// does.
void zero_filler(const Allocation& allocation, const ByteSet& stored) {
  const auto zero_unstored = [&](std::uint64_t at, std::uint64_t end) {
    for (std::uint64_t next = at; at < end; at = next) {
      next = std::min(end, (at | 3) + 1);
      const std::uint64_t filler = allocation.filler >> at % sizeof filler * 8;
      if (std::memcmp(&allocation.bytes[at], &filler, next - at) == 0)
        std::memset(&allocation.bytes[at], 0, next - at);
    }
  };
  ByteSet unstored;
  unstored.add(allocation.address, allocation.bytes.size());
  for (const auto& [first, end] : stored.ranges()) unstored.remove(first, end - first);
  for (const auto& [first, end] : unstored.ranges())
    zero_unstored(first - allocation.address, end - allocation.address);
}

}  // namespace

void Device::make_gap(const Allocation& allocation, const ByteSet& stored) {
  const std::uint64_t size = allocation.bytes.size();
  if (!is_lazy(size) && !gaps_.has_any(allocation.address, size)) zero_filler(allocation, stored);
  gaps_.add(allocation.address, size);

  // The suspect values that blocks did store stay suspect.
  std::vector<check::SuspectBytes::Stretch> kept;
  ByteSet searched;
  if (suspects_->of(allocation).has_marks()) {
    is_lazy(size) ? searched.copy(allocation.address, stored, allocation.address, size)
                  : searched.add(allocation.address, size);
  }
  for (const auto& [first, end] : searched.ranges()) {
    for (const auto& stretch : suspects_->read(allocation, first, end - first)) {
      if (stretch.mark.causes != check::kNoCauses) kept.push_back(stretch);
    }
  }
  suspects_->write(allocation, allocation.address, size);
  for (const auto& stretch : kept)
    suspects_->of(allocation).set(stretch, suspects_->sources().sets);
}

// ---- Modules and launches ----

LoadedModule& Device::load(std::string text, std::string file, const ptx::MachineCode& machine_code,
                           const LoadedModule* twin) {
  const std::optional<amd::Target> amd_target = amd::parse_target(arch_);
  std::unique_ptr<Module> code;
  std::vector<std::uint64_t> allocations = memory_.allocate_together([&] {
    code = amd_target
               ? amd::load_module(text, file, *amd_target, memory_)
               : ptx::load_module(text, file, target_of({.arch = arch_}), memory_, machine_code,
                                  twin != nullptr ? twin->code.get() : nullptr);
  });
  return modules_.emplace_back(LoadedModule{std::move(text), std::move(file), std::move(code),
                                            std::move(allocations), &hardware_});
}

void Device::unload(const LoadedModule& module) {
  for (const std::uint64_t address : module.allocations) release(address);
  modules_.remove_if([&](const LoadedModule& each) { return &each == &module; });
}

void Device::prepare_launch(bool checked, std::vector<Finding>& findings) {
  if (!std::exchange(checked_last_launch_, checked) || checked) return;
  for (const auto& [address, allocation] : memory_.allocations()) {
    suspects_->expose(allocation, address, allocation.bytes.size(), Exposure::kUnchecked, findings);
  }
  suspects_->expect_unseen_writes(memory_);
}

void Device::expose_results(bool only_mapped, std::vector<Finding>& findings) {
  const auto expose = [&](const Allocation& allocation) {
    suspects_->expose(allocation, allocation.address, allocation.bytes.size(), Exposure::kVisible,
                      findings);
    if (allocation.is_mapped()) suspects_->of(allocation).expect_unseen_writes(allocation);
  };
  if (only_mapped) {
    for (const std::uint64_t address : memory_.mapped()) expose(memory_.allocations().at(address));
  } else {
    for (const auto& entry : memory_.allocations()) expose(entry.second);
  }
}

Report Device::launch(const Kernel& kernel, const LaunchConfig& config, const RunOptions& options,
                      const LaunchTask& task) {
  Launches launches(*this, options);
  launches.run(kernel, config, task);
  return std::move(launches).report();
}

}  // namespace gpusim
