// Replays what a GPU computed for the probes in data/.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "sim/core/base/splitmix.h"
#include "sim/core/numeric/float_format.h"
#include "sim/isa/ptx/instructions/families.h"
#include "tests/isa/arithmetic/probe.h"
#include "tests/isa/arithmetic/run_probes.h"

namespace gpusim::probe {
namespace {

using namespace numeric;

std::uint32_t digest(const Results& results) {
  std::uint64_t state = 0;
  for (const std::uint64_t result : results) state = splitmix64(state, result);
  return static_cast<std::uint32_t>(state);
}

TEST(Recording, ExactInstructionsGiveTheGpusBits) {
  constexpr std::size_t kBatch = 32;
  const std::vector<std::string> lines = recorded_lines("exact.txt");
  ASSERT_FALSE(lines.empty());
  for (std::size_t first = 0; first < lines.size(); first += kBatch) {
    std::vector<std::string> probes;
    for (std::size_t i = first; i < std::min(first + kBatch, lines.size()); ++i) {
      probes.push_back(lines[i].substr(lines[i].find(' ') + 1));
    }
    const std::vector<Results> results = run_all(probes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      EXPECT_EQ(digest(results[i]), std::stoul(lines[first + i], nullptr, 16)) << probes[i];
    }
  }
}

FloatFormat format_in(const std::string& probe) {
  if (probe.ends_with("_f16;")) return kF16;
  if (probe.ends_with("_bf16;")) return kBf16;
  return probe.ends_with("_f64;") ? kF64 : kF32;
}

/// How far from the GPU's `value` a result may be: about the manual's bound on the GPU's own error.
double tolerance(const std::string& probe, double value) {
  if (probe.starts_with("sin") || probe.starts_with("cos")) return 0x1p-21;
  if (probe.starts_with("lg2")) return 0x1p-22 * std::max(1.0, std::abs(value));
  if (probe.starts_with("tanh.approx.f32")) return 0x1p-16 * std::abs(value);
  const FloatFormat format = format_in(probe);
  const int digits = probe.find("ftz.f64") != std::string::npos ? 20 : format.fraction_bits;
  return std::max(std::ldexp(std::abs(value), 1 - digits), widen(format, 1));
}

TEST(Recording, ApproximateInstructionsAreCloseToTheGpuAndShareItsSpecialValues) {
  constexpr unsigned kRecordedStride = 41;
  const std::vector<std::string> lines = recorded_lines("approximate.txt");
  ASSERT_FALSE(lines.empty());
  for (std::size_t i = 0; i < lines.size(); i += 2) {
    const std::string& probe = lines[i];
    const FloatFormat format = format_in(probe);
    const Results results = run_one(probe);
    std::istringstream recorded(lines.at(i + 1));
    std::uint64_t want = 0;
    for (unsigned row = 0; recorded >> std::hex >> want; row += kRecordedStride) {
      if (results[row] == want) continue;
      EXPECT_NEAR(widen(format, results[row]), widen(format, want),
                  tolerance(probe, widen(format, want)))
          << probe << " in row " << row;
      EXPECT_TRUE(format.is_finite(want)) << probe << " in row " << row;
      EXPECT_EQ(format.is_negative(results[row]), format.is_negative(want))
          << probe << " in row " << row;
    }
  }
}

TEST(Recording, CoversEveryFormOfHopper) {
  std::set<std::string> words;
  for (const char* file : {"exact.txt", "approximate.txt"}) {
    for (const std::string& line : recorded_lines(file)) {
      std::istringstream text(line);
      for (std::string word; text >> word;) words.insert(word);
    }
  }
  for (const ptx::Form& form : ptx::arithmetic_forms()) {
    if (!form.needs.has(ptx::kSm90a)) continue;
    const std::vector<std::string> spellings = ptx::spellings(form);
    EXPECT_TRUE(std::any_of(spellings.begin(), spellings.end(), [&](const std::string& spelling) {
      return words.contains(spelling);
    })) << form.pattern;
  }
}

}  // namespace
}  // namespace gpusim::probe
