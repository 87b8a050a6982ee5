#include "tests/analysis/profile/measurements.h"

#include <boost/json/parse.hpp>
#include <fstream>

namespace gpusim::test {
namespace {

bool has(const std::string& mnemonic, const char* part) {
  return mnemonic.find(part) != std::string::npos;
}

SharedAccess shape_of(const std::string& mnemonic) {
  const unsigned registers = register_count(mnemonic);
  if (has(mnemonic, "matrix")) return {SharedOp::kMatrix, 16, ~0U >> (32 - 8 * registers)};
  const unsigned bytes = registers * std::stoi(mnemonic.substr(mnemonic.rfind(".u") + 2)) / 8;
  if (mnemonic.starts_with("st")) return {SharedOp::kStore, bytes};
  return {has(mnemonic, "shared") ? SharedOp::kLoad : SharedOp::kGenericLoad, bytes};
}

Measurement parse(const std::string& text) {
  const boost::json::value row = boost::json::parse(text);
  const std::string mnemonic(row.at("op").as_string());
  SharedAccess access = shape_of(mnemonic);
  for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
    const std::int64_t offset = row.at("offsets").at(lane).as_int64();
    if (offset < 0) access.lanes &= ~(1U << lane);
    access.addresses[lane] = offset;
  }
  return {mnemonic, access, row.at("wavefronts").to_number<unsigned>(), text};
}

}  // namespace

unsigned register_count(const std::string& mnemonic) {
  if (has(mnemonic, ".v4") || has(mnemonic, ".x4")) return 4;
  return has(mnemonic, ".v2") || has(mnemonic, ".x2") ? 2 : 1;
}

std::vector<Measurement> read_measurements(const std::string& file) {
  std::vector<Measurement> measurements;
  std::ifstream lines(GPUSIM_SOURCE_DIR "/tests/analysis/profile/data/" + file);
  for (std::string line; std::getline(lines, line);) measurements.push_back(parse(line));
  return measurements;
}

}  // namespace gpusim::test
