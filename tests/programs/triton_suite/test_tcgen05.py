"""What Triton and Gluon make of tensor memory, on sm_100a."""

import pytest
import torch
import triton
import triton.language as tl
from gluon_tensor_memory import add_tiles, through_tensor_memory
from triton.tools.tensor_descriptor import TensorDescriptor


def small_integers(*shape):
    return torch.randint(-3, 4, shape, generator=torch.Generator().manual_seed(sum(shape))).float()


@triton.jit
def pipelined(a, b, c, K, M: tl.constexpr, N: tl.constexpr, STEP: tl.constexpr):
    m, n, k = tl.arange(0, M), tl.arange(0, N), tl.arange(0, STEP)
    total = tl.zeros((M, N), c.dtype.element_ty)
    for at in range(0, K, STEP):
        x = tl.load(a + m[:, None] * K + (at + k)[None, :])
        y = tl.load(b + (at + k)[:, None] * N + n[None, :])
        total = tl.dot(x, y, total, out_dtype=c.dtype.element_ty)
    tl.store(c + m[:, None] * N + n[None, :], total)


@pytest.mark.parametrize(
    ("rows", "given", "result"),
    [
        (64, torch.bfloat16, torch.float32),
        (128, torch.float16, torch.float16),
        (128, torch.float32, torch.float32),
        (64, torch.float8_e5m2, torch.float32),
    ],
)
def test_each_kind_of_product(rows, given, result):
    a, b = small_integers(rows, 160), small_integers(160, 32)
    c = torch.empty(rows, 32, dtype=result, device="cuda")
    pipelined[(1,)](a.to(given).cuda(), b.to(given).cuda(), c, 160, rows, 32, 32, num_stages=3)
    assert torch.equal(c.cpu().float(), a @ b)


@pytest.mark.parametrize("given", [torch.float16, torch.bfloat16])
def test_torch_sums_as_the_kernel_does(given):
    a, b = torch.randn(128, 160).to("cuda", given), torch.randn(160, 32).to("cuda", given)
    c = torch.empty(128, 32, device="cuda")
    pipelined[(1,)](a, b, c, 160, 128, 32, 32, num_stages=3)
    assert not torch.equal(c, a.float() @ b.float())
    assert torch.equal(c, torch.mm(a, b, out_dtype=torch.float32))
    assert torch.equal(c[:77, :9].to(given), a[:77] @ b[:, :9])
    tall = torch.bmm(a.repeat(2, 3, 1), torch.stack((b, -b)))
    assert torch.equal(tall[:, 256:], torch.stack((c, -c)).to(given))
    out = torch.addmm(b[0], a, b, alpha=2, beta=-1, out=a.new_empty(0))
    assert torch.equal(out, (2 * c - b[0]).to(given))
    small = small_integers(9, 21)
    assert torch.equal(
        small.to("cuda", given) @ small.T.to("cuda", given), (small @ small.T).to("cuda", given)
    )


@triton.jit
def specialised(a, b, c, tiles, K, M: tl.constexpr, N: tl.constexpr, STEP: tl.constexpr):
    first, stride = tl.program_id(0), tl.num_programs(0)
    for tile in tl.range(first, tiles, stride, flatten=True, warp_specialize=True):
        total = tl.zeros((M, N), tl.float32)
        for at in range(0, K, STEP):
            total = tl.dot(a.load([tile * M, at]), b.load([0, at]).T, total)
        c.store([tile * M, 0], total)


def test_warps_with_roles_and_ragged_tiles():
    a, b = small_integers(360, 160), small_integers(32, 160)
    c = torch.empty(360, 32, device="cuda")
    maps = [
        TensorDescriptor.from_tensor(a.half().cuda(), [128, 64]),
        TensorDescriptor.from_tensor(b.half().cuda(), [32, 64]),
        TensorDescriptor.from_tensor(c, [128, 32]),
    ]
    specialised[(2,)](*maps, 3, 160, 128, 32, 64, num_stages=3)
    assert torch.equal(c.cpu(), a @ b.T)


@triton.jit
def scaled(
    a, a_scale, b, b_scale, c, KIND: tl.constexpr, BYTES: tl.constexpr, SCALES: tl.constexpr
):
    i, k, s = tl.arange(0, 128), tl.arange(0, BYTES), tl.arange(0, SCALES)
    x = tl.load(a + i[:, None] * BYTES + k[None, :])
    y = tl.load(b + i[None, :] * BYTES + k[:, None])
    x_scale = tl.load(a_scale + i[:, None] * SCALES + s[None, :])
    y_scale = tl.load(b_scale + i[:, None] * SCALES + s[None, :])
    tl.store(c + i[:, None] * 128 + i[None, :], tl.dot_scaled(x, x_scale, KIND, y, y_scale, KIND))


def scaled_operand(kind, block):
    """The stored elements, the stored scales, and the values that they stand for."""
    codes = torch.randint(0, 16, (128, 128))
    values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes % 8] * (1 - 2 * (codes // 8))
    packed = (codes[:, 0::2] + 16 * codes[:, 1::2]).to(torch.uint8)
    exponents = torch.randint(-1, 2, (128, 128 // block))
    scales = 2.0**exponents
    return (
        (packed if kind == "e2m1" else values.to(torch.float8_e4m3fn)).cuda(),
        (
            (exponents + 127).to(torch.uint8) if block == 32 else scales.to(torch.float8_e4m3fn)
        ).cuda(),
        values * scales.repeat_interleave(block, 1),
    )


@pytest.mark.parametrize(("kind", "block"), [("e4m3", 32), ("e2m1", 16)])
def test_block_scales(kind, block):
    torch.manual_seed(4)
    (a, a_scale, a_values), (b, b_scale, b_values) = (scaled_operand(kind, block) for _ in "ab")
    c = torch.empty(128, 128, device="cuda")
    scaled[(1,)](a, a_scale, b, b_scale, c, kind, a.shape[1], 128 // block)
    assert torch.equal(c.cpu(), a_values @ b_values.T)


@pytest.mark.parametrize(
    ("rows", "kind", "stride", "store", "load"),
    [
        (128, torch.float32, 1, "16x64b", "16x256b"),
        (64, torch.float32, 1, "16x128b", "32x32b"),
        (128, torch.float16, 2, "32x32b", "16x128b"),
    ],
)
def test_shapes_agree_with_the_compilers(rows, kind, stride, store, load):
    source = torch.arange(rows * 16).to(kind)
    target = torch.empty_like(source, device="cuda")
    through_tensor_memory[(1,)](source.cuda(), target, rows, 16, stride, store, load)
    assert torch.equal(target.cpu(), source)


def test_copies_from_shared_memory():
    source = small_integers(2, 128, 32)
    target = torch.empty(128, 32, device="cuda")
    add_tiles[(1,)](source.cuda(), target, MISTAKE=None)
    assert torch.equal(target.cpu(), source[0] + 2 * source[1])
