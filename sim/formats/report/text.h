// The parts of a text report that other commands show too.
#pragma once

#include <string>
#include <string_view>

#include "gpusim/error.h"
#include "gpusim/report.h"

namespace gpusim {

/// The note of a run with no error, in which the value of a strong access could decide a branch.
inline constexpr std::string_view kScheduleNote =
    "an atomic or a flag steered a kernel, so this verdict holds for the schedules that ran; "
    "--seeds N tries N of them";

/// The note of a report that is partial().
inline constexpr std::string_view kPartialNote =
    "this report is partial: --sample skipped blocks, so their bugs were not looked for, and the "
    "results lack what they would have written";

/// "error: ..." or "unsupported: ...", as a line.
std::string describe_error(const Error& error);

/// The last line of a report.
std::string summarize(const Report& report);

/// The differing elements side by side, in columns headed `got` and `want`.
std::string describe_mismatch(const Mismatch& mismatch, std::string_view got,
                              std::string_view want);

}  // namespace gpusim
