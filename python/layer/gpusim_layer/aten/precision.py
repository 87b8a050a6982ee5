"""CUDA's operators on 16-bit floats compute in 32 bits, and round once. Not all of the CPU's do."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch

from . import names

_WIDER = {
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
    torch.complex32: torch.complex64,
}
_NARROW = tuple(_WIDER)
_Tensor = torch.Tensor

# These move, compare or draw values, or round once on the CPU too.
_EXACT = names(
    "copy fill zero cat flip roll tril triu where masked_fill masked_scatter masked_select "
    "index _index_put_impl index_select index_copy index_fill index_add index_reduce gather "
    "scatter scatter_add scatter_reduce take put nonzero _chunk_cat split_with_sizes_copy eq ne "
    "lt le gt ge isin isnan clamp clamp_min clamp_max max min amax amin argmax argmin maximum "
    "minimum sort topk kthvalue all any mul div neg abs nextafter nan_to_num frexp searchsorted "
    "bucketize hash_tensor complex uniform random exponential multinomial _foreach_copy "
    "_foreach_zero _to_sparse _assert_async"
)
_FLOAT = None
# Operators that mix widths. Each result has the type of this argument, or is in 32 bits.
_MIXED: dict[str, Sequence[int | None]] = {
    "native_layer_norm": (0, _FLOAT, _FLOAT),
    "native_layer_norm_backward": (1, 5, 6),
    "_batch_norm_with_update": (0, _FLOAT, _FLOAT, _FLOAT),
    "native_batch_norm_backward": (1, 2, 2),
    "batch_norm_backward": (1, 2, 2),
    "_weight_norm_interface": (0, _FLOAT),
    "_weight_norm_interface_backward": (1, 2),
}


def wide(tensor: Any) -> Any:
    """In 32 bits or more."""
    return tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor


def as_on_gpu(
    name: str,
    is_elementwise: bool,
    compute: Callable[..., Any],
    tensors: Collection[int | str],
    written: Collection[int | str],
) -> Callable[..., Any]:
    """`tensors` and `written` are the positions or keywords of such arguments."""
    stem = name.rstrip("_")
    mixed = _MIXED.get(name)
    # The CPU's elementwise operators also round once, but they first round the numbers given.
    rounds_once = is_elementwise and stem != "pow"

    def direct_or_widened(*args: Any, **kwargs: Any) -> Any:
        is_exact = stem in _EXACT and not (stem == "_index_put_impl" and any(args[3:4]))
        if is_exact or (rounds_once and all(map(_needs_no_rounding, (*args, *kwargs.values())))):
            try:
                return compute(*args, **kwargs)
            except NotImplementedError:  # The CPU may lack it for this type.
                pass
        return widened(args, kwargs)

    def widened(args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        given: dict[Any, Any] = dict(enumerate(args), **kwargs)
        half = _half_among([given.get(key) for key in tensors], mixed is not None)
        if half is None or any(
            type(each) is torch.dtype and each is not half for each in given.values()
        ):
            return compute(*args, **kwargs)
        wide = given | {
            key: _cast(given[key], _NARROW, _WIDER[half]) for key in tensors if key in given
        }
        wide = {key: _WIDER[half] if each is half else each for key, each in wide.items()}
        result = compute(*(wide[i] for i in range(len(args))), **{key: wide[key] for key in kwargs})
        for key in written:
            if key in given:
                _narrow_into(given[key], wide[key])
        if mixed is None:
            if half is not torch.bfloat16:
                result = _cast(result, (torch.complex64,), torch.complex32)
            return _cast(result, (torch.float32,), half.to_real())
        types = [
            torch.float32 if key is None else getattr(args[key], "dtype", half) for key in mixed
        ]
        return tuple(
            _cast(each, (torch.float32,), kind) for each, kind in zip(result, types, strict=True)
        )

    return direct_or_widened


def _needs_no_rounding(value: Any) -> bool:
    """Whether it is no single number, or one that both 16-bit types hold."""
    if isinstance(value, _Tensor):
        return bool(value.dim())
    if not isinstance(value, int | float):
        return not isinstance(value, complex)
    fraction, exponent = math.frexp(value)
    return (fraction * 256).is_integer() and abs(exponent) < 14


def _half_among(values: list[Any], mixes: bool) -> Any:
    """The 16-bit type that the operator computes for, if any. Single numbers count last."""
    kinds: set[Any] = set()
    kinds_of_numbers: set[Any] = set()
    for value in values:
        for each in value if type(value) is list else (value,):
            if isinstance(each, _Tensor) and (each.is_floating_point() or each.is_complex()):
                (kinds if each.dim() or each is not value else kinds_of_numbers).add(each.dtype)
    kinds = kinds or kinds_of_numbers
    if mixes or len(kinds) == 1:
        return next((kind for kind in _NARROW if kind in kinds), None)
    return None


def _cast(value: Any, kinds: Sequence[Any], target: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_cast(each, kinds, target) for each in value)
    return value.to(target) if isinstance(value, _Tensor) and value.dtype in kinds else value


def _narrow_into(narrow: Any, wide: Any) -> None:
    if type(narrow) is list:
        for pair in zip(narrow, wide, strict=True):
            _narrow_into(*pair)
    elif narrow is not wide:
        if narrow.shape != wide.shape:
            narrow.resize_(wide.shape)
        narrow.copy_(wide)
