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
    jit = sys.modules["triton.runtime.jit"]
    construct, own_place, plain_key = (
        jit.JITCallable.__init__,
        jit.get_jit_fn_file_line,
        compiler.get_cache_key,
    )
    originals: dict[str, tuple[str, int]] = {}  # By text.

    def is_generated(function: Any) -> bool:
        return bool(function.__module__.startswith("torch._inductor."))

    def construct_and_note(self: Any, function: Any) -> None:
        construct(self, function)
        if not is_generated(self):
            originals[self._src] = own_place(self)

    def place(function: Any) -> Any:
        while not isinstance(function, jit.JITCallable):
            function = function.fn
        return (is_generated(function) and originals.get(function._src)) or own_place(function)

    def key(source: Any, *args: Any, **kwargs: Any) -> str:
        where = place(source.fn) if hasattr(source, "fn") else ""
        return f"{plain_key(source, *args, **kwargs)}-gpusim-{where}"

    jit.JITCallable.__init__ = construct_and_note
    code_generator.get_jit_fn_file_line = place
    compiler.get_cache_key = key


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
