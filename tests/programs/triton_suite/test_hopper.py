"""For sm_90a."""

import kernels
import torch
from gluon_pipeline import pipelined_product
from test_products import assert_is_product, factors


def test_product_on_a_cluster():
    a, b = factors(256, 64, 64)
    c = kernels.product(a, b, kernels.product_kernel, BM=128, BN=64, BK=32, num_ctas=2)
    assert_is_product(c, a, b)


def test_flash_attention():
    q, k, v = torch.randn(3, 2, 192, 64, dtype=torch.float16, device="cuda")
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    torch.testing.assert_close(kernels.causal_attention(q, k, v), expected, atol=2e-3, rtol=2e-3)


def test_warp_specialised_pipeline():
    a, b = factors(128, 128, 320)
    assert_is_product(pipelined_product(a, b), a, b)
