"""From Python values to a kernel's parameter bytes, and the memory that those lead to."""

import ctypes
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._arrays import Array, Memory, aligned_copy, is_array, is_instance, locate
from ._errors import InputError
from ._options import integer
from ._tensor_map import Descriptor

_POINTER_BYTES = 8
_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_CTYPES = (ctypes.Structure, ctypes.Union, ctypes.Array, ctypes._SimpleCData)


def loans_of(named: Iterable[tuple[str, Memory]]) -> list[tuple[str, int, int, bool]]:
    """Reports call memory by the first of its names."""
    return [(name, each.address, each.size, each.writable) for name, each in named]


class Arguments:
    """Collects the memory that it is asked to take addresses in, and keeps that alive."""

    def __init__(self) -> None:
        self.memory: list[tuple[str, Memory]] = []

    def pack(
        self,
        kernel: str,
        parameters: Sequence[tuple[str, int, int, str]],
        named_values: Sequence[tuple[str, object]],
    ) -> bytes:
        if len(named_values) != len(parameters):
            raise InputError(
                f"kernel '{kernel}' takes {len(parameters)} argument{'s'[: len(parameters) != 1]}, "
                f"but the launch gives {len(named_values)}"
            )
        space = bytearray(max((offset + size for _, offset, size, _ in parameters), default=0))
        for declared, (name, given) in zip(parameters, named_values, strict=True):
            parameter, offset, size, kind = declared
            try:
                value = _of_kind(given, kind, size)
            except (ValueError, OverflowError):
                raise InputError(
                    f"{name} is {given!r}, which the {kind} parameter '{parameter}' "
                    f"of {size} bytes cannot hold exactly"
                ) from None
            packed = self._argument(name, value, size)
            if packed is None or len(packed) != size:
                has = f"is {value!r}" if packed is None else f"has {len(packed)} bytes"
                raise InputError(
                    f"{name} {has}, which does not fit parameter '{parameter}' of {size} bytes"
                )
            space[offset : offset + size] = packed
        return bytes(space)

    def _argument(self, name: str, value: object, size: int) -> bytes | None:
        """Python's numbers and structs take the parameter's size. None if a number cannot."""
        if value is None or is_array(value):
            return self._sized(name, value)
        if isinstance(value, Mapping):
            return self._struct(name, value, size)
        if isinstance(value, Descriptor) and size == _POINTER_BYTES:
            return self._sized(f"the map in {name}", aligned_copy(self._sized(name, value)))
        if isinstance(value, int | float) and not is_instance(value, "numpy", "generic"):
            return _number(value, size)
        return self._sized(name, value)

    def _struct(self, name: str, fields: Mapping[Any, object], size: int) -> bytes:
        packed = bytearray(size)
        end = 0
        for at in sorted(integer(f"an offset in {name}", at, 32) for at in fields):
            field = self._sized(f"field {at} of {name}", fields[at])
            if at < end:
                raise InputError(f"field {at} of {name} overlaps the one before it")
            end = at + len(field)
            if end > size:
                raise InputError(f"field {at} of {name} ends beyond the struct's {size} bytes")
            packed[at:end] = field
        return bytes(packed)

    def _sized(self, name: str, value: Any) -> bytes:
        """A value that has a size of its own."""
        if value is None:
            return bytes(_POINTER_BYTES)
        if isinstance(value, Array) or is_array(value):
            address, memory = locate(value, name)
            self.memory.append((name, memory))
            return address.to_bytes(_POINTER_BYTES, "little")
        if isinstance(value, Descriptor):
            self.memory.append((name, value._memory))
            return bytes(value)
        if is_instance(value, "numpy", "generic"):
            return bytes(value.tobytes())
        if isinstance(value, (bytes, bytearray, *_CTYPES)):
            return bytes(value)
        if isinstance(value, int | float):
            raise TypeError(f"{name} needs a size: give a NumPy scalar such as numpy.int32(7)")
        raise TypeError(
            f"{name} is a {type(value).__name__}, but must be an array, a tensor, a number, "
            "a TensorMap, a dict of fields, bytes or None"
        )


def _of_kind(value: Any, kind: str, size: int) -> object:
    """Converts a number of the other kind. Raises ValueError or OverflowError if inexact."""
    if kind == "bits" or value is None:
        return value
    number = value
    if is_instance(value, "numpy", "generic"):
        number = value.item()
    elif isinstance(value, ctypes._SimpleCData):
        number = value.value
    converted: float
    if kind == "float" and isinstance(number, int):
        form = _FLOAT_FORMATS[size]
        (converted,) = struct.unpack(form, struct.pack(form, float(number)))
    elif kind == "integer" and isinstance(number, float):
        converted = int(number)
    else:
        return value
    if converted != number:
        raise ValueError
    return converted


def _number(value: float, size: int) -> bytes | None:
    try:
        if isinstance(value, int):
            return value.to_bytes(size, "little", signed=value < 0)
        return struct.pack(_FLOAT_FORMATS[size], value)
    except (OverflowError, KeyError):
        return None
