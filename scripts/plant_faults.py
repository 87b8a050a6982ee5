#!/usr/bin/env python3
"""Plants faults in the simulator, one at a time, and checks that `replay` catches each.

The sources stay as they are: a changed copy of one file is linked ahead of the library.
"""

import argparse
import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = "gpusim-hwcheck-planted"


@dataclass
class Fault:
    name: str
    file: str
    right: str
    wrong: str

    def planted_source(self) -> str:
        source = (ROOT / self.file).read_text()
        if (count := source.count(self.right)) != 1:
            sys.exit(f"error: {self.file} has {self.right!r} {count} times, not once")
        return source.replace(self.right, self.wrong)


def replay_with(source: str, build: Path) -> str:
    """The first failure, or else the total, of a replay by a simulator that has `source` in it."""
    (build / "hwcheck" / "planted.cpp").write_text(source)
    built = subprocess.run(
        ["cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", TARGET],
        capture_output=True,
        text=True,
    )
    if built.returncode != 0:
        sys.exit(f"error: cannot build {TARGET}\n{built.stdout}{built.stderr}")
    command: list[str | Path] = [build / TARGET, "replay", ROOT / "traces" / "recorded"]
    line = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as replay:
        for line in replay.stdout or []:
            if line.startswith("FAIL "):
                replay.kill()
                return "FAIL in " + line.strip().rpartition(": ")[2]
    return line.strip() if replay.returncode == 0 else f"status {replay.returncode}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=ROOT / "build" / "planted")
    parser.add_argument("--dry-run", action="store_true", help="only check that each fault fits")
    options = parser.parse_args()
    table = tomllib.loads((ROOT / "scripts" / "planted_faults.toml").read_text())
    faults = [Fault(**row) for row in table["fault"]]
    sources = [fault.planted_source() for fault in faults]
    if options.dry_run:
        return 0
    # A planted file takes the place of one object, so each file must have its own.
    configure = ["cmake", "-S", ROOT, "-B", options.build, "-DGPUSIM_MERGE_SOURCES=OFF"]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)

    verdict = replay_with("", options.build)
    print(f"no fault: {verdict}", flush=True)
    if not verdict.endswith(" 0 failed"):
        return 1
    missed = 0
    for fault, source in zip(faults, sources, strict=True):
        verdict = replay_with(source, options.build)
        # A crash is no verdict.
        caught = verdict.startswith("FAIL")
        missed += not caught
        print(f"{'caught' if caught else 'MISSED'}: {fault.name} ({verdict})", flush=True)
    print(f"{len(faults) - missed} caught, {missed} missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
