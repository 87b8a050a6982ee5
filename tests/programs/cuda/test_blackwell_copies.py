"""Blackwell's launch control and tensor maps, in a compiled program."""

import pytest
from cuda_tools import SHARED, ptx_only

BLACKWELL = ("--arch", "sm_100a")


@pytest.fixture(scope="module")
def program(nvcc):
    return nvcc("blackwell_copies.cu", *SHARED, *ptx_only("100a"), "-lineinfo", "-lcuda")


def test_blocks_do_the_tiles_of_those_they_cancel(run, program):
    outcome = run(program, "right", options=BLACKWELL)
    assert (outcome.status, outcome.out, outcome.err) == (0, "150 blocks ran\n", "")


def test_an_answer_that_is_reused_too_early_is_reported(run, program):
    outcome = run(program, "wrong", options=BLACKWELL)
    assert outcome.status == 1
    (hazard,) = [each for each in outcome.errors() if each["kind"] == "async-hazard"]
    assert "try_cancel" in hazard["help"]
    marks = {line.partition("// ")[2] for line in outcome.lines(hazard["code"])}
    assert marks >= {"request", "read"}


def test_new_maps_work_and_are_captured(run, program, tmp_path):
    outcome = run(program, "maps", options=(*BLACKWELL, "--capture", tmp_path))
    assert (outcome.status, outcome.out) == (0, "encoded: 0 0\n")
    assert [each["code"] for each in outcome.report["findings"]] == ["unverified-rule"]
    (trace,) = [each.read_text() for each in tmp_path.rglob("*.toml")]
    for setting in ('dtype = "b4x16_p64"', 'swizzle = "128B_atom_32B"', 'wide = "w"'):
        assert setting in trace
    assert run.replays(tmp_path).startswith("1 passed")


def test_hoppers_driver_refuses_them(run, program):
    outcome = run(program, "maps", options=("--arch", "sm_90a"))
    assert outcome.out == "encoded: 1 801\n"
