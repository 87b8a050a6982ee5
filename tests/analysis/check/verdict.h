// What the checks say about a few lines of PTX.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/helpers/snippet.h"

namespace gpusim::test {

/// The codes of the findings under several seeds, sorted, as in "data-race, warning:ragged-store".
///
/// Besides what any snippet has, the body can use the buffers %in (which counts up), %out and
/// %flags of 1024 words each, `tile` (1024 shared bytes), the mbarriers `full` and `empty`,
/// %first (true in thread 0), %leader (in lane 0), %block0, %warp0, and these macros:
///   WAIT(barrier, parity)   spins on an mbarrier
///   CLUSTER_SYNC()          arrives at the cluster's barrier and waits
std::string verdict(Snippet snippet);

/// The findings of `snippet` as compiled code, under several seeds, each with the marks of its
/// lines. A line is marked by a comment at its end: "data-race: write read use".
std::string marked_lines(Snippet snippet);

/// One side of a diff, in which lines that start with + are only in the repaired kernel, and those
/// with - only in the broken one.
Snippet without_lines(Snippet diff, char mark);

}  // namespace gpusim::test
