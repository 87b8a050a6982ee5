// Whether the program throws a call's result away, which only its own machine code can show.
#pragma once

namespace gpusim::cuda {

/// Of the call into gpusim's libraries that is under way. False wherever that is not certain.
bool caller_drops_result();

}  // namespace gpusim::cuda
