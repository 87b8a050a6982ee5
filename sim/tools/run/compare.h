#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "gpusim/report.h"
#include "gpusim/trace.h"
#include "sim/formats/trace/value_reader.h"

namespace gpusim {

/// Compares `got` with `want`, bit for bit or within the buffer's tolerance. Nothing if they agree.
std::optional<Mismatch> compare(const Buffer& buffer, std::span<const std::byte> got,
                                ValueReader want);

}  // namespace gpusim
