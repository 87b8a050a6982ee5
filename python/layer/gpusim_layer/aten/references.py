"""Host versions of operators that torch has only for CUDA, or that do more there.

Each takes the arguments of its operator, with no `out`. One that draws numbers gets a `generator`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import attention, cells, products
from .precision import wide

_aten = torch.ops.aten


def find(name: str, variant: str, outs: Sequence[str]) -> Callable[..., Any] | None:
    has_type = variant.startswith("dtype")
    function = (products.WITH_TYPE if has_type else _REFERENCES).get(name)
    if function is None or not outs:
        return function

    def into_outs(*args: Any, **kwargs: Any) -> Any:
        targets = [kwargs.pop(each) for each in outs]
        results = function(*args, **kwargs)
        for target, result in zip(targets, results if len(outs) > 1 else [results], strict=True):
            target.resize_(result.shape).copy_(result)
        return results

    return into_outs


def _softmax(operator: Any) -> Callable[..., Any]:
    def compute(x: Any, dim: int, half_to_float: bool) -> Any:
        result = operator(wide(x), dim, False)
        return result if half_to_float else result.to(x.dtype)

    return compute


def _softmax_backward(operator: Any) -> Callable[..., Any]:
    def compute(gradient: Any, output: Any, dim: int, input_type: Any) -> Any:
        gradient = wide(gradient)
        return operator(gradient, wide(output), dim, gradient.dtype).to(input_type)

    return compute


def _histc(x: Any, *rest: Any) -> Any:
    return torch.histc(x if x.dtype is torch.float32 else x.double(), *rest).to(x.dtype)


def _trace(x: Any) -> Any:
    if x.dim() != 2:
        raise RuntimeError("expected a matrix")
    return x.diagonal().sum()


def _dropout(x: Any, p: float, train: bool | None = None, generator: Any = None) -> Any:
    if train is False or not p:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    return _fused_dropout(x, 1 - p, generator)


def _fused_dropout(x: Any, kept: float, generator: Any = None) -> Any:
    mask = torch.empty_like(x, dtype=torch.bool).bernoulli_(kept, generator=generator)
    return _masked_scale(x, mask, 1 / kept if kept else 0), mask


def _masked_scale(x: Any, mask: Any, scale: float) -> Any:
    return (wide(x) * mask * scale).to(x.dtype)


def _rms_norm(x: Any, shape: Sequence[int], weight: Any, eps: float | None) -> Any:
    values = wide(x).contiguous()
    mean = values.square().mean(tuple(range(-len(shape), 0)), keepdim=True)
    scale = (mean + (torch.finfo(values.dtype).eps if eps is None else eps)).rsqrt()
    return (values * scale * (1 if weight is None else weight)).to(x.dtype), scale


def _rms_norm_backward(
    gradient: Any, x: Any, shape: Sequence[int], scale: Any, weight: Any, wanted: Sequence[bool]
) -> Any:
    normal = wide(x).contiguous() * scale
    scaled = wide(gradient).contiguous() * (1 if weight is None else weight)
    mean = (scaled * normal).mean(tuple(range(-len(shape), 0)), keepdim=True)
    of_x = ((scaled - normal * mean) * scale).to(x.dtype) if wanted[0] else None
    if weight is None or not wanted[1]:
        return of_x, None
    return of_x, (gradient * normal).reshape(-1, *shape).sum(0).to(weight.dtype)


def _convolution(x: Any, weight: Any, bias: Any, *settings: Any) -> Any:
    """Without cuDNN, CUDA's result is contiguous."""
    result = _aten._convolution(
        wide(x), wide(weight), bias if bias is None else wide(bias), *settings
    )
    return result.to(x.dtype).contiguous()


def _convolution_backward(gradient: Any, x: Any, weight: Any, *settings: Any) -> Any:
    results = _aten.convolution_backward(wide(gradient), wide(x), wide(weight), *settings)
    return tuple(each if each is None else each.to(x.dtype).contiguous() for each in results)


def _batch_norm(x: Any, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any) -> Any:
    """Outside training, CUDA's also returns the running statistics."""
    trains, _, eps = rest
    given: list[Any] = [
        each if each is None else wide(each) for each in (x, weight, bias, mean, variance)
    ]
    result, *statistics = _aten.native_batch_norm(*given, *rest)
    if not trains:
        statistics = [given[3].clone(), (given[4] + eps).rsqrt()]
    elif mean is not None:
        mean.copy_(given[3])
        variance.copy_(given[4])
    return result.to(x.dtype), *statistics


def _legit_batch_norm(x: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    """One variant has no running statistics."""
    return _batch_norm(x, weight, bias, *[None] * (5 - len(rest)), *rest)


DROPOUT_POSITIONS = {
    "native_dropout": 1,
    "_scaled_dot_product_flash_attention": 3,
    "_scaled_dot_product_efficient_attention": 5,
}
_REFERENCES: dict[str, Callable[..., Any]] = {
    "_softmax": _softmax(_aten._softmax),
    "_log_softmax": _softmax(_aten._log_softmax),
    "_softmax_backward_data": _softmax_backward(_aten._softmax_backward_data),
    "_log_softmax_backward_data": _softmax_backward(_aten._log_softmax_backward_data),
    "histc": _histc,
    "trace": _trace,
    "native_batch_norm": _batch_norm,
    "_native_batch_norm_legit": _legit_batch_norm,
    "native_dropout": _dropout,
    "_fused_dropout": _fused_dropout,
    "_masked_scale": _masked_scale,
    "_fused_rms_norm": _rms_norm,
    "_fused_rms_norm_backward": _rms_norm_backward,
    "_convolution": _convolution,
    "convolution_backward": _convolution_backward,
    **attention.REFERENCES,
    **cells.REFERENCES,
    **products.REFERENCES,
}
