"""Mistakes that only some schedules show, and `gpusim exec --seeds`."""

import re
import subprocess

import pytest
from cuda_tools import HERE, SHARED, ptx_only

AT_FIRST_RUN = {
    "philosophers": {"deadlock"},
    "slow_path": {"weak-flag"},
    "test_then_set": {"data-race"},
    "early_reset": {"deadlock"},
    "late_reset": {"deadlock"},
    "unfilled_slot": {"data-race", "weak-flag"},
    "run_once": {"data-race", "weak-flag"},
    "readers_and_writer": {"data-race"},
}
OTHERS = ["pulse", "free_list", "dekker", "mailbox", "last_block"]
PLAYERS = [(2, 1), (5, 1), (1, 4)]  # Blocks, and warps in each.


@pytest.fixture(scope="module")
def program(nvcc):
    return nvcc("protocols.cu", *SHARED, *ptx_only(), "-lineinfo")


def assert_marked_lines_are_shown(outcome, kernel):
    source = (HERE / "protocols.cu").read_text().splitlines()
    marked = {line for line in source if line.endswith(f"// {kernel}")}
    shown = {line for error in outcome.errors() for line in outcome.lines(error["code"])}
    assert outcome.status == 1
    assert marked and marked <= shown


@pytest.mark.parametrize("players", PLAYERS)
@pytest.mark.parametrize("kernel", AT_FIRST_RUN)
def test_the_default_schedule_shows_it(run, program, kernel, players):
    outcome = run(program, kernel, "wrong", *players)
    assert AT_FIRST_RUN[kernel] & {error["code"] for error in outcome.errors()}
    assert_marked_lines_are_shown(outcome, kernel)


def test_one_block_is_slow_to_see_a_flag(run, program):
    assert_marked_lines_are_shown(run(program, "pulse", "wrong", 3, 1), "pulse")


@pytest.mark.parametrize("kernel", [*AT_FIRST_RUN, *OTHERS])
def test_the_repaired_twin_is_silent_under_seeds(run, program, kernel):
    for players in [(2, 1), (1, 2)] if kernel == "dekker" else [(3, 2)]:
        outcome = run(program, kernel, "right", *players, options=("--seeds", 8))
        assert (outcome.status, outcome.out, outcome.err) == (0, "right\n", "")
        assert any("--seeds" in note for note in outcome.report["notes"])


@pytest.mark.parametrize("kernel", ["dekker", "free_list"])
def test_seeds_show_a_race(run, program, kernel):
    blocks = 2 if kernel == "dekker" else 4
    outcome = run(program, kernel, "wrong", blocks, 1, options=("--seeds", 64))
    assert_marked_lines_are_shown(outcome, kernel)
    again = run(program, kernel, "wrong", blocks, 1, options=("--seed", outcome.report["seed"]))
    assert again.errors() == outcome.errors()


@pytest.mark.parametrize("kernel", ["mailbox", "last_block"])
def test_a_program_that_fails_under_one_seed_gets_a_finding(run, program, kernel):
    command = (program, kernel, "wrong", 2, 1)
    outcome = run(*command, options=("--no-check", "--seeds", 64))
    (error,) = outcome.errors()
    seed = outcome.report["seed"]
    assert (outcome.status, outcome.out) == (1, "right\nwrong\n")
    assert error["code"] == "schedule-dependent"
    assert f"status 7 under seed {seed}, but passes under seed 0" in error["message"]
    assert run(*command, options=("--no-check", "--seed", seed)).status == 7

    failing_first = run(*command, options=("--no-check", "--seed", seed, "--seeds", 64))
    assert (failing_first.status, failing_first.report["seed"]) == (1, seed)


def test_each_run_gets_the_same_input(run, tmp_path):
    text = "line\n" * 30_000
    (tmp_path / "input").write_text(text)
    words = [run.gpusim, "exec", "--seeds", "3", "--", "sh", "-c", "wc -l | tee -a counts"]
    with (tmp_path / "input").open() as file:
        for source in ({"input": text}, {"stdin": file}):
            done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, **source)
            assert (done.returncode, done.stdout) == (0, "30000\n")
    assert (tmp_path / "counts").read_text() == "30000\n" * 6


def test_an_input_that_never_ends_holds_nothing_up(run):
    words = [run.gpusim, "exec", "--seeds", "3", "--", "true"]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=60) == 0


def test_a_program_that_cannot_run_twice_is_not_blamed_on_the_schedule(run, tmp_path):
    outcome = run("mkdir", tmp_path / "once", options=("--seeds", 3))
    assert (outcome.status, outcome.errors()) == (1, [])
    assert "the schedule is not the cause" in outcome.err


def test_a_capture_excuses_only_what_the_order_changes(run, program, tmp_path):
    assert run(program, "free_list", "right", 4, 1, options=("--capture", tmp_path)).status == 0
    (trace,) = tmp_path.glob("*/*.toml")
    words = [run.gpusim, "run", trace, "--seed", "1", "--seeds", "4"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0
    assert "differs from the capture" in done.stdout

    trace.write_text(re.sub(r"grid = \[?4", lambda grid: grid[0][:-1] + "3", trace.read_text()))
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1
    assert "mismatch" in done.stdout
