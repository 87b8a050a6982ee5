"""What torch builds on its devices: torch.compile, autocast and custom operators."""

import pytest
import torch
import triton
import triton.language as tl
from torch._inductor.utils import run_and_get_code

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@triton.jit
def negate_kernel(x, out):
    at = tl.arange(0, 128)
    tl.store(out + at, -tl.load(x + at))


def negate(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    negate_kernel[(1,)](x, out)
    return out


def test_a_compiled_model_forward_and_backward():
    torch.manual_seed(0)
    layers = torch.nn.Linear(16, 24), torch.nn.LayerNorm(24), torch.nn.GELU()
    model, x = torch.nn.Sequential(*layers).cuda(), torch.randn(5, 16, device="cuda")

    def step(function):
        loss = function(x).square().sum()
        return loss, torch.autograd.grad(loss, [*model.parameters()])

    got, modules = run_and_get_code(step, torch.compile(model, fullgraph=True))
    assert len(modules) == 2 and all("triton.jit" in each for each in modules)
    torch.testing.assert_close(got, step(model), atol=1e-3, rtol=1e-3)


def test_reduced_overhead_runs_each_update_once():
    count = torch.zeros(1, device="cuda")
    torch._dynamo.mark_static_address(count)
    step = torch.compile(lambda: count.add_(1) * 1, mode="reduce-overhead")
    assert [step().item() for _ in range(3)] == [1, 2, 3]


def test_autocast():
    x = torch.ones(2, 2, device="cuda")
    with torch.autocast("cuda", dtype=torch.bfloat16):
        assert ((x @ x).dtype, (x @ x).softmax(0).dtype) == (torch.bfloat16, torch.float32)
    with torch.autocast("cpu"):
        assert (x @ x).dtype is torch.float32


def test_a_library_may_replace_one_of_torchs_kernels():
    x, calls = torch.ones(128, device="cuda"), []
    with torch.library._scoped_library("aten", "IMPL") as aten:
        aten.impl("neg", lambda x: calls.append(x) or negate(x), "CUDA")
        assert (-x).sum() == -128
    assert (-x).sum() == -128 and len(calls) == 1


def test_opcheck():
    operator = torch.library.custom_op(
        "suite::negate", negate, mutates_args=(), device_types="cuda"
    )
    operator.register_fake(torch.empty_like)
    results = torch.library.opcheck(operator, (torch.ones(128, device="cuda"),))
    assert set(results.values()) == {"SUCCESS"}
