"""The stand-ins for cuBLAS and cuBLASLt."""

import re
import subprocess
from pathlib import Path

import pytest
from cuda_tools import HERE, SHARED, Exec, Nvcc, Require, ptx_only

LIBRARIES = ("-lcublas", "-lcublasLt")


@pytest.fixture(scope="module", autouse=True)
def _toolkit(nvcc: Nvcc, require: Require) -> None:
    require((nvcc.root / "include/cublas_v2.h").exists(), "the toolkit has no cuBLAS")


@pytest.fixture(scope="module")
def order(nvcc: Nvcc) -> Path:
    return nvcc("cublas_order.cu", *SHARED, *ptx_only(), "-lineinfo", "-g", "-lcublas")


def test_calls_answer_as_on_an_h200(run: Exec, nvcc: Nvcc) -> None:
    outcome = run(nvcc("cublas_calls.cc", *SHARED, "-w", *LIBRARIES))
    assert (outcome.status, outcome.out) == (0, (HERE / "cublas_calls.txt").read_text())
    assert outcome.report["findings"] == []
    cause = "cublasSgemm was refused: the leading dimension of A is 6, but must be at least 7"
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arch", "said"), [("sm_100", "0 wrong"), ("sm_120", "0 wrong"), ("sm_90", "status 15")]
)
def test_scales_for_blocks_need_blackwell(run: Exec, nvcc: Nvcc, arch: str, said: str) -> None:
    outcome = run(nvcc("cublas_blocks.cc", *SHARED, *LIBRARIES), options=("--arch", arch))
    assert (outcome.status, outcome.out) == (0, f"MXFP8: {said}\nNVFP4: {said}\n")
    assert outcome.report["findings"] == []


@pytest.mark.parametrize("options", [(), ("--no-check",)])
def test_right_uses_are_clean(run: Exec, order: Path, options: tuple[str, ...]) -> None:
    outcome = run(order, options=options)
    assert (outcome.status, outcome.out, outcome.report["findings"]) == (0, "right\n", [])


@pytest.mark.parametrize(
    ("mistake", "code", "said", "other_line"),
    [
        ("input-from-another-stream", "stream-race", "in stream 1 reads byte 0", "kernel's write"),
        ("output-in-another-stream", "stream-race", "in stream 1, which writes", "kernel's write"),
        ("graph-beside-a-kernel", "stream-race", "cublasSgemm in graph 1", "kernel's write"),
        ("host-reads-early", "early-host-access", "cublasSgemm in stream 1", "host's read"),
        ("overrun", "out-of-bounds", "C at byte 4 of allocation 3: it spans 256 bytes", None),
        ("host-pointer", "out-of-bounds", "no buffer lies there", None),
        ("misaligned", "misaligned", "reads A at byte 2 of allocation 1", None),
        ("freed", "out-of-bounds", "allocation 2, which has been freed", "free"),
        ("in-place", "data-race", "the same call reads some of those bytes", None),
        ("unwritten-input", "uninitialized-use", "the result in byte 28 of allocation 3", None),
        ("unwritten-addend", "uninitialized-use", "of allocation 3, which nothing has", None),
        ("unwritten-to-managed", "uninitialized-use", "the result in byte 0 of", None),
    ],
)
def test_a_mistake_is_traced_to_the_call(
    run: Exec, order: Path, mistake: str, code: str, said: str, other_line: str | None
) -> None:
    outcome = run(order, mistake)
    assert (outcome.status, said in outcome.err) == (1, True), outcome.err
    assert {error["code"] for error in outcome.errors()} == {code}
    marks = {line.partition("// The ")[2].rstrip(".") for line in outcome.lines(code)} - {""}
    assert marks == {"product", other_line or "product"}
    faults = {
        "out-of-bounds": "cudaErrorIllegalAddress",
        "misaligned": "cudaErrorMisalignedAddress",
    }
    assert outcome.out == faults.get(code, "cudaSuccess") + "\n"


def test_another_function_is_named(run: Exec, order: Path) -> None:
    outcome = run(order, "another-function")
    assert (outcome.status, "the program calls cublasSscal_v2" in outcome.err) == (3, True)


def symbols(library: Path, kinds: str) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", library], text=True)
    return set(re.findall(rf" [{kinds}] (cublas\S+)", listing))


@pytest.mark.parametrize("library", ["libcublas", "libcublasLt"])
def test_every_real_function_links(run: Exec, nvcc: Nvcc, library: str) -> None:
    name = f"{library}.so.{nvcc.major}"
    real = symbols(next(nvcc.root.glob(f"lib*/{name}")), "T")
    assert len(real) > 100
    assert real - symbols(run.gpusim.parent / "lib/gpusim" / name, "TW") == set()
