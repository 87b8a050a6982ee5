"""The GPU, as Triton asks about it."""

import ctypes
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import triton.backends
from triton.backends.compiler import GPUTarget

from . import binaries, library
from .triton_launcher import Launcher

# By CUdevice_attribute.
_PROPERTIES = {
    "max_shared_mem": 97,
    "max_num_regs": 12,
    "multiprocessor_count": 16,
    "max_threads_per_sm": 39,
    "warpSize": 10,
    "sm_clock_rate": 13,
    "mem_clock_rate": 36,
    "mem_bus_width": 37,
    "cooperativeLaunch": 95,
}
_MAJOR, _MINOR = 75, 76
_AMD_BLOCK_THREADS = 1024


def _torch() -> Any:
    import torch

    return torch


def _attribute(number: int) -> int:
    value = ctypes.c_int()
    library.cuda.cuInit(0)
    library.heed(library.cuda.cuDeviceGetAttribute(ctypes.byref(value), number, 0))
    return value.value


# Inductor replaces a driver that is of no back end's own class.
_BackEnd: Any = triton.backends.backends["amd" if library.is_amd() else "nvidia"].driver


class Driver(_BackEnd):  # type: ignore[misc]
    def __init__(self, benchmarker: Callable[..., Any]) -> None:
        self._benchmarker = benchmarker
        self._target: Any = None
        self.utils = SimpleNamespace(
            get_device_properties=self._properties,
            load_binary=self._load_binary,
            unload_module=lambda module: None,
            set_printf_fifo_size=lambda size: None,
        )

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        return Launcher(source, metadata, self.get_current_target().warp_size)

    def get_current_target(self) -> Any:
        if self._target is None:
            warp_size = _attribute(_PROPERTIES["warpSize"])
            version = 10 * _attribute(_MAJOR) + _attribute(_MINOR)
            kind = ("hip", library.arch()) if library.is_amd() else ("cuda", version)
            self._target = GPUTarget(*kind, warp_size)
        return self._target

    def get_current_device(self) -> int:
        return int(_torch().cuda.current_device())

    def set_current_device(self, device: int) -> None:
        _torch().cuda.set_device(device)

    def get_current_stream(self, device: int | None = None) -> int:
        gpu = self.get_current_device() if device is None else device
        return int(_torch()._C._cuda_getCurrentRawStream(gpu))

    def get_device_capability(self, device: int | None = None) -> Any:
        return _torch().cuda.get_device_capability(device)

    def get_active_torch_device(self) -> Any:
        return _torch().device("cuda", self.get_current_device())

    def get_device_interface(self) -> Any:
        return _torch().cuda

    def get_benchmarker(self) -> Callable[..., Any]:
        return self._benchmarker

    def get_empty_cache_for_benchmark(self) -> None:
        pass

    def clear_cache(self, cache: object) -> None:
        pass

    def _properties(self, device: int | None = None) -> dict[str, object]:
        numbers = {name: _attribute(number) for name, number in _PROPERTIES.items()}
        return {"arch": library.arch(), **numbers}

    def _load_binary(self, name: str, binary: bytes, shared: int, device: int) -> Any:
        """Scripts size their grids by the registers and spills that this reports. The launcher
        loads the kernel, from its text."""
        if library.is_amd():
            (registers, local_bytes), threads = binaries.amd_usage(binary), _AMD_BLOCK_THREADS
        else:
            registers, local_bytes, threads = library.cubin_usage(binary, name)
        return name, name, registers, local_bytes // 4, threads
