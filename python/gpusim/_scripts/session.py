"""The launches of one program, and everything that went wrong in them.

Each of its processes writes to one journal, through gpusim's libcuda. This one also reads it, after
each of its own launches and operators that has had something to say.
"""

import copy
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .. import _core
from .._errors import Error, KernelError, UnsupportedError
from .._options import Options, native_options
from .._report import Finding, Report, read_report
from . import environment

Show = Callable[[str, str], None]  # Takes a text, and a key that repeats of it would share.
OnFailure = Callable[[Error, bool], None]  # Takes the error, and whether it says anything new.

__tracebackhide__ = True  # pytest leaves this module's frames out of tracebacks.


@dataclass(frozen=True)
class Settings:
    arch: str
    options: Options
    tunes_all: bool
    capture_folder: Path | None


class Counts(NamedTuple):
    launches: int
    steered: int  # Those whose clean verdict depended on the schedule.
    sampled: int  # Those with blocks skipped.


class Session:
    """It remembers each failure that it raises, since the program may swallow the exception."""

    def __init__(self, settings: Settings, show: Show, on_failure: OnFailure) -> None:
        """Raises InputError for a bad setting."""
        self._options = settings.options.copy()
        self._journal = _core.Journal(
            settings.arch,
            native_options(self._options),
            str(settings.capture_folder or ""),
            environment.inherited_folder(),
        )
        os.environ[_core.SESSION_VARIABLE] = self._journal.folder
        os.environ["GPUSIM_AUTOTUNE"] = "all" if settings.tunes_all else "first"
        self.arch = self._journal.arch
        self.failures: list[Error] = []
        # The warnings that are only counted: the code for each identity.
        self.counted: dict[str, str] = {}
        self._show = show
        self._on_failure = on_failure
        self._shown: set[str] = set()
        self._warnings = 0
        self._errors = 0
        self._watchers: list[list[tuple[str, Report]]] = []
        self._unread: dict[str, list[Report]] = {}  # Refused launches, by their thread.
        self._lock = threading.RLock()

    def start(self) -> None:
        """The process must have gpusim's environment."""
        environment.load_layer()
        from gpusim_layer import library, sites

        self._library, self._sites = library, sites
        self._publish_options()
        library.listen(self._raise_news)

    def close(self) -> None:
        self._journal.close()

    def counts(self) -> Counts:
        return Counts(*self._journal.counts())

    def set_seed(self, seed: int) -> None:
        self._options["seed"] = seed
        self._publish_options()

    def settle(self, waits: bool = False) -> None:
        """Gives all that has been launched its verdict, in this process and in the others. With
        `waits`, nothing that comes later can race with it."""
        self._library.drain(waits)
        self._read_journal()
        for reports in self._unread.values():
            for report in reports:
                self._judge(report, "")
        self._unread.clear()

    @contextmanager
    def profiled(self) -> Iterator[list[tuple[str, Report]]]:
        """Collects where each launch came from, and its report with a profile."""
        self._watchers.append([])
        self._publish_options()
        try:
            yield self._watchers[-1]
            self._raise_news()
        finally:
            self._watchers.pop()
            self._publish_options()

    def summary(self) -> str:
        counts = self.counts()
        parts = [
            counted(counts.launches, "launch", "launches") + f" on {self.arch}",
            counted(self._errors, "error", "errors"),
            counted(self._warnings, "warning", "warnings"),
        ]
        if any(isinstance(failure, UnsupportedError) for failure in self.failures):
            parts.append("and code that is not modelled")
        remark = "" if self.failures else steering_remark(counts.steered, "--seeds")
        return f"gpusim: {', '.join(parts)}{remark}{sampling_remark(counts.sampled)}"

    def _publish_options(self) -> None:
        profile = self._options["profile"] or bool(self._watchers)
        self._journal.set_options(native_options({**self._options, "profile": profile}))
        self._library.reread_settings(os.fsencode(self._journal.folder))

    def _raise_news(self) -> None:
        known = len(self.failures)
        self._read_journal(self._callers_line)
        if self.failures[known:]:
            # A copy, since the traceback would keep the program's frames and tensors alive.
            raise copy.copy(self.failures[known]) from None

    def _callers_line(self) -> str:
        frame = self._sites.users_frame()
        return _core.describe_line(frame.f_code.co_filename, frame.f_lineno, "noticed here")

    def _read_journal(self, callers_line: Callable[[], str] = str) -> None:
        with self._lock:
            for kind, text, report, origin in self._journal.read():
                match kind:
                    case "findings":
                        self._judge(read_report(report), origin)
                    case "unread":
                        self._unread.setdefault(text, []).append(read_report(report))
                    case "read":
                        self._unread.pop(text, None)
                    case "remark":
                        self._show_note(text)
                    case _:
                        error = UnsupportedError(f"unsupported: {text}\n{callers_line()}".rstrip())
                        self._fail(error, self._is_new(text))

    def _judge(self, report: Report, origin: str) -> None:
        self.counted |= {each._identity: each.code for each in report.counted}
        for watcher in self._watchers if report.stats["warp_instructions"] else ():
            watcher.append((origin, report))
        self._show_news(report, origin)
        if not report.ok:
            news = self._new_among(report.errors)
            self._errors += len(news)
            text = "\n".join([*map(str, report.errors), origin])
            self._fail(KernelError(text.rstrip()), bool(news))

    def _fail(self, error: Error, is_news: bool) -> None:
        self.failures.append(error)
        self._on_failure(error, is_news)

    def _show_news(self, report: Report, origin: str) -> None:
        """A loop of launches says each thing once."""
        warnings = self._new_among([each for each in report.findings if each.severity == "warning"])
        self._warnings += len(warnings)
        if self._options["profile"] and report.profile and report.ok:
            key = origin or repr([(line["file"], line["line"]) for line in report.profile])
            if self._is_new(key):
                self._show(f"{report}\n{origin}", key)
            return
        for warning in warnings:
            self._show(f"{warning}\n{origin}", warning._identity)
        # One note at the end counts the warnings of all launches, and the summary the steered ones.
        own_count = _core.describe_counted([each.code for each in report.counted], "--all-warnings")
        for note in report.notes:
            if note not in (own_count, _core.SCHEDULE_NOTE):
                self._show_note(note)

    def _show_note(self, note: str) -> None:
        if self._is_new(note):
            self._show(f"note: {note}", note)

    def _new_among(self, findings: list[Finding]) -> list[Finding]:
        return [each for each in findings if self._is_new(each._identity)]

    def _is_new(self, news: str) -> bool:
        is_new = news not in self._shown
        self._shown.add(news)
        return is_new


def is_same(failure: Error, raised: BaseException | None) -> bool:
    return isinstance(raised, Error) and raised.args == failure.args


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def steering_remark(launches: int, option: str) -> str:
    return f"; {launches} depended on the schedule (see {option})" if launches else ""


def sampling_remark(launches: int) -> str:
    return f"; partial: blocks were skipped in {launches}" if launches else ""


def counting_note(codes: Iterable[str], option: str) -> str:
    return f"note: {_core.describe_counted(list(codes), option)}"
