"""For gfx1250."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.amd.gfx1250 import TensorDescriptor
from triton.experimental.gluon.language.amd.gfx1250 import tdm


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
