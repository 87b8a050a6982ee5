"""python -m gpusim: runs a script with its GPU kernels on the simulator."""

import argparse
import atexit
import os
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import __version__
from ._errors import Error, InputError, KernelError
from ._scripts import environment, flags, seeds
from ._scripts.session import Session, counting_note, is_same

_FINDING, _BAD_INPUT, _UNSUPPORTED = 1, 2, 3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m gpusim",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS...]",
        description="Runs a script with its GPU kernels on the simulator.",
        epilog="The status is 1 after an error finding, 3 after code that gpusim does not model, "
        "and otherwise the script's own.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gpusim {__version__}")
    flags.declare(parser.add_argument, "--")
    parser.add_argument("-m", action="store_true", help="run a module, as python -m does")
    parser.add_argument("--outcome", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _run(command: list[str], is_module: bool) -> None:
    sys.argv = command
    if is_module:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        return
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(command[0]))
    runpy.run_path(os.path.abspath(command[0]), run_name="__main__")


def _status_of_script(command: list[str], is_module: bool, session: Session) -> int:
    try:
        _run(command, is_module)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except Exception as error:
        if not any(is_same(each, error) for each in session.failures):  # Those have been shown.
            _print_traceback(error)
        return 1
    return 0


def _print_traceback(error: Exception) -> None:
    """As Python would, from the script's own first frame on."""
    frames = error.__traceback__
    while frames and any(frames.tb_frame.f_globals is each for each in (globals(), vars(runpy))):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def _show(text: str) -> None:
    sys.stdout.flush()
    print(text, file=sys.__stderr__, flush=True)


def _show_failure(failure: Error, is_news: bool) -> None:
    if is_news:
        _show(f"{failure}\n")


def _finish_script() -> None:
    """As Python would only when it exits, which is too late for the verdict."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()


def _conclude(session: Session, outcome: Path | None, scripts_own: int) -> int:
    session.settle()
    if session.counted:
        _show(counting_note(session.counted.values(), "--all-warnings"))
    _show(session.summary())
    if outcome:
        seeds.write_outcome(outcome, bool(session.failures), session.counts().steered != 0)
    session.close()
    if any(isinstance(each, KernelError) for each in session.failures):
        return _FINDING
    return _UNSUPPORTED if session.failures else scripts_own


def _status_under_seeds(given: argparse.Namespace) -> int:
    own_words = sys.orig_argv[1 : -len(given.command)]

    def command_with(options: Sequence[str]) -> list[str]:
        return [sys.executable, *own_words, *options, *given.command]

    return seeds.try_seeds(flags.seeds_from(given), command_with)


def main() -> NoReturn:
    parser = _parser()
    given = parser.parse_args()
    command = given.command[1:] if given.command[:1] == ["--"] else given.command
    if not command:
        parser.error("name a script to run")
    if not given.m and not os.path.exists(command[0]):
        parser.error(f"cannot find the script '{command[0]}'")
    try:
        is_in_place = environment.is_in_place()
        session = flags.session_from(given, lambda text, key: _show(text), _show_failure)
    except InputError as error:
        parser.exit(_BAD_INPUT, f"error: {error}\n")

    if given.gpusim_seeds > 1:
        session.close()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # The script's own process has the traceback.
        sys.exit(_status_under_seeds(given))
    if not is_in_place:
        environment.restart()
    session.start()
    own_process, exit_at_once = os.getpid(), os._exit

    def verdict(status: int) -> int:
        return _conclude(session, given.outcome, status) if os.getpid() == own_process else status

    os._exit = lambda status: exit_at_once(verdict(status))  # It must not hide a finding.
    try:
        status = _status_of_script(command, given.m, session)
    except KeyboardInterrupt:
        session.close()
        raise
    if os.getpid() == own_process:
        _finish_script()
    os._exit = exit_at_once
    sys.exit(verdict(status))


if __name__ == "__main__":
    main()
