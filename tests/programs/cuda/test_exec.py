"""`gpusim exec` on small programs, however they were built and started."""

import shutil
import subprocess
from pathlib import Path

import pytest
from cuda_tools import HERE, SHARED, Exec, Nvcc, line_with, ptx_only

RIGHT = "cudaSuccess 63\n"


@pytest.fixture(scope="module")
def small(nvcc: Nvcc) -> Path:
    return nvcc("small.cu", *SHARED, *ptx_only("80"), "-lineinfo")


@pytest.fixture(scope="module")
def runtime_calls(nvcc: Nvcc) -> Path:
    return nvcc("runtime_calls.cu", *SHARED, *ptx_only())


# ---- Against what an H200 answered ----


def test_the_runtime_answers_as_the_real_one(run: Exec, nvcc: Nvcc, runtime_calls: Path) -> None:
    expected = (HERE / "runtime_calls.txt").read_text()
    if nvcc.major == 12:
        expected = expected.replace(
            ">>>(): cudaErrorInvalidValue", ">>>(): cudaErrorInvalidConfiguration"
        )
    outcome = run(runtime_calls)
    assert (outcome.status, outcome.out) == (0, expected)
    assert "'bounded' was refused: it asks for 48129 bytes" in outcome.err


def test_the_driver_answers_as_the_real_one(run: Exec, nvcc: Nvcc) -> None:
    if nvcc.major < 13:
        pytest.skip("the program calls CUDA 13's cuCtxCreate")
    outcome = run(nvcc("driver_calls.cc", "-cudart", "none", "-lcuda"))
    assert (outcome.status, outcome.out) == (0, (HERE / "driver_calls.txt").read_text())
    assert "a tensor map was refused: strides[0] is 136" in outcome.err


def test_virtual_memory_answers_as_the_real_one(run: Exec, nvcc: Nvcc) -> None:
    outcome = run(nvcc("virtual_memory_calls.cc", *SHARED, "-lcuda"))
    assert (outcome.status, outcome.out) == (0, (HERE / "virtual_memory_calls.txt").read_text())
    assert "the driver maps only the whole of what cuMemCreate gave" in outcome.err


@pytest.mark.parametrize(
    ("fault", "code", "name", "said"),
    [
        ("address", 700, "IllegalAddress", "error[out-of-bounds]"),
        ("alignment", 716, "MisalignedAddress", "error[misaligned]"),
        ("trap", 719, "LaunchFailure", "error[trap]"),
        ("assert", 710, "Assert", "assertion `value == 1` failed"),
        ("uncooperative", 719, "LaunchFailure", "needs cudaLaunchCooperativeKernel"),
    ],
)
def test_a_fault_sticks(
    run: Exec, runtime_calls: Path, fault: str, code: int, name: str, said: str
) -> None:
    expected = (HERE / "runtime_calls_after_fault.txt").read_text()
    outcome = run(runtime_calls, fault)
    assert outcome.out == expected.replace("700", str(code)).replace("IllegalAddress", name)
    assert outcome.status == 1
    assert said in outcome.err
    assert "compile with -lineinfo" in outcome.err


# ---- Reports and statuses ----


def test_a_clean_program_keeps_its_output_and_status(run: Exec, small: Path) -> None:
    outcome = run(small, "fail")
    assert (outcome.status, outcome.out, outcome.err) == (7, RIGHT, "")
    assert outcome.report["stats"]["warp_instructions"] > 0


@pytest.mark.parametrize("flags", [("-lineinfo",), ()])
def test_a_problem_is_reported_once_for_all_instances_of_a_template(
    run: Exec, nvcc: Nvcc, flags: tuple[str, ...]
) -> None:
    outcome = run(nvcc("instances.cu", *SHARED, *ptx_only(), *flags))
    codes = [each["code"] for each in outcome.report["findings"]]
    for code in ("data-race", "same-value-stores"):
        assert codes.count(code) == outcome.err.count(f"[{code}]") == 1, outcome.err
    if flags:
        marks = {line.partition("// ")[2] for line in outcome.lines("data-race")}
        assert marks == {"The write.", "The read."}


def test_a_race_is_reported_once_for_all_launches_and_processes(run: Exec, small: Path) -> None:
    once = run(small, "race")
    twice = run("sh", "-c", '"$0" race 2>/dev/null & "$0" race 2>/dev/null; wait; exit 0', small)
    assert (once.status, twice.status, twice.out) == (1, 1, 2 * RIGHT)
    assert twice.err.count("error[data-race]") == 1
    (race,) = [each for each in twice.errors() if each["code"] == "data-race"]
    assert race["kernel"] == "_Z7reversePi"
    assert {site["source_line"] for site in race["sites"]} == {
        line_with(HERE / "small.cu", mark) for mark in ("// The write.", "// The read.")
    }
    assert sum(e["count"] for e in twice.errors()) == 2 * sum(e["count"] for e in once.errors())


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (("--kernel", "^rev.*e$"), 1),
        (("--kernel", r"reverse\(int"), 1),
        (("--kernel", "fill|other"), 0),
        (("--no-check",), 0),
        (("--allow", "data-race", "--allow", "uninitialized-use"), 0),
    ],
)
def test_options_limit_the_checks(run: Exec, small: Path, options: tuple[str], status: int) -> None:
    outcome = run(small, "race", options=options)
    assert (outcome.status, "error[" in outcome.err) == (status, status == 1)


def test_a_pattern_that_matches_nothing_is_pointed_out(run: Exec, small: Path) -> None:
    assert "matched 0 of 4 launches" in run(small, "race", options=("--kernel", "revrse")).err


def test_findings_outlast_a_killed_program(run: Exec, small: Path) -> None:
    outcome = run(small, "race-and-die")
    assert (outcome.status, bool(outcome.errors())) == (1, True)
    assert "signal 9" in outcome.err


def test_a_use_after_free_is_named(run: Exec, small: Path) -> None:
    assert "in allocation 1: it has been freed" in run(small, "after-free").err


def test_an_exit_handler_can_launch(run: Exec, small: Path) -> None:
    assert run(small, "at-exit").out == 2 * RIGHT


def test_memory_does_not_grow_with_launches(run: Exec, small: Path) -> None:
    outcome = run(small, "many")
    assert outcome.status == 0
    assert int(outcome.out.split()[-1]) < 40_000  # Bytes, in 10,000 launches.


def test_a_captured_race_replays_and_earlier_captures_stay(
    run: Exec, small: Path, tmp_path: Path
) -> None:
    run(small, options=("--capture", tmp_path))
    run(small, "race", options=("--capture", tmp_path, "--kernel", "reverse"))
    assert sorted(each.name for each in tmp_path.iterdir()) == [
        "0001_fill",
        "0002_reverse",
        "0003_reverse",
        "0004_reverse",
    ]
    replay = subprocess.run(
        [run.gpusim, "run", tmp_path / "0002_reverse/trace.toml"], capture_output=True, text=True
    )
    assert (replay.returncode, "error[data-race]" in replay.stdout) == (1, True)


# ---- Ways to build and to start a program ----


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-arch=sm_90a", "--compress-mode=speed", "--default-stream=per-thread"),
        ("-arch=sm_80", "-rdc=true"),
        ("-arch=sm_90", "-G", "-Xcompiler=-fsanitize=address"),
    ],
    ids=" ".join,
)
def test_common_flags_work(run: Exec, nvcc: Nvcc, flags: tuple[str]) -> None:
    outcome = run(nvcc("small.cu", *SHARED, *flags), "race")
    assert (outcome.status, outcome.out) == (1, RIGHT), outcome.err


def test_both_libraries_share_a_device_despite_an_rpath(
    run: Exec, nvcc: Nvcc, runtime: tuple[int, Path]
) -> None:
    major, root = runtime
    program = nvcc(
        "host_only.cc",
        "-cudart",
        "none",
        f"-I{root}/include",
        f"-L{root}/lib",
        f"-l:libcudart.so.{major}",
        "-lnvrtc",
        f"-Xlinker=--disable-new-dtags,-rpath,{root}/lib:{nvcc.root}/lib64",
    )
    error = "cudaErrorInvalidConfiguration" if major == 12 else "cudaErrorInvalidValue"
    outcome = run(program, options=("--arch", "sm_86"))
    assert outcome.out == f"6 from CUDA {major} on gpusim sm_86, 8.6, with 101376 bytes; {error}\n"


def test_it_works_from_a_prefix_with_spaces(run: Exec, small: Path, tmp_path: Path) -> None:
    prefix = tmp_path / "my tools"
    shutil.copytree(run.gpusim.parent / "lib/gpusim", prefix / "lib/gpusim")
    (prefix / "bin").mkdir()
    installed = Exec(Path(shutil.copy(run.gpusim, prefix / "bin")))
    outcome = installed("env", "LD_LIBRARY_PATH=", shutil.copy(small, prefix / "my program"))
    assert (outcome.status, outcome.out) == (0, RIGHT)


# ---- What cannot run ----


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (ptx_only("80"), "add `-cudart shared`"),
        ((*SHARED, "-gencode=arch=compute_80,code=sm_80"), "arch=compute_80,code=compute_80"),
    ],
)
def test_the_flag_to_add_is_named(run: Exec, nvcc: Nvcc, flags: tuple[str], advice: str) -> None:
    outcome = run(nvcc("small.cu", *flags))
    assert (outcome.status, outcome.out) == (3, "")
    assert advice in outcome.err


def test_ptx_for_a_later_arch_is_explained(run: Exec, small: Path) -> None:
    outcome = run(small, options=("--arch", "sm_75"))
    assert (outcome.status, "add `--arch sm_80`" in outcome.err) == (3, True)


def test_an_amd_arch_is_explained(run: Exec, small: Path) -> None:
    command = [run.gpusim, "exec", "--arch", "gfx942", "--", small]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert (outcome.returncode, "only CUDA programs" in outcome.stderr) == (3, True)


def test_a_script_cannot_hide_a_call_that_is_not_modelled(run: Exec, small: Path) -> None:
    outcome = run("sh", "-c", '"$0" texture 2>/dev/null; true', small)
    assert (outcome.status, outcome.out) == (3, RIGHT)
    assert (
        outcome.err
        == "unsupported: the program calls cudaCreateTextureObject, which gpusim does not model\n"
    )
    assert any("cudaCreateTextureObject" in note for note in outcome.report["notes"])


def test_a_closed_library_is_named(run: Exec, nvcc: Nvcc, tmp_path: Path) -> None:
    library = nvcc("small.cu", *ptx_only("80"))  # Its static runtime starts as such a library does.
    outcome = run(shutil.copy(library, tmp_path / "libcurand.so.10"))
    assert (outcome.status, "the program calls libcurand" in outcome.err) == (3, True)
