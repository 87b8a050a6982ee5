// A load that may still take its value from a later write, because nothing has used it yet.
#pragma once

#include <optional>

#include "sim/core/machine/weak/extent.h"
#include "sim/core/machine/weak/recent_set.h"

namespace gpusim::weak {

struct LateLoad {
  Access access;
  Request request;
  Extent extent;
  Warp* warp = nullptr;
  const Op* op = nullptr;
  Serial serial = 0;
  Pc use = 0;
  bool has_paused = false;  ///< Its warp has let others run since.
  /// Its warp has arrived at a barrier since. Even a relaxed one holds back the block's own stores.
  bool is_signalled = false;
  /// Its block has executed a fence since. Only that holds back a copy of the async proxy.
  bool is_fenced = false;

  /// Gives the load's registers what memory holds now.
  void repeat() const;
};

/// The first operation that needs the registers of `load`, if the code runs straight there and, on
/// the way, does something that other threads can notice.
std::optional<Pc> distant_use(const Kernel& kernel, const Op& load, std::uint32_t bytes);

}  // namespace gpusim::weak
