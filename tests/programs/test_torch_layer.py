"""torch's tensors, operators, streams and compiler on the simulated GPU."""

import re
import shutil
import subprocess
import sys

import pytest
from python_tools import PYTEST, SUITE, failures_in, place_of

MISTAKES = "torch_mistakes.py"


def test_operators_and_the_compiler(with_triton):
    files = SUITE / "test_operators.py", SUITE / "test_compiled.py"
    run = with_triton(*PYTEST, "--gpusim", *files)
    assert run.returncode == 0 and "warning[" not in run.stdout, run.stdout + run.stderr
    idle, passed = map(int, re.search(r"no kernel in (\d+) of (\d+) passed", run.stdout).groups())
    assert passed - idle == 4 and f"{passed} passed in" in run.stdout


@pytest.fixture(scope="module")
def mistakes(with_triton, require, build, tmp_path_factory):
    require(shutil.which("nvcc"), "nvcc is not on PATH")
    folder = tmp_path_factory.mktemp("mistakes")
    library = folder / "extension.so"
    compiler = ["nvcc", "-shared", "-Xcompiler=-fPIC", SUITE / "extension.cu", "-o", library]
    subprocess.run([build / "gpusim", "build", "--", *compiler], check=True)
    options = "--gpusim", "--gpusim-deny=view-hole", f"--junitxml={folder}/junit.xml"
    run = with_triton(*PYTEST, *options, SUITE / MISTAKES, EXTENSION=str(library))
    assert run.returncode == 1, run.stdout + run.stderr
    return failures_in(folder / "junit.xml")


@pytest.mark.parametrize(
    ("test", "words", "marks"),
    [
        (
            "view_overrun",
            "[view-overrun]: write of 4 bytes at byte 400 of tensor 'target'",
            ["copies"],
        ),
        ("overrun_into_another_argument", "this reaches byte 4 of tensor 'out'", []),
        ("ignored_stride", "[view-hole]: read of 4 bytes at byte 4 of tensor 'source'", ["copies"]),
        ("host_tensor", "tensor 'source' is on the host", []),
        ("freed_tensor", "[out-of-bounds]: aten::add in graph", ["captures"]),
        ("unordered_operators", "[stream-race]: aten::mul in stream", ["produces", "consumes"]),
        ("shared_row", "[stream-race]: aten::index_select in stream", []),
        ("interleaved_columns", "byte 82 of tensor", []),
        ("missing_record_stream", "call record_stream()", ["copies"]),
        ("freed_before_the_wait", "call record_stream()", []),
        ("early_read_of_a_copy", "[early-host-access]", []),
        ("unwritten_through_operators", "[uninitialized-use]", ["copies", "passes on"]),
        ("unwritten_index", "[uninitialized-use]: the outcome of aten::index", ["looks up"]),
        ("unwritten_comparison", "[uninitialized-use]", ["compares"]),
        ("race_under_torch_compile", "[data-race]", ["shifts"]),
        ("spawned_worker", "[out-of-bounds]: write of 4 bytes at byte 400", ["copies"]),
        ("extension", "extension.cu:4", []),
    ],
)
def test_a_mistake_fails_and_its_repair_passes(mistakes, test, words, marks):
    assert mistakes[f"test_{test}[right]"] is None
    failure = mistakes[f"test_{test}[wrong]"]
    assert words in failure
    assert all(place_of(MISTAKES, f"# {mark}") in failure for mark in marks), failure


def test_views_are_checked_on_amd(with_triton):
    options = "--gpusim", "--gpusim-arch=gfx942", "-k", "view_overrun"
    run = with_triton(*PYTEST, *options, SUITE / MISTAKES)
    assert "1 failed, 1 passed" in run.stdout and "error[view-overrun]" in run.stdout, run.stdout


def test_each_worker_of_xdist_has_its_own_verdicts(with_triton):
    options = "--gpusim", "-p", "xdist.plugin", "-n", 2, "-k", "view_overrun or ignored_stride"
    run = with_triton(*PYTEST, *options, SUITE / MISTAKES)
    assert "1 failed, 3 passed" in run.stdout and "4 launches" in run.stdout, run.stdout
    assert run.stdout.count("warning[view-hole]") == 1


def test_gpusim_exec_needs_no_package(with_triton, build, environment):
    command = [build / "gpusim", "exec", "--", sys.executable]
    run = subprocess.run(
        [*command, SUITE / "script.py", "assert", "0"],
        env=environment | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1 and place_of("script.py", "# launches") in run.stderr, run.stderr


def test_torch_must_be_a_cuda_build(python, tmp_path):
    (tmp_path / "torch.py").write_text(
        "from types import SimpleNamespace as Names\n"
        "__version__, version = '2.10.0+cpu', Names(cuda=None)\n"
    )
    (tmp_path / "user.py").write_text("import torch\n")
    run = python("-m", "gpusim", tmp_path / "user.py")
    assert run.returncode == 3 and "torch 2.10.0+cpu is no CUDA build" in run.stderr, run.stderr
