"""torch.cuda, for one simulated GPU on which all work is done as soon as it is queued."""

import contextlib
import functools
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

import torch

from .gpu import ELAPSED_MS, Gpu
from .session import Session
from .torch_tensors import CUDA, calling_package, names_gpu

_NOTHING_TO_DO = (
    "_lazy_init init synchronize set_device set_stream empty_cache ipc_collect _sleep "
    "reset_peak_memory_stats reset_max_memory_allocated reset_accumulated_memory_stats "
    "set_per_process_memory_fraction"
)
_ZERO = "current_device memory_allocated max_memory_allocated memory_reserved max_memory_reserved"
_NO_CONTEXT = "device device_of stream"


def _returning(answer: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer


class _NoContext(contextlib.nullcontext[None]):
    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()


class Event:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    record = wait = synchronize = _returning(None)
    query = _returning(True)
    elapsed_time = _returning(ELAPSED_MS)


class Stream(_NoContext):
    cuda_stream = stream_id = priority = device_index = 0
    device = CUDA
    synchronize = wait_event = wait_stream = _returning(None)
    query = _returning(True)

    def __enter__(self) -> Any:
        return self

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()


def _properties(gpu: Gpu) -> SimpleNamespace:
    return SimpleNamespace(
        name=gpu.name,
        gcnArchName=gpu.arch if gpu.is_amd else gpu.name,
        major=gpu.capability[0],
        minor=gpu.capability[1],
        total_memory=gpu.memory_bytes,
        L2_cache_size=gpu.l2_bytes,
        multi_processor_count=gpu.multiprocessors,
        max_threads_per_multi_processor=gpu.multiprocessor_threads,
        max_threads_per_block=gpu.block_threads,
        regs_per_multiprocessor=gpu.registers,
        warp_size=gpu.warp_size,
        shared_memory_per_block=gpu.shared_bytes if gpu.is_amd else 48 << 10,
        shared_memory_per_block_optin=gpu.shared_bytes,
        shared_memory_per_multiprocessor=gpu.shared_bytes + (0 if gpu.is_amd else 1024),
        clock_rate=gpu.clock_khz,
        memory_clock_rate=gpu.memory_clock_khz,
        memory_bus_width=gpu.memory_bus_bits,
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def _only_for_users(answer: object, for_torch: object) -> Callable[[], object]:
    """torch's own code must not set out to use a GPU."""
    return lambda: for_torch if calling_package() == "torch" else answer


def _generators_on_cpu() -> None:
    real = torch.Generator

    class StandsIn(type):
        def __call__(cls, device: Any = "cpu") -> Any:
            return real("cpu" if names_gpu(device) else device)

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

    torch.Generator = StandsIn("Generator", (), {"__module__": "torch"})
    # Random tensors come from the CPU's generator wherever they are said to be.
    generator = torch.default_generator
    for name in ("manual_seed", "manual_seed_all"):
        _replace(torch.cuda, name, lambda seed: generator.manual_seed(seed))
    torch.cuda.initial_seed = lambda: generator.initial_seed()
    torch.cuda.get_rng_state = lambda device=None: generator.get_state()
    torch.cuda.set_rng_state = lambda state, device=None: generator.set_state(state)


def _replace(module: object, name: str, replacement: Any) -> None:
    """torch's compiler, which its optimisers import, tells functions apart by identity and name."""
    if isinstance(replacement, FunctionType):
        replacement = FunctionType(replacement.__code__, globals(), closure=replacement.__closure__)
        functools.update_wrapper(replacement, getattr(module, name, replacement))
    setattr(module, name, replacement)


def install(session: Session) -> None:
    gpu = session.gpu
    stream = Stream()

    def refuse_graphs(*args: object, **kwargs: object) -> None:
        session.refuse("CUDA graphs")

    replacements = {
        **dict.fromkeys(_NOTHING_TO_DO.split(), _returning(None)),
        **dict.fromkeys(_ZERO.split(), _returning(0)),
        **dict.fromkeys(_NO_CONTEXT.split(), _NoContext),
        "is_available": _only_for_users(True, False),
        "device_count": _only_for_users(1, 0),
        "get_device_name": _returning(gpu.name),
        "get_device_capability": _returning(gpu.capability),
        "get_device_properties": _returning(_properties(gpu)),
        "is_bf16_supported": _returning(gpu.capability >= (8, 0)),
        "mem_get_info": _returning((gpu.memory_bytes, gpu.memory_bytes)),
        "Event": Event,
        "Stream": Stream,
        "ExternalStream": Stream,
        "current_stream": _returning(stream),
        "default_stream": _returning(stream),
        "is_current_stream_capturing": _returning(False),
        "graph": refuse_graphs,
        "make_graphed_callables": refuse_graphs,
    }
    for name, replacement in replacements.items():
        _replace(torch.cuda, name, replacement)
    torch.cuda.CUDAGraph.__new__ = refuse_graphs
    for name in ("range_push", "range_pop", "mark"):
        _replace(torch.cuda.nvtx, name, _returning(0))
    for name in ("start", "stop"):
        _replace(torch.cuda.profiler, name, _returning(None))
    for name in ("is_available", "device_count", "synchronize", "current_stream"):
        _replace(torch.accelerator, name, replacements[name])
    _replace(torch.accelerator, "current_device_index", _returning(0))
    if gpu.is_amd:
        torch.version.cuda, torch.version.hip = None, torch.version.hip or "7.0.0"
    else:
        torch.version.cuda, torch.version.hip = torch.version.cuda or "12.8", None
    _generators_on_cpu()
