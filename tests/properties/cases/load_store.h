// One ld or st, through any route to any space.
#pragma once

#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct LoadStore {
  ref::State initial;
  bool is_store = false;
  ref::Type type;
  unsigned count = 1;
  ref::Type register_type;
  Addressing addressing;
  std::string_view ordering;  ///< Such as ".volatile", which changes no value.
  int immediate = 0;          ///< The part of each offset that the instruction holds.
  std::vector<unsigned> offsets;
  std::vector<unsigned> active;
};

LoadStore random_load_store(Dice& dice, bool is_store);
Trace to_trace(const LoadStore& access);

}  // namespace gpusim::cases
