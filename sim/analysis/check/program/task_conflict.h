// How to tell a user that two tasks, or a task and the host, are not ordered.
#pragma once

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/program/touch.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

/// "kernel 'scale' in stream 2", "a copy in the default stream".
std::string subject_of(const TaskDescription& task);

const Rule& rule_for(const Touch& later, const Touch& earlier);

/// `address` is a byte that both touch.
Finding describe_conflict(const Touch& later, const Touch& earlier, const Allocation& allocation,
                          std::uint64_t address);

}  // namespace gpusim::check
