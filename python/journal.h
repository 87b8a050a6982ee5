#pragma once

#include <nanobind/nanobind.h>

namespace gpusim {

/// Adds what `python -m gpusim` and the pytest plugin need to supervise a program's processes.
void bind_journal(nanobind::module_& core);

}  // namespace gpusim
