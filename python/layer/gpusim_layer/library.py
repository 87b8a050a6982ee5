"""The calls that gpusim's libcuda has for this layer. sim/runtime/cuda/driver/scripts.h is their
other side."""

import atexit
import ctypes
import functools
import os
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from typing import Any, NoReturn

# gpusim does not model time, so whatever a script measures takes this long.
ELAPSED_MS = 1.0

LATE_CALL = ctypes.CFUNCTYPE(None, c_size_t)

cuda = ctypes.CDLL("libcuda.so.1")


def _call(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((f"gpusim_{name}", cuda))


_PLACE = (c_int, c_void_p, c_size_t)  # The GPU, the stream and the site.
_WORDS = (c_void_p, c_size_t)

add_site = _call("add_site", c_size_t, c_char_p, c_int, c_char_p)
set_site = _call("set_site", None, c_size_t)
locate = _call("locate", c_int, *_PLACE, *_WORDS)
operate = _call("operate", c_int, *_PLACE, *_WORDS, c_bool)
postpone = _call("postpone", c_int, *_PLACE, LATE_CALL, c_size_t)
offer = _call("offer", None, c_void_p, c_size_t)
take_returned = _call("take_returned", c_size_t, *_WORDS)
tensor_usage = _call("tensor_usage", None, c_int, c_bool, c_void_p)
read_suspects = _call("read_suspects", c_uint32, c_size_t, c_void_p, c_void_p, c_uint32)
mark_suspects = _call("mark_suspects", None, c_void_p, c_void_p, c_uint32, c_bool)
use_suspects = _call("use_suspects", None, c_size_t, c_uint32)
pattern_bytes = _call("pattern_bytes", c_size_t, c_void_p, c_size_t)
repeat = _call("repeat", None, c_void_p, c_size_t)
multiply = _call("multiply", None, c_bool, *3 * [c_void_p], *3 * [c_size_t])
load_kernel = _call(
    "load_kernel", c_int, c_int, c_char_p, c_char_p, c_char_p, c_size_t, c_char_p, *_WORDS, c_void_p
)
launch = _call("launch", c_char_p, c_char_p, c_char_p, c_size_t, *_WORDS)
reread_settings = _call("reread_settings", None, c_char_p)
drain = _call("drain", None, c_bool)
_keep_going = _call("keep_going", c_void_p, c_bool)
_refuse = _call("refuse", None, c_char_p)

# A task that is left may need Python, which is gone when the library is unloaded.
atexit.register(drain, False)

_listener: Callable[[], None] | None = None
_own_entries = ctypes.c_uint64.from_address(_keep_going(False))
_heard_entries = 0
_thread = threading.local()


def __tracebackhide__(raised: Any) -> bool:
    """pytest leaves the frames of a module that has this out of these failures' tracebacks."""
    return raised is not None and raised.type.__module__ == "gpusim"


@functools.cache
def arch() -> str:
    return str(_call("arch", c_char_p)().decode())


def is_amd() -> bool:
    return arch().startswith("gfx")


def cubin_usage(cubin: bytes, kernel: str) -> list[int]:
    """A thread's registers and stack, and the most threads of a block."""
    usage = (c_uint32 * 3)()
    call = _call("cubin_usage", None, c_char_p, c_size_t, c_char_p, c_void_p)
    call(cubin, len(cubin), kernel.encode(), usage)
    return list(usage)


def add_words(words: "array[int]", tensor: Any, role: int, detail: int = 0) -> None:
    """As a ListedTensor has them."""
    shape = tensor.shape
    head = (role, detail, tensor.data_ptr(), tensor.itemsize, len(shape))
    words.extend((*head, *shape, *tensor.stride()))


def address_of(name: str) -> int | None:
    return ctypes.cast(getattr(cuda, f"gpusim_{name}"), c_void_p).value


def listen(listener: Callable[[], None] | None) -> None:
    """`listener` reads the journal, and raises what has gone wrong. Without one, the process ends
    or its GPU fails, as under `gpusim exec`."""
    global _listener
    _listener = listener
    _keep_going(listener is not None)


os.register_at_fork(after_in_child=lambda: listen(None))


def has_news() -> bool:
    return _own_entries.value != _heard_entries


def heed(result: int = 0) -> None:
    """Call it after each task, with CUDA's result."""
    global _heard_entries
    if _own_entries.value != _heard_entries and not getattr(_thread, "is_deaf", False):
        _heard_entries = _own_entries.value
        if _listener is not None:
            _listener()
    if result:
        text = c_char_p()
        cuda.cuGetErrorString(result, ctypes.byref(text))
        raise RuntimeError(f"CUDA error: {(text.value or b'').decode()}")


@contextmanager
def unheeded() -> Iterator[None]:
    """For work within a call to CUDA. What goes wrong in it is raised by the next task."""
    was_deaf, _thread.is_deaf = getattr(_thread, "is_deaf", False), True
    try:
        yield
    finally:
        _thread.is_deaf = was_deaf


def note_stop(cause: str) -> None:
    """Gives the run status 3."""
    _refuse(os.fsencode(cause))


def refuse(cause: str) -> NoReturn:
    note_stop(cause)
    heed()
    raise NotImplementedError(cause)
