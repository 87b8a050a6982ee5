"""The keywords that every run takes, and the checks on numbers that go to the extension."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from . import _core
from ._errors import InputError


class Options(TypedDict, total=False):
    """As the options of `gpusim run`."""

    check: bool
    profile: bool
    seed: int
    seeds: int
    threads: int
    max_steps: int
    allow: str | Sequence[str]
    deny: str | Sequence[str]
    all_warnings: bool
    sms: int | None
    sample: int | None


def integer(what: str, value: Any, bits: int, least: int = 0) -> int:
    """`value`, if it is an integer from `least` on that needs at most `bits` bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {value!r}") from None
    if not least <= number < 1 << bits:
        raise InputError(f"{what} is {number}, but must be from {least} to {(1 << bits) - 1}")
    return number


def integers(what: str, values: Iterable[Any], bits: int, least: int = 0) -> list[int]:
    return [integer(f"{what}[{i}]", value, bits, least) for i, value in enumerate(values)]


# The bits and the least value of each number.
_NUMBERS = {
    "seed": (64, 0),
    "seeds": (64, 1),
    "threads": (10, 0),
    "max_steps": (64, 1),
    "sms": (32, 1),
    "sample": (63, 1),
}


def native_options(options: Options) -> _core.Options:
    native = _core.Options()
    value: Any
    for name, value in options.items():
        if name not in Options.__annotations__:
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"unknown option {name!r}; the options are {known}")
        if name in ("allow", "deny"):
            setattr(native, name, _rules(value))
        elif name not in _NUMBERS:
            setattr(native, name, bool(value))
        elif value is not None or name not in ("sms", "sample"):
            setattr(native, name, integer(name, value, *_NUMBERS[name]))
    native.validate()
    return native


def _rules(rules: str | Sequence[str]) -> list[str]:
    return [rules] if isinstance(rules, str) else list(rules)
