"""What Triton calls to launch one compiled kernel."""

import ctypes
import functools
import os
import re
import struct
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import triton
from triton.runtime import _allocation, cache

from . import library, sites
from .library import __tracebackhide__  # noqa: F401
from .parameters import Parameters

# With any of these, a kernel may reach memory that none of its arguments is a view of.
_MAKES_POINTERS = re.compile(r"int_to_ptr|inline_asm|reinterpret_tensor_descriptor|ptr<!tt\.ptr")
_SETTINGS = struct.Struct("13Q")  # ScriptLaunchSettings.


class Launcher:
    def __init__(self, source: Any, metadata: Any, warp_size: int) -> None:
        self._source = source
        self._metadata = metadata
        self._threads = metadata.num_warps * warp_size
        # What Inductor makes of as_strided may rightly reach the rest of a storage.
        module = getattr(getattr(source, "fn", None), "__module__", "")
        self._keeps_to_views = not (
            module.startswith("torch._inductor.") and metadata.name.startswith("triton_")
        )
        self._functions: dict[int, int] = {}  # By GPU.

    def __call__(self, x: int, y: int, z: int, stream: int, function: object, *rest: Any) -> None:
        _, launch_metadata, enter_hook, exit_hook, *values = rest
        if min(x, y, z) < 0:
            raise ValueError(f"the grid {x, y, z} has a negative side")
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z > 0:
            self._launch((x * self._metadata.num_ctas, y, z), values, stream or 0)
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _launch(self, grid: tuple[int, int, int], values: Sequence[Any], stream: int) -> None:
        metadata = self._metadata
        signature = self._source.signature
        if len(values) != len(signature):
            raise TypeError(
                f"kernel '{metadata.name}' takes exactly {len(signature)} arguments, its constants "
                f"among them ({len(values)} given)"
            )
        parameters = Parameters(metadata, self._keeps_to_views)
        for (name, kind), value in zip(signature.items(), values, strict=True):
            if kind != "constexpr":
                parameters.add(name, kind, value)
        blocks = grid[0] * grid[1] * grid[2]
        for kind, allocator in (
            ("global", _allocation._allocator),
            ("profile", _allocation._profile_allocator),
        ):
            size = blocks * (getattr(metadata, f"{kind}_scratch_size", 0) or 0)
            alignment = getattr(metadata, f"{kind}_scratch_align", 1)
            scratch = allocator.get()(size, alignment, stream) if size else None
            parameters.add_pointer(f"Triton's {kind} scratch memory", scratch)

        gpu = triton.runtime.driver.active.get_current_device()
        if gpu not in self._functions:
            self._functions[gpu] = self._load(gpu, parameters.pointers)
        settings = _SETTINGS.pack(
            self._functions[gpu],
            stream,
            sites.here(f"launch of kernel '{metadata.name}' with grid {grid}, {self._settings}"),
            gpu,
            *grid,
            self._threads,
            metadata.num_ctas,
            metadata.shared,
            getattr(metadata, "launch_cooperative_grid", False),
            getattr(metadata, "launch_pdl", False),
            parameters.are_all_tensors and not self._makes_pointers,
        )
        slots = bytes(parameters.slots)
        refusal = library.launch(settings, slots, len(slots), *parameters.tensors.buffer_info())
        library.heed()
        if refusal:
            raise RuntimeError(
                f"the launch of kernel '{metadata.name}' is refused: {refusal.decode()}"
            )

    def _compiled(self, extension: str) -> Path:
        manager = cache.get_cache_manager(self._metadata.hash)
        group = manager.get_group(f"{self._source.name[:150]}.json")
        return next(Path(path) for name, path in group.items() if name.endswith(f".{extension}"))

    @functools.cached_property
    def _makes_pointers(self) -> bool:
        first_stage = self._compiled("source" if hasattr(self._source, "fn") else self._source.ext)
        return bool(_MAKES_POINTERS.search(first_stage.read_text()))

    def _load(self, gpu: int, pointers: Sequence[int]) -> int:
        is_amd = library.is_amd()
        assembly = self._compiled("amdgcn" if is_amd else "ptx")
        # In Gluon, and in a kernel that starts from its IR, the user manages shared memory.
        is_triton = hasattr(self._source, "fn") and self._source.language.name == "TRITON"
        comment = f"\n{';' if is_amd else '//'} gpusim: {'Triton' if is_triton else 'Gluon'}\n"
        cubin = b"" if is_amd else self._compiled("cubin").read_bytes()
        numbers = array("H", pointers)
        function = ctypes.c_uint64()
        result = library.load_kernel(
            gpu,
            assembly.read_bytes() + comment.encode(),
            os.fsencode(assembly),
            cubin,
            len(cubin),
            self._metadata.name.encode(),
            *numbers.buffer_info(),
            ctypes.byref(function),
        )
        library.heed(result)
        return function.value

    @functools.cached_property
    def _settings(self) -> str:
        source, metadata = self._source, self._metadata
        constants = getattr(source, "constants", {})
        settings = {
            source.fn.arg_names[path[0]]: value
            for path, value in constants.items()
            if len(path) == 1 and source.fn.params[path[0]].is_constexpr and isinstance(value, int)
        }
        for option in ("num_warps", "num_stages", "num_ctas"):
            settings[option] = getattr(metadata, option)
        return ", ".join(f"{name}={value}" for name, value in settings.items())
