"""What torch's operators cost under `python -m gpusim`, beside the same ones on the CPU."""

import time
import timeit

start = time.perf_counter()
import torch  # noqa: E402

print(f"import torch: {time.perf_counter() - start:.2f} s")

CASES = ["x + x", "x.add_(1)", "halves + halves", "x.sum()", "torch.randn_like(x)", "x[rows]"]


def microseconds(case, size, device):
    x = torch.ones(size, device=device)
    names = {"torch": torch, "x": x, "halves": x.half(), "rows": torch.arange(8, device=device)}
    count = max(1, 100_000 // size)
    return min(timeit.repeat(case, number=count, globals=names)) / count * 1e6


for size in (64, 1 << 24):
    for case in CASES:
        gpu, cpu = (microseconds(case, size, device) for device in ("cuda", "cpu"))
        print(f"{case:20} {size:9} elements {gpu:9.1f} us {gpu / cpu:6.1f} x the CPU's")
