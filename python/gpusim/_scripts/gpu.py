"""What scripts are told about the simulated GPU."""

import re
from dataclasses import dataclass

from .. import _core

# gpusim does not model time, so whatever a script measures takes this long.
ELAPSED_MS = 1.0


@dataclass(frozen=True)
class Gpu:
    arch: str
    capability: tuple[int, int]
    warp_size: int
    shared_bytes: int
    multiprocessors: int
    multiprocessor_threads: int
    # Nothing in the simulator depends on these. They are about an H100's.
    memory_bytes: int = 80 << 30
    l2_bytes: int = 50 << 20
    clock_khz: int = 1_980_000
    memory_clock_khz: int = 2_619_000
    memory_bus_bits: int = 5120
    registers: int = 65536
    block_threads: int = 1024

    @property
    def is_amd(self) -> bool:
        return self.arch.startswith("gfx")

    @property
    def name(self) -> str:
        return f"{'AMD' if self.is_amd else 'NVIDIA'} {self.arch} (gpusim)"


def describe_gpu(arch: str, sms: int | None) -> Gpu:
    """Raises InputError if gpusim knows no such GPU, or it has fewer multiprocessors."""
    arch = _core.usual_arch(arch)
    if re.fullmatch(r"sm_(90|1\d\d)f?", arch):
        arch = arch.removesuffix("f") + "a"  # Triton compiles for nothing else from Hopper on.
    hardware = _core.hardware(arch, sms or 0)
    number = int(re.sub(r"\D", "", arch))
    major, minor = divmod(number // 10 if arch.startswith("gfx") else number, 10)
    return Gpu(arch, (major, minor), *hardware)
