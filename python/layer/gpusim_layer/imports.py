"""Calls a function when the program imports a module, and no sooner."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType


def on_import(
    name: str,
    *,
    before: Callable[[ModuleType], None] = lambda _: None,
    after: Callable[[ModuleType], None] = lambda _: None,
) -> None:
    """`before` and `after` surround the module's own code."""
    sys.meta_path.insert(0, _ImportWatch(name, before, after))


class _ImportWatch:
    def __init__(
        self, name: str, before: Callable[[ModuleType], None], after: Callable[[ModuleType], None]
    ) -> None:
        self._name = name
        self._before = before
        self._after = after
        self._searching = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is None or spec.origin is None or spec.loader is None:  # Or just such a folder.
            return spec
        execute = spec.loader.exec_module

        def execute_between(module: ModuleType) -> None:
            if module.__name__ != name:  # One loader may serve many modules.
                return execute(module)
            self._before(module)
            execute(module)
            self._after(module)

        spec.loader.exec_module = execute_between  # type: ignore[method-assign]
        return spec
