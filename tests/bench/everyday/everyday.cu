// Everyday kernels of many kinds, which nobody has tuned for gpusim. `make bench` builds this.
// Usage: gpusim exec -- gpusim-bench-everyday JOB
// It prints two times in seconds: that of the job's launches, and that of its scalar C++ twin.
#include <map>
#include <string>

#include "arithmetic.h"
#include "irregular.h"
#include "synchronizing.h"

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> jobs{{"elementwise", elementwise},
                                               {"half_precision", half_precision},
                                               {"double_precision", double_precision},
                                               {"stencil", stencil},
                                               {"shuffle_reduction", shuffle_reduction},
                                               {"gather", gather},
                                               {"scatter", scatter},
                                               {"histogram", histogram},
                                               {"sort", sort},
                                               {"sparse_buffer", sparse_buffer},
                                               {"subwarp_scan", subwarp_scan},
                                               {"locks", locks},
                                               {"grid_barrier", grid_barrier},
                                               {"small_launches", small_launches}};
  require(argc == 2 && jobs.count(argv[1]) != 0, "name one job");
  jobs.at(argv[1])();
}
