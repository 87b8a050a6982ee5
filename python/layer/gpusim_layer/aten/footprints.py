"""The elements that an operator with indices touches.

Two streams may well work on different rows of one cache, so the whole tensor would be too much.
"""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..library import add_words
from .operands import CPU, Operand

_aten = torch.ops.aten


def _by_lists(tensor: Any, args: Sequence[Any]) -> Any:
    return _aten.index(tensor, args[1])


def _by_slices(tensor: Any, args: Sequence[Any]) -> Any:
    return tensor.index_select(args[1], args[2].reshape(-1) % max(tensor.size(args[1]), 1))


def _by_elements(tensor: Any, args: Sequence[Any]) -> Any:
    return tensor.gather(args[1], args[2].long())


def _by_positions(tensor: Any, args: Sequence[Any]) -> Any:
    return tensor.take(args[1])


# What picks the same elements of its first argument as each operator does.
INDEXED: dict[str, Callable[[Any, Sequence[Any]], Any]] = {
    **dict.fromkeys(["index", "_index_put_impl_"], _by_lists),
    **dict.fromkeys(
        ["index_select", "index_copy_", "index_add_", "index_fill_", "index_reduce_"], _by_slices
    ),
    **dict.fromkeys(["gather", "scatter_", "scatter_add_", "scatter_reduce_"], _by_elements),
    **dict.fromkeys(["take", "put_"], _by_positions),
}


def indexed_words(name: str, operands: list[Operand], host_args: Sequence[Any]) -> "array[int]":
    """The operands' words, with the first one as a list of runs."""
    words = array("q")
    for operand in operands:
        tensor = operand.tensor
        if operand.key != 0 or not tensor.dim():
            add_words(words, tensor, operand.role)
            continue
        offsets = _offsets(tensor, INDEXED[name], host_args)
        starts = torch.ones_like(offsets, dtype=torch.bool)
        starts[1:] = offsets[1:] != offsets[:-1] + 1
        firsts, lasts = offsets[starts], offsets[starts.roll(-1)]
        # Each run is listed as one large element.
        runs = torch.zeros(len(firsts), 5, dtype=torch.int64, device=CPU)
        runs[:, 0] = operand.role
        runs[:, 2] = tensor.data_ptr() + firsts * tensor.itemsize
        runs[:, 3] = (lasts - firsts + 1) * tensor.itemsize
        words.extend(runs.view(-1).tolist())
    return words


def _offsets(tensor: Any, pick: Callable[[Any, Sequence[Any]], Any], args: Sequence[Any]) -> Any:
    """In ascending order. Each dimension's share is picked apart, which needs no large table."""
    total = 0
    for dimension, (side, step) in enumerate(zip(tensor.shape, tensor.stride(), strict=True)):
        steps = [int(each == dimension) for each in range(tensor.dim())]
        shares = torch.arange(side, device=CPU) * step
        total = total + pick(shares.as_strided(tensor.shape, steps), args)
    return torch.unique(total)
