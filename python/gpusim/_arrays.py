"""NumPy arrays and torch tensors as addresses. Neither library is imported before it is needed."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._errors import InputError

_TRACE_DTYPES = {
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bool": "u8",
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
}


class Memory(NamedTuple):
    """What a kernel may reach through an array: all of the allocation that it is a view of."""

    owner: object  # Keeps it alive.
    address: int
    size: int
    writable: bool = True


@dataclass(frozen=True)
class Array:
    address: int  # Of the first element.
    dtype: str  # As a trace spells it, if it can.
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    memory: Memory

    def bits(self) -> Any:
        """The same elements, as a NumPy array of unsigned integers."""
        import numpy

        return numpy.asarray(self)

    @property
    def __array_interface__(self) -> dict[str, object]:
        return {
            "version": 3,
            "data": (self.address, not self.memory.writable),
            "typestr": f"<u{self.item_size}",
            "shape": self.shape,
            "strides": self.strides,
        }


def is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_array(value: object) -> bool:
    return is_instance(value, "numpy", "ndarray") or is_instance(value, "torch", "Tensor")


def as_array(value: object, what: str) -> Array:
    if is_instance(value, "numpy", "ndarray"):
        return _from_numpy(value, what)
    if is_instance(value, "torch", "Tensor"):
        return _from_torch(value, what)
    raise TypeError(f"{what} must be a NumPy array or a torch tensor, not {type(value).__name__}")


def storage_memory(storage: Any) -> Memory:
    return Memory(storage, storage.data_ptr(), storage.nbytes())


def locate(value: Any, what: str) -> tuple[int, Memory]:
    """An array's address and memory. For a tensor, that is quicker than as_array()."""
    if is_instance(value, "torch", "Tensor"):
        return _locate_tensor(value, what)
    array = value if isinstance(value, Array) else as_array(value, what)
    return array.address, array.memory


def _locate_tensor(tensor: Any, what: str) -> tuple[int, Memory]:
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided or tensor.is_nested:
        raise InputError(f"{what} is a sparse or nested tensor, which has no single address")
    if tensor.is_conj() or tensor.is_neg():
        raise InputError(f"{what} is a lazy view; call resolve_conj() or resolve_neg() first")
    storage = tensor.untyped_storage()
    if storage.device.type != "cpu":
        raise InputError(f"{what} is on {storage.device}, but must be on the CPU; call .cpu()")
    memory = storage_memory(storage)
    return memory.address + tensor.storage_offset() * tensor.element_size(), memory


def _from_torch(tensor: Any, what: str) -> Array:
    address, memory = _locate_tensor(tensor, what)
    size = tensor.element_size()
    dtype = str(tensor.dtype).removeprefix("torch.")
    return Array(
        address,
        _TRACE_DTYPES.get(dtype, dtype),
        size,
        tuple(tensor.shape),
        tuple(stride * size for stride in tensor.stride()),
        memory,
    )


def _from_numpy(array: Any, what: str) -> Array:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise InputError(f"{what} has dtype {array.dtype}, which a kernel cannot read")
    whole = parent = array
    while (parent := getattr(parent, "base", None)) is not None:
        if is_instance(parent, "numpy", "ndarray"):
            whole = parent
    start, size = _extent(whole.ctypes.data, whole.shape, whole.strides, whole.itemsize)
    return Array(
        array.ctypes.data,
        _TRACE_DTYPES.get(array.dtype.name, array.dtype.name),
        array.itemsize,
        array.shape,
        array.strides,
        Memory(whole, start, size, array.flags.writeable),
    )


def _extent(
    first: int, shape: Sequence[int], strides: Sequence[int], item_size: int
) -> tuple[int, int]:
    """The lowest address of any element, and the bytes from there to the end of the highest."""
    if 0 in shape:
        return first, 0
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return first + sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches)) + item_size


def aligned_copy(contents: bytes) -> Array:
    """Fresh memory on a 256-byte boundary, as a GPU's allocator gives."""
    import numpy

    room = numpy.empty(len(contents) + 256, numpy.uint8)
    copy = room[-room.ctypes.data % 256 :][: len(contents)]
    copy[:] = numpy.frombuffer(contents, numpy.uint8)
    address = copy.ctypes.data
    return Array(address, "u8", 1, copy.shape, (1,), Memory(room, address, len(contents)))
