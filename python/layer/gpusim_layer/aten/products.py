"""Matrix products with a wider result, with scales, or in groups."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .. import library
from .precision import wide

_SCALE_BLOCK = 128  # Hopper's, along each side that a scale does not cover alone.


def _with_type(operator: Any) -> Callable[..., Any]:
    def compute(*args: Any, **factors: Any) -> Any:
        *operands, result_type = args
        return operator(*map(wide, operands), **factors).to(result_type)

    return compute


def _dequantized(matrix: Any, scale: Any) -> Any:
    """A scale is for the whole matrix, for a row or a column, or for a block."""
    if matrix.dtype is torch.float4_e2m1fn_x2 or scale.dtype is not torch.float32:
        library.refuse("aten::_scaled_mm with Blackwell's formats")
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
    result = _dequantized(a, scale_a) @ _dequantized(b, scale_b)
    if bias is not None:
        result += bias
    result_type = result_type or a.dtype
    if result_type.itemsize == 1:  # It saturates.
        most = torch.finfo(result_type).max
        result = (result if scale_result is None else result * scale_result).clamp(-most, most)
    return result.to(result_type)


def _scaled_by_recipe(
    a: Any,
    b: Any,
    scales_a: Sequence[Any],
    recipes_a: object,
    swizzles_a: object,
    scales_b: Sequence[Any],
    recipes_b: object,
    swizzles_b: object,
    bias: Any,
    result_type: Any,
    *hints: object,
) -> Any:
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
