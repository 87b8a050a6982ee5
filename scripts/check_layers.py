#!/usr/bin/env python3
"""Holds every #include to the table of layers in docs/architecture.md."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAP = "docs/architecture.md"
SOURCES = ("include", "sim", "ref", "hwcheck", "python", "examples")
# ref/ is worth comparing with only while it shares nothing with the simulator.
INDEPENDENT, ITS_USER = "ref/", "hwcheck/"
PUBLIC, SEES_ONLY_PUBLIC = "include/gpusim/", "examples/"
UNGROUPED_TESTS = {"hwcheck", "kit", "properties"}


def read_layers() -> dict[str, int]:
    """From rows such as "| 2 | `sim/a/`, `sim/b/` | ...". A row with no number keeps the last."""
    layers = {}
    layer = 0
    for number, folders in re.findall(r"^\| *(\d*) \| (`.*?) \|", (ROOT / MAP).read_text(), re.M):
        layer = int(number) if number else layer
        layers.update(dict.fromkeys(re.findall(r"`(.*?)`", folders), layer))
    return layers


def includes_of(file: Path) -> Iterator[str]:
    """The repository's own files among them."""
    for name in re.findall(r'^ *# *include *["<](.*?)[">]', file.read_text(), re.M):
        for folder in (ROOT, ROOT / "include", file.parent):
            if (folder / name).is_file():
                yield (folder / name).resolve().relative_to(ROOT).as_posix()
                break


def may_include(user: str, used: str, layers: dict[str, int]) -> bool:
    if user == used:
        return True
    if INDEPENDENT in (user, used):
        return user == ITS_USER
    return used == PUBLIC if user == SEES_ONLY_PUBLIC else layers[used] < layers[user]


def problems() -> Iterator[str]:
    layers = read_layers()
    graph = {
        file.relative_to(ROOT).as_posix(): list(includes_of(file))
        for top in SOURCES
        for file in sorted((ROOT / top).rglob("*"))
        if file.suffix in (".h", ".cpp", ".cu", ".inc") and "CMakeFiles" not in file.parts
    }
    # Sorted, a folder comes before those within it, so a file ends up with its innermost one.
    folder_of = {file: top for top in sorted(layers) for file in graph if file.startswith(top)}
    for folder in sorted(layers.keys() - folder_of.values()):
        yield f"{folder} has no source"
    for file, included in graph.items():
        if file not in folder_of:
            yield f"{file} is in no layer"
            continue
        for other in included:
            if other not in folder_of or not may_include(folder_of[file], folder_of[other], layers):
                yield f"{file} may not include {other}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "these include each other: " + ", ".join(error.args[1])
    yield from misplaced_tests()


def misplaced_tests() -> Iterator[str]:
    """tests/ has the groups of sim/, and beside them only what belongs to no one group."""
    groups = {group.name for group in (ROOT / "sim").iterdir() if group.is_dir()}
    for test in sorted((ROOT / "tests").rglob("*_test.cpp")):
        if test.relative_to(ROOT / "tests").parts[0] not in groups | UNGROUPED_TESTS:
            yield f"{test.relative_to(ROOT)} is in none of the groups of sim/"


def main() -> int:
    found = list(problems())
    for problem in found:
        print(f"error: {problem}; see {MAP}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
