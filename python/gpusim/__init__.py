"""Runs GPU kernels on a CPU, and reports their synchronisation bugs. See docs/python.md.

x = numpy.arange(256, dtype=numpy.float32)
report = gpusim.Module(pathlib.Path("scale.ptx")).launch(x, 0.5, block=256)
assert report.ok, report
"""

from . import _core
from ._errors import Error, InputError, KernelError, UnsupportedError
from ._layout import Layout, layout, layout_names
from ._module import Module
from ._report import Finding, Report, Site
from ._tensor_map import TensorMap
from ._trace import run_trace

__version__ = _core.version
__all__ = [
    "Error",
    "Finding",
    "InputError",
    "KernelError",
    "Layout",
    "Module",
    "Report",
    "Site",
    "TensorMap",
    "UnsupportedError",
    "layout",
    "layout_names",
    "run_trace",
]
