#include "sim/support/gaps.h"

#include <array>

namespace gpusim {

std::string_view why_not_fuzzed(const ptx::Form& form) {
  constexpr std::array<Gap, 4> kOpcodes{{
      {"trap", "It faults the GPU."},
      {"brkpt", "It faults the GPU."},
      {"setmaxnreg", "It can wait for registers for ever, and has no value to compare."},
      {"activemask", "Its value depends on where the assembler lets lanes reconverge."},
  }};
  for (const Gap& gap : kOpcodes) {
    if (gap.what == opcode_of(form)) return gap.why;
  }
  return "";
}

std::span<const Gap> unmodelled_instructions() {
  static constexpr std::array<Gap, 3> kGaps{{
      {"multimem.ld_reduce, multimem.st, multimem.red",
       "Not modelled: they need memory that is mapped on several GPUs."},
      {"tex, tld4, txq, suld, sust, sured, suq",
       "Not modelled: a trace cannot describe a texture or a surface."},
      {"mma.sp, wgmma.mma_async.sp", "Not modelled: only dense products are."},
  }};
  return kGaps;
}

}  // namespace gpusim
