// Distributions ship fmt only as a shared library. Compiled with its inline functions kept, this
// file stands in for that library.
#include <fmt/format.h>
