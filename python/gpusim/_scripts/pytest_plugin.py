"""pytest --gpusim. Without that flag it only offers its options and its fixture."""

import atexit
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .._errors import InputError
from . import environment, flags
from .seeds import schedule_finding
from .session import Session, counted, counting_note, is_same, sampling_remark, steering_remark

_NAME = "gpusim-verdicts"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpusim", "checking GPU kernels with no GPU")
    group.addoption("--gpusim", action="store_true", help="run GPU kernels on the simulator")
    flags.declare(group.addoption, "--gpusim-")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already ask for a GPU."""
    if early_config.known_args_namespace.gpusim:
        _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.gpusim and not config.pluginmanager.has_plugin(_NAME):
        _start(config, config.option)


def _start(config: pytest.Config, given: Any) -> None:
    try:
        is_in_place = environment.is_in_place()
        verdicts = _Verdicts(given)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    atexit.register(verdicts.session.close)
    if not is_in_place:
        _restart(config)
    # With `python_files = *.py`, pytest would import torch and Triton past the layer's hooks.
    sys.meta_path.sort(key=lambda finder: not type(finder).__module__.startswith("gpusim_layer."))
    config.pluginmanager.register(verdicts, _NAME)
    verdicts.session.start()


def _restart(config: pytest.Config) -> None:
    """Another program that calls pytest would repeat whatever it has done so far."""
    if list(config.invocation_params.args) != sys.argv[1:]:
        raise pytest.UsageError(
            "--gpusim needs gpusim's CUDA libraries from the start of the process; run the program "
            "that calls pytest with `gpusim exec -- python PROGRAM`"
        )
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    environment.restart()


class _Verdicts:
    """Fails whatever was running when a launch failed.

    What there is to show travels in the reports, so that it also arrives from xdist's workers.
    """

    def __init__(self, given: Any) -> None:
        self._unshown: dict[str, str] = {}
        self.session = flags.session_from(given, self._remember, lambda error, is_news: None)
        self._seeds = flags.seeds_from(given)
        self._failures_seen = 0
        self._counts_seen = self.session.counts()
        self._totals: Counter[str] = Counter()
        self._test_launches: Counter[str] = Counter()  # Of the tests under way.
        self._remarks: dict[str, str] = {}
        self._counted: dict[str, str] = {}

    def _remember(self, text: str, key: str) -> None:
        self._unshown[key] = text

    def _judge(self, report: Any, raised: BaseException | None) -> None:
        self.session.settle(waits=getattr(report, "when", None) == "teardown")
        failures = self.session.failures[self._failures_seen :]
        self._failures_seen += len(failures)
        counts, earlier = self.session.counts(), self._counts_seen._asdict()
        self._counts_seen = counts
        report.gpusim = {
            "counts": {name: count - earlier[name] for name, count in counts._asdict().items()},
            "remarks": self._unshown.copy(),
            "counted": self.session.counted.copy(),
        }
        self._unshown.clear()
        self.session.counted.clear()
        swallowed = "\n\n".join(str(each) for each in failures if not is_same(each, raised))
        if swallowed and report.failed:
            report.sections.append(("gpusim", swallowed))
        elif swallowed:
            report.outcome, report.longrepr = "failed", swallowed
            vars(report).pop("wasxfail", None)

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Any:
        if len(self._seeds) == 1:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in self._reports_under_seeds(item, nextitem):
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _reports_under_seeds(self, item: pytest.Item, nextitem: pytest.Item | None) -> list[Any]:
        """Runs a test that launches kernels for each seed, with fresh fixtures, until it fails."""
        launches, failures = self.session.counts().launches, len(self.session.failures)

        def run(seed: int) -> list[Any]:
            self.session.set_seed(seed)
            return runtestprotocol(item, log=False, nextitem=nextitem)

        first = run(self._seeds[0])
        if self.session.counts().launches == launches or not all(report.passed for report in first):
            return first
        try:
            for seed in self._seeds[1:]:
                later = run(seed)
                for report in later:
                    first[-1].gpusim["remarks"] |= report.gpusim["remarks"]
                failed = next((report for report in later if report.failed), None)
                if failed is None:
                    continue
                for report, original in zip(later, first, strict=False):
                    report.gpusim = original.gpusim
                if len(self.session.failures) == failures:
                    finding = schedule_finding("the test", seed, self._seeds[0], "--gpusim-seed")
                    failed.sections.append(("gpusim", finding))
                return later
        finally:
            self.session.set_seed(self._seeds[0])
        return first

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, Any]:
        report = yield
        self._judge(report, call.excinfo and call.excinfo.value)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        report = yield
        call = getattr(report, "call", None)
        self._judge(report, call and call.excinfo and call.excinfo.value)
        return report

    def pytest_runtest_logreport(self, report: Any) -> None:
        results = getattr(report, "gpusim", {})
        self._totals.update(results.get("counts", {}))
        self._test_launches[report.nodeid] += results.get("counts", {}).get("launches", 0)
        if getattr(report, "when", None) == "call" and report.passed:
            self._totals.update(passed=1, idle=not self._test_launches.pop(report.nodeid))
        for key, text in results.get("remarks", {}).items():
            self._remarks.setdefault(key, text)
        self._counted |= results.get("counted", {})

    pytest_collectreport = pytest_runtest_logreport

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.session.settle()
        for failure in self.session.failures[self._failures_seen :]:
            self._remarks[str(failure)] = str(failure)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        totals = self._totals
        launches = counted(totals["launches"], "launch", "launches")
        limits = steering_remark(totals["steered"], "--gpusim-seeds")
        limits += sampling_remark(totals["sampled"])
        if totals["idle"]:
            limits += f"; no kernel in {totals['idle']} of {totals['passed']} passed tests"
        terminalreporter.section(f"gpusim: {launches} on {self.session.arch}{limits}")
        for remark in self._remarks.values():
            terminalreporter.line(remark)
        if self._counted:
            terminalreporter.line(counting_note(self._counted.values(), "--gpusim-all-warnings"))


@pytest.fixture
def bank_conflicts(pytestconfig: pytest.Config) -> Callable[..., AbstractContextManager[None]]:
    """`with bank_conflicts(at_most=N):` allows each launch N wavefronts beyond the ideal."""
    verdicts = pytestconfig.pluginmanager.get_plugin(_NAME)
    if not isinstance(verdicts, _Verdicts):
        pytest.skip("bank conflicts are counted only with --gpusim")
    return lambda at_most=0: _budget(verdicts.session, at_most)


@contextmanager
def _budget(session: Session, at_most: int) -> Iterator[None]:
    with session.profiled() as launches:
        yield
    if not launches:
        pytest.fail("no kernel was launched within the bank-conflict budget", pytrace=False)
    for origin, report in launches:
        excess = sum(line["wavefronts"] - line["ideal_wavefronts"] for line in report.profile)
        if excess > at_most:
            pytest.fail(
                f"bank conflicts cost {excess} extra wavefronts, but the budget is {at_most}\n"
                f"{origin}\n\n{report}",
                pytrace=False,
            )
