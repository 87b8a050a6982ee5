"""Kernels as people write them, which know nothing of gpusim."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def product_kernel(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, BK):
        inner = start + tl.arange(0, BK)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0.0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


tuned_product_kernel = triton.autotune(
    [
        triton.Config({"BM": 64, "BN": 64, "BK": 32}, num_stages=3),
        triton.Config({"BM": 32, "BN": 32, "BK": 32}, num_warps=2, num_stages=2),
    ],
    key=["m", "n", "k"],
)(product_kernel)


def product(a, b, kernel=tuned_product_kernel, **config):
    assert a.is_cuda and a.device == b.device
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, device=a.device)

    def grid(meta):
        return triton.cdiv(m, meta["BM"]), triton.cdiv(n, meta["BN"])

    kernel[grid](a, b, c, m, n, k, **config)
    return c


@triton.jit
def described_product_kernel(a, b, c, k):
    row, column = tl.program_id(0) * 64, tl.program_id(1) * 64
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, k, 64):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total)


@triton.jit
def self_described_product_kernel(a, b, c, m, n, k):
    described_product_kernel(
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [64, 64]),
        tl.make_tensor_descriptor(b, [k, n], [n, 1], [64, 64]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [64, 64]),
        k,
    )


def described_product(a, b, made_on):
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, device="cuda")
    grid = triton.cdiv(m, 64), triton.cdiv(n, 64)
    if made_on == "host":
        descriptors = [TensorDescriptor.from_tensor(each, [64, 64]) for each in (a, b, c)]
        described_product_kernel[grid](*descriptors, k, num_stages=2)
    else:
        triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
        self_described_product_kernel[grid](a, b, c, m, n, k, num_stages=2)
    return c


@triton.jit
def grouped_product_kernel(addresses, sizes):
    group = tl.program_id(2)
    a = tl.load(addresses + 3 * group).to(tl.pointer_type(tl.float16))
    b = tl.load(addresses + 3 * group + 1).to(tl.pointer_type(tl.float16))
    c = tl.load(addresses + 3 * group + 2).to(tl.pointer_type(tl.float32))
    size = tl.load(sizes + group)
    product_kernel(a, b, c, size, size, size, 32, 32, 16)


def grouped_product(pairs):
    """Of square matrices, which reach the kernel only as numbers in a tensor."""
    results = [torch.empty_like(a, dtype=torch.float32) for a, _ in pairs]
    addresses = [
        [each.data_ptr() for each in (*pair, c)] for pair, c in zip(pairs, results, strict=True)
    ]
    sizes = [len(a) for a, _ in pairs]
    tiles = triton.cdiv(max(sizes), 32)
    grouped_product_kernel[tiles, tiles, len(pairs)](
        torch.tensor(addresses, device="cuda"), torch.tensor(sizes, dtype=torch.int32).cuda()
    )
    return results


@triton.jit
def attention_kernel(q, k, v, out, length, scale, TILE: tl.constexpr, WIDTH: tl.constexpr):
    head, first = tl.program_id(1) * length, tl.program_id(0) * TILE
    queries = q.load([head + first, 0])
    highest = tl.full((TILE,), float("-inf"), tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, first + TILE, TILE):
        scores = tl.dot(queries, k.load([head + start, 0]).T) * scale
        is_past = first + tl.arange(0, TILE)[:, None] >= start + tl.arange(0, TILE)[None, :]
        scores = tl.where(is_past, scores, float("-inf"))
        new_highest = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp(scores - new_highest[:, None])
        fade = tl.exp(highest - new_highest)
        weight = weight * fade + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), v.load([head + start, 0]), total * fade[:, None])
        highest = new_highest
    out.store([head + first, 0], (total / weight[:, None]).to(tl.float16))


def causal_attention(q, k, v):
    heads, length, width = q.shape
    out = torch.empty_like(q)
    tiles = [TensorDescriptor.from_tensor(x.view(-1, width), [64, width]) for x in (q, k, v, out)]
    attention_kernel[length // 64, heads](*tiles, length, width**-0.5, 64, width, num_stages=2)
    return out
