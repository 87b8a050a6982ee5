"""The extension; see extension.cpp and journal.cpp."""

from collections.abc import Sequence
from typing import Any, TypeAlias

_Triple: TypeAlias = Sequence[int]

version: str
SCHEDULE_NOTE: str
SESSION_VARIABLE: str

class Options:
    check: bool
    profile: bool
    threads: int
    seed: int
    seeds: int
    max_steps: int
    allow: list[str]
    deny: list[str]
    all_warnings: bool
    sms: int
    sample: int
    def validate(self) -> None: ...

class RepeatedInput:
    def start(self) -> int:
        """A descriptor that gives this process's standard input from the start."""

class Config:
    stack_bytes: int
    def __init__(
        self,
        grid: _Triple,
        block: _Triple,
        cluster: _Triple | None,
        shared_bytes: int,
        parameters: bytes,
        /,
    ) -> None: ...

class Report:
    def json(self) -> str: ...
    def text(self) -> str: ...
    def finding_details(self) -> list[tuple[str, str]]:
        """The text and the identity of each finding, and then of each counted warning."""
    def plain_fields(self) -> tuple[list[str], int, int, int, int] | None:
        """The notes, the statistics and the seed, if the report has nothing else."""
    def buffer(self, name: str, /) -> Any:
        """Its bytes, as a NumPy array."""

class Journal:
    def __init__(self, arch: str, options: Options, capture_folder: str, folder: str, /) -> None:
        """Makes a session folder, unless it is given one."""
    @property
    def folder(self) -> str: ...
    @property
    def arch(self) -> str: ...
    def set_options(self, options: Options, /) -> None: ...
    def read(self) -> list[tuple[str, str, Report, str]]:
        """The kind, the text, the report and the script's launch of each new entry."""
    def counts(self) -> tuple[int, int, int]: ...
    def close(self) -> None: ...

class Module:
    def __init__(self, arch: str, code: bytes, file: str, cubin: bytes, /) -> None: ...
    def kernel_names(self) -> list[str]: ...
    def parameters(self, kernel: str, /) -> list[tuple[str, int, int, str]]:
        """The name, offset, size and kind of each: "integer", "float" or "bits"."""
    def launch(
        self,
        kernel: str,
        config: Config,
        loans: Sequence[tuple[str, int, int, bool]],
        options: Options,
        /,
    ) -> Report: ...

class Trace:
    def buffers(self) -> list[tuple[str, str, str, list[int]]]:
        """The name, dtype, NumPy type and shape of each in global memory."""
    def replace_init(self, name: str, contents: bytes, /) -> None: ...
    def run(self, options: Options, /) -> Report: ...

def describe_counted(codes: Sequence[str], option: str, /) -> str: ...
def read_trace(file: str, /) -> Trace: ...
def read_module(file: str, /) -> bytes: ...
def usual_arch(arch: str, /) -> str:
    """As gpusim spells it: "sm_90a" for "SM90A"."""

def amd_target(code: bytes, file: str, /) -> str:
    """Empty unless the code is AMD's."""

def program_environment(libraries: str, /) -> dict[str, str]: ...
def describe_line(file: str, line: int, label: str, /) -> str: ...
def has_gaps(address: int, size: int, /) -> bool:
    """Whether skipped blocks might have written any of these bytes."""

def close_gaps(address: int, size: int, /) -> None: ...
def encode_tensor_map(
    address: int,
    dtype: str,
    dims: Sequence[int],
    strides: Sequence[int],
    box: Sequence[int],
    im2col: tuple[Sequence[int], Sequence[int], int, int, str] | None,
    element_strides: Sequence[int],
    interleave: str,
    swizzle: str,
    oob_fill: str,
    /,
) -> bytes: ...
def encode_amd_descriptor(
    address: int,
    element_bytes: int,
    shape: Sequence[int],
    strides: Sequence[int],
    tile: Sequence[int],
    pad_amount: int,
    pad_interval: int,
    /,
) -> bytes: ...
def layout_names() -> list[str]: ...
def layout(name: str, /) -> tuple[str, str, str]:
    """As JSON, text and SVG."""
