"""What torch needs beside its operators: a GPU that it can describe, and no cuDNN."""

import functools
from types import SimpleNamespace
from typing import Any

import torch

from . import library


def install(module: object) -> None:
    if torch.version.cuda is None:
        library.refuse(
            f"torch {torch.__version__} is no CUDA build, which gpusim needs for every target; "
            "install one, as `pip install torch` does on x86-64 Linux"
        )
    from . import allocator  # These need a CUDA build.
    from .aten import registration

    allocator.install()
    registration.install()
    _switch_off_cudnn()
    _measure_nothing()
    _order_seeds_of_graphs()
    # NVML would count the machine's own GPUs.
    torch.cuda._device_count_nvml = torch.cuda._device_count_amdsmi = lambda: -1
    if library.is_amd():
        _describe_amd_gpu()


def _switch_off_cudnn() -> None:
    """For good, since scripts often switch it on."""
    torch._C._set_cudnn_enabled(False)
    torch._C._set_cudnn_enabled = lambda is_enabled: None
    vars(type(torch.backends.cudnn))["enabled"].setter = torch._C._set_cudnn_enabled
    torch._C._set_sdp_use_cudnn(False)
    torch._C._set_sdp_use_cudnn = lambda is_enabled: None


def _measure_nothing() -> None:
    measure = torch.cuda.Event.elapsed_time

    def elapsed_time(start: Any, end: Any) -> float:
        measure(start, end)  # It refuses events that have not happened.
        return library.ELAPSED_MS

    torch.cuda.Event.elapsed_time = elapsed_time
    torch._C._cuda_sleep = lambda cycles: None


def _order_seeds_of_graphs() -> None:
    """torch writes a graph's seed in the capturing stream, and again in the one that replays it. No
    user can order the two."""
    from .aten import execution

    begin = torch.cuda.CUDAGraph.capture_begin

    @functools.wraps(begin)
    def capture_begin(*args: Any, **kwargs: Any) -> None:
        outer = execution.always_waits.set(True)
        try:
            begin(*args, **kwargs)
        finally:
            execution.always_waits.reset(outer)

    torch.cuda.CUDAGraph.capture_begin = capture_begin


def _describe_amd_gpu() -> None:
    """Only Python code takes it for one. torch's own C++ goes on speaking CUDA."""
    arch = library.arch()
    major, minor = divmod(int(arch.removeprefix("gfx")) // 10, 10)
    describe = torch.cuda.get_device_properties

    def get_device_properties(device: Any = None) -> Any:
        given = describe(device)
        fields = {name: getattr(given, name) for name in dir(given) if not name.startswith("_")}
        own = {"gcnArchName": arch, "major": major, "minor": minor}
        own["shared_memory_per_block"] = given.shared_memory_per_block_optin
        return SimpleNamespace(**fields | own)

    torch.cuda.get_device_properties = get_device_properties
    torch.version.cuda, torch.version.hip = None, "7.0.0"
