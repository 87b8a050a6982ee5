"""Matrix products with a wider result, with scales, or in groups."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .. import library
from .precision import wide

_SCALE_BLOCK = 128  # Hopper's, along each side that a scale does not cover alone.
# Blackwell's: by the type of a scale, how many elements along K share it.
_RUNS = {torch.float8_e8m0fnu: 32, torch.float8_e4m3fn: 16}
_E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
_TILED = 1  # SwizzleType.SWIZZLE_32_4_4


def _with_type(operator: Any) -> Callable[..., Any]:
    def compute(*args: Any, **factors: Any) -> Any:
        *operands, result_type = args
        return operator(*map(wide, operands), **factors).to(result_type)

    return compute


def _unpacked(rows: Any) -> Any:
    """Two floats of 4 bits share a byte, the first in its low half."""
    if rows.dtype is not torch.float4_e2m1fn_x2:
        return rows.float()
    values = torch.tensor([*_E2M1, *(-each for each in _E2M1)], device=rows.device)
    pairs = rows.view(torch.uint8).long()
    return values[torch.stack((pairs & 15, pairs >> 4), -1).flatten(-2)]


def _scaled_in_runs(rows: Any, scale: Any) -> Any:
    """The scales lie in tiles of 128 rows by 4 runs, in which rows 32 apart are neighbours."""
    values, run = _unpacked(rows), _RUNS[scale.dtype]
    count, depth = values.shape
    down, across = -(-count // 128), -(-depth // (4 * run))
    if scale.numel() != down * across * 512 or not scale.is_contiguous():
        raise RuntimeError(
            f"Invalid scaling configuration: {count} rows of {depth} elements need "
            f"{down * across * 512} contiguous scales of {scale.dtype}, but got {scale.numel()}"
        )
    plain = scale.float().view(down, across, 32, 4, 4).transpose(1, 3).reshape(down * 128, -1)
    return values * plain.repeat_interleave(run, 1)[:count, :depth]


def _product(a: Any, b: Any, scale_a: Any, scale_b: Any) -> Any:
    if scale_a.dtype not in _RUNS or scale_b.dtype not in _RUNS:
        return _dequantized(a, scale_a) @ _dequantized(b, scale_b)
    return _scaled_in_runs(a, scale_a) @ _scaled_in_runs(b.T, scale_b).T


def _finished(result: Any, bias: Any, scale_result: Any, result_type: Any) -> Any:
    if bias is not None:
        result += bias
    if result_type is torch.float4_e2m1fn_x2:
        library.refuse("aten::_scaled_mm with a result of 4 bits")
    if result_type.itemsize == 1:  # It saturates.
        most = torch.finfo(result_type).max
        result = (result if scale_result is None else result * scale_result).clamp(-most, most)
    return result.to(result_type)


def _dequantized(matrix: Any, scale: Any) -> Any:
    """A scale is for the whole matrix, for a row or a column, or for a block."""
    if matrix.dtype is torch.float4_e2m1fn_x2 or scale.dtype is not torch.float32:
        library.refuse(f"aten::_scaled_mm of {matrix.dtype} with scales of {scale.dtype}")
    if scale.numel() == 1:
        return matrix.float() * scale.reshape(())
    for dim, side in enumerate(matrix.shape):
        if scale.shape[dim] not in (1, side):
            scale = scale.repeat_interleave(_SCALE_BLOCK, dim).narrow(dim, 0, side)
    return matrix.float() * scale


def _scaled(
    a: Any,
    b: Any,
    scale_a: Any,
    scale_b: Any,
    bias: Any = None,
    scale_result: Any = None,
    result_type: Any = None,
    fast: bool = False,
) -> Any:
    return _finished(_product(a, b, scale_a, scale_b), bias, scale_result, result_type or a.dtype)


def _scaled_by_recipe(
    a: Any,
    b: Any,
    scales_a: Sequence[Any],
    recipes_a: object,
    swizzles_a: Sequence[int],
    scales_b: Sequence[Any],
    recipes_b: object,
    swizzles_b: Sequence[int],
    bias: Any,
    result_type: Any,
    *hints: object,
) -> Any:
    if scales_a[0].dtype in _RUNS:
        if [*swizzles_a[:1], *swizzles_b[:1]] != [_TILED, _TILED]:
            library.refuse("aten::_scaled_mm_v2 with Blackwell's scales in plain rows")
        result = _product(a, b, scales_a[0], scales_b[0])
        for of_tensor in (*scales_a[1:], *scales_b[1:]):  # NVFP4's second level.
            result *= of_tensor.reshape(())
        return _finished(result, bias, None, result_type or a.dtype)
    if (
        max(
            scales_b[0].dim() and min(scales_b[0].shape),
            scales_a[0].dim() and scales_a[0].shape[-1],
        )
        > 1
    ):
        library.refuse("aten::_scaled_mm_v2 with a scale for each block")
    return _scaled(a, b, scales_a[0], scales_b[0], bias, None, result_type)


def _scaled_in_groups(
    a: Any,
    b: Any,
    scale_a: Any,
    scale_b: Any,
    ends: Any = None,
    bias: Any = None,
    scale_result: Any = None,
    result_type: Any = None,
    fast: bool = False,
) -> Any:
    """Each row of `a` and each column of `b` has a scale, and with two matrices each group too."""
    if scale_a.dtype is not torch.float32:
        library.refuse("aten::_scaled_grouped_mm with Blackwell's formats")
    if a.dim() == b.dim() == 2:
        scales = scale_a.view(len(ends), -1, 1) * scale_b.view(len(ends), 1, -1)
        result = torch._grouped_mm(a.float(), b.float(), ends) * scales
    else:
        result = torch._grouped_mm(
            a.float() * scale_a.unsqueeze(-1), b.float() * scale_b.unsqueeze(-2), ends
        )
    return result.to(result_type or torch.bfloat16)


WITH_TYPE = {name: _with_type(getattr(torch, name)) for name in ("mm", "bmm", "addmm", "baddbmm")}
REFERENCES: dict[str, Callable[..., Any]] = {
    "_scaled_mm": _scaled,
    "_scaled_mm_v2": _scaled_by_recipe,
    "_scaled_grouped_mm": _scaled_in_groups,
}
