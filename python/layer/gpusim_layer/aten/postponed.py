"""Operators that are computed after their call has returned, as at each replay of a graph."""

import itertools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .. import library
from .operands import Operand, replaced, view_at
from .traits import Traits

_calls: dict[int, Callable[[], object]] = {}
_numbers = itertools.count()


def plan_results(
    traits: Traits,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    operands: list[Operand],
    device: Any,
    compute: Callable[[list[Any]], list[Any]],
) -> list[Any]:
    """Unwritten tensors of the right shapes, with None for a result that is an argument."""
    shapes = [_like(each.tensor, "meta") for each in operands]
    args, kwargs = replaced(args, kwargs, operands, shapes)
    kwargs.pop("generator", None)
    if traits.takes_device:
        kwargs["device"] = "meta"
    try:
        planned = traits.listed(traits.operator(*args, **kwargs))
    except NotImplementedError:  # torch cannot tell the shapes, so a rehearsal must.
        shapes = [_like(each.tensor, "cpu").zero_() for each in operands]
        planned = compute(shapes)
    for operand, shape in zip(operands, shapes, strict=True):
        if shape.shape != operand.tensor.shape:
            operand.tensor.resize_(shape.shape)
    return [
        _each_tensor(each, lambda shape: _like(shape, device)) if key is None else None
        for each, key in zip(planned, traits.returned, strict=True)
    ]


def unowned(value: Any) -> Any:
    """A kernel keeps no tensor alive, and takes a number from the host as it is at the launch."""

    def change(tensor: Any) -> Any:
        return (
            view_at(tensor.data_ptr(), tensor, tensor.device) if tensor.is_cuda else tensor.clone()
        )

    return _each_tensor(value, change)


def queue(place: tuple[int, int, int], call: Callable[[], object]) -> None:
    number = next(_numbers)
    _calls[number] = call
    library.heed(library.postpone(*place, _entry_point, number))


def _run(number: int) -> None:
    """libcuda calls it, and can take no exception."""
    native = torch._C
    try:
        with (
            library.unheeded(),
            native.DisableTorchFunction(),
            native._DisableTorchDispatch(),
            native._DisableAutocast(),
        ):
            _calls[number]()
    except Exception as error:
        if not library.has_news():
            cause = "".join(traceback.format_exception_only(error)).strip()
            library.note_stop(f"an operator of torch failed after its call had returned: {cause}")


_entry_point = library.LATE_CALL(_run)


def _like(tensor: Any, device: Any) -> Any:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device)


def _each_tensor(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is list:
        return [_each_tensor(each, change) for each in value]
    return change(value) if isinstance(value, torch.Tensor) else value
