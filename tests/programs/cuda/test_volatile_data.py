"""Volatile and relaxed data, in optimised builds and in those for a debugger."""

import pytest
from cuda_tools import SHARED, ptx_only

KERNELS = [
    "asserted",
    "guarded_division",
    "counted_blanks",
    "memo",
    "threshold",
    "loop_bound",
    "early_exit",
    "search",
    "histogram",
    "pruning",
    "last_block",
    "collected_sum",
    "lanes_add",
    "fence_for_barrier",
    "flag_first",
    "relaxed_message",
    "block_waits",
]


@pytest.fixture(scope="module", params=["-lineinfo", "-G"])
def build_flag(request):
    return request.param


@pytest.fixture(scope="module")
def program(nvcc, build_flag):
    return nvcc("volatile_data.cu", *SHARED, *ptx_only(), build_flag)


@pytest.mark.parametrize("kernel", KERNELS)
def test_flags_bounds_and_ordered_data_pass(run, program, kernel):
    outcome = run(program, kernel, "right")
    assert (outcome.status, outcome.errors()) == (0, [])


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_stale_value_that_decides_a_result_is_reported_at_its_lines(
    run, program, build_flag, kernel
):
    code = "lost-write" if kernel == "lanes_add" else "stale-read"
    outcome = run(program, kernel, "wrong")
    assert outcome.status == 1
    assert {error["code"] for error in outcome.errors()} == {code}
    shown = {line.partition(f"// {kernel}: ")[2] for line in outcome.lines(code)} - {""}
    if build_flag == "-G" and kernel in (
        "histogram",
        "pruning",
        "last_block",
        "collected_sum",
        "relaxed_message",
    ):
        # The toolkit's functions are not inlined, so the write that they make has their line.
        assert shown == {"read"}
    else:
        assert shown == {"read", "write"}


def test_two_collectives_in_a_row_give_a_counted_warning(run, program):
    outcome = run(program, "collectives", "right")
    assert outcome.status == 0
    assert "warning[" not in outcome.err
