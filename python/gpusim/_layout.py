"""Which lane, register or address has which element: `gpusim layout`."""

import json
from typing import Any

from . import _core


class Layout(dict[str, Any]):
    """The fields of `gpusim layout --json`. str() draws it, and so does a notebook."""

    def __init__(self, as_json: str, text: str, svg: str) -> None:
        super().__init__(json.loads(as_json))
        self._text = text
        self.svg = svg

    def __str__(self) -> str:
        return self._text

    def _repr_svg_(self) -> str:
        return self.svg


def layout(name: str) -> Layout:
    """By an instruction's name, such as "ldmatrix.x4.trans" or "mfma_32x32x8_f16"."""
    return Layout(*_core.layout(name))


def layout_names() -> list[str]:
    return _core.layout_names()
