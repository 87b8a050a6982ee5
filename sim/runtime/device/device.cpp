#include "sim/runtime/device/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/analysis/check/values/unwritten_memory.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/validate.h"
#include "sim/isa/amd/module.h"
#include "sim/isa/ptx/module.h"
#include "sim/runtime/device/launches.h"

namespace gpusim {
namespace {

Hardware hardware_named(const std::string& arch) {
  const std::optional<amd::Target> amd_target = amd::parse_target(arch);
  return amd_target ? amd::hardware_of(*amd_target) : ptx::hardware_of(target_of({.arch = arch}));
}

std::uint64_t host_address(const std::byte* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

const Kernel& LoadedModule::kernel(const std::string& name) const {
  const std::vector<std::string> names = code->kernel_names();
  if (std::find(names.begin(), names.end(), name) == names.end()) {
    const std::vector<std::string_view> known(names.begin(), names.end());
    throw InputError(describe_unknown("kernel", name, known));
  }
  return code->kernel(name);
}

Device::Device(const std::string& arch)
    : arch_(usual_arch(arch)),
      hardware_(hardware_named(arch_)),
      unwritten_(std::make_unique<check::UnwrittenAllocations>()) {}

Device::~Device() = default;

// ---- Allocations ----

const Allocation& Device::allocate(std::string name, std::uint64_t size, Contents contents) {
  Allocation& allocation = memory_.allocate(std::move(name), size);
  allocation.initialized = contents == Contents::kWritten;
  if (!allocation.initialized) std::memset(allocation.bytes.data(), kUninitializedByte, size);
  return allocation;
}

const Allocation& Device::allocate_mapped(std::string name, std::uint64_t size) {
  return memory_.allocate_mapped(std::move(name), size);
}

void Device::free(std::uint64_t address) {
  const auto found = memory_.allocations().find(address);
  if (found == memory_.allocations().end() || !found->second.storage) {
    throw InputError(fmt::format("no allocation of the device starts at {:#x}", address));
  }
  release(address);
}

void Device::release(std::uint64_t address) {
  memory_.release(address);
  unwritten_->forget(address);
}

// ---- The caller's own memory ----

std::uint64_t Device::wrap(std::string name, std::span<std::byte> bytes, Contents contents) {
  const std::uint64_t start = host_address(bytes.data());
  for (const auto& [address, allocation] : memory_.allocations()) {
    if (allocation.storage && address < start + bytes.size() && start < allocation.end()) {
      throw InputError(fmt::format("{} overlaps {}", name, allocation.name));
    }
  }
  loans_.push_back({std::move(name), bytes, contents});
  place_loans();
  return start;
}

void Device::unwrap(std::span<const std::byte> bytes) {
  const auto loan = std::find_if(loans_.rbegin(), loans_.rend(), [&](const Loan& each) {
    return each.bytes.data() == bytes.data() && each.bytes.size() == bytes.size();
  });
  if (loan == loans_.rend()) throw InputError("this memory was not lent to the device");
  loans_.erase(std::prev(loan.base()));
  place_loans();
}

void Device::place_loans() {
  for (const std::uint64_t address : std::exchange(lent_, {})) release(address);
  std::stable_sort(loans_.begin(), loans_.end(), [](const Loan& left, const Loan& right) {
    return host_address(left.bytes.data()) < host_address(right.bytes.data());
  });
  Allocation* latest = nullptr;
  for (const Loan& loan : loans_) {
    if (loan.bytes.empty()) continue;
    const std::uint64_t start = host_address(loan.bytes.data());
    if (latest == nullptr || start >= latest->end()) {
      latest = &memory_.insert({loan.name, start, loan.bytes, /*read_only=*/true});
      lent_.push_back(start);
    }
    const std::uint64_t end = std::max(latest->end(), start + loan.bytes.size());
    latest->bytes = {latest->bytes.data(), end - latest->address};
    latest->initialized &= loan.contents != Contents::kFiller;
    latest->read_only &= loan.contents == Contents::kConstant;
  }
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
  if (size == allocation.bytes.size()) {
    unwritten_->set_written(allocation);
  } else if (unwritten_->may_have_any(allocation)) {
    unwritten_->of(allocation).clear(address, size);
  }
  return allocation.bytes.subspan(address - allocation.address, size);
}

void Device::copy(std::uint64_t to, std::uint64_t from, std::uint64_t size) {
  if (size == 0) return;
  const Allocation& source = holder_of(from, size);
  std::vector<bool> unwritten;
  if (unwritten_->may_have_any(source) && unwritten_->of(source).any(from, size)) {
    const check::UnwrittenBytes& marks = unwritten_->of(source);
    for (std::uint64_t i = 0; i < size; ++i) unwritten.push_back(marks.at(from + i));
  }
  std::memmove(writable(to, size).data(), readable(from, size).data(), size);
  if (unwritten.empty()) return;
  wrote_unseen_ |= source.is_mapped();
  check::UnwrittenBytes& marks = unwritten_->of(holder_of(to, size));
  for (std::uint64_t i = 0; i < size; ++i) marks.set(to + i, unwritten[i]);
}

// ---- Modules and launches ----

LoadedModule& Device::load(std::string text, std::string file) {
  const std::optional<amd::Target> amd_target = amd::parse_target(arch_);
  std::unique_ptr<Module> code;
  std::vector<std::uint64_t> allocations = memory_.allocate_together([&] {
    code = amd_target ? amd::load_module(text, file, *amd_target, memory_)
                      : ptx::load_module(text, file, target_of({.arch = arch_}), memory_);
  });
  return modules_.emplace_back(
      LoadedModule{std::move(text), std::move(file), std::move(code), std::move(allocations)});
}

void Device::unload(const LoadedModule& module) {
  for (const std::uint64_t address : module.allocations) release(address);
  modules_.remove_if([&](const LoadedModule& each) { return &each == &module; });
}

// The checks do not see what the host writes to mapped memory, nor what an unchecked launch writes.
void Device::prepare_launch(bool checked) {
  const bool wrote_unseen = std::exchange(wrote_unseen_, !checked);
  if (!checked) return;
  const auto look_for_filler = [this](const Allocation& allocation) {
    if (unwritten_->may_have_any(allocation))
      unwritten_->of(allocation).keep_only_filler(allocation);
  };
  for (const std::uint64_t address : memory_.mapped()) {
    unwritten_->forget(address);
    if (!wrote_unseen) look_for_filler(memory_.allocations().at(address));
  }
  if (!wrote_unseen) return;
  for (const auto& [address, allocation] : memory_.allocations()) look_for_filler(allocation);
}

Report Device::launch(const Kernel& kernel, const LaunchConfig& config, const RunOptions& options) {
  Launches launches(*this, options);
  launches.run(kernel, config);
  return std::move(launches).report();
}

}  // namespace gpusim
