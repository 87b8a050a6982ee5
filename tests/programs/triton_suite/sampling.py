"""For --sms 4 --sample 16. The overflow comes last."""

import resource

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def increment(x, y, INDEX: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0).to(INDEX) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at) + 1)


@triton.jit
def number(places, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places + at, at)


@triton.jit
def scatter(places, y, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + tl.load(places + at), at)


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


assert torch.cuda.get_device_properties(0).multi_processor_count == 4
assert triton.runtime.driver.active.utils.get_device_properties(0)["multiprocessor_count"] == 4

places = torch.empty(100 * BLOCK, dtype=torch.int32, device="cuda")
number[(100,)](places, BLOCK)
scatter[(8,)](places.long(), torch.empty_like(places), BLOCK)

before = peak_mb()
x = torch.full((1 << 32,), 7, dtype=torch.int8, device="cuda")
y = torch.zeros_like(x)
increment[(len(x) // BLOCK,)](x, y, tl.int64, BLOCK)
assert (y[0], y[BLOCK], y[-1]) == (8, 0, 8)
assert peak_mb() - before < 300
increment[(len(x) // BLOCK,)](x, y, tl.int32, BLOCK)
