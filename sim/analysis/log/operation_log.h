// --log: one line of JSON for each memory operation. docs/command-line.md has the fields.
#pragma once

#include <iosfwd>
#include <memory>

#include "gpusim/log_filter.h"
#include "sim/core/machine/observer.h"

namespace gpusim {

std::unique_ptr<Observer> make_operation_log(std::ostream& out, LogFilter filter);

}  // namespace gpusim
