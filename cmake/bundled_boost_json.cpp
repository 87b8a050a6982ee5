// Debian's static Boost.JSON cannot go into a shared library, so those get this copy.
#include <boost/json/src.hpp>
