"""For every target."""

import kernels
import pytest
import torch

torch.manual_seed(0)


def factors(m, n, k, dtype=torch.float16):
    return torch.randn(m, k, device="cuda").to(dtype), torch.randn(k, n).to("cuda", dtype)


def assert_is_product(c, a, b):
    torch.testing.assert_close(c.cpu().double(), a.cpu().double() @ b.cpu().double(), **LOOSE)


LOOSE = {"atol": 1e-3, "rtol": 1e-3}


def test_autotuned_with_ragged_edges():
    a, b = factors(100, 80, 112)
    assert_is_product(kernels.product(a, b), a, b)


@pytest.mark.parametrize("made_on", ["host", "device"])
def test_tensor_descriptors(made_on):
    a, b = factors(100, 72, 200, torch.bfloat16)
    assert_is_product(kernels.described_product(a, b, made_on), a, b)


def test_pointers_inside_a_tensor():
    pairs = [factors(size, size, size) for size in (48, 20)]
    for c, (a, b) in zip(kernels.grouped_product(pairs), pairs, strict=True):
        assert_is_product(c, a, b)
