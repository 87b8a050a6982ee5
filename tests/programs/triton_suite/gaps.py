"""For --sample 4: which of torch's operations pass a gap on, and which close it."""

import gpusim
import torch
import triton
import triton.language as tl

COUNT = 1024


@triton.jit
def number_from_one(places):
    tl.store(places + tl.program_id(0), tl.program_id(0) + 1)


@triton.jit
def gather(places, x):
    tl.store(x, tl.load(x + tl.load(places + 1) - 1))


def new():
    return torch.empty(COUNT, dtype=torch.int32, device="cuda")


def gap():
    places = new()
    number_from_one[(COUNT,)](places)
    return places


def is_judged(places):
    try:
        gather[(1,)](places, torch.zeros(COUNT, device="cuda"))
    except gpusim.KernelError:
        return True
    return False


assert not is_judged(new().copy_(gap()))
assert not is_judged(torch.nn.Parameter(gap(), requires_grad=False) + 0)
assert not is_judged(torch.add(gap(), 0, out=new()))

beyond = torch.full((COUNT,), COUNT + 1, dtype=torch.int32)
assert is_judged(gap().copy_(beyond))
assert is_judged(gap()[:8].fill_(COUNT + 1))
assert is_judged(torch.add(beyond.cuda(), 0, out=gap()))
assert is_judged(gap().new_full((COUNT,), COUNT + 1))

image = torch.empty(32, 32, 256, 128, device="cuda")
assert torch.zeros_like(image, memory_format=torch.channels_last).stride(1) == 1
print("done")
