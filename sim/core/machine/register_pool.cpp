#include "sim/core/machine/register_pool.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/occupancy.h"

namespace gpusim {
namespace {

unsigned registers_at_launch(const Warp& warp) {
  return round_up(warp.kernel().resources()->registers, kRegisterUnit);
}

}  // namespace

void RegisterPool::reset() {
  held_.clear();
  free_ = 0;
  requests_.clear();
}

unsigned RegisterPool::held_by(const Warp& warp) {
  if (held_.empty()) {
    held_.assign(warp.block().warps().size(), registers_at_launch(warp));
    for (const Warp& each : warp.block().warps()) {
      if (each.live() == 0) grant(each, 0);
    }
  }
  return held_[warp.index()];
}

void RegisterPool::resize(Warp& warp, const Op& op, LaneMask lanes, unsigned registers) {
  if (held_by(warp) == registers) return;
  warp.cluster().note_activity();
  if (grant(warp, registers)) return serve_requests();
  warp.suspend(op, lanes, PathState::kBlocked);
  requests_.push_back({&warp, lanes, registers});
}

void RegisterPool::warp_exited(const Warp& warp) {
  if (held_.empty()) return;
  grant(warp, 0);
  serve_requests();
}

bool RegisterPool::grant(const Warp& warp, unsigned registers) {
  unsigned& held = held_[warp.index()];
  if (registers > held + free_) return false;
  free_ = held + free_ - registers;
  held = registers;
  return true;
}

void RegisterPool::serve_requests() {
  std::erase_if(requests_, [&](const Request& request) {
    const bool granted = grant(*request.warp, request.registers);
    if (granted) request.warp->resume(request.lanes);
    return granted;
  });
}

bool RegisterPool::holds(const Warp& warp) const {
  return std::any_of(requests_.begin(), requests_.end(),
                     [&](const Request& request) { return request.warp == &warp; });
}

std::string RegisterPool::describe(const Warp& warp) const {
  const auto request = std::find_if(requests_.begin(), requests_.end(),
                                    [&](const Request& each) { return each.warp == &warp; });
  return fmt::format(
      "waits for {} more registers for each thread, but only {} are free; the block's {} warps "
      "started with {} each",
      request->registers - held_[warp.index()], free_, held_.size(), registers_at_launch(warp));
}

}  // namespace gpusim
