"""Graphs, captures and streams' flags: CUDA's answers, and the mistakes that gpusim finds."""

from pathlib import Path

import pytest
from cuda_tools import HERE, SHARED, Exec, Nvcc, ptx_only

LAUNCHES = ["consumer's launch", "producer's launch"]
RACE = ["load", "store", *LAUNCHES]

# The program in graphs.cu, its error, the comments on the lines reported, and some of its text.
MISTAKES = [
    ("missing_edge", "stream-race", ["load", "store", "second node", "first node"], "an edge"),
    ("unordered_children", "stream-race", RACE, "graph 1 needs an edge"),
    ("two_executables", "stream-race", ["store", "load"], "in graph 2"),
    ("external_event", "stream-race", RACE, "the stream that runs graph 1"),
    ("dependent_node", "early-dependent", ["load", "store"], "cudaGridDependencySynchronize"),
    ("programmatic_event", "early-dependent", ["load", "store"], "in stream 2"),
    ("started_edge", "stream-race", ["load", "store"], "an edge"),
    ("freed_under_kernel", "out-of-bounds", ["load", "free", LAUNCHES[0]], "allocation 1 is freed"),
    ("freed_under_copy", "out-of-bounds", ["copy", "free"], "reads allocation 1, which has been"),
    ("freed_under_memset", "out-of-bounds", ["memset", "free"], "writes allocation 1, which has"),
    ("pinned_again", "out-of-bounds", ["copy", "pinned free"], "writes pinned allocation 3"),
    ("reset", "out-of-bounds", ["load", "reset", LAUNCHES[0]], "allocation 1 is freed"),
    ("unloaded", "out-of-bounds", ["brief launch"], "'brief', whose module has been unloaded"),
    ("use_after_free_node", "out-of-bounds", ["load", "free node"], "allocation 3 is freed"),
    ("use_before_allocation_node", "out-of-bounds", ["store", "allocation node"], "has not run"),
    ("early_value", "stream-race", ["store", "load"], "in stream 2"),
    ("unfenced_value", "stream-race", ["load", "published store"], "in stream 2"),
    ("endless_wait", "deadlock", ["wait"], "byte 0 of allocation 3, which stays 0x1"),
]


@pytest.fixture(scope="module")
def graphs(nvcc: Nvcc) -> Path:
    return nvcc("graphs.cu", *SHARED, *ptx_only(), "-lineinfo", "-g")


def test_the_calls_answer_as_on_a_gpu(run: Exec, nvcc: Nvcc) -> None:
    if nvcc.major < 13:
        pytest.skip("the program calls CUDA 13's functions for edges")
    outcome = run(nvcc("graph_calls.cu", *SHARED, *ptx_only(), "-w"))
    assert outcome.out == (HERE / "graph_calls.txt").read_text()
    assert outcome.status == 0
    assert "it allocates allocation" in outcome.err
    assert "a stream capture was invalidated at graph_calls+0x" in outcome.err


@pytest.mark.parametrize(
    ("program", "code", "comments", "said"), MISTAKES, ids=[each[0] for each in MISTAKES]
)
def test_a_mistake_is_reported_at_its_lines(
    run: Exec, graphs: Path, program: str, code: str, comments: list[str], said: str
) -> None:
    outcome = run(graphs, program)
    assert outcome.status == 1
    assert {each["code"] for each in outcome.errors()} == {code}
    found = [line.partition("// The ")[2].rstrip(".") for line in outcome.lines(code)]
    assert found[: len(comments)] == comments
    assert said in outcome.err
    fault = {"out-of-bounds": "ErrorIllegalAddress", "deadlock": "ErrorLaunchTimeout"}
    assert outcome.out == f"ran\ncuda{fault.get(code, 'Success')}\n"


@pytest.mark.parametrize(
    "program", [*(each[0] for each in MISTAKES), "kept_from_last_launch", "values_with_host"]
)
def test_its_repair_is_silent(run: Exec, graphs: Path, program: str) -> None:
    outcome = run(graphs, program, "repaired")
    assert (outcome.status, outcome.out, outcome.err) == (0, "ran\ncudaSuccess\n", "")


def test_an_allocation_node_gives_unwritten_memory_at_each_launch(run: Exec, graphs: Path) -> None:
    (finding,) = run(graphs, "kept_from_last_launch").report["findings"]
    assert finding["kind"] == "uninitialized"
    assert "allocation 3" in finding["message"]
