"""Blackwell's instructions outside the tensor core, as nvcc writes them."""

import pytest
from cuda_tools import SHARED, Exec, Nvcc, ptx_only


@pytest.mark.parametrize("arch", ["sm_100", "sm_100f", "sm_103a"])
def test_a_familys_code_runs_on_each_of_its_chips(run: Exec, nvcc: Nvcc, arch: str) -> None:
    outcome = run(nvcc("packed_forms.cu", *SHARED, *ptx_only("100f")), options=("--arch", arch))
    assert (outcome.status, outcome.out, outcome.report["findings"]) == (0, "0 wrong\n", [])
    assert "have not been compared with a Blackwell GPU" in " ".join(outcome.report["notes"])


def test_another_family_does_not_run_it(run: Exec, nvcc: Nvcc) -> None:
    program = nvcc("packed_forms.cu", *SHARED, *ptx_only("100f"))
    outcome = run(program, options=("--arch", "sm_120"))
    assert (outcome.status, "sm_100f" in outcome.err) == (3, True), outcome.err
