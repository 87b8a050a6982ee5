"""Mistakes with tensors and streams, each beside its repair. Never run them on a GPU."""

import ctypes
import multiprocessing
import os

import pytest
import torch
import triton
import triton.language as tl

pytestmark = pytest.mark.parametrize("is_wrong", [True, False], ids=["wrong", "right"])


@triton.jit
def copy_kernel(source, target, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(target + at, tl.load(source + at))  # copies


def copy(source, target, count=128):
    copy_kernel[(1,)](source, target, count)


def zeros(*shape):
    return torch.zeros(shape, device="cuda")


@pytest.fixture
def side():
    return torch.cuda.Stream()


def test_view_overrun(is_wrong):
    copy(zeros(128), zeros(256)[: 100 if is_wrong else 128])


@triton.jit
def look_up_kernel(table, index, out):
    tl.store(out, tl.load(table + index))


def test_overrun_into_another_argument(is_wrong):
    table, out = zeros(4), zeros(4)
    distance = (out.data_ptr() - table.data_ptr()) // 4
    look_up_kernel[(1,)](table, 1 + distance * is_wrong, out)


def test_ignored_stride(is_wrong):
    x = zeros(256)[::2]
    copy(x if is_wrong else x.contiguous(), zeros(128))


def test_host_tensor(is_wrong):
    copy(torch.zeros(128, pin_memory=not is_wrong), zeros(128))
    torch.cuda.synchronize()


def test_freed_tensor(is_wrong):
    x = zeros(128)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x + 1  # captures
    if is_wrong:
        del x
    graph.replay()


def test_unordered_operators(is_wrong, side):
    x = zeros(8).add_(1)  # produces
    if not is_wrong:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x * 2  # consumes


def test_shared_row(is_wrong, side):
    cache, rows = zeros(4, 8), torch.tensor([[0], [0 if is_wrong else 1]], device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    cache.index_fill_(0, rows[0], 1)
    with torch.cuda.stream(side):
        cache.index_select(0, rows[1])


def test_interleaved_columns(is_wrong, side):
    x = zeros(8, 12).half()
    side.wait_stream(torch.cuda.current_stream())
    x[:, 1::2].add_(1)
    with torch.cuda.stream(side):
        x[3, 4 + is_wrong].add_(1)
        x[:, ::4].add_(1)


def test_missing_record_stream(is_wrong, side):
    x, saved = zeros(128), zeros(128)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        copy(x, saved)
    if not is_wrong:
        x.record_stream(side)
    del x
    zeros(128)


def test_freed_before_the_wait(is_wrong, side):
    """The block is harmless once its own stream has waited, even if it was freed earlier."""
    x = zeros(128)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x.sum()
    del x
    following = torch.empty(128, device="cuda")
    if not is_wrong:
        torch.cuda.current_stream().wait_stream(side)
    following.fill_(1)


def test_early_read_of_a_copy(is_wrong):
    host = zeros(8).to("cpu", non_blocking=True)
    if not is_wrong:
        torch.cuda.synchronize()
    assert host.tolist() == [0] * 8


def test_unwritten_through_operators(is_wrong):
    x = torch.empty(2, 128, device="cuda")
    x[0] = 1
    out = zeros(128)
    copy(x.exp().flip(0)[0 if is_wrong else 1], out)  # passes on
    out.cpu()


def test_unwritten_comparison(is_wrong):
    x = torch.empty(4, device="cuda") if is_wrong else zeros(4)
    (x == 5).any().item()  # compares


def test_unwritten_index(is_wrong):
    rows = torch.empty(2, dtype=torch.long, device="cuda")
    rows[: 1 if is_wrong else 2] = 0
    zeros(4)[rows]  # looks up


@triton.jit
def shift_kernel(x, out):
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + at, tl.load(x + (at + 128) % 256))  # shifts


@triton.jit
def shift_in_place_kernel(x):
    shift_kernel(x, x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_race_under_torch_compile(is_wrong):
    @torch.compile(fullgraph=True)
    def model(x):
        y = x + 1
        if is_wrong:
            shift_in_place_kernel[(2,)](y)
        return y * 2

    assert model(zeros(256)).sum() == 512


def overrun(is_wrong):
    copy(zeros(128), zeros(100 if is_wrong else 128))


def test_spawned_worker(is_wrong):
    worker = multiprocessing.get_context("spawn").Process(target=overrun, args=[is_wrong])
    worker.start()
    worker.join()


def test_extension(is_wrong):
    x = torch.arange(64.0, device="cuda")
    stream = torch.cuda.current_stream().cuda_stream
    pointers = map(ctypes.c_void_p, (x.data_ptr(), stream))
    ctypes.CDLL(os.environ["EXTENSION"]).reverse(*pointers, not is_wrong)
    assert x.tolist() == list(range(63, -1, -1))
