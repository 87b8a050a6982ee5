"""torch.compile's back end, whose kernels must come through Triton's driver."""

from collections.abc import Callable
from typing import Any

from .library import ELAPSED_MS


def configure(config: Any) -> None:
    config.use_static_cuda_launcher = False  # It knows neither names nor views.
    config.compile_threads = 1  # A worker would not know where a user's kernel was written.
    config.triton.cudagraph_trees = False  # They need torch's own allocator.
    # A real GPU must not inherit these choices.
    config.autotune_local_cache = config.autotune_remote_cache = False


def record_no_graphs(module: Any) -> None:
    """The same kernels run without one. Inductor's graphs without trees would run them twice."""
    name = "cudagraphify" if module.__name__.endswith("compile_fx") else "cudagraphify_impl"
    setattr(module, name, lambda model, *args, **kwargs: model)


def measure_nothing(benchmarking: Any) -> None:
    """Each candidate runs once, and so is checked. They all tie."""

    def benchmark_gpu(self: object, call: Callable[[], object], *args: Any, **kwargs: Any) -> float:
        call()
        return ELAPSED_MS

    for kind in (benchmarking.TritonBenchmarker, benchmarking.InductorBenchmarker):
        kind.benchmark_gpu = benchmark_gpu
