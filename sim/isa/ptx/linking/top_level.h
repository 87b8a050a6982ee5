// A file of PTX as the list of what it declares, with each one's text left as it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {

struct TopLevelItem {
  enum class Kind { kFunction, kKernel, kVariable, kStrings, kOther };
  enum class Linkage { kLocal, kExtern, kWeak, kVisible };

  Kind kind = Kind::kOther;
  Linkage linkage = Linkage::kLocal;
  /// That of a function; those of variables; the labels of the section .debug_str.
  std::vector<std::string_view> names;
  std::string_view text;
  std::string_view heading;  ///< What comes before a function's body.
  bool is_definition = false;
};

struct TopLevel {
  std::string_view version;
  Target target;
  /// Without the debugging sections that no .loc refers to.
  std::vector<TopLevelItem> items;
};

/// The views point into `text`. Throws InputError, which names `file`, if it is no PTX.
TopLevel split_top_level(std::string_view text, const std::string& file);

}  // namespace gpusim::ptx
