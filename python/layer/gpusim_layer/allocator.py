"""torch's GPU memory, which comes from libcuda with each tensor's own bounds."""

import ctypes
from array import array
from typing import Any

import torch

from . import library

_HOOKS = {
    "set_record_stream_fn": "record_stream",
    "set_begin_allocate_to_pool": "open_pool",
    "set_end_allocate_to_pool_fn": "close_pool",
    "set_release_pool": "release_pool",
}
# Ended loans are looked for after about this many bytes of new ones. A small one counts for more.
_BYTES_BETWEEN_LOOKS = 1 << 20
_BYTES_PER_LOAN = 1 << 14

_allocate = torch._C._dynamo.guards._empty_strided_cuda
_exchange_device = torch._C._cuda_exchangeDevice
_loans: dict[int, Any] = {}  # The host's storages that tensors on the GPU live in, by address.
_bytes_since_look = 0


def install() -> None:
    native = torch._C
    allocator = native._cuda_customAllocator(*map(library.address_of, ("allocate", "free")))
    for setter, name in _HOOKS.items():
        getattr(allocator, setter)(library.address_of(name))
    native._cuda_changeCurrentAllocator(allocator)

    # torch keeps no figures for an allocator that is not its own.
    native._cuda_memoryStats = native._accelerator_getDeviceStats = _statistics
    native._cuda_resetPeakMemoryStats = native._accelerator_resetPeakStats = _reset_peak
    native._cuda_resetAccumulatedMemoryStats = lambda gpu: None
    native._accelerator_resetAccumulatedStats = lambda gpu: None


def _usage(gpu: int, resets_peak: bool) -> dict[str, int]:
    figures = (ctypes.c_uint64 * 2)()
    library.tensor_usage(gpu, resets_peak, figures)
    return {"current": figures[0], "peak": figures[1]}


def _statistics(gpu: int) -> dict[str, Any]:
    """With zeros for the figures that only blocks and pools would have."""
    zeros = dict.fromkeys(["current", "peak", "allocated", "freed"], 0)
    used = zeros | _usage(gpu, False)
    pools = {"all": zeros, "large_pool": zeros, "small_pool": zeros}
    sizes = ("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes")
    counts = ("allocation", "segment", "active", "inactive_split", "inactive_split_bytes")
    return {
        **dict.fromkeys(sizes, pools | {"all": used}),
        **dict.fromkeys(counts, pools),
        **dict.fromkeys(["oversize_allocations", "oversize_segments"], zeros),
        **dict.fromkeys(["num_alloc_retries", "num_ooms"], 0),
    }


def _reset_peak(gpu: int) -> None:
    _usage(gpu, True)


def adopted(result: Any, device: Any) -> Any:
    """A tensor on the GPU that has taken over the memory of one on the host."""
    global _bytes_since_look
    storage, size = result.untyped_storage(), result.nbytes
    if storage.nbytes() != size or not storage.resizable() or storage.data_ptr() in _loans:
        result = result.clone()
        storage = result.untyped_storage()
    if size:
        _bytes_since_look += size + _BYTES_PER_LOAN
        if _bytes_since_look > _BYTES_BETWEEN_LOOKS:
            end_loans()
        address = storage.data_ptr()
        _loans[address] = storage
        library.offer(address, size)
    # Unlike torch.empty_strided, this fills nothing when algorithms must be deterministic.
    current = _exchange_device(device.index)
    try:
        return _allocate(tuple(result.shape), result.stride(), result.dtype)
    finally:
        _exchange_device(current)


def end_loans() -> None:
    global _bytes_since_look
    _bytes_since_look = 0
    addresses = array("Q", bytes(8 * len(_loans)))
    for address in addresses[: library.take_returned(*addresses.buffer_info())]:
        del _loans[address]
