"""The descriptors of NVIDIA's tensor copies."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._arrays import Array, Memory, as_array
from ._errors import InputError
from ._options import integer, integers

_KNOWN_TO_THE_DRIVER = ("i32", "i64", "f16", "bf16", "f32", "f64")
_PACKED_BITS = {"b4x16": 4, "b4x16_p64": 4, "b6x16_p32": 6}


class Descriptor:
    """Bytes that lead a kernel to an array. A parameter of 8 bytes gets the address of a copy."""

    def __init__(self, encoded: bytes, memory: Memory) -> None:
        self._encoded = encoded
        self._memory = memory

    def __bytes__(self) -> bytes:
        return self._encoded


class TensorMap(Descriptor):
    """A CUtensorMap of an array, to pass to a kernel. Raises InputError if the driver would.

    The keywords are those of a trace's tensor map, so lists have the innermost dimension first
    and `strides` are in bytes. `dtype`, `dims` and `strides` default to the array's. With a
    packed `dtype`, the default `dims` count the elements that the array's rows hold.
    """

    def __init__(
        self,
        array: object,
        box: Sequence[int] = (),
        *,
        dtype: str | None = None,
        dims: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        element_strides: Sequence[int] = (),
        interleave: str = "none",
        swizzle: str = "none",
        oob_fill: str = "zero",
        im2col: Mapping[str, Any] | None = None,
    ) -> None:
        tensor = as_array(array, "the array of a tensor map")
        if im2col is not None and box:
            raise InputError("a tensor map takes either box or im2col")
        encoded = _core.encode_tensor_map(
            tensor.address,
            dtype or _element_type(tensor),
            integers("dims", _dims(tensor, dtype) if dims is None else dims, 64),
            integers("strides", _outer_strides(tensor) if strides is None else strides, 64),
            integers("box", box, 32),
            None if im2col is None else _im2col(**im2col),
            integers("element_strides", element_strides, 32),
            interleave,
            swizzle,
            oob_fill,
        )
        super().__init__(encoded, tensor.memory)


def _element_type(array: Array) -> str:
    return array.dtype if array.dtype in _KNOWN_TO_THE_DRIVER else f"u{8 * array.item_size}"


def _dims(array: Array, dtype: str | None) -> Sequence[int]:
    dims = list(array.shape[::-1])
    if dims and (bits := _PACKED_BITS.get(str(dtype).lower())):
        dims[0] = dims[0] * array.item_size * 8 // bits
    return dims


def _outer_strides(array: Array) -> Sequence[int]:
    if array.shape and array.shape[-1] > 1 and array.strides[-1] != array.item_size:
        raise InputError("a tensor map needs an array whose last dimension is contiguous")
    return array.strides[-2::-1]


def _im2col(
    lower: Sequence[int], upper: Sequence[int], channels: int, pixels: int = 0, wide: str = "no"
) -> tuple[list[int], list[int], int, int, str]:
    return (
        integers("im2col.lower", lower, 31, -(1 << 31)),
        integers("im2col.upper", upper, 31, -(1 << 31)),
        integer("im2col.channels", channels, 32),
        integer("im2col.pixels", pixels, 32),
        wide,
    )
