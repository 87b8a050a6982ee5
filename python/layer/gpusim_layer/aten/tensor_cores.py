"""Products of 16-bit floats, summed as cuBLAS mostly has the tensor cores do.

Those truncate. So on a GPU a kernel's product often equals torch's in every bit, and tests rely on
that with tolerances that a more exact sum would miss.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from .. import library

_DIMENSIONS = {"mm": 2, "addmm": 2, "bmm": 3, "baddbmm": 3}
_MOST_TERMS = 1 << 35  # Several seconds' work. The host's own products are five times as fast.
_TERMS_FOR_THREADS = 1 << 24
_ROWS_IN_JOB = 128


def summing_as_gpu(name: str, compute: Callable[..., Any]) -> Callable[..., Any]:
    """`compute` keeps whatever cuBLAS has other kernels for, and all that torch refuses."""
    if name not in _DIMENSIONS or library.is_amd():
        return compute

    def product(*args: Any, **kwargs: Any) -> Any:
        result_type = args[-1] if isinstance(args[-1], torch.dtype) else None
        *addends, a, b = args[:-1] if result_type else args
        result_type = result_type or a.dtype
        out = kwargs.get("out")
        others = addends if out is None else [*addends, out]
        if not _takes_tensor_cores(a, b, _DIMENSIONS[name]) or any(
            each.dtype is not result_type or each.dim() > a.dim() for each in others
        ):
            return compute(*args, **kwargs)
        sums = _sums(a, b).mul_(kwargs.get("alpha", 1))
        if addends and (beta := kwargs.get("beta", 1)) != 0:
            sums.add_(addends[0].expand_as(sums), alpha=beta)
        return sums.to(result_type) if out is None else out.resize_(sums.shape).copy_(sums)

    return product


def _takes_tensor_cores(a: Any, b: Any, dimensions: int) -> bool:
    return bool(
        a.dtype is b.dtype
        and a.dtype in (torch.float16, torch.bfloat16)
        and a.dim() == b.dim() == dimensions
        and (*a.shape[:-2], a.shape[-1]) == b.shape[:-1]
        and min(a.shape[-2], b.shape[-1]) > 1
        and 0 < a.numel() * b.shape[-1] <= _MOST_TERMS
    )


def _sums(a: Any, b: Any) -> Any:
    m, (k, n) = a.shape[-2], b.shape[-2:]
    rows, columns = a.contiguous(), b.mT.contiguous()
    sums = a.new_empty((*a.shape[:-1], n), dtype=torch.float32)
    starts = rows.data_ptr(), columns.data_ptr(), sums.data_ptr()
    is_bfloat = a.dtype is torch.bfloat16

    def multiply(job: tuple[int, int]) -> None:
        batch, top = job
        row = batch * m + top
        library.multiply(
            is_bfloat,
            starts[0] + 2 * row * k,
            starts[1] + 2 * batch * n * k,
            starts[2] + 4 * row * n,
            min(_ROWS_IN_JOB, m - top),
            n,
            k,
        )

    batches = range(a.numel() // (m * k))
    jobs = [(batch, top) for batch in batches for top in range(0, m, _ROWS_IN_JOB)]
    if a.numel() * n < _TERMS_FOR_THREADS:
        list(map(multiply, jobs))
    else:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(multiply, jobs))
    return sums
