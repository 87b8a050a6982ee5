"""Does for Python's CUDA packages what `gpusim build` does for a build.

They come compiled, some with a static runtime, and their own compilers leave out line information.
"""

from __future__ import annotations

import os
import sys
from types import ModuleType

from .imports import on_import


def install() -> None:
    for name in ("cuda.bindings._bindings.cyruntime", "cuda.bindings._internal.runtime"):
        on_import(name, after=_share_runtime_of_bindings)
    on_import("cutlass", before=_share_runtime_of_cute)
    on_import("numba.cuda.dispatcher", after=_add_lineinfo_to_numba)


def _runtime(major: int) -> str:
    """The path of gpusim's libcudart."""
    return os.path.join(__file__.rsplit(os.sep, 3)[0], f"libcudart.so.{major}")


def _share_runtime_of_bindings(module: ModuleType) -> None:
    """cuda.bindings calls its static runtime through this Cython module's table of functions."""
    import ctypes

    from cuda.bindings._version import __version__

    major = int(__version__.partition(".")[0])
    if not os.path.exists(_runtime(major)):
        return
    runtime = ctypes.CDLL(_runtime(major))
    point_at = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
        ("PyCapsule_SetPointer", ctypes.pythonapi)
    )
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") not in ("", "0")
    variants = ("_ptsz", "_ptds", "") if per_thread else ("",)
    table = module.__pyx_capi__
    for key, capsule in table.items():
        # CUDA 12's header makes some plain names mean their second revision.
        revisions = ("_v2", "") if major == 12 and f"{key}_v2" not in table else ("",)
        names = [key[1:] + revision + variant for revision in revisions for variant in variants]
        for name in names if key.startswith("_cuda") else ():
            if hasattr(runtime, name):
                point_at(capsule, ctypes.cast(runtime[name], ctypes.c_void_p))
                break


def _share_runtime_of_cute(package: ModuleType) -> None:
    """CuTe DSL also ships its own library as an archive, which can take a shared runtime."""
    import subprocess
    import tempfile
    from pathlib import Path

    session = os.environ.get("GPUSIM_EXEC_SESSION")
    archives = [
        (root / folder / "libcuda_dialect_runtime_static.a", major)
        for root in list(Path(package.__file__ or "").parents)[:3]
        for folder, major in (("cu13/lib", 13), ("cu12/lib", 12), ("lib", 12))
    ]
    archives = [(archive, major) for archive, major in archives if archive.exists()]
    if not session or not archives or "CUTE_DSL_LIBS" in os.environ:
        return
    archive, major = archives[0]
    library = os.path.join(tempfile.mkdtemp(dir=session), "libcute_dsl_runtime.so")
    whole = ["-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"]
    try:
        subprocess.run(["cc", "-shared", "-o", library, *whole, _runtime(major)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(
            f"note: gpusim needs `cc` to give CuTe DSL a shared runtime: {error}", file=sys.stderr
        )
        return
    os.environ["CUTE_DSL_LIBS"] = library


def _add_lineinfo_to_numba(module: ModuleType) -> None:
    """No variable of numba's sets the default of `cuda.jit(lineinfo=...)`."""
    initialize = module.CUDADispatcher.__init__

    def with_lineinfo(self: object, *arguments: object, **keywords: object) -> None:
        initialize(self, *arguments, **keywords)
        options = vars(self)["targetoptions"]
        if not options.get("debug"):
            options["lineinfo"] = True

    module.CUDADispatcher.__init__ = with_lineinfo
