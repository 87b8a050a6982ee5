#pragma once

#include <map>
#include <string>

#include "sim/analysis/check/program/task.h"
#include "sim/runtime/device/capture.h"

namespace gpusim {

/// Keeps track of which captured launches follow which.
class CaptureOrder {
 public:
  /// For a launch that is starting, and that is saved under `name`.
  CapturedPlace add(const check::Task& launch, const std::string& name);

 private:
  std::map<check::Actor, std::map<check::Epoch, std::string>> names_;  // By milestone.
};

}  // namespace gpusim
