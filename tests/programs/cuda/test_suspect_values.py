"""Unwritten, racing and stale values, in optimised builds and in those for a debugger."""

import pytest
from cuda_tools import SHARED, ptx_only

UNWRITTEN = ("uninitialized-use", {"read", "use"})
RACING = ("data-race", {"read", "write", "use"})
STALE = ("stale-read", {"read", "write", "use"})
KERNELS = {
    "local_array": UNWRITTEN,
    "scan_tail": UNWRITTEN,
    "padding_rows": UNWRITTEN,
    "padded_sine": UNWRITTEN,
    "struct_padding": UNWRITTEN,
    "spare_warp": RACING,
    "dropped_prefetch": RACING,
    "seeded_swap": RACING,
    "seeded_maximum": RACING,
    "volatile_lock": STALE,
    "own_flag": STALE,
}


@pytest.fixture(scope="module", params=["-lineinfo", "-G"])
def build_flag(request):
    return request.param


@pytest.fixture(scope="module")
def program(nvcc, build_flag):
    return nvcc("suspect_values.cu", *SHARED, *ptx_only(), build_flag)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_value_that_decides_nothing_is_silent(run, program, kernel):
    outcome = run(program, kernel, "right")
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_that_decides_a_result_is_reported_at_its_lines(run, program, build_flag, kernel):
    code, parts = KERNELS[kernel]
    outcome = run(program, kernel, "wrong")
    assert outcome.status == 1
    assert {error["code"] for error in outcome.errors()} == {code}
    marks = [line.partition(f"// {kernel}: ")[2] for line in outcome.lines(code)]
    shown = {part for mark in marks for part in mark.split(", ") if part}
    if build_flag == "-G" and kernel in ("padding_rows", "seeded_swap", "seeded_maximum"):
        # The toolkit's functions are not inlined, so the access that they make has their line.
        parts = parts - {"read" if kernel == "padding_rows" else "write"}
    assert shown == parts
