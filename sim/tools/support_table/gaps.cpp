#include "sim/tools/support_table/gaps.h"

#include <algorithm>
#include <array>

#include "sim/core/base/words.h"

namespace gpusim {
namespace {

/// Whether one of the two starts with the other's words. A "::" starts a variant of a word.
bool is_same_instruction(std::string_view name, std::string_view instruction) {
  const std::vector<std::string_view> asked = split(name, '.');
  const std::vector<std::string_view> known = split(instruction, '.');
  const auto same = [](std::string_view word, std::string_view plain) {
    return word.substr(0, word.find("::")) == plain;
  };
  const std::size_t common = std::min(asked.size(), known.size());
  return common > 0 && std::equal(asked.begin(), asked.begin() + common, known.begin(), same);
}

}  // namespace

std::string_view why_not_fuzzed(const ptx::Form& form) {
  constexpr std::array<Gap, 4> kOpcodes{{
      {"trap", "It faults the GPU."},
      {"brkpt", "It faults the GPU."},
      {"setmaxnreg", "It can wait for registers for ever, and has no value to compare."},
      {"activemask", "Its value depends on where the assembler lets lanes reconverge."},
  }};
  if (opcode_of(form).starts_with("multimem."))
    return "It needs several GPUs on an NVSwitch, and no GPU has confirmed it.";
  if (form.pattern.starts_with("cvt rn satfinite") && form.pattern.ends_with("bf16x2"))
    return "It needs PTX 9.1, which CUDA 13.0 cannot assemble.";
  for (const Gap& gap : kOpcodes) {
    if (gap.what == opcode_of(form)) return gap.why;
  }
  return "";
}

std::span<const Gap> unmodelled_instructions() {
  static constexpr std::array<Gap, 3> kGaps{{
      {"multimem.cp.async.bulk, multimem.cp.reduce.async.bulk",
       "Not modelled: only loads, stores and reductions reach a multicast address."},
      {"tex, tld4, txq, suld, sust, sured, suq",
       "Not modelled: a trace cannot describe a texture or a surface."},
      {"mma.sp, wgmma.mma_async.sp", "Not modelled: only dense products are."},
  }};
  return kGaps;
}

std::string_view why_not_modelled(std::string_view name) {
  for (const Gap& gap : unmodelled_instructions()) {
    for (const std::string_view listed : split(gap.what, ' ')) {
      if (is_same_instruction(name, listed.substr(0, listed.find(',')))) return gap.why;
    }
  }
  return "";
}

}  // namespace gpusim
