"""The bytes that a compiled kernel expects for a number, a pointer or an AMD descriptor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import _core
from .._arrays import as_array, is_array
from .._tensor_map import Descriptor

_SHORT_DESCRIPTOR_BYTES = 48  # The two groups that a tile of one or two dimensions needs.


def in_whole_words(pointer: object) -> object:
    """An atomic on fewer than four bytes may be compiled to one on their whole word."""
    if not is_array(pointer):
        return pointer
    array = as_array(pointer, "a tensor")
    memory = array.memory
    beyond = -(memory.address + memory.size) % 4
    return replace(array, memory=memory._replace(size=memory.size + beyond))


def scalar(kind: str, value: Any) -> object:
    """`kind` is a type such as "i32" or "fp16"."""
    if kind[0] in "iu":
        bits = max(8, int(kind[1:]))
        return int(value) % (1 << bits)
    if kind == "fp64":
        return float(value)
    import numpy

    with numpy.errstate(over="ignore"):
        if kind == "fp16":
            return numpy.float16(value)
        single = numpy.float32(value)
    return single.tobytes()[2:] if kind == "bf16" else single  # Triton truncates too.


def share_of_wave(block: Sequence[int], waves: int) -> list[int]:
    """Each wave copies a part of the block, which is split from the outermost dimension on."""
    tile = []
    for side in block:
        parts = min(waves, 1 << side.bit_length() - 1)
        tile.append(-(-side // parts))
        waves //= parts
    return tile


def amd_descriptor(
    base: object,
    bits: int,
    shape: Sequence[int],
    strides: Sequence[int],
    tile: Sequence[int],
    padding: tuple[int, int],
) -> Descriptor:
    """`bits` is an element's size. `padding` is an interval and an amount, both in elements."""
    interval, amount = (elements * bits // 32 for elements in padding)
    array = as_array(base, "the base of a tensor descriptor")
    encoded = _core.encode_amd_descriptor(
        array.address, bits // 8, shape, strides, tile, amount, interval
    )
    return Descriptor(
        encoded[:_SHORT_DESCRIPTOR_BYTES] if len(tile) <= 2 else encoded, array.memory
    )
