// Finds the operations that a warp need not execute, because their results are in place.
//
//   ld.param.u64 %rd1, [x];         settled: the same in every block, so loaded once for each Warp
//   cvta.to.global.u64 %rd2, %rd1;  a copy: %rd2 has the rows of %rd1
//   mov.u32 %r1, %tid.x;            a copy
//   mul.wide.u32 %rd3, %r1, 4;      settled
//   mov.u32 %r2, %ctaid.x;          a copy
//   shl.b32 %r3, %r2, 8;            executed
//
// Both rest on registers that one operation writes, and that no path reads before it has.
#pragma once

#include <span>

#include "sim/isa/ptx/register_allocator.h"

namespace gpusim::ptx {

/// Sets Op::need, Kernel::settled_ops and each register's Life. Of the registers that are fixed so
/// far, those in `by_block` differ between blocks. The kernel's slots must still be RegisterIds.
void settle_values(Kernel& kernel, RegisterAllocator& registers,
                   std::span<const RegisterId> by_block);

}  // namespace gpusim::ptx
