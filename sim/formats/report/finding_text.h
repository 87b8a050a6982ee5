#pragma once

#include <string>
#include <string_view>

#include "gpusim/finding.h"

namespace gpusim {

/// "block (1, 0, 0), warp 3, lanes 28-31".
std::string describe_threads(const Site& site);

/// How often and in which kernel it happened, and where to read more.
std::string describe_context(const Finding& finding);

/// A site as a finding shows it, with one remark below. `topic` heads that, as "help" does.
std::string describe_site(const Site& site, std::string_view topic, std::string_view remark);
/// The same with no remark.
std::string describe_site(const Site& site);

/// A finding for people, in the manner of rustc. Reads the source files, to quote them.
std::string describe_finding(const Finding& finding);

}  // namespace gpusim
