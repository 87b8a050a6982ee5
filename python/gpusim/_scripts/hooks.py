"""Adapts torch and Triton when the program imports them.

Importing them any earlier would cost seconds where they are not needed, and would come before the
environment variables that a script sets for them.
"""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .session import Session


def install(session: Session) -> None:
    def adapt_torch() -> None:
        from . import torch_cuda, torch_tensors

        torch_cuda.install(session)
        torch_tensors.install(session)

    def adapt_triton() -> None:
        from . import triton_driver

        triton_driver.install(session)

    for name, adapt in (("torch", adapt_torch), ("triton", adapt_triton)):
        if name in sys.modules:
            adapt()
        else:
            sys.meta_path.insert(0, _AfterImport(name, adapt))


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, adapt: Callable[[], None]) -> None:
        self._name = name
        self._adapt = adapt
        self._searching = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None and spec.origin is not None:  # Not just a folder of that name.
            self._follow(spec.loader)
        return spec

    def _follow(self, loader: Any) -> None:
        execute = loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == self._name:  # One loader may serve many modules.
                self._adapt()

        loader.exec_module = execute_and_adapt
