"""Memory that skipped blocks might have written. The extension keeps the set, by address."""

import weakref

from . import _core
from ._arrays import Memory

_watched: set[tuple[int, int, int]] = set()


def forget_with_owner(memory: Memory) -> None:
    """Its gaps must not pass to whatever is allocated there next."""
    key = (id(memory.owner), memory.address, memory.size)
    if key not in _watched and _core.has_gaps(memory.address, memory.size):
        _watched.add(key)
        weakref.finalize(memory.owner, _forget, key)


def _forget(key: tuple[int, int, int]) -> None:
    _watched.discard(key)
    _core.close_gaps(key[1], key[2])
