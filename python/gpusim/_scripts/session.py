"""The launches of one program, and everything that went wrong in them."""

import linecache
import sys
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from .. import _core
from .._arguments import loans_of
from .._arrays import storage_memory
from .._errors import Error, KernelError, UnsupportedError
from .._module import Module, triple
from .._options import Options, native_options
from .._report import Finding, Report
from .gpu import Gpu

_LIBRARIES = {"gpusim", "triton", "torch"}

Show = Callable[[str, str], None]  # Takes a text, and a key that repeats of it would share.
OnFailure = Callable[[Error, bool], None]  # Takes the error, and whether it says anything new.


def __tracebackhide__(raised: Any) -> bool:
    """pytest leaves the frames of a module that has this out of these failures' tracebacks."""
    return raised is not None and raised.errisinstance((KernelError, UnsupportedError))


class Launch(NamedTuple):
    module: Module
    kernel: str
    settings: str  # Tells the configurations of one kernel apart.
    arguments: Sequence[tuple[str, object]]
    grid: tuple[int, int, int]
    block: int
    cluster: int | None
    shared_bytes: int
    cooperative: bool

    def describe(self) -> str:
        return f"kernel '{self.kernel}' with grid {self.grid}, {self.settings}"


@dataclass(frozen=True)
class Settings:
    gpu: Gpu
    options: Options
    tunes_all: bool
    capture_folder: Path | None


class Session:
    """It remembers each failure that it raises, since the program may swallow the exception."""

    def __init__(self, settings: Settings, show: Show, on_failure: OnFailure) -> None:
        self.settings = settings
        self.gpu = settings.gpu
        self.failures: list[Error] = []
        self.launches = 0
        self.steered_launches = 0  # Those whose clean verdict depended on the schedule.
        self.sampled_launches = 0  # Those with blocks skipped.
        # The warnings that are only counted: the code for each identity.
        self.counted: dict[str, str] = {}
        # Storages whose addresses have become numbers, which any kernel may find in its data.
        self.exposed: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        # Their addresses and sizes at the last launch, and the loans of those.
        self._exposed_loans: tuple[object, _core.StandingLoans] = (None, _core.StandingLoans([]))
        self._native_options: dict[tuple[int, bool], _core.Options] = {}
        self._show = show
        self._on_failure = on_failure
        self._shown: set[str] = set()
        self._warnings = 0
        self._errors = 0
        self._watchers: list[list[tuple[str, Report]]] = []

    def expose(self, storage: Any) -> None:
        self.exposed[id(storage)] = storage

    def run(self, launch: Launch) -> None:
        """Raises KernelError after an error finding."""
        try:
            report = self._simulate(launch)
        except UnsupportedError as error:
            self.refuse(str(error), f"launch of {launch.describe()}")
        self.launches += 1
        self.steered_launches += _core.SCHEDULE_NOTE in report.notes
        self.sampled_launches += report.partial
        if report.printed:
            sys.stdout.write(report.printed)
        self.counted |= {each._identity: each.code for each in report.counted}
        if not (report.findings or self._watchers or self.settings.options["profile"]):
            self._show_notes(report)
            return
        with_seed = f", with seed {report.seed}" if report.seed else ""
        origin = _callers_line(f"launch of {launch.describe()}{with_seed}")
        for watcher in self._watchers:
            watcher.append((origin, report))
        self._show_news(report, origin)
        if not report.ok:
            news = self._new_among(report.errors)
            self._errors += len(news)
            self._fail(KernelError("\n".join([*map(str, report.errors), origin])), bool(news))

    def refuse(self, cause: str, label: str = "needed here") -> NoReturn:
        self._fail(UnsupportedError(f"unsupported: {cause}\n{_callers_line(label)}"))

    @contextmanager
    def profiled(self) -> Iterator[list[tuple[str, Report]]]:
        """Collects where each launch came from, and its report with a profile."""
        self._watchers.append([])
        try:
            yield self._watchers[-1]
        finally:
            self._watchers.pop()

    def summary(self) -> str:
        counts = [
            counted(self.launches, "launch", "launches") + f" on {self.gpu.arch}",
            counted(self._errors, "error", "errors"),
            counted(self._warnings, "warning", "warnings"),
        ]
        if any(isinstance(failure, UnsupportedError) for failure in self.failures):
            counts.append("and code that is not modelled")
        remark = "" if self.failures else steering_remark(self.steered_launches, "--seeds")
        remark += sampling_remark(self.sampled_launches)
        return f"gpusim: {', '.join(counts)}{remark}"

    def _simulate(self, launch: Launch) -> Report:
        exposed = list(self.exposed.values()) if self.exposed else []
        return launch.module._launch(
            launch.kernel,
            launch.arguments,
            self._loans_of(exposed),
            map(storage_memory, exposed),
            launch.grid if max(launch.grid) < 1 << 32 else triple("grid", launch.grid),
            (launch.block, 1, 1),
            None if launch.cluster is None else (launch.cluster, 1, 1),
            launch.shared_bytes,
            self._options(),
            cooperative=launch.cooperative,
            capture_folder=self._capture_folder(launch.kernel),
        )

    def _options(self) -> _core.Options:
        options = self.settings.options
        key = (options["seed"], options["profile"] or bool(self._watchers))  # The rest is fixed.
        if key not in self._native_options:
            self._native_options[key] = native_options({**options, "profile": key[1]})
        return self._native_options[key]

    def _loans_of(self, storages: list[Any]) -> _core.StandingLoans:
        """The same object while nothing has moved, which spares modules lending it all again."""
        places = ([each.data_ptr() for each in storages], [each.nbytes() for each in storages])
        known, loans = self._exposed_loans
        if places != known:
            memory = map(storage_memory, storages)
            named = ((f"the tensor at {each.address:#x}", each) for each in memory)
            loans = _core.StandingLoans(loans_of(named))
            self._exposed_loans = places, loans
        return loans

    def _capture_folder(self, kernel: str) -> str:
        """A new one, also where other threads and processes capture to the same place."""
        if self.settings.capture_folder is None:
            return ""
        number = self.launches
        while True:
            number += 1
            folder = self.settings.capture_folder / f"{number:04}_{kernel[:100]}"
            with suppress(FileExistsError):
                folder.mkdir()
                return str(folder)

    def _fail(self, error: Error, is_news: bool = True) -> NoReturn:
        self.failures.append(error)
        self._on_failure(error, is_news)
        raise error from None

    def _show_news(self, report: Report, origin: str) -> None:
        """A loop of launches says each thing once."""
        warnings = self._new_among([each for each in report.findings if each.severity == "warning"])
        self._warnings += len(warnings)
        if self.settings.options["profile"] and report.ok:
            if self._is_new(origin):
                self._show(f"{report}\n{origin}\n", origin)
            return
        for warning in warnings:
            self._show(f"{warning}\n{origin}\n", warning._identity)
        self._show_notes(report)

    def _show_notes(self, report: Report) -> None:
        if not report.notes:
            return
        # One note at the end counts the warnings of all launches, and the summary the steered ones.
        own_count = counting_note([each.code for each in report.counted], "--all-warnings")
        for note in (f"note: {each}" for each in report.notes):
            if note not in (own_count, f"note: {_core.SCHEDULE_NOTE}") and self._is_new(note):
                self._show(note, note)

    def _new_among(self, findings: list[Finding]) -> list[Finding]:
        return [each for each in findings if self._is_new(each._identity)]

    def _is_new(self, news: str) -> bool:
        is_new = news not in self._shown
        self._shown.add(news)
        return is_new


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def steering_remark(launches: int, option: str) -> str:
    return f"; {launches} depended on the schedule (see {option})" if launches else ""


def sampling_remark(launches: int) -> str:
    return f"; partial: blocks were skipped in {launches}" if launches else ""


def counting_note(codes: Iterable[str], option: str) -> str:
    return f"note: {_core.describe_counted(list(codes), option)}"


def _callers_line(label: str) -> str:
    """The innermost line of the user's own code, drawn as a finding's sites are."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if (frame.f_globals.get("__package__") or "").partition(".")[0] not in _LIBRARIES:
            file = frame.f_code.co_filename
            margin = " " * len(str(line))
            code = " ".join(linecache.getline(file, line).split())
            return f"{margin}--> {file}:{line}\n{line} | {code}\n{margin} | ^ {label}"
    return label
