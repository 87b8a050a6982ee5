"""`gpusim exec --gpus`. The expectations come from CUDA's documentation, and not from a GPU."""

import subprocess

import pytest
from cuda_tools import SHARED, ptx_only

FAULT = "cudaErrorIllegalAddress\n"


@pytest.fixture(scope="module")
def on_gpus(run, nvcc):
    program = nvcc("several_gpus.cu", *SHARED, *ptx_only(), "-g", "-lineinfo", "-lcuda")
    return lambda *words, gpus=2, options=(): run(
        program, *words, options=("--gpus", gpus, *options)
    )


def marks(outcome, code):
    """The comments on the lines that errors with this code name."""
    return {line.partition("  // ")[2] for line in outcome.lines(code)} - {""}


def codes(outcome):
    return {error["code"] for error in outcome.errors()}


@pytest.mark.parametrize(
    ("program", "variant", "gpus"),
    [
        ("all_reduce", "one_stage", 2),
        ("all_reduce", "one_stage", 4),
        ("all_reduce", "two_stages", 4),
        ("all_reduce", "system_fence", 3),
        ("all_reduce", "both_fences", 2),
        ("threads", "one_stage", 4),
        ("threads", "two_stages", 4),
        ("peer_access", "allowed", 2),
        ("peer_access", "pool_allowed", 2),
        ("order", "event", 2),
        ("order", "synchronized", 2),
        ("order", "peer_copy", 2),
        ("order", "plain_copy", 2),
        ("order", "system_atomics", 16),
        ("virtual_memory", "right", 2),
        ("multimem", "right", 4),
        ("multimem", "types", 3),
    ],
)
def test_a_right_program_is_silent(on_gpus, program, variant, gpus):
    outcome = on_gpus(program, variant, gpus=gpus)
    assert (outcome.status, outcome.out, outcome.err) == (0, "", "")


@pytest.mark.parametrize(
    ("program", "variant"), [("all_reduce", "two_stages"), ("multimem", "right")]
)
def test_other_schedules_are_right_too(on_gpus, program, variant):
    outcome = on_gpus(program, variant, options=("--seeds", 4))
    assert (outcome.status, outcome.out, outcome.errors()) == (0, "", [])


@pytest.mark.parametrize(
    ("program", "variant", "code", "lines"),
    [
        ("all_reduce", "no_start", "stream-race", {"fill", "input"}),
        ("all_reduce", "no_end", "stream-race", {"fill", "input"}),
        ("all_reduce", "no_middle", "stream-race", {"scatter", "gather", "fill", "input"}),
        ("all_reduce", "no_fence", "stream-race", {"scatter", "gather"}),
        ("all_reduce", "device_fence", "stream-race", {"scatter", "gather"}),
        ("all_reduce", "device_fence_later", "stream-race", {"scatter", "gather"}),
        ("all_reduce", "device_scope", "narrow-scope", {"tell", "hear"}),
        ("threads", "no_end", "stream-race", {"fill", "input"}),
        ("order", "nothing", "stream-race", {"fill", "consume"}),
        ("order", "default_streams", "stream-race", {"fill", "consume"}),
        ("order", "other_synchronized", "stream-race", {"fill", "consume"}),
        ("order", "async_copy", "stream-race", {"fill", "copy"}),
        ("order", "device_atomics", "narrow-scope", {"count"}),
        ("virtual_memory", "alias_race", "stream-race", {"fill", "consume"}),
        ("multimem", "no_start", "stream-race", {"contribute", "reduce"}),
        ("multimem", "relaxed_end", "stream-race", {"broadcast", "collect"}),
    ],
)
def test_a_race_between_gpus_is_reported_at_its_lines(on_gpus, program, variant, code, lines):
    outcome = on_gpus(program, variant)
    assert outcome.status == 1
    assert marks(outcome, code) == lines
    assert codes(outcome) <= {code, "stream-race"}


@pytest.mark.parametrize(
    ("variant", "line"),
    [
        *((way, way) for way in ("load", "store", "atomic", "bulk", "tensor")),
        *((how, "store") for how in ("variable", "pool", "backwards", "disabled")),
    ],
)
def test_memory_of_a_gpu_that_is_no_peer_faults_only_the_kernels_gpu(on_gpus, variant, line):
    outcome = on_gpus("peer_access", variant)
    (error,) = outcome.errors()
    assert (outcome.out, marks(outcome, "out-of-bounds")) == (FAULT, {line})
    assert "it lies on GPU 1, and the kernel runs on GPU 0" in error["message"]
    assert "cudaDeviceEnablePeerAccess(1, 0)" in error["help"]


@pytest.mark.parametrize(
    ("program", "variant", "said"),
    [
        ("virtual_memory", "no_access", "GPU 0, which has no access to this mapping"),
        ("virtual_memory", "read_only", "GPU 0, which may only read this mapping"),
        ("virtual_memory", "unmapped", "no memory is mapped there"),
        ("virtual_memory", "beyond", "no memory is mapped there"),
        ("multimem", "load", "it is a multicast address"),
        ("multimem", "unicast", "the instruction needs a multicast address"),
        ("multimem", "unbound", "GPU 1 has bound no memory"),
    ],
)
def test_a_wrong_virtual_address_faults(on_gpus, program, variant, said):
    outcome = on_gpus(program, variant)
    (error,) = outcome.errors()
    assert (outcome.out, error["code"]) == (FAULT, "out-of-bounds")
    assert said in error["message"]


def test_sums_of_8_bit_floats_saturate_with_a_warning(run, nvcc):
    program = nvcc("several_gpus.cu", *SHARED, *ptx_only("100f"), "-lcuda")
    outcome = run(program, "multimem", "bytes", options=("--gpus", 3, "--arch", "sm_100"))
    assert (outcome.status, outcome.out) == (0, "")
    assert {each["code"] for each in outcome.report["findings"]} == {"unverified-rule"}


def test_a_sum_over_one_members_unwritten_memory_is_an_error(on_gpus):
    outcome = on_gpus("multimem", "unwritten")
    assert (outcome.status, marks(outcome, "uninitialized-use")) == (1, {"sum", "result"})


@pytest.mark.parametrize("way", ["store", "atomic"])
def test_an_ordinary_write_to_a_multicast_address_reaches_all_with_a_warning(on_gpus, way):
    outcome = on_gpus("multimem", way)
    assert (outcome.status, outcome.out) == (0, "cudaSuccess\n")
    assert [each["code"] for each in outcome.report["findings"]] == ["plain-multicast-write"]
    assert f"// {way}" in outcome.err


def test_each_gpu_has_its_own_state_and_refuses_anothers(on_gpus):
    outcome = on_gpus("calls", "all")
    assert (outcome.status, outcome.out) == (0, "")
    assert "its stream is on GPU 0, but GPU 1 is current" in outcome.err


@pytest.mark.parametrize("count", ["0", "17", "two"])
def test_a_bad_count_is_refused(run, count):
    done = subprocess.run(
        [run.gpusim, "exec", "--gpus", count, "--", "true"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "from 1 to 16" in done.stderr
