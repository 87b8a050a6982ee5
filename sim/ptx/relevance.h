// Tells the user's own source files from those of libraries.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace gpusim::ptx {

/// How much a line of a file says about what the program was doing.
enum class Relevance { kNone, kWrapperOfInstruction, kLibrary, kOwnCode };

inline Relevance relevance_of(std::string_view path) {
  const auto has_any = [&](std::initializer_list<std::string_view> marks) {
    return std::any_of(marks.begin(), marks.end(),
                       [&](std::string_view mark) { return path.find(mark) != path.npos; });
  };
  if (!has_any({"/include/", "site-packages/", "dist-packages/", "triton/language/"})) {
    return Relevance::kOwnCode;
  }
  return has_any({"/cute/", "/arch/", "/cuda/__", "/cuda/std/", "/cub/thread/", "_intrinsics.h"})
             ? Relevance::kWrapperOfInstruction
             : Relevance::kLibrary;
}

}  // namespace gpusim::ptx
