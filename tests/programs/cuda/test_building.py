"""Cubins, JIT compilers, linking and `gpusim build`: each way to the same kernel's PTX."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from cuda_tools import HERE, SHARED, Exec, Nvcc, Outcome, Require

PROJECT = HERE / "project"
SOURCES = (PROJECT / "reverse.cu", PROJECT / "staging.cu")
SINGLE = HERE / "single_file.cu"
RIGHT = "1459\n"

Load = Callable[..., Outcome]


@pytest.fixture(scope="module")
def load(run: Exec, require: Require) -> Load:
    require(importlib.util.find_spec("cuda"), "the Python package cuda-bindings is not installed")
    return lambda *words, **options: run(sys.executable, HERE / "load_code.py", *words, **options)


def build(run: Exec, *command: object) -> subprocess.CompletedProcess[str]:
    words = [run.gpusim, "build", "--", *command]
    return subprocess.run(list(map(str, words)), capture_output=True, text=True)


def assert_right(outcome: Outcome) -> None:
    assert (outcome.status, outcome.out, outcome.err) == (0, RIGHT, "")


def assert_race_at_its_lines(outcome: Outcome, write: str = "The write.") -> None:
    assert outcome.status == 1, outcome.err
    marks = {line.partition("// ")[2] for line in outcome.lines("data-race")}
    assert marks >= {write, "The read."}, outcome.err


def with_suffix(file: Path, suffix: str, folder: Path) -> Path:
    return Path(shutil.copy(file, folder / (file.name + suffix)))


# ---- Cubins ----


@pytest.mark.parametrize(
    ("how", "flags", "arch"),
    [
        ("memory", ("-cubin", "-arch=sm_90a"), "sm_90a"),
        ("file", ("-cubin", "-arch=sm_80"), "sm_86"),
        ("memory", ("-fatbin", "-gencode=arch=compute_90,code=sm_90"), "sm_90a"),
    ],
)
def test_a_cubin_with_line_information_runs(
    load: Load, nvcc: Nvcc, how: str, flags: tuple[str, ...], arch: str
) -> None:
    cubin = nvcc(SINGLE, "-lineinfo", *flags)
    assert_right(load(how, "waits", cubin, options=("--arch", arch)))
    assert_race_at_its_lines(load(how, "races", cubin, options=("--arch", arch)))


def test_a_cubin_for_debugging_runs(load: Load, nvcc: Nvcc) -> None:
    assert_right(load("file", "waits", nvcc(SINGLE, "-G", "-cubin", "-arch=sm_90")))


def test_machine_code_alone_stops_only_a_program_that_asks_for_it(load: Load, nvcc: Nvcc) -> None:
    cubin = nvcc(SINGLE, "-cubin", "-arch=sm_90")
    unused = load("file", "unused", cubin)
    assert (unused.status, unused.out) == (0, "1 CUDA_ERROR_NOT_FOUND\n")
    used = load("file", "waits", cubin)
    assert (used.status, used.out) == (3, "")
    for part in (f"kernel 'reverse' in {cubin} has no PTX", "`gpusim build", "empty the cache"):
        assert part in used.err


def test_a_cubin_for_another_generation_is_explained(load: Load, nvcc: Nvcc) -> None:
    outcome = load("file", "waits", nvcc(SINGLE, "-lineinfo", "-cubin", "-arch=sm_80"))
    assert (outcome.status, "add `--arch sm_80`" in outcome.err) == (3, True)


def test_a_cut_cubin_is_refused(load: Load, nvcc: Nvcc, tmp_path: Path) -> None:
    cut = tmp_path / "cut.cubin"
    cut.write_bytes(nvcc(SINGLE, "-lineinfo", "-cubin", "-arch=sm_90a").read_bytes()[:2000])
    assert "CUDA_ERROR_INVALID_IMAGE" in load("file", "waits", cut).err


# ---- Compiling and linking while the program runs ----


@pytest.mark.parametrize(
    ("how", "sources"), [("nvrtc", (SINGLE,)), ("nvjitlink", SOURCES), ("lto", SOURCES)]
)
def test_a_jit_compiler_keeps_its_ptx(load: Load, how: str, sources: tuple[Path, ...]) -> None:
    assert_right(load(how, "waits", *sources))
    # A report names the call of a short function that has been inlined.
    write = "The call." if how == "lto" else "The write."
    assert_race_at_its_lines(load(how, "races", *sources), write)


@pytest.mark.parametrize(
    "kinds", [(".ptx", ".cubin"), (".o", ".a")], ids=["ptx and cubin", "object and archive"]
)
def test_the_driver_links_several_files(
    load: Load, nvcc: Nvcc, tmp_path: Path, kinds: tuple[str, str]
) -> None:
    modes = {".ptx": "-ptx", ".cubin": "-cubin", ".o": "-c", ".a": "-lib"}
    files = [
        with_suffix(
            nvcc(source, modes[kind], "-rdc=true", "-lineinfo", "-arch=sm_90"), kind, tmp_path
        )
        for source, kind in zip(SOURCES, kinds, strict=True)
    ]
    assert_right(load("driver", "waits", *files))
    assert_race_at_its_lines(load("driver", "races", *files))


def test_a_name_that_two_files_define_is_refused(load: Load, nvcc: Nvcc, tmp_path: Path) -> None:
    code = nvcc(SOURCES[0], "-ptx", "-rdc=true", "-lineinfo", "-arch=sm_90")
    file = with_suffix(code, ".ptx", tmp_path)
    said = load("driver", "waits", file, file).err
    assert "'reverse' is defined in both" in said
    assert "CUDA_ERROR_INVALID_PTX" in said


def test_linked_code_is_captured_as_ptx_that_assembles(
    run: Exec, load: Load, nvcc: Nvcc, tmp_path: Path
) -> None:
    assert_right(load("nvjitlink", "waits", *SOURCES, options=("--capture", tmp_path)))
    (module,) = tmp_path.glob("*/*.ptx")
    ptxas = Path(nvcc.program).resolve().with_name("ptxas")
    subprocess.run([ptxas, "-arch=sm_90", "-lineinfo", module, "-o", tmp_path / "out"], check=True)
    assert run.replays(tmp_path).startswith("1 passed")


# ---- gpusim build ----


def test_a_cmake_project_is_made_fit(run: Exec, nvcc: Nvcc, tmp_path: Path) -> None:
    configure = ("cmake", "-S", PROJECT, "-B", tmp_path, f"-DCMAKE_CUDA_COMPILER={nvcc.program}")
    for command in (configure, ("cmake", "--build", tmp_path, "-j2")):
        done = build(run, *command)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert_right(run(tmp_path / "reverse"))
    assert_race_at_its_lines(run(tmp_path / "reverse", "race"))
    # Without gpusim it still finds a runtime.
    bare = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    assert subprocess.run([tmp_path / "reverse"], env=bare, capture_output=True).returncode == 0


def test_a_program_may_build_while_it_runs(run: Exec, nvcc: Nvcc, tmp_path: Path) -> None:
    script = '"$0" -cudart static -arch=native -o "$1" "$2" && "$1" race'
    assert_race_at_its_lines(
        run("sh", "-c", script, nvcc.program, tmp_path / "a", HERE / "small.cu")
    )


@pytest.mark.parametrize(
    ("flags", "images"),
    [
        ("-gencode arch=compute_80,code=sm_80", {"elf,sm=80", "ptx,sm=80"}),
        ("--generate-code=arch=compute_90a,code=[sm_90a]", {"elf,sm=90a", "ptx,sm=90a"}),
        ("-arch compute_80 -code sm_86", {"elf,sm=86", "ptx,sm=80"}),
        ("-G -Werror all-warnings -arch=sm_80", {"elf,sm=80", "ptx,sm=80"}),
    ],
)
def test_nvcc_makes_ptx_for_the_targets_in_a_file_of_options(
    run: Exec, nvcc: Nvcc, tmp_path: Path, flags: str, images: set[str]
) -> None:
    (tmp_path / "flags").write_text(flags)
    done = build(run, nvcc.program, "-dryrun", "-c", SINGLE, "--options-file", tmp_path / "flags")
    made = {part.partition(",file=")[0] for part in done.stderr.split("--image3=kind=")[1:]}
    assert (done.returncode, made, "warning" in done.stderr.split()) == (0, images, False)


def test_a_build_keeps_its_status_and_output(run: Exec) -> None:
    done = build(run, "sh", "-c", "echo made; exit 5")
    assert (done.returncode, done.stdout, done.stderr) == (5, "made\n", "")


def test_a_wholly_static_program_is_refused(run: Exec, nvcc: Nvcc, tmp_path: Path) -> None:
    flags = ("-static", f"-L{nvcc.root}/lib64", "-lcudart_static", "-o", tmp_path / "a")
    done = build(run, "g++", PROJECT / "main.cc", *flags)
    assert (done.returncode, "link the program without -static" in done.stderr) == (1, True)


def test_a_linked_file_with_no_ptx_is_named(run: Exec, nvcc: Nvcc) -> None:
    flags = (*SHARED, "-rdc=true", "-gencode=arch=compute_90,code=sm_90")
    program = nvcc(SOURCES[0], SOURCES[1], PROJECT / "main.cc", *flags)
    outcome = run(program)
    assert (outcome.status, f"kernel 'reverse' in {program} has no PTX" in outcome.err) == (3, True)


# ---- Python's packages ----


def test_the_runtime_of_cuda_bindings_is_gpusims(run: Exec, load: Load) -> None:
    code = "from cuda.bindings import runtime; print(runtime.cudaGetDeviceProperties(0)[1].name)"
    outcome = run(sys.executable, "-c", code)
    assert (outcome.status, outcome.out) == (0, "b'gpusim sm_90a'\n"), outcome.err


def test_cutes_archive_is_linked_with_a_shared_runtime(run: Exec, tmp_path: Path) -> None:
    """A package of CuTe DSL's shape stands in for it."""
    (tmp_path / "cu12/lib").mkdir(parents=True)
    (tmp_path / "packages/cutlass").mkdir(parents=True)
    (tmp_path / "packages/cutlass/__init__.py").write_text(
        "import ctypes, os; print(ctypes.CDLL(os.environ['CUTE_DSL_LIBS']).gpus())"
    )
    (tmp_path / "gpus.c").write_text(
        "int cudaGetDeviceCount(int*); int gpus(void) { int n; cudaGetDeviceCount(&n); return n; }"
    )
    script = "cc -fPIC -c gpus.c && ar rc cu12/lib/libcuda_dialect_runtime_static.a gpus.o"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    code = f"import sys; sys.path.insert(0, '{tmp_path}/packages'); import cutlass"
    outcome = run(sys.executable, "-c", code, options=("--gpus", 3))
    assert (outcome.status, outcome.out) == (0, "3\n"), outcome.err


def test_the_users_own_sitecustomize_still_runs(
    run: Exec, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    outcome = run(sys.executable, "-c", "print('program')")
    assert (outcome.status, outcome.out, outcome.err) == (0, "own\nprogram\n", "")


def test_occupancy_of_clusters_ignores_the_kernels_bound(run: Exec, load: Load) -> None:
    """CuTe DSL sizes its persistent grids so."""
    code = """
from cuda.bindings import driver as d
d.cuInit(0), d.cuCtxSetCurrent(d.cuDevicePrimaryCtxRetain(0)[1])
ptx = b".version 8.0 .target sm_90 .address_size 64 .entry k() .reqntid 1 .reqnctapercluster 2 {}"
kernel = d.cuModuleGetFunction(d.cuModuleLoadData(ptx)[1], b"k")[1]
launch = d.CUlaunchConfig()
launch.gridDimX, launch.blockDimX = 2, 1024
launch.gridDimY = launch.gridDimZ = launch.blockDimY = launch.blockDimZ = 1
print(d.cuOccupancyMaxActiveClusters(kernel, launch)[1])
"""
    outcome = run(sys.executable, "-c", code, options=("--sms", 4))
    assert (outcome.status, outcome.out) == (0, "4\n"), outcome.err
