"""What the tests of `pytest --gpusim` and `python -m gpusim` share."""

import re
import tomllib
from pathlib import Path
from xml.etree import ElementTree

SUITE = Path(__file__).resolve().parent / "triton_suite"
_PROJECT = tomllib.loads((SUITE.parents[2] / "pyproject.toml").read_text())["project"]
PYTEST = [
    "-m",
    "pytest",
    "-p",
    "no:cacheprovider",
    "-p",
    _PROJECT["entry-points"]["pytest11"]["gpusim"],
]


def place_of(file, text):
    """As a report names the one line that has this text."""
    lines = (SUITE / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return f"{file}:{number}\n{number} | {' '.join(lines[number - 1].split())}"


def failures_in(results):
    """Each test's failure in a JUnit file, or None."""
    cases = ElementTree.parse(results).iter("testcase")
    texts = {case.get("name"): case.findtext("failure") or case.findtext("error") for case in cases}
    return {
        name: text and re.sub(r"(?m)^(E   +| +(?=\d+ \|))", "", text)
        for name, text in texts.items()
    }
