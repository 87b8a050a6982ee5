"""A Triton driver whose GPU is the simulator. All that depends on Triton's version is here.

It is written for Triton 3.6. Where later releases differ, the comments say so.
"""

import functools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import triton
import triton.testing
from triton.backends.compiler import GPUTarget
from triton.compiler import compiler
from triton.runtime import _allocation, autotuner, cache, interpreter

from .. import _core
from .._arrays import aligned_copy, as_array, is_array
from .._errors import Error, InputError
from .._module import Module
from .._tensor_map import TensorMap
from . import binaries, parameters
from .blas import Blas
from .gpu import ELAPSED_MS
from .session import Launch, Session, __tracebackhide__

_OLDEST_VERSION = (3, 6)
_VERSION = tuple(int(part) for part in re.findall(r"\d+", triton.__version__)[:2])

# As tensormap.replace numbers them.
_TMA_TYPES = "u8 u16 u32 i32 u64 i64 f16 f32 f32_ftz f64 bf16 tf32 tf32_ftz".split()  # noqa: SIM905
_TMA_SWIZZLES = ["none", "32B", "64B", "128B"]

_Named = tuple[str, object]


def install(session: Session) -> None:
    if _VERSION < _OLDEST_VERSION:
        session.refuse(f"Triton {triton.__version__}; gpusim needs 3.6 or later")
    driver = _Driver(session)
    triton.runtime.driver.set_active(driver)
    triton.runtime.driver._default = driver
    triton.knobs.compilation.store_binary_only = False
    interpreter.InterpretedFunction.run = lambda *args, **kwargs: session.refuse(
        "TRITON_INTERPRET=1 bypasses the compiler, so nothing would be checked; unset it"
    )
    for module in (sys.modules["triton.runtime.jit"], autotuner, compiler):
        vars(module)["__tracebackhide__"] = __tracebackhide__
    _key_cache_by_file()
    _measure_nothing(session)
    _replace_blas()


# ---- The driver ----


class _Driver:
    def __init__(self, session: Session) -> None:
        self._gpu = session.gpu
        self.launcher_cls = lambda source, metadata: _Launcher(session, source, metadata)
        self.utils = SimpleNamespace(
            get_device_properties=self._properties,
            load_binary=self._load_binary,
            unload_module=lambda module: None,
            set_printf_fifo_size=lambda size: None,
        )

    def is_active(self) -> bool:
        return True

    def get_current_target(self) -> Any:
        gpu = self._gpu
        if gpu.is_amd:
            return GPUTarget("hip", gpu.arch, gpu.warp_size)
        return GPUTarget("cuda", 10 * gpu.capability[0] + gpu.capability[1], gpu.warp_size)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        pass

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_device_capability(self, device: int | None = None) -> tuple[int, int]:
        return self._gpu.capability

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Callable[..., Any]:
        return _do_bench

    def get_empty_cache_for_benchmark(self) -> None:
        pass

    def clear_cache(self, cache: object) -> None:
        pass

    def _properties(self, device: int | None = None) -> dict[str, object]:
        gpu = self._gpu
        return {
            "arch": gpu.arch,
            "max_shared_mem": gpu.shared_bytes,
            "max_num_regs": gpu.registers,
            "multiprocessor_count": gpu.multiprocessors,
            "max_threads_per_sm": gpu.multiprocessor_threads,
            "warpSize": gpu.warp_size,
            "sm_clock_rate": gpu.clock_khz,
            "mem_clock_rate": gpu.memory_clock_khz,
            "mem_bus_width": gpu.memory_bus_bits,
            "cooperativeLaunch": 1,
        }

    def _load_binary(self, name: str, binary: bytes, shared: int, device: int) -> Any:
        """Scripts size their grids by the registers and spills that this reports."""
        gpu = self._gpu
        if gpu.is_amd:
            (registers, local_bytes), threads = binaries.amd_usage(binary), gpu.block_threads
        else:
            registers, local_bytes, threads = _core.cubin_usage(gpu.arch, binary, name)
        return name, name, registers, local_bytes // 4, threads


# ---- Launches ----


class _Launcher:
    """What Triton calls to launch one compiled kernel."""

    def __init__(self, session: Session, source: Any, metadata: Any) -> None:
        self._session = session
        self._source = source
        self._metadata = metadata
        self._module: Module | None = None
        self._leaks_addresses = False  # The kernel turns pointers into numbers.
        self._swaps_words = False  # Its atomics may reach past an element, to the whole word.

    def __call__(
        self, x: int, y: int, z: int, stream: object, function: object, *rest: Any
    ) -> None:
        _, launch_metadata, enter_hook, exit_hook, *values = rest
        if min(x, y, z) < 0:
            raise InputError(f"the grid {x, y, z} has a negative side")
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z > 0:
            self._session.run(self._launch((x, y, z), values, stream))
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _launch(self, grid: tuple[int, int, int], values: Sequence[Any], stream: object) -> Launch:
        metadata = self._metadata
        module = self._module = self._module or self._load()
        blocks = (grid[0] * metadata.num_ctas, grid[1], grid[2])
        descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())
        arguments: list[_Named] = []
        for (name, kind), value in zip(self._source.signature.items(), values, strict=True):
            if kind != "constexpr":
                arguments += self._lower(f"'{name}'", kind, value, descriptors)
        count = blocks[0] * blocks[1] * blocks[2]
        arguments.append(self._scratch("global", _allocation._allocator, count, stream))
        arguments.append(self._scratch("profile", _allocation._profile_allocator, count, stream))
        return Launch(
            module,
            metadata.name,
            self._settings,
            arguments,
            blocks,
            metadata.num_warps * self._session.gpu.warp_size,
            metadata.num_ctas if metadata.num_ctas > 1 else None,
            metadata.shared,
            getattr(metadata, "launch_cooperative_grid", False),
        )

    def _compiled(self, extension: str) -> Path:
        manager = cache.get_cache_manager(self._metadata.hash)
        group = manager.get_group(f"{self._source.name[:150]}.json")
        return next(Path(path) for name, path in group.items() if name.endswith(f".{extension}"))

    def _load(self) -> Module:
        gpu = self._session.gpu
        assembly = self._compiled("amdgcn" if gpu.is_amd else "ptx")
        first_stage = self._compiled("source" if hasattr(self._source, "fn") else self._source.ext)
        self._leaks_addresses = "tt.ptr_to_int" in first_stage.read_text()
        self._swaps_words = bool(re.search(r"cmpswap|atomic_pk_|\.cas\.", assembly.read_text()))
        # In Gluon, and in a kernel that starts from its IR, the user manages shared memory.
        is_triton = hasattr(self._source, "fn") and self._source.language.name == "TRITON"
        comment = f"{';' if gpu.is_amd else '//'} gpusim: {'Triton' if is_triton else 'Gluon'}"
        cubin = b"" if gpu.is_amd else self._compiled("cubin").read_bytes()
        try:
            return Module._annotated(assembly, gpu.arch, comment, cubin)
        except Error as error:  # The vendor's assembler has taken it, so it is not malformed.
            self._session.refuse(str(error), f"launch of kernel '{self._metadata.name}'")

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

    def _scratch(self, kind: str, allocator: Any, blocks: int, stream: object) -> _Named:
        name = f"Triton's {kind} scratch memory"
        size = blocks * (getattr(self._metadata, f"{kind}_scratch_size", 0) or 0)
        if size == 0:
            return name, None
        given = allocator.get()(size, getattr(self._metadata, f"{kind}_scratch_align"), stream)
        # The CPU's allocator aligns less than a GPU's, so only the size of its answer is used.
        if is_array(given):
            size = min(size, as_array(given, name).memory.size)
        return name, aligned_copy(bytes(size))

    def _lower(
        self, name: str, kind: Any, value: Any, descriptors: Iterator[Any]
    ) -> Iterator[_Named]:
        """The kernel's parameters for one of the function's arguments."""
        if isinstance(kind, tuple):
            for i, (inner_kind, inner) in enumerate(zip(kind, value, strict=True)):
                yield from self._lower(f"{name[:-1]}[{i}]'", inner_kind, inner, descriptors)
        elif kind.startswith("tensordesc"):
            for part in self._descriptor(value, next(descriptors, None)):
                yield f"tensor {name}", part
        elif kind.startswith("*"):
            pointer = self._pointer(value)
            yield (
                f"tensor {name}",
                parameters.in_whole_words(pointer) if self._swaps_words else pointer,
            )
        elif kind != "constexpr":
            yield f"argument {name}", parameters.scalar(kind, value)

    def _pointer(self, value: Any) -> Any:
        if isinstance(value, triton.runtime.TensorWrapper):
            value = value.base
        if value is None or isinstance(value, int):
            return value
        if not is_array(value):
            return value.data_ptr()
        if self._leaks_addresses:
            self._session.expose(value.untyped_storage())
        return value

    def _descriptor(self, descriptor: Any, lowering: Any) -> list[object]:
        base = self._pointer(descriptor.base)
        sizes = [*descriptor.shape, *descriptor.strides]
        if lowering is None:  # The compiler has turned its copies into plain accesses.
            flags = [descriptor.padding == "nan"]
            if hasattr(descriptor, "round_f32_to_tf32"):  # After 3.6.
                flags.append(descriptor.round_f32_to_tf32)
            return [base, *sizes, *flags, *sizes]
        if self._session.gpu.is_amd:
            return [_amd_descriptor(base, descriptor, lowering, self._metadata.num_warps), *sizes]
        if lowering["fp4_padded"]:
            self._session.refuse("tensor descriptors of padded 4-bit floats")
        return [_tensor_map(base, descriptor, lowering), *sizes]


def _tensor_map(base: object, descriptor: Any, lowering: Any) -> TensorMap:
    box = lowering["block_size"][::-1]
    shape: dict[str, Any] = {"box": box}
    if lowering.get("is_im2col"):  # After 3.6, as is rounding.
        shape = {
            "element_strides": (descriptor.element_strides or [])[::-1],
            "im2col": {
                "lower": descriptor.pixel_box_lower_corner[::-1],
                "upper": descriptor.pixel_box_upper_corner[::-1],
                "channels": box[0],
                "pixels": box[1],
            },
        }
    rounds = getattr(descriptor, "round_f32_to_tf32", False)
    return TensorMap(
        base,
        dtype="tf32" if rounds else _TMA_TYPES[lowering["elem_type"]],
        dims=descriptor.shape[::-1],
        strides=[lowering["elem_size"] * stride for stride in descriptor.strides[-2::-1]],
        swizzle=_TMA_SWIZZLES[lowering["swizzle"]],
        oob_fill="nan" if descriptor.padding == "nan" else "zero",
        **shape,
    )


def _amd_descriptor(base: object, descriptor: Any, lowering: Any, warps: int) -> object:
    tile = parameters.share_of_wave(lowering["block_size"], warps)
    padding = (lowering.get("interval_padding_pairs") or [(0, 0)])[0]
    return parameters.amd_descriptor(
        base, lowering["elem_bits"], descriptor.shape, descriptor.strides, tile, padding
    )


# ---- Around the launches ----


def _key_cache_by_file() -> None:
    """Triton would take a copy of a kernel for the original, whose file the findings would name."""
    plain_key = compiler.get_cache_key

    def key(source: Any, *args: Any, **kwargs: Any) -> str:
        file = source.fn.fn.__code__.co_filename if hasattr(source, "fn") else ""
        return f"{plain_key(source, *args, **kwargs)}-gpusim-{file}"

    compiler.get_cache_key = key


def _do_bench(
    fn: Callable[[], object],
    warmup: object = None,
    rep: object = None,
    grad_to_none: object = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    fn()
    return triton.testing._summarize_statistics([ELAPSED_MS], quantiles, return_mode)


def _measure_nothing(session: Session) -> None:
    """Benchmarks run once and tie, so the autotuner checks each configuration, and picks one."""
    triton.testing.do_bench = _do_bench
    triton.testing.do_bench_cudagraph = lambda fn, *args, **kwargs: _do_bench(
        fn, None, *args, **kwargs
    )
    tuner = autotuner.Autotuner
    # A real GPU must not inherit these timings, nor its choice keep configurations from the checks.
    tuner.check_disk_cache = lambda self, key, configs, bench: bool(bench())
    if session.settings.tunes_all:
        return
    bench, untried = tuner._bench, [float("inf")] * 3

    def bench_until_one_fits(self: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(self, "_gpusim_tuned", None) is self.nargs:  # Which is new for each launch.
            return untried
        timings = bench(self, *args, **kwargs)
        if timings != untried:
            self._gpusim_tuned = self.nargs
        return timings

    tuner._bench = bench_until_one_fits


def _replace_blas() -> None:
    library = triton._C.libtriton
    library.nvidia.cublas.CublasLt = Blas
    if hasattr(library.amd, "hipblas"):  # After 3.6.
        library.amd.hipblas.HipblasLt = Blas
