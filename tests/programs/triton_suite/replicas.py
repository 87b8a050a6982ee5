"""Kernels in which Triton gives several threads one element. The first argument picks one."""

import contextlib
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def weigh_kernel(x, weights, totals, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    rows = tl.arange(0, ROWS)
    cells = WIDTH * rows[:, None] + tl.arange(0, WIDTH)[None, :]
    tl.store(totals + rows, tl.sum(tl.load(x + cells) * tl.load(weights + cells), 1))


@triton.jit
def take_kernel(stock, seen):
    left = tl.load(stock)  # looks
    if left > 0:
        tl.store(stock, left - 1)  # takes
    tl.store(seen + 32 * tl.program_id(0) + tl.arange(0, 32), left)


@triton.jit
def shift_kernel(x, BLOCK: tl.constexpr):
    at = x + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at + 1))  # shifts


@triton.jit
def mark_kernel(x, BLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, BLOCK), 1.0)


torch.manual_seed(1)
stock, seen = torch.tensor([5], device="cuda"), torch.empty(64, device="cuda")
match sys.argv[1]:
    case "weigh":
        for warps in (1, 4):
            # Unaligned rows are spread over lanes, which fuse different products into their sums.
            x, weights = (torch.randn(129, device="cuda")[1:].view(32, 4) for _ in range(2))
            totals = torch.empty(32, device="cuda")
            weigh_kernel[(1,)](x, weights, totals, 32, 4, num_warps=warps)
            torch.testing.assert_close(totals, (x * weights).sum(1))
    case "take":
        take_kernel[(1,)](stock, seen, num_warps=1)
    case "take-in-two-blocks":
        take_kernel[(2,)](stock, seen, num_warps=1)
    case "specialisations":
        for block in (128, 256):
            mark_kernel[(2,)](torch.empty(block, device="cuda"), block)
            with contextlib.suppress(RuntimeError):
                shift_kernel[(1,)](torch.rand(block + 1, device="cuda"), block)
