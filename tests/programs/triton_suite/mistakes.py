"""Tests that go wrong under `pytest --gpusim`. Never run them on a GPU."""

import contextlib

import pytest
import torch
import triton
import triton.language as tl
from gluon_pipeline import pipelined_product
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@triton.jit
def fill_kernel(x, BLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, BLOCK), 1.0)  # has no mask


def overrun():
    fill_kernel[(1,)](torch.empty(100, device="cuda"), BLOCK=128)  # overruns


def test_overrun():
    overrun()


def test_swallowed():
    with contextlib.suppress(Exception):
        overrun()


def test_swallowed_and_skipped():
    test_swallowed()
    pytest.skip("nothing to see")


def test_only_a_losing_configuration():
    tuned = triton.autotune([triton.Config({"BLOCK": n}) for n in (64, 128)], [])(fill_kernel)
    tuned[(1,)](torch.empty(100, device="cuda"))


def test_missing_fence():
    pipelined_product(*torch.ones(2, 64, 64, dtype=torch.float16, device="cuda"), fences=False)


def test_missing_zeros():
    assert (torch.empty(1, dtype=torch.int32, device="cuda") + 1).item() == 1  # adds


def test_unsupported():
    with contextlib.suppress(Exception):
        torch._cslt_compress(torch.ones(16, 16, dtype=torch.float16, device="cuda"))


@gluon.jit
def transpose_kernel(x, shared_layout: gl.constexpr):
    by_rows: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    by_columns: gl.constexpr = gl.BlockedLayout([1, 1], [32, 1], [1, 4], [0, 1])
    rows = gl.arange(0, 32, gl.SliceLayout(1, by_rows))[:, None]
    columns = gl.arange(0, 32, gl.SliceLayout(0, by_rows))[None, :]
    tile = gl.allocate_shared_memory(gl.float32, [32, 32], shared_layout)
    tile.store(gl.load(x + rows * 32 + columns))
    turned = tile.load(by_columns)  # conflicts
    gl.store(x + rows * 32 + columns, gl.convert_layout(turned.T, by_rows, assert_trivial=True))


@pytest.mark.parametrize("phases", [1, 32])
def test_budget(bank_conflicts, phases):
    x = torch.rand(32, 32, device="cuda")
    expected = x.T.clone()
    with bank_conflicts(at_most=0):
        transpose_kernel[(1,)](x, gl.SwizzledSharedLayout(1, 1, phases, [1, 0]))
    assert torch.equal(x, expected)


def test_cooperative_grid():
    x = torch.empty(1, device="cuda")
    fill_kernel[(265,)](x, BLOCK=1, num_warps=32, launch_cooperative_grid=True)


def test_budget_of_nothing(bank_conflicts):
    with bank_conflicts(at_most=0):
        pass
