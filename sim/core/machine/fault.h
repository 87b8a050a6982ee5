#pragma once

#include "gpusim/finding.h"

namespace gpusim {

/// Thrown when a kernel cannot go on. launch() catches it.
struct Fault {
  Finding finding;
};

}  // namespace gpusim
