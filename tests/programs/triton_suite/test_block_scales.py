"""Blackwell's narrow floats, in torch's products and in a kernel's conversions."""

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
DEPTH = 160  # It does not fill its tiles of scales.
FORMATS = {
    "mxfp8": (8, torch.float8_e8m0fnu, 32),
    "mxfp4": (4, torch.float8_e8m0fnu, 32),
    "nvfp4": (4, torch.float8_e4m3fn, 16),
}


def in_tiles(scales):
    """As cuBLAS's manual lays them out: in tiles of 128 rows by 4 columns."""
    rows, columns = scales.shape
    across = triton.cdiv(columns, 4)
    row, column = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
    tile = row // 128 * across + column // 4
    tiles = torch.ones(triton.cdiv(rows, 128) * across * 512)
    tiles[512 * tile + row % 32 * 16 + row % 128 // 32 * 4 + column % 4] = scales
    return tiles


def quantized(rows, name):
    """Its elements and scales on the GPU, and the values that they stand for."""
    bits, scale_type, run = FORMATS[name]
    dice = torch.Generator().manual_seed(rows)
    codes = torch.randint(16, (rows, DEPTH), generator=dice)
    scales = 2.0 ** torch.randint(-1, 2, (rows, DEPTH // run), generator=dice)
    elements = E2M1[codes].to(torch.float8_e4m3fn).cuda()
    if bits == 4:
        pairs = (codes[:, ::2] | codes[:, 1::2] << 4).to(torch.uint8)
        elements = pairs.cuda().view(torch.float4_e2m1fn_x2)
    values = E2M1[codes] * scales.repeat_interleave(run, 1)
    return elements, in_tiles(scales).to(scale_type).cuda(), values


@pytest.mark.parametrize("name", FORMATS)
def test_a_product(name):
    (a, of_a, rows), (b, of_b, columns) = quantized(160, name), quantized(48, name)
    got = torch._scaled_mm(a, b.T, of_a, of_b, out_dtype=torch.float32)
    assert torch.equal(got.cpu(), rows @ columns.T)


def test_a_product_with_two_levels_of_scales():
    (a, of_a, rows), (b, of_b, columns) = quantized(160, "nvfp4"), quantized(48, "nvfp4")
    recipe = [F.ScalingType.BlockWise1x16, F.ScalingType.TensorWise]
    tiled = [F.SwizzleType.SWIZZLE_32_4_4, F.SwizzleType.NO_SWIZZLE]
    twice = torch.full((1,), 2.0, device="cuda")
    got = F.scaled_mm(
        a, b.T, [of_a, twice], recipe, [of_b, twice], recipe, tiled, tiled, None, torch.float32
    )
    assert torch.equal(got.cpu(), 4 * rows @ columns.T)


def test_too_few_scales_are_refused():
    (a, of_a, _), (b, of_b, _) = quantized(160, "mxfp8"), quantized(48, "mxfp8")
    with pytest.raises(RuntimeError, match="2048"):
        torch._scaled_mm(a, b.T, of_a[:1024], of_b, out_dtype=torch.float32)


@triton.jit
def to_e2m1(values, pairs):
    at = tl.arange(0, 8)
    packed = tl.inline_asm_elementwise(
        "{ .reg .b8 byte; cvt.rn.satfinite.e2m1x2.f32 byte, $2, $1; cvt.u32.u8 $0, byte; }",
        "=r,f,f",
        [tl.load(values + 2 * at), tl.load(values + 2 * at + 1)],
        dtype=tl.int32,
        is_pure=True,
        pack=1,
    )
    tl.store(pairs + at, packed)


def test_a_kernel_packs_what_torch_unpacks():
    pairs = torch.empty(8, dtype=torch.int32, device="cuda")
    to_e2m1[(1,)](E2M1.cuda(), pairs)
    assert pairs.tolist() == [code | code + 1 << 4 for code in range(0, 16, 2)]
