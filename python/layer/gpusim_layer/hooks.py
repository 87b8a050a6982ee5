"""Adapts each library when the program imports it.

Importing one any earlier would cost seconds where it is not needed, and would come before the
environment variables that a script sets for it.
"""

from __future__ import annotations

import functools
import importlib
from types import ModuleType

from . import jit_libraries
from .imports import on_import

# The module and the function of this package that adapt each one.
_ADAPTERS = {
    "torch": ("torch_setup", "install"),
    "torch._inductor.config": ("inductor", "configure"),
    "torch._inductor.runtime.benchmarking": ("inductor", "measure_nothing"),
    "torch._inductor.compile_fx": ("inductor", "record_no_graphs"),
    "torch._inductor.cudagraph_trees": ("inductor", "record_no_graphs"),
    "triton": ("triton_setup", "install"),
}


def install() -> None:
    jit_libraries.install()
    for name, adapter in _ADAPTERS.items():
        on_import(name, after=functools.partial(_adapt, *adapter))


def _adapt(adapter: str, function: str, module: ModuleType) -> None:
    getattr(importlib.import_module(f"{__package__}.{adapter}"), function)(module)
