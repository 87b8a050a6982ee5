"""The tensors among an operator's arguments, and the host's views of their memory."""

import functools
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from ..library import add_words
from .traits import WRITTEN, Key, Traits

CPU = torch.device("cpu")
_Tensor = torch.Tensor
_storage_at = torch._C._construct_storage_from_data_pointer
_LOWEST_ADDRESS = 4096


class Operand:
    __slots__ = ("host", "index", "key", "place", "role", "tensor")

    def __init__(self, key: Key, index: int | None, tensor: Any, role: int) -> None:
        self.key = key
        self.index = index  # Within a list of tensors.
        self.tensor = tensor
        self.role = role
        self.place = 0  # Where its words start.
        self.host: Any = None


def operands_of(traits: Traits, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Operand]:
    """Those on the GPU. Raises torch's error for one on another device."""
    found: list[Operand] = []
    stranger = None
    count = len(args)
    for key, role in traits.roles.items():
        value = kwargs.get(key) if isinstance(key, str) else args[key] if key < count else None
        for index, tensor in enumerate(value) if type(value) is list else ((None, value),):
            if not isinstance(tensor, _Tensor):
                continue
            if tensor.is_cuda:
                if found and tensor.get_device() != found[0].tensor.get_device():
                    stranger = tensor
                found.append(Operand(key, index, tensor, role))
            elif (tensor.dim() or role & WRITTEN) and not traits.takes_host_tensors:
                stranger = tensor
    if stranger is not None and found:
        raise RuntimeError(
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{found[0].tensor.device} and {stranger.device}!"
        )
    return found


def refuse_overlap(operands: list[Operand]) -> None:
    """As torch would for an elementwise operator, if the host's views shared their storage."""
    for target in operands:
        for source in operands if target.role & WRITTEN else ():
            one, other = target.tensor, source.tensor
            distance = other.data_ptr() - one.data_ptr()
            is_same = not distance and one.nbytes == other.nbytes
            if is_same or not -other.nbytes < distance < one.nbytes or not other.nbytes:
                continue
            if one.is_contiguous() and other.is_contiguous():
                raise RuntimeError(
                    "unsupported operation: some elements of the input tensor and the written-to "
                    "tensor refer to a single memory location. Please clone() the tensor first."
                )


def with_tensors_for_numbers(traits: Traits, args: Sequence[Any], like: Any) -> list[Any]:
    """torch passes a number where its C++ code has made a tensor of one, but takes few back."""
    return [
        torch.tensor(each, dtype=torch.result_type(like, each), device=CPU)
        if key in traits.roles and isinstance(each, int | float | complex)
        else each
        for key, each in enumerate(args)
    ]


def replaced(
    args: Sequence[Any], kwargs: dict[str, Any], operands: Iterable[Operand], tensors: Iterable[Any]
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments, with these tensors in the operands' places."""
    args, kwargs = list(args), kwargs.copy()
    for operand, tensor in zip(operands, tensors, strict=True):
        key = operand.key
        holder: Any = kwargs if isinstance(key, str) else args
        if operand.index is None:
            holder[key] = tensor
        else:
            holder[key] = holder[key].copy()
            holder[key][operand.index] = tensor
    return args, kwargs


def words_of(tensor: Any, role: int = 0) -> "array[int]":
    words = array("q")
    add_words(words, tensor, role)
    return words


def extent_of(tensor: Any) -> int:
    """The bytes from its first element to the end of its last."""
    if tensor.is_contiguous() or not tensor.numel():
        return int(tensor.nbytes)
    reach = sum((side - 1) * step for side, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((reach + 1) * tensor.itemsize)


def view_at(address: int, like: Any, device: Any = CPU) -> Any:
    """A tensor of that shape and those strides which owns nothing, and cannot grow."""
    storage = _storage_at(address, device, extent_of(like))
    view = torch.empty(0, dtype=like.dtype, device=device)
    return _with_signs(view.set_(storage, 0, like.shape, like.stride()), like)


def input_at(address: int, like: Any) -> Any:
    """The same for the host, and quicker, but only for a tensor that is not resized."""
    size = like.itemsize
    if address % size or not address:
        return view_at(address, like)
    offset = (address - _LOWEST_ADDRESS) // size
    return _with_signs(_all_memory(like.dtype).as_strided(like.shape, like.stride(), offset), like)


def _with_signs(view: Any, like: Any) -> Any:
    if like.is_conj():
        torch._C._set_conj(view, True)
    if like.is_neg():
        torch._C._set_neg(view, True)
    return view


@functools.cache
def _all_memory(dtype: Any) -> Any:
    with torch.inference_mode(False):
        storage = _storage_at(_LOWEST_ADDRESS, CPU, 1 << 60)
        return torch.empty(0, dtype=dtype, device=CPU).set_(storage)
