"""`pytest --gpusim` and `python -m gpusim`, on the programs in triton_suite."""

import re
import shutil
from pathlib import Path

import pytest
from python_tools import PYTEST, SUITE, failures_in, place_of


@pytest.fixture(scope="module")
def script(with_triton):
    def run(case, *options, status=0, file=SUITE / "script.py", **variables):
        return with_triton("-m", "gpusim", *options, file, case, status, **variables)

    return run


@pytest.mark.parametrize(
    ("arch", "tests"),
    [
        ("sm_90a", ["test_products.py", "test_hopper.py", "test_torch.py"]),
        ("sm_80", ["test_products.py", "-k", "ragged or host"]),
        ("sm_120a", ["test_block_scales.py", "test_products.py", "-k", "scales or ragged"]),
        ("gfx942", ["test_products.py", "test_torch.py"]),
        ("gfx950", ["test_products.py"]),
        ("sm_100a", ["test_tcgen05.py", "test_blackwell_copies.py"]),
        # Triton 3.6 cannot assemble a kernel with as many parameters as that test's.
        ("gfx1250", ["test_products.py", "test_gfx1250.py", "-k", "not host"]),
    ],
)
def test_correct_kernels_match_torch(with_triton, arch, tests):
    paths = [SUITE / each if each.endswith(".py") else each for each in tests]
    run = with_triton(*PYTEST, "--gpusim", f"--gpusim-arch={arch}", *paths)
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(rf"gpusim: [1-9]\d* launches on {arch}", run.stdout)


@pytest.fixture(scope="module")
def mistakes(with_triton, tmp_path_factory):
    """Each test's failure, or None."""
    results = tmp_path_factory.mktemp("results") / "junit.xml"
    run = with_triton(*PYTEST, "--gpusim", f"--junitxml={results}", SUITE / "mistakes.py")
    assert run.returncode == 1, run.stdout + run.stderr
    return failures_in(results)


@pytest.mark.parametrize("test", ["overrun", "swallowed", "swallowed_and_skipped"])
def test_an_error_fails_at_its_python_line(mistakes, test):
    failure = mistakes[f"test_{test}"]
    assert "error[out-of-bounds]" in failure and "byte 400 of tensor 'x'" in failure
    assert place_of("mistakes.py", "# has no mask") in failure
    assert place_of("mistakes.py", "# overruns") in failure


def test_a_missing_fence_is_found_within_a_partition(mistakes):
    failure = mistakes["test_missing_fence"]
    assert "error[missing-proxy-fence]" in failure
    assert place_of("gluon_pipeline.py", "result.store") in failure


def test_an_unwaited_tcgen05_operation_is_found_at_both_lines(with_triton, tmp_path):
    results = tmp_path / "junit.xml"
    options = ("--gpusim", "--gpusim-arch=sm_100a", f"--junitxml={results}")
    assert with_triton(*PYTEST, *options, SUITE / "tcgen05_mistakes.py").returncode == 1
    for mistake, mark in [("refills", "# fills"), ("reads", "# reads")]:
        failure = failures_in(results)[f"test_unwaited_copy[{mistake}]"]
        assert "error[unwaited-mma]" in failure
        for each in (mark, "# copies"):
            assert place_of("gluon_tensor_memory.py", each) in failure


def test_every_configuration_is_checked(with_triton, mistakes):
    assert "BLOCK=128" in mistakes["test_only_a_losing_configuration"]
    test = f"{SUITE}/mistakes.py::test_only_a_losing_configuration"
    assert with_triton(*PYTEST, "--gpusim", "--gpusim-autotune=first", test).returncode == 0


def test_what_is_not_modelled_never_passes(mistakes):
    assert (
        "unsupported: torch has aten::_cslt_compress only as machine code"
        in mistakes["test_unsupported"]
    )


def test_a_cooperative_grid_must_fit(mistakes):
    assert "holds only 264 of its 265 blocks" in mistakes["test_cooperative_grid"]


def test_empty_tensors_are_unwritten(mistakes):
    failure = mistakes["test_missing_zeros"]
    assert "error[uninitialized-use]" in failure and place_of("mistakes.py", "# adds") in failure


def test_the_bank_conflict_budget(mistakes):
    assert mistakes["test_budget[32]"] is None
    # 32 columns, each of which takes 32 passes where one would do.
    assert "cost 992 extra wavefronts, but the budget is 0" in mistakes["test_budget[1]"]
    assert place_of("mistakes.py", "# conflicts").split("\n")[0] in mistakes["test_budget[1]"]
    assert "no kernel was launched" in mistakes["test_budget_of_nothing"]


def test_the_plugin_rests_without_its_flag(python, tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import sys\n"
        "def test_imports(): assert not {'numpy', 'torch', 'triton'} & sys.modules.keys()\n"
        "def test_hooks(): assert 'gpusim_layer' not in sys.modules\n"
        "def test_budget(bank_conflicts): pass\n"
    )
    run = python(*PYTEST, tmp_path)
    assert "2 passed, 1 skipped" in run.stdout and "gpusim:" not in run.stdout, run.stdout
    assert python(*PYTEST, "--gpusim", "--gpusim-arch=sm_1", tmp_path).returncode == 4


def test_triton_is_adapted_even_if_pytest_rewrites_it(with_triton, tmp_path):
    (tmp_path / "tutorial.py").write_text(
        "import triton\n"
        "def test_target(): assert triton.runtime.driver.active.get_current_target().arch == 90\n"
    )
    run = with_triton(
        *PYTEST, "--gpusim", "-o", "python_files=*/triton/__init__.py tutorial.py", tmp_path
    )
    assert "1 passed" in run.stdout, run.stdout


def test_a_script_keeps_its_output_and_status(script):
    run = script("print", status=5)
    assert run.returncode == 5, run.stderr
    assert run.stdout.splitlines() == ["pid (0, 0, 0) idx () value: 7"] * 128
    assert run.stderr.endswith("gpusim: 1 launch on sm_90a, 0 errors, 0 warnings\n")


@pytest.mark.parametrize("arch", ["gfx942", "gfx1250"])
def test_amd_kernels_print_and_assert(script, arch):
    run = script("assert", "--arch", arch)
    assert run.returncode == 1 and re.findall(r"error\[.*?]", run.stderr) == ["error[trap]"]
    assert "pid (0, 0, 0) idx () value: 7\n" in run.stdout and "must be positive" in run.stdout


def test_a_failed_assertion_gives_status_1_in_the_right_copy_of_a_script(script, tmp_path):
    for file in (SUITE / "script.py", shutil.copy(SUITE / "script.py", tmp_path)):
        run = script("assert", file=file)
        assert run.returncode == 1 and "must be positive" in run.stderr
        for text in ("# asserts", "# launches"):
            assert f"{Path(file).parent}/{place_of('script.py', text)}" in run.stderr


@pytest.mark.parametrize("case", ["assert-in-child", "assert-at-exit", "assert-and-leave"])
def test_an_error_gives_status_1_however_the_script_ends(script, case):
    run = script(case)
    assert run.returncode == 1 and "error[trap]" in run.stderr, run.stderr


def test_a_warning_is_shown_once_and_can_be_denied(script, gpusim, tmp_path):
    run = script("warn", "--capture", tmp_path)
    assert run.returncode == 0 and run.stderr.count("warning[same-value-stores]") == 1
    assert gpusim.run_trace(tmp_path / "0003_repeat_kernel/trace.toml").ok
    assert script("warn", "--deny", "same-value-stores").returncode == 1


@pytest.mark.parametrize(
    ("case", "code"), [("weigh", "same-value-stores"), ("take", "warp-synchronous")]
)
def test_the_compilers_replicas_are_only_counted(script, gpusim, tmp_path, case, code):
    file = SUITE / "replicas.py"
    run = script(case, "--capture", tmp_path, file=file)
    assert run.returncode == 0 and "warning[" not in run.stderr, run.stderr
    (note,) = re.findall(r"note: .*", run.stderr)
    assert code in note and "--all-warnings" in note
    replayed = gpusim.run_trace(min(tmp_path.glob("*/trace.toml")))
    assert not replayed.findings and {each.code for each in replayed.counted} == {code}
    assert f"warning[{code}]" in script(case, "--all-warnings", file=file).stderr
    denied = script(case, "--deny", code, file=file)
    assert denied.returncode == 1 and f"error[{code}]" in denied.stderr


def test_replicas_are_quiet_on_amd(script):
    run = script("weigh", "--arch", "gfx942", file=SUITE / "replicas.py")
    assert run.returncode == 0 and "warning[" not in run.stderr, run.stderr


def test_blocks_are_no_replicas(script):
    run = script("take-in-two-blocks", file=SUITE / "replicas.py")
    assert run.returncode == 1 and "error[data-race]" in run.stderr
    assert all(place_of("replicas.py", mark) in run.stderr for mark in ("# looks", "# takes"))


def test_a_problem_is_shown_once_for_all_specialisations(script):
    run = script("specialisations", file=SUITE / "replicas.py")
    assert re.findall(r"(?m)^\w+\[.*?]", run.stderr) == [
        "warning[same-value-stores]",
        "error[data-race]",
    ]
    assert run.returncode == 1 and place_of("replicas.py", "# shifts") in run.stderr
    assert run.stderr.endswith("4 launches on sm_90a, 1 error, 1 warning\n")


def test_unsupported_code_gives_status_3(script):
    run = script("unsupported")
    assert run.returncode == 3 and "txq" in run.stderr, run.stderr
    assert script("print", TRITON_INTERPRET="1").returncode == 3


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "name a script"),
        (["missing.py"], "cannot find the script"),
        (["--arch", "gfx90a", "."], "unknown target 'gfx90a'"),
        (["--allow", "data-rase", "."], "did you mean 'data-race'"),
    ],
)
def test_bad_usage_gives_status_2(python, args, message):
    run = python("-m", "gpusim", *args)
    assert run.returncode == 2 and message in run.stderr


@pytest.mark.parametrize(("given", "arch"), [("SM90", "sm_90a"), ("GFX942:xnack-", "gfx942")])
def test_a_target_may_be_spelled_as_in_a_trace(python, tmp_path, given, arch):
    (tmp_path / "empty.py").touch()
    run = python("-m", "gpusim", "--arch", given, tmp_path / "empty.py")
    assert run.returncode == 0 and f"0 launches on {arch}," in run.stderr


def test_a_script_that_fails_under_one_seed_says_which(script):
    run = script("", "--seeds", "4", file=SUITE / "tickets.py")
    assert (run.returncode, run.stdout) == (1, "taking tickets\n" * 2), run.stderr
    assert "0 errors, 0 warnings; 1 depended on the schedule (see --seeds)" in run.stderr
    assert "AssertionError" in run.stderr
    assert "error[schedule-dependent]: the script fails under seed 1, but" in run.stderr


def test_pytest_runs_each_test_under_each_seed(with_triton):
    run = with_triton(*PYTEST, "--gpusim", "--gpusim-seeds=4", SUITE / "tickets.py")
    assert "1 failed, 1 passed" in run.stdout and "::test_in_order" in run.stdout, run.stdout
    assert "repeat it with --gpusim-seed 1" in run.stdout


@pytest.mark.parametrize("arch", ["sm_90a", "gfx942"])
def test_a_sample_on_a_small_gpu_finds_only_the_overflow(script, arch):
    run = script("", "--arch", arch, "--sms", 4, "--sample", 16, file=SUITE / "sampling.py")
    assert run.returncode == 1, run.stderr
    assert re.findall(r"error\[(.*?)\]", run.stderr) == ["out-of-bounds"]
    assert place_of("sampling.py", "tl.load(x + at) + 1") in run.stderr
    assert "was not judged" in run.stderr
    assert run.stderr.endswith("1 error, 0 warnings; partial: blocks were skipped in 4\n")


def test_torch_passes_gaps_on_and_closes_them(script):
    run = script("", "--sample", 4, file=SUITE / "gaps.py")
    assert run.stdout == "done\n", run.stderr


def test_the_number_of_threads_reaches_the_options(script):
    assert script("", "--threads", 1).returncode == 0
    run = script("", "--threads", 1 << 20)
    assert (run.returncode, "threads is 1048576" in run.stderr) == (2, True), run.stderr
