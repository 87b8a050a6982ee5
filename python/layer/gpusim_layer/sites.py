"""The lines of the user's code, by the numbers that libcuda knows them by."""

import functools
import os
import sys
import threading
from types import FrameType

from . import library

_LIBRARIES = {"gpusim", "gpusim_layer", "triton", "torch"}

_is_users: dict[str, bool] = {}  # By file.


def users_frame() -> FrameType:
    """The innermost frame of the user's own code. A backward pass has its caller's."""
    own = sys._getframe(1)
    return (
        _innermost(own)
        or _innermost(sys._current_frames().get(threading.main_thread().ident or 0))
        or own
    )


def _innermost(frame: FrameType | None) -> FrameType | None:
    while frame is not None:
        file = frame.f_code.co_filename
        is_users = _is_users.get(file)
        if is_users is None:
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            is_users = _is_users[file] = package not in _LIBRARIES and file != "<string>"
        if is_users:
            break
        frame = frame.f_back
    return frame


def here(label: str) -> int:
    frame = users_frame()
    return _number(frame.f_code.co_filename, frame.f_lineno, label)


def name(text: str) -> int:
    return _number("", 0, text)


@functools.cache
def _number(file: str, line: int | None, label: str) -> int:
    return int(library.add_site(os.fsencode(file), line or 0, os.fsencode(label)))
