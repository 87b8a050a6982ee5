"""Errors' names and entry points, against the toolkit's headers and what an H200's driver said."""

import ctypes
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from cuda_tools import HERE, Exec, Nvcc

Ask = Callable[..., list[Any]]
FOUND, NO_SUCH_NAME, TOO_OLD = range(3)


@pytest.fixture
def ask(run: Exec, nvcc: Nvcc, tmp_path: Path) -> Ask:
    def answers(kind: str, questions: list[Any], symbols: tuple[str, ...] = ()) -> list[Any]:
        nothing: dict[str, Any] = {"driver_errors": [], "runtime_errors": [], "entry_points": []}
        file = tmp_path / "questions.json"
        file.write_text(json.dumps(nothing | {kind: questions, "symbols": symbols}))
        outcome = run(sys.executable, HERE / "ask_driver.py", file, f"libcudart.so.{nvcc.major}")
        assert outcome.status == 0, outcome.err
        return list(json.loads(outcome.out)[kind])

    return answers


def test_every_error_of_the_driver_has_its_name(ask: Ask, nvcc: Nvcc) -> None:
    header = (nvcc.root / "include/cuda.h").read_text()
    names = {int(code): name for name, code in re.findall(r"(CUDA_ERROR_\w+) *= *(\d+)", header)}
    assert len(names) > 80
    assert ask("driver_errors", [*names, 9]) == [*names.values(), None]


def test_every_error_of_the_runtime_has_its_name_and_text(ask: Ask, nvcc: Nvcc) -> None:
    real = ctypes.CDLL(str(next(nvcc.root.glob(f"lib*/libcudart.so.{nvcc.major}"))))
    functions = [real.cudaGetErrorName, real.cudaGetErrorString]
    for function in functions:
        function.restype = ctypes.c_char_p
    codes = [*range(1001), 10000]
    assert ask("runtime_errors", codes) == [[f(code).decode() for f in functions] for code in codes]


def test_every_version_in_the_headers_has_an_entry_point(ask: Ask, nvcc: Nvcc) -> None:
    header = (nvcc.root / "include/cudaTypedefs.h").read_text()
    versions = re.findall(r"\(CUDAAPI \*PFN_(cu[A-Za-z0-9]+)_v(\d+)(_pt..)?\)", header)
    questions = [(name, int(version), 2 if variant else 1) for name, version, variant in versions]
    assert len(questions) > 500
    answers = zip(questions, ask("entry_points", questions), strict=True)
    assert [question for question, answer in answers if answer[:2] != [0, FOUND]] == []


def test_a_version_picks_its_revision(ask: Ask) -> None:
    recorded = {
        ("cuMemAlloc", 3010, 0): [0, FOUND, "cuMemAlloc"],
        ("cuMemAlloc", 3020, 0): [0, FOUND, "cuMemAlloc_v2"],
        ("cuCtxCreate", 12040, 0): [0, FOUND, "cuCtxCreate_v3"],
        ("cuCtxCreate", 12050, 0): [0, FOUND, "cuCtxCreate_v4"],
        ("cuEventElapsedTime", 12070, 0): [0, FOUND, "cuEventElapsedTime"],
        ("cuEventElapsedTime", 12080, 0): [0, FOUND, "cuEventElapsedTime_v2"],
        ("cuMemcpy2D", 12000, 2): [0, FOUND, "cuMemcpy2D_v2_ptds"],
        ("cuMemcpy2D", 6050, 2): [0, TOO_OLD, None],
        ("cuInit", 12000, 2): [0, FOUND, "cuInit"],
        ("cuMemAllocAsync", 11000, 0): [0, TOO_OLD, None],
        ("cuMemAlloc_v2", 13000, 0): [0, NO_SUCH_NAME, None],
        ("cuMemAlloc", 13010, 0): [1, -1, None],
        ("cuMemcpy", 13000, 4): [1, -1, None],
    }
    symbols = tuple(symbol for _, _, symbol in recorded.values() if symbol)
    assert ask("entry_points", list(recorded), symbols) == list(recorded.values())
