"""Running a trace file."""

import os
from collections.abc import Mapping
from typing import Unpack

from . import _core
from ._arrays import Array, as_array
from ._errors import InputError
from ._options import Options, native_options
from ._report import Report, read_report


def run_trace(
    path: str | os.PathLike[str],
    buffers: Mapping[str, object] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Runs a trace as `gpusim run` does. Report.buffers has each buffer as the run left it.

    The arrays in `buffers` stand in for the trace's buffers of those names: they are the input,
    and get the output unless they are read-only. The trace's expected values belong to its own
    inputs, so they are then not compared.
    """
    trace = _core.read_trace(os.fspath(path))
    arrays = {name: as_array(each, f"buffer '{name}'") for name, each in (buffers or {}).items()}
    for name, array in arrays.items():
        _check_fit(name, array, trace)
        trace.replace_init(name, array.bits().tobytes())

    native = trace.run(native_options(options))
    results = {
        name: native.buffer(name).view(stored_as).reshape(shape)
        for name, _, stored_as, shape in trace.buffers()
    }
    for name, array in arrays.items():
        if array.memory.writable:
            bits = array.bits()
            bits[...] = results[name].view(bits.dtype)
    return read_report(native, results)


def _check_fit(name: str, array: Array, trace: _core.Trace) -> None:
    declared = {buffer[0]: buffer for buffer in trace.buffers()}
    if name not in declared:
        raise InputError(f"the trace has no global buffer '{name}'; it has: {', '.join(declared)}")
    _, dtype, stored_as, shape = declared[name]
    # NumPy lacks bf16 and the 8-bit floats, so their bits will do, as in .npy files.
    holds_bits = array.dtype == f"u{8 * array.item_size}" and stored_as[1:] == f"u{array.item_size}"
    if (array.dtype != dtype and not holds_bits) or list(array.shape) != shape:
        raise InputError(
            f"buffer '{name}' is {dtype}{shape} in the trace, "
            f"but the array is {array.dtype}{list(array.shape)}"
        )
