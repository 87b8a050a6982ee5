#!/usr/bin/env python3
"""Fuzzes gpusim's own parsers, and the execution of what they accept, under ASan and UBSan.

It needs clang with libFuzzer, and nvcc for the seeds of fat binaries. Inputs that fail are left in
BUILD/found; run `GPUSIM_FUZZ=TARGET BUILD/gpusim-fuzz FILE` to see one again.
"""

import argparse
import gzip
import itertools
import os
import re
import struct
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LONGEST_INPUT = 40_000


def traces(folders: list[Path], vendor: str) -> Iterator[bytes]:
    for file in sorted(file for folder in folders for file in folder.rglob("*.toml")):
        trace = tomllib.loads(file.read_text())
        if trace["arch"].startswith(vendor):
            modules = [each["module"] for each in trace.get("launch", []) if "module" in each]
            module = (file.parent / modules[0]).read_bytes() if modules else b""
            yield file.read_bytes() + b"\n=== module ===\n" + module


def expressions(folders: list[Path]) -> Iterator[bytes]:
    for trace in traces(folders, ""):
        if found := re.findall(rb"\$(\([^\n$]*\))", trace):
            yield from (trace, *found)


def arrays(_: list[Path]) -> Iterator[bytes]:
    for version, descr, fortran in itertools.product((1, 2, 3), ("<u2", ">u2"), (False, True)):
        header = repr({"descr": descr, "fortran_order": fortran, "shape": (2, 3)}).encode()
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        yield b"\2\6\x93NUMPY" + bytes([version, 0]) + length + header + bytes(12)


def fat_binaries(_: list[Path]) -> Iterator[bytes]:
    for mode in ("none", "speed", "size"):  # The last two are LZ4 and zstd.
        with tempfile.NamedTemporaryFile(suffix=".fatbin") as output:
            flags = [
                "-fatbin",
                "-arch=sm_90",
                "-lineinfo",
                f"--compress-mode={mode}",
                "-o",
                output.name,
            ]
            subprocess.run(
                ["nvcc", *flags, ROOT / "traces/examples/tile_matmul/kernel.cu"], check=True
            )
            yield Path(output.name).read_bytes()


def recordings(_: list[Path]) -> Iterator[bytes]:
    for file in sorted((ROOT / "traces" / "recorded").rglob("*.gz")):
        yield from gzip.decompress(file.read_bytes()).splitlines()[::10]


SEEDS: dict[str, Callable[[list[Path]], Iterator[bytes]]] = {
    "ptx": lambda folders: traces(folders, "sm_"),
    "amdgcn": lambda folders: traces(folders, "gfx"),
    "expression": expressions,
    "npy": arrays,
    "fat-binary": fat_binaries,
    "recording": recordings,
}


def fuzz(target: str, build: Path, folders: list[Path], seconds: int) -> bool:
    corpus = build / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    (build / "found").mkdir(exist_ok=True)
    for index, seed in enumerate(SEEDS[target](folders)):
        if len(seed) <= LONGEST_INPUT:
            (corpus / f"seed{index}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", "-timeout=25"]
    flags += ["-print_funcs=0"]
    flags += [f"-artifact_prefix={build}/found/{target}-", "-verbosity=0", "-print_final_stats=1"]
    command = [str(build / "gpusim-fuzz"), *flags, str(corpus)]
    return subprocess.run(command, env=os.environ | {"GPUSIM_FUZZ": target}).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=SEEDS, help="default: each")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--traces", action="append", type=Path, default=[ROOT / "traces"])
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "fuzz")
    parser.add_argument("--compiler", default="clang++-22")
    options = parser.parse_args()
    configure = ["cmake", "-S", ROOT, "-B", options.build, "-G", "Ninja"]
    configure += [f"-DCMAKE_CXX_COMPILER={options.compiler}"]
    configure += ["-DGPUSIM_SANITIZE=address,undefined,fuzzer-no-link"]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", options.build, "--target", "gpusim-fuzz"], check=True)
    forms = options.build / "forms"
    forms.mkdir(exist_ok=True)
    subprocess.run([options.build / "gpusim-fuzz-seeds", forms], check=True)
    folders = [*options.traces, forms]
    targets = options.target or SEEDS
    failed = [t for t in targets if not fuzz(t, options.build, folders, options.seconds)]
    print(f"failed: {', '.join(failed)}" if failed else "nothing failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
