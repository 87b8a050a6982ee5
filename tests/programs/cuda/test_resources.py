"""Registers and stack under `gpusim exec`, refused launches, and which code of a binary runs."""

from pathlib import Path

import pytest
from cuda_tools import HERE, SHARED, Exec, Nvcc, ptx_only

WITH_CUBIN = ("-gencode", "arch=compute_90a,code=[sm_90a,compute_90a]")
UNKNOWN = "registers and stack are unknown"


@pytest.fixture(scope="module")
def with_cubin(nvcc: Nvcc) -> Path:
    return nvcc("resources.cu", *SHARED, *WITH_CUBIN, "-lineinfo")


@pytest.fixture(scope="module")
def with_only_ptx(nvcc: Nvcc) -> Path:
    return nvcc("resources.cu", *SHARED, *ptx_only(), "-O2", "-lineinfo")


def test_the_answers_are_those_of_an_h100(run: Exec, with_cubin: Path) -> None:
    outcome = run("env", "PATH=", with_cubin)
    assert (outcome.status, outcome.out) == (0, (HERE / "resources.txt").read_text())
    assert UNKNOWN not in outcome.err


def test_ptxas_stands_in_for_machine_code(run: Exec, nvcc: Nvcc, with_only_ptx: Path) -> None:
    outcome = run("env", f"PATH={nvcc.root}/bin", with_only_ptx, "unread")
    assert (outcome.status, "takes 100 registers" in outcome.err) == (1, True)


def test_the_answer_of_ptxas_is_kept_while_it_holds(
    run: Exec, nvcc: Nvcc, with_only_ptx: Path, tmp_path: Path
) -> None:
    calls, ptxas, cache = tmp_path / "calls", tmp_path / "ptxas", tmp_path / "cache"
    ptxas.write_text(f'#!/bin/sh\necho >> {calls}\nexec {nvcc.root}/bin/ptxas "$@"\n')
    ptxas.chmod(0o755)

    def asks_ptxas() -> bool:
        calls.write_text("")
        outcome = run("env", f"PATH={tmp_path}", f"XDG_CACHE_HOME={cache}", with_only_ptx, "unread")
        assert (outcome.status, "takes 100 registers" in outcome.err) == (1, True)
        return calls.read_text() != ""

    assert (asks_ptxas(), asks_ptxas()) == (True, False)
    for entry in cache.glob("gpusim/*"):
        entry.write_text(entry.read_text()[:-5])
    assert (asks_ptxas(), asks_ptxas()) == (True, False)
    ptxas.write_text(ptxas.read_text() + "# Another version.\n")
    assert asks_ptxas()


def test_unknown_registers_are_pointed_out(run: Exec, with_only_ptx: Path) -> None:
    outcome = run("env", "PATH=", with_only_ptx, "unread")
    assert (outcome.status, outcome.err.count(UNKNOWN)) == (0, 1)


@pytest.mark.parametrize(
    ("mode", "code", "line"),
    [
        ("bad-grid", "deadlock", "264 blocks fill the GPU"),
        ("bad-setmaxnreg", "deadlock", "// The request."),
        ("bad-recursion", "trap", "// The recursion."),
        ("bad-alloca", "trap", "// The allocation."),
        ("unread", "refused-launch", "// The greedy kernel."),
        ("replaced", "refused-launch", "// The greedy kernel."),
        ("dropped", "refused-launch", "// The greedy kernel."),
    ],
)
def test_a_lack_is_reported(run: Exec, with_cubin: Path, mode: str, code: str, line: str) -> None:
    outcome = run(with_cubin, mode)
    assert (outcome.status, [each["code"] for each in outcome.errors()]) == (1, [code])
    if mode == "bad-grid":
        assert line in outcome.err
        line = "// The wait for all blocks."
    assert any(line in each for each in outcome.lines(code)), outcome.err


@pytest.mark.parametrize(
    "mode",
    ["grid", "shallow-recursion", "recursion", "alloca", "read", "dropped-and-read", "tested"],
)
def test_the_repairs_are_silent(run: Exec, with_cubin: Path, mode: str) -> None:
    outcome = run(with_cubin, mode)
    assert (outcome.status, outcome.report["findings"]) == (0, [])


@pytest.mark.parametrize(("mode", "status"), [("dropped", 1), ("tested", 0)])
def test_optimised_host_code_is_understood(
    run: Exec, nvcc: Nvcc, with_only_ptx: Path, mode: str, status: int
) -> None:
    assert run("env", f"PATH={nvcc.root}/bin", with_only_ptx, mode).status == status


def test_a_capture_keeps_the_stack_limit(run: Exec, with_cubin: Path, tmp_path: Path) -> None:
    run(with_cubin, "recursion", options=("--capture", tmp_path))
    assert "stack_bytes = 16384" in (tmp_path / "0001_recurse/trace.toml").read_text()
    assert run.replays(tmp_path).startswith("1 passed")


@pytest.mark.parametrize(
    ("machine_code", "ptx", "missing"),
    [
        ("compute_90a,code=sm_90a", "80", "90a"),
        ("compute_90a,code=sm_90a", "90", "90a"),
        ("compute_80,code=sm_90", "90", "80"),
        ("compute_80,code=sm_90", "80", None),
        ("compute_86,code=sm_86", "80", None),
    ],
)
def test_only_the_source_of_the_machine_code_runs(
    run: Exec, nvcc: Nvcc, machine_code: str, ptx: str, missing: str | None
) -> None:
    outcome = run(nvcc("small.cu", *SHARED, f"-gencode=arch={machine_code}", *ptx_only(ptx)))
    assert outcome.status == (3 if missing else 0)
    assert not missing or f"add `{' '.join(ptx_only(missing))}`" in outcome.err


# From the programming guide: blocks, threads and KiB of shared memory for a multiprocessor, and the
# KiB that a block may have, and that the driver adds to it.
@pytest.mark.parametrize(
    ("arch", "limits"),
    [
        ("sm_75", "16 1024 64 64 0"),
        ("sm_80", "32 2048 164 163 1"),
        ("sm_86", "16 1536 100 99 1"),
        ("sm_87", "16 1536 164 163 1"),
        ("sm_89", "24 1536 100 99 1"),
        ("sm_90", "32 2048 228 227 1"),
        ("sm_100", "32 2048 228 227 1"),
        ("sm_120", "24 1536 100 99 1"),
    ],
)
def test_each_target_has_its_limits(run: Exec, nvcc: Nvcc, arch: str, limits: str) -> None:
    program = nvcc("occupancy.cu", *SHARED, *ptx_only("75"))
    outcome = run("env", "PATH=", program, options=("--arch", arch))
    assert (outcome.status, outcome.out) == (0, limits + "\n")
