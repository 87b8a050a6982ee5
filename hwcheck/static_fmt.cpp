// Distributions ship fmt only as a shared library, and hwcheck gets copied to machines that have a
// GPU and little else. Compiled with its inline functions kept, this file stands in for that
// library.
#define FMT_HEADER_ONLY 1
#include <fmt/format.h>
