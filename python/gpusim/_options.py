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


def native_options(options: Options) -> _core.Options:
    known = Options.__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f"unknown option {name!r}; the options are {', '.join(known)}")
    native = _core.Options()
    native.check = bool(options.get("check", native.check))
    native.profile = bool(options.get("profile", native.profile))
    native.seed = integer("seed", options.get("seed", native.seed), 64)
    native.seeds = integer("seeds", options.get("seeds", native.seeds), 64, 1)
    native.threads = integer("threads", options.get("threads", native.threads), 10)
    native.max_steps = integer("max_steps", options.get("max_steps", native.max_steps), 64, 1)
    native.allow = _rules(options.get("allow", ()))
    native.deny = _rules(options.get("deny", ()))
    native.all_warnings = bool(options.get("all_warnings", native.all_warnings))
    native.validate()
    return native


def _rules(rules: str | Sequence[str]) -> list[str]:
    return [rules] if isinstance(rules, str) else list(rules)
