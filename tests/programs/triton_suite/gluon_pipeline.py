"""A matrix product in which one warp feeds a ring of tiles, and four others multiply them."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

# Triton renamed these after 3.6.
load_tile = getattr(tma, "async_load", tma.async_copy_global_to_shared)
store_tile = getattr(tma, "async_store", tma.async_copy_shared_to_global)

TILE = gl.constexpr(64)
STAGES = gl.constexpr(2)


@gluon.jit
def produce(a, b, ring, steps):
    a_tiles, b_tiles, full, empty = ring
    for step in range(steps):
        slot = step % STAGES
        filled = full.index(slot)
        mbarrier.wait(empty.index(slot), (step // STAGES + 1) % 2)
        mbarrier.expect(filled, a.block_type.nbytes + b.block_type.nbytes)
        row, column, inner = gl.program_id(0) * TILE, gl.program_id(1) * TILE, step * TILE
        load_tile(a, [row, inner], filled, a_tiles.index(slot))
        load_tile(b, [inner, column], filled, b_tiles.index(slot))


@gluon.jit
def consume(c, ring, steps, FENCES: gl.constexpr):
    a_tiles, b_tiles, full, empty = ring
    layout: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, TILE, 16])
    total = gl.zeros((TILE, TILE), gl.float32, layout)
    for step in range(steps):
        slot = step % STAGES
        mbarrier.wait(full.index(slot), step // STAGES % 2)
        total = hopper.warpgroup_mma(a_tiles.index(slot), b_tiles.index(slot), total)
        mbarrier.arrive(empty.index(slot))
    result = gl.allocate_shared_memory(gl.float16, [TILE, TILE], c.layout)
    result.store(total.to(gl.float16))
    if FENCES:
        hopper.fence_async_shared()
    store_tile(c, [gl.program_id(0) * TILE, gl.program_id(1) * TILE], result)
    tma.store_wait(0)


@gluon.jit
def pipeline_kernel(a, b, c, steps, FENCES: gl.constexpr):
    a_tiles = gl.allocate_shared_memory(gl.float16, [STAGES, TILE, TILE], a.layout)
    b_tiles = gl.allocate_shared_memory(gl.float16, [STAGES, TILE, TILE], b.layout)
    full = gl.allocate_shared_memory(gl.int64, [STAGES, 1], mbarrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [STAGES, 1], mbarrier.MBarrierLayout())
    for slot in gl.static_range(STAGES):
        mbarrier.init(full.index(slot), count=1)
        mbarrier.init(empty.index(slot), count=1)
    ring = (a_tiles, b_tiles, full, empty)
    gl.warp_specialize(
        [(consume, (c, ring, steps, FENCES)), (produce, (a, b, ring, steps))], [1], [24]
    )


def pipelined_product(a, b, fences=True):
    tile = [TILE.value] * 2
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, dtype=torch.float16, device="cuda")
    layout = gl.NVMMASharedLayout.get_default_for(tile, gl.float16)
    descriptors = [TensorDescriptor.from_tensor(each, tile, layout) for each in (a, b, c)]
    pipeline_kernel[m // tile[0], n // tile[1]](*descriptors, k // tile[0], fences)
    return c
