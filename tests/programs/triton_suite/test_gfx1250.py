"""For gfx1250."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.amd.gfx1250 import TensorDescriptor
from triton.experimental.gluon.language.amd.gfx1250 import async_copy, mbarrier, tdm


@gluon.jit
def corner_kernel(out, matrix):
    tile = gl.allocate_shared_memory(gl.float32, [16, 32], matrix.layout)
    tdm.async_load(matrix, [8, 16], tile)
    tdm.async_wait(0)
    layout: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    rows = gl.arange(0, 16, gl.SliceLayout(1, layout))[:, None]
    columns = gl.arange(0, 32, gl.SliceLayout(0, layout))[None, :]
    gl.store(out + rows * 32 + columns, tile.load(layout))


def test_padded_tile_over_the_edge():
    matrix = torch.rand(20, 40, device="cuda")
    out = torch.empty(16, 32, device="cuda")
    padded = gl.PaddedSharedLayout.with_identity_for([[32, 4]], [16, 32], [1, 0])
    corner_kernel[(1,)](out, TensorDescriptor.from_tensor(matrix, [16, 32], padded))
    assert torch.equal(out, torch.nn.functional.pad(matrix[8:, 16:], (0, 8, 0, 4)))


@gluon.jit
def relay_kernel(out, x):
    at = gl.arange(0, 128, gl.BlockedLayout([1], [32], [4], [0]))
    full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    tile = gl.allocate_shared_memory(gl.float32, [128], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    mbarrier.init(full, count=256)
    async_copy.global_to_shared(tile, x + at)
    async_copy.mbarrier_arrive(full)
    mbarrier.wait(full, mbarrier.arrive(full))
    gl.store(out + at, tile.load(at.type.layout))


def test_waiting_for_the_phase_of_an_arrival():
    x, out = torch.rand(2, 128, device="cuda")
    relay_kernel[(1,)](out, x)
    assert torch.equal(out, x)
