#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tests/helpers/snippet.h"

namespace gpusim::test {

using Words = std::vector<std::uint32_t>;

/// These tests are about execution, and some of their kernels race on purpose.
inline const RunOptions kUnchecked{.check = false, .threads = 1, .max_steps = 50'000'000};

/// Runs `snippet` with a buffer %out of `words` zeroed words.
inline Report run_with_out(Snippet snippet, unsigned words = 32, RunOptions options = kUnchecked) {
  snippet.buffers.push_back(zeros<std::uint32_t>("out", words));
  snippet.options = std::move(options);
  return run_snippet(snippet);
}

/// What `snippet` leaves in %out. It must not fail.
inline Words out_of(Snippet snippet, unsigned words = 32, RunOptions options = kUnchecked) {
  const Report report = run_with_out(std::move(snippet), words, std::move(options));
  EXPECT_TRUE(report.clean()) << to_text(report);
  return report.buffer("out").as<std::uint32_t>();
}

/// What each thread of one block leaves in %r0.
inline Words r0_of(const std::string& body, unsigned threads = 32, std::string declarations = "") {
  return out_of(
      {.body = body + "\nmad.wide.u32 %rd63, %thread, 4, %out; st.global.u32 [%rd63], %r0;",
       .declarations = std::move(declarations),
       .block = {threads}},
      threads);
}

template <class Function>
Words tabulate(unsigned count, Function function) {
  Words words;
  for (unsigned i = 0; i < count; ++i) words.push_back(function(i));
  return words;
}

}  // namespace gpusim::test
