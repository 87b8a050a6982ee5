// Traces that can be made ten times larger in one respect.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "tests/helpers/scratch.h"

namespace gpusim::test {

/// Each thread of each block adds up `trips` words, by way of shared memory. The blocks add
/// their sums to one result, so that no buffer grows with their number.
struct Size {
  std::uint64_t blocks = 1;
  std::uint64_t trips = 1;
  std::uint64_t words = 1 << 16;  ///< Of the buffer that they come from.
  std::uint64_t copies = 1;       ///< Of the loop, in the module.
  const char* addition = "red.global.add.u32";
};

/// Returns the trace's path.
inline std::string write_scaled_trace(const Scratch& folder, const std::string& name, Size size) {
  std::string module = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 from, .param .u64 to) {
.shared .align 4 .b32 tile[128];
.reg .pred %more;
.reg .b32 %thread, %own, %other, %index, %value, %trip;
.reg .b64 %from, %to, %at;
ld.param.u64 %from, [from];
ld.param.u64 %to, [to];
mov.u32 %thread, %tid.x;
mov.u32 %own, tile;
mad.lo.u32 %own, %thread, 4, %own;
xor.b32 %other, %own, 128;
mov.u32 %index, %ctaid.x;
mad.lo.u32 %index, %index, 128, %thread;
mad.wide.u32 %to, %thread, 4, %to;
)";
  for (std::uint64_t copy = 0; copy < size.copies; ++copy) {
    module += fmt::format(R"(mov.u32 %trip, 0;
loop{0}:
rem.u32 %index, %index, {1};
mad.wide.u32 %at, %index, 4, %from;
ld.global.u32 %value, [%at];
st.shared.u32 [%own], %value;
bar.sync 0;
ld.shared.u32 %value, [%other];
bar.sync 0;
add.u32 %thread, %thread, %value;
add.u32 %index, %index, {2};
add.u32 %trip, %trip, 1;
setp.lt.u32 %more, %trip, {3};
@%more bra loop{0};
)",
                          copy, size.words, 128 * size.blocks, size.trips);
  }
  folder.write(name + ".ptx", module + size.addition + " [%to], %thread;\n}\n");
  return folder.write(name + ".toml", fmt::format(R"(version = 1
arch = "sm_80"
buffers.from = {{ dtype = "u32", shape = {1}, init = "iota" }}
buffers.to = {{ dtype = "u32", shape = 128 }}
launch = [{{ module = "{0}.ptx", grid = {2}, block = 128, args = ["from", "to"] }}]
)",
                                                  name, size.words, size.blocks));
}

}  // namespace gpusim::test
