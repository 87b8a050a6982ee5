"""What scripts ask of torch and of Triton's runtime around their launches."""

import copy
import threading

import pytest
import torch
import triton
import triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()


@triton.jit
def double_kernel(x, n):
    at = tl.arange(0, 32)
    tl.store(x + at, 2 * tl.load(x + at, at < n), at < n)


def double_(x):
    assert x.is_cuda and x.device == DEVICE and x.device.type == "cuda"
    double_kernel[(1,)](x, x.numel())
    return x


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(3, device="cuda"),
        lambda: torch.ones(3, device=0) * 1,
        lambda: torch.ones(3).cuda(),
        lambda: torch.ones(3, dtype=torch.int8).to(DEVICE, torch.float32, non_blocking=True),
        lambda: torch.ones(3, pin_memory=True).to(device="cuda:0"),
        lambda: torch.ones(3).to(torch.empty(0, device="cuda")),
        lambda: torch.ones(3).type_as(torch.empty(0, device="cuda")),
        lambda: torch.tensor([1.0] * 3, device="cuda"),
        lambda: torch.as_tensor([1.0] * 3, device=DEVICE),
        lambda: torch.empty(0, device="cuda").new_tensor([1, 1, 1]),
        lambda: torch.ones_like(torch.empty(4, device="cuda")[1:]),
        lambda: torch.nn.LayerNorm(3).cuda().weight.detach(),
        lambda: torch.nn.LayerNorm(3).to("cuda").weight.detach(),
        lambda: torch.rand(3, device="cuda", generator=torch.Generator("cuda")).ceil(),
        lambda: copy.deepcopy(torch.ones(3, device="cuda")),
    ],
)
def test_ways_to_the_gpu(make):
    assert double_(make()).tolist() == [2, 2, 2]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_makes_tensors():
    @torch.jit.script
    def plus_one(x):
        return x + torch.tensor([1.0], device=x.device)

    assert double_(plus_one(torch.ones(1, device="cuda"))) == 4


def test_default_device():
    with torch.device("cuda"):
        assert double_(torch.tensor([1.0])) + double_(torch.ones(1)) == 4
    assert not torch.ones(1).is_cuda


def test_moves_copy_exactly_when_they_cross():
    host = torch.ones(3)
    x = host.cuda()
    before = x.cpu()
    double_(x.cuda().to(DEVICE))
    assert (host.tolist(), before.tolist(), x.tolist()) == ([1] * 3, [1] * 3, [2] * 3)
    assert not host.copy_(x).is_cuda and before.device.type == "cpu" and before.cpu() is before


def test_launches_in_a_backward_pass():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return double_(x.clone())

        @staticmethod
        def backward(context, gradient):
            assert gradient.is_cuda
            return double_(torch.empty(3, device="cuda").copy_(gradient))

    x = torch.ones(3, device="cuda", requires_grad=True)
    Double.apply(x).sum().backward()
    assert x.grad.is_cuda and x.grad.tolist() == [2, 2, 2]


def test_launches_in_a_custom_operator_between_optimiser_steps():
    @torch.library.custom_op("suite::double", mutates_args=(), device_types="cuda")
    def double(x: torch.Tensor) -> torch.Tensor:
        return double_(torch.empty(3, device=x.device).copy_(x))

    weights = torch.nn.Parameter(torch.full((3,), 5.0, device="cuda"))
    weights.grad = double(torch.ones(3, device="cuda"))
    torch.optim.SGD([weights], lr=1).step()
    assert weights.tolist() == [3, 3, 3]


def test_launches_from_a_thread():
    results = []
    thread = threading.Thread(target=lambda: results.append(double_(torch.ones(1, device="cuda"))))
    thread.start()
    thread.join()
    assert results == [2]


def test_streams_events_and_benchmarks():
    x = torch.ones(1, device="cuda")
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with torch.cuda.device(x.device), torch.cuda.stream(stream):
        start.record()
        double_(x)
        end.record()
    torch.cuda.synchronize()
    assert x == 2 and start.elapsed_time(end) > 0
    assert len(triton.testing.do_bench(lambda: double_(x), quantiles=[0.5, 0.2, 0.8])) == 3
    assert x > 2


def test_the_gpu_agrees_with_the_compilers_target():
    target = triton.runtime.driver.active.get_current_target()
    properties = torch.cuda.get_device_properties("cuda")
    assert torch.cuda.is_available() and properties.warp_size == target.warp_size
    if target.backend == "hip":
        assert torch.version.hip and properties.gcnArchName.startswith(target.arch)
    else:
        assert torch.cuda.get_device_capability() == divmod(target.arch, 10)
    compiled = double_kernel[(0,)](torch.ones(1, device="cuda"), 3)
    assert 0 < compiled.n_regs < 64 and compiled.n_spills == 0


@triton.jit
def scalars_kernel(out, half: tl.float16, brain: tl.bfloat16, double: tl.float64, rest):
    tl.store(out, half)
    tl.store(out + 1, brain)
    tl.store(out + 2, double)
    for i in tl.static_range(len(rest)):
        tl.store(out + 3 + i, rest[i])


def test_scalars_of_every_kind():
    out = torch.empty(9, dtype=torch.float64, device="cuda")
    rest = (True, 1, -7, 1 << 40, 1 << 63, -0.25)
    scalars_kernel[(1,)](out, 1.5, -3.0, 0.1, rest)
    assert out.tolist() == [1.5, -3.0, 0.1, *rest]


@triton.jit
def count_kernel(counts):
    tl.atomic_add(counts + 2, 1.0)


def test_an_atomic_on_the_last_half_of_a_word():
    counts = torch.zeros(3, dtype=torch.float16, device="cuda")
    count_kernel[(5,)](counts)
    assert counts.tolist() == [0, 0, 5]
