import importlib.metadata
import os
import shutil
from pathlib import Path

import pytest
from cuda_tools import Exec, Nvcc, Require


def packaged(distribution: str, path: str, require: Require) -> Path:
    found = list(importlib.metadata.distributions(name=distribution))
    require(found, f"the Python package {distribution} is not installed")
    return Path(str(found[0].locate_file(path)))


@pytest.fixture(scope="session")
def run(build: Path, require: Require) -> Exec:
    require((build / "lib/gpusim/libcuda.so.1").exists(), f"{build} has no CUDA libraries")
    return Exec(build / "gpusim")


@pytest.fixture(scope="session")
def nvcc(build: Path, require: Require) -> Nvcc:
    """The one that CUDACXX names, as for CMake, or else that on PATH."""
    program = shutil.which(os.environ.get("CUDACXX", "nvcc"))
    require(program, "nvcc is not on PATH")
    return Nvcc(str(program), build / "cuda-programs")


@pytest.fixture(scope="session")
def cutlass(require: Require) -> Path:
    return packaged("nvidia-cutlass", "cutlass_library/source/include", require)


@pytest.fixture(scope="session", params=[12, 13])
def runtime(request: pytest.FixtureRequest, nvcc: Nvcc, require: Require) -> tuple[int, Path]:
    """A major version, and the folder with its include/ and lib/."""
    if request.param == nvcc.major:
        return nvcc.major, nvcc.root
    require(request.param == 12, "CUDA 13 is not installed")
    return 12, packaged("nvidia-cuda-runtime-cu12", "nvidia/cuda_runtime", require)
