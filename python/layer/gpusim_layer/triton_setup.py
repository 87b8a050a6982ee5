"""Gives Triton the simulator for a GPU, and keeps timings and caches from hiding kernels.

It is written for Triton 3.6, as are the other triton_ modules. Where later releases differ, the
comments say so.
"""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import triton
import triton.testing
from triton.compiler import code_generator, compiler
from triton.runtime import autotuner, interpreter

from . import library
from .blas import Blas
from .triton_driver import Driver

_OLDEST_VERSION = (3, 6)
_VERSION = tuple(int(part) for part in re.findall(r"\d+", triton.__version__)[:2])


def install(module: object) -> None:
    if _VERSION < _OLDEST_VERSION:
        library.refuse(f"Triton {triton.__version__}; gpusim needs 3.6 or later")
    driver = Driver(_do_bench)
    triton.runtime.driver.set_active(driver)
    triton.runtime.driver._default = driver
    triton.knobs.compilation.store_binary_only = False
    interpreter.InterpretedFunction.run = lambda *args, **kwargs: library.refuse(
        "TRITON_INTERPRET=1 bypasses the compiler, so nothing would be checked; unset it"
    )
    for each in (sys.modules["triton.runtime.jit"], autotuner, compiler):
        vars(each)["__tracebackhide__"] = library.__tracebackhide__
    _keep_source_places()
    _let_go_of_globals()
    _measure_nothing()
    _replace_blas()


def _keep_source_places() -> None:
    """Findings name the place where a kernel was written. Inductor copies a user's kernel into a
    file of its own, and Triton's cache would take any copy for the first that it has seen."""
    function_class, generator = (
        sys.modules["triton.runtime.jit"].JITCallable,
        code_generator.CodeGenerator,
    )
    construct, start, plain_key = (
        function_class.__init__,
        generator.__init__,
        compiler.get_cache_key,
    )
    originals: dict[str, tuple[str, int]] = {}  # By text.

    def construct_and_note(self: Any, function: Any) -> None:
        construct(self, function)
        if not self.__module__.startswith("torch._inductor."):
            originals[self._src] = _own_place(self)

    def place(function: Any) -> tuple[str, int]:
        while not isinstance(function, function_class):
            function = function.fn
        is_copy = function.__module__.startswith("torch._inductor.") and function._src in originals
        return originals[function._src] if is_copy else _own_place(function)

    def start_at_original(self: Any, *args: Any, **kwargs: Any) -> None:
        kwargs["file_name"], kwargs["begin_line"] = place(kwargs["jit_fn"])
        start(self, *args, **kwargs)

    def key(source: Any, *args: Any, **kwargs: Any) -> str:
        where = place(source.fn) if hasattr(source, "fn") else ""
        return f"{plain_key(source, *args, **kwargs)}-gpusim-{where}"

    function_class.__init__, generator.__init__ = construct_and_note, start_at_original
    compiler.get_cache_key = key


def _own_place(function: Any) -> tuple[str, int]:
    """The file, and the line of its `def`."""
    decorators = next(
        i for i, line in enumerate(function.raw_src) if line.lstrip().startswith("def ")
    )
    return function.fn.__code__.co_filename, function.starting_line_number + decorators


def _let_go_of_globals() -> None:
    """The compiler leaves copies of a script's globals to the cycle collector. With a cold cache,
    tensors would then be freed late, which hides a missing record_stream()."""
    generator = code_generator.CodeGenerator
    construct, generate = generator.__init__, code_generator.ast_to_ttir
    scopes: ContextVar[list[dict[str, Any]]] = ContextVar("scopes")

    def construct_and_note(self: Any, *args: Any, **kwargs: Any) -> None:
        construct(self, *args, **kwargs)
        scopes.get([]).append(self.gscope)

    def generate_and_clear(*args: Any, **kwargs: Any) -> Any:
        outer = scopes.set([])
        try:
            return generate(*args, **kwargs)
        finally:
            for scope in scopes.get():
                scope.clear()
            scopes.reset(outer)

    generator.__init__, code_generator.ast_to_ttir = construct_and_note, generate_and_clear


def _do_bench(
    fn: Callable[[], object],
    warmup: object = None,
    rep: object = None,
    grad_to_none: object = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    fn()
    return triton.testing._summarize_statistics([library.ELAPSED_MS], quantiles, return_mode)


def _measure_nothing() -> None:
    """Benchmarks run once and tie, so the autotuner checks each configuration, and picks one."""
    triton.testing.do_bench = _do_bench
    triton.testing.do_bench_cudagraph = lambda fn, *args, **kwargs: _do_bench(
        fn, None, *args, **kwargs
    )
    tuner = autotuner.Autotuner
    # A real GPU must not inherit these timings, nor its choice keep configurations from the checks.
    tuner.check_disk_cache = lambda self, key, configs, bench: bool(bench())
    if os.environ.get("GPUSIM_AUTOTUNE") != "first":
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
    native = triton._C.libtriton
    native.nvidia.cublas.CublasLt = Blas
    if hasattr(native.amd, "hipblas"):  # After 3.6.
        native.amd.hipblas.HipblasLt = Blas
