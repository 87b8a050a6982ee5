"""Programs that use NVIDIA's template libraries: right and clean, and caught without a wait."""

from pathlib import Path

import pytest
from cuda_tools import SHARED, Exec, Nvcc, ptx_only

# Uncompressed, so that an instruction can be blanked out in place of compiling again.
FLAGS = (*SHARED, "-lineinfo", "-no-compress")


@pytest.fixture
def program(request: pytest.FixtureRequest, nvcc: Nvcc) -> Path:
    name = request.param
    flags = [*FLAGS, *ptx_only("80" if name == "cutlass_sm80" else "90a")]
    if name.startswith("cutlass"):
        flags += ["--expt-relaxed-constexpr", "-DNDEBUG", f"-I{request.getfixturevalue('cutlass')}"]
    return nvcc(f"{name}.cu", *flags)


def without(instruction: str, program: Path, folder: Path) -> Path:
    binary = program.read_bytes()
    assert instruction.encode() in binary
    edited = folder / program.name
    edited.write_bytes(binary.replace(instruction.encode(), b" " * len(instruction)))
    edited.chmod(0o755)
    return edited


@pytest.mark.parametrize(
    "program",
    ["cutlass_sm80", "cutlass_sm90", "cub_reduce_scan", "pipeline", "everyday"],
    indirect=True,
)
def test_is_right_and_clean_and_its_captures_replay(
    run: Exec, program: Path, tmp_path: Path
) -> None:
    outcome = run(program, options=("--capture", tmp_path))
    assert (outcome.status, outcome.out, outcome.err) == (0, "right\n", "")
    traces = [*tmp_path.iterdir(), *tmp_path.glob("*/series")]
    assert run.replays(tmp_path) == f"{len(traces)} passed, 0 failed"
    assert all(list(launch.glob("*.expected.npy")) for launch in tmp_path.iterdir())
    outcome = run(program, options=("--seed", 5))
    assert (outcome.status, outcome.out, outcome.err) == (0, "right\n", "")


@pytest.mark.parametrize("program", ["cutlass_sm80"], indirect=True)
def test_runs_on_its_own_arch(run: Exec, program: Path) -> None:
    outcome = run(program, options=("--arch", "sm_80"))
    assert (outcome.status, outcome.out, outcome.err) == (0, "right\n", "")


@pytest.mark.parametrize(
    ("program", "instruction", "code", "line"),
    [
        ("cutlass_sm80", "cp.async.wait_group 1;", "unwaited-copy", "cutlass::arch::ldsm<"),
        ("cutlass_sm90", "fence.proxy.async.shared::cta;", "missing-proxy-fence", "tma_store_d"),
        ("cutlass_sm90", "wgmma.wait_group.sync.aligned 1;", "unwaited-copy", "cute::gemm("),
        ("cutlass_sm90", "cp.async.bulk.wait_group.read 1;", "unwaited-copy", "tma_store_d"),
        ("cub_reduce_scan", "bar.sync 0;", "data-race", "temp_storage.warp_aggregates"),
    ],
    indirect=["program"],
)
def test_a_missing_wait_or_fence_is_traced_to_its_line(
    run: Exec, program: Path, instruction: str, code: str, line: str, tmp_path: Path
) -> None:
    outcome = run(without(instruction, program, tmp_path))
    assert outcome.status == 1
    assert any(line in each for each in outcome.lines(code)), outcome.err


@pytest.mark.parametrize("program", ["pipeline"], indirect=True)
def test_a_pipeline_without_its_wait_is_traced_to_the_read(run: Exec, program: Path) -> None:
    outcome = run(program, "without waits")
    assert outcome.status == 1
    for mark in ("// The block's read.", "// The thread's read.", "cuda::memcpy_async("):
        assert any(mark in each for each in outcome.lines("unwaited-copy")), outcome.err
