// Codes that only AMD's targets have.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kAmdCodes{
    CodeEntry{
        .code = "unwaited-load",
        .kind = FindingKind::kAsyncHazard,
        .summary = "A register is used before the wait for the load that writes it (AMD)",
        .meaning = "An AMD wave does not stall for a load's result: it must wait until the load's "
                   "counter has fallen far enough. Here there is no such wait, or its count leaves "
                   "the load pending, or it is on another counter.",
        .on_hardware = "The instruction gets the register's old value unless the load has "
                       "returned, which depends on the caches and on the other waves.",
        .repair = "Wait first, with a count that is at most the number of operations issued on "
                  "that counter since. Scalar loads, and flat ones on gfx9, need a count of 0.",
        .example = {.arch = "gfx942", .diff = R"(
  global_load_dword v1, v0, s[0:1]
  global_load_dword v2, v0, s[0:1] offset:4
- s_waitcnt vmcnt(1)
+ s_waitcnt vmcnt(0)
  v_add_u32 v3, v1, v2
)"}},

    CodeEntry{
        .code = "unwaited-store",
        .kind = FindingKind::kAsyncHazard,
        .summary = "A barrier or flag hands over memory whose store was not waited for (AMD)",
        .meaning =
            "An AMD barrier holds waves, but not their memory operations. This wave's store "
            "may still be on its way when another wave, past the barrier, touches the bytes.",
        .on_hardware = "The store usually arrives first, since the other wave's access has the "
                       "same way to go. It may not when the waves use different ports or caches.",
        .repair = "Wait for the store's counter before the barrier or the flag: lgkmcnt or dscnt "
                  "for LDS, and vmcnt or storecnt for memory.",
        .example = {.threads = 128, .arch = "gfx942", .diff = R"(
  v_lshlrev_b32 v1, 2, v0
  ds_write_b32 v1, v0
+ s_waitcnt lgkmcnt(0)
  s_barrier
  v_xor_b32 v1, 256, v1
  ds_read_b32 v2, v1
)"}},

    CodeEntry{.code = "unverified-rule",
              .kind = FindingKind::kUnverified,
              .severity = Severity::kWarning,
              .summary = "A result rests on a rule that is unknown or disputed",
              .meaning = "The public sources on AMD's GPUs or on Blackwell say nothing about this "
                         "case, or they disagree. The message names the rule.",
              .on_hardware = "A GPU may give other values. None has been compared with gpusim.",
              .repair = "Keep clear of the case, or run `gpusim-hwcheck survey` on the GPU that "
                        "you mean to use: it probes such rules.",
              .example = {.arch = "gfx950", .diff = R"(
  s_mov_b32 m0, 0
- global_load_lds_dwordx3 v0, s[0:1]
+ global_load_lds_dwordx4 v0, s[0:1]
  s_waitcnt vmcnt(0)
)"}},
};

}  // namespace

std::span<const CodeEntry> amd_codes() { return kAmdCodes; }

}  // namespace gpusim
