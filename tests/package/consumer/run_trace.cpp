#include <gpusim/run.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const gpusim::Report report = gpusim::run(gpusim::read_trace(argv[1]));
  std::cout << gpusim::to_text(report);
  return report.clean() ? 0 : 1;
}
