// gpusim-fuzz-seeds FOLDER writes a trace of each instruction form there, from the generators of
// gpusim-hwcheck. Coverage alone would hardly lead a fuzzer to a long mnemonic.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "hwcheck/families/families.h"
#include "hwcheck/fuzz/schedule.h"
#include "sim/formats/trace/toml.h"

int main(int argc, char** argv) {
  using namespace gpusim::hwcheck;
  if (argc != 2) return 2;
  std::uint64_t count = 0;
  for (const char* arch : {"sm_90a", "gfx942", "gfx950", "gfx1250"}) {
    for (const Family& family : families_for(arch)) {
      for (const Assignment& assignment : assignments_of(family)) {
        std::ofstream(std::filesystem::path(argv[1]) / fmt::format("{}.toml", count))
            << to_toml(Batch(assignment, rc::Random(count), 1).trace());
        ++count;
      }
    }
  }
}
