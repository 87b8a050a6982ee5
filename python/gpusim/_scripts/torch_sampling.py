"""torch's operations in a run with --sample, whose tensors may be larger than the host's memory."""

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .. import _core
from .._arrays import Memory, storage_memory
from .._gaps import forget_with_owner

# The C library maps a larger block by itself, so its pages may be mapped anew.
_LARGEST_EAGER_BYTES = 64 << 20

_ROWS = (None, torch.preserve_format, torch.contiguous_format)
_aten = torch.ops.aten
# Each element is made in the same way, so the first few megabytes can stand for the rest.
_MAKERS = {_aten.zeros, _aten.ones, _aten.full, _aten.rand, _aten.randn, _aten.randint}
_IMITATORS = {getattr(_aten, f"{maker.__name__}_like") for maker in _MAKERS}
_FILLERS = {_aten.zero_, _aten.fill_, _aten.uniform_, _aten.normal_, _aten.random_}


def run(operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Fills huge tensors lazily, and passes gaps on."""
    return passing_gaps(operation, args, kwargs, _filled_lazily(operation, args, kwargs))


def passing_gaps(operation: Any, args: Any, kwargs: dict[str, Any], result: Any = None) -> Any:
    """What is computed from a gap is one, and what is overwritten from elsewhere is none. The
    operation runs unless its `result` is given."""
    packet = operation.overloadpacket
    name = packet.__name__
    outs = {each.name for each in operation._schema.arguments if each.is_out}
    replaces_first = packet in _FILLERS or packet is _aten.copy_
    ignores_first = replaces_first or name.startswith("new_") or name.endswith("_like")
    read = (args[int(ignores_first) :], {key: kwargs[key] for key in kwargs.keys() - outs})
    inputs = [_storage_of(each) for each in _dense_in(read)]
    has_gaps = any(_core.has_gaps(each.address, each.size) for each in inputs)
    if result is None:
        result = operation(*args, **kwargs)
    for tensor in _dense_in(result):
        storage = _storage_of(tensor)
        if storage in inputs and not operation._schema.is_mutable:
            continue  # A view.
        address, size = storage.address, storage.size
        if tensor.is_contiguous():
            address, size = _address_of(tensor), tensor.nbytes
        if has_gaps:
            _core.set_gap(address, size, True)
            forget_with_owner(storage)
        elif (replaces_first or outs) and size == tensor.nbytes:
            _core.set_gap(address, size, False)
    return result


def _dense_in(values: Any) -> list[Any]:
    kinds = (torch.Tensor, torch.nn.Parameter)
    return [each for each in tree_leaves(values) if type(each) in kinds and _is_dense(each)]


def _storage_of(tensor: Any) -> Memory:
    return storage_memory(tensor.untyped_storage())


def _address_of(tensor: Any) -> int:
    return int(
        tensor.untyped_storage().data_ptr() + tensor.storage_offset() * tensor.element_size()
    )


def _is_dense(tensor: Any) -> bool:
    return bool(torch._C._has_storage(tensor)) and tensor.untyped_storage().device.type == "cpu"


def _is_huge(tensor: Any) -> bool:
    return bool(tensor.is_contiguous() and tensor.nbytes > _LARGEST_EAGER_BYTES)


def _filled_lazily(operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """None unless the operation fills a huge tensor."""
    packet = operation.overloadpacket
    is_plain = (
        kwargs.get("layout") in (None, torch.strided) and kwargs.get("memory_format") in _ROWS
    )
    if "out" in kwargs or not is_plain:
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
    _core.repeat_lazily(_address_of(whole), whole.nbytes)
    return whole


def _start_of(tensor: Any) -> Any:
    return tensor.view(-1)[: _core.LONGEST_PATTERN // tensor.element_size()]
