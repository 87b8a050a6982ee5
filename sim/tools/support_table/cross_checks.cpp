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
      CrossCheck{"tcgen05.ld", "Its lanes, against CuTe's copy traits."},
      CrossCheck{"tcgen05.mma",
                 "Its rounding, against B200 results that sf-tensor/tcgen05 publishes; the layouts "
                 "that Triton and CUTLASS use, by their tests."},
      CrossCheck{"tcgen05.st", "Its lanes, against CuTe's copy traits."},
  };
  // The others that Blackwell adds take two halves, and need PTX 9.1.
  if (opcode_of(form) == "cvt" && !form.pattern.ends_with("tf32 f32") &&
      !(form.pattern.starts_with("cvt rn satfinite") && form.pattern.ends_with("bf16x2")))
    return "Its values, against the digests of a GB300's results that meta-pytorch/ptxv publishes.";
  if (form.pattern.starts_with("ldmatrix sync aligned m16n16") && !form.pattern.ends_with(" b8"))
    return "";  // CuTe lacks the packed ones.
  for (const CrossCheck& each : kCrossChecks) {
    if (each.opcode == opcode_of(form)) return each.against;
  }
  return "";
}

}  // namespace gpusim
