"""Runs the manual's commands as a reader would, in a folder that looks like a built checkout."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from manual import ROOT, Command, is_shown

Require = Callable[[object, str], None]

# The commands that are too slow to run here, or would change the machine, and what runs them
# instead. Their make targets, options and paths are still checked.
RUN_ELSEWHERE = {
    r"make\b|\.ci/run|scripts/(setup\.sh|(compare_descriptors|check_install|fuzz)\.py)": ".ci/run",
    r"cmake |ctest ": "scripts/check_install.py, and the test `package` of `make test`",
    r"pip |python3 -m venv |\. \.venv/": "scripts/check_install.py",
    r"build/\w+_tests\b|gpusim-hwcheck replay traces/recorded$": "make test",
    r"scripts/plant_faults\.py": "make test, with --dry-run, since it builds once for each fault",
    r"scripts/record\.sh|gpusim-hwcheck litmus": "by hand on a GPU, for their millions of threads",
}

# What replaces a command's own values of these options, so that it ends in about a second.
SHORTENED = {
    "gpusim-hwcheck fuzz": {"--rounds": "1", "--batch": "2", "--shard": "0/50"},
    "gpusim-hwcheck survey": {"--seconds": "1"},
}

# What the folder's bin/ has. AMD's GPU is the one in tests/stand_in, and NVIDIA's is `gpusim exec`.
PROGRAMS = {
    "gpusim": 'exec "$GPUSIM_BUILD/gpusim" "$@"',
    "gpusim-hwcheck": """
        [ "$1" = survey ] && ROCM_PATH=$GPUSIM_BUILD/stand_in/rocm7 STAND_IN_TARGET=gfx942 \\
          CUDA_VISIBLE_DEVICES= exec "$GPUSIM_BUILD/gpusim-hwcheck" "$@"
        exec gpusim exec --no-check -- "$GPUSIM_BUILD/gpusim-hwcheck" "$@"
    """,
    "python": f'exec {shlex.quote(sys.executable)} "$@"',
    "pytest": 'exec python -m pytest -p gpusim._scripts.pytest_plugin "$@"',
}


def without_variables(text: str) -> str:
    return re.sub(r'^([A-Z_]+=("[^"]*"|\S*) )+', "", text)


def runs_elsewhere(text: str) -> bool:
    return any(re.match(pattern, without_variables(text)) for pattern in RUN_ELSEWHERE)


def shortened(text: str) -> str:
    for start, options in SHORTENED.items():
        if text.startswith(start):
            for option, value in options.items():
                text = re.sub(rf" {option} \S+", "", text) + f" {option} {value}"
    return text


class Shell:
    def __init__(self, folder: Path, environment: dict[str, str], require: Require) -> None:
        self.folder = folder
        self.require = require
        self.environment = environment | {"PATH": f"{folder / 'bin'}:{environment['PATH']}"}
        (folder / "bin").mkdir()
        for name, script in PROGRAMS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def run(self, command: Command, place: str = "") -> str:
        """Holds it to its status and its output, and gives the latter."""
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", shortened(command.text)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        account = f"{place}\n$ {command.text}\n{done.stdout}"
        assert done.returncode == command.status, account
        assert command.output is None or is_shown(command.output, done.stdout), account
        return done.stdout

    def follow(self, command: Command, place: str) -> None:
        """Runs a command of the manual, or checks as much of it as can be checked here."""
        if runs_elsewhere(command.text):
            assert command.output is None, f"{place} shows output that no test compares"
            self.check_spelling(command.text, place)
            return
        tool = "llvm-mc-22" if " survey" in command.text else command.text.split()[0]
        if " build -- " in command.text:
            tool = "nvcc"
        if re.fullmatch(r"nvcc|[\w-]+-22", tool):
            self.require(shutil.which(tool), f"{place} needs {tool}")
        self.run(command, place)

    def check_spelling(self, text: str, place: str) -> None:
        """Its make targets, test programs, paths, subcommand and options must exist."""
        text = without_variables(text)
        if text.split()[0] == "make":
            self.run(Command(f"make --dry-run {text.removeprefix('make')}"), place)
        for area in re.findall(r"\b([a-z]+)_tests\b", text):
            assert any((ROOT / "tests").glob(f"**/{area}/*_test.cpp")), f"{place}: {text}"
        for path in re.findall(r"(?<!\S)(?:\.ci|examples|scripts|tests|traces)/\S+", text):
            assert (ROOT / path).exists(), f"{place}: {text}"
        own = r"(build/)?gpusim(-hwcheck)?( [a-z]+)?|python -m gpusim|pytest|scripts/\w+\.py(?= -)"
        if program := re.match(own, text):
            usage = self.run(Command(f"{program[0]} --help"), place)
            assert not program[3] or re.search(rf"Usage: \S+{program[3]}\b", usage), place
            for option in re.findall(r"--[a-z][a-z-]*", text):
                assert re.search(rf"{option}(?![\w-])", usage), f"{place}: {text}"
