"""Building the programs in this folder, and running them under `gpusim exec`."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHARED = ("-cudart", "shared")

Require = Callable[[object, str], None]


def ptx_only(sm: str = "90a") -> tuple[str, ...]:
    """Spares the time that ptxas would take."""
    return ("-gencode", f"arch=compute_{sm},code=compute_{sm}")


def line_with(source: Path, text: str) -> int:
    (number,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return number


class Nvcc:
    """Keeps what it builds, because CUTLASS takes a minute."""

    def __init__(self, program: str, cache: Path) -> None:
        self.program = program
        self.cache = cache
        self.version = subprocess.check_output([program, "--version"], text=True)
        self.major = int(self.version.split("release ")[1].split(".")[0])
        self.root = Path(program).resolve().parents[1]

    def __call__(self, source: str | Path, *flags: object) -> Path:
        path = HERE / source
        words = ["-std=c++17", *map(str, flags)]
        recipe = repr(
            (self.version, words, str(path), path.read_text(), (HERE / "check.h").read_text())
        )
        binary = self.cache / hashlib.sha256(recipe.encode()).hexdigest()[:16] / path.stem
        if not binary.exists():
            binary.parent.mkdir(parents=True, exist_ok=True)
            draft = binary.with_suffix(".part")
            subprocess.run([self.program, path, *words, "-o", draft], check=True)
            draft.rename(binary)
        return binary


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    report: dict[str, Any]

    def errors(self) -> list[dict[str, Any]]:
        return [each for each in self.report["findings"] if each["severity"] == "error"]

    def lines(self, code: str) -> list[str]:
        """The text of the source lines that errors with this code point at."""
        sites = [site for each in self.errors() if each["code"] == code for site in each["sites"]]
        sites = [site for site in sites if site["source_file"]]
        files = {
            name: Path(name).read_text().splitlines() for name in {s["source_file"] for s in sites}
        }
        for site in sites:
            assert f"{site['source_file']}:{site['source_line']}" in self.err
        return [files[site["source_file"]][site["source_line"] - 1] for site in sites]


class Exec:
    def __init__(self, gpusim: Path) -> None:
        self.gpusim = gpusim

    def __call__(self, *command: object, options: tuple[object, ...] = ()) -> Outcome:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            words = [self.gpusim, "exec", "--report", report, *options, "--", *command]
            done = subprocess.run(
                list(map(str, words)), capture_output=True, text=True, timeout=600
            )
            assert report.exists(), done.stderr
            return Outcome(
                done.returncode, done.stdout, done.stderr, json.loads(report.read_text())
            )

    def replays(self, captures: Path) -> str:
        """The last line of `gpusim test`."""
        done = subprocess.run([self.gpusim, "test", captures], capture_output=True, text=True)
        return done.stdout.splitlines()[-1]
