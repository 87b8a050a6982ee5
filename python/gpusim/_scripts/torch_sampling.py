"""torch's operations in a run with --sample, whose tensors may be larger than the host's memory."""

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .. import _core
from .._arrays import Memory, storage_memory
from .._gaps import forget_with_owner

# The C library maps a larger block by itself, so its pages may be mapped anew.
_LARGEST_EAGER_BYTES = 64 << 20

_aten = torch.ops.aten
# Each element is made in the same way, so the first few megabytes can stand for the rest.
_MAKERS = {_aten.zeros, _aten.ones, _aten.full, _aten.rand, _aten.randn, _aten.randint}
_IMITATORS = {getattr(_aten, f"{maker.__name__}_like") for maker in _MAKERS}
_FILLERS = {_aten.zero_, _aten.fill_, _aten.uniform_, _aten.normal_, _aten.random_}


def run(operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Fills huge tensors lazily, and takes what is computed from a gap for a gap."""
    packet = operation.overloadpacket
    reads = packet not in _IMITATORS | _FILLERS and "empty" not in packet.__name__
    inputs = _memory_in((args, kwargs))
    has_gaps = reads and any(_core.has_gaps(each.address, each.size) for each in inputs)
    result = _filled_lazily(operation, args, kwargs)
    if result is None:
        result = operation(*args, **kwargs)
    for memory in _memory_in(result):
        is_view = not operation._schema.is_mutable and memory in inputs
        if has_gaps and not is_view:
            _core.set_gap(memory.address, memory.size, True)
            forget_with_owner(memory)
        elif packet in _FILLERS and result.nbytes == memory.size:
            _core.set_gap(memory.address, memory.size, False)
    return result


def _memory_in(values: Any) -> list[Memory]:
    tensors = (each for each in tree_leaves(values) if type(each) is torch.Tensor)
    return [storage_memory(each.untyped_storage()) for each in tensors if _is_dense(each)]


def _is_dense(tensor: Any) -> bool:
    return bool(torch._C._has_storage(tensor)) and tensor.untyped_storage().device.type == "cpu"


def _is_huge(tensor: Any) -> bool:
    return bool(tensor.is_contiguous() and tensor.nbytes > _LARGEST_EAGER_BYTES)


def _filled_lazily(operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """None unless the operation fills a huge tensor."""
    packet = operation.overloadpacket
    if "out" in kwargs or kwargs.get("layout") not in (None, torch.strided):
        return None
    if packet in _FILLERS or packet in _IMITATORS:
        whole = args[0]
        if not (_is_dense(whole) and _is_huge(whole)):
            return None
        if packet in _IMITATORS:
            whole = torch.empty(whole.shape, dtype=kwargs.get("dtype") or whole.dtype, device="cpu")
        # Another's memory, such as a mapped file, must keep its pages.
        if not (_is_huge(whole) and whole.untyped_storage().resizable()) or whole.is_shared():
            return None
        start = _start_of(whole)
        start.copy_(operation(start, *args[1:], **kwargs))
    elif packet in _MAKERS:
        at = next(i for i, each in enumerate(args) if isinstance(each, list | tuple))

        def make(count: int) -> Any:
            return operation(*args[:at], [count], *args[at + 1 :], **kwargs)

        whole = torch.empty(args[at], dtype=make(0).dtype, device="cpu")
        if not _is_huge(whole):
            return None
        _start_of(whole).copy_(make(len(_start_of(whole))))
    else:
        return None
    address = whole.untyped_storage().data_ptr() + whole.storage_offset() * whole.element_size()
    _core.repeat_lazily(address, whole.nbytes)
    return whole


def _start_of(tensor: Any) -> Any:
    return tensor.view(-1)[: _core.LONGEST_PATTERN // tensor.element_size()]
