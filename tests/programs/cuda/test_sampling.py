"""`gpusim exec` on a smaller GPU, and with blocks skipped."""

import subprocess

import pytest
from cuda_tools import SHARED, ptx_only


@pytest.fixture(scope="module")
def program(nvcc):
    return nvcc("sampling.cu", *SHARED, *ptx_only(), "-lineinfo")


def test_a_sample_of_four_gigabytes_is_partial_and_small(run, program):
    outcome = run(program, "wide", options=("--sample", 64))
    assert (outcome.status, outcome.out, outcome.report["findings"]) == (0, "", [])
    assert outcome.report["partial"]
    assert outcome.err.splitlines()[-1].startswith("partial: 0 errors, 0 warnings, 16777152 blocks")


def test_it_finds_an_index_of_32_bits(run, program):
    outcome = run(program, "narrow", options=("--sample", 64))
    assert outcome.status == 1
    assert ["The access." in line for line in outcome.lines("out-of-bounds")] == [True]


def test_what_skipped_blocks_leave_unwritten_is_no_finding(run, program, tmp_path):
    assert run(program, "indices").err == ""
    outcome = run(program, "indices", options=("--sample", 2))
    assert (outcome.status, outcome.report["findings"]) == (0, [])
    assert "was not judged" in outcome.err
    run(program, "indices", options=("--sample", 2, "--capture", tmp_path, "--kernel", "reverse"))
    assert run.replays(tmp_path) == "1 passed, 0 failed; 1 partial, with blocks skipped"


def test_variables_tables_and_bytes_become_gaps_too(run, program):
    outcome = run(program, "hidden", options=("--sample", 2))
    assert (outcome.status, outcome.out, outcome.report["findings"]) == (0, "", [])


def test_only_blocks_that_may_wait_for_each_other_all_run(run, program):
    outcome = run(program, "waits", options=("--sample", 2))
    assert (outcome.status, outcome.report.get("partial")) == (0, None)
    assert "kernel 'await_neighbour' was not sampled" in outcome.report["notes"][0]
    assert run(program, "retries", options=("--sample", 2)).report["skipped_blocks"] == 62


def test_a_gap_in_one_shared_array_hides_no_bug_in_another(run, program):
    outcome = run(program, "beside", options=("--sample", 2))
    assert [error["code"] for error in outcome.errors()] == ["out-of-bounds"]


def test_a_program_and_its_captures_see_the_smaller_gpu(run, program, tmp_path):
    outcome = run(program, "size", options=("--sms", 3, "--capture", tmp_path))
    assert outcome.out == "3 3 3 cudaErrorCooperativeLaunchTooLarge\n"
    assert run.replays(tmp_path) == "1 passed, 0 failed"


@pytest.mark.parametrize("option", ["--sms=0", "--sms=133", "--sample=0", "--sample=-1"])
def test_a_bad_value_is_refused(run, option):
    done = subprocess.run([run.gpusim, "exec", option, "--", "true"], capture_output=True)
    assert done.returncode == 2
    assert option[2:].partition("=")[0].encode() in done.stderr


def test_the_launches_of_a_killed_program_count(run, program):
    outcome = run(program, "killed", options=("--kernel", "none"))
    assert outcome.status == 137
    assert "matched 0 of 5 launches" in outcome.err
    assert outcome.report["stats"]["warp_instructions"] > 0
