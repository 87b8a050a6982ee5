"""The bytes of a tensor descriptor that the host makes for a Triton kernel."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int32, c_uint32, c_uint64
from typing import Any

from . import library

_MAP_BYTES = 128
# CUtensorMapDataType numbers these three otherwise than tensormap.replace does.
_HOST_TYPES = {8: 10, 9: 8, 10: 9}
_TF32 = 11
_SHORT_DESCRIPTOR_BYTES = 48  # The two groups that a tile of one or two dimensions needs on AMD.


def _innermost_first(kind: Any, values: Sequence[int]) -> Any:
    return (kind * len(values))(*reversed(values))


def tensor_map(base: int, descriptor: Any, lowering: Any) -> bytes:
    dims = list(descriptor.shape)
    if lowering["fp4_padded"]:
        dims[-1] *= 2  # Triton counts bytes, and the map 4-bit elements.
    box, rank = lowering["block_size"], len(descriptor.shape)
    steps = [1] * rank
    encode = library.cuda.cuTensorMapEncodeTiled
    shape = [_innermost_first(c_uint32, box)]
    if lowering.get("is_im2col"):  # After 3.6, as is rounding.
        steps = descriptor.element_strides or steps
        encode = library.cuda.cuTensorMapEncodeIm2col
        corners = (descriptor.pixel_box_lower_corner, descriptor.pixel_box_upper_corner)
        shape = [*(_innermost_first(c_int32, each) for each in corners), box[-1], box[-2]]
    kind = _HOST_TYPES.get(lowering["elem_type"], lowering["elem_type"])
    room = ctypes.create_string_buffer(2 * _MAP_BYTES)
    start = -ctypes.addressof(room) % _MAP_BYTES
    result = encode(
        ctypes.byref(room, start),
        _TF32 if getattr(descriptor, "round_f32_to_tf32", False) else kind,
        rank,
        ctypes.c_void_p(base),
        _innermost_first(c_uint64, dims),
        _innermost_first(
            c_uint64, [lowering["elem_size"] * each for each in descriptor.strides[:-1]]
        ),
        *shape,
        _innermost_first(c_uint32, steps),
        0,
        lowering["swizzle"],
        0,
        descriptor.padding == "nan",
    )
    library.heed(result)
    return room.raw[start : start + _MAP_BYTES]


def for_amd(base: int, descriptor: Any, lowering: Any, waves: int) -> bytes:
    from gpusim import _core  # Only the package offers AMD's targets.

    bits = lowering["elem_bits"]
    tile = _share_of_wave(lowering["block_size"], waves)
    padding = (lowering.get("interval_padding_pairs") or [(0, 0)])[0]
    interval, amount = (elements * bits // 32 for elements in padding)
    encoded = _core.encode_amd_descriptor(
        base, bits // 8, descriptor.shape, descriptor.strides, tile, amount, interval
    )
    return encoded[:_SHORT_DESCRIPTOR_BYTES] if len(tile) <= 2 else encoded


def _share_of_wave(block: Sequence[int], waves: int) -> list[int]:
    """Each wave copies a part of the block, which is split from the outermost dimension on."""
    tile = []
    for side in block:
        parts = min(waves, 1 << side.bit_length() - 1)
        tile.append(-(-side // parts))
        waves //= parts
    return tile
