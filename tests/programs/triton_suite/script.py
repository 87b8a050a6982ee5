"""Does what its first argument names, for `python -m gpusim`, and exits with its second."""

import atexit
import contextlib
import multiprocessing
import os
import sys

os.environ["TRITON_DEBUG"] = "1"  # Triton reads this when it is imported.

import torch
import triton
import triton.language as tl


@triton.jit
def talk_kernel(x):
    value = tl.load(x + tl.program_id(0))
    tl.device_assert(value > 0, "must be positive")  # asserts
    tl.device_print("value", value)


@triton.jit
def repeat_kernel(x):
    tl.store(x, 1)


@triton.jit
def exotic_kernel(x):
    width = tl.inline_asm_elementwise("txq.width.b32 $0, [$1];", "=r,l", [x], tl.int32, False, 1)
    tl.store(x, width)


def values():
    return torch.tensor([7, -1], device="cuda", dtype=torch.int32)


# As on a GPU, a process cannot use CUDA if its parent did before the fork.
x = None if sys.argv[1] == "assert-in-child" else values()
with contextlib.suppress(RuntimeError):
    match sys.argv[1]:
        case "print":
            talk_kernel[(1,)](x)
        case "assert":
            talk_kernel[(2,)](x)  # launches
        case "assert-in-child":
            child = multiprocessing.get_context("fork").Process(
                target=lambda: talk_kernel[(2,)](values())
            )
            child.start()
            child.join()
        case "assert-at-exit":
            atexit.register(talk_kernel[(2,)], x)
        case "assert-and-leave":
            with contextlib.suppress(RuntimeError):
                talk_kernel[(2,)](x)
            os._exit(0)
        case "warn":
            for _ in range(3):
                repeat_kernel[(2,)](x)
        case "unsupported":
            exotic_kernel[(1,)](x)
sys.exit(int(sys.argv[2]))
