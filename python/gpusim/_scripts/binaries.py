"""What an assembled kernel says it uses: a thread's registers, and its bytes of local memory."""

import re
import subprocess
import tempfile
from pathlib import Path


def nvidia_usage(cubin: bytes, cuobjdump: str) -> tuple[int, int]:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(cubin)
        command = [cuobjdump, "--dump-resource-usage", file.name]
        listing = subprocess.check_output(command, text=True)
    registers, stack = re.findall(r"REG:(\d+) STACK:(\d+)", listing)[-1]
    return int(registers), int(stack)


def amd_usage(code_object: bytes) -> tuple[int, int]:
    """From its metadata, where MessagePack has each number straight after its key."""

    def number(key: bytes) -> int:
        at = code_object.index(key) + len(key)
        width = {0xCC: 1, 0xCD: 2, 0xCE: 4}.get(code_object[at])
        return int.from_bytes(code_object[at + 1 : at + 1 + width]) if width else code_object[at]

    return number(b"\xab.vgpr_count"), number(b"\xbb.private_segment_fixed_size")
