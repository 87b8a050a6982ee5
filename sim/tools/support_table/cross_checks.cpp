#include "sim/tools/support_table/cross_checks.h"

#include <array>

namespace gpusim {

std::string_view cross_check_of(const ptx::Form& form) {
  struct CrossCheck {
    std::string_view opcode;
    std::string_view against;
  };
  static constexpr std::array kCrossChecks{
      CrossCheck{"clusterlaunchcontrol.query_cancel",
                 "Its fields, against the machine code of ptxas 13.0."},
      CrossCheck{"ldmatrix", "Its lanes, against CuTe's copy traits."},
      CrossCheck{"mma",
                 "Its lanes, against CuTe's traits; its rounding, against published models."},
      CrossCheck{"stmatrix", "Its lanes, against CuTe's copy traits."},
  };
  for (const CrossCheck& each : kCrossChecks) {
    if (each.opcode == opcode_of(form)) return each.against;
  }
  return "";
}

}  // namespace gpusim
