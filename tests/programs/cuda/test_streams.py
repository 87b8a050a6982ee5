"""The order between launches, copies and the host."""

import signal
import subprocess
import tomllib

import pytest
from cuda_tools import HERE, SHARED, ptx_only

RACE, EARLY, DEPENDENT = "stream-race", "early-host-access", "early-dependent"
WRITE, READ = "produce: write", "consume: read"
# The code, and the marks of the lines. A bare part belongs to the program's own name.
PROGRAMS = {
    "missing_event": (RACE, "first", "second", WRITE, READ),
    "halves": (RACE, "first", "second", WRITE),
    "pageable_upload": (RACE, "first", "second", READ),
    "constants": (RACE, "first", "second", "read"),
    "early_use": (RACE, "first", "second", WRITE),
    "early_free": (RACE, "first", "second", READ),
    "two_threads": (RACE, "first", "second", WRITE, READ),
    "shifted_copy": ("overlapping-copy", "first"),
    "timing": ("early-elapsed-time", "first"),
    "dependent": (DEPENDENT, "first", "second", "read", "write"),
    "chain": (DEPENDENT, "dependent: first", "dependent: second", "dependent: write", READ),
    "reused_staging": (EARLY, "first", "second"),
    "registered": (EARLY, "first", "second"),
    "other_stream_done": (EARLY, "first", "second", WRITE),
    "thread_waits": (EARLY, "first", "second", WRITE),
    "system_calls": (EARLY, "first", "second"),
    "late_block": (RACE, "first", "second", "read"),
    "wide_read": (EARLY, "first", "second"),
    "many_accesses": (EARLY, "first", "second"),
    "dropped_query": (RACE, "first", "second", WRITE, READ),
    "unread_flag": (EARLY, "first", "second", "write"),
    "progress": (EARLY, "first", "second", "write"),
    "past_host_function": (RACE, "first", "second", WRITE, READ),
    "host_function": (EARLY, "first", "second", WRITE),
    "server": (EARLY, "first", "second", "write"),
    "copied_flag": (RACE, "first", "second", "read", WRITE),
    "stuck": ("deadlock", "poll"),
    "map_in_use": (RACE, "map: first", "map: second", "map: read"),
    "stale_map": ("missing-tensormap-fence", "map: read"),
}


@pytest.fixture(scope="module")
def program(nvcc):
    flags = ("-lineinfo", "-g", "--default-stream", "per-thread")
    return nvcc("streams.cu", *SHARED, *ptx_only(), *flags)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_right_order_is_silent(run, program, name):
    outcome = run(program, name, "right")
    assert (outcome.status, outcome.out, outcome.errors()) == (0, "", [])


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_missing_order_is_reported_at_its_lines(run, program, name):
    code, *marks = PROGRAMS[name]
    outcome = run(program, name, "wrong")
    assert (outcome.status, outcome.out) == (1, "")
    assert {error["code"] for error in outcome.errors()} == {code}
    shown = {line.rpartition("// ")[2] for line in outcome.lines(code)}
    assert shown == {mark if ":" in mark else f"{name}: {mark}" for mark in marks}


def test_calls_wait_as_on_a_gpu(run, nvcc):
    outcome = run(nvcc("stream_calls.cu", *SHARED, *ptx_only()), 1_000_000)
    assert (outcome.status, outcome.errors()) == (0, [])
    assert outcome.out == (HERE / "stream_calls.txt").read_text()


def test_memory_stays_flat_with_no_waits(run, program):
    outcome = run(program, "many_streams", "right")
    assert outcome.status == 0
    assert int(outcome.out) < 20_000  # Bytes, in 4,000 launches.


def test_calls_fail_after_a_fork(run, program):
    assert run(program, "forks", "right").status == 0


def test_signals_locks_and_system_calls_work_on_a_guarded_page(run, program):
    outcome = run(program, "shares_a_page", "right")
    assert (outcome.status, outcome.errors()) == (0, [])
    assert any("a lock lies in a page" in note for note in outcome.report["notes"])


def test_a_crash_beside_guarded_pages_is_still_one(run, program):
    assert run(program, "crashes", "right").status == 128 + signal.SIGSEGV


def test_captures_keep_their_streams_and_order(run, program, tmp_path):
    for form, about in (("right", ", which follows 0001_produce"), ("wrong", "")):
        run(program, "missing_event", form, options=("--capture", tmp_path / form))
        trace = tomllib.loads((tmp_path / form / "0002_consume/trace.toml").read_text())
        assert trace["about"] == "A captured launch" + about
        assert trace["launch"][0]["stream"] == "stream 2"
    assert run.replays(tmp_path / "right") == "2 passed, 0 failed"


@pytest.mark.parametrize("name", ["missing_event", "dependent"])
def test_captures_repeat_a_race_between_launches(run, program, tmp_path, name):
    run(program, name, "wrong", options=("--capture", tmp_path))
    (series,) = tmp_path.glob("*/series/trace.toml")
    done = subprocess.run([run.gpusim, "run", series], capture_output=True, text=True)
    assert done.returncode == 1
    assert f"error[{PROGRAMS[name][0]}]" in done.stdout
