#!/usr/bin/env python3
"""Installs gpusim in each documented way, outside the checkout, and runs traces with the result.

Each way must pass a correct kernel and report a faulty one, after its sources have been deleted.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+))\.so.*")
RUN_TRACE = """import gpusim, sys
report = gpusim.run_trace(sys.argv[1])
print(report)
sys.exit(not report.ok)"""
START_DRIVER = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"

Word = str | Path


class Failure(Exception):
    pass


@dataclass
class Place:
    """An empty folder to work in, and the build folder that `cmake --install` takes."""

    folder: Path
    build: Path

    def run(self, *command: Word, status: int = 0) -> str:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        # ccache knows pip's commands again if they have CMake's usual name for the compiler, and
        # the build is inside the copy of the source.
        environment.setdefault("CXX", "c++")
        environment["SKBUILD_BUILD_DIR"] = "build"
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if result.returncode != status:
            words = " ".join(map(str, command))
            raise Failure(f"{words}\n{result.stdout}gave {result.returncode}, not {status}")
        return result.stdout

    def repository(self) -> Path:
        """A new one, so that it has the changes that are not committed."""
        source = self.folder / "source"
        shutil.copytree(ROOT, source, ignore=not_source)
        git = ("git", "-C", source, "-c", "user.name=gpusim", "-c", "user.email=")
        self.run(*git, "init", "--initial-branch=main")
        self.run(*git, "add", ".")
        self.run(*git, "commit", "--no-gpg-sign", "--message=Copy")
        return source

    def virtual_environment(self) -> Path:
        self.run(sys.executable, "-m", "venv", "venv")
        return self.folder / "venv" / "bin"

    def prefix(self) -> Path:
        # Naming the component spares the manifest of a real installation.
        self.run("cmake", "--install", self.build, "--prefix", "first", "--component=Unspecified")
        return (self.folder / "first").rename(self.folder / "moved préfix")

    def consumer(self, *definitions: str) -> Path:
        shutil.copytree(ROOT / "tests/package/consumer", self.folder / "consumer")
        self.run("cmake", "-S", "consumer", "-B", "built", *definitions)
        self.run("cmake", "--build", "built", "--parallel", str(os.cpu_count()))
        return self.folder / "built"

    def check_runs_traces(self, *command: Word) -> None:
        traces = self.folder / "traces"
        shutil.copytree(ROOT / "traces/bugs/cp_async_wait_count", traces, dirs_exist_ok=True)
        self.run(*command, traces / "ok.toml")
        printed = self.run(*command, traces / "bug.toml", status=1)
        if "error[unwaited-copy]" not in printed:
            raise Failure(f"{command[0]} missed the bug:\n{printed}")

    def check_program(self, gpusim: Path) -> None:
        self.check_runs_traces(gpusim, "run")
        self.run(gpusim, "exec", "--", sys.executable, "-c", START_DRIVER)

    def check_python(self, programs: Path) -> None:
        self.check_runs_traces(programs / "python", "-c", RUN_TRACE)
        self.check_program(programs / "gpusim")
        self.check_self_contained(next(programs.parent.glob("lib/*/site-packages/gpusim")))

    def check_self_contained(self, folder: Path) -> None:
        files = [file for file in folder.rglob("*") if file.is_file()]
        for binary in (file for file in files if file.read_bytes().startswith(b"\x7fELF")):
            for name in re.findall(r"NEEDED +(\S+)", self.run("objdump", "-p", binary)):
                if not SYSTEM_LIBRARIES.fullmatch(name) and not (binary.parent / name).exists():
                    raise Failure(f"{binary} needs {name}, which another machine may lack")


def not_source(folder: str, names: list[str]) -> list[str]:
    at_top = Path(folder) == ROOT
    return [name for name in names if at_top and name.startswith((".", "build", "dist"))]


def cmake_install(place: Place) -> None:
    prefix = place.prefix()
    place.check_program(prefix / "bin" / "gpusim")
    place.check_self_contained(prefix)


def find_package(place: Place) -> None:
    built = place.consumer(f"-DCMAKE_PREFIX_PATH={place.prefix()}")
    place.check_runs_traces(built / "run_trace")


def fetch_content(place: Place) -> None:
    source = place.repository()
    built = place.consumer(f"-DREPOSITORY={source}")
    shutil.rmtree(source)
    shutil.rmtree(built / "_deps" / "gpusim-src")
    commands = json.loads((built / "compile_commands.json").read_text())
    if slow := [each["file"] for each in commands if " -O" not in each["command"]]:
        raise Failure(f"{slow[0]} is not optimised")
    place.check_runs_traces(built / "run_trace")
    place.check_program(built / "_deps" / "gpusim-build" / "gpusim")


def fetch_headers(place: Place) -> None:
    """The layout rules need none of the simulator's libraries."""
    without_boost = ("-DHEADERS_ONLY=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON")
    place.consumer(f"-DREPOSITORY={place.repository()}", *without_boost)


def wheel(place: Place) -> None:
    """By way of a source distribution, which must thus be whole too."""
    source, programs = place.repository(), place.virtual_environment()
    place.run(programs / "pip", "install", "build")
    place.run(programs / "python", "-m", "build", "--outdir", "dist", source)
    shutil.rmtree(source)
    place.run(programs / "pip", "install", *place.folder.glob("dist/*.whl"))
    place.check_python(programs)


def pip_from_git(place: Place) -> None:
    source, programs = place.repository(), place.virtual_environment()
    place.run(programs / "pip", "install", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    place.check_python(programs)


WAYS: dict[str, Callable[[Place], None]] = {
    way.__name__.replace("_", "-"): way
    for way in (cmake_install, find_package, fetch_content, fetch_headers, wheel, pip_from_git)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--way", action="append", choices=WAYS, help="default: each")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="what `make` built")
    options = parser.parse_args()
    failed = False
    for name in options.way or WAYS:
        with tempfile.TemporaryDirectory(prefix="gpusim-") as folder:
            try:
                WAYS[name](Place(Path(folder), options.build.resolve()))
                print(f"{name}: works", flush=True)
            except Failure as failure:
                print(f"{name}: FAILED: {failure}", flush=True)
                failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
