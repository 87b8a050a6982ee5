// Multicast objects, whose addresses multimem instructions take.
#include <fmt/core.h>

#include <thread>

#include "sim/core/machine/multicast.h"
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

static_assert(exec::kMaxGpus <= kMaxTeam);

/// How long a call waits for other threads to add their GPUs, where CUDA would wait for ever.
constexpr std::chrono::seconds kPatienceWithTeam{10};
constexpr int kRecommendedGranularity = 1;

void require_multicast(const Driver& driver) {
  require(driver.target.runs(ptx::kSm90) && driver.gpus.size() > 1, kNotSupported);
}

Backing& team_at(const Driver& driver, Address handle) {
  Backing& team = *backing_at(driver, handle);
  require(team.is_multicast());
  return team;
}

}  // namespace

Result when_team_is_whole(Address handle, const Call& call) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithTeam;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const Result result = after_init([&](Driver& driver) {
      const Backing& team = *backing_at(driver, handle);
      if (team.members.size() == team.team_size) return call(driver);
      require(std::chrono::steady_clock::now() > deadline, kNotReady);
      driver.remark(
          fmt::format("a call was refused that CUDA would never return from: only {} of "
                      "a multicast object's {} GPUs have had their cuMulticastAddDevice",
                      team.members.size(), team.team_size));
      throw Refusal{kIllegalState};
    });
    if (result != kNotReady) return result;
  }
}

extern "C" {

Result cuMulticastGetGranularity(std::size_t* bytes, const TeamProperties* properties, int option) {
  return after_init([&](Driver& driver) {
    require_multicast(driver);
    require(properties != nullptr && option >= 0 && option <= kRecommendedGranularity);
    given(bytes) = kGranule;
  });
}

Result cuMulticastCreate(Address* handle, const TeamProperties* properties) {
  return after_init([&](Driver& driver) {
    require_multicast(driver);
    const TeamProperties& team = given(properties);
    require(handle != nullptr && team.devices != 0 && team.devices <= driver.gpus.size() &&
            team.size != 0 && team.size % kGranule == 0 && team.flags == 0);
    require(team.size <= kDeviceBytes, kOutOfMemory);
    *handle = add_backing(
        driver, std::make_shared<Backing>(Backing{.size = team.size, .team_size = team.devices}));
  });
}

Result cuMulticastAddDevice(Address handle, int device) {
  return about_device(device, [&](Driver& driver) {
    Backing& team = team_at(driver, handle);
    require(team.members.size() < team.team_size && team.members.try_emplace(device).second);
  });
}

Result cuMulticastBindMem(Address handle, std::size_t offset, Address memory,
                          std::size_t memory_offset, std::size_t size, std::uint64_t flags) {
  return when_team_is_whole(handle, [&](Driver& driver) {
    require(flags == 0 && driver.address_space.bind(team_at(driver, handle), offset, size,
                                                    {backing_at(driver, memory), memory_offset}));
  });
}

Result cuMulticastBindAddr(Address handle, std::size_t offset, Address address, std::size_t size,
                           std::uint64_t flags) {
  return when_team_is_whole(handle, [&](Driver& driver) {
    const auto owned = driver.memory.find(address);
    if (owned != driver.memory.end() && owned->second.pool != nullptr)
      gpusim_not_modelled("cuMulticastBindAddr for memory from cudaMallocAsync");
    require(flags == 0 && size != 0);
    for (std::size_t done = 0, some = 0; done < size; done += some) {
      const auto& [start, range] = given(driver.address_space.range_at(address + done));
      const std::size_t skipped = address + done - start;
      some = std::min(size - done, range.size - skipped);
      require(driver.address_space.bind(team_at(driver, handle), offset + done, some,
                                        {range.backing, range.offset + skipped}));
    }
  });
}

Result cuMulticastUnbind(Address handle, int device, std::size_t offset, std::size_t size) {
  return about_device(device, [&](Driver& driver) {
    GpuSet members = 0;
    for (const auto& [gpu, bindings] : team_at(driver, handle).members) members |= gpu_bit(gpu);
    wait_for_gpus(driver, members);
    require(driver.address_space.unbind(team_at(driver, handle), device, offset, size));
  });
}
}

}  // namespace gpusim::cuda
