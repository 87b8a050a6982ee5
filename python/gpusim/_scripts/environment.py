"""Puts this process, and all that it starts, under gpusim's CUDA libraries."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from .. import _core
from .._errors import InputError

_LIBRARIES = Path(__file__).parent.parent / "lib" / "gpusim"
# Has the id of a process that has restarted itself, and whose session folder is there already.
_RESTARTED = "GPUSIM_RESTARTED"


def _variables() -> dict[str, str]:
    if not (_LIBRARIES / "redirect.so").exists():
        raise InputError(
            f"gpusim's CUDA libraries are not in {_LIBRARIES}; building them takes liblz4-dev "
            "and libzstd-dev"
        )
    return _core.program_environment(str(_LIBRARIES.resolve()))


def is_in_place() -> bool:
    return os.environ.get("LD_AUDIT") == _variables()["LD_AUDIT"]


def inherited_folder() -> str:
    """Empty unless restart() has started this very process."""
    has_restarted = os.environ.pop(_RESTARTED, None) == str(os.getpid())
    return os.environ[_core.SESSION_VARIABLE] if has_restarted else ""


def restart() -> NoReturn:
    """The dynamic linker reads its variables only as a program starts."""
    sys.stdout.flush()
    variables = os.environ | _variables() | {_RESTARTED: str(os.getpid())}
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], variables)


def load_layer() -> None:
    """Python has done so already, unless an option such as -I has kept it from PYTHONPATH."""
    if "gpusim_layer" not in sys.modules:
        sys.path.append(str(_LIBRARIES / "python"))
        from gpusim_layer import hooks

        hooks.install()
