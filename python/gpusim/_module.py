"""Loading PTX or AMDGCN assembly, and launching its kernels on arrays."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Unpack

from . import _core
from ._arguments import Arguments, loans_of
from ._arrays import as_array
from ._errors import InputError
from ._gaps import forget_with_owner
from ._options import Options, integer, integers, native_options
from ._report import Report, read_report

Extent = int | Sequence[int]

_OLDEST_SM = 75


class Module:
    """PTX or AMDGCN assembly, whose variables last from launch to launch.

    `source` is the text, or the path of a file. `arch` defaults to the module's own target.
    `cubin` is the machine code that was made of the PTX, to take registers and stack from.
    """

    def __init__(
        self, source: str | os.PathLike[str], arch: str | None = None, *, cubin: bytes = b""
    ) -> None:
        if isinstance(source, str) and ("\n" in source or "{" in source):
            code, file = source.encode(), "<module>"
        else:
            file = os.fspath(source)
            code = _core.read_module(file)
        arch = arch or _core.amd_target(code, file) or _ptx_target(code, file)
        self.arch = _core.usual_arch(arch)
        self._native = _core.Module(self.arch, code, file, cubin)
        self._parameters = functools.cache(self._native.parameters)

    @property
    def kernels(self) -> list[str]:
        return self._native.kernel_names()

    def launch(
        self,
        *args: object,
        block: Extent,
        grid: Extent = 1,
        kernel: str | None = None,
        cluster: Extent | None = None,
        shared_bytes: int = 0,
        stack_bytes: int | None = None,
        memory: Iterable[object] = (),
        **options: Unpack[Options],
    ) -> Report:
        """Runs a kernel on `args`, in place. What it does wrong is in the report.

        `memory` lists further arrays, whose addresses reach the kernel as data.
        """
        kernel = kernel or self._only_kernel()
        native = native_options(options)
        arguments = Arguments()
        named_values = [(f"argument {i}", value) for i, value in enumerate(args)]
        config = _core.Config(
            triple("grid", grid),
            triple("block", block),
            None if cluster is None else triple("cluster", cluster),
            integer("shared_bytes", shared_bytes, 32),
            arguments.pack(kernel, self._parameters(kernel), named_values),
        )
        if stack_bytes is not None:
            config.stack_bytes = integer("stack_bytes", stack_bytes, 32)
        further = ((f"memory[{i}]", each) for i, each in enumerate(memory))
        lent = arguments.memory + [(name, as_array(each, name).memory) for name, each in further]
        report = self._native.launch(kernel, config, loans_of(lent), native)
        if native.sample:
            for _, each in lent:
                forget_with_owner(each)
        return read_report(report)

    def _only_kernel(self) -> str:
        names = self.kernels
        if not names:
            raise InputError("the module has no kernel")
        if len(names) > 1:
            raise InputError(f"the module has several kernels; name one of: {', '.join(names)}")
        return names[0]


def _ptx_target(code: bytes, file: str) -> str:
    found = re.search(rb"^[^\S\n]*\.target\s+sm_(\d+)([af]?)", code, re.MULTILINE)
    if not found:
        raise InputError(f"{file}: this is neither PTX with a .target nor AMDGCN with a kernel")
    return f"sm_{max(int(found[1]), _OLDEST_SM)}{found[2].decode()}"


def triple(what: str, extent: Extent) -> list[int]:
    if type(extent) is int and 0 < extent < 1 << 32:
        return [extent, 1, 1]
    sides = integers(what, extent if isinstance(extent, Iterable) else [extent], 32, 1)
    if not 1 <= len(sides) <= 3:
        raise InputError(f"{what} has {len(sides)} numbers, but takes 1 to 3")
    return sides + [1] * (3 - len(sides))
