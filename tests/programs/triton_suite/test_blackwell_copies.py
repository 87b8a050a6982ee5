"""Tensor copies that need sm_100a."""

import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor as GluonDescriptor
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def move_rows(source, target, take, put, column):
    i = tl.arange(0, 32)
    target.scatter(source.gather(tl.load(take + i), column) + 1, tl.load(put + i), column)


def test_rows_outside_the_tensor_read_as_zero_and_are_not_written():
    torch.manual_seed(5)
    source = torch.randint(-99, 100, (48, 96)).half()
    take, put = torch.randint(0, 48, (32,)), torch.randperm(48)[:32]
    take[3], take[9], put[6] = -1, 48, 53
    target = torch.zeros(48, 96, dtype=torch.half, device="cuda")
    maps = [TensorDescriptor.from_tensor(each, [1, 64]) for each in (source.cuda(), target)]
    move_rows[(1,)](*maps, take.int().cuda(), put.int().cuda(), 16)

    expected = torch.zeros(48, 96, dtype=torch.half)
    for i, j in zip(take.tolist(), put.tolist(), strict=True):
        if j < 48:
            expected[j, 16:80] = (source[i, 16:80] if 0 <= i < 48 else 0) + 1
    assert torch.equal(target.cpu(), expected)


@gluon.jit
def unpad(out, matrix):
    tile = gl.allocate_shared_memory(gl.uint8, [16, 64], matrix.layout)
    landed = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(landed, count=1)
    mbarrier.expect(landed, 16 * 64)
    tma.async_copy_global_to_shared(matrix, [8, 128], landed, tile)  # In 4-bit elements.
    mbarrier.wait(landed, 0)
    layout: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    rows = gl.arange(0, 16, gl.SliceLayout(1, layout))[:, None]
    columns = gl.arange(0, 64, gl.SliceLayout(0, layout))[None, :]
    gl.store(out + rows * 64 + columns, tile.load(layout))


def test_padded_4_bit_tile():
    matrix = torch.randint(0, 256, (32, 128), dtype=torch.uint8, device="cuda")
    out = torch.empty(16, 64, dtype=torch.uint8, device="cuda")
    padded = gl.NVMMASharedLayout(128, element_bitwidth=8, rank=2, fp4_padded=True)
    unpad[(1,)](out, GluonDescriptor.from_tensor(matrix, [16, 64], padded))
    assert torch.equal(out, matrix[8:24, 64:])
