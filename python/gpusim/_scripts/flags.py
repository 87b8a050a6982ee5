"""The options that `python -m gpusim` and pytest share. pytest spells --arch as --gpusim-arch."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._errors import InputError
from .._options import Options, native_options
from .session import OnFailure, Session, Settings, Show

_RULE = {"action": "append", "metavar": "CODE[[:FILE]:LINE]", "default": []}
_FLAGS: dict[str, dict[str, Any]] = {
    "arch": {
        "metavar": "ARCH",
        "default": "sm_90a",
        "help": "the GPU, such as sm_80, sm_90a (the default), gfx942, gfx950 or gfx1250",
    },
    "allow": {**_RULE, "help": "leave out these findings"},
    "deny": {**_RULE, "help": "make errors of these warnings"},
    "all-warnings": {"action": "store_true", "help": "also show warnings in the compiler's code"},
    "autotune": {
        "choices": ["all", "first"],
        "default": "all",
        "help": "check every configuration (the default), or only the first that fits",
    },
    "profile": {"action": "store_true", "help": "show bank conflicts and sectors by line"},
    "capture": {"type": Path, "metavar": "DIR", "help": "save each launch there as a trace"},
    "no-check": {"action": "store_true", "help": "report only what stops a kernel; faster"},
    "seed": {"type": int, "metavar": "N", "default": 0, "help": "pick another legal schedule"},
    "seeds": {"type": int, "metavar": "N", "default": 1, "help": "try this many schedules"},
    "threads": {"type": int, "metavar": "N", "default": 0, "help": "host threads for a launch"},
    "max-steps": {"type": int, "metavar": "N", "help": "warp instructions that a block may run"},
    "sms": {"type": int, "metavar": "N", "help": "shrink the GPU to this many multiprocessors"},
    "sample": {
        "type": int,
        "metavar": "N",
        "help": "run only this many blocks of each larger launch; the verdict is then partial",
    },
}


def declare(add: Callable[..., object], prefix: str) -> None:
    for name, details in _FLAGS.items():
        add(prefix + name, dest="gpusim_" + name.replace("-", "_"), **details)


def seeds_from(given: argparse.Namespace) -> range:
    return range(given.gpusim_seed, given.gpusim_seed + given.gpusim_seeds)


def session_from(given: argparse.Namespace, show: Show, on_failure: OnFailure) -> Session:
    """Raises InputError for a bad value."""
    options = Options(
        check=not given.gpusim_no_check,
        profile=given.gpusim_profile,
        seed=given.gpusim_seed,
        threads=given.gpusim_threads,
        allow=given.gpusim_allow,
        deny=given.gpusim_deny,
        all_warnings=given.gpusim_all_warnings,
        sms=given.gpusim_sms,
        sample=given.gpusim_sample,
    )
    if given.gpusim_max_steps is not None:
        options["max_steps"] = given.gpusim_max_steps
    native_options({**options, "seeds": given.gpusim_seeds})
    settings = Settings(
        given.gpusim_arch,
        options,
        tunes_all=given.gpusim_autotune == "all",
        capture_folder=given.gpusim_capture and _made(given.gpusim_capture),
    )
    return Session(settings, show, on_failure)


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder '{folder}': {error.strerror}") from None
    return folder.resolve()
