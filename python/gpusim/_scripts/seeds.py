"""--seeds for a whole script, which runs in a fresh process for each."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import _core

_INTERRUPTIONS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, signal.SIGPIPE}


@dataclass(frozen=True)
class _Run:
    seed: int
    status: int
    is_final: bool  # gpusim has said why it failed, or someone has ended it.
    was_steered: bool
    out: bytes
    err: bytes


def schedule_finding(what: str, failing: int, passing: int, option: str) -> str:
    return (
        f"error[schedule-dependent]: {what} fails under seed {failing}, but passes under seed "
        f"{passing}: its result depends on the schedule\n"
        f"  = help: repeat it with {option} {failing}"
    )


def write_outcome(file: Path, has_failures: bool, was_steered: bool) -> None:
    """How a run tells try_seeds() what its status does not."""
    file.write_text(json.dumps([has_failures, was_steered]))


def try_seeds(seeds: range, command_with: Callable[[Sequence[str]], list[str]]) -> int:
    """Returns the status. Shows the output of the first run, and of the first later one to fail."""
    source = _core.RepeatedInput()

    def run(seed: int, is_shown: bool = False) -> _Run:
        with tempfile.NamedTemporaryFile() as outcome:
            command = command_with([f"--seed={seed}", "--seeds=1", f"--outcome={outcome.name}"])
            done = subprocess.run(command, stdin=source.start(), capture_output=not is_shown)
            has_failures, was_steered = json.loads(outcome.read() or "[false, false]")
        status = done.returncode if done.returncode >= 0 else 128 - done.returncode
        is_final = has_failures or -done.returncode in _INTERRUPTIONS
        return _Run(seed, status, is_final, was_steered, done.stdout, done.stderr)

    first = run(seeds[0], is_shown=True)
    # After a failure, the search is for a seed that passes.
    if first.is_final or (first.status and not first.was_steered):
        return first.status
    for later in map(run, seeds[1:]):
        if not later.is_final and bool(later.status) == bool(first.status):
            continue
        if not later.status:
            return _blame(first, later)
        _say(f"note: the script ran again, with seed {later.seed}")
        sys.stdout.buffer.write(later.out)
        sys.stdout.flush()
        sys.stderr.buffer.write(later.err)
        if later.is_final:
            return later.status
        # A script may fail just because it has run before.
        if not run(first.seed).status:
            return _blame(later, first)
        _say(f"note: it now fails with seed {first.seed} too, so the schedule is not the cause")
        return later.status
    _say(f"gpusim: seeds {seeds[0]} to {seeds[-1]} all {'failed' if first.status else 'passed'}")
    return first.status


def _blame(failing: _Run, passing: _Run) -> int:
    _say(schedule_finding("the script", failing.seed, passing.seed, "--seed"))
    return 1


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
