"""Kernels that call malloc and free."""

from pathlib import Path

import pytest
from cuda_tools import SHARED, Exec, Nvcc, ptx_only


@pytest.fixture(scope="module")
def heap(nvcc: Nvcc) -> Path:
    return nvcc("heap.cu", *SHARED, *ptx_only(), "-lineinfo")


def test_right_uses_are_clean_and_repeat(run: Exec, heap: Path) -> None:
    settings = [("--threads", 1), ("--threads", 4), ("--threads", 4, "--no-check")]
    outcomes = [run(heap, options=options) for options in settings]
    assert {(each.status, each.out) for each in outcomes} == {(0, outcomes[0].out)}
    assert outcomes[0].out.startswith("right, with addresses")
    assert outcomes[0].report["findings"] == []
    assert run(heap, options=("--seed", 3)).status == 0


@pytest.mark.parametrize(
    ("mistake", "code", "said", "marks"),
    [
        ("overrun", "out-of-bounds", "byte 40 of heap block 1: it holds 40", ["read", "malloc"]),
        ("underrun", "out-of-bounds", "byte -4 of heap block 1", ["read", "malloc"]),
        ("use-after-free", "out-of-bounds", "it has been freed", ["read", "free", "malloc"]),
        (
            "use-after-own-free",
            "out-of-bounds",
            "been freed",
            ["late read", "early free", "malloc"],
        ),
        ("double-free", "out-of-bounds", "it has been freed", ["free", "free", "malloc"]),
        ("free-of-the-middle", "out-of-bounds", "free of byte 8 of heap", ["free", "malloc"]),
        ("free-of-the-hosts", "out-of-bounds", "free of byte 0 of allocation 2", ["free"]),
        ("unwritten", "uninitialized-use", "byte 4 of heap block 1", ["read", "read"]),
        ("free-without-barrier", "data-race", "heap block 2", ["shared free", "shared read"]),
        ("free-in-another-stream", "stream-race", "byte 4 of heap block 1", ["free", "read"]),
    ],
)
def test_a_mistake_is_traced_to_its_lines(
    run: Exec, heap: Path, mistake: str, code: str, said: str, marks: list[str]
) -> None:
    outcome = run(heap, mistake)
    assert (outcome.status, said in outcome.err) == (1, True), outcome.err
    lines = outcome.lines(code)[: len(marks)]
    assert [line.partition("// The ")[2] for line in lines] == [f"{mark}." for mark in marks]


def test_a_replay_finds_the_heap_as_it_was(run: Exec, heap: Path) -> None:
    outcome = run(heap, "harmless-race")
    assert (outcome.status, outcome.errors()) == (0, [])


def test_a_capture_says_that_it_lacks_the_heap(run: Exec, heap: Path, tmp_path: Path) -> None:
    outcome = run(heap, "harmless-race", options=("--capture", tmp_path))
    assert (outcome.status, "its capture holds no heap" in outcome.err) == (0, True)
