"""Gluon kernels that use tensor memory."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import blackwell as bw
from triton.experimental.gluon.language.nvidia.blackwell import mbarrier


@gluon.jit
def places(ROWS: gl.constexpr, COLUMNS: gl.constexpr, layout: gl.constexpr):
    rows = gl.arange(0, ROWS, gl.SliceLayout(1, layout))
    return rows[:, None] * COLUMNS + gl.arange(0, COLUMNS, gl.SliceLayout(0, layout))[None, :]


@gluon.jit
def through_tensor_memory(
    source,
    target,
    M: gl.constexpr,
    N: gl.constexpr,
    STRIDE: gl.constexpr,
    STORE: gl.constexpr,
    LOAD: gl.constexpr,
):
    kind: gl.constexpr = source.dtype.element_ty
    cells: gl.constexpr = bw.TensorMemoryLayout((M, N), col_stride=STRIDE)
    stored: gl.constexpr = bw.get_tmem_reg_layout(kind, (M, N), cells, 4, STORE)
    loaded: gl.constexpr = bw.get_tmem_reg_layout(kind, (M, N), cells, 4, LOAD)
    tile = bw.allocate_tensor_memory(kind, (M, N), cells)
    tile.store(gl.load(source + places(M, N, stored)))
    gl.store(target + places(M, N, loaded), tile.load(loaded))


@gluon.jit
def add_tiles(source, target, MISTAKE: gl.constexpr):
    """Copies two tiles through one stage."""
    last_parity: gl.constexpr = 0 if MISTAKE == "refills" else 1
    plain: gl.constexpr = gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])
    cells: gl.constexpr = bw.TensorMemoryLayout((128, 32), col_stride=1)
    by_row: gl.constexpr = bw.get_tmem_reg_layout(gl.float32, (128, 32), cells, 4)
    stage = gl.allocate_shared_memory(gl.float32, (128, 32), gl.NVMMASharedLayout(128, 32))
    done = gl.allocate_shared_memory(gl.int64, (1,), mbarrier.MBarrierLayout())
    tiles = bw.allocate_tensor_memory(gl.float32, (2, 128, 32), cells)
    mbarrier.init(done, 1)
    for i in gl.static_range(2):
        stage.store(gl.load(source + i * 128 * 32 + places(128, 32, plain)))  # fills
        bw.fence_async_shared()
        gl.thread_barrier()
        bw.tcgen05_copy(stage, tiles.index(i))  # copies
        gl.thread_barrier()
        if i == 0 and MISTAKE != "refills":
            bw.tcgen05_commit(done)
            mbarrier.wait(done, 0, deps=(stage,))
    gl.thread_barrier()
    bw.tcgen05_commit(done)
    if MISTAKE != "reads":
        mbarrier.wait(done, last_parity, deps=(stage,))
    result = tiles.index(0).load(by_row) + 2 * tiles.index(1).load(by_row)  # reads
    mbarrier.wait(done, last_parity, deps=(stage,))
    gl.store(target + places(128, 32, by_row), result)
