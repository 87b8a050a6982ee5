"""Tests that use gpusim as people's own programs do. `make test-programs` runs them.

GPUSIM_BUILD names the build folder. A test that lacks something skips with the reason, or fails if
GPUSIM_REQUIRE_ALL is 1.
"""

import importlib
import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).resolve().parents[2]

# It needs a GPU or `pytest --gpusim`, with which test_triton.py runs it.
collect_ignore = ["triton_suite"]

Require = Callable[[object, str], None]
Python = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture(scope="session")
def require() -> Require:
    """require(found, "what is missing")"""

    def check(found: object, reason: str) -> None:
        if not found and os.environ.get("GPUSIM_REQUIRE_ALL") == "1":
            pytest.fail(reason, pytrace=False)
        if not found:
            pytest.skip(reason)

    return check


@pytest.fixture(scope="session")
def build() -> Path:
    return ROOT / os.environ.get("GPUSIM_BUILD", "build")


@pytest.fixture(scope="session")
def gpusim(build: Path, require: Require) -> ModuleType:
    """The package, from the build folder."""
    built = list(build.glob("python/gpusim/_core.*.so"))
    require(built, f"{build} has no Python extension; configure with -DGPUSIM_PYTHON=ON")
    require(importlib.util.find_spec("numpy"), "NumPy is not installed")
    sys.path.insert(0, str(build / "python"))
    return importlib.import_module("gpusim")


@pytest.fixture(scope="session")
def environment(
    gpusim: ModuleType, build: Path, tmp_path_factory: pytest.TempPathFactory
) -> dict[str, str]:
    """For a Python with the package on its path, and an empty Triton cache."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("TRITON_")},
        "PYTHONPATH": os.pathsep.join([str(build / "python"), os.environ.get("PYTHONPATH", "")]),
        "PYTHONDONTWRITEBYTECODE": "",  # Or each run may compile torch afresh.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path_factory.mktemp("inductor")),
        "TRITON_CACHE_DIR": str(tmp_path_factory.mktemp("triton")),
    }


@pytest.fixture(scope="session")
def python(environment: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> Python:
    """Runs Python with these arguments."""
    folder = tmp_path_factory.mktemp("python")

    def run(*args: object, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, *map(str, args)],
            cwd=folder,
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=900,
        )

    return run


@pytest.fixture(scope="session")
def with_triton(python: Python, require: Require) -> Python:
    for name in ("torch", "triton"):
        require(importlib.util.find_spec(name), f"{name} is not installed")
    return python
